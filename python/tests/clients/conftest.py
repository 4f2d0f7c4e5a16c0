"""A real `kfpod serve` on loopback, and the grpcurl that `make test-clients` provides."""

import json
import os
import shutil
import subprocess
import time

import pytest

# gRPC for Python would send even a call to loopback through the machine's proxy.
os.environ["no_grpc_proxy"] = "127.0.0.1"  # noqa: SIM112


@pytest.fixture(scope="session")
def grpcurl():
    path = shutil.which(os.environ.get("GRPCURL", ""))
    if not path:
        pytest.fail("GRPCURL must name a program; run `make test-clients`", pytrace=False)
    return path


@pytest.fixture(scope="session")
def address(binary, tmp_path_factory):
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
