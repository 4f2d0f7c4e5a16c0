"""Fixtures for the tests that pair kfpod with the official KFP SDK."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "python"

sys.path.insert(0, str(PACKAGE))


@pytest.fixture(scope="session", autouse=True)
def binary():
    """The built binary. It compiles Python with this interpreter, which has the package from its source."""
    target = ROOT / os.environ.get("CARGO_TARGET_DIR", "target")
    binary = Path(os.environ.get("KFPOD") or target / "debug" / "kfpod").resolve()
    if not binary.is_file():
        pytest.fail(f"{binary} does not exist; run `cargo build`, or set KFPOD", pytrace=False)
    os.environ.update(KFPOD=str(binary), KFPOD_PYTHON=sys.executable, PYTHONPATH=str(PACKAGE))
    return binary


@pytest.fixture(scope="session")
def kfpod(binary):
    """A function that runs the built binary, asserts its exit status and returns standard output."""

    def run(*arguments, statuses=(0,)):
        result = subprocess.run([binary, *arguments], capture_output=True, text=True, timeout=60)
        assert result.returncode in statuses, result.stderr
        return result.stdout

    return run
