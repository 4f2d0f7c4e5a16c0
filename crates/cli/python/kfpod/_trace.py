"""Compiles pipelines with the user's own SDK, and records which line of Python wrote each field.

The `kfpod` binary holds a copy of this file and runs it as a script, so it imports nothing of its
package. The result is the JSON that `kfpod_check::Trace` reads.
"""

from __future__ import annotations

import ast
import contextlib
import copy
import functools
import importlib.util
import itertools
import json
import linecache
import os
import sys
import sysconfig
import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from pathlib import Path
from types import CodeType, FrameType
from typing import Any, NamedTuple

# The steps of a field's path in the compiled file.
Field = tuple[Any, ...]
Json = dict[str, Any]

# The fields that each method of a task writes, under `container` or under the task itself.
METHODS: dict[str, list[str]] = {
    "set_cpu_limit": ["container.resources.resourceCpuLimit", "container.resources.cpuLimit"],
    "set_cpu_request": ["container.resources.resourceCpuRequest", "container.resources.cpuRequest"],
    "set_memory_limit": ["container.resources.resourceMemoryLimit", "container.resources.memoryLimit"],
    "set_memory_request": ["container.resources.resourceMemoryRequest", "container.resources.memoryRequest"],
    "set_accelerator_type": [
        "container.resources.accelerator.resourceType",
        "container.resources.accelerator.type",
    ],
    "set_accelerator_limit": [
        "container.resources.accelerator.resourceCount",
        "container.resources.accelerator.count",
    ],
    "set_container_image": ["container.image"],
    "set_env_variable": ["container.env"],
    "set_retry": ["retryPolicy"],
    "set_display_name": ["taskInfo"],
    "set_caching_options": ["cachingOptions"],
    "ignore_upstream_failure": ["triggerPolicy"],
}
ANNOTATIONS = ("podMetadata", "annotations")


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
        return {"file": shown, "line": self.line, "text": text, "start": start, "end": end}


@functools.cache
def is_of_sdk(file: str) -> bool:
    modules = [sys.modules.get(name) for name in ("kfp", "kfpod")]
    folders = [os.path.join(folder, "") for module in modules for folder in getattr(module, "__path__", [])]
    return file.startswith((*folders, __file__, "<frozen"))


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


@dataclass
class Record:
    """What is known of a task, or of a loop, a branch or an exit handler."""

    creation: Place
    component: Any = None
    fields: dict[Field, Place] = field(default_factory=dict)
    settings: dict[Field, Place] = field(default_factory=dict)
    dropped: list[tuple[Place, str]] = field(default_factory=list)


class PlatformConfig(dict[str, Any]):
    """Each function of `kfp.kubernetes` ends by assigning the task's whole config to this."""

    record: Record

    def __setitem__(self, platform: str, config: Any) -> None:
        if platform == "kubernetes":
            self.compare((), self.get(platform, {}), config)
        super().__setitem__(platform, config)

    def __deepcopy__(self, memo: Any) -> Json:
        return copy.deepcopy(dict(self))

    def note(self, setting: Field) -> None:
        self.record.settings[setting] = caller()

    def compare(self, path: Field, old: Any, new: Any) -> None:
        if old == new:
            return
        if isinstance(new, dict) and new:
            for key, value in new.items():
                self.compare((*path, key), (old or {}).get(key), value)
        elif isinstance(new, list):
            self.compare_items(path, old or [], new)
        elif old is not None and path[:-1] == ANNOTATIONS and path[-1].startswith("kfpod/"):
            # Several calls share the annotation, and each notes its own part.
            self.record.settings.pop(path, None)
        else:
            self.note(path)

    def compare_items(self, path: Field, old: list[Any], new: list[Any]) -> None:
        earlier = [(item, self.record.settings.pop((*path, index), None)) for index, item in enumerate(old)]
        for index, item in enumerate(new):
            kept = next((entry for entry in earlier if entry[0] == item), None)
            if kept is not None:
                earlier.remove(kept)
            self.record.settings[(*path, index)] = (kept and kept[1]) or caller()
        for _, place in earlier:
            self.record.dropped.append((place or caller(), "replaced"))
        for frame in frames() if path == ("tolerations",) else ():
            given = (
                frame.f_locals.get("toleration") if frame.f_code.co_name == "_add_dict_toleration" else None
            )
            if given and "tolerationSeconds" in given and "tolerationSeconds" not in new[-1]:
                self.record.dropped.append((caller(), "toleration-seconds"))


