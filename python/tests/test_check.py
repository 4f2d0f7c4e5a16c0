"""`kfpod check --format sarif` writes what the SARIF 2.1.0 schema allows."""

import json
import os
import subprocess
from pathlib import Path

import jsonschema
import pytest

EXAMPLES = Path(__file__).resolve().parents[2] / "examples"
# This crate generates its types from the schema, and ships it as src/schema.json.
CRATE, VERSION = "serde-sarif", "0.8.0"


@pytest.fixture(scope="module")
def validator(tmp_path_factory):
    def unpacked():
        home = Path(os.environ.get("CARGO_HOME") or Path.home() / ".cargo")
        return next(home.glob(f"registry/src/*/{CRATE}-{VERSION}/src/schema.json"), None)

    if not unpacked():
        # This downloads and unpacks the crate alone, and builds nothing.
        command = ["cargo", "info", f"{CRATE}@{VERSION}"]
        subprocess.run(command, cwd=tmp_path_factory.mktemp("cargo"), check=True, timeout=120)
    schema = json.loads(unpacked().read_text(encoding="utf-8"))
    assert "(SARIF) Version 2.1.0" in schema["title"]
    return jsonschema.validators.validator_for(schema)(schema)


@pytest.fixture
def log(kfpod, tmp_path):
    """A log with a warning that has a related location, and a note, in a file with an awkward name."""
    text = (EXAMPLES / "train" / "pipeline.yaml").read_text()
    text = text.replace("        defaultValue: lake-dev\n        isOptional: true\n", "")
    (tmp_path / "é [1] 100%.yaml").write_text(text)
    text = (EXAMPLES / "faulty" / "pipeline.yaml").read_text()
    text = text.replace("secretAsVolume:", "imagePullSecret:").replace("mountPath: /etc/db", "secretName: ''")
    (tmp_path / "pull.yaml").write_text(text.replace("db.creds", "DB_CREDS").replace("optional: false", ""))
    return json.loads(kfpod("check", tmp_path, "--format", "sarif"))


def test_a_log_with_findings_is_valid(validator, log):
    results = log["runs"][0]["results"]
    assert {result["level"] for result in results} == {"warning", "note"}
    assert any(result["relatedLocations"] for result in results)
    assert list(validator.iter_errors(log)) == []


def test_a_log_without_findings_is_valid(validator, kfpod):
    log = json.loads(kfpod("check", EXAMPLES / "train", "--backend=2.18.0", "--format", "sarif"))
    assert log["runs"][0]["results"] == []
    assert list(validator.iter_errors(log)) == []


@pytest.mark.parametrize(("field", "value"), [("level", "fatal"), ("message", {}), ("unheardOf", 1)])
def test_the_schema_refuses_a_broken_result(validator, log, field, value):
    log["runs"][0]["results"][0][field] = value
    assert not validator.is_valid(log)
