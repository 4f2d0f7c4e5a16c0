"""Imports a user's Python, and chooses its pipelines."""

from __future__ import annotations

import ast
import inspect
import os
import sys
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from .compiling import trace
from .definitions import FUNCTIONS, decorator_names, needs_arguments, pipelines_in, returns_value
from .inert import InertSdk
from .loading import Loaded, find_module, load_file, load_notebook, run
from .main_block import BlockChecker, SideEffect, handed_over, main_blocks
from .places import Json, Place, Refused, failure, is_component, is_library, is_pipeline
from .recorder import Recorder


class Search:
    """Finds the pipelines of code that has been imported, and runs more of it where that is needed."""

    def __init__(self, loaded: Loaded, recorder: Recorder, sdk: InertSdk, argument: str) -> None:
        self.names, self.trees = loaded
        self.recorder, self.sdk, self.argument = recorder, sdk, argument
        self.blocks = [(file, block) for file, tree in self.trees.items() for block in main_blocks(tree)]
        # Why the `__main__` block was not run to its end.
        self.obstacle = ""

    def own_pipelines(self) -> list[Any]:
        """Those that the file's own statements create, or compile or submit."""
        created = [own.pipeline for own in self.recorder.creations if own.module in self.trees]
        return created + [handover.pipeline for handover in self.sdk.handovers]

    def imported_pipelines(self) -> list[Any]:
        return [value for value in self.names.values() if is_pipeline(value)]

    def components(self) -> list[Any]:
        def is_imported(value: Any) -> bool:
            home = getattr(getattr(value, "python_func", None), "__globals__", None)
            home = home or getattr(getattr(value, "pipeline_func", None), "__globals__", self.names)
            return home is not self.names and any(own is value for own in home.values())

        return [value for value in self.names.values() if is_component(value) and not is_imported(value)]

    def all(self) -> Json:
        if self.unreached() or not any(map(is_pipeline, self.own_pipelines())):
            self.run_main()
        own = self.own_pipelines()
        if not any(map(is_pipeline, own)):
            own += self.imported_pipelines()
        if not own and not self.unreached():
            # A module of the user's can keep its pipelines in a dict or a class.
            kept = [own.pipeline for own in self.recorder.creations if not is_library(own.module)]
            own = self.components() or kept
        return self.named(own)

    def one(self, wanted: str) -> Json:
        first, *rest = wanted.split(".")
        value = self.names.get(first)
        for attribute in rest:
            value = getattr(value, attribute, None)
        if is_component(value):
            return {wanted: value}
        if inspect.isroutine(value):
            return self.call(wanted, value)
        known = {**self.named(filter(is_component, self.names.values())), **self.all()}
        match = known.get(wanted) or next((own for own in known.values() if own.name == wanted), None)
        return {wanted: match} if match else {}

    def call(self, name: str, factory: Any) -> Json:
        try:
            inspect.signature(factory).bind()
        except TypeError as error:
            help_ = "name a function that calls it with its arguments, or give them defaults"
            raise Refused(f"cannot call {name}(): {error}; {help_}") from None
        earlier = len(self.sdk.handovers)
        result = factory()
        if is_component(result):
            return {name: result}
        held = (
            result.values()
            if isinstance(result, dict)
            else result
            if isinstance(result, (list, tuple))
            else ()
        )
        handed = [handover.pipeline for handover in self.sdk.handovers[earlier:]]
        if found := self.named([*filter(is_component, held), *handed]):
            return found
        raise Refused(f"{name}() returns {type(result).__name__}, and no pipeline")

    def named(self, pipelines: Iterable[Any]) -> Json:
        """Each once, by its first variable or else by its own name."""
        variables = {id(value): name for name, value in reversed(self.names.items())}
        named: Json = {}
        for key, pipeline in {id(pipeline): pipeline for pipeline in pipelines}.items():
            name = variables.get(key, pipeline.name)
            named[f"{name}#{len(named) + 1}" if name in named else name] = pipeline
        return named

    def run_main(self) -> None:
        try:
            checker = BlockChecker(self.names)
            for statement in (statement for _, block in self.blocks for statement in block.body):
                checker.check(statement)
        except SideEffect as effect:
            self.obstacle = f"does more than compile and submit (`{effect}`)"
            return
        for file, block in self.blocks:
            try:
                run(ast.Module(block.body, []), file, self.names, self.sdk)
            except SystemExit as end:
                self.obstacle = f"exits with {end.code!r}" if end.code else ""

    def unreached(self) -> list[Json]:
        """The pipelines that the code defines and that nothing has created, each with the way to name it."""
        spellings, found = decorator_names(list(self.trees.values())), []
        running = {place for creation in self.recorder.creations for place in creation.stack}
        for file, tree in self.trees.items():
            for name, lines, scopes in pipelines_in(tree, spellings):
                if any((file, line) in running for line in lines):
                    continue
                advice, factory = "return it from a function at the top level, and name that", "NAME"
                if scopes and isinstance(outer := scopes[0], FUNCTIONS) and outer.name in self.names:
                    if needs_arguments(outer):
                        advice = f"name a function without arguments that returns {outer.name}(…)"
                    elif returns_value(outer) or any(map(handed_over, ast.walk(outer))):
                        advice, factory = "name the function that builds it", outer.name
                advice += f", as in {self.argument}:{factory}"
                cause = f"the import does not create the pipeline `{name}`"
                found.append(self.not_checked(cause, advice, Place(file, lines[0])))
        return found

    def unreached_in_main(self) -> list[Json]:
        """What a block that was not run compiles or submits, if that is not at hand."""
        advice = f"name a function without arguments that returns it, as in {self.argument}:NAME"
        return [
            self.not_checked("the import does not create this pipeline", advice, Place(file, given.lineno))
            for file, block in (self.blocks if self.obstacle else [])
            for given in filter(None, map(handed_over, ast.walk(block)))
            if not isinstance(given, ast.Constant) and not is_component(self.names.get(ast.unparse(given)))
        ][:1]

    def not_checked(self, cause: str, advice: str, place: Place) -> Json:
        if self.obstacle:
            cause += f", and the `__main__` block {self.obstacle}"
        return {"message": f"{cause}; {advice}", "place": place.to_json()}


