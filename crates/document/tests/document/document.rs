//! Reading YAML and JSON into the tree.

use kfpod_document::{Node, Text};
use kfpod_types::FieldPath;
use serde_json::{Value, json};

fn stream(bytes: impl AsRef<[u8]>) -> Vec<Value> {
    Text::decode(bytes.as_ref()).unwrap().documents().unwrap().iter().map(Node::to_json).collect()
}

pub(crate) fn read(bytes: impl AsRef<[u8]>) -> Value {
    let [document] = stream(bytes).try_into().unwrap();
    document
}

/// The fault as `line:column: message`.
fn refusal(source: &str) -> String {
    let text = Text::decode(source.as_bytes()).unwrap();
    let fault = text.documents().unwrap_err();
    let (line, column) = text.position(fault.span.clone().unwrap().start);
    format!("{line}:{column}: {fault}")
}

#[test]
fn byte_order_marks_and_line_ends_change_nothing() {
    let source = "\u{feff}a: é\r\nb: |\r\n  x\r\n  y\r\n";
    let little: Vec<u8> = source.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let big: Vec<u8> = source.encode_utf16().flat_map(u16::to_be_bytes).collect();
    for bytes in [source.into(), source.replace('\n', "").into(), little, big] {
        assert_eq!(read(bytes), json!({"a": "é", "b": "x\ny\n"}));
    }
}

#[test]
fn other_encodings_are_refused_with_the_line() {
    for bytes in [&b"a: 1\nb: caf\xe9\n"[..], b"a: 1\nb\0:\0"] {
        let fault = Text::decode(bytes).unwrap_err();
        assert_eq!(fault.message, "line 2 is not UTF-8 text; save the file as UTF-8");
    }
}

#[test]
fn streams_lose_only_their_empty_documents() {
    let expected = [json!({"a": 1}), json!([2])];
    assert_eq!(stream("---\n# none\n---\na: 1\n---\n- 2\n---\n"), expected);
    assert_eq!(stream("{\"a\": 1}\n[2]\n"), expected);
    assert!(stream(" \n").is_empty());
}

#[test]
fn plain_scalars_are_typed_as_pyyaml_types_them() {
    assert_eq!(read("[~, Null, yes, Off, TRUE]"), json!([null, null, true, false, true]));
    assert_eq!(read("[012, 0x1F, 0b11, 1_000, -7, +7]"), json!([10, 31, 3, 1000, -7, 7]));
    assert_eq!(read("[1.5, .5, 1.0e+3]"), json!([1.5, 0.5, 1000.0]));
    assert_eq!(read("['1', \"no\", !!str 1, !!int '1']"), json!(["1", "no", "1", 1]));
    for text in ["Y", "n", "12e03", "1.0e3", "08", "0o17", "1.2.3", "2024-01-31", "1:30", ".inf"] {
        assert_eq!(read(format!("a: {text}")), json!({"a": text}));
    }
}

#[test]
fn json_is_read_by_its_own_rules() {
    let source = "{\n\t\"n\":\t[1e-05, 1E3, 9007199254740993],\n\t\"s\": \"\\ud83d\\ude00\\/\"\n}";
    let expected = json!({"n": [1e-5, 1000.0, 9_007_199_254_740_993_i64], "s": "😀/"});
    assert_eq!(read(source), expected);
}

#[test]
fn json_can_hold_what_yaml_cannot() {
    let value = json!({"a": "\x7f\u{80}\u{ffff}", "k".repeat(2000): 2});
    assert_eq!(read(value.to_string()), value);
}

#[test]
fn aliases_are_expanded() {
    assert_eq!(read("a: &x [1, {b: 2}]\nc: *x")["c"], json!([1, {"b": 2}]));
}

#[test]
fn a_merge_prefers_own_keys_and_then_earlier_maps() {
    let source = "a: &a {x: 1, y: 1}\nb: &b {y: 2, z: 2}\nc: {<<: [*a, *b], x: 3}\nd: {'<<': 4}";
    assert_eq!(read(source)["c"], json!({"x": 3, "y": 1, "z": 2}));
    assert_eq!(read(source)["d"], json!({"<<": 4}));
}

