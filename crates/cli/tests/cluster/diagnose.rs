//! `kfpod diagnose` reads a run from a real API server, whose scheduler refuses one of its pods.

use serde_json::{Value, json};

use crate::cli::Project;
use crate::support::{Namespace, eventually, kubectl};

/// As much of Argo's CRD as the API server needs to store a Workflow.
const WORKFLOWS: &str = "
apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata: {name: workflows.argoproj.io}
spec:
  group: argoproj.io
  scope: Namespaced
  names: {kind: Workflow, plural: workflows}
  versions:
  - {name: v1alpha1, served: true, storage: true, schema: {openAPIV3Schema: {type: object, x-kubernetes-preserve-unknown-fields: true}}}
";

fn create_run(namespace: &Namespace) {
    kubectl("apply --validate=false -f -", WORKFLOWS).unwrap();
    let node = |task: &str, phase, message| json!({"name": format!("demo.root.{task}.executor"), "type": "Pod", "templateName": "system-container-impl", "phase": phase, "message": message});
    let workflow = json!({
        "apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow",
        "metadata": {"name": "demo", "labels": {"pipeline/runid": "run-1"}},
        "status": {"phase": "Running", "nodes": {
            "demo-1": node("fit", "Pending", ""),
            "demo-2": node("load", "Pending", "PodInitializing"),
            "demo-3": node("score", "Failed", "main: Error (exit code 1)"),
        }},
    });
    eventually("the CRD", || {
        namespace.kubectl("create --validate=false -f -", &workflow.to_string()).ok()
    });
    for (task, key, value) in [
        ("fit", "nodeSelector", json!({"example.com/pool": "nowhere"})),
        ("load", "nodeName", json!("no-such-node")),
        ("score", "nodeName", json!("no-such-node")),
    ] {
        namespace.create(json!({
            "apiVersion": "v1", "kind": "Pod",
            "metadata": {
                "name": task,
                "labels": {"workflows.argoproj.io/workflow": "demo"},
                "annotations": {"workflows.argoproj.io/node-name": format!("demo.root.{task}.executor")},
            },
            "spec": {key: value, "containers": [{"name": "main", "image": "busybox", "env": [{"name": "A", "value": "kept-out"}]}]},
        }));
    }
    namespace.create(json!({
        "apiVersion": "v1", "kind": "Event", "metadata": {"name": "mount"}, "type": "Warning", "reason": "FailedMount",
        "involvedObject": {"kind": "Pod", "name": "load", "namespace": namespace.name},
        "message": "MountVolume.SetUp failed for volume \"v\" : secret \"lake\" not found",
    }));
    eventually("the scheduler", || {
        namespace.run("get pod fit -o json").contains("Unschedulable").then_some(())
    });
}

fn kinds(answer: &Value) -> Vec<&str> {
    answer["causes"]
        .as_array()
        .unwrap()
        .iter()
        .map(|cause| cause["cause"].as_str().unwrap())
        .collect()
}

#[test]
fn a_run_is_read_by_id_or_name_and_its_saved_folder_gives_the_same_answer() {
    let (namespace, project) = (Namespace::new("diagnose"), Project::new());
    create_run(&namespace);
    let flags = format!("-n {} --format json", namespace.name);

    let live = project.kfpod(&format!("diagnose run-1 {flags} --save ticket")).json(1);
    assert_eq!(kinds(&live), ["unschedulable", "missing-object", "component-error"]);
    assert_eq!(project.kfpod("diagnose ticket --format json").json(1), live);
    assert!(!project.read("ticket/objects.json").unwrap().contains("kept-out"));
    assert_eq!(project.kfpod(&format!("diagnose demo {flags}")).json(1)["run"]["id"], "run-1");
    project
        .kfpod(&format!("diagnose run-2 -n {}", namespace.name))
        .assert_stops("has no run run-2");

    // An account that may read only Workflows and pods gets what those show.
    namespace.run("create role reader --verb=get,list --resource=workflows.argoproj.io,pods");
    namespace.run("create rolebinding reader --role=reader --user=reader");
    project.write_kubeconfig("reader", |config| config["users"][0]["user"]["as"] = "reader".into());
    let partial = eventually("the role", || {
        let outcome = project.kfpod(&format!("diagnose run-1 {flags} --kubeconfig reader"));
        (outcome.status != 2).then(|| outcome.json(1))
    });
    assert_eq!(kinds(&partial), ["unschedulable", "component-error"]);
    let unread = partial["unread"].to_string();
    assert!(
        unread.contains("may not list events") && unread.contains("may not get pods/log"),
        "{unread}"
    );
}
