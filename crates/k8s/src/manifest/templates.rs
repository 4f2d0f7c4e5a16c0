//! Finds the pod templates in a manifest.

use k8s_openapi::api::core::v1::NodeSelectorRequirement;
use k8s_openapi::serde::Deserialize;
use kfpod_types::FieldPath;
use serde_json::Value;

use crate::validate::quote;

/// A pod, or the template of a workload's pods.
pub struct Template<'a> {
    /// An object with `metadata` and `spec`, or a bare PodSpec.
    pub value: &'a mut Value,
    /// Whether [`Self::value`] is a bare PodSpec.
    pub is_bare_spec: bool,
    /// Where it is in the manifest.
    pub path: FieldPath,
    /// The object that holds it, for messages.
    pub owner: String,
    /// Its controller restarts the pods, and the API server refuses a deadline for them.
    pub runs_for_ever: bool,
    /// What its workload requires of the pods' labels.
    pub label_tests: Vec<NodeSelectorRequirement>,
}

/// What [`find_templates`] found.
#[derive(Default)]
pub struct PodTemplates<'a> {
    /// In the order of the manifest.
    pub templates: Vec<Template<'a>>,
    /// Each object that names an image outside any pod template, as an Argo Workflow does, with the
    /// first such place in it.
    pub unreachable: Vec<(String, FieldPath)>,
}

/// Searches a PodSpec, a Pod, anything that holds pod templates, or a `List` or an array of those.
pub fn find_templates(manifest: &mut Value) -> PodTemplates<'_> {
    let mut found = PodTemplates::default();
    in_manifest(manifest, FieldPath::default(), &mut found);
    found
}

fn in_manifest<'a>(manifest: &'a mut Value, path: FieldPath, found: &mut PodTemplates<'a>) {
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let (kind, name) = (text(&manifest["kind"]), text(&manifest["metadata"]["name"]));
    if let Value::Array(items) = manifest {
        return items
            .iter_mut()
            .enumerate()
            .for_each(|(index, item)| in_manifest(item, path.clone().index(index), found));
    }
    if kind.ends_with("List") && manifest.get("items").is_some() {
        return manifest
            .get_mut("items")
            .into_iter()
            .for_each(|items| in_manifest(items, path.clone().field("items"), found));
    }

    let is_bare_spec = kind.is_empty() && manifest.get("containers").is_some();
    let runs_for_ever =
        ["Deployment", "ReplicaSet", "ReplicationController", "StatefulSet", "DaemonSet"]
            .contains(&kind.as_str());
    let owner = format!(
        "{} {}",
        if kind.is_empty() { "Pod" } else { &kind }.escape_debug(),
        if name.is_empty() { format!("at {path}") } else { quote(&name) }
    );
    let label_tests = label_tests(manifest, &kind);
    let mut add = |value, path| {
        found.templates.push(Template {
            value,
            is_bare_spec,
            path,
            owner: owner.clone(),
            runs_for_ever,
            label_tests: label_tests.clone(),
        })
    };
    // Some custom resources have `spec.containers` of their own without being pods.
    if is_bare_spec || kind == "Pod" || (kind.is_empty() && is_template(manifest)) {
        add(manifest, path);
    } else {
        let container =
            manifest.get("spec").filter(|spec| !is_template(spec)).and_then(other_container);
        let container = container.map(|below| path.clone().field("spec").join(&below));
        found.unreachable.extend(container.map(|path| (owner.clone(), path)));
        below(manifest, &path, &mut add);
    }
}

/// A template has to match its workload's selector, and a Job labels its own pods.
fn label_tests(workload: &Value, kind: &str) -> Vec<NodeSelectorRequirement> {
    const OF_JOBS: [&str; 4] = [
        "job-name",
        "controller-uid",
        "batch.kubernetes.io/job-name",
        "batch.kubernetes.io/controller-uid",
    ];
    let spec = if kind == "CronJob" {
        &workload["spec"]["jobTemplate"]["spec"]
    } else {
        &workload["spec"]
    };
    let written = spec["selector"].get("matchExpressions");
    let mut tests = written.and_then(|tests| Vec::deserialize(tests).ok()).unwrap_or_default();
    if matches!(kind, "Job" | "CronJob") && spec["manualSelector"] != true {
        tests.extend(OF_JOBS.map(|key| NodeSelectorRequirement {
            key: key.to_owned(),
            operator: "DoesNotExist".to_owned(),
            values: None,
        }));
    }
    tests
}

fn is_template(value: &Value) -> bool {
    value["spec"]["containers"].is_array()
}

/// The path to the first object with an image that is in no pod template.
fn other_container(value: &Value) -> Option<FieldPath> {
    let search = |child: &Value| if is_template(child) { None } else { other_container(child) };
    match value {
        Value::Object(map) if map.get("image").is_some_and(Value::is_string) => {
            Some(FieldPath::default())
        }
        Value::Object(map) => map.iter().find_map(|(key, child)| {
            search(child).map(|below| FieldPath::default().field(key.clone()).join(&below))
        }),
        Value::Array(items) => items.iter().enumerate().find_map(|(index, child)| {
            search(child).map(|below| FieldPath::default().index(index).join(&below))
        }),
        _ => None,
    }
}

/// Goes by shape, so that custom workloads such as a PyTorchJob need no list of their own.
fn below<'a>(
    value: &'a mut Value,
    path: &FieldPath,
    add: &mut impl FnMut(&'a mut Value, FieldPath),
) {
    let children: Vec<(&mut Value, FieldPath)> = match value {
        Value::Array(items) => items
            .iter_mut()
            .enumerate()
            .map(|(index, item)| (item, path.clone().index(index)))
            .collect(),
        Value::Object(map) => {
            let fields = map.iter_mut().filter(|(key, _)| *key != "status");
            fields.map(|(key, value)| (value, path.clone().field(key.clone()))).collect()
        }
        _ => Vec::new(),
    };
    for (child, path) in children {
        if is_template(child) { add(child, path) } else { below(child, &path, add) }
    }
}
