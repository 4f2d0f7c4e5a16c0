//! The difference between two pods, as Argo Workflows takes it.

use std::collections::{HashMap, HashSet};

use serde_json::{Map, Value, json};

use super::templates::find_templates;

/// A strategic merge patch of a PodSpec: Argo's `podSpecPatch`.
#[derive(Clone, Debug, PartialEq)]
pub struct PodSpecPatch {
    /// The patch. A list that strategic merge replaces, such as `tolerations`, is there whole.
    pub patch: Value,
    /// The pods' labels or annotations differ too, which no such patch can say.
    pub loses_metadata: bool,
}

impl PodSpecPatch {
    /// The patch that makes the pod in `after` of the pod in `before`, where `after` has all that
    /// `before` has in its lists. `None` unless each manifest holds exactly one pod template.
    pub fn between(before: &Value, after: &Value) -> Option<Self> {
        let ((old_spec, old_metadata), (spec, metadata)) = (only_pod(before)?, only_pod(after)?);
        Some(Self {
            patch: object("", &old_spec, &spec).into(),
            loses_metadata: old_metadata != metadata,
        })
    }
}

fn only_pod(manifest: &Value) -> Option<(Value, Option<Value>)> {
    let mut manifest = manifest.clone();
    let [template] = <[_; 1]>::try_from(find_templates(&mut manifest).templates).ok()?;
    if template.is_bare_spec {
        return Some((template.value.take(), None));
    }
    Some((template.value.get("spec")?.clone(), template.value.get("metadata").cloned()))
}

/// The key by which strategic merge matches the items of a list that a task's settings change.
fn merge_key(parent: &str, list: &str) -> Option<&'static str> {
    match (parent, list) {
        (
            "",
            "containers" | "initContainers" | "volumes" | "imagePullSecrets" | "resourceClaims",
        ) => Some("name"),
        ("containers", "env") => Some("name"),
        ("containers", "volumeMounts") => Some("mountPath"),
        _ => None,
    }
}

/// `field` is the one that holds the two objects.
fn object(field: &str, before: &Value, after: &Value) -> Map<String, Value> {
    let removed =
        before.as_object().into_iter().flat_map(Map::keys).filter(|key| after.get(key).is_none());
    let mut patch: Map<String, Value> = removed.map(|key| (key.clone(), Value::Null)).collect();
    for (key, value) in after.as_object().into_iter().flatten() {
        let change = match (before.get(key), value, merge_key(field, key)) {
            (Some(old), ..) if old == value => continue,
            (Some(old @ Value::Object(_)), Value::Object(_), _) => object(key, old, value).into(),
            (Some(Value::Array(old)), Value::Array(items), Some(id)) => {
                // Strategic merge puts new items first, and `after` has them last.
                if items.len() > old.len() {
                    let order = items.iter().map(|item| json!({ id: item.get(id) })).collect();
                    patch.insert(format!("$setElementOrder/{key}"), order);
                }
                list(key, id, old, items)
            }
            _ => value.clone(),
        };
        patch.insert(key.clone(), change);
    }
    patch
}

/// The items that are new or changed. `id` is the key by which they are matched.
fn list(field: &str, id: &str, before: &[Value], after: &[Value]) -> Value {
    let unchanged: HashSet<&Value> = before.iter().collect();
    // Of several items with one id, the first counts.
    let by_id: HashMap<_, _> = before.iter().rev().map(|old| (old.get(id), old)).collect();
    let change = |item: &Value| {
        let Some(old) = by_id.get(&item.get(id)) else { return Some(item.clone()) };
        let mut patch = Map::from_iter([(id.to_owned(), item.get(id)?.clone())]);
        patch.extend(object(field, old, item));
        Some(patch.into())
    };
    after.iter().filter(|item| !unchanged.contains(item)).filter_map(change).collect()
}