class Recorder:
    """Watches the SDK build pipelines. Each entry holds its object, so that no id is used twice."""

    def __init__(self) -> None:
        self.records: dict[int, tuple[Any, Record]] = {}
        self.graphs: dict[int, tuple[Any, Any]] = {}
        self.last_graph: Any = None

    @contextlib.contextmanager
    def watching(self) -> Iterator[None]:
        from kfp.dsl import base_component, graph_component, pipeline_context, pipeline_task, tasks_group

        hooks: list[tuple[type, str, Callable[[Any, Any, list[Any]], None]]] = [
            (pipeline_task.PipelineTask, "__init__", self.on_task),
            (tasks_group.TasksGroup, "__enter__", self.on_group),
            (base_component.BaseComponent, "__call__", self.on_call),
            (pipeline_context.Pipeline, "__exit__", self.on_graph),
            (graph_component.GraphComponent, "__init__", self.on_pipeline),
            *(
                (pipeline_task.PipelineTask, name, functools.partial(self.on_method, name))
                for name in METHODS
            ),
        ]
        with contextlib.ExitStack() as undo:
            for owner, name, hook in hooks:
                if method := vars(owner).get(name):
                    setattr(owner, name, followed_by(method, hook))
                    undo.callback(setattr, owner, name, method)
            yield

    def record_of(self, part: Any) -> Record | None:
        return self.records.get(id(part), (None, None))[1]

    def on_group(self, group: Any, *_: Any) -> None:
        self.records[id(group)] = (group, Record(caller()))

    def on_task(self, task: Any, *_: Any) -> None:
        task.platform_config = PlatformConfig(task.platform_config)
        task.platform_config.record = Record(caller())
        self.records[id(task)] = (task, task.platform_config.record)

    def on_call(self, component: Any, task: Any, _: Any) -> None:
        if record := self.record_of(task):
            record.component = component

    def on_graph(self, graph: Any, *_: Any) -> None:
        self.last_graph = graph

    def on_pipeline(self, pipeline: Any, *_: Any) -> None:
        self.graphs[id(pipeline)] = (pipeline, self.last_graph)

    def on_method(self, name: str, task: Any, _: Any, arguments: list[Any]) -> None:
        record, variables = self.record_of(task), getattr(task.container_spec, "env", None) or {}
        for written in METHODS[name] if record else ():
            path: Field = tuple(written.split("."))
            if name == "set_env_variable":
                path += tuple(index for index, own in enumerate(variables) if own == arguments[0])
            if record and path[-1] != "env":
                record.fields[path] = caller()

    def graph_of(self, pipeline: Any) -> Any:
        """Its tasks and groups. One that was built unwatched is built again, which has to give the same."""
        if id(pipeline) not in self.graphs and hasattr(pipeline, "pipeline_func") and is_pipeline(pipeline):
            graph = None
            options = {name: value for name, value in vars(pipeline).items() if name == "pipeline_config"}
            with contextlib.suppress(Exception), self.watching():
                again = type(pipeline)(
                    copy.deepcopy(pipeline.component_spec), pipeline.pipeline_func, **options
                )
                graph = self.last_graph if contents(again) == contents(pipeline) else None
            self.graphs[id(pipeline)] = (pipeline, graph)
        return self.graphs.get(id(pipeline), (None, None))[1]


