"""One experiment while it is served. Once loaded, it reads no clock and does no I/O.

Trainers finish in any order, and results are absorbed in the order of their trials. So the history
does not depend on the trainers, and individuals that are quick to evaluate get no head start.
"""

import traceback
from collections import Counter, deque
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property, partial
from itertools import count
from pathlib import Path

from sqlalchemy import Connection

from evod.core.errors import EvodError, without_passwords
from evod.core.problem import BaseProblem
from evod.core.ranking import Ranking
from evod.core.trial import Failure, Individual, Outcome, Place, Result, Trial
from evod.core.uncertainty import Estimate
from evod.daemon.messages import Answer, Death, Job
from evod.daemon.stopping import STAGE, StoppingRule
from evod.search import playoff, search_for
from evod.store import datasets, forks
from evod.store.experiments import Record
from evod.store.run_state import RunState

STRIKES = 3
"""A trial during which this many trainers die is taken to be the cause."""

FALSE_STARTS = 30
"""Likewise for loading its problem, which many trainers do at once."""

HOPELESS = 32
"""Every so many trials, a run ends if it has nothing but failures to show."""

_keys = count()


class Run:
    def __init__(self, connection: Connection, record: Record, problem: BaseProblem) -> None:
        self.name, self.problem = record.name, problem
        self.state = state = RunState(connection, record, problem.encoding.memory)
        self.search = search_for(problem, state.search)
        self.is_searching, self.is_over = True, False
        self.is_damaged = False
        """The search raised half way through a step, so its state must not be committed."""
        self._rule = StoppingRule(record, self.search)
        self._recorded: dict[int, tuple[str, Result]] = {}
        """For a fork, what its origin found, which spares the calls of a dear function."""
        if record.stage and problem.runs_foreign_code and not problem.encoding.inherits:
            self._recorded = forks.recorded(connection, record, record.stage.until)
        self._ready: deque[Trial] = deque()
        self._strikes: Counter[int] = Counter()
        self._false_starts = 0
        self._last_failure: Failure | None = None
        self._round: list[Trial] = []
        """Of the playoff or the confirmation."""
        self._samples = deque([state.progress], maxlen=20)
        if state.status == "paused":
            self._end_search()
            return
        with self._guarded():
            self.search.ask()
            self._offer([t for t in state.search.waiting if t.number not in state.arrived])
        self._absorb()

    def _offer(self, trials: list[Trial]) -> None:
        for trial in trials:
            genotype, result = self._recorded.pop(trial.number, (None, None))
            if result and genotype == trial.genotype:
                self.state.arrived[trial.number] = result
            else:
                self._ready.append(trial)

    @cached_property
    def job(self) -> Job:
        problem = self.problem
        return Job(next(_keys), problem.evaluator(), problem.runs_foreign_code, problem.timeout)

    @property
    def window(self) -> int:
        return len(self.state.search.waiting if self.is_searching else self._round)

    @property
    def has_work(self) -> bool:
        return bool(self._ready) and self._ready[0].number < self._rule.most_trials

    def take(self, most: int) -> list[Trial]:
        """Trials to send. One that is under suspicion, or has a time-out, travels alone."""
        taken = [self._ready.popleft()]
        if not (self._strikes or self.problem.timeout):
            while len(taken) < most and self.has_work:
                taken.append(self._ready.popleft())
        return taken

    def receive(self, trials: list[Trial], answer: Answer) -> None:
        if self.is_over:
            return
        if answer.error:
            self.fail(answer.error)
        elif answer.results is None:
            self._take_back(trials, answer.death)
        else:
            for trial, result in zip(trials, answer.results, strict=True):
                self._arrive(trial, result)
        self._absorb()

    def _arrive(self, trial: Trial, result: Result) -> None:
        if self._strikes:
            self._strikes.pop(trial.number, None)
        is_final = trial.number < 0  # Nobody inherits from those.
        self.state.arrived[trial.number] = result._replace(state=None) if is_final else result

    def _take_back(self, trials: list[Trial], death: Death | None) -> None:
        if death and not trials:
            self._false_starts += 1
            if death.failure or self._false_starts == FALSE_STARTS:
                self.fail(f"loading its problem killed a trainer ({death.fate})")
        again = []
        for trial in (trial for trial in trials if self.is_searching or trial.number < 0):
            if death and self._is_guilty(trial, death, alone=len(trials) == 1):
                self._convict(trial, death)
            else:
                again.append(trial)
        if not self.is_over:
            self._ready = deque(sorted([*again, *self._ready], key=lambda trial: trial.number))

    def _is_guilty(self, trial: Trial, death: Death, *, alone: bool) -> bool:
        """A kill from outside must not change the history, so that takes several."""
        self._strikes[trial.number] += 1
        is_plain = alone and self.problem.runs_foreign_code and death.failure is not None
        return is_plain or self._strikes[trial.number] >= STRIKES

    def _convict(self, trial: Trial, death: Death) -> None:
        if not self.problem.runs_foreign_code:
            self.fail(f"trial {trial.number} killed {STRIKES} trainers (the last: {death.fate})")
            return
        failure = death.failure or Failure(0, "crash", f"its process ended with {death.fate}")
        failures = tuple(failure._replace(replicate=n) for n in range(trial.replicates))
        self._arrive(trial, Result([None] * trial.replicates, 0, failures=failures))

    def pass_time(self, seconds: float) -> None:
        state = self.state
        if state.status == "paused":
            return
        state.seconds += seconds
        if state.search.absorbed > self._samples[-1].trials:
            self._samples.append(now := state.progress)
            then = self._samples[0]
            state.rate = (now.trials - then.trials) / max(now.seconds - then.seconds, 1e-3)
        self._absorb()
        if self._rule.is_overdue(state.progress) and not self.is_over:
            if state.search.absorbed:
                self.is_searching, state.ended_by = False, state.ended_by or "seconds"
                self._finish(Outcome(None, [], []))
            else:
                self.fail("its first trial takes longer than its budget of time. Raise that")

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        """An error, perhaps of a user's operator, must not take the other experiments down."""
        try:
            yield
        except Exception as error:
            frame, self.is_damaged = traceback.extract_tb(error.__traceback__)[-1], True
            place = f"{Path(frame.filename).name}, line {frame.lineno}"
            is_ours = isinstance(error, EvodError)
            self.fail(str(error) if is_ours else f"the search raised {error!r} in {place}")

    def _absorb(self) -> None:
        state = self.state
        with self._guarded():
            while self.is_searching:
                if (limit := self._rule.limit_reached(state.progress)) == STAGE:
                    self.is_searching, self.is_over = False, True
                    self._ready.clear()
                elif limit:
                    state.ended_by = limit
                    self._end_search()
                elif (result := state.arrived.pop(state.search.absorbed, None)) is not None:
                    self._tell(result)
                else:
                    return
            while self._round and all(trial.number in state.arrived for trial in self._round):
                self._next_round([state.arrived[trial.number] for trial in self._round])

    def _tell(self, result: Result) -> None:
        state = self.state
        if not state.changes:  # The results of a playoff that was cut short are out of date now.
            state.arrived = {number: r for number, r in state.arrived.items() if number >= 0}
        state.note(change := self.search.tell(result))
        self._offer(self.search.ask())
        if change.mean is None:
            self._last_failure = next(iter(result.failures), None)
            if state.search.absorbed % HOPELESS == 0:
                self._fail_if_hopeless()

    def _fail_if_hopeless(self) -> None:
        if (leader := self.search.leader()) and leader.mean is None:
            last = f" (the last: {self._last_failure.message})" if self._last_failure else ""
            self.fail(f"every evaluation failed{last}. {self.problem.failure_advice}")

    def _end_search(self) -> None:
        state, is_paused = self.state, self.state.status == "paused"
        self.is_searching = False
        self._ready.clear()
        if not is_paused:
            self._fail_if_hopeless()
        if self.is_over:
            return
        if state.is_confirmed:
            self._finish(None)
        elif is_paused and self.problem.runs_foreign_code:
            self._finish(Outcome(None, [], []))
        else:
            self._rounds = playoff.decide(self.problem, self.search.living(), state.search.absorbed)
            self._next_round(None)
            self._absorb()

    def _next_round(self, results: list[Result] | None) -> None:
        try:
            self._round = next(self._rounds) if results is None else self._rounds.send(results)
        except StopIteration as end:
            self._finish(end.value)
        else:
            self._ready += [
                trial for trial in self._round if trial.number not in self.state.arrived
            ]

    def _finish(self, outcome: Outcome | None) -> None:
        state = self.state
        state.outcome, self.is_over, self._round = outcome, True, []
        state.arrived = {number: result for number, result in state.arrived.items() if number >= 0}
        self._ready.clear()
        if state.status == "running":
            state.status = "done"

    def fail(self, reason: str) -> None:
        self.is_searching, self.is_over, self._round = False, True, []
        self._ready.clear()
        self.state.status, self.state.reason = "failed", without_passwords(reason).rstrip(". ")
        self.state.ended_by = None

    def state_to_commit(self, connection: Connection) -> RunState:
        """With what is worked out only for a commit."""
        state = self.state
        if (state.changes or state.outcome) and (leader := self.search.leader()):
            state.leader = (state.outcome and state.outcome.winner) or leader.id
            if state.outcome:
                self.problem.parts = partial(datasets.read, connection, state.id)
                with suppress(EvodError):  # Those who read the run will be told what is wrong.
                    state.result = self._result(
                        state.search.individuals[state.leader], state.outcome
                    )
        if state.changes:
            state.states = {m.id: m.state for m in self.search.living() if m.state}
            state.front_ranks = {
                Place(island.number, member.id): rank
                for island in self.search.islands
                if type(island.ranking) is not Ranking
                for rank, member in enumerate(island.ranking.ranked(), 1)
            }
        return state

    def _result(self, leader: Individual, outcome: Outcome) -> float | None:
        winner = self.problem.winner(leader, self.search.living())
        fresh = [v for _, result in outcome.confirmation for v in result.values if v is not None]
        seen = Estimate.of(fresh).mean if fresh else self.problem.fitness(winner)
        result: float | None = self.problem.verdict(winner).get("fitness", seen)
        return result
