"""Generates the pipelines that the benchmarks read, in the shape that the SDK compiles."""

import json
from typing import Any

import yaml

Tree = dict[str, Any]

SENTENCE = "The value is passed on to the training job, which checks it against the schema of the data set. "


def realistic() -> str:
    """About 500 KB: 48 tasks with 25 documented inputs each, and Kubernetes settings on all."""
    return _text(*_tasks(48, inputs=25))


def with_code(flag: str) -> str:
    """`realistic`, with a function of 60 lines in each task. Another flag than the executor's hides them."""
    spec, platform = _tasks(48, inputs=25)
    block = (
        "    for row in json.loads(rows):\n        if row.get('n', 0) > 3:\n            total += len(row)\n"
    )
    install = (
        "python3 -m pip install 'kfp==2.18.2' '--no-deps' && python3 -m pip install 'pandas' && \"$0\" \"$@\""
    )
    for index, executor in enumerate(spec["deploymentSpec"]["executors"].values()):
        start = f"def step(rows: str) -> int:\n    import json, pandas\n    total = {index}\n"
        command = [
            "sh",
            "-c",
            install,
            "sh",
            "-ec",
            "ephemeral_component.py",
            f"{start}{block * 19}    return total",
        ]
        args = [*executor["container"]["args"], flag, "step"]
        executor["container"] = {
            **executor["container"],
            "image": "python:3.12",
            "command": command,
            "args": args,
        }
    return _text(spec, platform)


def wide(tasks: int) -> str:
    """Many small tasks, each with its own component, executor and config."""
    return _text(*_tasks(tasks, inputs=1))


def repairable(tasks: int) -> str:
    spec, platform = _tasks(tasks, inputs=2)
    for config in platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"].values():
        config["secretAsEnv"][0]["optional"] = False
    return _text(spec, platform)


def loop(items: int) -> str:
    """One task in a loop, whose secret is named by the item."""
    return _text(*_looped(items, tasks=1))


def shared(tasks: int) -> str:
    """Tasks that all call one component, and so share its executor."""
    spec, platform = _tasks(1, inputs=1)
    dag = spec["root"]["dag"]["tasks"]
    for index in range(1, tasks):
        dag[f"step-{index}"] = dag["step-0"] | {"taskInfo": {"name": f"step-{index}"}}
    return _text(spec, platform)


