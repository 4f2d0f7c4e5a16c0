"""Keeps the SDK from acting: it starts no run, calls no server and writes no file of the user's."""

from __future__ import annotations

import builtins
import contextlib
import functools
import importlib.abc
import importlib.util
import inspect
import io
import itertools
import os
import sys
import tempfile
import traceback
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any

from .places import is_of_sdk, is_pipeline

# What the SDK's clients call a pipeline, a compiled file and a run's arguments.
PIPELINES = ("pipeline_func", "pipeline_file", "pipeline_package_path", "file_name", "template_path")
ARGUMENTS = ("arguments", "params", "parameter_values")


class Answer(str):
    """Stands for whatever a server would have sent. A run has succeeded, and a list is empty."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("__"):
            raise AttributeError(name)
        known = {"state": "SUCCEEDED", "status": "Succeeded", "next_page_token": "", "total_size": 0}
        return known.get(name, self)

    def __call__(self, *_: Any, **__: Any) -> Answer:
        return self

    def __getitem__(self, _: Any) -> Answer:
        return self

    def __iter__(self) -> Iterator[str]:
        return iter(())

    def __len__(self) -> int:
        return 0

    def __bool__(self) -> bool:
        return True


ANSWER = Answer("not-run")


@dataclass(frozen=True)
class Handover:
    """A pipeline that the file has compiled or submitted. `text` is what the compiler wrote for it."""

    pipeline: Any
    text: str | None = None
    arguments: Mapping[str, Any] = field(default_factory=dict)


class AfterImport(importlib.abc.MetaPathFinder):
    """Calls a function with a module as soon as that is imported."""

    def __init__(self, name: str, change: Callable[[ModuleType], None]) -> None:
        self.name, self.change, self.is_searching = name, change, False

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        if name != self.name or self.is_searching:
            return None
        self.is_searching = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self.is_searching = False
        if spec and spec.loader:
            execute = spec.loader.exec_module

            def execute_and_change(module: ModuleType) -> None:
                execute(module)
                self.change(module)

            spec.loader.exec_module = execute_and_change  # type: ignore[method-assign]
        return spec


class InertSdk(contextlib.ExitStack):
    """While it is entered, the SDK's ways out only record what they are handed."""

    def __init__(self) -> None:
        super().__init__()
        self.handovers: list[Handover] = []
        self.has_submitted = False
        # By the path that the user gave the compiler: where the file really is, and what it holds.
        self.compiled: dict[str, tuple[str, Handover]] = {}

    def __enter__(self) -> InertSdk:
        self.folder = self.enter_context(tempfile.TemporaryDirectory())
        changes: dict[str, Callable[[Any], None]] = {
            "kfp.compiler.compiler": lambda module: self.redirect(module.Compiler),
            "kfp.client.client": lambda module: self.disable(module.Client),
            "kfp.registry.registry_client": lambda module: self.disable(module.RegistryClient),
            "kfp_server_api.api_client": lambda module: self.disable(module.ApiClient),
            "kfp.local": self.disable_runners,
            "kfpod._compile": self.redirect_repairs,
            "google.cloud.aiplatform": self.disable_vertex,
        }
        self.disable_local_runs()
        for name, change in changes.items():
            if name in sys.modules:
                change(sys.modules[name])
            else:
                sys.meta_path.insert(0, finder := AfterImport(name, change))
                self.callback(sys.meta_path.remove, finder)
        return self

    @contextlib.contextmanager
    def forgiving_results(self) -> Iterator[None]:
        """Code that goes on after it has submitted a run can fail only because the run is not real."""
        try:
            yield
        except (ImportError, NameError, SyntaxError):
            raise
        except Exception as error:
            files = [frame.f_code.co_filename for frame, _ in traceback.walk_tb(error.__traceback__)]
            is_from_sdk = any(map(is_of_sdk, itertools.dropwhile(is_of_sdk, files)))
            if not self.has_submitted or is_from_sdk:
                raise
            cause = f"{type(error).__name__}: {error}"
            print(
                f"note: no run was started, and the code after the submission raised {cause}", file=sys.stderr
            )

    def set(self, owner: Any, name: str, value: Any) -> None:
        if name in vars(owner):
            self.callback(setattr, owner, name, vars(owner)[name])
        else:
            self.callback(delattr, owner, name)
        setattr(owner, name, value)

    def disable(self, client: type) -> None:
        """Changes the class itself, so that a client which exists already is inert too."""
        for name in dir(client):
            member = inspect.getattr_static(client, name)
            if name.startswith("_") and name != "__init__":
                continue
            if isinstance(member, property):
                self.set(client, name, getattr(ANSWER, name))
            elif isinstance(member, (classmethod, staticmethod)):
                self.set(client, name, staticmethod(self.recording(getattr(client, name), ANSWER)))
            elif inspect.isfunction(member):
                self.set(client, name, self.recording(member, None if name == "__init__" else ANSWER))
        self.set(client, "__getattr__", lambda _, name: getattr(ANSWER, name))

    def recording(self, function: Callable[..., Any], result: Any) -> Callable[..., Any]:
        @functools.wraps(function)
        def record(*positional: Any, **named: Any) -> Any:
            given = {**inspect.signature(function).bind(*positional, **named).arguments, **named}
            pipeline, arguments = (
                next(filter(None, map(given.get, names)), None) for names in (PIPELINES, ARGUMENTS)
            )
            self.hand_over(pipeline, arguments or {})
            self.has_submitted |= pipeline is not None
            return result

        return record

    def hand_over(self, pipeline: Any, arguments: Mapping[str, Any]) -> None:
        if hasattr(pipeline, "component_spec") and not isinstance(pipeline, Answer):
            self.handovers.append(Handover(pipeline, arguments=arguments))
        elif isinstance(pipeline, (str, os.PathLike)) and os.path.abspath(pipeline) in self.compiled:
            self.handovers.append(replace(self.compiled[os.path.abspath(pipeline)][1], arguments=arguments))

    def redirect(self, compiler: Any) -> None:
        """The compiler writes to a temporary folder, where later uses of the user's path lead too."""
        compile_pipeline = compiler.compile

        @functools.wraps(compile_pipeline)
        def compile_elsewhere(
            own: Any, pipeline_func: Any, package_path: Any, *rest: Any, **named: Any
        ) -> None:
            written = os.path.join(tempfile.mkdtemp(dir=self.folder), os.path.basename(package_path))
            compile_pipeline(own, pipeline_func, written, *rest, **named)
            if not self.compiled:
                self.redirect_files()
            self.handovers.append(Handover(pipeline_func, Path(written).read_text(encoding="utf-8")))
            self.compiled[os.path.abspath(package_path)] = (written, self.handovers[-1])

        self.set(compiler, "compile", compile_elsewhere)

    def redirect_repairs(self, module: Any) -> None:
        """`kfpod.compile` hands over the repaired file, in the place of the one that it has just compiled."""

        def hand_over(target: Path, content: bytes) -> None:
            written = os.path.join(tempfile.mkdtemp(dir=self.folder), target.name)
            Path(written).write_bytes(content)
            self.handovers[-1] = replace(self.handovers[-1], text=content.decode())
            self.compiled[str(target)] = (written, self.handovers[-1])

        self.set(module, "_checked", lambda *_: module.Findings())
        self.set(module, "_replace", hand_over)

    def redirect_files(self) -> None:
        def redirected(function: Callable[..., Any]) -> Callable[..., Any]:
            def call(*arguments: Any, **named: Any) -> Any:
                if arguments and isinstance(arguments[0], (str, os.PathLike)):
                    written, _ = self.compiled.get(os.path.abspath(arguments[0]), (arguments[0], None))
                    arguments = (written, *arguments[1:])
                return function(*arguments, **named)

            return call

        for module, name in [(builtins, "open"), (io, "open"), (os, "stat"), (os, "remove"), (os, "unlink")]:
            self.set(module, name, redirected(getattr(module, name)))

    def disable_runners(self, local: Any) -> None:
        self.set(local, "init", ANSWER)
        for name in ("SubprocessRunner", "DockerRunner"):
            self.set(getattr(local, name), "__init__", lambda *_, **__: None)

    def disable_local_runs(self) -> None:
        """A component that is called outside a pipeline would run at once."""

        from kfp.dsl.base_component import BaseComponent
        from kfp.dsl.pipeline_context import Pipeline

        call = BaseComponent.__call__

        def call_or_record(component: Any, /, *positional: Any, **arguments: Any) -> Any:
            if Pipeline.get_default_pipeline() is not None:
                return call(component, *positional, **arguments)
            if is_pipeline(component):
                self.hand_over(component, arguments)
            return ANSWER

        self.set(BaseComponent, "__call__", call_or_record)

    def disable_vertex(self, vertex: Any) -> None:
        self.set(vertex, "init", ANSWER)
        for name in ("PipelineJob", "PipelineJobSchedule"):
            if hasattr(vertex, name):
                self.disable(getattr(vertex, name))
