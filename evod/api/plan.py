"""From a config file or arguments to checked experiments. Nothing is written yet."""

import logging
import os
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pydantic import Field
from sqlalchemy import URL

from evod.api.catalogue import Catalogue
from evod.api.config import CONFIG, Location, find_url, read_config
from evod.api.sweep import variants
from evod.core.budget import Budget
from evod.core.errors import InputError, suggest
from evod.core.problem import BaseProblem
from evod.core.settings import Limits, Section, Settings, StoreSettings, TrainerSettings
from evod.core.trial import SearchState, derive_seed
from evod.core.validation import Written, check, merge
from evod.daemon.admission import check_room
from evod.problems import KIND_BY_KEY, class_for, problem_class
from evod.search import search_for
from evod.search.playoff import affordable_trials
from evod.store import experiments, schema
from evod.store.database import Database
from evod.store.experiments import Record
from evod.store.submissions import Submission, differences, refuse_idle_keys

log = logging.getLogger(__name__)

_BUDGETS = Limits.model_fields.keys() - {"until"}


class ConfigFile(Section):
    store: StoreSettings = StoreSettings()
    trainers: TrainerSettings = TrainerSettings()
    experiments: dict[str, Any] = {}  # noqa: RUF012


class Entry(Limits):
    """The keys of an experiment that decide nothing about its history."""

    seeds: int | None = Field(default=None, ge=1, le=1000)
    """Makes this many repeats, NAME-1 to NAME-N, with seeds that count up from `seed`."""
    sweep: dict[str, Any] = Field(default={})
    """Makes a study: a variant for each combination of values, as in
    `{ "search.mutation" = [0.01, 0.1] }`. Each variant has its `seeds`."""


@dataclass
class Plan:
    url: URL
    trainers: TrainerSettings = field(default_factory=TrainerSettings)
    submissions: list[Submission] = field(default_factory=list)
    stored: list[str] = field(default_factory=list)
    """Experiments that are in the database already, and are run as they are."""
    catalogue: Catalogue = field(default_factory=Catalogue)
    serving: bool = False
    """For the service, which a stored experiment's spoilt file must not keep from starting."""

    @property
    def names(self) -> list[str]:
        return [*(submission.name for submission in self.submissions), *self.stored]

    def use_workers(self, workers: int | None) -> None:
        """Local trainers instead of whatever the config file says."""
        if workers is not None:
            self.trainers = check(TrainerSettings, {"workers": workers})

    def admit(self, reference: Any, *names: str) -> None:
        """Let the daemon run a problem that none of these experiments has."""
        kind = problem_class("function")
        problem = kind.pose(kind.settings_model(), {"problem": reference}, Path())
        self.catalogue.admit(problem, *names)

    def add(self, name: str, written: Written, folder: Path) -> None:
        """An experiment, a series or a study. Its paths are taken from `folder`."""
        check_name(name)
        keys = {k: os.fspath(v) if isinstance(v, os.PathLike) else v for k, v in written.items()}
        entry = check(Entry, {key: keys[key] for key in Entry.model_fields if key in keys})
        repeats = entry.seeds or 1
        if entry.sweep:
            made = [
                replace(one, study=name, variant=variant)
                for title, variant, own in variants(name, entry.sweep, keys, repeats)
                for one in self._repeats(title, own, folder)
            ]
        else:
            made = self._repeats(name, keys, folder)
        names = Counter([*self.names, *(one.name for one in made)])
        if doubled := [one for one, count in names.items() if count > 1]:
            raise InputError(f"The name {doubled[0]!r} is used twice. Rename one.")
        problems = {one.problem: repeats for one in made[::repeats] if one.problem}
        check_room(problems, timed=not self._is_stored(made[0].name))
        # In a study it is enough that a setting has an effect on some variant.
        with _errors_at("founders: "):
            read = set().union(*map(settings_read, problems))
        for one in made:
            idle = [key for key in one.settings.chosen() if one.problem and key not in read]
            self.submissions.append(one := replace(one, idle_keys=idle))
            if idle and not self._is_stored(one.name):
                refuse_idle_keys(one)

    def _repeats(self, name: str, written: Written, folder: Path) -> list[Submission]:
        keys = dict(written)
        entry = check(Entry, {key: keys.pop(key) for key in Entry.model_fields if key in keys})
        kind = class_for(keys)
        sources = {key: keys.pop(key) for key in kind.source_keys if key in keys}
        first = check(kind.settings_model, keys, also=[*Entry.model_fields, *kind.source_keys]).seed
        made = []
        for repeat in range(entry.seeds or 1):
            settings = kind.settings_model.resolve(keys | {"seed": first + repeat})
            full_name, series = (f"{name}-{repeat + 1}", name) if entry.seeds else (name, None)
            if problem := self._pose(full_name, kind, settings, sources, folder):
                check_budget(problem, entry.budget)
                self.catalogue.admit(problem, full_name)
            made.append(
                Submission(
                    full_name, kind.kind, settings, problem, entry.budget, entry.until, series
                )
            )
        return made

    def _pose(
        self, name: str, kind: type[BaseProblem], settings: Settings, sources: Written, folder: Path
    ) -> BaseProblem | None:
        try:
            return kind.pose(settings, sources, folder)
        except InputError as error:
            paths = [folder / Path(s).expanduser() for s in sources.values() if isinstance(s, str)]
            is_gone = not kind.runs_foreign_code and not all(path.exists() for path in paths)
            if not ((self.serving or is_gone) and self._is_stored(name)):
                raise
            instead = (
                "it waits" if kind.runs_foreign_code else "the stored copy of its table is used"
            )
            log.warning("%s: %s. %s", name, instead, error)
            return None

    def records(self, *conditions: Any) -> list[Record]:
        """What the database has already, if there is one."""
        with suppress(InputError), Database.open(self.url).reading() as connection:
            return experiments.records(connection, *conditions)
        return []

    def _is_stored(self, name: str) -> bool:
        return bool(self.records(schema.experiments.c.name == name))


