//! The smallest edits that turn one message into another, so that unknown fields in it survive.

use kfpod_spec::Edit;
use kfpod_types::{FieldPath, Segment};
use serde_json::Value;

/// The fields whose keys are the user's own.
const MAPS: [&str; 8] = [
    "parameters",
    "artifacts",
    "labels",
    "annotations",
    "requests",
    "limits",
    "matchPodLabels",
    "matchNamespaceLabels",
];

pub(crate) fn edits(path: &FieldPath, before: &Value, after: Value, found: &mut Vec<Edit>) {
    let field = if let Some(Segment::Field(name)) = path.segments().last() { name } else { "" };
    match (before, after) {
        (before, after) if *before == after => {}
        (Value::Object(before), Value::Object(after)) if field != "constant" => {
            let child = |key: &String| {
                if MAPS.contains(&field) {
                    path.clone().key(key)
                } else {
                    path.clone().field(key.clone())
                }
            };
            found.extend(
                before
                    .keys()
                    .filter(|key| !after.contains_key(*key))
                    .map(|key| Edit::Remove(child(key))),
            );
            for (key, value) in after {
                edits(&child(&key), before.get(&key).unwrap_or(&Value::Null), value, found);
            }
        }
        (Value::Array(before), Value::Array(after)) if field != "constant" => {
            list_edits(path, before, after, found)
        }
        (_, after) => found.push(Edit::Set(path.clone(), after)),
    }
}

/// An item that goes is removed, not overwritten, so that the others keep their own unknown fields.
fn list_edits(path: &FieldPath, before: &[Value], after: Vec<Value>, found: &mut Vec<Edit>) {
    let (mut rest, length) = (before, after.len());
    for (index, value) in after.into_iter().enumerate() {
        let item = path.clone().index(index);
        let gone = rest.iter().position(|old| *old == value).unwrap_or(0);
        found.extend(std::iter::repeat_n(Edit::Remove(item.clone()), gone));
        edits(&item, rest.get(gone).unwrap_or(&Value::Null), value, found);
        rest = rest.get(gone + 1..).unwrap_or_default();
    }
    found.extend(std::iter::repeat_n(Edit::Remove(path.clone().index(length)), rest.len()));
}
