//! What survives in a file's text.

use kfpod_sdk::{Config, Editor, Param};

use crate::support::*;

fn changed_text(text: &str) -> String {
    String::from_utf8(changed(text)).unwrap()
}

#[test]
fn block_yaml_only_gains_lines() {
    let text = format!(
        "# Header\n{SINGLE}future: [012, 12.10, yes]  # why\n---\nplatforms:\n  other: {{a: 1}}\n  kubernetes:\n    deploymentSpec:\n      executors:\n        exec-train:\n          # ours\n          future: &a 012\n          again: *a\n"
    );
    assert_eq!(changed_text(&text), text + "          imagePullPolicy: Always\n");
}

#[test]
fn flow_yaml_keeps_its_header_and_its_scalars() {
    let text = changed_text(&format!(
        "# Header\n{SINGLE}---\n{{platforms: {{}}, a: 012, b: 12.10, c: '012'}}\n"
    ));
    assert!(
        text.starts_with("# Header\n") && text.contains("a: 012\n") && text.contains("b: 12.10\n"),
        "{text}"
    );
    assert_eq!(documents(text.as_bytes())[1]["c"], "012");
}

#[test]
fn a_change_to_an_anchor_or_an_alias_does_not_reach_the_other() {
    let text = "
root:
  dag:
    tasks:
      a: &task
        componentRef:
          name: pod
      b: *task
components: {pod: {executorLabel: exec}}
deploymentSpec: {executors: {exec: {container: {image: trainer}}}}
";
    for task in ["a", "b"] {
        let mut editor = Editor::from_bytes(text).unwrap();
        attach(&mut editor, &[task], Config::new().image_pull_secret("registry"));
        assert_eq!(rendered(&editor, PULL_SECRET), [format!("{task}=registry")]);
    }
}

#[test]
fn a_snake_case_field_gets_no_twin() {
    let mut editor = configured("{image_pull_secret: [{secret_name: a}]}");
    attach(&mut editor, &[], Config::new().image_pull_secret(Param::from("b")));
    assert!(!str::from_utf8(editor.as_bytes()).unwrap().contains("imagePullSecret"));
    assert_eq!(config_of(&editor)["imagePullSecret"][1]["secretName"], "b");
}

#[test]
fn the_encoding_and_the_line_ends_stay() {
    let encodings: [fn(&str) -> Vec<u8>; 4] = [
        |text| text.replace('\n', "\r\n").into(),
        |text| format!("\u{feff}{text}").into(),
        |text| format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
        |text| {
            format!("\u{feff}{text}")
                .replace('\n', "\r\n")
                .encode_utf16()
                .flat_map(u16::to_be_bytes)
                .collect()
        },
    ];
    let text = format!("# é\n{SINGLE}");
    for encode in encodings {
        assert_eq!(changed(encode(&text)), encode(&changed_text(&text)));
    }
}
