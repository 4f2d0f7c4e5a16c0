//! The differences between two pods, or two claims, that Kubernetes would see.

use std::collections::{BTreeMap, BTreeSet};

use kfpod_driver::k8s_openapi::serde::Serialize;
use kfpod_k8s::validate::Quantity;
use serde_json::{Map, Value, json};

use crate::{Unresolved, names};

/// One field with another value, or that only one side has.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct FieldChange {
    /// Items of a list go by their names, as in `spec.containers[main].env[TOKEN].value`.
    pub path: String,
    /// Null if the field was absent. A script is one line that gives its length and its hash.
    pub old: Value,
    /// Null if the field is gone.
    pub new: Value,
}

impl FieldChange {
    /// Whether a value of a change stands for a script.
    pub fn is_source(value: &Value) -> bool {
        value.as_str().is_some_and(|text| text.starts_with('<') && text.contains(SOURCE))
    }
}

const SOURCE: &str = "lines of source";

/// The lists whose order means nothing, each with the field that names an item.
const NAMED_LISTS: [(&str, &str); 8] = [
    ("containers", "name"),
    ("initContainers", "name"),
    ("env", "name"),
    ("volumes", "name"),
    ("volumeMounts", "mountPath"),
    ("imagePullSecrets", "name"),
    ("resourceClaims", "name"),
    ("tolerations", "key"),
];
/// Every list under these is a set.
const SETS: [&str; 6] =
    ["affinity", "securityContext", "accessModes", "claims", "selector", "tolerations"];
/// What is under these is compared field by field. All else is one value.
const OPEN_FIELDS: [&str; 14] = [
    "metadata",
    "labels",
    "annotations",
    "spec",
    "containers",
    "initContainers",
    "env",
    "resources",
    "limits",
    "requests",
    "nodeSelector",
    "securityContext",
    "affinity",
    "nodeAffinity",
];

/// Compares two Kubernetes objects, but for their names.
///
/// These are no change: the order of a list where it has no meaning, the spelling of a quantity, a
/// volume's name, the SDK's version in a command, and the number of a loop or a branch.
pub fn changes<T: Serialize + PartialEq>(old: &T, new: &T) -> Vec<FieldChange> {
    if old == new {
        return Vec::new();
    }
    let [old, new] = [old, new].map(|object| json!(object));
    let mut found = Vec::new();
    // Init containers run in order.
    let [before, after] = [&old, &new].map(|object| {
        let containers = object["spec"]["initContainers"].as_array().into_iter().flatten();
        containers.map(|container| &container["name"]).collect::<Vec<_>>()
    });
    if !before
        .iter()
        .filter(|name| after.contains(name))
        .eq(after.iter().filter(|name| before.contains(name)))
    {
        found.push(FieldChange {
            path: "spec.initContainers".to_owned(),
            old: json!(before),
            new: json!(after),
        });
    }
    let [old, new] = [old, new].map(|mut object| {
        inline_volumes(&mut object);
        object
            .get_mut("metadata")
            .and_then(Value::as_object_mut)
            .map(|metadata| metadata.remove("name"));
        object
    });
    compare_fields("", "", &old, &new, &mut found);
    found
}

/// Gives each mount its volume's source in the place of its name. The volumes that nothing mounts stay.
fn inline_volumes(pod: &mut Value) {
    let Some(spec) = pod.get_mut("spec").and_then(Value::as_object_mut) else { return };
    let Some(Value::Array(volumes)) = spec.remove("volumes") else { return };
    let by_name = volumes.into_iter().map(|volume| (volume["name"].to_string(), (volume, false)));
    let mut volumes: BTreeMap<String, (Value, bool)> = by_name.collect();
    let containers = spec.values_mut().filter_map(Value::as_array_mut).flatten();
    let mounts = containers
        .filter_map(|container| container.get_mut("volumeMounts")?.as_array_mut())
        .flatten();
    for mount in mounts.filter_map(Value::as_object_mut) {
        let Some((volume, is_mounted)) =
            mount.remove("name").and_then(|name| volumes.get_mut(&name.to_string()))
        else {
            continue;
        };
        mount.extend(
            volume
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(key, _)| *key != "name")
                .map(|(key, value)| (key.clone(), value.clone())),
        );
        *is_mounted = true;
    }
    let unmounted = volumes.into_values().filter(|(_, is_mounted)| !is_mounted);
    spec.insert("volumes".to_owned(), unmounted.map(|(volume, _)| volume).collect());
}

