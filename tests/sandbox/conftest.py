import os
import tempfile
from pathlib import Path

import pytest

from repro_runners.model import Step
from tests.sandbox.runner import Runner

ORDINARY_USER = 54321
NEXT_JOB = Step(argv=("ls", "-A"), writes={"new": "text"})
AS_ANOTHER = [pytest.mark.slow, pytest.mark.skipif(os.geteuid() != 0, reason="this user is an ordinary one already")]
JAILS = [
    pytest.param(("bubblewrap", None), id="bubblewrap"),
    pytest.param(("bubblewrap", ORDINARY_USER), id="bubblewrap-ordinary-user", marks=AS_ANOTHER),
    pytest.param(("gvisor", None), id="gvisor", marks=pytest.mark.slow),
    pytest.param(("gvisor", ORDINARY_USER), id="gvisor-ordinary-user", marks=AS_ANOTHER),
]


@pytest.fixture(scope="session", params=JAILS)
def runner(request):
    with tempfile.TemporaryDirectory() as folder:  # pytest's own are closed to other users
        os.chmod(folder, 0o755)
        runner = Runner(Path(folder), *request.param)
        yield runner
        runner.stop()


@pytest.fixture
def run(runner):
    """Runs a script. Whatever that did, nothing is left of it, and the same runner's next job is unharmed."""
    yield runner.run
    assert not runner.descendants()
    assert not runner.cgroups()
    assert not list(runner.temp.iterdir())
    next_job = runner.run("", (NEXT_JOB,))
    assert (next_job.ending, next_job.stdout) == ("ok", "new\nt.py\n")
