"""The JSON that the binary reads: each pipeline's compiled text, its arguments and its source map."""

from __future__ import annotations

import json
import tempfile
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from .inert import Answer, Handover
from .places import Json, Place, definition_of, failure
from .recorder import Recorder
from .source_map import SourceMap


def trace(recorder: Recorder, pipelines: Json, handovers: Sequence[Handover] = ()) -> Json:
    """Compiles the pipelines or components, which are given by their names.

    One that the file has compiled or submitted is taken in each of the ways in which the file did that.
    """
    maps = {name: SourceMap(recorder, pipeline) for name, pipeline in pipelines.items()}
    inner = {id(pipeline) for source_map in maps.values() for pipeline in source_map.inner_pipelines}
    traced = []
    for name, pipeline in pipelines.items():
        own = [handover for handover in handovers if handover.pipeline is pipeline]
        # Only its callers can give an inner pipeline an artifact, and they are checked.
        if id(pipeline) in inner and not own and pipeline.pipeline_spec.root.input_definitions.artifacts:
            continue
        runs = [handover for handover in own if handover.arguments] or own or [Handover(pipeline)]
        source_map = {"fields": maps[name].fields(), "dropped": maps[name].dropped}
        for run in runs:
            try:
                text = run.text or compile_to_text(pipeline)
            except Exception as error:
                definition = definition_of(pipeline)
                return {"error": failure(error, definition.name if definition else Place(name, 1))}
            known = {key: value for key, value in run.arguments.items() if not isinstance(value, Answer)}
            entry = {"name": name, "isInner": id(pipeline) in inner and not own, "text": text}
            entry.update(arguments=json.loads(json.dumps(known, default=str)), sourceMap=source_map)
            if entry not in traced:
                traced.append(entry)
    return {"pipelines": traced}


def compile_to_text(pipeline: Any) -> str:
    from kfp.compiler import Compiler

    with tempfile.TemporaryDirectory() as folder:
        compiled = Path(folder, "pipeline.yaml")
        Compiler().compile(pipeline, str(compiled))
        return compiled.read_text(encoding="utf-8")
