"""Each rule's bad example breaks that rule alone, and its good example has no finding."""

import re
import shlex

import pytest
from fake_cluster import fake_cluster
from sdk_examples import REFERENCE, compile_example, findings, python_blocks, write_example

SECTIONS = {section.split("\n")[0]: section for section in REFERENCE.split("\n## ")[1:]}


def rules_of(kfpod, section, index, folder):
    source = python_blocks(section)[index]
    compiled = (write_example if "In a Python file" in section else compile_example)(source, folder)
    for name, content in re.findall(r"^# With (\S+): (.*)", source, re.MULTILINE):
        (folder / name).write_text(content)
    for command in re.findall(r"^# Then run: kfpod (.*)", source, re.MULTILINE):
        kfpod(*(folder / word if word.endswith(".yaml") else word for word in shlex.split(command)))
    flags = [f"--backend={release}" for release in re.findall(r"^On KFP (\S+):", section, re.MULTILINE)]
    if not flags and "With `--cluster`" not in section:
        flags = ["--backend=2.18.0"]
    for rule in re.findall(r"rule with `(.*)`", section):
        (folder / "site.yaml").write_text(f"rules: [{{name: example, {rule}}}]")
    for flag, name in (("--policy", "site.yaml"), ("--config", "kfpod.toml")):
        if (folder / name).exists():
            flags += [flag, folder / name]

    labels = dict(re.findall(r"^# Then run: kubectl label namespace team (.*)=(.*)", source, re.MULTILINE))
    with fake_cluster(folder, labels) as kubeconfig:
        if "With `--cluster`" in section:
            flags += ["--cluster", "--kubeconfig", kubeconfig]
            flags += [f"--context={name}" for name in re.findall(r"--context (\w+)", source)]
        return {finding["rule"].split("/")[0] for finding in findings(kfpod, compiled, *flags)}


def test_the_reference_has_every_rule(kfpod):
    assert list(SECTIONS) == [line.split()[0] for line in kfpod("explain").splitlines()]


@pytest.mark.parametrize("rule", SECTIONS)
def test_the_bad_example_breaks_the_rule(kfpod, tmp_path, rule):
    assert rules_of(kfpod, SECTIONS[rule], 0, tmp_path) == {rule}


@pytest.mark.parametrize("rule", SECTIONS)
def test_the_good_example_is_clean(kfpod, tmp_path, rule):
    assert rules_of(kfpod, SECTIONS[rule], 1, tmp_path) == set()
