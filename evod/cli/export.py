"""`evod export`: a model as a file to take away."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import evod
from evod.cli import options, table_options
from evod.cli.printing import note, print_json, say
from evod.core.wording import score_text

if TYPE_CHECKING:
    from evod.export.integer.conversion import IntegerReport


@click.command()
@click.argument("name")
@click.argument("file", type=options.FILE, required=False)
@click.option("--integer", is_flag=True, help="C in integers alone: the smallest and quickest.")
@click.option("--float", "single", is_flag=True, help="C in `float` alone, with no doubles.")
@click.option(
    "--arduino",
    "folder",
    type=click.Path(file_okay=False, path_type=Path),
    metavar="FOLDER",
    help="Instead of a file, a library with an example. In integers, unless --float.",
)
@click.option("--self-test", is_flag=True, help="Add a few of the table's rows, with answers.")
@options.individual
@table_options.decision_rule
@options.as_json
@options.with_lab
def export(
    lab: "evod.Lab",
    name: str,
    file: Path | None,
    folder: Path | None,
    individual: int | None,
    as_json: bool,
    **choices: Any,
) -> None:
    """Write a model, with its preprocessing, as .c, .h, .py, .onnx or .json.

    \b
        evod export penguins penguins.onnx
        evod export penguins penguins.h --integer
        evod export penguins --arduino Penguins --self-test
    """
    if not (path := file or folder) or (file and folder):
        raise click.UsageError("Name either a FILE to write, or a folder with --arduino.")
    written = lab[name].export(path, individual, arduino=bool(folder), **choices)
    note(f"Wrote {path}: {written.connections:,} connections, {len(written.columns):,} columns.")
    for column in written.blurred:
        note(f"A float is too coarse for {column!r}, so answers will differ. Try --integer.")
    if as_json:
        print_json(asdict(written) | {"path": str(path)})
    elif written.integer:
        say(*_lines(written.integer))


def _lines(report: "IntegerReport") -> list[str]:
    changed = f"{report.changed:,} of {report.rows:,} answers changed"
    if report.answer:
        changed += " by over a twentieth of the target's deviation"
    if report.metric:
        own, original = (
            score_text(score, report.metric)
            for score in (report.test_score, report.float_test_score)
        )
        lines = [f"Test {report.metric}: {own} in integers, {original} in floating point."]
        lines.append(f"{changed}.")
    else:
        lines = [f"There are no test rows. On the {report.compared_on} rows, {changed}."]
    return [
        *lines,
        f"On a Cortex-M0+: at most {report.flash:,} bytes of flash and {report.ram:,} of RAM, "
        f"with weights of {report.weight_bits} bits.",
    ]
