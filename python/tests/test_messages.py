"""A small pipeline for each kind of fault, with the message and the help that `check` gives for it.

The files in messages/ hold the cases. A case is a heading, the body of a pipeline with the input `team`, and
a snapshot in the lines that start with `#>`. `KFPOD_REGENERATE=1` writes the snapshots anew. A heading is
`== NAME`, and any of these, each after ` | `:

    on RELEASE          the backend, if it is not the newest
    takes INPUT         another input of the pipeline
    with ARGUMENTS      the arguments of `@dsl.pipeline`
    edit OLD -> NEW     a change to the compiled file, for a fault that the SDK does not write
    then COMMAND        a kfpod command that changes the compiled file
    clean               the case follows a help, and has no finding

The snapshots show what the model says. test_stages.py has the pipelines whose real outcome is known.
"""

import os
import re
import runpy
import textwrap
from collections import defaultdict
from collections.abc import Callable
from pathlib import Path

import pytest
from kfp import compiler
from sdk_examples import findings

FOLDER = Path(__file__).parent / "messages"
PARTS = runpy.run_path(str(FOLDER / "parts.py"))
CASES = {
    f"{file.stem}: {case[3:].splitlines()[0].split(' | ')[0]}": (file, case)
    for file in sorted(FOLDER.glob("*.txt"))
    for case in file.read_text(encoding="utf-8").strip().split("\n\n")
}


def check(kfpod: Callable[..., str], options: dict[str, list[str]], body: str, folder: Path) -> list[str]:
    inputs = ", ".join([*options["takes"], 'team: str = "vision"'])
    head = f"@dsl.pipeline({', '.join(options['with'])})\ndef pipeline({inputs}):\n"
    module, compiled = folder / "case.py", folder / "pipeline.yaml"
    module.write_text(head + textwrap.indent(body, "    "), encoding="utf-8")
    compiler.Compiler().compile(runpy.run_path(str(module), PARTS)["pipeline"], str(compiled))

    for edit in options["edit"]:
        old, new = edit.replace(r"\n", "\n").split(" -> ")
        text = compiled.read_text(encoding="utf-8")
        assert old in text
        compiled.write_text(text.replace(old, new), encoding="utf-8")
    flags = [f"--backend={release}" for release in options["on"] or ["2.18.0"]]
    for command in options["then"]:
        kfpod(*command.split(), compiled, "--in-place", *flags)

    lines = []
    for finding in findings(kfpod, compiled, *flags):
        # Every case has the input `team`, whether or not it needs one.
        if finding["rule"] == "unused-input":
            continue
        stage = f" at {finding['stage']}" if finding["stage"] else ""
        lines += [
            "#> {severity}[{rule}]{}: {message}".format(stage, **finding),
            f"#> help: {finding['help']}",
        ]
    return lines


@pytest.mark.parametrize("name", CASES)
def test_what_check_says(kfpod: Callable[..., str], tmp_path: Path, name: str) -> None:
    file, case = CASES[name]
    heading, *body = re.sub(r"\n#>.*", "", case).splitlines()
    options = defaultdict(list)
    for option in heading.split(" | ")[1:]:
        word, _, value = option.partition(" ")
        options[word].append(value)

    lines = check(kfpod, options, "\n".join(body), tmp_path)

    assert bool(lines) != bool(options["clean"]), lines
    now = "\n".join([heading, *body, *lines])
    if os.environ.get("KFPOD_REGENERATE"):
        file.write_text(file.read_text(encoding="utf-8").replace(case, now), encoding="utf-8")
    else:
        assert now == case
