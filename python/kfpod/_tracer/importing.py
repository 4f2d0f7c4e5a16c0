"""Imports a user's file, and chooses its pipelines."""

from __future__ import annotations

import importlib.util
import itertools
import os
import sys
from pathlib import Path
from typing import Any

from .compiling import trace
from .inert import InertSdk
from .places import Json, Place, failure, is_pipeline
from .recorder import Recorder


def import_file(path: Path) -> Json:
    """Its global names. As with `python FILE` its folder is searched, and in a package that one's parent."""
    packages = list(itertools.takewhile(lambda folder: (folder / "__init__.py").is_file(), path.parents))
    name = ".".join([*(package.name for package in reversed(packages)), path.stem])
    sys.path[:0] = [str(path.parent), *(str(package.parent) for package in packages[-1:]), os.getcwd()]
    sys.argv, sys.dont_write_bytecode = [str(path)], True
    name = f"{name}_" if name in sys.modules or name == "__main__" else name
    spec = importlib.util.spec_from_file_location(name, path)
    if spec is None:
        raise ImportError(f"{path} is no Python module")
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    # Not the loader's `exec_module`, whose frames have no file: see start.py.
    exec(compile(path.read_bytes(), path, "exec", dont_inherit=True), vars(module))
    return vars(module)


def choose(names: Json, wanted: str) -> Json:
    """The pipelines that the module defines, or else those that it imports, or else its components."""
    from kfp.dsl.base_component import BaseComponent

    def is_imported(value: Any) -> bool:
        function = getattr(value, "python_func", None) or getattr(value, "pipeline_func", None)
        home = getattr(function, "__globals__", names)
        return home is not names and any(own is value for own in home.values())

    first_names = {id(value): name for name, value in reversed(names.items())}
    components = {name: value for name, value in names.items() if isinstance(value, BaseComponent)}
    if wanted:
        chosen = {name: value for name, value in components.items() if wanted in (name, value.name)}
        return {wanted: chosen.get(wanted, next(iter(chosen.values())))} if chosen else {}
    components = {name: value for name, value in components.items() if first_names[id(value)] == name}
    pipelines = {name: value for name, value in components.items() if is_pipeline(value)}
    own_pipelines, own_components = (
        {name: value for name, value in found.items() if not is_imported(value)}
        for found in (pipelines, components)
    )
    return own_pipelines or pipelines or own_components


def trace_file(path: Path, wanted: str) -> Json:
    try:
        import kfp.dsl.graph_component  # noqa: F401
    except Exception as error:
        return {"missingSdk": f"{type(error).__name__}: {error}"}
    recorder = Recorder()
    try:
        with InertSdk() as sdk, recorder.watching():
            names = import_file(path)
    except (Exception, SystemExit) as error:
        return {"error": failure(error, Place(str(path), 1))}
    chosen = choose(names, wanted)
    for handover in [] if wanted else sdk.handovers:
        if all(handover.pipeline is not pipeline for pipeline in chosen.values()):
            chosen[
                f"{handover.pipeline.name}#{len(chosen)}"
                if handover.pipeline.name in chosen
                else handover.pipeline.name
            ] = handover.pipeline
    return trace(recorder, chosen, sdk.handovers) if chosen else {"others": list(choose(names, ""))}
