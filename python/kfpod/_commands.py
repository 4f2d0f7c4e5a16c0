"""The commands that read a pipeline.

A pipeline is a `@dsl.pipeline`, a component, or the path of a compiled file or of a Python file. To
find the lines of a `@dsl.pipeline`, its function is run once more.
"""

from __future__ import annotations

import json
import os
import tempfile
import warnings
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, Union

from kfpod import _binary
from kfpod._binary import KfpodError, KfpodWarning
from kfpod._results import Diff, Findings, Needs, Pods
from kfpod._site import Site, site_flags
from kfpod._tracer.compiling import trace
from kfpod._tracer.recorder import Recorder
from kfpod._upgrade import UpgradeReport

if TYPE_CHECKING:
    from kfp.dsl.base_component import BaseComponent
    from typing_extensions import Unpack

File = Union[str, os.PathLike[str]]
Pipeline = Union["BaseComponent", File]
Params = Mapping[str, Any]
Backends = Union[str, Sequence[str], None]


def check(
    pipeline: Pipeline,
    *,
    backend: Backends = None,
    params: Params | None = None,
    policy: File | None = None,
    namespace: str | None = None,
    allow: Sequence[str] = (),
    **site: Unpack[Site],
) -> Findings:
    """Says where a run will fail or lose a setting. `allow` names the rules to leave out."""
    flags = {"backend": backend, "policy": policy, "namespace": namespace, "allow": allow}
    return Findings.from_json(
        _run("check", [pipeline], params, {**flags, **site_flags(site), "format": "json"})
    )


def assert_runs(
    pipeline: Pipeline,
    *,
    backend: Backends = None,
    params: Params | None = None,
    policy: File | None = None,
    namespace: str | None = None,
    allow: Sequence[str] = (),
    **site: Unpack[Site],
) -> None:
    """Like `check`, for a test. It raises `AssertionError` if a run fails on any covered release."""
    __tracebackhide__ = True
    findings = check(
        pipeline, backend=backend, params=params, policy=policy, namespace=namespace, allow=allow, **site
    )
    if findings.errors or findings.fails_on:
        releases = f" on KFP {', '.join(findings.fails_on)}" if findings.fails_on else ""
        raise AssertionError(f"the run will fail{releases}:\n{findings}")


def render(
    pipeline: Pipeline,
    *,
    backend: str | None = None,
    params: Params | None = None,
    policy: File | None = None,
    namespace: str | None = None,
    tasks: Sequence[str] = (),
    **site: Unpack[Site],
) -> Pods:
    """The pod of every task, or of the `tasks` with these paths, names or globs."""
    flags = {"backend": backend, "policy": policy, "namespace": namespace, "task": tasks, "output": "json"}
    items = _run("render", [pipeline], params, {**flags, **site_flags(site)})["items"]
    return Pods(item for item in items if item["kind"] == "Pod")


def diff(
    old: Pipeline,
    new: Pipeline | None = None,
    *,
    backend: str | None = None,
    to_backend: str | None = None,
    params: Params | None = None,
    policy: File | None = None,
    to_policy: File | None = None,
    namespace: str | None = None,
    **site: Unpack[Site],
) -> Diff | UpgradeReport:
    """What another pipeline, release of KFP or policy does to the pods.

    For a folder, or a list of versions or runs, it is the upgrade report.
    """
    flags = {"backend": backend, "to-backend": to_backend, "policy": policy, "to-policy": to_policy}
    pipelines = [old] if new is None else [old, new]
    answer = _run(
        "diff", pipelines, params, {**flags, **site_flags(site), "namespace": namespace, "format": "json"}
    )
    return Diff.from_json(answer) if "tasks" in answer else UpgradeReport.from_json(answer)


def needs(
    pipeline: Pipeline,
    *,
    backend: str | None = None,
    params: Params | None = None,
    policy: File | None = None,
    namespace: str | None = None,
    **site: Unpack[Site],
) -> Needs:
    """The objects and images that have to exist, and the peak of each resource."""
    flags = {"backend": backend, "policy": policy, "namespace": namespace, "format": "json"}
    return Needs.from_json(_run("needs", [pipeline], params, {**flags, **site_flags(site)}))


def as_flags(flags: Mapping[str, Any]) -> list[str]:
    """A list repeats its flag, and None leaves it out."""
    return [
        f"--{name}={os.fspath(value)}"
        for name, given in flags.items()
        for value in ([given] if isinstance(given, (str, os.PathLike)) else given or [])
    ]


def execute(
    command: str, pipelines: Sequence[Pipeline], params: Params | None, flags: Mapping[str, Any]
) -> tuple[int, bytes, str]:
    """The command's exit status, its result and its messages."""
    arguments = [command, *as_flags(flags)]
    with tempfile.TemporaryDirectory() as folder:
        if params:
            Path(folder, "params.json").write_text(json.dumps(dict(params)), encoding="utf-8")
            arguments.append(f"--params={Path(folder, 'params.json')}")
        files = [
            _file(pipeline, Path(folder, f"{index}.kfpod-trace")) for index, pipeline in enumerate(pipelines)
        ]
        return _binary.run([*arguments, "--", *files])


def _run(command: str, pipelines: Sequence[Pipeline], params: Params | None, flags: Mapping[str, Any]) -> Any:
    status, result, messages = execute(command, pipelines, params, flags)
    # Findings and changes are an answer, and come with the status 1 too.
    answer = json.loads(result) if result and status in (0, 1) else {}
    was_checked = answer and all(finding["rule"] != "not-checked" for finding in answer.get("findings", []))
    if not was_checked or "errors" in answer:
        raise KfpodError(messages or f"kfpod ended with the status {status}")
    if any(not line.startswith("note:") for line in messages.splitlines()):
        warnings.warn(messages, KfpodWarning, stacklevel=3)
    return answer


def _file(pipeline: Pipeline, scratch: Path) -> str:
    if isinstance(pipeline, (str, os.PathLike)):
        return os.fspath(pipeline)
    if not hasattr(pipeline, "component_spec") or not callable(pipeline):
        kind = type(pipeline).__name__
        raise TypeError(f"expected a @dsl.pipeline, a component or a path, and got a {kind}")
    traced = trace(Recorder(), {pipeline.name: pipeline})
    scratch.write_text(json.dumps(traced), encoding="utf-8")
    return str(scratch)
