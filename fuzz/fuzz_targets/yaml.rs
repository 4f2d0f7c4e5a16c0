//! The YAML and JSON tree: its spans, writing it, and editing its text.
#![no_main]

use kfpod_types::document::{Node, Text, to_yaml};
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(text) = Text::decode(bytes) else { return };
    let documents = match text.documents() {
        Ok(documents) => documents,
        Err(fault) => {
            assert!(fault.span.is_none_or(|span| text.as_str().get(span).is_some()));
            return;
        }
    };
    documents.iter().for_each(|document| assert_spans(&text, document));

    let mut values: Vec<Value> = documents.iter().map(Node::to_json).collect();
    for value in &values {
        assert_reads_as(&to_yaml(value).unwrap(), std::slice::from_ref(value));
    }

    let rewritten = text.rewrite(|values| edit(values, bytes.len())).unwrap();
    edit(&mut values, bytes.len());
    assert_reads_as(&rewritten, &values);
});

fn assert_spans(text: &Text, node: &Node) {
    assert!(text.as_str().get(node.span()).is_some(), "{node:?}");
    let values = node.entries().into_iter().flatten().map(|(_, value)| value);
    node.as_list().into_iter().flatten().chain(values).for_each(|child| assert_spans(text, child));
}

#[track_caller]
fn assert_reads_as(written: &str, expected: &[Value]) {
    let documents = Text::decode(written.as_bytes()).and_then(|text| text.documents());
    let read = documents.map(|documents| documents.iter().map(Node::to_json).collect::<Vec<_>>());
    assert_eq!(read.as_deref(), Ok(expected), "{written:?}");
}

/// Makes one change somewhere in the first document. The digits of `choice` pick which.
fn edit(values: &mut [Value], choice: usize) {
    let Some(value) = values.first_mut() else { return };
    match (value, choice % 3) {
        (Value::Object(map), 0) => _ = map.insert("added".into(), json!({"list": ["a\nb", 1]})),
        (Value::Object(map), 1) => {
            let mut is_first = true;
            map.retain(|_, _| !std::mem::take(&mut is_first));
        }
        (Value::Object(map), _) => {
            if let Some(last) = map.values_mut().next_back() {
                edit(std::slice::from_mut(last), choice / 3);
            }
        }
        (Value::Array(items), 0) => items.extend(items.first().cloned()),
        (Value::Array(items), 1) => _ = items.pop(),
        (Value::Array(items), _) => edit(items, choice / 3),
        (scalar, _) => *scalar = "012".into(),
    }
}
