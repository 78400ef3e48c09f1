import shutil
from pathlib import Path

import pytest

from harness import Lab


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    yield lab
    lab.close()


@pytest.fixture
def tidy_tmp(lab):
    """Removes what a killed JVM and a killed gcmeter leave in /tmp, which a later JVM with the same pid would meet."""
    yield
    pids = [process.pid for process in lab.processes if process.returncode is None]
    lab.close()
    for pid in pids:
        Path(f"/tmp/.java_pid{pid}").unlink(missing_ok=True)
        shutil.rmtree(f"/tmp/.gcmeter_pid{pid}", ignore_errors=True)
