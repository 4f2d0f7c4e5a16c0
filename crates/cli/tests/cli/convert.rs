//! `kfpod convert`.

use serde_json::json;

use crate::support::Sandbox;

/// One config, under the name of each encoding.
pub(crate) const PULL_ALWAYS: [(&str, &str); 4] = [
    ("binpb", "\x3a\x06Always"),
    ("json", "{\n  \"imagePullPolicy\": \"Always\"\n}\n"),
    ("yaml", "imagePullPolicy: Always\n"),
    ("txtpb", "image_pull_policy: \"Always\"\n"),
];

#[test]
fn every_encoding_becomes_every_other() {
    for (from, source) in PULL_ALWAYS {
        let sandbox = Sandbox::new().file(&format!("c.{from}"), source);
        for (to, expected) in PULL_ALWAYS {
            assert_eq!(sandbox.run(&format!("convert c.{from} --to {to}")).text(), expected);
            assert_eq!(sandbox.pipe(&format!("convert - --to {to}"), source).text(), expected);
        }
    }
}

#[test]
fn any_message_can_be_named() {
    let convert =
        |name| Sandbox::new().pipe(&format!("convert - --to json --message {name}"), "\x0a\x01a");
    assert_eq!(convert("PipelineInfo").json(), json!({"name": "a"}));
    convert("Tolration").assert_refuses(2, "did you mean kfp_kubernetes.Toleration?");
}

#[test]
fn an_unknown_field_is_kept_or_warned_of() {
    let newer = b"\x3a\x06Always\xa0\x06\x02";
    let sandbox = Sandbox::new().file("c.binpb", newer);
    assert_eq!(sandbox.run("convert c.binpb --to binpb").bytes(), newer);
    let outcome = sandbox.run("convert c.binpb --to yaml");
    outcome.assert_warns("warning: c.binpb: unknown field number 100");
}

#[test]
fn faulty_fields_exit_1_each_with_its_place() {
    let outcome = Sandbox::new().pipe("convert - --to json", "tolerations: 3\npvcMount: [x]");
    outcome.assert_refuses(1, "<stdin>:1:14: tolerations: expected a list, found \"3\"\n");
    outcome.assert_refuses(1, "<stdin>:2:12: pvcMount[0]: expected a map");
}

#[test]
fn unreadable_input_and_wrong_usage_exit_2() {
    let sandbox = Sandbox::new().file("cut.binpb", "\x3a\x06Al").file("c.txtpb", "\n  colour: 1");
    for (arguments, message) in [
        ("cut.binpb --to json", "cut.binpb: not a whole binary"),
        ("c.txtpb --to json", "c.txtpb:2:3: "),
        ("absent --to json", "error: absent: "),
        ("c.txtpb --to xml", "binpb, json, yaml, txtpb"),
        ("c.txtpb", "--to"),
    ] {
        sandbox.run(&format!("convert {arguments}")).assert_refuses(2, message);
    }
}