#[test]
fn faults_have_a_position_and_a_cause() {
    for (source, expected) in [
        ("a: 1\nb: 2\na: 3", "3:1: the key \"a\" is given twice"),
        ("{\"a\": 1, \"a\": 2}", "1:10: the key \"a\" is given twice"),
        ("a: {{b}}", "1:5: a key must be text; a value that starts with {{ needs quotes"),
        (r#"["\ud83d"]"#, "1:2: a \\u escape in this string is only half"),
        ("<<: 1", "1:5: << takes a map"),
        ("a: &x [*x]", "1:8: this alias stands inside"),
        ("é: é\nb: c: d", "2:5: not valid YAML or JSON"),
    ] {
        assert!(refusal(source).starts_with(expected), "{}", refusal(source));
    }
}

#[test]
fn a_no_break_space_is_named_only_where_it_breaks_the_syntax() {
    let pasted = refusal("a: 1\nb:\u{a0}2\nc: 3\n");
    assert!(pasted.starts_with("2:3: ") && pasted.contains("no-break space"), "{pasted}");
    assert!(!refusal("a: x\u{a0}y\nb: c: d\n").contains("no-break space"));
}

#[test]
fn a_path_leads_to_its_value_or_the_nearest_one() {
    let text = Text::decode("top_level:\r\n  - {é: 1, b: 012}\r\n".as_bytes()).unwrap();
    let root = &text.documents().unwrap()[0];
    let list = FieldPath::default().field("topLevel");
    let (present, absent) = (list.clone().index(0).key("b"), list.index(1));
    assert_eq!(root.find(&present).and_then(Node::as_text), Some("012"));
    assert_eq!(text.position(root.locate(&present).start), (2, 15));
    assert!(root.find(&absent).is_none());
    assert_eq!(text.position(root.locate(&absent).start), (1, 1));
}

fn nested(depth: usize, inner: &str) -> String {
    format!("{}{inner}{}", "[".repeat(depth), "]".repeat(depth))
}

#[test]
fn nesting_is_limited_even_through_aliases() {
    assert!(read(nested(100, "")).is_array());
    let aliased = format!("a: &a {}\nb: {}", nested(60, ""), nested(60, "*a"));
    for source in [nested(101, ""), "- ".repeat(50_000), nested(50_000, ""), aliased] {
        assert!(refusal(&source).contains("limit of 100 levels"), "{}", refusal(&source));
    }
}

#[test]
fn aliases_cannot_exhaust_memory() {
    let mut source = format!("a0: &a0 {}\n", "x".repeat(10_000));
    for level in 1..40 {
        source += &format!("a{level}: &a{level} [*a{0}, *a{0}]\n", level - 1);
    }
    assert!(refusal(&source).ends_with("aliases expand past the limit of 64 MiB"));
}

#[test]
fn columns_count_characters_all_along_a_long_line() {
    let text = Text::decode(format!("é\n{}", "€".repeat(1023)).as_bytes()).unwrap();
    for before in 0..=1023 {
        assert_eq!(text.position(3 + 3 * before), (2, before + 1));
    }
}

#[test]
fn an_offset_past_the_end_has_the_last_position() {
    let text = Text::decode("a\n".repeat(256).as_bytes()).unwrap();
    assert_eq!([511, 512, usize::MAX].map(|at| text.position(at)), [(256, 2), (257, 1), (257, 1)]);
}

#[test]
fn no_break_spaces_that_indent_a_key_are_refused() {
    assert_eq!(
        refusal("a:\n\u{a0}\u{a0}b: 1\n"),
        "2:1: this is a no-break space; type a plain one"
    );
}

#[test]
fn unused_values_are_null_unless_an_alias_may_need_them() {
    let pruned = |source: &str| {
        let text = Text::try_from(source.as_bytes().to_vec()).unwrap();
        text.documents_without(|above, key| above == "a" && key != "kept").unwrap()[0].to_json()
    };
    let whole =
        json!({"a": {"list": [{"x": "]"}], "kept": {"y": 1}, "n": -1}, "b": ["a", {"z": 2}]});
    let expected = json!({"a": {"list": null, "kept": {"y": 1}, "n": null}, "b": ["a", {"z": 2}]});
    assert_eq!(pruned(&whole.to_string()), expected);
    assert_eq!(pruned(&kfpod_document::to_yaml(&whole)), expected);
    assert_eq!(pruned("a: {x: [&one {kept: 1}], <<: *one}"), json!({"a": {"x": null, "kept": 1}}));
    assert_eq!(pruned("a: &all {x: 1}\nb: *all")["b"], json!({"x": 1}));
}

#[test]
fn owned_bytes_decode_like_borrowed_ones() {
    for bytes in [&b"a: 1\r\nb: 2"[..], b"\xef\xbb\xbfa: 1", b"\xff\xfea\0", b"a\0", b"caf\xe9"] {
        let text = |text: Text| text.as_str().to_owned();
        assert_eq!(Text::try_from(bytes.to_vec()).map(text), Text::decode(bytes).map(text));
    }
}
