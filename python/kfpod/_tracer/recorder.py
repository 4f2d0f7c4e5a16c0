"""Watches the SDK build pipelines."""

from __future__ import annotations

import contextlib
import copy
import functools
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

from .inert import InertSdk
from .places import Json, Place, caller, frames, is_pipeline

# The steps of a field's path in the compiled file.
Field = tuple[Any, ...]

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


@dataclass
class Record:
    """What is known of a task, or of a loop, a branch or an exit handler."""

    creation: Place
    component: Any = None
    fields: dict[Field, Place] = field(default_factory=dict)
    settings: dict[Field, Place] = field(default_factory=dict)
    dropped: list[tuple[Place, str]] = field(default_factory=list)


@dataclass
class Creation:
    """A pipeline, with the file and the line of each call that led to it, and the file being imported."""

    pipeline: Any
    stack: list[tuple[str, int]]
    module: str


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
        self.creations: list[Creation] = []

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
        if takes_name_of_item(task):
            task.platform_config.record.dropped.append((caller(), "item-name"))

    def on_call(self, component: Any, task: Any, _: Any) -> None:
        if record := self.record_of(task):
            record.component = component

    def on_graph(self, graph: Any, *_: Any) -> None:
        self.last_graph = graph

    def on_pipeline(self, pipeline: Any, *_: Any) -> None:
        self.graphs[id(pipeline)] = (pipeline, self.last_graph)
        stack = [(frame.f_code.co_filename, frame.f_lineno) for frame in frames()]
        modules = (frame.f_code.co_filename for frame in frames() if frame.f_code.co_name == "<module>")
        self.creations.append(Creation(pipeline, stack, next(modules, "")))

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
            with contextlib.suppress(Exception), InertSdk(), self.watching():
                again = type(pipeline)(
                    copy.deepcopy(pipeline.component_spec), pipeline.pipeline_func, **options
                )
                graph = self.last_graph if contents(again) == contents(pipeline) else None
            self.graphs[id(pipeline)] = (pipeline, graph)
        return self.graphs.get(id(pipeline), (None, None))[1]


def takes_name_of_item(task: Any) -> bool:
    """Whether an argument holds `item.name` of a loop around the task, which is the SDK's own attribute."""
    from kfp.dsl.pipeline_context import Pipeline

    groups = getattr(Pipeline.get_default_pipeline(), "groups", [])
    names = [group.loop_argument.name for group in groups if hasattr(group, "loop_argument")]
    # A real field, in an f-string, has the name inside a placeholder.
    texts = [re.sub(r"\{\{.*?\}\}", "", own) for own in task.inputs.values() if isinstance(own, str)]
    return any(name in text for name in names if isinstance(name, str) for text in texts)


def followed_by(
    method: Callable[..., Any], hook: Callable[[Any, Any, list[Any]], None]
) -> Callable[..., Any]:
    @functools.wraps(method)
    def wrapper(self: Any, /, *arguments: Any, **named: Any) -> Any:
        result = method(self, *arguments, **named)
        hook(self, result, [*arguments, named.get("name")])
        return result

    return wrapper


def contents(pipeline: Any) -> tuple[Any, ...]:
    spec = pipeline.pipeline_spec
    return spec.root, dict(spec.components), spec.deployment_spec, pipeline.platform_spec
