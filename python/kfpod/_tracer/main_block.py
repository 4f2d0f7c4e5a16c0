"""Tells whether a `__main__` block does nothing but build, compile and submit pipelines."""

from __future__ import annotations

import ast
import builtins
import inspect
import os
import textwrap
from types import ModuleType
from typing import Any

from .definitions import FUNCTIONS, decorator_names, pipelines_in, returns_value
from .inert import ANSWER, PIPELINES, Answer
from .places import Json

# What a block may import, and use all of. The SDK's ways out are inert.
HARMLESS_MODULES = (
    "kfp",
    "kfp_server_api",
    "argparse",
    "datetime",
    "uuid",
    "genericpath",
    "posixpath",
    "ntpath",
)
HARMLESS_IMPORTS = (*HARMLESS_MODULES, "os", "sys", "json", "time", "pathlib", "logging", "google", "kfpod")
HARMLESS_CALLS = {
    "builtins": "print str int float bool list dict tuple set len range zip enumerate sorted SystemExit",
    "kfpod": "compile",
    "os": "getenv getcwd",
    "sys": "exit",
    "json": "dumps loads",
    "time": "time strftime",
    "pathlib": "Path",
    "logging": "basicConfig getLogger debug info warning error",
}
# Methods of text, dicts, paths and loggers.
HARMLESS_METHODS = (
    "format join split rsplit strip rstrip lower upper removesuffix items keys values "
    "with_suffix with_name resolve absolute as_posix debug info warning error"
)
# Where a component of the SDK's leads back to the user's code.
USERS_FUNCTIONS = ("python_func", "pipeline_func", "execute")
HANDOVERS = (
    "compile",
    "create_run_from_pipeline_func",
    "create_run_from_pipeline_package",
    "upload_pipeline_from_pipeline_func",
)
# The value of an expression that only running it would tell.
UNKNOWN = object()


def main_blocks(tree: ast.Module) -> list[ast.If]:
    tests = ("__name__ == '__main__'", "'__main__' == __name__")
    return [node for node in tree.body if isinstance(node, ast.If) and ast.unparse(node.test) in tests]


def handed_over(node: ast.AST) -> ast.expr | None:
    """The pipeline, if this is a call that compiles or submits one."""
    if not isinstance(node, ast.Call) or not isinstance(node.func, ast.Attribute):
        return None
    if node.func.attr not in HANDOVERS or ast.unparse(node.func.value) == "re":
        return None
    return next(iter([*node.args, *(own.value for own in node.keywords if own.arg in PIPELINES)]), None)


class SideEffect(Exception):
    """Code that may do something else."""

    def __init__(self, node: ast.AST) -> None:
        super().__init__(ast.unparse(node).splitlines()[0].rstrip(":"))


class BlockChecker:
    """Follows statements without running them, and raises `SideEffect` for what is not known to be harmless.

    A function of the user's is followed too, unless it only serves to build a pipeline.
    """

    def __init__(self, names: Json, followed: tuple[Any, ...] = ()) -> None:
        self.names, self.followed = {**vars(builtins), **names}, followed

    def check(self, node: ast.AST) -> Any:
        """Returns an expression's value where it is known. `ANSWER` is anything of a harmless module."""
        if isinstance(node, ast.Name):
            return self.names.get(node.id, UNKNOWN)
        if isinstance(node, ast.Call):
            return self.call(node)
        if isinstance(node, ast.Attribute):
            owner = self.check(node.value)
            if isinstance(owner, ModuleType):
                return getattr(owner, node.attr, UNKNOWN)
            return ANSWER if is_harmless(owner) and node.attr not in USERS_FUNCTIONS else UNKNOWN
        if isinstance(node, (ast.Import, ast.ImportFrom)):
            modules = (
                [node.module or ""] if isinstance(node, ast.ImportFrom) else [a.name for a in node.names]
            )
            if getattr(node, "level", 0) or any(own.split(".")[0] not in HARMLESS_IMPORTS for own in modules):
                raise SideEffect(node)
            exec(ast.unparse(node), self.names)
        elif isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
            value = self.check(node.value)
            for target in node.targets if isinstance(node, ast.Assign) else [node.target]:
                self.check(target)
                if isinstance(target, ast.Name):
                    self.names[target.id] = value
        elif isinstance(node, FUNCTIONS):
            # The body of a pipeline or a component is the SDK's to run. Any other runs only if it is called.
            if not all(is_harmless(self.check(decorator)) for decorator in node.decorator_list):
                raise SideEffect(node)
            self.check(node.args)
            self.names[node.name] = ANSWER if node.decorator_list else UNKNOWN
        elif isinstance(node, (ast.While, ast.With, ast.ClassDef, ast.Delete)):
            raise SideEffect(node)
        else:
            for child in ast.iter_child_nodes(node):
                self.check(child)
        return UNKNOWN

    def call(self, node: ast.Call) -> Any:
        function, pipeline = self.check(node.func), handed_over(node)
        for argument in [*node.args, *(keyword.value for keyword in node.keywords)]:
            if argument is not pipeline:
                self.check(argument)
            elif isinstance(argument, ast.Call):
                # What is called to get the pipeline is a factory.
                for given in [*argument.args, *argument.keywords]:
                    self.check(given)
        if is_harmless(function):
            # Parsed arguments can be anything, such as paths.
            return UNKNOWN if ast.unparse(node.func).endswith("_args") else ANSWER
        if isinstance(node.func, ast.Attribute):
            owner, method = self.check(node.func.value), node.func.attr
            if isinstance(owner, ModuleType):
                if method in HARMLESS_CALLS.get(owner.__name__, "").split():
                    return UNKNOWN
            # With one argument, `replace` renames a file. On what is not known, `get` may be a request.
            elif (
                method in HARMLESS_METHODS.split()
                or (method == "replace" and len(node.args) > 1)
                or (method == "get" and (owner is os.environ or isinstance(owner, dict)))
            ):
                return UNKNOWN
        module = str(getattr(function, "__module__", "")).split(".")[0]
        if getattr(function, "__name__", "") in HARMLESS_CALLS.get(module, "").split():
            return UNKNOWN
        if not self.is_harmless_function(function):
            raise SideEffect(node)
        return UNKNOWN

    def is_harmless_function(self, function: Any) -> bool:
        if not inspect.isfunction(function) or function in self.followed:
            return False
        try:
            [definition] = ast.parse(textwrap.dedent(inspect.getsource(function))).body
        except (OSError, SyntaxError, ValueError):
            return False
        if not isinstance(definition, ast.FunctionDef) or definition.decorator_list:
            return False
        nodes = list(ast.walk(definition))
        is_factory = any(pipelines_in(definition, {"pipeline", *decorator_names([])}))
        if is_factory and returns_value(definition) and not any(map(handed_over, nodes)):
            return True
        parameters = {node.arg: UNKNOWN for node in ast.walk(definition.args) if isinstance(node, ast.arg)}
        inner = BlockChecker({**function.__globals__, **parameters}, (*self.followed, function))
        for statement in definition.body:
            inner.check(statement)
        return True


def is_harmless(value: Any) -> bool:
    owner = value if inspect.isclass(value) or inspect.isroutine(value) else type(value)
    module = str(getattr(owner, "__module__", ""))
    is_vertex_job = module.startswith("google.cloud.aiplatform") and owner.__name__.startswith("PipelineJob")
    return isinstance(value, Answer) or is_vertex_job or module.split(".")[0] in HARMLESS_MODULES
