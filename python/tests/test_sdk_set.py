"""The official SDK loads what `kfpod set` writes, and the settings reach the right pods."""

import json
import os
import subprocess
from pathlib import Path

import pytest
from kfp import compiler, components, dsl

ROOT = Path(__file__).resolve().parents[2]
EXAMPLES = sorted((ROOT / "examples").glob("*/pipeline.yaml"))
TOLERATION = {"key": "batch", "operator": "Exists"}


def errors(pipeline):
    """The errors that `kfpod check` finds. The `kfpod` fixture takes their exit code for a failure."""
    binary = os.environ.get("KFPOD") or ROOT / os.environ.get("CARGO_TARGET_DIR", "target") / "debug/kfpod"
    report = subprocess.run([binary, "check", pipeline, "--format", "json"], capture_output=True, timeout=60)
    findings = json.loads(report.stdout)["findings"]
    return {(found["rule"], found["task"]) for found in findings if found["severity"] == "error"}


@pytest.fixture
def pods_after_set(kfpod, tmp_path):
    """A function that runs `set`, asserts that the result is sound and returns each task's pod spec."""

    def run(pipeline, config, *options):
        settings, result = tmp_path / "config.json", tmp_path / "result.yaml"
        settings.write_text(json.dumps(config))
        result.write_text(kfpod("set", pipeline, settings, *options))
        assert kfpod("set", result, settings, *options) == result.read_text()
        assert (
            components.load_component_from_file(str(result))
            .platform_spec.platforms["kubernetes"]
            .deployment_spec.executors
        )
        assert errors(result) <= errors(pipeline)
        items = json.loads(kfpod("render", result, "-o", "json"))["items"]
        return {
            pod["metadata"]["annotations"]["kfpod/task"]: pod["spec"] for pod in items if pod["kind"] == "Pod"
        }

    return run


@pytest.mark.parametrize("example", EXAMPLES, ids=lambda example: example.parent.name)
def test_every_pod_of_an_example_gets_the_settings(pods_after_set, example):
    config = {
        "imagePullSecret": [{"secretName": "registry"}],
        "tolerations": [TOLERATION],
        "imagePullPolicy": "Never",
    }
    pods = pods_after_set(example, config, "--override")
    assert pods
    for pod in pods.values():
        assert {"name": "registry"} in pod["imagePullSecrets"]
        assert TOLERATION in pod["tolerations"]
        assert pod["containers"][0]["imagePullPolicy"] == "Never"


@dsl.container_component
def step():
    return dsl.ContainerSpec(image="busybox")


@dsl.pipeline
def nested(secret: str = "lake", mode: str = "full"):
    with dsl.ExitHandler(step()), dsl.If(mode == "full"), dsl.ParallelFor([1, 2]):
        step()


def test_an_input_reaches_only_the_chosen_task_through_compiled_groups(pods_after_set, tmp_path):
    compiler.Compiler().compile(nested, str(tmp_path / "nested.yaml"))
    config = {"imagePullSecret": [{"secretNameParameter": {"componentInputParameter": "secret"}}]}
    pods = pods_after_set(tmp_path / "nested.yaml", config, "--task", "step-2")
    assert "imagePullSecrets" not in pods.pop("step")
    assert [pod["imagePullSecrets"] for pod in pods.values()] == [[{"name": "lake"}]] * 2