/// `field` is the name of the field that holds the two objects.
fn compare_fields(path: &str, field: &str, old: &Value, new: &Value, found: &mut Vec<FieldChange>) {
    let keys: BTreeSet<&String> =
        [old, new].into_iter().filter_map(Value::as_object).flat_map(Map::keys).collect();
    let holds_users_keys =
        ["labels", "annotations", "nodeSelector", "limits", "requests"].contains(&field);
    for key in keys.into_iter().filter(|key| old[key] != new[key]) {
        let (old, new) = (&old[key], &new[key]);
        let path = if path.is_empty() { key.clone() } else { format!("{path}.{key}") };
        if holds_users_keys {
            compare_values(path, field, old, new, found);
        } else if let Some((_, name)) = NAMED_LISTS.iter().find(|(list, _)| list == key) {
            compare_items(&path, (key, name), old, new, found);
        } else if OPEN_FIELDS.contains(&key.as_str()) {
            compare_fields(&path, key, old, new, found);
        } else {
            compare_values(path, key, old, new, found);
        }
    }
}

fn compare_items(
    path: &str,
    (list, name): (&str, &str),
    old: &Value,
    new: &Value,
    found: &mut Vec<FieldChange>,
) {
    let mut items: BTreeMap<&str, [Vec<&Value>; 2]> = BTreeMap::new();
    for (side, all) in [old, new].into_iter().enumerate() {
        for item in all.as_array().into_iter().flatten() {
            items.entry(item[name].as_str().unwrap_or_default()).or_default()[side].push(item);
        }
    }
    for (key, sides) in items {
        let path = format!("{path}[{key}]");
        let [old, new] = sides.map(|side| match side.as_slice() {
            [] => Value::Null,
            [item] => Value::clone(item),
            several => json!(several),
        });
        if OPEN_FIELDS.contains(&list) && old.is_object() && new.is_object() {
            compare_fields(&path, list, &old, &new, found);
        } else {
            compare_values(path, list, &old, &new, found);
        }
    }
}

fn compare_values(
    path: String,
    field: &str,
    old: &Value,
    new: &Value,
    found: &mut Vec<FieldChange>,
) {
    let is_set = SETS.iter().any(|set| path.split(['.', '[']).any(|part| part == *set));
    if meaning(old, field, is_set) != meaning(new, field, is_set) {
        found.push(FieldChange { path, old: shown(old), new: shown(new) });
    }
}

/// One form for all spellings of a value.
fn meaning(value: &Value, field: &str, is_set: bool) -> Value {
    let is_amount = ["limits", "requests", "sizeLimit"].contains(&field);
    match value {
        Value::String(text) => match text.parse::<Quantity>().ok().filter(|_| is_amount) {
            Some(amount) => format!("{amount:?}").into(),
            None => plain_text(text).into(),
        },
        Value::Array(items) if items.is_empty() => Value::Null,
        Value::Array(items) => {
            let is_set = is_set || SETS.contains(&field);
            let mut items: Vec<Value> =
                items.iter().map(|item| meaning(item, field, is_set)).collect();
            if is_set {
                items.sort_by_cached_key(Value::to_string);
                items.dedup();
            }
            if let ("tolerations", [_]) = (field, items.as_slice()) {
                items.remove(0)
            } else {
                items.into()
            }
        }
        Value::Object(fields) => {
            let is_default = |key: &str, value: &Value| match key {
                "optional" | "readOnly" => *value == false,
                "operator" => *value == "Equal",
                _ => {
                    value.is_null()
                        || (*value == "" && field != "matchLabels" && key != "storageClassName")
                }
            };
            let fields = fields.iter().map(|(key, value)| {
                (key, meaning(value, if is_amount { field } else { key }, is_set))
            });
            json!(fields.filter(|(key, value)| !is_default(key, value)).collect::<BTreeMap<_, _>>())
        }
        other => other.clone(),
    }
}

fn plain_text(text: &str) -> String {
    let mut parts = text.split("kfp==");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        plain += "kfp==";
        plain += part.trim_start_matches(|character: char| {
            character.is_ascii_alphanumeric() || ".-+".contains(character)
        });
    }
    // A stand-in is named after the task that gives the value.
    if plain.contains(Unresolved::STAND_IN_START) { without_group_numbers(&plain) } else { plain }
}

/// Drops the numbers that the SDK gives loops, branches and exit handlers: one that is added
/// renumbers those after it.
pub fn without_group_numbers(text: &str) -> String {
    let groups = ["for-loop-", "condition-branches-", "condition-", "exit-handler-"];
    groups.into_iter().fold(text.to_owned(), |text, group| {
        let parts = text.split(group).enumerate();
        let parts = parts.map(|(index, part)| {
            part.trim_start_matches(|digit: char| index > 0 && digit.is_ascii_digit())
        });
        parts.collect::<Vec<_>>().join(group)
    })
}

fn shown(value: &Value) -> Value {
    match value {
        Value::String(text) if text.trim().contains('\n') => {
            let (lines, hash) = (text.trim().lines().count(), names::hash(&plain_text(text)) >> 32);
            format!("<{lines} {SOURCE}, {hash:08x}>").into()
        }
        Value::Array(items) => items.iter().map(shown).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| (key.clone(), shown(value))).collect()
        }
        other => other.clone(),
    }
}
