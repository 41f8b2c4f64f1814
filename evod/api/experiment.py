"""One stored experiment, and what can be taken away from it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any, cast

from evod.api.config import Location
from evod.api.predictor import Predictor
from evod.core.errors import InputError
from evod.core.trial import State
from evod.networks.model import Model
from evod.results.reader import Reader
from evod.store import individuals

if TYPE_CHECKING:
    from evod.export import Exported


class Experiment(Reader):
    def __repr__(self) -> str:
        return f"<Experiment {self.name!r} in {self.database.name}>"

    def summary(self) -> list[str]:
        """What was understood of a table, as it is printed before the search."""
        return self.problem.summary()

    def model(
        self,
        individual: int | None = None,
        *,
        recall: float | None = None,
        precision: float | None = None,
        positive: object = None,
    ) -> Predictor:
        """A trained network: by default the winner's.

        A table's living individuals have stored weights. On patterns any individual is trained
        now, the same way each time, and the best of 16 replicates is taken.

        A `recall` or a `precision` sets the decision rule for the class `positive`, which by
        default is the rarest.
        """
        model = self._trained(individual)
        if recall is None and precision is None and positive is None:
            return Predictor(model)
        from evod.problems.tables.calibration import with_rule

        if not (sample := getattr(self.problem, "sample", None)):
            raise InputError(
                f"{self.name!r} has no rows of classes to set a decision rule on. "
                "If evod 0.1.0 stored it, run it again under a new name."
            )
        return Predictor(with_rule(model, sample, recall, precision, positive))

    def score(self, data: Any, individual: int | None = None, **reading: Any) -> dict[str, Any]:
        """How a member of the front does on rows that hold the target. See `Predictor.score`."""
        return self.model(individual).score(data, **reading)

    def _trained(self, individual: int | None) -> Model:
        chosen = self.individual(individual)
        try:
            return cast(Model, self.problem.model(chosen))
        except InputError as error:
            with self.database.reading() as connection:
                having = ", ".join(map(str, individuals.having_state(connection, self.id)))
            if chosen.state or not having:
                raise
            raise InputError(
                f"{error} These have a model: {having}. See `evod front {self.name}`."
            ) from None

    def state(self, individual: int | None = None) -> State | None:
        """The arrays that a living individual passes on to its children."""
        return self.individual(individual).state

    def export(self, path: Location, individual: int | None = None, **options: Any) -> "Exported":
        """Write a model as `.c`, `.h`, `.py`, `.onnx` or `.json`, with `evod export`'s options."""
        from evod.api.export import export_model

        rule = {key: options.pop(key, None) for key in ("recall", "precision", "positive")}
        return export_model(
            self.problem, self.model(individual, **rule).model, Path(path), **options
        )

    def report(self, path: Location) -> None:
        """Write one offline page of HTML about the search and its winner."""
        from evod.report.page import write_report

        write_report({self.name: [self]}, Path(path))
