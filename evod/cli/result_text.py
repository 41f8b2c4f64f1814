"""Individuals, fronts and ancestries as text."""

import shlex
from collections.abc import Sequence
from typing import TYPE_CHECKING

from evod.cli.printing import note, print_json, say
from evod.core.wording import indented, table

if TYPE_CHECKING:
    from evod import Experiment, Lab
    from evod.results.ancestry import Ancestor
    from evod.results.rows import FrontRow


def print_individual(experiment: "Experiment", individual: int | None) -> None:
    problem, shown = experiment.problem, experiment.show(individual)
    parents = " and ".join(map(str, shown["parents"]))
    origin = f"{shown['operator']} of {parents}" if parents else shown["operator"]
    say(
        f"Individual {shown['individual']}: {origin}, born in trial {shown['born_trial']:,}",
        f"  {problem.evidence_line(shown)}",
        *problem.body_lines(shown),
    )
    if failure := shown["failure"]:
        say(f"  It failed in trial {failure['trial']:,}: {failure['message']}")
        say(*indented(failure["traceback"].splitlines()))


def print_best(experiment: "Experiment", *, brief: bool = False) -> None:
    problem, best = experiment.problem, experiment.best()
    say(
        f"{experiment.name}: {problem.title(best)}",
        *(f"  {line}" for line in problem.verdict_lines(best)),
        *problem.body_lines(best, brief=brief),
    )


def thinned(rows: "list[FrontRow]", most: int) -> "list[FrontRow]":
    """About `most` rows, evenly spread, with both ends and the recommended one."""
    kept = {round(n * (len(rows) - 1) / (most - 1)) for n in range(most)}
    return [row for n, row in enumerate(rows) if n in kept or row["recommended"]]


def print_front(experiment: "Experiment", most: int | None = None) -> None:
    rows = thinned(experiment.front(), most) if most else experiment.front()
    cells = [
        {"individual": str(row["individual"])}
        | experiment.problem.front_cells(row)
        | {"": "<- recommended" if row["recommended"] else ""}
        for row in rows
    ]
    if not cells:
        say("The front is empty: every member has failed.")
        return
    headings = list(cells[0])
    left = [n for n, heading in enumerate(headings) if heading in ("", "genome")]
    say(*table(headings, ([*row.values()] for row in cells), left))


def print_lineage(experiment: "Experiment", rows: "Sequence[Ancestor]") -> None:
    objective, sizes = experiment.problem.objective, ["size"] * ("connections" in rows[0])
    cells = (
        (
            *(str(row["depth"]), str(row["individual"]), " ".join(map(str, row["parents"]))),
            *(row["operator"], *(f"{row['connections']:,}" for _ in sizes)),
            objective.text(row["fitness"]),
            *("" if row["gain"] is None else f"{row['gain']:+.2g}", row["change"]),
        )
        for row in rows
    )
    headings = "depth", "id", "parents", "operator", *sizes, objective.name, "gain", "change"
    say(*table(headings, cells, left=(2, 3, len(headings) - 1)))


def print_outcome(lab: "Lab", names: Sequence[str], as_json: bool) -> list[str]:
    """What `run` ends with. Returns a sentence for each experiment that failed."""
    from evod.cli.status_text import status_lines

    wanted = set(names)
    rows = [row for row in lab.status() if row["name"] in wanted]
    sound = [row for row in rows if row["trials"] and row["status"] != "failed"]
    repeats = [row for row in rows if (row["series"] or row["study"]) and len(names) > 1]
    if as_json:
        print_json([{"name": row["name"], **lab[row["name"]].best()} for row in sound])
    elif repeats:
        advice = "`evod compare NAME` compares them, and `evod best NAME` shows the winner of one."
        say(*status_lines(repeats), advice, "")
    for row in [] if as_json else sound:
        if not (repeats and (row["series"] or row["study"])):
            experiment = lab[row["name"]]
            if experiment.problem.has_choice:
                print_front(experiment, most=14)
                say("")
            print_best(experiment, brief=True)
            say("")
    for row in sound:
        name = shlex.quote(row["name"])
        if row["status"] != "done":
            note(f"{name} was stopped before its end. Run it again to go on.")
        elif row["ended_by"] == "goal":
            note(f"{name} reached its goal after {row['trials']:,} trials.")
        elif row["ended_by"] == "seconds":
            note(f"{name}: in a new database, --trials {row['trials']} repeats this run exactly.")
    gone = sorted(set(names) - {row["name"] for row in rows})
    failed = [
        f"{row['name']} failed: {row['reason']}." for row in rows if row["status"] == "failed"
    ]
    return [*failed, *(f"{name} was deleted meanwhile." for name in gone)]