def check_name(name: str) -> None:
    if not (0 < len(name) <= 200 and name.isprintable()):
        raise InputError(f"A name has 1 to 200 printable characters, unlike {name[:200]!r}.")


def check_budget(problem: BaseProblem, budget: Budget) -> None:
    for kind, limit in budget._asdict().items():
        if limit and kind not in problem.budgets:
            raise InputError(f"{kind}: this kind of problem has no such budget. Give another.")
    if (most := budget.evaluations) and not affordable_trials(problem, most):
        least = problem.replicates + problem.confirmations(1) * problem.final_replicates
        raise InputError(f"evaluations: one trial and its confirmation need {least}, not {most}.")


def settings_read(problem: BaseProblem) -> set[str]:
    """Those that have an effect."""
    return search_for(problem, SearchState()).reads()


def plan_config(
    path: Path | None,
    url: Location | None,
    only: str | None = None,
    overrides: Written | None = None,
    *,
    serving: bool = False,
) -> Plan:
    """The file's experiments, or `only` one. A budget among `overrides` replaces the file's."""
    path, overrides = path or CONFIG, overrides or {}
    written = read_config(path)
    with _errors_at(f"{path}: "):
        config = check(ConfigFile, written)
    if only is not None and only not in config.experiments:
        raise InputError(f"{path} has no experiment {only!r}. {suggest(only, config.experiments)}")
    plan = Plan(find_url(url, path), config.trainers, serving=serving)
    replaced = _BUDGETS if overrides.keys() & _BUDGETS else ()
    for name, entry in config.experiments.items():
        with _errors_at(f"{path}, [experiments.{name}]: "):
            if not isinstance(entry, dict):
                raise InputError("an experiment's keys go under a heading [experiments.NAME].")
            if only in (None, name):
                kept = {key: value for key, value in entry.items() if key not in replaced}
                plan.add(name, merge(kept, overrides), path.parent)
    return plan


def plan_one(name: str | None, url: Location | None, written: Written) -> Plan:
    """An experiment, a series or a study that is in no config file."""
    plan, given = Plan(find_url(url)), default_name(written) if name is None else name
    plan.add("unnamed" if given is None else given, written, Path())
    if given is None:  # What is in memory has no name, so it goes by its content.
        (one,) = plan.submissions
        assert one.problem
        flat = one.settings.flat()
        chosen = {key: flat[key] for key in one.settings.chosen()}
        _, digest, source = one.problem.posed
        content = derive_seed(repr(chosen), digest or "", source or "")
        # Defaults change between releases, and the name with them, so look for its like first.
        c = schema.experiments.c
        alike = plan.records(
            c.data_digest == digest, c.source == source, c.name.like(f"{one.kind}-________")
        )
        same = (record.name for record in alike if not differences(record, one))
        name = next(same, f"{one.kind}-{content % 2**32:08x}")
        plan.submissions = [replace(one, name=name)]
        plan.catalogue.admit(one.problem, name)
    return plan


def default_name(written: Written) -> str | None:
    """The task's name, or the file's. None for what is in memory."""
    source = next((written[key] for key in KIND_BY_KEY if key in written), None)
    if not isinstance(source, str | os.PathLike):
        return None
    name = os.fspath(source)
    if "problem" in written:
        return name.rpartition(":")[0].removesuffix(".py").rpartition("/")[2] or name
    return Path(name.removesuffix(".gz")).stem


@contextmanager
def _errors_at(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}{error}") from None
