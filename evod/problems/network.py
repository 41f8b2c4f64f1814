"""What patterns and tables share: genotypes that develop into networks, which are then trained."""

from abc import abstractmethod
from collections.abc import Sequence
from typing import Any

from evod.core.problem import BaseProblem
from evod.core.trial import Individual
from evod.core.wording import Row, figure, indented
from evod.encodings.base import NetworkEncoding
from evod.networks.model import Model
from evod.networks.settings import LearningSettings
from evod.networks.text import difference, network_lines


def measured(measure: Row, kind: str = "trainings") -> str:
    """A mean TSSE, with its standard error and what it rests on."""
    error, count, diverged = measure["standard_error"], measure["evaluations"], measure["diverged"]
    if not count:
        return "no TSSE of its own, for its trial counts for the network that it grew into"
    if diverged == count:
        return f"no TSSE, for {diverged:,} of {count:,} {kind} diverged"
    spread = f" ± {error:.2g}" if error is not None else ""
    lost = f", of which {diverged:,} diverged" if diverged else ""
    return f"TSSE {figure(measure['tsse'])}{spread} over {count:,} {kind}{lost}"


class NetworkProblem(BaseProblem):
    failure_advice = "Training diverged: try a lower training.rate."
    settings: LearningSettings
    encoding: NetworkEncoding

    def loss(self, individual: Individual) -> float | None:
        if individual.mean is None:
            return None
        return individual.mean + self.settings.search.connection_cost * individual.size

    @abstractmethod
    def model(self, individual: Individual) -> Model: ...

    def measures(self, individual: Individual, mean: float | None) -> dict[str, Any]:
        return {"connections": individual.size, "tsse": mean, "score": individual.score}

    def _weights(self, individual: Individual) -> Sequence[float] | None:
        """Those that are known without training it."""
        return None

    def describe(self, individual: Individual) -> dict[str, Any]:
        task, network = self.encoding.task, self.encoding.develop(individual.genotype)
        names = network.names(task.input_names, task.output_names)
        return {"network": network_lines(network, names, self._weights(individual))}

    def difference(self, parent: str, child: str) -> str:
        task, develop = self.encoding.task, self.encoding.develop
        return difference(develop(parent), develop(child), task.input_names, task.output_names)

    def front_row(self, member: Individual) -> dict[str, Any]:
        network = self.encoding.develop(member.genotype)
        used = {source for source, _ in network.links() if 0 <= source < network.inputs}
        return {"hidden": network.hidden, "inputs": len(used)}

    def front_cells(self, row: Row) -> dict[str, str]:
        return {key: f"{row[key]:,}" for key in ("connections", "hidden", "inputs")}

    def evidence_line(self, shown: Row) -> str:
        return f"{shown['connections']:,} connections; {measured(shown)}"

    def body_lines(self, shown: Row, *, brief: bool = False) -> list[str]:
        return indented(shown["network"])
