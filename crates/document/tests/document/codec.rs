//! Messages in the four encodings.

use std::path::Path;

use kfpod_document::codec::{self, Encoding};
use kfpod_types::prost::Message;
use kfpod_types::prost_types::value::Kind;
use kfpod_types::{InputParameterSpec, KubernetesExecutorConfig as Config};
use serde_json::json;

pub(crate) const ENCODINGS: [Encoding; 4] =
    [Encoding::Binary, Encoding::Json, Encoding::Yaml, Encoding::Text];
const CONFIG: &str = "KubernetesExecutorConfig";
/// A toleration with the key `k` and a field 99, and then a field 100 of the config.
const FROM_A_NEWER_KFP: &[u8] = b"\x62\x06\x0a\x01k\x98\x06\x01\xa0\x06\x02";

fn read(bytes: impl AsRef<[u8]>) -> Config {
    let decoded = codec::decode(bytes.as_ref(), None).unwrap();
    assert_eq!(decoded.unknown_fields, []);
    decoded.message
}

fn refusal(bytes: impl AsRef<[u8]>) -> String {
    codec::decode::<Config>(bytes.as_ref(), None).unwrap_err().to_string()
}

fn unknown(bytes: &[u8], encoding: Encoding) -> Vec<String> {
    let decoded = codec::decode::<Config>(bytes, Some(encoding)).unwrap();
    decoded.unknown_fields.iter().map(ToString::to_string).collect()
}

#[test]
fn an_extension_names_an_encoding_unless_it_is_ambiguous() {
    let of = |name| Encoding::of_path(Path::new(name));
    assert_eq!(["a.binpb", "a.JSON", "a.yml", "a.textproto"].map(of), ENCODINGS.map(Some));
    assert_eq!(["a.pb", "-"].map(of), [None, None]);
}

#[test]
fn the_content_tells_the_encoding() {
    for source in [
        "\x22\x08\x0a\x06\x0a\x01a\x12\x01b",
        r#"{"nodeSelector": {"labels": {"a": "b"}}}"#,
        "nodeSelector:\n  labels: {a: b}",
        "node_selector: {labels: {a: b}}",
        "# note\nnode_selector { labels { key: 'a' value: 'b' } }",
        "node_selector: {labels: {key: 'a' value: 'b'}}",
    ] {
        assert_eq!(read(source).node_selector.unwrap().labels["a"], "b", "{source}");
    }
    assert_eq!(read(""), Config::default());
    assert_eq!(read("{\"imagePullPolicy\": \"\x7f\"}").image_pull_policy, "\x7f");
}

#[test]
fn binary_can_be_all_printable() {
    let policy = "x".repeat(32);
    assert_eq!(read(format!(": {policy}")).image_pull_policy, policy);
}

#[test]
fn a_faulty_file_is_refused_in_the_terms_of_its_own_encoding() {
    for (source, expected) in [
        ("tolerations {\n  colour: 3\n}", "in text format"),
        ("tolerations: {\n  key: \"a\"\n  colour: 3\n}", "in text format"),
        ("tolerations:\n- key: a: b", "not valid YAML"),
        ("```yaml\n", "not valid YAML"),
        ("{\"tolerations\": [", "not valid YAML or JSON"),
        ("\x3a\x06Alw", "not a whole binary KubernetesExecutorConfig"),
        ("{}\n---\n{}", "a second one starts here"),
        (&"a {".repeat(50_000), "limit of 100 levels"),
    ] {
        assert!(refusal(source).contains(expected), "{}", refusal(source));
    }
}

#[test]
fn every_fault_is_reported_with_its_path_and_value() {
    let source = "
activeDeadlineSeconds: 1.5
tolerations: {}
secretAsVolume: [{}, {optional: maybe}]
nodeSelector: {labels: {a/b: [c]}}
nodeAffinity: [{weight: 2147483648}]
pvcMount: [{constant: a, componentInputParameter: b}]
imagePullPolicy: Always
image_pull_policy: Never";
    let expected = r#"activeDeadlineSeconds: expected a whole number of at most 64 bits, found "1.5"
tolerations: expected a list, found a map
secretAsVolume[1].optional: expected true or false, found "maybe"
nodeSelector.labels["a/b"]: expected a string, found a list
nodeAffinity[0].weight: expected a whole number of at most 32 bits, found "2147483648"
pvcMount[0].componentInputParameter: cannot be set together with constant; keep one
image_pull_policy: also given as imagePullPolicy; keep one"#;
    assert_eq!(refusal(source), expected);
}

