"""From a config file or arguments to checked experiments. Nothing is written yet."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from sqlalchemy import URL

from evod.api.config import CONFIG, Location, find_url, read_config
from evod.core.defaults import Layer, check, merge, resolve
from evod.core.errors import InputError, suggest
from evod.core.settings import Limits, Section, StoreSettings, TrainerSettings
from evod.encodings import encoding_for
from evod.networks.settings import Entry, Settings
from evod.problems.patterns.papers import paper_task
from evod.problems.tables.table import Table
from evod.store import experiments
from evod.store.database import Database
from evod.store.submissions import Submission

log = logging.getLogger(__name__)

Columns = Mapping[str, Any]


class ConfigFile(Section):
    store: StoreSettings = StoreSettings()
    trainers: TrainerSettings = TrainerSettings()
    experiments: dict[str, Any] = {}  # noqa: RUF012


@dataclass
class Plan:
    url: URL
    trainers: TrainerSettings = field(default_factory=TrainerSettings)
    submissions: list[Submission] = field(default_factory=list)
    serving: bool = False
    """For the service, which a stored experiment's spoilt file must not keep from starting."""

    @property
    def names(self) -> list[str]:
        return [submission.name for submission in self.submissions]

    def use_workers(self, workers: int | None) -> None:
        """Local trainers instead of whatever the config file says."""
        if workers is not None:
            self.trainers = check(TrainerSettings, {"workers": workers})

    def add(self, name: str, written: Layer, folder: Path, columns: Columns | None = None) -> None:
        """One experiment, or its repeats. `columns` stand in for a `data` file."""
        entry = check(Entry, written)
        if not (0 < len(name) <= 200 and name.isprintable()):
            raise InputError(f"A name has 1 to 200 printable characters, unlike {name[:200]!r}.")
        if (entry.task is None) == (entry.data is None and columns is None):
            raise InputError("Give either `task`, or `data` with `target`.")
        history = {key: value for key, value in written.items() if key in Settings.model_fields}
        for repeat in range(entry.seeds or 1):
            settings = resolve(history | {"seed": entry.seed + repeat})
            full_name = f"{name}-{repeat + 1}" if entry.seeds else name
            if full_name in self.names:
                raise InputError(f"The name {full_name!r} is used twice. Rename one.")
            source = columns if entry.data is None else folder / Path(entry.data).expanduser()
            table = None if source is None else self._table(full_name, source, settings)
            if task := paper_task(entry.task) if entry.task else table and table.task:
                encoding_for(settings, task)
            series = name if entry.seeds else None
            self.submissions.append(Submission(full_name, settings, entry.budget, table, series))

    def _table(self, name: str, source: Path | Columns, settings: Settings) -> Table | None:
        from evod.problems.tables.prepare import prepare

        try:
            return prepare(source, settings, settings.seed)
        except InputError as error:
            if self.serving or (isinstance(source, Path) and not source.exists()):
                with suppress(InputError), Database.open(self.url).reading() as connection:
                    if experiments.lookup(connection, name):
                        log.warning("%s: the stored copy of its table is used. %s", name, error)
                        return None
            raise


def plan_config(
    path: Path | None,
    url: Location | None,
    only: str | None = None,
    overrides: Layer | None = None,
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
    replaced = Limits.model_fields if overrides.keys() & Limits.model_fields else ()
    for name, entry in config.experiments.items():
        with _errors_at(f"{path}, [experiments.{name}]: "):
            if not isinstance(entry, dict):
                raise InputError("an experiment's keys go under a heading [experiments.NAME].")
            if only in (None, name):
                kept = {key: value for key, value in entry.items() if key not in replaced}
                plan.add(name, merge(kept, overrides), path.parent)
    return plan


def default_name(written: Layer) -> str:
    """The task's name, or the file's."""
    return str(written.get("task") or Path(written.get("data", "").removesuffix(".gz")).stem)


@contextmanager
def _errors_at(place: str) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}{error}") from None
