//! No command prints a user's control or direction characters raw.

use crate::support::Sandbox;

const MARKS: &str = "\u{7f}\u{9b}\u{202e}\u{2066}";

#[test]
fn results_and_messages_hold_escapes() {
    let pipeline = include_str!("../../../../examples/train/pipeline.yaml");
    let text = kfpod_document::Text::decode(pipeline.as_bytes()).unwrap();
    let documents = text.documents().unwrap();
    let json = format!("{:#}\n---\n{:#}", documents[0].to_json(), documents[1].to_json());
    let mark = |text: &str| text.replace("MARK", MARKS);
    let sandbox = Sandbox::new()
        .file("p.json", mark(&json.replace("\"train\": {", "\"trainMARK\": {")))
        .file("bad.json", mark(&json.replace("\"Always\"", "\"MARK\"")))
        .file("c.json", mark(r#"{"podMetadata": {"annotations": {"a": "MARK"}}}"#))
        .file("pod.json", mark(r#"{"containers": [{"name": "MARK"}]}"#))
        .file("policy.yaml", "imagePullPolicy: Never")
        .file("nodes.yaml", include_str!("../../../../examples/nodes.yaml"));
    for command in [
        "check bad.json",
        "check bad.json --format json",
        "check bad.json --format github",
        "check bad.json --format sarif",
        "check MARK.yaml --format json",
        "render bad.json",
        "render p.json",
        "render p.json -o json",
        "render p.json MARK",
        "place p.json --nodes nodes.yaml",
        "place p.json --nodes nodes.yaml --format json",
        "set p.json c.json",
        "apply policy.yaml pod.json",
        "apply policy.yaml pod.json -o patch",
        "convert c.json --to json",
        "convert c.json --to yaml",
        "convert c.json --to txtpb",
    ] {
        let outcome = sandbox.run(&mark(command));
        let shown = String::from_utf8(outcome.stdout).unwrap() + &outcome.stderr;
        assert!(!shown.contains(|character| MARKS.contains(character)), "{command}: {shown:?}");
        // Text format escapes each byte, in octal.
        assert!(
            shown.to_lowercase().contains("202e") || shown.contains(r"\342\200\256"),
            "{command}: {shown}"
        );
    }
}
