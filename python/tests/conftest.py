"""Fixtures for the tests that pair kfpod with the official KFP SDK, and with the clients of its service."""

import json
import os
import shutil
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PACKAGE = ROOT / "python"

sys.path.insert(0, str(PACKAGE))
# gRPC for Python would send even a call to loopback through the machine's proxy.
os.environ["no_grpc_proxy"] = "127.0.0.1"  # noqa: SIM112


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


@pytest.fixture(scope="session")
def grpcurl():
    path = shutil.which(os.environ.get("GRPCURL", ""))
    if not path:
        pytest.fail("GRPCURL must name a program; run `make test-clients`", pytrace=False)
    return path


@pytest.fixture(scope="session")
def address(binary, tmp_path_factory):
    """A real `kfpod serve` on loopback."""
    # A pipe that nobody reads would fill, and stop the server.
    log = tmp_path_factory.mktemp("server") / "log"
    with log.open("w") as stderr:
        server = subprocess.Popen([binary, "serve", "--listen", "127.0.0.1:0"], stderr=stderr)
    try:
        deadline = time.monotonic() + 30
        while "\n" not in log.read_text() and server.poll() is None and time.monotonic() < deadline:
            time.sleep(0.02)
        assert '"listening"' in log.read_text(), f"kfpod serve did not start: {log.read_text()}"
        yield json.loads(log.read_text().splitlines()[0])["address"]
        server.terminate()
        assert server.wait(timeout=30) == 0
    finally:
        server.kill()
        server.wait()