def followed_by(
    method: Callable[..., Any], hook: Callable[[Any, Any, list[Any]], None]
) -> Callable[..., Any]:
    @functools.wraps(method)
    def wrapper(self: Any, /, *arguments: Any, **named: Any) -> Any:
        result = method(self, *arguments, **named)
        hook(self, result, [*arguments, named.get("name")])
        return result

    return wrapper


def is_pipeline(value: Any) -> bool:
    return any(kind.__name__ == "GraphComponent" for kind in type(value).__mro__)


def contents(pipeline: Any) -> tuple[Any, ...]:
    spec = pipeline.pipeline_spec
    return spec.root, dict(spec.components), spec.deployment_spec, pipeline.platform_spec


class SourceMap:
    """Follows the compiled DAGs and the recorded graphs side by side."""

    def __init__(self, recorder: Recorder, pipeline: Any) -> None:
        from google.protobuf.json_format import MessageToDict

        self.recorder, self.spec = recorder, pipeline.pipeline_spec
        platform = MessageToDict(pipeline.platform_spec).get("platforms", {}).get("kubernetes", {})
        self.configs = platform.get("deploymentSpec", {}).get("executors", {})
        # Each field's place, and the creation of its task. None where two tasks claim the field.
        self.places: dict[Field, tuple[Place, Place | None] | None] = {}
        self.dropped: list[Json] = []
        self.inner_pipelines: list[Any] = []
        if definition := definition_of(pipeline):
            self.add((), definition.name)
            self.add(("pipelineInfo",), definition.decorator)
            self.add(("platforms", "kubernetes", "pipelineConfig"), definition.decorator)
            self.add_parameters(("root",), definition, None)
        self.add_dag(("root",), self.spec.root, parts_of(recorder.graph_of(pipeline)), "")

    def add(self, path: Field, place: Place, task: Place | None = None) -> None:
        if self.places.setdefault(path, (place, task)) != (place, task):
            self.places[path] = None

    def add_parameters(self, component: Field, definition: Definition, task: Place | None) -> None:
        for name, place in definition.parameters.items():
            self.add((*component, "inputDefinitions", "parameters", name), place, task)

    def add_dag(self, path: Field, dag: Any, parts: Json, prefix: str) -> None:
        for name, task in dag.dag.tasks.items():
            callee, part = task.component_ref.name, parts.get(name)
            record, component = self.recorder.record_of(part), self.spec.components.get(callee)
            if component is None:
                continue
            inner_parts = parts
            if record:
                self.add_task((*path, "dag", "tasks", name), ("components", callee), record)
                if component.executor_label:
                    self.add_executor(component.executor_label, part, record)
                self.add_dropped(prefix + name, part, record)
                if is_pipeline(record.component):
                    self.inner_pipelines.append(record.component)
                    inner_parts = parts_of(self.recorder.graph_of(record.component))
                elif hasattr(part, "platform_config"):
                    inner_parts = {}
            self.add_dag(("components", callee), component, inner_parts, f"{prefix}{name}/")

    def add_task(self, task: Field, component: Field, record: Record) -> None:
        self.add(task, record.creation)
        self.add(component, record.creation)
        if definition := definition_of(record.component):
            self.add_parameters(component, definition, record.creation)
        for path, place in record.fields.items():
            if path[0] != "container":
                self.add((*task, *path), place, record.creation)

    def add_executor(self, label: str, task: Any, record: Record) -> None:
        executor = ("deploymentSpec", "executors", label)
        fields = dict(record.fields)
        if definition := definition_of(record.component):
            fields.setdefault(("container", "image"), definition.decorator)
            fields.update({("container", "command"): definition.name, ("container", "args"): definition.name})
        self.add(executor, record.creation)
        for path, place in fields.items():
            if path[0] == "container":
                self.add((*executor, *path), place, record.creation)
        config = ("platforms", "kubernetes", *executor)
        self.add(config, record.creation)
        # Where inner pipelines share a label, the SDK can give one task's config to another.
        if sizes(self.configs.get(label, {})) == sizes(task.platform_config.get("kubernetes", {})):
            for path, place in record.settings.items():
                self.add((*config, *path), place, record.creation)

    def add_dropped(self, path: str, task: Any, record: Record) -> None:
        dropped = record.dropped
        if getattr(task, "importer_spec", None):
            dropped = [(place, "importer") for place in dict.fromkeys(record.settings.values())]
        for place, cause in dropped:
            places = {"place": place.to_json(), "task": record.creation.to_json()}
            self.dropped.append({"cause": cause, "path": path, **places})

    def fields(self) -> list[Json]:
        return [
            {
                "path": list(map(str, path)),
                "place": found[0].to_json(),
                "task": found[1] and found[1].to_json(),
            }
            for path, found in self.places.items()
            if found
        ]


