import os

import pytest
from hypothesis import settings
from hypothesis.internal.conjecture import providers
from support import Processes
from support.postgres import Cluster, programs

settings.register_profile("evod", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("evod")
# Hypothesis also draws the literals of whichever of evod's modules have been imported so far, so a
# test's examples would depend on the tests before it. It has no setting for that.
providers.is_local_module_file = lambda _: False


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    """With EVOD_NO_SKIPS set, a test that cannot run fails."""
    report = yield
    if report.skipped and os.environ.get("EVOD_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"Skipping is not allowed: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    """Each test starts in a folder of its own, with no database named by the environment."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("EVOD_URL", raising=False)


@pytest.fixture(scope="session")
def postgres():
    if programs() is None:
        pytest.skip("Postgres's server programs (initdb, pg_ctl) are not installed")
    with Cluster() as cluster:
        yield cluster


@pytest.fixture(params=["sqlite", "postgres"])
def url(request, tmp_path):
    """An empty database of each kind."""
    if request.param == "sqlite":
        return f"sqlite:///{tmp_path / 'test.db'}"
    return request.getfixturevalue("postgres").new_database()


@pytest.fixture
def processes():
    with Processes() as started:
        yield started
