import pytest

from pilotage.critic.running import Site, run_check
from pilotage.records.checks import Check
from pilotage.records.evidence import Selection


@pytest.fixture
def run(repo):
    """Run a command as a check, and give its Reading. The keywords are those of a Selection."""

    def read(path):
        return repo[path] if (repo.root / path).is_file() else ""

    def go(command, folder=".", junit="", timeout=300, **selection):
        return run_check(Check(command, folder, junit=junit), Site(repo.root, read), Selection(**selection), timeout)

    return go


def outcomes(reading):
    return {name: test.outcome for name, test in reading.tests.items()}