def parts_of(graph: Any) -> Json:
    """A pipeline's tasks and groups, by their names."""
    parts, groups = dict(graph.tasks if graph else {}), list(graph.groups if graph else [])
    for group in groups:
        parts[getattr(group, "name", "")] = group
        groups.extend(group.groups)
    return parts


def sizes(config: Json) -> Json:
    return {key: len(value) if isinstance(value, (list, dict)) else value for key, value in config.items()}


def trace(recorder: Recorder, pipelines: Json) -> Json:
    """Compiles each of the pipelines or components, which are given by their names."""
    from kfp.compiler import Compiler

    maps = {name: SourceMap(recorder, pipeline) for name, pipeline in pipelines.items()}
    inner = {id(pipeline) for source_map in maps.values() for pipeline in source_map.inner_pipelines}
    traced = []
    for name, pipeline in pipelines.items():
        with tempfile.TemporaryDirectory() as folder:
            compiled = Path(folder, "pipeline.yaml")
            try:
                Compiler().compile(pipeline, str(compiled))
            except Exception as error:
                definition = definition_of(pipeline)
                return {"error": failure(error, definition.name if definition else Place(name, 1))}
            text = compiled.read_text(encoding="utf-8")
        source_map = {"fields": maps[name].fields(), "dropped": maps[name].dropped}
        traced.append({"name": name, "isInner": id(pipeline) in inner, "text": text, "sourceMap": source_map})
    return {"pipelines": traced}


def failure(error: BaseException, fallback: Place) -> Json:
    """An exception, at the last line of the user's own code that it passed."""
    libraries = tuple(sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib"))
    place, step, message = fallback, error.__traceback__, str(error)
    while step:
        code = step.tb_frame.f_code
        is_library = is_of_sdk(code.co_filename) or code.co_filename.startswith((*libraries, "<"))
        if code.co_filename == fallback.file or not is_library:
            place = place_at(code, step.tb_lineno, step.tb_lasti)
        step = step.tb_next
    if isinstance(error, SyntaxError) and error.filename and os.path.isfile(error.filename):
        place, message = Place(error.filename, error.lineno or 1), error.msg
    return {"message": f"{type(error).__name__}: {message}", "place": place.to_json()}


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
    # Not the loader's `exec_module`, whose frames have no file: see `START` in python.rs.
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
        with recorder.watching():
            names = import_file(path)
    except (Exception, SystemExit) as error:
        return {"error": failure(error, Place(str(path), 1))}
    chosen = choose(names, wanted)
    return trace(recorder, chosen) if chosen else {"others": list(choose(names, ""))}


def main() -> None:
    # What the file prints, also from a child process, goes to standard error.
    with os.fdopen(os.dup(1), "w", encoding="utf-8") as result:
        os.dup2(2, 1)
        json.dump(trace_file(Path(os.path.abspath(sys.argv[1])), sys.argv[2]), result)
    sys.stdout.flush()
    sys.stderr.flush()
    # A thread that the file started is not waited for.
    os._exit(0)


if __name__ == "__main__":
    main()
