"""Individuals, fronts and ancestries as text."""

import shlex
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

from evod.cli.printing import note, print_json, say, table
from evod.core.wording import figure, measured, score_text, verdict_lines

if TYPE_CHECKING:
    from evod import Experiment, Lab
    from evod.api.ancestry import Ancestor
    from evod.api.experiment import Best, FrontRow, Shown
    from evod.problems.patterns.evaluate import Evaluation

LONGEST_GENOTYPE = 500
SMALL_NETWORK = 60
"""The most connections of a table's network that `run` spells out."""


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" for line in lines]


def _growth(steps: Sequence[Mapping[str, Any]]) -> list[str]:
    if not steps:
        return []
    rows = []
    for step in steps:
        grew, sizes = (
            f"h{step['module']}" if step["module"] else "",
            " ".join(map(str, step["sizes"])),
        )
        rows.append(
            (str(step["step"]), grew, sizes, str(step["connections"]), figure(step["tsse"]))
        )
    return _indented(table(("stage", "grew", "sizes", "connections", "TSSE"), rows))


def _body(shown: "Shown") -> list[str]:
    lines = _indented(shown["network"])
    if shown["score"] is not None:
        lines.append("  (numbers are standardised; `evod export` includes that)")
    elif len(shown["genotype"]) <= LONGEST_GENOTYPE:
        lines.append(f"  genotype {shown['genotype']}")
    return lines + _growth(shown["growth"])


def print_individual(shown: "Shown") -> None:
    parents = " and ".join(map(str, shown["parents"]))
    origin = f"{shown['operator']} of {parents}" if parents else shown["operator"]
    score = "" if shown["score"] is None else f"; validation score {shown['score']:.4f}"
    say(
        f"Individual {shown['individual']}: {origin}, born in trial {shown['born_trial']:,}",
        f"  {shown['connections']:,} connections; {measured(shown)}{score}",
        *_body(shown),
    )


def print_best(name: str, best: "Best", *, brief: bool = False) -> None:
    title = "recommended" if best["metric"] else "winner"
    size = f"{best['connections']:,} connections{' at birth' if best['growth'] else ''}"
    say(f"{name}: {title} is individual {best['individual']}, with {size}")
    say(*(f"  {line}" for line in verdict_lines(best)))
    if not (brief and best["metric"] and best["connections"] > SMALL_NETWORK):
        say(*_body(best))


def thinned(rows: "list[FrontRow]", most: int) -> "list[FrontRow]":
    """About `most` rows, evenly spread, with both ends and the recommended one."""
    kept = {round(n * (len(rows) - 1) / (most - 1)) for n in range(most)}
    return [row for n, row in enumerate(rows) if n in kept or row["recommended"]]


def print_front(experiment: "Experiment", most: int | None = None) -> None:
    metric = experiment.about.summary.metric if experiment.about else None
    rows = experiment.front()
    cells = (
        (
            *(str(row["individual"]), f"{row['connections']:,}", str(row["hidden"])),
            *(str(row["inputs"]), score_text(row["score"], metric)),
            "<- recommended" if row["recommended"] else "",
        )
        for row in (thinned(rows, most) if most else rows)
    )
    score = f"validation {metric}" if metric else "fitness"
    say(*table(("individual", "connections", "hidden", "inputs", score, ""), cells, left=[5]))


def print_lineage(rows: "Sequence[Ancestor]") -> None:
    cells = (
        (
            *(str(row["depth"]), str(row["individual"]), " ".join(map(str, row["parents"]))),
            *(row["operator"], f"{row['connections']:,}", figure(row["tsse"])),
            *("" if row["gain"] is None else f"{row['gain']:+.2g}", row["change"]),
        )
        for row in rows
    )
    headings = "depth", "id", "parents", "operator", "size", "TSSE", "gain", "change"
    say(*table(headings, cells, left=(2, 3, 7)))


def print_evaluation(found: "Evaluation") -> None:
    finite = sorted(tsse for tsse in found["tsse"] if tsse is not None)
    say(measured({**found, "tsse": found["mean"], "evaluations": len(found["tsse"])}))
    if len(finite) > 1:
        least, median, most = map(figure, (finite[0], finite[len(finite) // 2], finite[-1]))
        say(f"  least {least}, median {median}, most {most}")
    grown = f", grown to {found['growth'][-1]['connections']:,}" if found["growth"] else ""
    say(
        f"  {found['connections']:,} connections{grown}",
        *_indented(found["network"]),
        *_growth(found["growth"]),
    )


def print_outcome(lab: "Lab", names: Sequence[str], as_json: bool) -> list[str]:
    """What `run` ends with. Returns a sentence for each experiment that failed."""
    from evod.cli.status_text import status_lines

    rows = [row for row in lab.status() if row["name"] in names]
    sound = [row for row in rows if row["trials"] and row["status"] != "failed"]
    repeats = [row for row in rows if row["series"] and len(names) > 1]
    if as_json:
        print_json([{"name": row["name"], **lab[row["name"]].best()} for row in sound])
    elif repeats:
        say(*status_lines(repeats), "`evod best NAME` shows the winner of one of these.", "")
    for row in [] if as_json else sound:
        if not (repeats and row["series"]):
            experiment = lab[row["name"]]
            if experiment.about:
                print_front(experiment, most=14)
                say("")
            print_best(row["name"], experiment.best(), brief=True)
            say("")
    for row in sound:
        name = shlex.quote(row["name"])
        if row["status"] != "done":
            note(f"{name} was stopped before its end. Run it again to go on.")
        elif row["max_seconds"] and row["trials"] != row["max_trials"]:
            note(f"{name}: in a new database, --trials {row['trials']} repeats this run exactly.")
    gone = sorted(set(names) - {row["name"] for row in rows})
    failed = [
        f"{row['name']} failed: {row['reason']}." for row in rows if row["status"] == "failed"
    ]
    return [*failed, *(f"{name} was deleted meanwhile." for name in gone)]
