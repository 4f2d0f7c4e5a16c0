"""From the fields of a compiled pipeline to the calls that wrote them."""

from __future__ import annotations

import linecache
import re
from typing import Any

from .places import Definition, Json, Place, definition_of, functions_in, is_pipeline
from .recorder import Field, Record, Recorder


class SourceMap:
    """Follows the compiled DAGs and the recorded graphs side by side."""

    def __init__(self, recorder: Recorder, pipeline: Any) -> None:
        from google.protobuf.json_format import MessageToDict

        self.recorder, self.spec = recorder, pipeline.pipeline_spec
        platform = MessageToDict(pipeline.platform_spec).get("platforms", {}).get("kubernetes", {})
        self.configs = platform.get("deploymentSpec", {}).get("executors", {})
        # Each field's place, and the creation of its task. None where two tasks claim the field.
        self.places: dict[Field, tuple[Place, Place | None] | None] = {}
        # For a container's command, the author's functions in it.
        self.functions: dict[Field, Json] = {}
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
            command = getattr(getattr(task, "container_spec", None), "command", None) or [""]
            self.functions[(*executor, "container", "command")] = copied(record.component, str(command[-1]))
            if len(command) > 4 and hasattr(record.component, "python_func"):
                fields[("container", "command", "2")] = definition.decorator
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
                "functions": self.functions.get(path, {}),
            }
            for path, found in self.places.items()
            if found
        ]


def copied(component: Any, source: str) -> Json:
    """The lines of each function that the SDK copied into a component's source, by its name."""
    own, found = getattr(component, "python_func", None), {}
    for name in re.findall(r"^def (\w+)", source, re.MULTILINE):
        function = (
            own if name == getattr(own, "__name__", None) else getattr(own, "__globals__", {}).get(name)
        )
        code = getattr(function, "__code__", None)
        if code and (node := functions_in(code.co_filename).get(code.co_firstlineno)):
            lines = linecache.getlines(code.co_filename)[node.lineno - 1 : node.end_lineno]
            place = Place(code.co_filename, node.lineno).to_json()
            found[name] = {"place": place, "lines": [line.rstrip("\r\n") for line in lines]}
    return found


def parts_of(graph: Any) -> Json:
    """A pipeline's tasks and groups, by their names."""
    parts, groups = dict(graph.tasks if graph else {}), list(graph.groups if graph else [])
    for group in groups:
        parts[getattr(group, "name", "")] = group
        groups.extend(group.groups)
    return parts


def sizes(config: Json) -> Json:
    return {key: len(value) if isinstance(value, (list, dict)) else value for key, value in config.items()}