def diamond(tasks: int) -> str:
    """`step-0` has an output, and waits for half of the tasks. The others, `use-N`, follow it."""
    spec, platform = _tasks(tasks, inputs=1)
    dag = spec["root"]["dag"]["tasks"]
    shards = [f"step-{index}" for index in range(2, tasks // 2)]
    dag["step-0"]["dependentTasks"], dag["step-1"]["dependentTasks"] = shards, []
    for shard in shards:
        dag[shard]["dependentTasks"] = ["step-1"]
    for index in range(tasks // 2, tasks):
        own = {"taskInfo": {"name": f"use-{index}"}, "dependentTasks": ["step-0"]}
        dag[f"use-{index}"] = dag.pop(f"step-{index}") | own
    outputs = {"parameters": {"name": {"parameterType": "STRING"}}}
    spec["components"]["comp-step-0"]["outputDefinitions"] = outputs
    return _text(spec, platform)


def renamed(tasks: int) -> str:
    """Each task names a component that does not exist, but is close to one that does."""
    return wide(tasks).replace("name: comp-step", "name: comp-stage")


def loop_with_fault(items: int) -> str:
    """A loop in which `step-1`, unlike `step-0`, reads an input that does not exist."""
    spec, platform = _looped(items, tasks=2)
    faulty = spec["components"]["comp-for-loop-1"]["dag"]["tasks"]["step-1"]
    faulty["inputs"] = {"parameters": {"option_0": {"componentInputParameter": "gone"}}}
    return _text(spec, platform)


def chain(tasks: int) -> str:
    """Tasks that wait for each other in a row, and each ask for another amount of memory."""
    spec, platform = json.loads(json.dumps(_tasks(tasks, inputs=1)))
    for index, executor in enumerate(spec["deploymentSpec"]["executors"].values()):
        executor["container"]["resources"]["resourceMemoryLimit"] = f"{100 + index}Mi"
    return _text(spec, platform)


def one_task(container: Tree) -> str:
    """One task, with these fields in its container."""
    spec, platform = _tasks(1, inputs=1)
    spec["deploymentSpec"]["executors"]["exec-step-0"]["container"] |= container
    return _text(spec, platform)


def faulty(tasks: int) -> str:
    """Each task has an `invalid-volume-name` of its own."""
    spec, platform = _tasks(tasks, inputs=1)
    configs = platform["platforms"]["kubernetes"]["deploymentSpec"]["executors"]
    for index, executor in enumerate(configs):
        configs[executor] = {"secretAsVolume": [{"secretName": f"login.{index}", "mountPath": "/login"}]}
    return _text(spec, platform)


def _text(spec: Tree, platform: Tree) -> str:
    # JSON has no anchors, so this unshares the parts that PyYAML would write as aliases.
    documents = json.loads(json.dumps([spec, platform]))
    return yaml.dump_all(documents, Dumper=yaml.CSafeDumper)


def _looped(items: int, tasks: int) -> tuple[Tree, Tree]:
    spec, platform = _tasks(tasks, inputs=1)
    spec["components"]["comp-for-loop-1"] = spec["root"]
    iterator = {
        "itemInput": "secret",
        "items": {"raw": json.dumps([f"login-{item}" for item in range(items)])},
    }
    task = {
        "taskInfo": {"name": "for-loop-1"},
        "componentRef": {"name": "comp-for-loop-1"},
        "parameterIterator": iterator,
    }
    spec["root"] = {"dag": {"tasks": {"for-loop-1": task}}}
    return spec, platform


def _tasks(count: int, inputs: int) -> tuple[Tree, Tree]:
    names = [f"option_{index}" for index in range(inputs)]
    declared = {"parameterType": "STRING", "isOptional": True, "defaultValue": "auto"}
    documented = {name: {**declared, "description": SENTENCE} for name in names}
    passed = {name: {"componentInputParameter": name} for name in names}
    container = {
        "image": "registry.example/train:1",
        "command": ["train"],
        "args": [word for name in names for word in (f"--{name}", f"{{{{$.inputs.parameters['{name}']}}}}")],
        "resources": {"resourceCpuLimit": "2", "resourceMemoryLimit": "4Gi"},
    }
    config = {
        "imagePullPolicy": "Always",
        "secretAsEnv": [
            {
                "secretNameParameter": {"componentInputParameter": "secret"},
                "keyToEnv": [{"secretKey": "token", "envVar": "TOKEN"}],
            }
        ],
        "tolerations": [{"key": "gpu", "operator": "Exists"}],
    }

    tasks = [f"step-{index}" for index in range(count)]
    dag = {
        task: {
            "taskInfo": {"name": task},
            "componentRef": {"name": f"comp-{task}"},
            "inputs": {"parameters": passed},
            "dependentTasks": tasks[index - 1 : index],
        }
        for index, task in enumerate(tasks)
    }
    spec = {
        "pipelineInfo": {"name": "benchmark"},
        "schemaVersion": "2.1.0",
        "sdkVersion": "kfp-2.18.2",
        "root": {
            "dag": {"tasks": dag},
            "inputDefinitions": {"parameters": {**documented, "secret": declared}},
        },
        "components": {
            f"comp-{task}": {"executorLabel": f"exec-{task}", "inputDefinitions": {"parameters": documented}}
            for task in tasks
        },
        "deploymentSpec": {"executors": {f"exec-{task}": {"container": container} for task in tasks}},
    }
    executors = {f"exec-{task}": config for task in tasks}
    return spec, {"platforms": {"kubernetes": {"deploymentSpec": {"executors": executors}}}}


def python_source(tasks: int) -> str:
    """A chain of tasks with settings. As a program, it compiles itself."""
    return f"""
from kfp import compiler, dsl, kubernetes

@dsl.component(base_image="python:3.12")
def step(text: str) -> str:
    return text

@dsl.pipeline
def chain(secret: str = "lake-login"):
    text = "start"
    for _ in range({tasks}):
        task = step(text=text).set_memory_limit("1Gi")
        kubernetes.use_secret_as_env(task, secret, {{"token": "TOKEN"}})
        kubernetes.add_node_selector(task, "pool", "cpu")
        text = task.output

if __name__ == "__main__":
    compiler.Compiler().compile(chain, __file__ + ".yaml")
"""
