//! Writing YAML.

use kfpod_document::{to_json_text, to_yaml, write_json};
use serde_json::{Value, json};

use crate::document::read;
use crate::rewrite::rewritten;

/// The text in every place that a writer treats differently.
pub(crate) fn everywhere(text: &str) -> Value {
    json!({"value": text, "items": [text, [text], {text: {text: text}}], "map": {text: [text]}})
}

#[test]
fn ordinary_text_is_neither_quoted_nor_folded() {
    let long = ["word"; 60].join(" ");
    let yaml = to_yaml(&json!({"a": [{"b": "/data"}], "c": long}));
    assert_eq!(yaml, format!("a:\n- b: /data\nc: {long}\n"));
}

#[test]
fn text_that_some_reader_would_type_is_quoted() {
    for text in "y N on ~ null 012 0o17 1_000 12e03 .inf 1:30 2024-01-31 << =".split(' ') {
        let yaml = to_yaml(&json!({text: text}));
        assert_eq!(yaml.replace('\'', "\""), format!("\"{text}\": \"{text}\"\n"));
    }
}

#[test]
fn awkward_text_is_read_back() {
    let lines = ["a\n", "a\n\n", "\n", " a\nb", "a \nb ", "\ta\nb", "a\n---\nb", "a\r\nb"];
    let marks = ["", " a", "a ", "- a", "a: b", "a #b", "{{a}}", "*a", "---", "'", "\""];
    let controls = ["\0", "\x1b[0m", "\x7f", "\u{85}", "a\u{2028}b", "\u{feff}a", "\u{ffff}"];
    let long = ["k".repeat(1100), "é".repeat(600), "\x01".repeat(400)];
    for text in lines.into_iter().chain(marks).chain(controls).chain(long.iter().map(|t| &**t)) {
        let value = everywhere(text);
        assert_eq!(read(to_yaml(&value)), value);
    }
}

#[test]
fn numbers_and_empty_collections_keep_their_types() {
    let value = json!({"a": [1e-7, 1e22, 30.0, i64::MIN, null, {}, [], [[]]]});
    assert_eq!(read(to_yaml(&value)), value);
}

#[test]
fn keys_keep_their_order() {
    let yaml = "kind: Pod\napiVersion: v1\nspec:\n  volumes: []\n  containers: []\n";
    assert_eq!(to_yaml(&read(yaml)), yaml);
}

#[test]
fn control_and_direction_characters_are_escaped_and_read_back() {
    for character in
        "\u{1b}\r\u{7f}\u{85}\u{9b}\u{61c}\u{2028}\u{202e}\u{2066}\u{feff}\u{ffff}".chars()
    {
        for text in [format!("a{character}b"), format!("\\{character}\n\tsecond line\n")] {
            let (value, mut streamed) = (everywhere(&text), Vec::new());
            write_json(&mut streamed, &value).unwrap();
            assert_eq!(streamed, to_json_text(&value).as_bytes());
            for written in [to_yaml(&value), to_json_text(&value)] {
                assert!(!written.contains(character), "{written:?}");
                assert_eq!(read(written), value);
            }
        }
    }
}

#[test]
fn a_key_that_starts_with_a_no_break_space_reads_back() {
    let value = everywhere("\u{a0}a");
    assert_eq!(read(to_yaml(&value)), value);
}

#[test]
fn a_key_that_its_escapes_make_too_long_for_one_line_reads_back() {
    for length in [160, 170, 171, 180, 1000, 1030] {
        let key = "\u{202c}".repeat(length);
        let value = everywhere(&key);
        assert_eq!(read(to_yaml(&value)), value, "{length}");
        for source in ["a: 1\n", "{a: 1}\n", "{\"a\": 1}"] {
            let path = kfpod_types::FieldPath::default().key(&key);
            let result = rewritten(source, |drafts| drafts[0].set(&path, value.clone()).unwrap());
            assert_eq!(read(&result), json!({"a": 1, &key: value}), "{length} in {source}");
        }
    }
}

#[test]
fn nested_collections_and_scripts_are_laid_out_as_kubectl_does() {
    let value = json!({"a": [[1, 2], {"b": {"c": "x\n\ny\n"}, "d:e": [" x\ny", "1.2.3", 1e22]}]});
    let expected = "a:\n- - 1\n  - 2\n- b:\n    c: |\n      x\n\n      y\n  \"d:e\":\n  - |2-\n     x\n    y\n  - \"1.2.3\"\n  - 1.0e+22\n";
    assert_eq!(to_yaml(&value), expected);
}
