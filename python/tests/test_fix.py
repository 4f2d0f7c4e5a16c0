"""`kfpod fix` and `kfpod.compile`, on what the real SDK compiles."""

import json
import random
import re
from typing import Optional

import pytest
from kfp import compiler, components, dsl, kubernetes
from repairable import NEEDS, count, echo, flags, mounting, with_default, with_none, work

import kfpod as package

CASES = [(name, release) for name, (_, releases) in NEEDS.items() for release in releases]


def compiled(pipeline, folder):
    compiler.Compiler().compile(pipeline, str(folder / "before.yaml"))
    return folder / "before.yaml"


def fixed(kfpod, file, *flags):
    file.with_name("after.yaml").write_text(kfpod("fix", file, *flags, statuses=(0, 1)))
    return file.with_name("after.yaml")


def faults(kfpod, file, *flags):
    found = json.loads(kfpod("check", file, "--format=json", *flags, statuses=(0, 1)))["findings"]
    return [finding for finding in found if finding["severity"] != "note"]


def meaning(kfpod, file, *flags):
    """What each task is given, without what the backend adds. None if the run has an error."""
    rendered = kfpod("render", file, "--output=json", *flags, statuses=(0, 1))
    if not rendered:
        return None
    tasks = {}
    for item in json.loads(re.sub(r"unresolved-[\w-]+", "unresolved", rendered))["items"]:
        task, spec = item["metadata"]["annotations"]["kfpod/task"], item["spec"]
        if item["kind"] != "Pod":
            tasks[task] = spec["resources"]
            continue
        main = spec["containers"][-1]
        words = main["command"] + main.get("args", [])
        volumes = [v for v in spec.get("volumes", []) if "emptyDir" not in v and "minio" not in v["name"]]
        tasks[task] = {
            "words": [arguments(word) for word in words],
            "container": [main["image"], main.get("resources")],
            "sources": [v.get("secret", {}).get("secretName") or v["persistentVolumeClaim"] for v in volumes],
            "tolerations": spec.get("tolerations"),
            "stage": item["metadata"].get("labels", {}).get("stage"),
        }
    return tasks


def pods(tasks):
    """A release's pod keeps the placeholders that its launcher fills in, so `check` vouches for those."""
    return {task: {**given, "words": None} for task, given in tasks.items()}


def arguments(word):
    if not word.startswith('{"inputs":'):
        return word
    values = json.loads(word)["inputs"].get("parameterValues", {})
    # Python fills in the default of `work` by itself.
    return {name: values[name] for name in ("text", "items") if values.get(name) not in (None, "none")}


@pytest.mark.parametrize(("name", "release"), CASES)
def test_each_kind_of_fault_is_repaired_and_keeps_its_meaning(kfpod, tmp_path, name, release):
    before, backend = compiled(NEEDS[name][0], tmp_path), f"--backend={release}"
    found = faults(kfpod, before, backend)
    assert found
    assert [finding for finding in found if not finding["fixable"]] == []
    after = fixed(kfpod, before, backend)
    assert faults(kfpod, after, backend) == []
    meant = meaning(kfpod, after)
    assert meaning(kfpod, before) in (meant, None)
    assert pods(meaning(kfpod, after, backend)) == pods(meant)
    assert kfpod("fix", after, backend) == after.read_text()
    inputs = [components.load_component_from_file(file).component_spec.inputs for file in (before, after)]
    assert inputs[0] == inputs[1]


def test_a_value_that_the_sdk_did_not_forward_reaches_the_pod(kfpod, tmp_path):
    for name, part, expected in [
        ("resource_in_a_loop", "container", ["python:3.12", {"limits": {"memory": "1Gi"}}]),
        ("item_field_in_a_setting", "sources", [{"claimName": "west"}]),
    ]:
        after = fixed(kfpod, compiled(NEEDS[name][0], tmp_path))
        assert meaning(kfpod, after, "--backend=2.17.0")["for-loop-2[1]/work"][part] == expected


def test_a_fault_with_no_repair_stays(kfpod, tmp_path):
    @dsl.pipeline
    def pipeline(text: Optional[str] = None):  # noqa: UP045
        with dsl.ParallelFor([1]):
            work(text=text)

    before = compiled(pipeline, tmp_path)
    assert kfpod("fix", before, statuses=(1,)) == before.read_text()
    assert [(finding["rule"], finding["fixable"]) for finding in faults(kfpod, before)] == [
        ("none-refused", False)
    ]


