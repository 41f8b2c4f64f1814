"""The problems that a daemon may run. Code is only ever loaded where the user names it."""

import re

from evod.core.problem import BaseProblem, Parts
from evod.problems import stored_problem
from evod.store.experiments import Record, Request

ASK_AND_TELL = "ask and tell"
"""The source of an experiment whose results come from the user's own loop."""


class Catalogue:
    """A fingerprint alone is not enough, since two problems may have one `version`. So code is for
    the experiments that it was named for, and for those that name a file and variable like its own.
    """

    def __init__(self) -> None:
        self._by_name: dict[tuple[str | None, str], object] = {}
        self._by_source: dict[tuple[str | None, str], object] = {}

    def admit(self, problem: BaseProblem, *names: str) -> None:
        if problem.code:
            _, digest, source = problem.posed
            self._by_source[digest, _without_folders(source)] = problem.code
            self._by_name |= {(digest, name): problem.code for name in names}

    def _code_for(self, one: Record | Request) -> object:
        alike = self._by_source.get((one.digest, _without_folders(one.source)))
        return self._by_name.get((one.digest, one.name), alike)

    def knows(self, experiment: Record | Request) -> bool:
        return experiment.source is None or self._code_for(experiment) is not None

    def why_not(self, request: Request) -> str | None:
        if self.knows(request):
            return None
        if request.source == ASK_AND_TELL:
            return "no daemon runs it, since its results come from `evod.Search`"
        return (
            f"the daemon was not given this version of the code of {request.source}. Run it "
            "yourself, or restart the daemon with it in its config file or in --problem"
        )

    def load(self, record: Record, parts: Parts) -> BaseProblem:
        problem = stored_problem(record.problem, (record.stage or record).settings, parts)
        if code := self._code_for(record):
            problem.use(code)
        return problem


def _without_folders(source: str | None) -> str:
    """The same for `lab/mine.py:problem`, `mine.py:problem` and `lab.mine:problem`."""
    return re.split(r"[/.]", (source or "").replace(".py:", ":"))[-1]
