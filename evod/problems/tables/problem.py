"""A table as a problem: what the engine, and those who read its results, ask of it."""

from collections.abc import Mapping, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any, Self

from evod.core.budget import Budget
from evod.core.errors import InputError
from evod.core.objective import Objective
from evod.core.problem import Parts, Posed
from evod.core.trial import Individual
from evod.core.wording import Row
from evod.networks.model import Model
from evod.problems.tables import calibration, storage
from evod.problems.tables.scores import guess_verdict, verdict
from evod.problems.tables.search.problem import TableSearch
from evod.problems.tables.search.settings import TableSearchSettings
from evod.problems.tables.settings import TableSettings
from evod.problems.tables.table import Sample, Sealed
from evod.problems.tables.verdict_text import verdict_lines

SMALL_NETWORK = 60
"""The most connections that a run ends by spelling out."""


class TableProblem(TableSearch):
    kind = "table"
    settings_model = TableSearchSettings
    source_keys = ("data", "test")
    winner_reads_state = True
    default_budget = Budget(seconds=30.0)
    change_of_source = "the table's data has changed"

    def __init__(self, settings: TableSearchSettings, parts: Parts) -> None:
        super().__init__(settings, parts, storage.read_about(parts("about")))
        metric = self.about.summary.metric
        self.objective = Objective(metric, maximize=True, form="z.3f" if metric == "R²" else ".1%")

    @classmethod
    def pose(cls, settings: TableSearchSettings, sources: Mapping[str, Any], folder: Path) -> Self:
        from evod.problems.tables.prepare import prepare

        data, test = (
            folder / Path(source).expanduser() if isinstance(source, str) else source
            for source in (sources["data"], sources.get("test"))
        )
        if not isinstance(data, Path | Mapping) or not isinstance(test, Path | Mapping | None):
            raise InputError("`data` and `test` are the paths of files. Put them in quotes.")
        table = prepare(data, settings, settings.seed, test)
        return cls._from(settings, Posed(storage.parts(table), table.digest))

    def reads(self) -> set[str]:
        return super().reads() | {*TableSettings.model_fields}

    @cached_property
    def sealed(self) -> Sealed | None:
        return storage.read_sealed(self.parts("sealed"))

    @cached_property
    def sample(self) -> Sample | None:
        return storage.read_sample(self.parts("sample"))

    def summary(self) -> list[str]:
        return self.about.summary.lines()

    def model(self, individual: Individual) -> Model:
        if not individual.state:
            why = "its training diverged" if individual.diverged else "only the living keep theirs"
            raise InputError(f"Individual {individual.id} has no weights: {why}.")
        network = self.encoding.develop(individual.genotype)
        model = Model(network, individual.state["model"], self.about.preprocessing)
        return calibration.calibrated(model, self.sample) if self.sample else model

    def _weights(self, individual: Individual) -> Sequence[float] | None:
        return individual.state["model"].tolist() if individual.state else None

    @property
    def is_tested(self) -> bool:
        return self.about.summary.sealed_rows > 0

    def verdict(self, winner: Individual) -> dict[str, Any]:
        metric = self.about.summary.metric
        found = super().verdict(winner) | {"metric": metric}
        if not winner.state:
            return found
        model = self.model(winner)
        found |= {"columns": model.columns, "labels": list(model.preprocessing.target.labels)}
        if not self.sealed:
            return found | guess_verdict(winner.score or 0.0, self.about.summary)
        tested = verdict(model, self.sealed, metric, winner.score or 0.0)
        return found | tested | {"confirmed": True, "fitness": tested["test_score"]}

    def title(self, best: Row) -> str:
        size = f"{best['connections']:,} connection{'s' * (best['connections'] != 1)}"
        return f"recommended is individual {best['individual']}, with {size}"

    def verdict_lines(self, best: Row) -> list[str]:
        if best["score"] is None:
            return [self.failure_advice]
        return [*verdict_lines(best), *super().verdict_lines(best)]

    def body_lines(self, shown: Row, *, brief: bool = False) -> list[str]:
        if brief and shown["connections"] > SMALL_NETWORK:
            return []
        return [
            *super().body_lines(shown),
            "  (numbers are standardised; `evod export` includes that)",
        ]
