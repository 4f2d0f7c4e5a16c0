"""The Rust SDK writes what `kfp.kubernetes` writes. Its calls are in crates/sdk/examples/parity.rs."""

import json
import subprocess
from pathlib import Path

import pytest
import yaml
from google.protobuf import json_format
from kfp import dsl
from kfp import kubernetes as k8s
from kfp.pipeline_spec import pipeline_spec_pb2


def affinity(zone):
    term = {"matchExpressions": [{"key": "zone", "operator": "In", "values": [zone]}]}
    return {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": [term]}}


VOLUME = ("scratch", "/scratch", ["ReadWriteOnce"], "5Gi")

# The arguments after the task, for each `function` or `function/variant`.
PLAIN = {
    "add_ephemeral_volume": VOLUME,
    "add_ephemeral_volume/full": (*VOLUME, "ssd", {"a": "b"}, {"c": "d"}),
    "add_init_container": ("fetch", "busybox"),
    "add_init_container/full": (
        "proxy",
        "envoy",
        ["run"],
        ["-v"],
        {"A": "b"},
        {"scratch": "/scratch"},
        "Always",
        {"cpu": "250m"},
        {"memory": "1Gi"},
    ),
    "add_node_affinity": (
        [{"key": "cores", "operator": "Gt", "values": ["8"]}],
        [{"key": "metadata.name", "operator": "In", "values": ["big"]}],
        10,
    ),
    "add_node_selector": ("disk", "ssd"),
    "add_pod_annotation": ("a", "b"),
    "add_pod_label": ("a", "b"),
    "add_resource_claim": ("gpu",),
    "add_resource_claim_json/list": ([k8s.ResourceClaimConfig("a"), k8s.ResourceClaimConfig("b")],),
    "add_toleration": ("a", "Equal", "b", "NoExecute", 0),
    "add_toleration/exists": ("a", "Exists"),
    "add_toleration_json/list": ([{"key": "a"}, {"key": "b", "value": "c"}],),
    "empty_dir_mount": ("a", "/a"),
    "empty_dir_mount/full": ("a", "/a", "Memory", "1Gi"),
    "mount_pvc/sub_path": ("name", "/a", "b"),
    "set_image_pull_policy": ("IfNotPresent",),
    "set_security_context": (1000, 0, False),
    "set_timeout": (60,),
    "use_config_map_as_env/optional": ("name", {"k": "V"}, True),
    "use_config_map_as_volume/optional": ("name", "/a", True),
    "use_field_path_as_env": ("NODE", "spec.nodeName"),
    "use_secret_as_env/optional": ("name", {"k": "V"}, True),
    "use_secret_as_volume/optional": ("name", "/a", True),
}

# The first argument is tried as this literal, as a pipeline input and as a task's output.
PARAMETERISED = {
    "add_node_affinity_json": (affinity("a"),),
    "add_node_selector_json": ({"disk": "ssd"},),
    "add_resource_claim_json": (k8s.ResourceClaimConfig("gpu"),),
    "add_toleration_json": ({"key": "a", "operator": "Exists"},),
    "mount_pvc": ("name", "/a"),
    "set_image_pull_secrets": ("name",),
    "use_config_map_as_env": ("name", {"k": "V"}),
    "use_config_map_as_volume": ("name", "/a"),
    "use_secret_as_env": ("name", {"k": "V"}),
    "use_secret_as_volume": ("name", "/a"),
}


@pytest.fixture(scope="module")
def rust():
    command = ["cargo", "run", "-q", "--example", "parity"]
    return json.loads(subprocess.check_output(command, cwd=Path(__file__).resolve().parents[2]))


@dsl.container_component
def produce(out: dsl.OutputPath(str)):
    return dsl.ContainerSpec(image="busybox", args=[out])


def python(call):
    """The config that `call(task, channels)` compiles to."""

    @dsl.pipeline
    def pipeline(given: str):
        channels = {"input": given, "output": produce().outputs["out"]}
        call(produce(), channels)

    platform = json_format.MessageToDict(pipeline.platform_spec)["platforms"]["kubernetes"]
    [config] = platform["deploymentSpec"]["executors"].values()
    return config


def test_every_function_has_a_case():
    covered = {case.split("/")[0] for case in [*PLAIN, *PARAMETERISED]}
    assert covered | {"CreatePVC", "DeletePVC", "ResourceClaimConfig"} == set(k8s.__all__)


@pytest.mark.parametrize("case", PLAIN)
def test_a_call_gives_an_equal_message(rust, case):
    function = getattr(k8s, case.split("/")[0])
    assert rust["configs"][case] == python(lambda task, _: function(task, *PLAIN[case]))


@pytest.mark.parametrize("kind", ["literal", "input", "output"])
@pytest.mark.parametrize("name", PARAMETERISED)
def test_a_parameter_gives_an_equal_message(rust, name, kind):
    literal, *rest = PARAMETERISED[name]

    def call(task, channels):
        value = channels.get(kind, literal)
        getattr(k8s, name)(task, [value] if name == "set_image_pull_secrets" else value, *rest)

    assert rust["configs"][f"{name}/{kind}"] == python(call)


def test_claim_tasks_and_components_are_equal(rust):
    @dsl.pipeline
    def pipeline(given: str):
        modes = ["ReadWriteMany"]
        name = k8s.CreatePVC(access_modes=modes, size="5Gi", pvc_name_suffix="-data").outputs["name"]
        copy = k8s.CreatePVC(
            access_modes=modes,
            size=given,
            pvc_name="copy",
            storage_class_name="ssd",
            volume_name=name,
            annotations={"a": "b"},
            data_source={"kind": "PersistentVolumeClaim", "name": "old"},
        )
        k8s.DeletePVC(pvc_name=name).after(copy)
        k8s.DeletePVC(pvc_name="old")
        k8s.DeletePVC(pvc_name=given)

    ours = json_format.ParseDict(yaml.safe_load(rust["claims"]), pipeline_spec_pb2.PipelineSpec())
    theirs = pipeline.pipeline_spec
    for component in theirs.components.values():
        for definitions in (component.input_definitions, component.output_definitions):
            for parameter in definitions.parameters.values():
                parameter.ClearField("description")
    ours, theirs = json_format.MessageToDict(ours), json_format.MessageToDict(theirs)
    assert ours == {key: theirs[key] for key in ("root", "components", "deploymentSpec")}


def test_only_python_drops_toleration_seconds(rust):
    plain = {"key": "a", "effect": "NoExecute"}
    theirs = python(lambda task, _: k8s.add_toleration_json(task, {**plain, "tolerationSeconds": 30}))
    assert theirs == {"tolerations": [plain]}
    assert rust["configs"]["add_toleration_json/seconds"] == {
        "tolerations": [{**plain, "tolerationSeconds": "30"}]
    }


def test_only_python_drops_the_first_of_two_json_affinities(rust):
    def call(task, _):
        k8s.add_node_affinity_json(task, affinity("a"))
        k8s.add_node_affinity_json(task, affinity("b"))

    first, second = rust["configs"]["add_node_affinity_json/twice"]["nodeAffinity"]
    assert first["nodeAffinityJson"]["runtimeValue"]["constant"] == affinity("a")
    assert python(call) == {"nodeAffinity": [second]}


def test_only_python_splits_a_bare_pull_secret_into_letters(rust):
    def names(config):
        return [secret["secretName"] for secret in config["imagePullSecret"]]

    assert names(python(lambda task, _: k8s.set_image_pull_secrets(task, "name"))) == list("name")
    assert names(rust["configs"]["set_image_pull_secrets/literal"]) == ["name"]
