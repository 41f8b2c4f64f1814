"""A recipe: an axiom and rewriting rules, such as `A A>[BB]0A B>BB`.

The idea is that of Boers et al. (1995); the notation is evod's own. All letters are rewritten at
once, `network.rewrites` times, and the resulting string is read as modules:

- Letters in brackets are the units of one module. A letter on its own is a module of one unit.
- A digit links the last module to a later one, skipping that many. Past the end of the modules
  come the groups of outputs, over and over.
- A module that has no digit feeds all outputs. Whatever nothing feeds reads all inputs.

Inner and unmatched brackets mean nothing, so any string is a network.
"""

import re
from random import Random

from evod.core.encoding import mutated_genes
from evod.core.errors import InputError
from evod.encodings.architecture import HIDDEN, INPUT, OUTPUT, Architectural, Architecture, Block

LETTERS = "ABCD"
LONGEST_WORD = 12
"""Mutation lengthens no axiom or rule past this."""
LONGEST_STRING = 2000
"""Development cuts the string to this after each step."""
LARGEST_MODULE = 32

_SYMBOLS = LETTERS * 3 + "[[]]0012"
_WORD = re.compile(rf"(?:([{LETTERS}])>)?([{LETTERS}\d\[\]]*)", re.ASCII)


def _read(genotype: str) -> list[str]:
    """The axiom, and then what each letter becomes. A letter with no rule stays."""
    words = {letter: letter for letter in LETTERS}
    axiom = ""
    for position, term in enumerate(genotype.split() or ["?"]):
        match = _WORD.fullmatch(term)
        if not match or bool(match[1]) != (position > 0):
            raise InputError(
                f"Cannot read {term!r} in the recipe. It is an axiom and then rules, like "
                f"'A A>[BB]0A B>BB', made of the letters {LETTERS}, digits and brackets."
            )
        if match[1]:
            words[match[1]] = match[2]
        else:
            axiom = match[2]
    return [axiom, *words.values()]


def _write(words: list[str]) -> str:
    return " ".join([words[0], *map("{}>{}".format, LETTERS, words[1:])])


def _modules(string: str) -> list[tuple[int, set[int]]]:
    """The size and the skips of each module."""
    sizes: list[int] = []
    skips: list[set[int]] = []
    depth, joins = 0, False
    for symbol in string:
        if symbol in "[]":
            depth = max(0, depth + (1 if symbol == "[" else -1))
            joins = joins and depth > 0
        elif symbol.isdigit():
            if skips:
                skips[-1].add(int(symbol))
        elif joins:
            sizes[-1] = min(sizes[-1] + 1, LARGEST_MODULE)
        else:
            sizes.append(1)
            skips.append(set())
            joins = depth > 0
    return list(zip(sizes, skips, strict=True))


class LSystem(Architectural):
    merges_twins = False  # That would stop the neutral drift by which recipes improve.
    reads = *Architectural.reads, "network.rewrites"

    def rewrite(self, genotype: str) -> str:
        string, *successors = _read(genotype)
        rules = dict(zip(map(ord, LETTERS), successors, strict=True))
        for _ in range(self.settings.network.rewrites):
            string = string.translate(rules)[:LONGEST_STRING]
        return string

    def _architecture(self, genotype: str) -> Architecture:
        modules = _modules(self.rewrite(genotype))[: self.settings.network.modules]
        bare = Architecture(self.groups, frozenset()).resized([size for size, _ in modules])
        hidden, outputs = bare.blocks(HIDDEN), bare.blocks(OUTPUT)
        line = hidden + outputs * 10
        links: set[tuple[Block, Block]] = set()
        for position, (_, skips) in enumerate(modules):
            fed = [line[position + 1 + skip] for skip in skips] or outputs
            links |= {(hidden[position], block) for block in fed}
        unfed = {*hidden, *outputs} - {block for _, block in links}
        links |= {(group, block) for group in bare.blocks(INPUT) for block in unfed}
        return bare._replace(links=frozenset(links))

    def random_genotype(self, rng: Random, number: int) -> str:
        lengths = [rng.randint(1, 5) for _ in range(1 + len(LETTERS))]
        return _write(["".join(rng.choices(_SYMBOLS, k=length)) for length in lengths])

    def cross(self, a: str, b: str, rng: Random) -> tuple[str, str]:
        """Swap the axiom, or one rule."""
        first, second = _read(a), _read(b)
        word = rng.randrange(len(first))
        first[word], second[word] = second[word], first[word]
        return _write(first), _write(second)

    def mutate(self, genotype: str, rng: Random) -> str:
        """Symbols are replaced, dropped, or given a neighbour. No word is left empty."""
        words = []
        for word in _read(genotype):
            symbols = list(word)
            for gene in mutated_genes(len(symbols), self.search.mutation, rng):
                new = rng.choice(_SYMBOLS)
                symbols[gene] = rng.choice((new, "", symbols[gene] + new, new + symbols[gene]))
            words.append("".join(symbols)[:LONGEST_WORD] or word)
        return _write(words)
