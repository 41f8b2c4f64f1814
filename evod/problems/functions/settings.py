"""The settings of an experiment on a user's function."""

from pydantic import Field

from evod.core.settings import Duration, Settings
from evod.core.validation import Written


class FunctionSettings(Settings):
    replicates: int = Field(default=1, ge=1, le=100_000)
    """Calls of the function in a trial, each with a seed of its own."""
    timeout: Duration | None = None
    """How long one call may take, such as `"10m"`. One that takes longer is ended, and fails."""

    def defaults(self) -> Written:
        search = {"population": 20, "window": "growing", "retrials": 0.05, "playoff": 400}
        return {"search": search | {"patience": 200}}
