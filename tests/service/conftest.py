import pytest
from service.scene import disc

import evod


@pytest.fixture(scope="session", autouse=True)
def compiled_kernels(tmp_path_factory):
    """On a busy machine, compiling could outlast a test's wait for a daemon's first trial."""
    url = tmp_path_factory.mktemp("kernels") / "evod.db"
    for name, settings in {"xor": {"task": "xor"}, "table": disc(60)}.items():
        evod.run(**settings, name=name, trials=1, url=url, workers=0)
