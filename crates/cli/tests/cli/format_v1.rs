//! Pipelines that the release's `set` wrote keep their meaning.

use std::fs;
use std::path::Path;

use serde_json::Value;

use crate::support::{Outcome, Sandbox};

/// Each fixture's folder, and the flags that `set` was given.
const FIXTURES: [(&str, &str); 5] = [
    ("pull-secret", ""),
    ("input-in-loop", ""),
    ("old-backend", "--backend 2.3.0"),
    ("webhook", "--via-webhook"),
    ("webhook-old-backend", "--via-webhook --backend 2.14.0"),
];

fn read(fixture: &str, file: &str) -> String {
    let folder = Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-v1");
    fs::read_to_string(folder.join(fixture).join(file)).expect(fixture)
}

/// Runs a command that must succeed, beside the fixture's pipeline and config.
#[track_caller]
fn run(fixture: &str, arguments: &str) -> Outcome {
    let outcome = Sandbox::new()
        .file("pipeline.yaml", read(fixture, "pipeline.yaml"))
        .file("config.yaml", read(fixture, "config.yaml"))
        .run(arguments);
    let stdout = String::from_utf8_lossy(&outcome.stdout);
    assert_eq!(outcome.status, 0, "{fixture}: {stdout}{}", outcome.stderr);
    outcome
}

#[test]
fn each_gives_the_pods_that_the_release_gave() {
    for (fixture, _) in FIXTURES {
        let rendered = run(fixture, "render pipeline.yaml -o json").stdout;
        let rendered: Value = serde_json::from_slice(&rendered).unwrap();
        let released: Value = serde_json::from_str(&read(fixture, "pods.json")).unwrap();
        assert!(rendered == released, "{fixture} now gives {rendered:#}");
    }
}

#[test]
fn check_finds_no_error_for_the_backend_that_each_was_written_for() {
    for (fixture, flags) in FIXTURES {
        let backend = flags.replace("--via-webhook", "");
        let report = run(fixture, &format!("check pipeline.yaml --format json {backend}")).json();
        let findings = report["findings"].as_array().unwrap();
        assert!(findings.iter().all(|it| it["severity"] != "error"), "{fixture}: {report:#}");
    }
}

#[test]
fn the_same_set_changes_nothing() {
    for (fixture, flags) in FIXTURES {
        let written = run(fixture, &format!("set pipeline.yaml config.yaml {flags}")).stdout;
        assert_eq!(
            String::from_utf8(written).unwrap(),
            read(fixture, "pipeline.yaml"),
            "{fixture}"
        );
    }
}
