//! Text from a pipeline, or a file's name, cannot break out of a format.

use kfpod_check::{Format, Report};
use serde_json::{Value, json};

use crate::support::*;

const FILE: &str = "a,b:c 100%\n::error::\u{1b}[2J\".yaml";

fn hostile(format: Format) -> String {
    let case = config(r#"podMetadata: {labels: {owner: "[a](b) {0} %0A\r\n::error::\e[2J"}}"#)
        .tasks(&[r#""t\n::error::\e[2J": {componentRef: {name: train}}"#]);
    let findings =
        case.findings().into_iter().filter(|finding| finding.rule.name() == "invalid-setting");
    Report::of_pipelines(FILE, 1, findings.collect()).write(format)
}

#[test]
fn human_text_has_no_control_characters_or_commands() {
    let text = hostile(Format::Human);
    assert!(text.starts_with("error[invalid-setting]"), "{text}");
    assert!(
        !text.contains(|character: char| character.is_control() && character != '\n'),
        "{text:?}"
    );
    assert!(!text.lines().any(|line| line.trim_start().starts_with("::error")), "{text}");
}

#[test]
fn json_keeps_the_text_as_it_is() {
    let report: Value = serde_json::from_str(&hostile(Format::Json)).unwrap();
    let finding = &report["findings"][0];
    assert_eq!(finding["file"], FILE);
    assert_eq!(finding["task"], "t\n::error::\u{1b}[2J");
    assert_eq!(
        [&finding["severity"], &finding["line"], &finding["origin"]],
        [&json!("error"), &json!(27), &Value::Null]
    );
}

#[test]
fn a_github_annotation_is_one_line() {
    let text = hostile(Format::Github);
    let [annotation, _summary] = text.lines().collect::<Vec<_>>()[..] else { panic!("{text}") };
    assert!(
        annotation.starts_with("::error file=a%2Cb%3Ac 100%25%0A%3A%3Aerror%3A%3A"),
        "{annotation}"
    );
    assert!(annotation.contains("%250A") && !annotation.contains(char::is_control), "{annotation}");
}

#[test]
fn sarif_has_a_valid_uri_and_no_links_or_placeholders() {
    let log: Value = serde_json::from_str(&hostile(Format::Sarif)).unwrap();
    let result = &log["runs"][0]["results"][0];
    assert_eq!(
        result["locations"][0]["physicalLocation"]["artifactLocation"]["uri"],
        "a%2Cb%3Ac%20100%25%0A%3A%3Aerror%3A%3A%1B%5B2J%22.yaml"
    );
    let text = result["message"]["text"].as_str().unwrap();
    assert!(text.contains(r"\[a\](b) {{0}}"), "{text}");
}
