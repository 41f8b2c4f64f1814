"""One experiment while it is served. Once loaded, it reads no clock and does no I/O.

Trainers finish in any order, and results are absorbed in the order of their trials. So the history
does not depend on the trainers, and individuals that are quick to evaluate get no head start.
"""

import math
from collections import Counter, deque
from contextlib import suppress
from functools import cached_property, partial
from itertools import count

from sqlalchemy import Connection

from evod.core.errors import EvodError, without_passwords
from evod.core.problem import BaseProblem
from evod.core.ranking import Ranking
from evod.core.trial import Failure, Individual, Outcome, Place, Result, Trial
from evod.core.uncertainty import Estimate
from evod.daemon.messages import Answer, Death, Job
from evod.search import playoff, search_for
from evod.store import datasets, forks
from evod.store.experiments import Record
from evod.store.run_state import RunState

STRIKES = 3
"""A trial during which this many trainers die is taken to be the cause."""

HOPELESS = 32
"""Every so many trials, a run ends if it has nothing but failures to show."""

FIRST_GRACE, FINAL_GRACE = 10.0, 2.0
"""Seconds past a budget of time, or a quarter of it if that is more, that a run waits for its very
first result, and for its playoff and confirmation."""

_keys = count()


class Run:
    def __init__(self, connection: Connection, record: Record, problem: BaseProblem) -> None:
        self.name, self.problem = record.name, problem
        self.budget, self.goal = record.budget, record.goal
        self.state = state = RunState(connection, record, problem.encoding.memory)
        self.search = search_for(problem, state.search)
        self.is_searching, self.is_over = True, False
        self.is_damaged = False
        """The search raised half way through a step, so its state must not be committed."""
        self._stage = record.stage
        """A fork has no limit but that of its stage, after which it is loaded again."""
        self._most_trials = self._stage.until if self._stage else self._count_trials()
        self._recorded: dict[int, tuple[str, Result]] = {}
        if self._stage and problem.runs_foreign_code and not problem.encoding.inherits:
            self._recorded = forks.recorded(connection, record, self._stage.until)
        self._loaded_at = state.seconds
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
        self.search.ask()
        self._offer([trial for trial in state.search.waiting if trial.number not in state.arrived])
        self._absorb()

    def _offer(self, trials: list[Trial]) -> None:
        for trial in trials:
            genotype, result = self._recorded.pop(trial.number, (None, None))
            if result and genotype == trial.genotype:
                self.state.arrived[trial.number] = result
            else:
                self._ready.append(trial)

    def _count_trials(self) -> float:
        trials, evaluations = self.budget.trials or math.inf, self.budget.evaluations
        return (
            min(trials, max(playoff.affordable_trials(self.problem, evaluations), 1))
            if evaluations
            else trials
        )

    @cached_property
    def job(self) -> Job:
        problem = self.problem
        return Job(next(_keys), problem.evaluator(), problem.runs_foreign_code, problem.timeout)

    @property
    def window(self) -> int:
        return len(self.state.search.waiting if self.is_searching else self._round)

    @property
    def has_work(self) -> bool:
        return bool(self._ready) and self._ready[0].number < self._most_trials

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
        self.state.arrived[trial.number] = (
            result if trial.number >= 0 else result._replace(state=None)
        )

    def _take_back(self, trials: list[Trial], death: Death | None) -> None:
        if death and not trials:
            self._false_starts += 1
            if death.failure or self._false_starts == STRIKES**3:
                self.fail(f"loading its problem killed a trainer ({death.fate})")
        wanted = [trial for trial in trials if self.is_searching or trial.number < 0]
        again = [
            trial for trial in wanted if not (death and self._blame(trial, death, len(trials)))
        ]
        if not self.is_over:
            self._ready = deque(sorted([*again, *self._ready], key=lambda trial: trial.number))

    def _blame(self, trial: Trial, death: Death, batch: int) -> bool:
        """Whether the trial is found guilty. A kill from outside must not change the history."""
        self._strikes[trial.number] += 1
        is_foreign = self.problem.runs_foreign_code
        if self._strikes[trial.number] < STRIKES and not (
            is_foreign and death.failure and batch == 1
        ):
            return False
        if is_foreign:
            failure = death.failure or Failure(0, "crash", f"its process ended with {death.fate}")
            failures = tuple(failure._replace(replicate=n) for n in range(trial.replicates))
            self._arrive(trial, Result([None] * trial.replicates, 0, failures=failures))
        else:
            self.fail(f"trial {trial.number} killed {STRIKES} trainers (the last: {death.fate})")
        return True

    def pass_time(self, seconds: float) -> None:
        state, limit = self.state, self.budget.seconds
        if state.status == "paused":
            return
        state.seconds += seconds
        if state.search.absorbed > self._samples[-1].trials:
            self._samples.append(now := state.progress)
            then = self._samples[0]
            state.rate = (now.trials - then.trials) / max(now.seconds - then.seconds, 1e-3)
        self._absorb()
        if limit and not (self.is_over or self._stage):
            overtime = state.seconds - max(limit, self._loaded_at)
            if not state.search.absorbed and overtime > max(FIRST_GRACE, limit / 4):
                self.fail(
                    f"its first trial takes longer than the budget of {limit:g} s. Raise that"
                )
            elif state.search.absorbed and overtime > max(FINAL_GRACE, limit / 4):
                self._finish(Outcome(None, [], []))

    def _absorb(self) -> None:
        state = self.state
        try:
            while self.is_searching:
                if self._stage and state.search.absorbed == self._stage.until:
                    self.is_searching, self.is_over = False, True
                    self._ready.clear()
                elif not self._stage and (limit := self._limit_reached()):
                    state.ended_by = limit
                    self._end_search()
                elif (result := state.arrived.pop(state.search.absorbed, None)) is not None:
                    self._tell(result)
                else:
                    return
            while self._round and all(trial.number in state.arrived for trial in self._round):
                self._next_round([state.arrived[trial.number] for trial in self._round])
        except Exception as error:  # It must not take the other experiments down.
            self.is_damaged = True
            self.fail(f"the search raised {error!r}")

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

    def _limit_reached(self) -> str | None:
        state, budget = self.state, self.budget
        if not (trials := state.search.absorbed):
            return None
        goal, can_retry = self.goal, self.search.can_retry
        if (
            goal is not None
            and (leader := self.search.leader())
            and self.problem.has_reached(goal, leader, can_retry=can_retry)
        ):
            return "goal"
        if trials >= self._most_trials:
            return "trials" if trials >= (budget.trials or math.inf) else "evaluations"
        if budget.work and state.work >= budget.work:
            return "work"
        if budget.seconds:  # What follows the search must fit in too.
            in_all = trials + playoff.final_trials(self.problem, trials)
            return "seconds" if state.seconds * in_all >= budget.seconds * trials else None
        return None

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
