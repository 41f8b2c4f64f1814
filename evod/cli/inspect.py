"""Commands that look at what is stored."""

from pathlib import Path

import click

import evod
from evod.cli import options

_which = options.group(
    click.argument("name"),
    click.argument("id_", metavar="[ID]", type=int, required=False),
    options.individual,
    click.option("--output", "-o", type=options.FILE, help="Draw it, as .png, .svg, .pdf or .dot."),
)


@click.command()
@click.argument("name", required=False)
@click.option("--watch", is_flag=True, help="Keep the view up to date, with the fronts.")
@options.as_json
@options.with_lab
def status(lab: "evod.Lab", name: str | None, watch: bool, as_json: bool) -> None:
    """Show the daemon, and how each experiment is getting on."""
    from evod.cli.printing import print_json

    if as_json:
        print_json(lab.status(name))
    elif watch:
        from evod.cli.status_watch import watch_status

        watch_status(lab, name)
    else:
        from evod.cli.status_text import print_status

        print_status(lab, name)


@click.command()
@click.argument("name")
@options.as_json
@options.with_lab
def best(lab: "evod.Lab", name: str, as_json: bool) -> None:
    """Show the winner; for a table, the recommended network."""
    from evod.cli.printing import print_json
    from evod.cli.result_text import print_best

    print_json(lab[name].best()) if as_json else print_best(lab[name])


@click.command()
@click.argument("name")
@options.as_json
@options.with_lab
def front(lab: "evod.Lab", name: str, as_json: bool) -> None:
    """List the best of each size or cost, from the smallest up."""
    from evod.cli.printing import print_json
    from evod.cli.result_text import print_front

    print_json(lab[name].front()) if as_json else print_front(lab[name])


@click.command()
@_which
@options.as_json
@options.with_lab
def show(
    lab: "evod.Lab",
    name: str,
    id_: int | None,
    individual: int | None,
    output: Path | None,
    as_json: bool,
) -> None:
    """Show one individual, by default the winner.

    \b
        evod show xor 17
        evod show penguins -o network.svg
    """
    from evod.cli.printing import print_json
    from evod.cli.result_text import print_individual

    experiment, chosen = lab[name], individual if id_ is None else id_
    if output:
        from evod.report.picture_files import save_network

        save_network(experiment, chosen, output)
    elif as_json:
        print_json(experiment.show(chosen))
    else:
        print_individual(experiment, chosen)


@click.command()
@_which
@click.option(
    "--depth", type=click.IntRange(0), default=10, show_default=True, help="Generations to go back."
)
@options.as_json
@options.with_lab
def lineage(
    lab: "evod.Lab",
    name: str,
    id_: int | None,
    individual: int | None,
    output: Path | None,
    depth: int,
    as_json: bool,
) -> None:
    """Show an individual's ancestors, and what each birth changed.

    \b
        evod lineage copy --depth 3
        evod lineage copy -o family.dot
        evod lineage copy -o everyone.graphml      the whole genealogy
    """
    from evod.cli.printing import print_json
    from evod.cli.result_text import print_lineage

    if output and output.suffix.lower() == ".graphml":
        lab[name].genealogy(output)
        return
    rows = lab[name].lineage(individual if id_ is None else id_, depth)
    if output:
        from evod.report.picture_files import save_lineage

        save_lineage(rows, output, lab[name].problem.objective)
    else:
        print_json(rows) if as_json else print_lineage(lab[name], rows)


@click.command()
@click.argument("names", metavar="NAME...", nargs=-1, required=True)
@click.option(
    "--goal", type=float, help="Count the trials to this. Default: `until`, or the worst median."
)
@click.option(
    "--output", "-o", type=options.FILE, help="Also draw the curves, as .svg, .pdf or .png."
)
@options.as_json
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@options.with_lab
def compare(
    lab: "evod.Lab",
    names: tuple[str, ...],
    goal: float | None,
    output: Path | None,
    as_json: bool,
    as_csv: bool,
) -> None:
    """Compare the variants of a study, or several series, over their seeds.

    \b
        evod compare study
        evod compare steady generational --goal 0.05 -o curves.pdf
    """
    from evod.cli import comparison_text
    from evod.cli.printing import print_json

    rows = lab.compare(names, goal)
    if output:
        from evod.report.picture_files import save_curves

        save_curves(lab.variants(names), output)
    if as_json:
        print_json(rows)
    elif as_csv:
        comparison_text.print_csv(rows)
    else:
        comparison_text.print_table(rows)


@click.command()
@click.argument("query")
@options.as_json
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@options.with_lab
def sql(lab: "evod.Lab", query: str, as_json: bool, as_csv: bool) -> None:
    """Ask the database anything, read-only.

    \b
        evod sql "SELECT operator, count(*), min(mean) FROM individuals GROUP BY 1"
    """
    from evod.cli import row_output
    from evod.store.readonly_sql import ask

    with ask(lab.database, query) as answer:
        (row_output.as_json if as_json else row_output.as_csv if as_csv else row_output.as_table)(
            answer
        )
