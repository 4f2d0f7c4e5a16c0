"""Finds the pipelines that source code defines, whether or not that code runs."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import NamedTuple, Union

Function = Union[ast.FunctionDef, ast.AsyncFunctionDef]
FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


class PipelineDefinition(NamedTuple):
    """A use of `dsl.pipeline`. One of `lines` is running when the pipeline is created."""

    name: str
    lines: range
    # The functions and classes around it, from the outermost.
    scopes: tuple[Function | ast.ClassDef, ...]


def decorator_names(trees: list[ast.Module]) -> set[str]:
    """The ways in which this code can spell `dsl.pipeline`."""
    imported = {"dsl": "kfp.dsl", "kfp": "kfp"}
    for node in (node for tree in trees for node in ast.walk(tree)):
        if isinstance(node, ast.Import):
            imported.update({alias.asname: alias.name for alias in node.names if alias.asname})
        elif isinstance(node, ast.ImportFrom):
            for alias in node.names:
                name = "pipeline" if alias.name == "*" and node.module == "kfp.dsl" else alias.name
                imported[alias.asname or name] = f"{node.module}.{name}"
    return {
        local + full.removeprefix(meant)
        for local, meant in imported.items()
        for full in ("kfp.dsl.pipeline", "kfp.v2.dsl.pipeline")
        if f"{full}.".startswith(f"{meant}.")
    }


def pipelines_in(
    node: ast.AST, spellings: set[str], scopes: tuple[Function | ast.ClassDef, ...] = ()
) -> Iterator[PipelineDefinition]:
    def is_decorator(expression: ast.expr) -> bool:
        called = expression.func if isinstance(expression, ast.Call) else expression
        return isinstance(called, (ast.Name, ast.Attribute)) and ast.unparse(called) in spellings

    if isinstance(node, FUNCTIONS) and any(map(is_decorator, node.decorator_list)):
        yield PipelineDefinition(node.name, range(node.decorator_list[0].lineno, node.lineno + 1), scopes)
        return
    if isinstance(node, ast.Call) and node.args and is_decorator(node.func):
        lines = range(node.lineno, (node.end_lineno or node.lineno) + 1)
        yield PipelineDefinition(ast.unparse(node.args[0]), lines, scopes)
    if isinstance(node, (*FUNCTIONS, ast.ClassDef)):
        scopes = (*scopes, node)
    for child in ast.iter_child_nodes(node):
        yield from pipelines_in(child, spellings, scopes)


def needs_arguments(function: Function) -> bool:
    given = function.args
    return len(given.posonlyargs + given.args) > len(given.defaults) or None in given.kw_defaults


def returns_value(node: ast.AST) -> bool:
    """Whether the function has a `return` of its own with a value."""
    inner = (child for child in ast.iter_child_nodes(node) if not isinstance(child, FUNCTIONS))
    return (isinstance(node, ast.Return) and node.value is not None) or any(map(returns_value, inner))
