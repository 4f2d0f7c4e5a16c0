"""Generates inputs that are past a limit."""

import gzip
import json
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from pipelines import Tree


@dataclass
class Case:
    name: str
    command: str
    files: list[str | bytes]


def cases() -> Iterator[Case]:
    def render(name: str, pipeline: str | bytes) -> Case:
        return Case(name, "render", [pipeline])

    yield render("A file of over 64 MiB", b"#" * ((64 << 20) + 1))
    yield render("An archive that unpacks to that", gzip.compress(bytes((64 << 20) + 1)))
    yield render("60 MB of YAML list items", "- a\n" * 15_000_000)
    yield render("60 MB of empty lines", "\n" * 60_000_000)
    yield render("60 MB of JSON lists", "[" + "[]," * 20_000_000 + "[]]")
    yield render("60 MB of binary fields", b"\x12\x00" * 30_000_000)
    yield render("Lists nested 100,000 deep", "[" * 100_000 + "]" * 100_000)
    aliases = "".join(f"k{n + 1}: &a{n + 1} [{f'*a{n},' * 9}]\n" for n in range(20))
    yield render("Aliases of aliases", f"k0: &a0 x\n{aliases}")
    yield render("DAGs nested 1,000 deep", json.dumps(_nested(1000, lambda call: {"a": call})))

    items = {"parameterIterator": {"itemInput": "item", "items": {"raw": json.dumps([0] * 1000)}}}
    yield render("Four nested loops of 1,000", json.dumps(_nested(4, lambda call: {"a": call | items})))
    yield render(
        "Forty DAGs that each call the next twice",
        json.dumps(_nested(40, lambda call: {"a": call, "b": call})),
    )

    text = _nested(0, lambda call: call)
    text["root"]["dag"]["tasks"]["a"]["inputs"] = {
        "parameters": {"x": {"runtimeValue": {"constant": "x" * (1 << 20)}}}
    }
    text["deploymentSpec"]["executors"]["main"]["container"]["args"] = [
        "{{$.inputs.parameters['x']}}" * 10_000
    ]
    yield render("10,000 placeholders for a value of 1 MiB", json.dumps(text))

    required = {"requiredDuringSchedulingIgnoredDuringExecution": {"nodeSelectorTerms": _terms("own")}}
    pod = {"containers": [{"name": "main"}], "affinity": {"nodeAffinity": required}}
    config = {"nodeAffinity": _terms("added")}
    yield Case("500 affinity terms ANDed with 500", "apply", [json.dumps(config), json.dumps(pod)])


def _nested(dags: int, tasks: Callable[[Tree], Tree]) -> Tree:
    """Each DAG has the tasks that `tasks` makes of a call to the next, and the last calls a container."""

    def call(level: int) -> Tree:
        return {"componentRef": {"name": f"level-{level}"}}

    components: Tree = {f"level-{level}": {"dag": {"tasks": tasks(call(level + 1))}} for level in range(dags)}
    return {
        "root": {"dag": {"tasks": {"a": call(0)}}},
        "components": components | {f"level-{dags}": {"executorLabel": "main"}},
        "deploymentSpec": {"executors": {"main": {"container": {"image": "busybox"}}}},
    }


def _terms(key: str) -> list[Tree]:
    return [{"matchExpressions": [{"key": f"{key}-{n}", "operator": "Exists"}]} for n in range(500)]
