"""The Python client, beside the official SDK."""

import json
import runpy
import subprocess
import sys
from pathlib import Path

import grpc
import pytest
from google.protobuf import json_format
from kfp import dsl, kubernetes
from kfp.kubernetes.kubernetes_executor_config_pb2 import KubernetesExecutorConfig

from kfpod import PodServiceStub, violations
from kfpod.v1.pod_service_pb2 import (
    SEVERITY_WARNING,
    ApplyRequest,
    CheckRequest,
    Pipeline,
    RenderRequest,
    SetRequest,
    Specs,
)

ROOT = Path(__file__).resolve().parents[3]
CLIENTS = ROOT / "clients"
POD = "containers: [{name: main}]"
ONE_COPY = """
from kfp.kubernetes.kubernetes_executor_config_pb2 import KubernetesExecutorConfig
from kfp.pipeline_spec.pipeline_spec_pb2 import PipelineSpec
from kfpod.v1.pod_service_pb2 import ApplyRequest, Specs
assert type(ApplyRequest().config) is KubernetesExecutorConfig
assert type(Specs().pipeline_spec) is PipelineSpec
print(*sorted(name for name in sys.modules if name.endswith(("pipeline_spec_pb2", "executor_config_pb2"))))
"""


@pytest.fixture
def stub(address):
    with grpc.insecure_channel(address) as channel:
        yield PodServiceStub(channel)


@pytest.mark.parametrize("runtime", ["upb", "python"])
@pytest.mark.parametrize("modules", ["kfpod, kfp, kfp.kubernetes", "kfp, kfp.kubernetes, kfpod"])
def test_it_shares_the_sdks_modules(modules, runtime, monkeypatch):
    monkeypatch.setenv("PROTOCOL_BUFFERS_PYTHON_IMPLEMENTATION", runtime)
    script = f"import sys; path = list(sys.path); import {modules}; assert sys.path == path{ONE_COPY}"
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert result.stderr == ""
    assert result.stdout.split() == [
        "kfp.kubernetes.kubernetes_executor_config_pb2",
        "kfp.pipeline_spec.pipeline_spec_pb2",
    ]


def test_it_takes_the_sdks_pipeline(stub):
    @dsl.container_component
    def train():
        return dsl.ContainerSpec(image="python:3.12", command=["true"])

    @dsl.pipeline
    def training(secret: str = "lake-login"):
        kubernetes.use_secret_as_volume(train(), secret, "/login")

    specs = Specs(pipeline_spec=training.pipeline_spec, platform_spec=training.platform_spec)
    pipeline = Pipeline(specs=specs)
    [pod] = json.loads(stub.Render(RenderRequest(pipeline=pipeline), timeout=30).list_json)["items"]
    assert {"name": "lake-login", "mountPath": "/login"} in pod["spec"]["containers"][0]["volumeMounts"]
    findings = stub.Check(CheckRequest(pipeline=pipeline, backend="2.2.0"), timeout=30).findings
    assert "unsupported-field" in [finding.rule for finding in findings]


def test_every_violation_arrives(stub):
    config = KubernetesExecutorConfig(image_pull_policy="Sometimes")
    config.tolerations.add(key="gpu", operator="Exists", effect="Never")
    with pytest.raises(grpc.RpcError) as raised:
        stub.Apply(ApplyRequest(config=config, pod=POD), timeout=30)
    assert raised.value.code() == grpc.StatusCode.INVALID_ARGUMENT
    fields = sorted(violation.field for violation in violations(raised.value))
    assert fields == ["config.imagePullPolicy", "config.tolerations[0].effect"]


def test_another_failure_has_no_violations(stub):
    with pytest.raises(grpc.RpcError) as raised:
        stub.Apply(ApplyRequest(pod=" " * (17 << 20)), timeout=30)
    assert raised.value.code() == grpc.StatusCode.OUT_OF_RANGE
    assert violations(raised.value) == []


def test_a_field_of_a_newer_sdk_gets_a_warning(stub):
    field_999 = b"\xb8\x3e\x01"
    request = ApplyRequest(config=KubernetesExecutorConfig.FromString(field_999), pod=POD)
    [warning] = stub.Apply(request, timeout=30).diagnostics
    assert warning.severity == SEVERITY_WARNING
    assert "999" in warning.message


def test_set_refuses_a_field_that_it_would_lose(stub):
    pipeline = Pipeline(file=(ROOT / "examples/train/pipeline.yaml").read_bytes())
    config = KubernetesExecutorConfig.FromString(b"\xb8\x3e\x01")
    with pytest.raises(grpc.RpcError) as refusal:
        stub.Set(SetRequest(pipeline=pipeline, config=config), timeout=30)
    [violation] = violations(refusal.value)
    assert "999" in violation.description


def test_a_compressed_request_gets_the_same_answer_up_to_the_limit(stub):
    def apply(spaces, compression):
        return stub.Apply(ApplyRequest(pod=POD + " " * spaces), timeout=30, compression=compression)

    assert apply(1 << 20, grpc.Compression.Gzip) == apply(0, None)
    with pytest.raises(grpc.RpcError) as refusal:
        apply(16 << 20, grpc.Compression.Gzip)
    assert refusal.value.code() == grpc.StatusCode.OUT_OF_RANGE


@pytest.mark.parametrize("name", ["config.json", "edges.json"])
def test_rust_and_python_read_each_others_bytes(binary, name):
    def convert(data, encoding):
        command = [binary, "convert", "-", "--to", encoding]
        return subprocess.run(command, input=data, stdout=subprocess.PIPE, check=True).stdout

    text = (CLIENTS / "testdata" / name).read_bytes()
    if name == "config.json":
        message = runpy.run_path(str(ROOT / "python/examples/apply.py"))["config"]()
    else:
        message = json_format.Parse(text, KubernetesExecutorConfig())
    assert json.loads(convert(message.SerializeToString(), "json")) == json.loads(text)
    assert KubernetesExecutorConfig.FromString(convert(text, "binpb")) == message
