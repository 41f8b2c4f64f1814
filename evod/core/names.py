"""Names for columns where no two may be alike."""

from collections.abc import Iterable


def distinct(names: Iterable[str], reserved: Iterable[str] = ()) -> list[str]:
    """`names`, with a number added to each that is reserved or repeats an earlier one."""
    wanted, taken = list(names), set(reserved)
    spoken_for = set(wanted)
    given = []
    for name in wanted:
        choice, count = name, 1
        while choice in taken or (count > 1 and choice in spoken_for):
            count += 1
            choice = f"{name}_{count}"
        taken.add(choice)
        given.append(choice)
    return given
