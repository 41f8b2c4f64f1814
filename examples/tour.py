"""A genome of one's own: the order in which to visit twelve towns, when travel times vary."""

import math
import random

import evod

TOWNS = [(math.cos(n * math.tau / 12), math.sin(n * math.tau / 12)) for n in range(12)]


class Tour:
    """A genotype is any value that JSON can hold. Here it is a list of the towns' numbers."""

    def random_genotype(self, rng):
        return rng.sample(range(len(TOWNS)), len(TOWNS))

    def crossover(self, a, b, rng):
        """Begin as one parent does, and visit the rest in the other's order."""
        start = a[: rng.randrange(len(a))]
        return start + [town for town in b if town not in start]

    def mutate(self, tour, rng):
        """Reverse a stretch."""
        i, j = sorted(rng.sample(range(len(tour) + 1), 2))
        return tour[:i] + tour[i:j][::-1] + tour[j:]


def hours(tour, seed):
    traffic = random.Random(seed)
    legs = zip(tour, tour[1:] + tour[:1], strict=True)
    return sum(math.dist(TOWNS[a], TOWNS[b]) * traffic.uniform(0.8, 1.2) for a, b in legs)


problem = evod.Problem(hours, Tour(), direction="minimize")

if __name__ == "__main__":
    best = evod.run(problem, evaluations=2000, name="tour").best()
    print(f"{best['fitness']:.2f} hours for {best['genome']}")
