"""The end of a search: a playoff picks the winner, and fresh trials then measure it.

Of many noisy means, the best is partly luck. So the leading members are tried again, by successive
halving (Karnin et al. 2013): after each round the worse half drops out, judged on all of their
evaluations. The search never reads these trials, so a longer run begins with the shorter one.
"""

from bisect import bisect_right
from collections.abc import Generator, Sequence
from dataclasses import replace
from itertools import count

from evod.core.problem import BaseProblem
from evod.core.trial import Individual, Outcome, Result, Trial, derive_seed

MOST_FINALISTS = 16

CALM = 4
"""If this many repeated evaluations all gave their first value again, there is no noise."""

Rounds = Generator[list[Trial], list[Result], Outcome]
"""Yields each round's trials, and is sent their results."""


def playoff_trials(problem: BaseProblem, searched: int) -> int:
    """At most a fifth as many as the search had, and fewer while the search still gains fast."""
    share = min(searched // 5, searched * searched // 1000)
    return min(problem.settings.search.playoff, share) if problem.final_replicates else 0


def final_trials(problem: BaseProblem, searched: int) -> int:
    """The most that follow a search of that many trials."""
    return playoff_trials(problem, searched) + problem.confirmations(searched)


def affordable_trials(problem: BaseProblem, evaluations: int) -> int:
    """The longest search that fits in that many evaluations, with all that follows it."""

    def total(searched: int) -> int:
        final = final_trials(problem, searched) * problem.final_replicates
        return searched * problem.replicates + final

    return bisect_right(range(1, evaluations + 1), evaluations, key=total)


def decide(problem: BaseProblem, living: Sequence[Individual], searched: int) -> Rounds:
    numbers = count(-1, -1)

    def plan(member: Individual, *purpose: str | int) -> Trial:
        seed = derive_seed(problem.settings.seed, *purpose)
        replicates = problem.final_replicates
        return Trial(next(numbers), member.id, member.genotype, seed, replicates, member.state)

    left = playoff_trials(problem, searched)
    field = _finalists(problem, living, left)
    played: list[tuple[Trial, Result]] = []
    while len(field) > 1 and not _is_calm([*living, *field]):
        each = left // (len(field) - 1).bit_length() // len(field) or 1
        if (left := left - each * len(field)) < 0:
            break
        entrants = [member for member in field for _ in range(each)]
        trials = [plan(m, "playoff", searched, len(played) + n) for n, m in enumerate(entrants)]
        results = yield trials
        for member, result in zip(entrants, results, strict=True):
            member.record(result._replace(state=member.state))
            member.loss = problem.loss(member)
        played += zip(trials, results, strict=True)
        field = sorted(field, key=lambda member: member.standing)[: (len(field) + 1) // 2]

    if not field:
        return Outcome(None, [], [])
    winner = field[0]
    trials = [
        plan(winner, "confirm", winner.id, -1 - n) for n in range(problem.confirmations(searched))
    ]
    results = (yield trials) if trials else []
    return Outcome(winner.id, played, list(zip(trials, results, strict=True)))


def _finalists(problem: BaseProblem, living: Sequence[Individual], trials: int) -> list[Individual]:
    """Copies of the best that differ: as many as can each have a trial in the first round."""
    most = max(n for n in range(1, MOST_FINALISTS + 1) if n * (n - 1).bit_length() <= trials)
    distinct: dict[object, Individual] = {}
    for member in sorted(living, key=lambda member: member.standing):
        if len(distinct) < most and member.mean is not None:
            distinct.setdefault(problem.encoding.identity(member.genotype), replace(member))
    return list(distinct.values())


def _is_calm(members: Sequence[Individual]) -> bool:
    latest = {member.id: member for member in members}.values()
    repeats = sum(member.evaluations - 1 for member in latest)
    return repeats >= CALM and not any(member.squares or member.diverged for member in latest)
