"""Commands that start work."""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

import evod
from evod.cli import options, signals, table_options
from evod.core.errors import EvodError, InputError

if TYPE_CHECKING:
    from evod.api.plan import Plan

_source = click.argument("source", metavar="[CONFIG | DATA]", type=options.FILE, required=False)
_experiment = options.group(
    click.option("--task", metavar="NAME", help="A built-in task, instead of a file."),
    click.option("--problem", metavar="FILE.py:NAME", help="An evod.Problem of your own."),
    click.option("--patterns", metavar="FILE", help="Rows to learn exactly, as in the papers."),
    click.option(
        "--outputs", multiple=True, metavar="COLUMN", help="Of --patterns. May be repeated."
    ),
    click.option("--name", help="The experiment's name. Of a config file, the only one to take."),
    options.budget,
    click.option("--seed", type=int, help="The source of all randomness. Default: 1."),
    click.option("--seeds", type=int, metavar="N", help="Make N repeats, NAME-1 to NAME-N."),
    options.sweep,
    table_options.all_of_them,
    options.settings,
    options.url,
)


def _plan(
    source: Path | None, name: str | None, url: str | None, settings: dict[str, Any], **keys: Any
) -> "Plan":
    from evod.api.plan import plan_config, plan_one
    from evod.api.running import print_summaries
    from evod.problems import KIND_BY_KEY

    written = settings | options.given(keys)
    is_config = source.suffix.lower() == ".toml" if source else not written.keys() & KIND_BY_KEY
    if is_config:
        plan = plan_config(source, url, name, written)
    else:
        plan = plan_one(name, url, written | ({"data": str(source)} if source else {}))
    print_summaries(plan)
    return plan


@click.command()
@click.argument("config", type=options.FILE, default="evod.toml")
def init(config: Path) -> None:
    """Write a commented config file to start from."""
    try:
        with config.open("xb") as file:
            file.write(Path(__file__).with_name("evod.toml").read_bytes())
    except OSError as error:
        raise InputError(f"Cannot write {config}: {error.strerror}.") from None
    click.echo(f"Wrote {config}. Run its experiments with `evod run {config}`.", err=True)


@click.command()
@_source
@_experiment
@options.workers
@options.as_json
def run(workers: int | None, as_json: bool, **arguments: Any) -> None:
    """Run experiments to their end, and print the winners.

    Run again, it resumes; with a higher budget, it goes on. Beside a live daemon it submits the
    experiments and follows them.

    \b
        evod run                                   the experiments of evod.toml
        evod run wine.csv --target quality --time 30s
        evod run --problem mine.py:problem --evaluations 300
        evod run --task copy --set search.algorithm=generational
    """
    _execute(lambda: _plan(**arguments), workers, as_json, "run it again")


def _execute(
    make_plan: Callable[[], "Plan"], workers: int | None, as_json: bool, again: str
) -> None:
    with signals.until_signalled() as received:
        from evod.api.running import execute
        from evod.cli.progress import progress_shown
        from evod.cli.result_text import print_outcome

        with progress_shown() as watcher:
            plan = make_plan()
            plan.use_workers(workers)
            lab = execute(plan, watcher(plan.names))
        if failed := print_outcome(lab, plan.names, as_json):
            raise EvodError(" ".join(failed))
        left = {row["status"] for row in lab.status() if row["name"] in plan.names}
        sys.exit(1 if left & {"queued", "running"} else 0)  # `evod stop` leaves them so.
    click.echo(f"Stopped. All that was committed is kept: {again} to go on.", err=True)
    sys.exit(signals.exit_code(received))


