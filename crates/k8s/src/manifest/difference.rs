//! Carries a change from a typed pod over to the document that it was read from.

use serde_json::Value;

/// Changes `original` where `after` differs from `before`, and nowhere else.
///
/// Items of lists are matched by position, so `after` may append to a list or change an item in
/// place, and must not reorder one.
pub fn apply_difference(original: &mut Value, before: &Value, after: Value) {
    if *before == after {
        return;
    }
    match (original, before, after) {
        (Value::Object(original), Value::Object(before), Value::Object(after)) => {
            original.retain(|key, _| after.contains_key(key) || !before.contains_key(key));
            for (key, value) in after {
                match before.get(&key) {
                    Some(old) if *old == value => {}
                    old => apply_difference(
                        original.entry(key).or_insert(Value::Null),
                        old.unwrap_or(&Value::Null),
                        value,
                    ),
                }
            }
        }
        (Value::Array(original), Value::Array(before), Value::Array(after)) => {
            original.resize(after.len(), Value::Null);
            for (index, (item, value)) in original.iter_mut().zip(after).enumerate() {
                apply_difference(item, before.get(index).unwrap_or(&Value::Null), value);
            }
        }
        (original, _, after) => *original = after,
    }
}
