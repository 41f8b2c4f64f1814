"""Search is pure, so these tests need no process, database or clock."""

import statistics
from collections import Counter
from itertools import pairwise
from random import Random

import pytest
from hypothesis import given
from hypothesis import strategies as st
from support.networks import encoding, problem, training_for

from evod.core.trial import GrowthStep, Individual, Result, SearchState
from evod.search import ALGORITHMS, search_for
from evod.search.generational import universal_sample
from evod.search.genitor import biased_rank


def noisy(trial):
    """The fewer ones, the better."""
    rng = Random(trial.seed)
    return Result([trial.genotype.count("1") + rng.gauss(0, 1) for _ in range(trial.replicates)], 1)


def evolve(trials, measure=noisy, task="xor", network=None, seed=1, **search):
    posed = problem(task, seed=seed, search=search, network=network or {})
    searching, changes = search_for(posed, SearchState()), []
    searching.ask()
    for _ in range(trials):
        changes.append(searching.tell(measure(searching.state.waiting[0])))
        searching.ask()
    return searching, changes


@pytest.mark.parametrize("algorithm", ALGORITHMS)
def test_the_population_fills_stays_full_and_improves(algorithm):
    search, changes = evolve(800, algorithm=algorithm, population=20, merge_twins=False)
    alive = set()
    for change in changes:
        for place, enters in change.moves:
            assert enters != (place in alive)
            alive ^= {place}
        assert len(alive) == min(change.trial + 1, 20)
    assert {place.individual for place in alive} == {member.id for member in search.living()}
    founders = [change.evaluated.genotype.count("1") for change in changes[:20]]
    assert (
        statistics.fmean(m.genotype.count("1") for m in search.living())
        < statistics.fmean(founders) - 3
    )
    assert len(search.state.individuals) <= 20 + len(search.state.waiting)


@pytest.mark.parametrize("bias", [1.2, 2.0])
def test_ranks_are_drawn_with_a_linear_bias(bias):
    rng = Random(1)
    counts = Counter(biased_rank(10, bias, rng) for _ in range(50_000))
    for rank in range(10):
        density = bias - 2 * (bias - 1) * (rank + 0.5) / 10
        assert counts[rank] / 5000 == pytest.approx(density, abs=0.05)


@given(st.lists(st.integers(0, 100), min_size=1, max_size=30).filter(any), st.integers(0, 999))
def test_universal_sampling_is_within_one_of_expectation(weights, seed):
    counts = Counter(universal_sample(weights, Random(seed)))
    for index, weight in enumerate(weights):
        assert abs(counts[index] - weight / sum(weights) * len(weights)) < 1


@given(st.lists(st.lists(st.none() | st.floats(0, 100), min_size=1), min_size=1))
def test_a_summary_is_that_of_all_the_evaluations(trials):
    individual = Individual(1, "", 10, "founder", (), 0)
    for tsse in trials:
        individual.record(Result(tsse, 0))
    values = [tsse for trial in trials for tsse in trial if tsse is not None]
    assert individual.evaluations - individual.diverged == len(values)
    if values:
        assert individual.mean == pytest.approx(statistics.fmean(values))
        assert individual.squares == pytest.approx(
            statistics.pvariance(values) * len(values), abs=1e-6
        )


def test_twins_become_trials_and_no_two_members_share_a_network():
    search, changes = evolve(600, retrials=0.0)
    assert sum(not change.born for change in changes) > 100
    assert len({search.encoding.develop(m.genotype) for m in search.living()}) == 50


def test_retrials_take_their_share_and_favour_the_leaders():
    search, changes = evolve(2050, retrials=0.25, merge_twins=False)
    assert sum(not change.born for change in changes) == pytest.approx(500, abs=60)
    counts = [member.evaluations for member in search.islands[0].ranking.members]
    assert sum(counts[:10]) > sum(counts[-10:])


def test_plain_genitor_evaluates_once():
    _, changes = evolve(300, retrials=0.0, merge_twins=False)
    assert [change.evaluated.id for change in changes] == list(range(1, 301))


def test_a_late_result_revives_nobody():
    _, changes = evolve(3000, population=4, window=32, retrials=0.5)
    alive, late = set(), 0
    for change in changes:
        if not change.born:
            late += change.evaluated.id not in alive
            assert not change.moves
        alive ^= {move.place.individual for move in change.moves}
    assert late > 0


def test_diverged_training_ranks_last():
    def measure(trial):
        return Result([0.0, None] if trial.number % 2 else [1e6, 1e6], 1)

    search, _ = evolve(30, measure, merge_twins=False)
    assert [m.diverged for m in search.islands[0].ranking.members] == [0] * 15 + [1] * 15


def test_a_cost_for_connections_shrinks_networks():
    search, _ = evolve(600, lambda _: Result([1.0], 1), connection_cost=0.1)
    assert search.leader().size == 0


def test_generations_wait_at_a_barrier_and_keep_the_elite():
    search, changes = evolve(205, algorithm="generational", population=10, mutation=0.5)
    assert [trial.number for trial in search.state.waiting] == list(range(205, 210))
    generations = [[change.evaluated for change in changes[n : n + 10]] for n in range(0, 200, 10)]
    for parents, children in pairwise(generations):
        assert min(parents, key=lambda i: i.loss).genotype in {child.genotype for child in children}
        assert {p for child in children for p in child.parents} <= {p.id for p in parents}
        assert all(child.evaluations == 1 for child in children)


def test_migrants_go_round_the_other_islands_at_their_interval():
    _, changes = evolve(1200, task="copy", islands=4, population=10, migration_interval=50)
    assert all(change.island == change.trial % 4 for change in changes)
    moved = [(change.trial // 4 + 1, m) for change in changes for m in change.migrations]
    assert len(moved) > 12
    for count, migration in moved:
        assert count % 50 == 0
        assert migration.destination == (migration.source + 1 + (count // 50 - 1) % 3) % 4


@pytest.mark.parametrize("inheritance", ["baldwinian", "lamarckian"])
def test_only_lamarck_writes_growth_back(inheritance):
    coding = encoding("what-where")

    def grow(trial):
        sizes = coding.architecture(trial.genotype).module_sizes()
        path = (
            GrowthStep(None, sizes, 0, 9.0),
            GrowthStep(1, tuple(s and s + 1 for s in sizes), 0, 1.0),
        )
        grown = coding.write_back(trial.genotype, path[1].sizes)
        return Result([1.0], 1, path, acquired=grown if inheritance == "lamarckian" else None)

    search, changes = evolve(20, grow, "what-where", inheritance=inheritance)
    expected = "write-back" if inheritance == "lamarckian" else "founder"
    assert {member.operator for member in search.living()} == {expected}
    if inheritance == "lamarckian":
        born, grown = changes[0].born
        assert grown.parents == (born.id,)
        assert (
            coding.architecture(grown.genotype).module_sizes() == changes[0].result.growth[1].sizes
        )


def test_genitor_finds_the_ten_copying_links_in_a_median_of_260_trials():
    """`scripts/reproduce` measures this over 100 seeds."""

    def solved(seed):
        search = search_for(problem("copy", seed=seed), SearchState())
        coding = search.encoding
        course = training_for(coding)
        while search.state.absorbed < 260:
            search.ask()
            trial = search.state.waiting[0]
            if trial.genotype[210::22] == "1" * 10:
                return True
            search.tell(course.evaluate([trial])[0])
        return False

    assert sum(map(solved, range(15))) >= 11
