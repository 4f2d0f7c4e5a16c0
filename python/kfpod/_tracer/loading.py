"""Runs a user's file, notebook or module as an import does."""

from __future__ import annotations

import ast
import importlib.abc
import importlib.util
import inspect
import os
import sys
from importlib.machinery import ModuleSpec
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from .inert import ANSWER, InertSdk
from .notebook import read_cells
from .places import Json, Refused


class Loaded(NamedTuple):
    """The global names, and the code by its file's name. Each cell of a notebook counts as a file."""

    names: Json
    trees: dict[str, ast.Module]


class KernelModules(importlib.abc.MetaPathFinder, importlib.abc.Loader):
    """Stands in for the modules with which a notebook restarts its kernel, signs in or shows a result."""

    def find_spec(self, name: str, *_: Any) -> ModuleSpec | None:
        is_of_kernel = f"{name}.".startswith(("IPython.", "google.colab."))
        return ModuleSpec(name, self, is_package=True) if is_of_kernel else None

    def exec_module(self, module: ModuleType) -> None:
        vars(module)["__getattr__"] = ANSWER.__getattr__


def run(tree: ast.Module, file: str, names: Json, sdk: InertSdk) -> None:
    # Not a loader's `exec_module`, whose frames have no file: see start.py.
    flags = ast.PyCF_ALLOW_TOP_LEVEL_AWAIT if "get_ipython" in names else 0
    with sdk.forgiving_results():
        result = eval(compile(tree, file, "exec", flags, dont_inherit=True), names)
        if inspect.iscoroutine(result):
            import asyncio

            asyncio.run(result)


def find_module(name: str) -> tuple[Path, str]:
    """The file and the name of what `python -m` would run. A package without `__main__` stands for itself."""
    sys.path.insert(0, os.getcwd())
    try:
        spec = importlib.util.find_spec(name) if all(name.split(".")) else None
    except ModuleNotFoundError as error:
        # A package above it may itself import what is missing.
        if not f"{name}.".startswith(f"{error.name}."):
            raise
        spec = None
    if spec and spec.submodule_search_locations is not None:
        spec = importlib.util.find_spec(f"{name}.__main__") or spec
    if spec is None or not str(spec.origin).endswith(".py"):
        raise Refused("names no module; run kfpod in the folder that holds the package, or install it")
    return Path(str(spec.origin)), spec.name


def load_notebook(path: Path, sdk: InertSdk) -> Loaded:
    trees = {file: ast.parse(source, file) for file, source in read_cells(path).items()}
    sys.path[:0] = [str(path.parent), os.getcwd()]
    sys.meta_path.insert(0, KernelModules())
    sys.modules["__notebook__"] = module = ModuleType("__notebook__")
    vars(module).update(get_ipython=ANSWER, display=ANSWER)
    for file, tree in trees.items():
        run(tree, file, vars(module), sdk)
    return Loaded(vars(module), trees)


def name_on_path(path: Path, tree: ast.Module) -> str:
    """Makes the file's folder searched, as `python FILE` does, and the one above its packages."""
    imports = [node for node in ast.walk(tree) if isinstance(node, (ast.Import, ast.ImportFrom))]
    levels = max((node.level for node in imports if isinstance(node, ast.ImportFrom)), default=0)
    absolute = {
        name.split(".")[0]
        for node in imports
        for name in (
            [own.name for own in node.names] if isinstance(node, ast.Import) else [node.module or ""]
        )
    }
    folders = list(path.parents)
    depth = min(levels, len(folders) - 1)
    # A folder without __init__.py is a package too, if the file imports from one that is above it.
    for index, folder in enumerate(folders[:-1]):
        if (folder / "__init__.py").is_file() and (
            index == depth or (index > depth and folder.name in absolute)
        ):
            depth = index + 1
    name = ".".join(path.with_suffix("").parts[-depth - 1 :])
    sys.path[:0] = [str(path.parent), str(folders[depth]), os.getcwd()]
    if depth and (levels or name.split(".")[0] in absolute):
        # The package may import the file, so it comes first, as with `python -m`.
        sys.path.insert(0, str(folders[depth]))
        importlib.import_module(
            name.removesuffix(".__init__") if path.stem == "__init__" else name.rpartition(".")[0]
        )
    return name.removesuffix(".__init__")


def load_file(path: Path, name: str | None, sdk: InertSdk) -> Loaded:
    tree = ast.parse(path.read_bytes(), str(path))
    name = name or name_on_path(path, tree)
    module = sys.modules.get(name)
    if module is None or getattr(module, "__file__", None) != str(path):
        name = f"{name}_" if module else name
        spec = importlib.util.spec_from_file_location(name, path)
        if spec is None:
            raise Refused("is no Python module")
        sys.modules[name] = module = importlib.util.module_from_spec(spec)
        run(tree, str(path), vars(module), sdk)
    return Loaded(vars(module), {str(path): tree})
