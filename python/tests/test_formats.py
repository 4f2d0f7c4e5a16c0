"""The reports for GitLab and for JUnit's readers, and the schemas for editors."""

import json
from xml.etree import ElementTree

import jsonschema
import pytest
import yaml
from conftest import ROOT

FAULTY = (ROOT / "examples/faulty/pipeline.yaml").read_text()
# The properties that GitLab's manual requires of a Code Quality report.
CODE_QUALITY = {
    "type": "array",
    "minItems": 1,
    "items": {
        "required": ["description", "check_name", "fingerprint", "location", "severity"],
        "properties": {
            "description": {"type": "string"},
            "check_name": {"type": "string"},
            "fingerprint": {"type": "string"},
            "severity": {"enum": ["info", "minor", "major", "critical", "blocker"]},
            "location": {
                "required": ["path", "lines"],
                "properties": {
                    "path": {"type": "string", "not": {"pattern": r"^\./"}},
                    "lines": {
                        "required": ["begin"],
                        "properties": {"begin": {"type": "integer", "minimum": 1}},
                    },
                },
            },
        },
    },
}


@pytest.fixture
def report(kfpod, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def check(form, **files):
        for name, text in files.items():
            (tmp_path / f"{name}.yaml").write_text(text)
        return kfpod("check", *(f"./{name}.yaml" for name in files), f"--format={form}", statuses=(0, 1, 2))

    return check


def test_a_fingerprint_is_unique_and_survives_a_moved_line(report):
    issues = json.loads(report("gitlab", a=FAULTY, b=FAULTY, broken=FAULTY[:900]))
    jsonschema.validate(issues, CODE_QUALITY)
    assert len({issue["fingerprint"] for issue in issues}) == len(issues) == 3
    [moved] = json.loads(report("gitlab", a="\n\n" + FAULTY))
    assert (moved["fingerprint"], moved["location"]["lines"]["begin"]) == (issues[1]["fingerprint"], 74)


def test_junit_fails_only_for_errors_and_keeps_text_as_text(report):
    marked = FAULTY.replace("defaultValue: db.creds", 'defaultValue: "]]><a&\\x01"')
    clean = FAULTY.replace("db.creds", "db")
    root = ElementTree.fromstring(report("junit", clean=clean, marked=marked, broken=FAULTY[:900]))
    assert (root.tag, root.get("tests"), root.get("failures"), root.get("errors")) == (
        "testsuites",
        "3",
        "1",
        "1",
    )
    # Those that the schema of Jenkins' xUnit plugin allows.
    assert set(root.attrib) <= {"name", "time", "tests", "failures", "errors"}
    cases = {case.get("classname"): [child.tag for child in case] for case in root.iter("testcase")}
    assert cases == {"./clean.yaml": [], "./marked.yaml": ["failure"], "./broken.yaml": ["error"]}
    assert "]]><a&" in next(root.iter("failure")).get("message")


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("config", (ROOT / "bench/every-setting.yaml").read_text(), "tolerations: [{kye: a}]"),
        ("config", "image_pull_policy: Always\nactiveDeadlineSeconds: '5'", "activeDeadlineSeconds: soon"),
        ("policy", (ROOT / "examples/site-policy.yaml").read_text(), "rules: [{forbid: {images: latest}}]"),
        ("extras", "envFrom: [{secret: a}]", "envFrom: [{secret: a, configMap: b}]"),
    ],
)
def test_a_schema_takes_a_good_file_and_refuses_a_bad_one(kfpod, kind, good, bad):
    schema = json.loads(kfpod("schema", kind))
    jsonschema.validate(yaml.safe_load(good), schema)
    with pytest.raises(jsonschema.ValidationError):
        jsonschema.validate(yaml.safe_load(bad), schema)
    for message in [schema, *schema["definitions"].values()]:
        assert all(field["description"] for field in message["properties"].values())