def generate(choose):
    """A pipeline of ordinary constructs, nested up to three deep."""

    def body(depth, texts, items):
        for _ in range(choose.randint(1, 2)):
            text = choose.choice(texts)
            text = choose.choice([text, text, f"x-{text}"])
            kind = choose.randrange(12 if depth < 3 else 8)
            if kind == 0:
                texts = [*texts, work(text=text).set_display_name("A step").output]
            elif kind == 1:
                echo(**choose.choice([{}, {"text": text}, {"text": f"{texts[0]} {texts[-1]}"}]))
            elif kind == 2:
                flags(tag=choose.choice(texts), **choose.choice([{}, {"seed": 3}]))
            elif kind == 3:
                with_default(**choose.choice([{}, {"text": text}]))
            elif kind == 4:
                with_none(**choose.choice([{}, {"text": text}]))
            elif kind == 5:
                mounting(secret=text)
            elif kind == 6:
                count(items=items)
            elif kind == 7:
                task = work(text=text)
                if depth == 0:
                    kubernetes.add_pod_label(task, "stage", choose.choice("ab"))
            elif kind < 10:
                with dsl.ParallelFor(choose.choice([items, ["p", "q"]])) as item:
                    body(depth + 1, [*texts, item], items)
            else:
                with dsl.If(texts[0] != "never"):
                    body(depth + 1, texts, items)

    @dsl.pipeline
    def generated(team: str = "vision", shards: list[str] = ["a", "b"]):  # noqa: B006
        body(0, [team], shards)
        body(0, [team], shards)

    return generated


@pytest.mark.parametrize("seed", range(25))
def test_a_release_runs_the_result_as_the_original_was_meant(kfpod, tmp_path, seed):
    choose = random.Random(seed)
    before = compiled(generate(choose), tmp_path)
    release = choose.choice(["2.5.0", "2.16.1", "2.17.0", "2.18.0"])
    backend = f"--backend={release}"
    # With no release stated, the repairs are for 2.17.1.
    after = fixed(kfpod, before, *([backend] if release == "2.17.0" or choose.random() < 0.5 else []))
    shards = json.dumps(choose.sample("cdef", choose.randint(1, 3)))
    for values in ([], [f"-pteam={choose.choice(['never', 'speech'])}", f"-pshards={shards}"]):
        # The original has no run where the SDK has not forwarded an f-string's value.
        meant = meaning(kfpod, before, *values) or meaning(kfpod, after, *values)
        assert meant
        assert faults(kfpod, after, backend, *values) == []
        assert meaning(kfpod, after, *values) == meant
        assert pods(meaning(kfpod, after, backend, *values)) == pods(meant)


def test_compile_writes_the_repaired_file_with_the_compilers_arguments(kfpod, tmp_path):
    file = tmp_path / "pipeline.yaml"
    file.touch(0o600)
    found = package.compile(NEEDS["inner_default"][0], file, pipeline_name="renamed", backend="kubeflow-1.10")
    assert (found, file.stat().st_mode & 0o777, list(tmp_path.iterdir())) == ([], 0o600, [file])
    assert components.load_component_from_file(file).name == "renamed"
    assert faults(kfpod, file, "--backend=2.5.0") == []


def test_compile_raises_on_the_authors_line_and_writes_nothing(tmp_path):
    @dsl.pipeline
    def pipeline():
        kubernetes.use_secret_as_volume(work(), "db.creds", "/db")

    with pytest.raises(
        package.CompileError, match=r"test_fix.py:\d+:9: error\[invalid-volume-name"
    ) as raised:
        package.compile(pipeline, tmp_path / "pipeline.yaml")
    assert raised.value.findings[0].task == "work"
    assert list(tmp_path.iterdir()) == []


@pytest.mark.parametrize("guard", ["", "if __name__ == '__main__':\n    "])
def test_checking_a_file_that_calls_compile_sees_the_repairs_and_writes_nothing(kfpod, tmp_path, guard):
    flow, written = tmp_path / "flow.py", tmp_path / "flow.yaml"
    flow.write_text(f"""
import kfpod
from kfp import dsl

@dsl.container_component
def echo(text: str = "hello"):
    return dsl.ContainerSpec("alpine:3", ["echo"], [text])

def build():
    @dsl.pipeline
    def pipeline():
        echo()
    return pipeline

{guard}kfpod.compile(build(), {str(written)!r}, backend="2.17.0")
""")
    assert faults(kfpod, flow, "--backend=2.17.0") == []
    assert not written.exists()
