"""`evod.Search`: a stored search whose evaluations are done in the user's own loop."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal

from evod.api.catalogue import ASK_AND_TELL
from evod.api.config import Location
from evod.api.experiment import Experiment
from evod.api.plan import plan_one
from evod.api.running import submit
from evod.core import trial as engine
from evod.core.errors import EvodError, InputError
from evod.daemon.messages import Answer
from evod.daemon.run import Run
from evod.problems.functions.calls import result_of, seed_for
from evod.problems.functions.definition import Problem
from evod.results.rows import Best
from evod.store import datasets, experiments
from evod.store.commit import commit


@dataclass(frozen=True)
class Proposal:
    """One evaluation to do."""

    genome: Any
    seed: int
    _trial: engine.Trial = field(repr=False)


def _told(genome: Any, seed: int) -> None:
    """Stands in for the function, which is the user's loop."""


class Search:
    """`ask` for a genome, evaluate it as you like, and `tell` its fitness.

    Each `tell` is stored at once. Made again with the same arguments, the search goes on, and asks
    again for what was never told. Given the same values, it has the history that `evod.run` has.
    `settings` are an experiment's keys, such as `evaluations=100`, and the options of `Problem`.
    """

    def __init__(
        self,
        genome: Any,
        direction: Literal["minimize", "maximize"] = "minimize",
        *,
        name: str | None = None,
        url: Location | None = None,
        **settings: Any,
    ) -> None:
        if refused := settings.keys() & {"time", "timeout", "replicates", "seeds"}:
            raise InputError(f"{min(refused)}: no effect where your own loop does the evaluations.")
        keys = "cost", "version", "crossover", "mutate", "select"
        options = {key: settings.pop(key) for key in keys if key in settings}
        self._given = Problem(_told, genome, direction, **options)
        plan = plan_one(name, url, settings | {"problem": self._given})
        (one,) = plan.submissions
        assert one.problem
        one.problem.posed = one.problem.posed._replace(source=ASK_AND_TELL)
        lab = submit(plan, restart=True)
        self.experiment: Experiment = lab[one.name]
        self._out: set[int] = set()
        self._run: Run | None = None
        with lab.database.writing() as connection:
            experiments.start(connection, [self.experiment.id])
            record = experiments.lookup(connection, one.name)
            if record and record.status == "running":
                problem = plan.catalogue.load(record, partial(datasets.read, connection, record.id))
                self._run = Run(connection, record, problem)
        self._commit()

    def ask(self) -> Proposal | None:
        """The next evaluation, or None when the search has ended.

        Several may be out at once, as far as `search.window` allows.
        """
        if self._run is None or self._run.is_over:
            return None
        if not self._run.has_work:
            raise InputError(
                f"Nothing more can be asked before some of the {len(self._out)} that are out are "
                "told. To have more out at once, widen search.window."
            )
        (trial,), genome = self._run.take(1), self._given.genome
        self._out.add(trial.number)
        return Proposal(genome.develop(genome.read(trial.genotype)), seed_for(trial, 0), trial)

    def __iter__(self) -> Iterator[Proposal]:
        return iter(self.ask, None)

    def tell(self, proposal: Proposal, outcome: Any) -> None:
        """`outcome` is what a problem's function would return, or the exception that it raised."""
        trial = proposal._trial
        if self._run is None or trial.number not in self._out:
            raise InputError("That was told already, or was asked of another search.")

        def returned(*_: object) -> Any:
            if isinstance(outcome, BaseException):
                raise outcome
            return outcome

        self._out.remove(trial.number)
        self._run.receive([trial], Answer([result_of(self._given, trial, returned)]))
        self._commit()

    def _commit(self) -> None:
        run, self._run = self._run, None  # If the commit fails, what is in memory is of no use.
        if run is None:
            return
        if not run.is_damaged:
            with self.experiment.database.writing() as connection:
                if commit(connection, [run.state_to_commit(connection)]):
                    raise EvodError(f"{run.name!r} was paused or deleted. Make the Search again.")
        if run.state.status == "failed":
            raise EvodError(f"The experiment {run.name!r} failed: {run.state.reason}.")
        self._run = run

    def best(self) -> Best:
        return self.experiment.best()
