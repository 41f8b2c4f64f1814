from itertools import pairwise

from hypothesis import given
from hypothesis import strategies as st

from evod.core import front as fronts
from evod.core.trial import Individual, Result
from evod.problems.tables.search.ranking import FrontRanking, margin, recommended

FIGURES = st.lists(st.tuples(st.integers(1, 60), st.none() | st.integers(0, 30)), min_size=1)


def members(figures):
    """From pairs of connections and the percentage of errors; None for one that diverged."""
    made = []
    for number, (connections, errors) in enumerate(figures, 1):
        made.append(Individual(number, "", connections, "founder", (), 0))
        made[-1].record(Result([errors], 1, score=None if errors is None else 1 - errors / 100))
        made[-1].loss = errors
    return made


def front(population):
    return fronts.front(population, lambda m: m.size, lambda m: m.score and -m.score)


def ranked(population):
    ranking = FrontRanking()
    for member in population:
        ranking.add(member)
    return ranking.ranked()


def sizes(population):
    return [member.size for member in population]


@given(FIGURES, st.randoms())
def test_the_ranking_depends_on_the_members_alone_and_keeps_the_smallest(figures, rng):
    population = members(figures)
    order = ranked(population)
    assert order == ranked(rng.sample(population, len(population)))
    assert sorted(order, key=lambda member: member.id) == population
    sound = [member for member in population if member.score is not None]
    assert set(order[: len(sound)]) == set(sound)
    if len(sound) > 2:
        assert min(sizes(sound)) in sizes(order[: len(sound) - 1])


def test_members_rank_by_what_they_add_and_the_beaten_last():
    figures = [(5, 30), (20, 20), (21, 19), (22, 18), (60, 5), (25, 25), (30, None), (61, 6)]
    assert sizes(ranked(members(figures))) == [60, 22, 5, 20, 21, 61, 25, 30]


@given(FIGURES)
def test_the_front_rises_and_leaves_out_only_the_beaten(figures):
    population = members(figures)
    shown = front(population)
    assert all(a.size < b.size and a.score < b.score for a, b in pairwise(shown))
    for member in population:
        if member.score is not None:
            assert any(other.size <= member.size and other.score >= member.score for other in shown)


def test_a_surer_score_tells_more_networks_apart():
    shown = members([(3, 30), (10, 10.5), (40, 10.1), (400, 10)])
    for error, size in (0.06, 10), (0.001, 40):
        shown[-1].state = {"margin": [margin(error)]}
        assert recommended(shown).size == size
    assert recommended(shown[:1]).size == 3
