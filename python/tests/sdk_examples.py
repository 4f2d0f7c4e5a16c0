"""Compiles Python with the official SDK, after the components that the rule reference starts with."""

import json
import re
import runpy
import textwrap
from pathlib import Path

from kfp import compiler

REFERENCE = (Path(__file__).resolve().parents[2] / "docs" / "rules.md").read_text(encoding="utf-8")


def python_blocks(markdown):
    return re.findall(r"```python\n(.*?)```", markdown, re.DOTALL)


def write_example(source, folder):
    folder.mkdir(parents=True, exist_ok=True)
    module = folder / "example.py"
    module.write_text(python_blocks(REFERENCE)[0] + textwrap.dedent(source), encoding="utf-8")
    return module


def compile_example(source, folder):
    """Writes the `pipeline` that the source defines to folder/pipeline.yaml."""
    module, compiled = write_example(source, folder), folder / "pipeline.yaml"
    compiler.Compiler().compile(runpy.run_path(str(module))["pipeline"], str(compiled))
    return compiled


def findings(kfpod, compiled, *flags):
    return json.loads(kfpod("check", compiled, "--format", "json", *flags, statuses=(0, 1)))["findings"]
