"""Shows and checks the pods of Kubeflow Pipelines tasks, by running the `kfpod` binary.

    findings = kfpod.check(training, backend="2.15.0", params={"epochs": 3})

With the extra `kfpod[grpc]`, it also has a client of `kfpod serve`.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from kfpod._binary import KfpodError, KfpodWarning
from kfpod._commands import assert_runs, check, diff, needs, render
from kfpod._compile import CompileError, compile
from kfpod._export import export
from kfpod._graph import Graph, graph
from kfpod._results import Diff, FieldChange, Finding, Findings, NeededObject, Needs, Pods, TaskChange
from kfpod._settings import (
    add_pod_affinity,
    add_pod_anti_affinity,
    set_priority_class,
    set_resource,
    set_runtime_class,
    set_shared_memory,
)
from kfpod._upgrade import PipelineErrors, SharedChange, UpgradeReport

if TYPE_CHECKING:
    from kfpod._client import PodServiceStub, violations

__all__ = [
    "CompileError",
    "Diff",
    "FieldChange",
    "Finding",
    "Findings",
    "Graph",
    "KfpodError",
    "KfpodWarning",
    "NeededObject",
    "Needs",
    "PodServiceStub",
    "Pods",
    "TaskChange",
    "PipelineErrors",
    "SharedChange",
    "UpgradeReport",
    "add_pod_affinity",
    "add_pod_anti_affinity",
    "assert_runs",
    "check",
    "compile",
    "diff",
    "export",
    "graph",
    "needs",
    "render",
    "set_priority_class",
    "set_resource",
    "set_runtime_class",
    "set_shared_memory",
    "violations",
]


def __getattr__(name: str) -> Any:
    if name not in ("PodServiceStub", "violations"):
        raise AttributeError(f"module 'kfpod' has no attribute {name!r}")
    try:
        from kfpod import _client
    except ModuleNotFoundError as error:
        raise ImportError(f"{name} needs {error.name}: install kfpod with the extra [grpc]") from error
    return getattr(_client, name)
