"""The two examples and grpcurl, run as a user runs them."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]
CLIENTS = ROOT / "clients"
CONFIG = json.loads((CLIENTS / "testdata/config.json").read_text())
POD = json.loads((CLIENTS / "testdata/pod.json").read_text())
SECRET_FIELD = "config.secretAsEnv[0].secretNameParameter"


def run(*command):
    return subprocess.run(command, capture_output=True, text=True, timeout=600)


def output(*command):
    result = run(*command)
    assert result.returncode == 0, result.stderr
    return result.stdout


@pytest.fixture(scope="module", params=["python", "go"])
def example(request, tmp_path_factory):
    if request.param == "python":
        return [sys.executable, ROOT / "python/examples/apply.py"]
    built = tmp_path_factory.mktemp("go") / "example"
    output("go", "-C", CLIENTS / "go", "build", "-o", built, "./example")
    return [built]


def test_an_example_prints_the_pod(example, address):
    assert json.loads(output(*example, address, "lake-login")) == POD


def test_an_example_prints_violations(example, address):
    result = run(*example, address, "Not A Name")
    assert (result.returncode, result.stdout) == (1, "")
    assert result.stderr.startswith(f"{SECRET_FIELD}: ")
    assert "Not A Name" in result.stderr


def test_grpcurl_lists_the_services_and_methods(grpcurl, address):
    services = output(grpcurl, "-plaintext", address, "list").split()
    assert {"kfpod.v1.PodService", "grpc.health.v1.Health"} <= set(services)
    methods = output(grpcurl, "-plaintext", address, "list", "kfpod.v1.PodService").split()
    names = ("Apply", "Check", "Diff", "Fix", "Needs", "Render", "Set")
    assert methods == [f"kfpod.v1.PodService.{name}" for name in names]


@pytest.mark.parametrize("service", ["", "kfpod.v1.PodService"])
def test_grpcurl_checks_health(grpcurl, address, service):
    request = json.dumps({"service": service})
    answer = output(grpcurl, "-plaintext", "-d", request, address, "grpc.health.v1.Health/Check")
    assert json.loads(answer) == {"status": "SERVING"}


def apply_command(grpcurl, address, secret):
    pod = (ROOT / "examples/apply/pod.yaml").read_text()
    request = json.dumps({"config": CONFIG, "pod": pod, "values": {"inputs": {"secret": secret}}})
    return [grpcurl, "-plaintext", "-d", request, address, "kfpod.v1.PodService/Apply"]


def test_grpcurl_applies(grpcurl, address):
    answer = json.loads(output(*apply_command(grpcurl, address, "lake-login")))
    assert json.loads(answer["podJson"]) == POD


def test_grpcurl_shows_a_refusal(grpcurl, address):
    result = run(*apply_command(grpcurl, address, "Not A Name"))
    assert "Code: InvalidArgument" in result.stderr
    assert f"Message: {SECRET_FIELD}: " in result.stderr
    assert "google.rpc.BadRequest" in result.stderr
    assert f'"field": "{SECRET_FIELD}"' in result.stderr
