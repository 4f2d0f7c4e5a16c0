//! Writes a draft as new text. serde's writers cannot leave a scalar such as `012` as it was written.

use serde_json::{Value, json};

use crate::draft::{Draft, Part};
use crate::node::{Content, Node};
use crate::scalar::Scalar;
use crate::to_yaml;

/// Appends block YAML that is indented to `column`.
pub(crate) fn yaml(draft: &Draft, column: usize, out: &mut String) {
    match &draft.expanded().0 {
        Part::List(items) if !items.is_empty() => {
            items.iter().for_each(|item| yaml_entry(None, item, column, out))
        }
        Part::Map(map) if !map.is_empty() => {
            map.iter().for_each(|(key, value)| yaml_entry(Some(key), value, column, out))
        }
        Part::Original(node) if let Some(text) = unquoted(node) => {
            indent(&format!("{text}\n"), column, out)
        }
        leaf => indent(&to_yaml(&leaf_value(leaf)), column, out),
    }
}

/// Appends a map's entry or, with no key, a list's item.
pub(crate) fn yaml_entry(key: Option<&str>, value: &Draft, column: usize, out: &mut String) {
    let entry = |value| to_yaml(&key.map_or_else(|| json!([value]), |key| json!({key: value})));
    // The key and its colon, or the dash, and then `rest`.
    let head = |rest: &str, out: &mut String| {
        let line = format!("{} {rest}", entry(Value::Null).trim_end_matches(" null\n"));
        indent(&format!("{}\n", line.trim_ascii_end()), column, out);
    };
    let value = value.expanded();
    let nested = match &value.0 {
        Part::Original(node) if let Some(text) = unquoted(node) => return head(text, out),
        Part::List(items) if !items.is_empty() => column,
        Part::Map(map) if !map.is_empty() => column + 2,
        leaf => return indent(&entry(leaf_value(leaf)), column, out),
    };
    if key.is_some() {
        head("", out);
        return yaml(&value, nested, out);
    }
    let dash = out.len() + column;
    yaml(&value, column + 2, out);
    out.replace_range(dash..=dash, "-");
}

/// Appends JSON as serde_json indents it, for a value on a line that is indented to `column`.
pub(crate) fn json(draft: &Draft, column: usize, out: &mut String) {
    let draft = draft.expanded();
    let (open, close, children): (_, _, Vec<_>) = match &draft.0 {
        Part::Original(node) if let Some(text) = unquoted(node).filter(|_| !node.is_null()) => {
            return out.push_str(text);
        }
        Part::List(items) if !items.is_empty() => {
            ('[', ']', items.iter().map(|item| (None, item)).collect())
        }
        Part::Map(map) if !map.is_empty() => {
            ('{', '}', map.iter().map(|(key, value)| (Some(key), value)).collect())
        }
        leaf => return out.push_str(&leaf_value(leaf).to_string()),
    };
    for (index, (key, value)) in children.into_iter().enumerate() {
        out.extend([if index == 0 { open } else { ',' }, '\n']);
        out.extend(std::iter::repeat_n(' ', column + 2));
        out.extend(key.map(|key| format!("{}: ", json!(key))));
        json(value, column + 2, out);
    }
    out.push('\n');
    out.extend(std::iter::repeat_n(' ', column).chain([close]));
}

/// The text of a number, a boolean or null.
fn unquoted(node: &Node) -> Option<&str> {
    match &node.content {
        Content::Scalar(..) if node.is_blank() => Some(""),
        Content::Scalar(text, scalar) if *scalar != Scalar::String => Some(text),
        _ => None,
    }
}

/// A scalar, or an empty list or map.
fn leaf_value(leaf: &Part) -> Value {
    match leaf {
        Part::Original(node) => node.to_json(),
        Part::Scalar(value) => value.clone(),
        Part::List(_) => json!([]),
        Part::Map(_) => json!({}),
    }
}

fn indent(text: &str, column: usize, out: &mut String) {
    for line in text.split_inclusive('\n') {
        out.extend(std::iter::repeat_n(' ', if line == "\n" { 0 } else { column }));
        out.push_str(line);
    }
}
