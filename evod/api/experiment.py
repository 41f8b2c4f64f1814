"""One stored experiment, and what can be taken away from it."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

from evod.api.config import Location
from evod.api.predictor import Predictor
from evod.core.errors import InputError
from evod.core.trial import State
from evod.results.reader import Reader
from evod.store import individuals

if TYPE_CHECKING:
    from evod.export import Exported


class Experiment(Reader):
    def __repr__(self) -> str:
        return f"<Experiment {self.name!r} in {self.database.name}>"

    def model(self, individual: int | None = None) -> Predictor:
        """A trained network: by default the winner's.

        A table's living individuals have stored weights. On patterns any individual is trained
        now, the same way each time, and the best of 16 replicates is taken.
        """
        chosen = self.individual(individual)
        try:
            return Predictor(self.problem.model(chosen))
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

        return export_model(self.problem, self.model(individual).model, Path(path), **options)

    def report(self, path: Location) -> None:
        """Write one offline page of HTML about the search and its winner."""
        from evod.report.gather import write_report

        write_report({self.name: [self]}, Path(path))
