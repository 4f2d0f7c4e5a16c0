//! Findings, needs and diffs, as text and as JSON.

use kfpod_check::{Arguments, Backend, Diff, Format, Report, Run, Side, check};
use kfpod_pipeline::ComposeOptions;
use kfpod_sdk::Editor;
use serde_json::{Value, json};

use crate::support::{SINGLE, configured};

fn run(editor: &Editor) -> Run {
    editor.pipeline().compose(&Arguments::default(), ComposeOptions::default()).unwrap()
}

#[test]
fn a_finding_is_written_as_in_a_report() {
    let editor = configured("{secretAsVolume: [{secretName: db.creds, mountPath: /creds}]}");
    let mut findings = check(editor.pipeline(), &Arguments::default(), Backend::default()).unwrap();
    findings.retain(|finding| finding.name() == "invalid-volume-name");
    let report = Report::of_pipelines("<pipeline>", 1, findings.clone());
    let text = findings[0].to_string();
    assert!(
        text.starts_with("error[invalid-volume-name]: ") && text.contains("<pipeline>:20:"),
        "{text}"
    );
    assert!(report.to_string().starts_with(&text));

    let mut printed: Value = serde_json::from_str(&report.write(Format::Json)).unwrap();
    assert_eq!(json!(report), printed);
    printed["findings"][0]["file"] = Value::Null;
    assert_eq!(json!(findings), printed["findings"]);
}

#[test]
fn needs_are_written_as_by_the_command() {
    let needs = run(&configured("{imagePullSecret: [{secretName: hub}]}")).needs().unwrap();
    assert!(needs.to_string().contains("Images:\n  trainer  train\n"), "{needs}");
    assert_eq!(json!(needs)["objects"][0]["name"], "hub");
    assert_eq!(json!(needs)["images"], json!(["trainer"]));
}

#[test]
fn a_diff_has_its_credentials_masked() {
    let with_url =
        "image: trainer\n        env: [{name: GIT, value: 'https://ci:hunter2@git.example'}]";
    let [old, new] = [SINGLE, &SINGLE.replace("image: trainer", with_url)]
        .map(|file| run(&Editor::from_bytes(file).unwrap()));
    let diff = Diff::between(Side::as_written(&old), Side::as_written(&new));
    for text in [json!(diff).to_string(), diff.to_string()] {
        assert!(text.contains("ci:*******@") && !text.contains("hunter2"), "{text}");
    }
}
