"""Settings that the official SDK lacks. They travel in an annotation, and need kfpod's webhook.

Each function takes literals and returns the task, like those of `kfp.kubernetes`. `kfpod check`
checks the values.
"""

from __future__ import annotations

import base64
import contextlib
import functools
import json
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from kfpod import _binary

if TYPE_CHECKING:
    from kfp.dsl import PipelineTask

Json = dict[str, Any]

CONFIG, EXTRAS = "kfpod/config", "kfpod/extras"
MESSAGES = {CONFIG: "KubernetesExecutorConfig", EXTRAS: "PodExtras"}


def add_pod_affinity(
    task: PipelineTask,
    topology_key: str,
    match_labels: Mapping[str, str] | None = None,
    match_expressions: Sequence[Mapping[str, Any]] | None = None,
    namespaces: Sequence[str] | None = None,
    weight: int | None = None,
) -> PipelineTask:
    """Runs the task near the pods that match, on a node with the same value of the label `topology_key`.

    An expression is a dict with `key`, `operator` and `values`. A `weight` from 1 to 100 makes it a
    preference. In a value, `{{workflow.name}}` stands for the run's Workflow.
    """
    return _add_term(task, False, topology_key, match_labels, match_expressions, namespaces, weight)


def add_pod_anti_affinity(
    task: PipelineTask,
    topology_key: str,
    match_labels: Mapping[str, str] | None = None,
    match_expressions: Sequence[Mapping[str, Any]] | None = None,
    namespaces: Sequence[str] | None = None,
    weight: int | None = None,
) -> PipelineTask:
    """Like `add_pod_affinity`, but keeps the task away from those pods."""
    return _add_term(task, True, topology_key, match_labels, match_expressions, namespaces, weight)


def set_shared_memory(task: PipelineTask, size: str) -> PipelineTask:
    """Gives `/dev/shm` this size, such as `2Gi`. What is stored there counts towards the memory limit."""
    with _editing(task, CONFIG) as config:
        config["enabledSharedMemory"] = {"size": size}
    return _noted(task, CONFIG, "enabledSharedMemory")


def set_runtime_class(task: PipelineTask, name: str) -> PipelineTask:
    """Sets the pod's RuntimeClass. The webhook has to allow `extras.runtimeClassName`."""
    with _editing(task, EXTRAS) as extras:
        extras["runtimeClassName"] = name
    return _noted(task, EXTRAS, "runtimeClassName")


def set_priority_class(task: PipelineTask, name: str) -> PipelineTask:
    """Sets the pod's PriorityClass. The webhook has to allow `extras.priorityClassName`."""
    with _editing(task, EXTRAS) as extras:
        extras["priorityClassName"] = name
    return _noted(task, EXTRAS, "priorityClassName")


def set_resource(
    task: PipelineTask, name: str, limit: str | int | None = None, request: str | int | None = None
) -> PipelineTask:
    """Asks for any resource, such as `ephemeral-storage`. The webhook has to allow `extras.resources`."""
    amounts = {
        kind: amount for kind, amount in [("limits", limit), ("requests", request)] if amount is not None
    }
    if not amounts:
        raise ValueError("give a limit, a request, or both")
    for kind, amount in amounts.items():
        with _editing(task, EXTRAS) as extras:
            extras.setdefault("resources", {}).setdefault(kind, {})[name] = amount
        _noted(task, EXTRAS, "resources", kind, name)
    return task


def _add_term(task: PipelineTask, anti: bool, *values: Any) -> PipelineTask:
    fields = ["topologyKey", "matchPodLabels", "matchPodExpressions", "namespaces", "weight"]
    with _editing(task, CONFIG) as config:
        config.setdefault("podAffinity", []).append({"anti": anti or None, **dict(zip(fields, values))})
    return _noted(task, CONFIG, "podAffinity", len(config["podAffinity"]) - 1)


@contextlib.contextmanager
def _editing(task: PipelineTask, key: str) -> Iterator[Json]:
    """The message in one of the task's annotations, which is written back afterwards."""
    from kfp import kubernetes

    if not hasattr(kubernetes, "add_pod_annotation"):
        raise ImportError("kfpod's settings need kfp-kubernetes 1.2.0 or later")
    annotations = task.platform_config.get("kubernetes", {}).get("podMetadata", {}).get("annotations", {})
    message = (
        json.loads(_convert(base64.b64decode(annotations[key]), key, "json")) if key in annotations else {}
    )
    yield message
    encoded = _convert(json.dumps(message, default=_as_literal).encode(), key, "binpb")
    kubernetes.add_pod_annotation(task, key, base64.b64encode(encoded).decode())
    kubernetes.add_pod_label(task, CONFIG, "true")


def _as_literal(value: Any) -> Any:
    if isinstance(value, Mapping):
        return dict(value)
    raise TypeError(
        f"the webhook does not know a run's values, so give a literal and not a {type(value).__name__}"
    )


@functools.lru_cache(maxsize=256)
def _convert(message: bytes, key: str, encoding: str) -> bytes:
    status, result, messages = _binary.run(
        ["convert", "-", f"--message={MESSAGES[key]}", f"--to={encoding}"], message
    )
    # A warning is of a key that would be lost.
    if status != 0 or messages:
        raise ValueError(messages.partition("<stdin>")[2].lstrip(":0123456789 ") or messages)
    return result


def _noted(task: PipelineTask, key: str, *setting: str | int) -> PipelineTask:
    """Tells `kfpod check` which part of the annotation this call wrote."""
    if note := getattr(task.platform_config, "note", None):
        note(("podMetadata", "annotations", key, *setting))
    return task
