"""A rendered pod runs under KFP's own executor, and the examples match their sources."""

import json
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from kfp import compiler, dsl

EXAMPLES = sorted((Path(__file__).resolve().parents[2] / "examples").glob("*/pipeline.py"))


@dsl.component(base_image="python:3.11", install_kfp_package=False)
def repeat(text: str, times: int, report: dsl.Output[dsl.Dataset], separator: str = "|") -> int:
    result = separator.join([text] * times)
    with open(report.path, "w", encoding="utf-8") as file:
        file.write(result)
    return len(result)


@dsl.pipeline(name="echo")
def echo(text: str, times: int = 5):
    repeat(text=text, times=times)


def as_kubelet(word, variables):
    """`$$` becomes `$`, and `$(NAME)` the variable's value if there is one."""
    return re.sub(r"\$\$|\$\(([^)]*)\)", lambda m: "$" if m[0] == "$$" else variables.get(m[1], m[0]), word)


@pytest.mark.parametrize("text", ["hello", "$(HOME) $$ 'a' \"b\" {{$}} \\ é"])
def test_the_executor_runs_a_rendered_command(kfpod, tmp_path, text):
    compiled = tmp_path / "pipeline.yaml"
    compiler.Compiler().compile(echo, str(compiled))
    rendered = kfpod("render", compiled, "--strict", "-p", f"text={text}", "-p", "times=2", "-o", "json")
    [pod] = json.loads(rendered)["items"]
    [main] = pod["spec"]["containers"]

    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    variables = {"PATH": path, "HOME": str(tmp_path), "TMPDIR": str(tmp_path)}
    words = [as_kubelet(word, variables) for word in main["command"] + main["args"]]
    words = [word.replace("/tmp/kfp-", f"{tmp_path}/kfp-") for word in words]
    subprocess.run(words, env=variables, cwd=tmp_path, check=True, timeout=120)

    expected = f"{text}|{text}"
    output = json.loads((tmp_path / "kfp-executor-output.json").read_text())
    assert output["parameterValues"] == {"Output": len(expected)}
    [artifact] = output["artifacts"]["report"]["artifacts"]
    assert artifact["uri"] == str(tmp_path / "kfp-output-report")
    assert Path(artifact["uri"]).read_text(encoding="utf-8") == expected


def test_there_are_examples():
    assert EXAMPLES


@pytest.mark.parametrize("source", EXAMPLES, ids=lambda source: source.parent.name)
def test_an_example_compiles_to_the_file_beside_it(source, tmp_path):
    # An example writes beside itself, so a copy of it is what runs.
    subprocess.run([sys.executable, shutil.copy(source, tmp_path)], cwd=tmp_path, check=True, timeout=120)
    assert (tmp_path / "pipeline.yaml").read_text() == source.with_suffix(".yaml").read_text()
