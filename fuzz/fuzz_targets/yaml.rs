//! The YAML and JSON tree: its spans, writing it, and editing its text.
#![no_main]

use kfpod_document::{Draft, Node, Text, to_yaml};
use kfpod_types::FieldPath;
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
        assert_reads_as(to_yaml(value).as_bytes(), std::slice::from_ref(value));
    }

    let mut drafts: Vec<Draft> = documents.iter().map(Draft::from).collect();
    if let Some((value, draft)) = values.first_mut().zip(drafts.first_mut()) {
        edit(value, draft, bytes.len());
    }
    assert_reads_as(&text.rewrite(&documents, &drafts).unwrap(), &values);
});

fn assert_spans(text: &Text, node: &Node) {
    assert!(text.as_str().get(node.span()).is_some(), "{node:?}");
    let values = node.entries().into_iter().flatten().map(|(_, value)| value);
    node.as_list().into_iter().flatten().chain(values).for_each(|child| assert_spans(text, child));
}

#[track_caller]
fn assert_reads_as(written: &[u8], expected: &[Value]) {
    let documents = Text::decode(written).and_then(|text| text.documents());
    let read = documents.map(|documents| documents.iter().map(Node::to_json).collect::<Vec<_>>());
    assert_eq!(read.as_deref(), Ok(expected), "{:?}", String::from_utf8_lossy(written));
}

/// Makes the same change somewhere in a value and in its draft. The digits of `choice` pick which.
fn edit(value: &mut Value, draft: &mut Draft, choice: usize) {
    let here = FieldPath::default();
    match (value, choice % 3) {
        (Value::Object(map), 0) => {
            let added = json!({"list": ["a\nb", 1]});
            map.insert("added".into(), added.clone());
            draft.set(&here.key("added"), added).unwrap();
        }
        (Value::Object(map), 1) if let Some(first) = map.keys().next().cloned() => {
            map.shift_remove(&first);
            draft.remove(&here.key(first)).unwrap();
        }
        (Value::Object(map), 2) if !map.is_empty() => {
            let (key, last) = map.iter_mut().next_back().unwrap();
            edit(last, draft.find_mut(&here.key(key)).unwrap(), choice / 3);
        }
        (Value::Array(items), 0) if !items.is_empty() => {
            let first = draft.find_mut(&here.clone().index(0)).unwrap().clone();
            draft.set(&here.index(items.len()), first).unwrap();
            items.push(items[0].clone());
        }
        (Value::Array(items), 1) if !items.is_empty() => {
            items.pop();
            draft.remove(&here.index(items.len())).unwrap();
        }
        (Value::Array(items), _) if !items.is_empty() => {
            edit(&mut items[0], draft.find_mut(&here.index(0)).unwrap(), choice / 3);
        }
        (Value::Object(_) | Value::Array(_), _) => {}
        (scalar, _) => {
            *scalar = "012".into();
            *draft = scalar.clone().into();
        }
    }
}
