"""Lines of the user's own Python."""

from __future__ import annotations

import ast
import contextlib
import functools
import itertools
import linecache
import os
import re
import sys
import sysconfig
from collections.abc import Iterator
from types import CodeType, FrameType
from typing import Any, NamedTuple

Json = dict[str, Any]


# Between a notebook's path and a cell's number, in the file name of that cell's code.
CELL = "#cell"
# What the SDK 2 no longer has.
FIRST_SDK = re.compile(
    r"\b(ContainerOp|ResourceOp|VolumeOp|PipelineVolume|PipelineParam|PipelineConf|get_pipeline_conf"
    r"|create_component_from_func(_v2)?|func_to_container_op|ComponentStore|RUN_ID_PLACEHOLDER"
    r"|kfp\.(onprem|gcp|aws|azure|containers|notebook))\b"
    r"|'(onprem|gcp|aws|azure)' from 'kfp'"
    r"|'kfp\.components'.*'(In|Out)put\w+'|'(In|Out)put\w+' from 'kfp\.components'"
)


class Refused(Exception):
    """The argument names nothing that can be imported or called."""


def cell_file(notebook: os.PathLike[str], number: int) -> str:
    return f"{os.fspath(notebook)}{CELL}{number}"


class Place(NamedTuple):
    """Columns count UTF-8 bytes from 0, as Python's do. Without them the whole line is meant."""

    file: str
    line: int
    start: int | None = None
    end: int | None = None

    def to_json(self) -> Json:
        text = linecache.getline(self.file, self.line).rstrip("\r\n")
        shown = self.file.removeprefix(os.path.join(os.getcwd(), ""))
        start = len(text.encode()) - len(text.lstrip().encode()) if self.start is None else self.start
        end = len(text.encode()) if self.end is None else self.end
        place: Json = {"file": shown, "line": self.line, "text": text, "start": start, "end": end}
        notebook, _, cell = shown.rpartition(CELL)
        return {**place, "file": notebook, "cell": int(cell)} if notebook and cell.isdigit() else place


@functools.cache
def is_of_sdk(file: str) -> bool:
    modules = [sys.modules.get(name) for name in ("kfp", "kfpod")]
    folders = [os.path.join(folder, "") for module in modules for folder in getattr(module, "__path__", [])]
    return file.startswith((*folders, os.path.dirname(__file__), "<frozen"))


@functools.cache
def positions(code: CodeType) -> list[tuple[Any, ...]]:
    # Python has columns from 3.11.
    return list(getattr(code, "co_positions", list)())


def place_at(code: CodeType, line: int, instruction: int) -> Place:
    for first, last, start, end in positions(code)[instruction // 2 : instruction // 2 + 1]:
        if first == line:
            return Place(code.co_filename, line, start, end if last == line else None)
    return Place(code.co_filename, line)


def frames() -> Iterator[FrameType]:
    frame: FrameType | None = sys._getframe()
    while frame:
        yield frame
        frame = frame.f_back


def caller() -> Place:
    """The line that called into the SDK."""
    frame = next(frame for frame in frames() if not is_of_sdk(frame.f_code.co_filename))
    return place_at(frame.f_code, frame.f_lineno, frame.f_lasti)


@functools.cache
def functions_in(file: str) -> dict[int, ast.FunctionDef]:
    """By their first line, which is that of the first decorator."""
    with contextlib.suppress(SyntaxError, ValueError):
        nodes = ast.walk(ast.parse("".join(linecache.getlines(file))))
        functions = (node for node in nodes if isinstance(node, ast.FunctionDef))
        return {
            min((line.lineno for line in node.decorator_list), default=node.lineno): node
            for node in functions
        }
    return {}


class Definition(NamedTuple):
    """The function of a pipeline or a component."""

    decorator: Place
    name: Place
    parameters: dict[str, Place]


def definition_of(component: Any) -> Definition | None:
    function = getattr(component, "python_func", None) or getattr(component, "pipeline_func", None)
    code = getattr(function, "__code__", None)
    if code is None or is_of_sdk(code.co_filename):
        return None
    file, decorator = code.co_filename, Place(code.co_filename, code.co_firstlineno)
    node = functions_in(file).get(code.co_firstlineno)
    if node is None:
        return Definition(decorator, decorator, {})
    parameters = {}
    defaults = itertools.zip_longest(reversed(node.args.args), reversed(node.args.defaults))
    for argument, default in defaults:
        last = default or argument
        end = last.end_col_offset if last.end_lineno == argument.lineno else None
        parameters[argument.arg] = Place(file, argument.lineno, argument.col_offset, end)
    return Definition(decorator, Place(file, node.lineno), parameters)


def is_library(file: str) -> bool:
    libraries = (sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    return is_of_sdk(file) or file.startswith((*libraries, "<"))


def failure(error: BaseException, fallback: Place) -> Json:
    """An exception, at the last line of the user's own code that it passed."""
    place, step, message = fallback, error.__traceback__, str(error)
    while step:
        code = step.tb_frame.f_code
        if code.co_filename == fallback.file or not is_library(code.co_filename):
            place = place_at(code, step.tb_lineno, step.tb_lasti)
        step = step.tb_next
    if (
        isinstance(error, SyntaxError)
        and error.filename
        and (CELL in error.filename or os.path.isfile(error.filename))
    ):
        place, message = Place(error.filename, error.lineno or 1), error.msg
    is_for_v1 = isinstance(error, (ImportError, AttributeError)) and bool(FIRST_SDK.search(message))
    return {"message": f"{type(error).__name__}: {message}", "place": place.to_json(), "isForV1": is_for_v1}


def is_pipeline(value: Any) -> bool:
    return any(kind.__name__ == "GraphComponent" for kind in type(value).__mro__)


def is_component(value: Any) -> bool:
    """A pipeline is one too."""
    return any(kind.__name__ == "BaseComponent" for kind in type(value).__mro__)