@click.command()
@click.argument("name")
@click.argument("new")
@click.option("--at", type=int, metavar="TRIAL", help="How many trials to keep. Default: all.")
@click.option("--problem", metavar="FILE.py:NAME", help="The code, if NAME ran a function.")
@options.settings
@options.budget
@options.workers
@options.as_json
@options.with_lab
def fork(
    lab: "evod.Lab",
    name: str,
    new: str,
    at: int | None,
    problem: str | None,
    settings: dict[str, Any],
    workers: int | None,
    as_json: bool,
    **limits: Any,
) -> None:
    """Go on from a trial of a run, under a new name and other search settings.

    With no change it repeats its origin. A budget is the total, and by default the origin's.
    Without its --problem, the fork of a function is left for a daemon that has the code.

    \b
        evod fork copy bolder --at 500 --set search.mutation=0.2
    """
    from evod.api.plan import Plan
    from evod.api.running import plan_fork
    from evod.cli.manage import report_status

    is_left = problem is None and lab[name].problem.runs_foreign_code
    plan = Plan(lab.database.url) if is_left else plan_fork(lab.database.url, name, new, problem)
    lab.fork(name, new, at=at, **settings | options.given(limits))
    plan.stored.append(new)
    if is_left:
        report_status(lab, [new])
    else:
        _execute(lambda: plan, workers, as_json, "`evod start`")


@click.command()
@click.argument("config", type=options.FILE, required=False)
@click.option(
    "--problem",
    "problems",
    multiple=True,
    metavar="FILE.py:NAME",
    help="A problem that submitted experiments may use. May be repeated.",
)
@options.url
@options.workers
def start(
    config: Path | None, problems: tuple[str, ...], url: str | None, workers: int | None
) -> None:
    """Run as a service, until stopped.

    It takes in the config file's experiments, resumes the unfinished, and waits for more. If the
    database is named by --url or EVOD_URL, no config file is needed. It runs only the code that
    the config file or --problem names.
    """
    with signals.until_signalled():
        from evod.api import running
        from evod.api.config import CONFIG, find_url, named_url
        from evod.api.plan import Plan, plan_config
        from evod.cli.progress import progress_shown

        with progress_shown() as watcher:
            needs_no_file = config is None and not CONFIG.exists() and (named_url(url) or problems)
            plan = Plan(find_url(url)) if needs_no_file else plan_config(config, url, serving=True)
            plan.use_workers(workers)
            for reference in problems:
                plan.admit(reference)
            running.start(plan, watcher(None))
    click.echo("Stopped.", err=True)


@click.command()
@_source
@_experiment
def submit(**arguments: Any) -> None:
    """Put experiments in the database for the daemon, and return at once.

    \b
        evod submit more.toml
        evod submit sales.parquet --target churned --time 10m --seeds 5
    """
    from evod.api import running
    from evod.cli.manage import report_status
    from evod.cli.progress import progress_shown

    with progress_shown():
        plan = _plan(**arguments)
        lab = running.submit(plan)
    report_status(lab, plan.names)


@click.command()
@click.option("--task", required=True, help="xor, four-quadrant, copy or what-where.")
@click.option("--genotype", required=True, help="A matrix, a modular blueprint or a recipe.")
@click.option("--replicates", type=int, default=64, show_default=True, help="How many trainings.")
@click.option("--seed", type=int, default=1, show_default=True, help="The source of the weights.")
@click.option("--grow", is_flag=True, help="Let modules gain units during training.")
@options.settings
@options.as_json
def evaluate(settings: dict[str, Any], as_json: bool, **arguments: Any) -> None:
    """Train a network of your own design.

    \b
        evod evaluate --task xor --genotype 000000000000110001110001001101
        evod evaluate --task what-where --genotype "h1=1(i1) h2=1(i1) o1(h1) o2(h2)" --grow
    """
    from evod.cli.printing import print_json, say
    from evod.problems.patterns.evaluate import evaluation_lines

    if doubled := settings.keys() & arguments.keys():
        raise InputError(f"Give that with --{min(doubled)}, not with --set.")
    found = evod.evaluate(**arguments | settings)
    print_json(found) if as_json else say(*evaluation_lines(found))
