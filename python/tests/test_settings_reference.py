"""docs/settings.md shows what the SDK writes for each call, and what kfpod makes of that."""

import base64
import os
import re
import textwrap

import yaml
from conftest import ROOT
from kfp.kubernetes.kubernetes_executor_config_pb2 import KubernetesExecutorConfig
from sdk_examples import compile_example

PAGE = ROOT / "docs/settings.md"
ENTRY = re.compile(r"(### (\w+)\n.*?```python\n(.*?)```\n\n```yaml\n).*?```", re.DOTALL)
PIPELINE = "import kfpod\n@dsl.pipeline\ndef pipeline():\n    task = train()\n"


def without_parameters(value):
    if isinstance(value, list):
        return [without_parameters(item) for item in value]
    if isinstance(value, dict):
        return {key: without_parameters(item) for key, item in value.items() if not key.endswith("Parameter")}
    return value


def config_of(kfpod, call, folder):
    compiled = compile_example(PIPELINE + textwrap.indent(call, "    "), folder)
    _, platform = yaml.safe_load_all(compiled.read_text())
    [config] = platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"].values()
    if handed := config.get("podMetadata", {}).get("annotations", {}).get("kfpod/config"):
        (folder / "config.binpb").write_bytes(base64.b64decode(handed))
        return yaml.safe_load(kfpod("convert", folder / "config.binpb", "--to=json"))
    return config


def pod_of(kfpod, config, folder):
    (folder / "config.yaml").write_text(yaml.safe_dump(config))
    (folder / "pod.yaml").write_text("{kind: Pod, spec: {containers: [{name: main}]}}")
    pod = yaml.safe_load(kfpod("apply", folder / "config.yaml", folder / "pod.yaml"))
    return {key: pod[key] for key in ("metadata", "spec") if key in pod}


def test_the_page_has_every_setting():
    shown = [entry[2] for entry in ENTRY.finditer(PAGE.read_text())]
    assert sorted(shown) == sorted(field.json_name for field in KubernetesExecutorConfig.DESCRIPTOR.fields)


def test_each_config_and_pod_is_what_its_call_gives(kfpod, tmp_path):
    def filled(entry):
        start, setting, call = entry.groups()
        written = config_of(kfpod, call, tmp_path)
        config, pod = without_parameters(written), pod_of(kfpod, written, tmp_path)
        assert list(config) == [setting]
        assert pod_of(kfpod, config, tmp_path) == pod
        texts = [yaml.safe_dump(each, sort_keys=False, default_flow_style=False) for each in (config, pod)]
        return "{}# The config\n{}---\n# The pod\n{}```".format(start, *texts)

    fresh = ENTRY.sub(filled, PAGE.read_text())
    if os.environ.get("KFPOD_REGENERATE"):
        PAGE.write_text(fresh)
    assert PAGE.read_text() == fresh, "run `KFPOD_REGENERATE=1 make test-python`"
