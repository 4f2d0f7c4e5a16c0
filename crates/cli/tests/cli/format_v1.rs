//! The pipelines that a release's `set` wrote, and the files that it read, keep their meaning.

use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Outcome, Sandbox};

/// Each fixture's folder, and the flags that `set` was given.
const FIXTURES: [(&str, &str); 6] = [
    ("pull-secret", ""),
    ("input-in-loop", ""),
    ("old-backend", "--backend 2.3.0"),
    ("webhook", "--via-webhook"),
    ("webhook-old-backend", "--via-webhook --backend 2.14.0"),
    ("extras", "--extras extras.yaml"),
];

fn folder(fixture: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("tests/format-v1").join(fixture)
}

fn read(fixture: &str, file: &str) -> String {
    fs::read_to_string(folder(fixture).join(file)).expect(fixture)
}

fn copy_of(fixture: &str) -> Sandbox {
    fs::read_dir(folder(fixture)).expect(fixture).fold(Sandbox::new(), |sandbox, entry| {
        let name = entry.unwrap().file_name().into_string().unwrap();
        sandbox.file(&name, read(fixture, &name))
    })
}

/// Runs a command that must succeed, beside the fixture's files.
#[track_caller]
fn run(fixture: &str, arguments: &str) -> Outcome {
    let outcome = copy_of(fixture).run(arguments);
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
        let backend = flags.find("--backend").map_or("", |start| &flags[start..]);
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

#[test]
fn a_site_policy_gives_the_pods_that_the_release_gave() {
    let rendered =
        run("policy", "render pipeline.yaml --policy site.yaml -n team-a -o json").stdout;
    let rendered: Value = serde_json::from_slice(&rendered).unwrap();
    let released: Value = serde_json::from_str(&read("policy", "pods.json")).unwrap();
    assert!(rendered == released, "it now gives {rendered:#}");
}

/// The exit status, the count of ignored findings, and the rule, severity and task of the others.
fn verdict(fixture: &str, flags: &str) -> Value {
    let outcome = copy_of(fixture).run(&format!("check {flags} --format json"));
    let report: Value = serde_json::from_slice(&outcome.stdout).unwrap();
    let findings = report["findings"].as_array().unwrap().iter();
    let mut findings: Vec<_> =
        findings.map(|it| json!([it["rule"], it["severity"], it["task"]])).collect();
    findings.sort_by_key(Value::to_string);
    json!({"status": outcome.status, "ignored": report["ignored"], "findings": findings})
}

#[test]
fn a_site_policy_and_a_projects_settings_give_the_findings_that_the_release_gave() {
    let with_policy = "pipeline.yaml --policy site.yaml -n team-a --backend 2.18.0";
    for (fixture, flags) in [("policy", with_policy), ("project", ".")] {
        let released: Value = serde_json::from_str(&read(fixture, "verdict.json")).unwrap();
        assert_eq!(verdict(fixture, flags), released, "{fixture}");
    }
}
