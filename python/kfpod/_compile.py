"""`compile`, which takes the place of the SDK's `Compiler().compile`."""

from __future__ import annotations

import json
import os
import shutil
import tempfile
import warnings
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kfpod import _binary
from kfpod._binary import KfpodError, KfpodWarning
from kfpod._commands import Backends, File, Params, as_flags, check
from kfpod._results import Findings
from kfpod._site import Site, site_flags
from kfpod._tracer.compiling import trace
from kfpod._tracer.inert import Handover
from kfpod._tracer.recorder import Recorder

if TYPE_CHECKING:
    from kfp.compiler.compiler_utils import KubernetesManifestOptions
    from kfp.dsl.base_component import BaseComponent
    from typing_extensions import Unpack


class CompileError(KfpodError):
    """An error remains after the repairs. `findings` has each on its line of Python."""

    def __init__(self, findings: Findings) -> None:
        super().__init__(findings)
        self.findings = findings

    def __str__(self) -> str:
        return f"the run will fail:\n{self.findings}"


def compile(
    pipeline_func: BaseComponent,
    package_path: File,
    pipeline_name: str | None = None,
    pipeline_display_name: str | None = None,
    pipeline_parameters: Params | None = None,
    type_check: bool = True,
    kubernetes_manifest_options: KubernetesManifestOptions | None = None,
    kubernetes_manifest_format: bool = False,
    *,
    backend: Backends = None,
    policy: File | None = None,
    namespace: str | None = None,
    **site: Unpack[Site],
) -> Findings:
    """Compiles a pipeline as the SDK does, repairs it for the site's release, and checks it.

    If an error remains, it raises `CompileError` and writes nothing. Otherwise it returns the warnings
    and notes. What is not given here comes from `kfpod.toml`.
    """
    __tracebackhide__ = True
    # An older SDK lacks some of these.
    given = {
        "pipeline_name": pipeline_name,
        "pipeline_display_name": pipeline_display_name,
        "pipeline_parameters": pipeline_parameters,
        "kubernetes_manifest_options": kubernetes_manifest_options,
        "kubernetes_manifest_format": kubernetes_manifest_format,
    }
    options = {name: value for name, value in given.items() if value}
    named = {"backend": backend, "policy": policy, "namespace": namespace}
    flags = {**named, **site_flags(site)}
    target = Path(package_path).resolve()
    with tempfile.TemporaryDirectory() as folder:
        compiled = _compiled(pipeline_func, Path(folder, target.name), {**options, "type_check": type_check})
    fixed = _fixed(compiled, flags)
    findings = _checked(pipeline_func, fixed, {**named, **site})
    if findings.errors:
        raise CompileError(findings)
    _replace(target, fixed)
    doubts = Findings(finding for finding in findings if finding.severity == "warning")
    if doubts:
        warnings.warn(str(doubts), KfpodWarning, stacklevel=2)
    return findings


def _compiled(pipeline: BaseComponent, scratch: Path, options: Mapping[str, Any]) -> bytes:
    from kfp.compiler import Compiler

    Compiler().compile(pipeline, str(scratch), **options)
    return scratch.read_bytes()


def _fixed(compiled: bytes, flags: Mapping[str, Any]) -> bytes:
    status, fixed, messages = _binary.run(["fix", *as_flags(flags), "-"], compiled)
    if status not in (0, 1) or not fixed:
        raise KfpodError(messages)
    return fixed


def _checked(pipeline: BaseComponent, fixed: bytes, site: Mapping[str, Any]) -> Findings:
    """The findings of the repaired file, on the lines of Python that the original came from."""
    traced = trace(Recorder(), {pipeline.name: pipeline}, [Handover(pipeline, fixed.decode())])
    with tempfile.TemporaryDirectory() as folder:
        file = Path(folder, "fixed.kfpod-trace")
        file.write_text(json.dumps(traced), encoding="utf-8")
        return check(file, **site)


def _replace(target: Path, content: bytes) -> None:
    """Writes the file in one step. One that exists keeps its permissions and extended attributes."""
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".kfpod-") as folder:
        written = Path(folder, target.name)
        if target.exists():
            shutil.copy2(target, written)
        written.write_bytes(content)
        os.replace(written, target)