def trace_request(request: Json) -> Json:
    try:
        import kfp.dsl.graph_component  # noqa: F401
    except Exception as error:
        return {"missingSdk": f"{type(error).__name__}: {error}"}
    path, wanted, recorder = Path(os.path.abspath(request["path"])), request["wanted"], Recorder()
    sys.argv, sys.dont_write_bytecode = [str(path)], True
    try:
        with InertSdk() as sdk, recorder.watching():
            name = None
            if request["module"] is not None:
                path, name = find_module(request["module"])
            loaded = (
                load_notebook(path, sdk) if path.suffix.lower() == ".ipynb" else load_file(path, name, sdk)
            )
            search = Search(loaded, recorder, sdk, request["argument"])
            chosen = search.one(wanted) if wanted else search.all()
    except Refused as error:
        return {"refused": str(error)}
    except (Exception, SystemExit) as error:
        return {"error": failure(error, Place(str(path), 1))}
    if wanted:
        others = search.named(search.own_pipelines() or search.imported_pipelines() or search.components())
        return trace(recorder, chosen, sdk.handovers) if chosen else {"others": list(others)}
    unreached = search.unreached()
    if not unreached and not any(map(is_pipeline, chosen.values())):
        unreached = search.unreached_in_main()
    # A pipeline that the file only imports is checked too, but is not the one that `render` means.
    every = search.named([*chosen.values(), *search.imported_pipelines()])
    traced = trace(recorder, every, sdk.handovers)
    if "error" in traced:
        return traced
    pipelines = [
        {**own, "isInner": own["isInner"] or own["name"] not in chosen}
        for own in traced["pipelines"]
        if own["name"] in chosen or not own["isInner"]
    ]
    if unreached:
        return {"incomplete": {"pipelines": pipelines, "unreached": unreached}}
    return {"pipelines": pipelines} if pipelines else {"others": []}
