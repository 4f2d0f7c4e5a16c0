//! The differences between two pods, or two claims, that Kubernetes would see.

use std::collections::{BTreeMap, BTreeSet};

use kfpod_driver::k8s_openapi::serde::Serialize;
use kfpod_k8s::validate::Quantity;
use serde_json::{Map, Value, json};

use crate::{Unresolved, names};

/// One field with another value, or that only one side has.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct FieldChange {
    /// Items of a list go by their names, as in `spec.containers[main].env[TOKEN].value`.
    pub path: String,
    /// Null if the field was absent. A script in a command is one line that gives its length and its hash.
    pub old: Value,
    /// Null if the field is gone.
    pub new: Value,
    /// The words of `old` and `new` that stand for scripts.
    pub scripts: Vec<Value>,
}

impl FieldChange {
    /// A change with these values as they are.
    pub fn new(path: impl Into<String>, old: Value, new: Value) -> Self {
        Self { path: path.into(), old, new, scripts: Vec::new() }
    }
}

/// The fields that hold a container's words.
const WORDS: [&str; 2] = ["command", "args"];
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
/// volume's name, and the SDK's version in a command.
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
        found.push(FieldChange::new("spec.initContainers", json!(before), json!(after)));
    }
    compare_variable_order(&old, &new, &mut found);
    compare_sharing(&old, &new, &mut found);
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

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn name_of(item: &Value) -> &str {
    item["name"].as_str().unwrap_or_default()
}

/// By their paths, such as `containers[main]`.
fn containers(pod: &Value) -> BTreeMap<String, &Value> {
    let of_list =
        |list| items(&pod["spec"][list]).map(move |own| (format!("{list}[{}]", name_of(own)), own));
    of_list("initContainers").chain(of_list("containers")).collect()
}

/// The kubelet replaces `$(NAME)` in a variable only if `NAME` comes before it.
fn compare_variable_order(old: &Value, new: &Value, found: &mut Vec<FieldChange>) {
    let others = containers(new);
    for (path, container) in containers(old) {
        let Some(other) = others.get(&path) else { continue };
        let positions = [container, other]
            .map(|own| items(&own["env"]).map(name_of).zip(0..).collect::<BTreeMap<&str, usize>>());
        let mut moved = BTreeSet::new();
        for variable in items(&other["env"]) {
            let (name, value) = (name_of(variable), variable["value"].as_str().unwrap_or_default());
            // `$$` is an escaped `$`.
            let starts = value.split("$$").flat_map(|part| part.split("$(").skip(1));
            for (used, _) in starts.filter_map(|rest| rest.split_once(')')) {
                let sides = positions.each_ref().map(|at| Some(at.get(used)? < at.get(name)?));
                if matches!(sides, [Some(before), Some(after)] if before != after) {
                    moved.extend([used, name]);
                }
            }
        }
        if !moved.is_empty() {
            let [old, new] = [container, other].map(|own| {
                items(&own["env"]).map(name_of).filter(|name| moved.contains(name)).collect()
            });
            found.push(FieldChange::new(format!("spec.{path}.env"), old, new));
        }
    }
}

