"""What the routes share: the database, views that are kept while they hold, and the templates."""

import logging
from collections.abc import Callable, Hashable, Iterator
from functools import cached_property
from threading import Lock
from typing import Any, TypeVar
from urllib.parse import urlencode

from flask import Response, current_app, request, stream_with_context

from evod.api.lab import Lab
from evod.core.errors import EvodError
from evod.core.trial import derive_seed
from evod.results.reader import Reader
from evod.results.status import StatusRow
from evod.store import experiments
from evod.views.experiment import ExperimentView
from evod.views.html import environment

log = logging.getLogger(__name__)

KEPT = 1_000

Kept = TypeVar("Kept")


class Site:
    def __init__(self, open_lab: Callable[[], Lab]) -> None:
        self._open_lab, self._kept, self._lock = open_lab, dict[Hashable, Any](), Lock()

    @cached_property
    def lab(self) -> Lab:
        """Until there is a database, each request looks for it again."""
        return self._open_lab()

    def keep(self, key: Hashable, state: Hashable, make: Callable[[], Kept]) -> Kept:
        """What was made for `key`, unless its `state` has changed since."""
        known, kept = self._kept.get(key, (None, None))
        found = kept if known == state else make()
        with self._lock:
            self._kept.pop(key, None)
            self._kept[key] = state, found
            if len(self._kept) > KEPT:
                del self._kept[next(iter(self._kept))]
        return found

    def view(self, found: Reader, status: StatusRow) -> ExperimentView:
        """Its problem, which may hold a large table, is loaded once however the run moves on."""
        with self.lab.database.reading() as connection:
            record = experiments.named(connection, found.name)[0]
        identity = record.id, record.settings, record.digest
        experiment = self.keep(("problem", found.name), identity, lambda: found)
        now = identity, state(status)
        view = self.keep(found.name, now, lambda: ExperimentView(experiment, status))
        view.status = status
        return view


def state(*statuses: StatusRow) -> str:
    """It changes whenever what the views show of those experiments does."""
    keys = "name", "status", "trials", "seconds", "leader", "fitness", "result"
    facts = repr([[status.get(key) for key in keys] for status in statuses])
    is_going = any(status["status"] in ("queued", "running") for status in statuses)
    return f"{'going' if is_going else 'still'}-{derive_seed(facts):x}"


def site() -> Site:
    found: Site = current_app.extensions["evod"]
    return found


def link(view: str = "", **query: Any) -> str:
    """Names are in the query, where any character is safe."""
    given = {key: value for key, value in query.items() if value is not None}
    return f"/{view}{'?' * bool(given)}{urlencode(given, doseq=True)}"


_templates = environment("evod.ui", link)


def compile_templates() -> None:
    for name in _templates.list_templates():
        _templates.get_template(name)


def is_brief() -> bool:
    """A brief page leaves out all that takes work. An open page asks for one to stay live."""
    return "Evod-Brief" in request.headers


def render(template: str, code: int = 200, **context: Any) -> Response:
    """Only a page that has gone well reads the database, for the daemon's health."""
    return Response("".join(_pieces(template, context | (_health() if code == 200 else {}))), code)


def stream(template: str, **context: Any) -> Response:
    """For a page that takes work. Its top is sent at once, and the browser gets ready meanwhile."""

    def explained(pieces: Iterator[str]) -> Iterator[str]:
        try:
            yield from pieces
        except Exception as error:
            yield from _pieces("broken_off.html", {"message": explanation(error)})

    return Response(stream_with_context(explained(_pieces(template, context | _health()))))


def stylesheet() -> str:
    return _templates.get_template("site.css").render()


def explanation(error: Exception) -> str:
    if isinstance(error, EvodError):
        return str(error)
    log.error("Could not show %s", request.path, exc_info=error)
    return "This view failed, through a fault in evod. The terminal of `evod ui` has the details."


def _pieces(template: str, context: dict[str, Any]) -> Iterator[str]:
    shared = {"request": request, "brief": is_brief(), "state": "", "database": None}
    return _templates.get_template(template).generate(shared | context)


def _health() -> dict[str, Any]:
    return {"database": site().lab.database.name, "daemon": site().lab.daemon()}