#[test]
fn unknown_fields_are_named() {
    assert_eq!(
        unknown(b"tolerations: [{efect: a}]\nzzz: 1", Encoding::Yaml),
        ["tolerations[0].efect: unknown field; did you mean effect?", "zzz: unknown field"]
    );
    assert_eq!(
        unknown(FROM_A_NEWER_KFP, Encoding::Binary),
        [
            "unknown field number 100, perhaps from a newer KFP",
            "tolerations[0]: unknown field number 99, perhaps from a newer KFP"
        ]
    );
}

#[test]
fn only_binary_to_binary_keeps_unknown_fields() {
    for to in ENCODINGS {
        let converted = codec::convert(FROM_A_NEWER_KFP, CONFIG, None, to).unwrap();
        if to == Encoding::Binary {
            assert_eq!(converted.message, FROM_A_NEWER_KFP);
            assert_eq!(converted.unknown_fields, []);
        } else {
            assert_eq!(read(converted.message), read("tolerations: [{key: k}]"));
            assert_eq!(converted.unknown_fields.len(), 2);
        }
    }
}

#[test]
fn null_is_absent_except_as_a_constant() {
    assert_eq!(read("tolerations: null\nnodeSelector:\nimagePullPolicy: ~"), Config::default());
    let source = b"runtimeValue: {constant: null}";
    let spec = codec::decode::<InputParameterSpec>(source, None).unwrap().message;
    assert_eq!(spec.as_constant().unwrap().kind, Some(Kind::NullValue(0)));
    assert_eq!(codec::to_json(&spec).unwrap(), json!({"runtimeValue": {"constant": null}}));
}

#[test]
fn a_whole_number_has_many_spellings() {
    for number in ["30", "\"30\"", "30.0", "3e1"] {
        let config = read(format!("{{\"active_deadline_seconds\": {number}}}"));
        assert_eq!(config.active_deadline_seconds, 30, "{number}");
    }
}

#[test]
fn a_string_field_keeps_what_was_typed() {
    let config = read("nodeSelector:\n  labels:\n    a: 012\n    b: 12.10\n    c: yes\n    d:\n");
    let labels = config.node_selector.unwrap().labels;
    assert_eq!(labels.values().collect::<Vec<_>>(), ["012", "12.10", "yes", ""]);
}

#[test]
fn maps_are_written_in_key_order() {
    let keys: Vec<String> = ('a'..='z').map(|letter| format!("key-{letter}")).collect();
    let map = keys.iter().rev().map(|key| format!("{key}: v, ")).collect::<String>();
    for source in [
        format!("podMetadata: {{labels: {{{map}}}}}"),
        format!("tolerations: [tolerationJson: {{runtimeValue: {{constant: [{{{map}}}]}}}}]"),
    ] {
        for to in ENCODINGS {
            let bytes = codec::convert(source.as_bytes(), CONFIG, None, to).unwrap().message;
            let text = String::from_utf8_lossy(&bytes);
            assert!(keys.iter().map(|key| text.find(key).unwrap()).is_sorted(), "{text}");
        }
        let config = read(source);
        assert_eq!(codec::encode(&config, Encoding::Binary).unwrap(), config.encode_to_vec());
    }
}

#[test]
fn a_message_is_found_with_or_without_its_package() {
    let convert = |name| codec::convert(b"name: a", name, None, Encoding::Binary);
    assert_eq!(convert("PipelineInfo").unwrap().message, b"\x0a\x01a");
    assert_eq!(convert("ml_pipelines.PipelineInfo"), convert("PipelineInfo"));
    let fault = convert("Tolration").unwrap_err().to_string();
    assert!(fault.ends_with("did you mean kfp_kubernetes.Toleration?"), "{fault}");
}

#[test]
fn fields_are_counted_past_the_longest_varint() {
    let minus_one = [&[0x50][..], &[0xff; 9], &[1]].concat();
    let with_fields = |count| [minus_one.clone(), [0x50, 1].repeat(count)].concat();
    assert_eq!(codec::check_binary_size(&with_fields(1_999_999)), Ok(()));
    let fault = codec::check_binary_size(&with_fields(2_000_000)).unwrap_err();
    assert_eq!(fault.message, "holds more than the limit of 2000000 fields");
}
