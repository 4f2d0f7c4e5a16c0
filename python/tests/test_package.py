"""The Python package, from its source folder."""

import inspect
import subprocess
import sys
import tomllib

import pytest
from conftest import ROOT
from kfp import dsl, kubernetes

import kfpod


@dsl.component(base_image="python:3.12")
def train(): ...


@dsl.pipeline
def inner(secret: str):
    kubernetes.use_secret_as_volume(train().set_cpu_request("2"), secret, "/login")


@dsl.pipeline
def training(secret: str = "<b>.x"):
    inner(secret=secret)


def test_a_finding_of_an_object_has_the_line_of_its_call():
    [finding] = kfpod.check(training, params={"secret": "db.creds"}, backend="2.15.0")
    assert (finding.rule, finding.severity, finding.task) == ("invalid-volume-name", "error", "inner/train")
    assert (finding.file, finding.line) == (
        "python/tests/test_package.py",
        inspect.getsourcelines(inner.pipeline_func)[1] + 2,
    )
    assert kfpod.check(training, params={"secret": "fine"}) == []
    assert kfpod.check(train) == []
    assert kfpod.check(ROOT / "examples/faulty/pipeline.yaml", allow=["invalid-volume-name"]) == []


def test_the_site_is_given_as_keywords(tmp_path):
    [pod] = kfpod.render(
        train, backend="2.18.0", service_account="runner", default_run_as_user=0, default_host_users=False
    )
    assert (pod["spec"]["serviceAccountName"], pod["spec"]["hostUsers"]) == ("runner", False)

    limits = tmp_path / "limits.yaml"
    limits.write_text(
        "{apiVersion: v1, kind: LimitRange, spec: {limits: [{type: Container, max: {cpu: '1'}}]}}"
    )
    with pytest.raises(kfpod.CompileError, match="limit-range"):
        kfpod.compile(
            training,
            tmp_path / "out.yaml",
            pipeline_parameters={"secret": "fine"},
            backend="2.18.0",
            limit_range=limits,
        )
    with pytest.raises(TypeError, match="service_acount"):
        kfpod.check(train, service_acount="runner")


def test_a_function_that_builds_something_else_the_second_time_gives_its_own_line():
    labels = ["two words", "fine"]

    @dsl.pipeline
    def changing():
        kubernetes.add_pod_label(train(), "owner", labels.pop(0))

    [finding] = kfpod.check(changing)
    assert finding.line == inspect.getsourcelines(changing.pipeline_func)[1] + 1


def test_assert_runs_raises_with_the_report():
    kfpod.assert_runs(training, params={"secret": "fine"})
    with pytest.raises(
        AssertionError, match=r"test_package.py:\d+:5: error\[invalid-setting\]: task inner/train"
    ):
        kfpod.assert_runs(training)


def test_html_and_text_are_escaped():
    findings = kfpod.check(training, params={"secret": "<script>\u202e"})
    assert "&lt;script&gt;" in findings._repr_html_()
    assert "<script>" not in findings._repr_html_()
    assert "\u202e" not in repr(findings)


def test_what_cannot_be_answered_raises():
    with pytest.raises(kfpod.KfpodError, match="secrte"):
        kfpod.check(training, params={"secrte": "a"})
    with pytest.raises(kfpod.KfpodError, match="not a valid object name"):
        kfpod.render(training)
    with pytest.raises(TypeError, match="got a function"):
        kfpod.check(training.pipeline_func)


def test_the_settings_reach_the_pod():
    @dsl.pipeline
    def flow():
        task = kfpod.set_shared_memory(train(), "2Gi")
        kfpod.add_pod_affinity(
            task, "zone", match_expressions=[{"key": "app", "operator": "Exists"}], weight=5
        )
        kfpod.add_pod_anti_affinity(task, "host", {"app": "train"})
        kfpod.set_priority_class(kfpod.set_runtime_class(task, "nvidia"), "batch")
        kfpod.set_resource(kfpod.set_resource(task, "rdma/ib", 1), "ephemeral-storage", "9Gi", request="1Gi")

    [pod] = kfpod.render(flow)
    spec = pod["spec"]
    assert (spec["runtimeClassName"], spec["priorityClassName"]) == ("nvidia", "batch")
    assert spec["volumes"][0]["emptyDir"] == {"medium": "Memory", "sizeLimit": "2Gi"}
    assert spec["containers"][0]["resources"] == {
        "limits": {"rdma/ib": "1", "ephemeral-storage": "9Gi"},
        "requests": {"ephemeral-storage": "1Gi"},
    }
    assert (
        spec["affinity"]["podAffinity"]["preferredDuringSchedulingIgnoredDuringExecution"][0]["weight"] == 5
    )
    away = {"topologyKey": "host", "labelSelector": {"matchLabels": {"app": "train"}}}
    assert spec["affinity"]["podAntiAffinity"] == {"requiredDuringSchedulingIgnoredDuringExecution": [away]}


def test_a_setting_takes_no_input_and_no_unknown_key():
    with pytest.raises(TypeError, match="give a literal"):

        @dsl.pipeline
        def from_input(name: str):
            kfpod.set_runtime_class(train(), name)

    with pytest.raises(ValueError, match="did you mean values"):

        @dsl.pipeline
        def misspelt():
            kfpod.add_pod_affinity(train(), "zone", match_expressions=[{"key": "a", "value": ["b"]}])


def test_diff_and_needs():
    params = {"secret": "login"}
    needs = kfpod.needs(training, params=params)
    assert needs.objects == [kfpod.NeededObject("Secret", "login", [], False, ["inner/train"])]
    assert (needs.images, needs.peak) == (["python:3.12"], {"cpu": "2", "memory": "256Mi"})
    assert kfpod.diff(training, training, params=params) == []
    changes = kfpod.diff(training, inner, params=params)
    assert sorted((change.task, change.change) for change in changes) == [
        ("(pipeline)", "changed"),
        ("inner/train", "removed"),
        ("train", "added"),
    ]


def test_importing_it_loads_neither_grpc_nor_the_sdk():
    subprocess.run(
        [sys.executable, "-c", "import kfpod, sys; assert not {'grpc', 'kfp'} & set(sys.modules)"], check=True
    )


def test_it_needs_no_other_package():
    assert "dependencies" not in tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]
