"""The problems that a daemon may run. Code is only ever loaded where the user names it."""

from evod.core.problem import BaseProblem, Parts
from evod.problems import stored_problem
from evod.store.experiments import Record, Request

ASK_AND_TELL = "ask and tell"
"""The source of an experiment whose results come from the user's own loop."""


class Catalogue:
    def __init__(self) -> None:
        self._code: dict[str | None, object] = {}
        """By fingerprint."""

    def admit(self, problem: BaseProblem) -> None:
        if problem.code:
            self._code[problem.posed.digest] = problem.code

    def knows(self, experiment: Record | Request) -> bool:
        return experiment.source is None or experiment.digest in self._code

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
        if record.digest in self._code:
            problem.use(self._code[record.digest])
        return problem
