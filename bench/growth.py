"""The commands whose cost has to grow in step with their input."""

import json
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass

import pipelines
from pipelines import Tree

PULL_SECRET = {"imagePullSecret": [{"secretName": "registry"}]}


@dataclass
class Case:
    what: str
    command: str
    files: Callable[[int], Sequence[str]]
    """The content of each file that the command takes, for an input of some size."""
    flags: Sequence[str] = ()
    refusal: str = ""
    """What the command says, if it is meant to refuse the input."""
    settings: Callable[[int], str] | None = None
    size: int = 10_000
    """The project's `kfpod.toml`, for an input of some size."""


def cases() -> Iterator[Case]:
    for command in ("render", "check"):
        yield Case("10,000 tasks", command, lambda size: [pipelines.wide(size)])
        yield Case("a loop of 10,000 items", command, lambda size: [pipelines.loop(size)])
    yield Case(
        "a loop of 10,000 items, with a fault in another task",
        "render",
        lambda size: [pipelines.loop_with_fault(size)],
        flags=["--task", "step-0"],
    )
    yield Case(
        "10,000 tasks that name a renamed component",
        "check",
        lambda size: [pipelines.renamed(size)],
        refusal="did you mean",
    )

    from_input = _pull_secret({"componentInputParameter": "secret"})
    output = {"producerTask": "step-0", "outputParameterKey": "name"}
    from_output = _pull_secret({"taskOutputParameter": output})
    yield Case("10,000 tasks", "set", lambda size: [pipelines.wide(size), json.dumps(PULL_SECRET)])
    yield Case(
        "10,000 tasks that share an executor", "set", lambda size: [pipelines.shared(size), from_input]
    )
    yield Case(
        "a diamond of 10,000 tasks",
        "set",
        lambda size: [pipelines.diamond(size), from_output],
        flags=["--task", "use-*"],
    )

    config = json.dumps({"fieldPathAsEnv": [{"name": "POD", "fieldPath": "metadata.name"}]})
    yield Case(
        "a pod with 10,000 variables", "apply", lambda size: [config, _pod(size)], flags=["-o", "patch"]
    )

    # etcd stores no Workflow that is much larger, which `needs` refuses.
    yield Case("a chain of 700 tasks", "needs", lambda size: [pipelines.chain(size)], size=700)
    yield Case(
        "a task with 10,000 variables",
        "render",
        lambda size: [pipelines.one_task({"env": _variables(size)})],
        flags=["--explain"],
    )
    yield Case(
        "a task with 10,000 arguments that all change",
        "diff",
        lambda size: [
            pipelines.one_task({"args": [f"--{side}-{index}" for index in range(size)]})
            for side in ("old", "new")
        ],
        flags=["--backend=2.18.0"],
    )
    yield Case(
        "10,000 tasks with an ignore for each",
        "check",
        lambda size: [pipelines.faulty(size)],
        settings=_ignores,
    )


def _ignores(tasks: int) -> str:
    entry = '[[ignore]]\ntasks = ["step-{}"]\nrules = ["invalid-volume-name"]\nreason = "It is known."\n'
    return 'backend = "2.17.0"\n' + "".join(map(entry.format, range(tasks)))


def _variables(count: int) -> list[Tree]:
    return [{"name": f"OPTION_{index}", "value": "auto"} for index in range(count)]


def _pull_secret(name: Tree) -> str:
    return json.dumps({"imagePullSecret": [{"secretNameParameter": name}]})


def _pod(variables: int) -> str:
    return json.dumps({"containers": [{"name": "main", "image": "busybox", "env": _variables(variables)}]})
