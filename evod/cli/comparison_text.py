"""A comparison of variants, as a table or as CSV."""

import json
from collections.abc import Sequence

from evod.cli import row_output
from evod.cli.printing import say
from evod.core.wording import figure, table
from evod.results.compare import Comparison
from evod.store.readonly_sql import Answer


def print_table(rows: Sequence[Comparison]) -> None:
    cells = [
        (
            *(row["name"], str(row["runs"]), figure(row["median"])),
            f"{figure(row['q1'])} to {figure(row['q3'])}" if row["runs"] > 1 else "-",
            *(str(row["reached"]), figure(row["trials_to_goal"])),
            "best" if row["best"] else "-" if row["p"] is None else f"{row['p']:.2g}",
        )
        for row in rows
    ]
    median = f"median {rows[0]['objective']}"
    say(
        *table(("variant", "runs", median, "quartiles", "reached", "trials", "p"), cells, left=[0]),
        "",
    )
    say(f"reached: the runs that got to {figure(rows[0]['goal'])}; trials: their median to it.")
    if any(row["p"] is not None for row in rows):
        say("p: against the best, by the Mann-Whitney test with Holm's correction.")
    elif len(rows) > 1:
        say("A test needs several runs of each: give them `seeds`.")
    if unfinished := sum(row["unfinished"] for row in rows):
        say(f"Not done: {unfinished:,} of the runs, which count as they stand.")
    elif not all(row["confirmed"] for row in rows):
        say("Some results are unconfirmed, so selection flatters them.")


def print_csv(rows: Sequence[Comparison]) -> None:
    """With a column for each key that was swept."""
    swept = list(dict.fromkeys(key for row in rows for key in row["variant"]))
    figures = [key for key in rows[0] if key not in ("name", "variant")]

    def cells(row: Comparison) -> tuple[object, ...]:
        values = [row["variant"].get(key) for key in swept]
        texts = [json.dumps(value) if isinstance(value, list) else value for value in values]
        return row["name"], *texts, *map(row.get, figures)

    row_output.as_csv(Answer(["name", *swept, *figures], map(cells, rows)))