/// Two volumes that live and die with the pod can be alike, and still hold different files.
fn compare_sharing(old: &Value, new: &Value, found: &mut Vec<FieldChange>) {
    let mounts = [old, new].map(|pod| {
        let volumes = items(&pod["spec"]["volumes"]);
        let is_pods = |own: &&Value| own.get("emptyDir").or(own.get("ephemeral")).is_some();
        let names: BTreeSet<&str> = volumes.filter(is_pods).map(name_of).collect();
        let mut mounts = BTreeMap::new();
        for (path, container) in containers(pod) {
            for mount in
                items(&container["volumeMounts"]).filter(|own| names.contains(name_of(own)))
            {
                let folder = mount["mountPath"].as_str().unwrap_or_default();
                mounts.insert(format!("{path}:{folder}"), name_of(mount));
            }
        }
        mounts
    });
    let [old, new] = [0, 1].map(|side| {
        let mut groups: BTreeMap<&str, Vec<&String>> = BTreeMap::new();
        for (mount, volume) in
            mounts[side].iter().filter(|own| mounts[1 - side].contains_key(own.0))
        {
            groups.entry(volume).or_default().push(mount);
        }
        groups.into_values().filter(|group| group.len() > 1).collect::<BTreeSet<_>>()
    });
    if old != new {
        let only = |own: &BTreeSet<_>, other| json!(own.difference(other).collect::<Vec<_>>());
        found.push(FieldChange::new("spec.volumes.shared", only(&old, &new), only(&new, &old)));
    }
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
        let mut scripts = Vec::new();
        let [old, new] = [old, new].map(|value| shown(value, field, &mut scripts));
        found.push(FieldChange { path, old, new, scripts });
    }
}

/// One form for all spellings of a value.
fn meaning(value: &Value, field: &str, is_set: bool) -> Value {
    let is_amount = ["limits", "requests", "sizeLimit"].contains(&field);
    match value {
        Value::String(text) => match text.parse::<Quantity>().ok().filter(|_| is_amount) {
            Some(amount) => format!("{amount:?}").into(),
            None if WORDS.contains(&field) => without_sdk_version(text).into(),
            None => value.clone(),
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

/// Drops the version from `kfp==2.5.0`, but not from a package whose name only ends that way.
fn without_sdk_version(text: &str) -> String {
    let is_in_name =
        |character: char| character.is_ascii_alphanumeric() || "._-+".contains(character);
    let mut parts = text.split("kfp==");
    let mut plain = parts.next().unwrap_or_default().to_owned();
    for part in parts {
        let is_sdk = !plain.ends_with(is_in_name);
        plain += "kfp==";
        plain += if is_sdk { part.trim_start_matches(is_in_name) } else { part };
    }
    plain
}

/// Renames the stand-ins for `unresolved` in an object, so that they do not depend on the numbers
/// of the loops and branches that the values come from. Other text stays as it is.
pub fn rename_stand_ins(object: &mut Value, unresolved: &BTreeSet<Unresolved>) {
    fn rename(value: &mut Value, names: &[(String, String)]) {
        match value {
            Value::String(text) if Unresolved::may_stand_in(text) => {
                names.iter().for_each(|(from, to)| *text = text.replace(from, to));
            }
            Value::Array(items) => items.iter_mut().for_each(|item| rename(item, names)),
            Value::Object(fields) => fields.values_mut().for_each(|field| rename(field, names)),
            _ => {}
        }
    }
    let names = unresolved.iter().filter_map(|value| {
        let plain = match value {
            Unresolved::Output { task, key } => Unresolved::Output {
                task: without_group_numbers(task).as_str().into(),
                key: without_group_numbers(key),
            },
            Unresolved::Other(what) => Unresolved::Other(without_group_numbers(what)),
            _ => return None,
        };
        value.unknown().to_text().zip(plain.unknown().to_text()).filter(|(from, to)| from != to)
    });
    let mut names: Vec<_> = names.collect();
    // One stand-in can be the start of another.
    names.sort_by_key(|(from, _)| std::cmp::Reverse(from.len()));
    rename(object, &names);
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

fn shown(value: &Value, field: &str, scripts: &mut Vec<Value>) -> Value {
    match value {
        Value::String(text) if WORDS.contains(&field) && text.trim().contains('\n') => {
            let hash = names::hash(&without_sdk_version(text)) >> 32;
            let line =
                json!(format!("<{} lines of source, {hash:08x}>", text.trim().lines().count()));
            scripts.push(line.clone());
            line
        }
        Value::Array(items) => items.iter().map(|item| shown(item, field, scripts)).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(key, value)| (key.clone(), shown(value, key, scripts))).collect()
        }
        other => other.clone(),
    }
}
