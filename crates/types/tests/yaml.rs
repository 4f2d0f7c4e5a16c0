//! Writing YAML.

use kfpod_types::document::to_yaml;
use serde_json::{Value, json};

use crate::document::read;

/// The text in every place that a writer treats differently.
pub(crate) fn everywhere(text: &str) -> Value {
    json!({"value": text, "items": [text, [text], {text: {text: text}}], "map": {text: [text]}})
}

#[test]
fn ordinary_text_is_neither_quoted_nor_folded() {
    let long = ["word"; 60].join(" ");
    let yaml = to_yaml(&json!({"a": [{"b": "/data"}], "c": long})).unwrap();
    assert_eq!(yaml, format!("a:\n- b: /data\nc: {long}\n"));
}

#[test]
fn text_that_some_reader_would_type_is_quoted() {
    for text in "y N on ~ null 012 0o17 1_000 12e03 .inf 1:30 2024-01-31 << =".split(' ') {
        let yaml = to_yaml(&json!({text: text})).unwrap();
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
        assert_eq!(read(to_yaml(&value).unwrap()), value);
    }
}

#[test]
fn numbers_and_empty_collections_keep_their_types() {
    let value = json!({"a": [1e-7, 1e22, 30.0, i64::MIN, null, {}, [], [[]]]});
    assert_eq!(read(to_yaml(&value).unwrap()), value);
}

#[test]
fn keys_keep_their_order() {
    let yaml = "kind: Pod\napiVersion: v1\nspec:\n  volumes: []\n  containers: []\n";
    assert_eq!(to_yaml(&read(yaml)).unwrap(), yaml);
}
