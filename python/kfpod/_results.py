"""The commands' answers, which read well in a terminal and in a notebook."""

from __future__ import annotations

import html
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, fields
from typing import Any, Literal, TypeVar

Json = dict[str, Any]
T = TypeVar("T")


def _printable(text: str) -> str:
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def _table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def row(tag: str, cells: Sequence[object]) -> str:
        texts = (html.escape(_printable("" if cell is None else str(cell))) for cell in cells)
        # A notebook reads text between dollar signs as mathematics, but not inside code.
        return (
            "<tr>"
            + "".join(f'<{tag} style="text-align: left"><code>{text}</code></{tag}>' for text in texts)
            + "</tr>"
        )

    return "<table>" + row("th", headings) + "".join(row("td", cells) for cells in rows) + "</table>"


def _from_json(kind: type[T], answer: Json, **converted: Any) -> T:
    """Takes only the fields that the class has, so that a newer binary can add some."""
    names = [field.name for field in fields(kind)]  # type: ignore[arg-type]
    return kind(**{**{name: answer.get(name) for name in names}, **converted})


@dataclass(frozen=True)
class Finding:
    """One error, warning or note. `stage` is where the run stops, if it does."""

    rule: str
    severity: Literal["error", "warning", "note"]
    message: str
    help: str
    file: str
    line: int
    column: int
    task: str | None
    tasks: list[str]
    stage: str | None
    backends: list[str]
    fixable: bool
    cell: int | None = None

    def __str__(self) -> str:
        more = f" and {len(self.tasks) - 1} more" if len(self.tasks) > 1 else ""
        task = f"task {self.task}{more}: " if self.task else ""
        file = f"{self.file}:cell {self.cell}" if self.cell else self.file
        heading = f"{file}:{self.line}:{self.column}: {self.severity}[{self.rule}]: {task}{self.message}"
        return f"{_printable(heading)}\n  help: {_printable(self.help)}"


class Findings(list[Finding]):
    """What `check` found, in the order of the source. A run fails on `fails_on` of the covered `backends`."""

    backends: Sequence[str] = ()
    fails_on: Sequence[str] = ()

    @classmethod
    def from_json(cls, answer: Json) -> Findings:
        findings = cls(_from_json(Finding, finding) for finding in answer["findings"])
        findings.backends, findings.fails_on = answer["backends"], answer["failsOn"]
        return findings

    @property
    def errors(self) -> list[Finding]:
        """The findings that make the run fail."""
        return [finding for finding in self if finding.severity == "error"]

    def __repr__(self) -> str:
        return "\n".join(map(str, self)) or "No findings."

    def _repr_html_(self) -> str:
        rows = [(f.severity, f.rule, f"{f.file}:{f.line}", f.task, f.message, f.help) for f in self]
        return (
            _table(["Severity", "Rule", "Place", "Task", "Message", "Help"], rows) if rows else "No findings."
        )


class Pods(list[Json]):
    """Kubernetes pods. Each has its task's path in the annotation `kfpod/task`."""

    def _repr_html_(self) -> str:
        def row(pod: Json) -> list[object]:
            main = next(container for container in pod["spec"]["containers"] if container["name"] == "main")
            amounts = (main.get("resources", {}).get(kind, {}).items() for kind in ("requests", "limits"))
            texts = [", ".join(f"{name}={amount}" for name, amount in kind) for kind in amounts]
            return [pod["metadata"]["annotations"]["kfpod/task"], main["image"], *texts]

        return _table(["Task", "Image", "Requests", "Limits"], map(row, self))


@dataclass(frozen=True)
class FieldChange:
    """A field of a pod. `None` is a field that is absent."""

    path: str
    old: Any
    new: Any


@dataclass(frozen=True)
class TaskChange:
    """What happens to one task. The field `error` changes when the task starts or stops failing."""

    task: str
    change: Literal["added", "removed", "changed"]
    fields: list[FieldChange]


class Diff(list[TaskChange]):
    """The tasks that differ. It is empty if no pod changes."""

    @classmethod
    def from_json(cls, answer: Json) -> Diff:
        return cls(
            _from_json(TaskChange, task, fields=[_from_json(FieldChange, field) for field in task["fields"]])
            for task in answer["tasks"]
        )

    def _rows(self) -> list[tuple[str, str, Any, Any]]:
        return [
            (task.task, field.path, field.old, field.new)
            for task in self
            for field in task.fields or [FieldChange(task.change, None, None)]
        ]

    def __repr__(self) -> str:
        lines = (
            f"{task}: {path}" + ("" if old is new is None else f": {old!r} -> {new!r}")
            for task, path, old, new in self._rows()
        )
        return "\n".join(map(_printable, lines)) or "No pod changes."

    def _repr_html_(self) -> str:
        return _table(["Task", "Field", "Old", "New"], self._rows()) if self else "No pod changes."


@dataclass(frozen=True)
class NeededObject:
    """An object that has to exist, with the keys that are read and the tasks that use it."""

    kind: str
    name: str
    keys: list[str]
    optional: bool
    tasks: list[str]


@dataclass(frozen=True)
class Needs:
    """What a run needs. `peak` is the most of each resource that tasks request at one time."""

    objects: list[NeededObject]
    images: list[str]
    peak: dict[str, str]
    unknown: list[str]

    @classmethod
    def from_json(cls, answer: Json) -> Needs:
        return _from_json(cls, answer, objects=[_from_json(NeededObject, each) for each in answer["objects"]])

    def _rows(self) -> list[tuple[str, str]]:
        objects = [
            (each.kind, each.name + (f" ({', '.join(each.keys)})" if each.keys else ""))
            for each in self.objects
        ]
        peak = [("Peak", f"{name}={amount}") for name, amount in self.peak.items()]
        return [
            *objects,
            *(("Image", image) for image in self.images),
            *peak,
            *(("Unknown", u) for u in self.unknown),
        ]

    def __str__(self) -> str:
        return "\n".join(_printable(f"{kind}: {value}") for kind, value in self._rows())

    def _repr_html_(self) -> str:
        return _table(["Kind", "Value"], self._rows())
