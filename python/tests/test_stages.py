"""Pipelines of the official SDK, and the error that `check` gives for each on two releases.

Each expected value is where the pipeline stopped when it was run on KFP 2.17.0 and on 2.5.0. The method
is in docs/check.md.
"""

import textwrap

import pytest
from sdk_examples import compile_example, findings

PARTS = """
@dsl.container_component
def echo(word: str = "hello"):
    return dsl.ContainerSpec("alpine:3", ["echo"], [word])

@dsl.component(base_image="python:3.12")
def merge(parts: dsl.Input[List[dsl.Dataset]]): ...

@dsl.component(base_image="python:3.12")
def greet() -> str:
    return "Hello {{item.name}}"

@dsl.component(base_image="python:3.12")
def report(status: dsl.PipelineTaskFinalStatus): ...

@dsl.pipeline
def stage(data: str = "default") -> str:
    return train(data=data).output

@dsl.pipeline
def pick(side: str) -> str:
    with dsl.If(side == "left"):
        left = train(data="left")
    with dsl.Else():
        right = train(data="right")
    return dsl.OneOf(left.output, right.output)
"""
RUNS = None

# Name: the pipeline's body, and its rule and stage on 2.17.0 and on 2.5.0.
CASES = {
    "plain": ("score(data=export().output)", RUNS, RUNS),
    "jinja in a component's source": ("greet()", "argo-template argo", "argo-template argo"),
    "the pod's name in a label": (
        'kubernetes.add_pod_label(train(), "pod", "{{pod.name}}")',
        "argo-template argo",
        "argo-template argo",
    ),
    "the run's name in a label": (
        'kubernetes.add_pod_label(train(), "run", "{{workflow.name}}")',
        RUNS,
        RUNS,
    ),
    "a lone exit hook in a condition": (
        """
        first = train()
        with dsl.If(team == "vision"):
            train(data="last").after(first).ignore_upstream_failure()
        """,
        "unsupported-flow compile",
        "unsupported-flow compile",
    ),
    "the final status": (
        """
        with dsl.ExitHandler(report()):
            train()
        """,
        RUNS,
        "unsupported-flow compile",
    ),
    "a container's default": ("echo()", "missing-value driver", RUNS),
    "None into an inner pipeline": ("stage(data=nothing)", "none-refused driver", "none-refused driver"),
    "a display name on a producer": (
        'train(data=train().set_display_name("First").output)',
        RUNS,
        "unavailable-output driver",
    ),
    "collected": (
        """
        with dsl.ParallelFor(["a", "b"]) as item:
            task = train(data=item)
        compare(results=dsl.Collected(task.output))
        """,
        RUNS,
        "unavailable-output driver",
    ),
    "collected importers": (
        """
        with dsl.ParallelFor(["minio://mlpipeline/a", "minio://mlpipeline/b"]) as uri:
            task = dsl.importer(uri, dsl.Dataset)
        merge(parts=dsl.Collected(task.output))
        """,
        "unavailable-output driver",
        "unavailable-output driver",
    ),
    "collected from one branch": (
        """
        with dsl.ParallelFor(["up", "down"]) as side:
            task = pick(side=side)
        compare(results=dsl.Collected(task.output))
        """,
        RUNS,
        "unavailable-output driver",
    ),
    "collected from two branches": (
        """
        with dsl.ParallelFor(["left", "right"]) as side:
            task = pick(side=side)
        compare(results=dsl.Collected(task.output))
        """,
        "unavailable-output driver",
        "unavailable-output driver",
    ),
    "one of two inner pipelines": (
        """
        with dsl.If(team == "vision"):
            first = stage(data="a")
        with dsl.Else():
            second = stage(data="b")
        train(data=dsl.OneOf(first.output, second.output))
        """,
        RUNS,
        "unavailable-output driver",
    ),
    "one of an importer and a component": (
        """
        with dsl.If(team == "vision"):
            first = dsl.importer("minio://mlpipeline/seed", dsl.Dataset)
        with dsl.Else():
            second = export()
        score(data=dsl.OneOf(first.output, second.output))
        """,
        "unavailable-output driver",
        "unavailable-output driver",
    ),
    "a field of an outer item": (
        """
        with dsl.ParallelFor([{"sites": ["a", "b"]}]) as outer:
            with dsl.ParallelFor(outer.sites) as site:
                train(data=site)
        """,
        "missing-value driver",
        "missing-value driver",
    ),
    "an importer of a web address": (
        'score(data=dsl.importer("https://example.com/a.csv", dsl.Dataset).output)',
        "invalid-importer launcher",
        "invalid-importer launcher",
    ),
}


def source_of(body):
    head = '@dsl.pipeline\ndef pipeline(team: str = "vision", nothing: Optional[str] = None):\n'
    return PARTS + head + textwrap.indent(textwrap.dedent(body), "    ")


@pytest.mark.parametrize("name", CASES)
def test_check_says_where_the_run_stops(kfpod, tmp_path, name):
    body, *expected = CASES[name]
    compiled = compile_example(source_of(body), tmp_path)

    def errors(release):
        found = findings(kfpod, compiled, "--backend", release)
        return [
            f"{finding['rule']} {finding['stage']}" for finding in found if finding["severity"] == "error"
        ]

    assert [errors("2.17.0"), errors("2.5.0")] == [[error] if error else [] for error in expected]
