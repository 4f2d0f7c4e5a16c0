"""What `diff` gives for a folder or a list."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

from kfpod._results import Json, _from_json, _printable, _table


@dataclass(frozen=True)
class PipelineErrors:
    """A pipeline that starts or stops failing. `errors` has the tasks of each error."""

    pipeline: str
    errors: dict[str, list[str]]


@dataclass(frozen=True)
class SharedChange:
    """One change of a field, with every pipeline that has it."""

    path: str
    old: Any
    new: Any
    pipelines: list[str]


@dataclass(frozen=True)
class UpgradeReport:
    """What happens to a set of pipelines. Like a `Diff`, it is false if nothing changes."""

    newly_fails: list[PipelineErrors]
    newly_works: list[PipelineErrors]
    still_fails: list[str]
    added: list[str]
    removed: list[str]
    changes: list[SharedChange]
    compared: int

    @classmethod
    def from_json(cls, answer: Json) -> UpgradeReport:
        def with_errors(key: str) -> list[PipelineErrors]:
            return [
                PipelineErrors(each["pipeline"], {own["error"]: own["tasks"] for own in each["errors"]})
                for each in answer[key]
            ]

        return _from_json(
            cls,
            answer,
            newly_fails=with_errors("newlyFails"),
            newly_works=with_errors("newlyWorks"),
            still_fails=answer["stillFails"],
            changes=[_from_json(SharedChange, each) for each in answer["changes"]],
        )

    def __bool__(self) -> bool:
        return bool(self._rows())

    def _rows(self) -> list[tuple[str, str, str]]:
        return [
            *(("Newly fails", own.pipeline, error) for own in self.newly_fails for error in own.errors),
            *(("Newly works", own.pipeline, error) for own in self.newly_works for error in own.errors),
            *(("Added", name, "") for name in self.added),
            *(("Removed", name, "") for name in self.removed),
            *(
                ("Changed", ", ".join(own.pipelines), f"{own.path}: {own.old!r} -> {own.new!r}")
                for own in self.changes
            ),
        ]

    def __str__(self) -> str:
        return "\n".join(_printable(": ".join(filter(None, row))) for row in self._rows()) or "No changes."

    def _repr_html_(self) -> str:
        return _table(["Result", "Pipelines", "What"], self._rows()) if self else "No changes."
