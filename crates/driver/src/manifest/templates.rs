//! Finds the pod templates in a manifest.

use k8s_openapi::api::core::v1::NodeSelectorRequirement;
use kfpod_types::FieldPath;
use serde_json::Value;

use crate::report::quote;

pub(super) struct Template<'a> {
    /// An object with `metadata` and `spec`, or a bare PodSpec.
    pub(super) value: &'a mut Value,
    pub(super) is_bare_spec: bool,
    pub(super) path: FieldPath,
    /// The object that holds it, for messages.
    pub(super) owner: String,
    /// Its controller restarts the pods, and the API server refuses a deadline for them.
    pub(super) runs_for_ever: bool,
    /// What its workload requires of the pods' labels.
    pub(super) label_tests: Vec<NodeSelectorRequirement>,
}

pub(super) fn find(manifest: &mut Value) -> Vec<Template<'_>> {
    let mut found = Vec::new();
    in_manifest(manifest, FieldPath::default(), &mut found);
    found
}

fn in_manifest<'a>(manifest: &'a mut Value, path: FieldPath, found: &mut Vec<Template<'a>>) {
    let text =
        |pointer| manifest.pointer(pointer).and_then(Value::as_str).unwrap_or_default().to_owned();
    let (kind, name) = (text("/kind"), text("/metadata/name"));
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
        found.push(Template {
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
    let mut tests: Vec<_> =
        serde_json::from_value(spec["selector"]["matchExpressions"].clone()).unwrap_or_default();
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
    value.pointer("/spec/containers").is_some_and(Value::is_array)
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
