//! `CreatePVC`, `DeletePVC` and the workspace.

use serde_json::{Value, json};

use crate::support::{Options, *};

/// `make` creates a claim, and `use` mounts it.
fn creating(arguments: &[(&str, &str)]) -> Spec {
    let mut passed = json!({"size": constant("1Gi"), "access_modes": constant(["ReadWriteMany"])});
    arguments.iter().for_each(|(name, value)| passed[name] = constant(*value));
    let component = json!({
        "executorLabel": "make",
        "inputDefinitions": {"parameters": {"storage_class_name": {"defaultValue": ""}}},
        "outputDefinitions": {"parameters": {"name": typed("STRING")}},
    });
    Spec::new(json!({}), json!({"make": call("make", passed), "use": call("echo", json!({}))}))
        .set("components.make", component)
        .set("deploymentSpec.executors.make.container.image", json!("argostub/createpvc"))
        .config(json!({"pvcMount": [{"mountPath": "/data", "pvcNameParameter": output("make", "name")}]}))
}

fn claim(spec: &Spec) -> Value {
    json!(spec.render(&[]).claims[0])
}

fn mounted(pod: &Value) -> &Value {
    &pod["spec"]["volumes"][0]["persistentVolumeClaim"]["claimName"]
}

#[test]
fn a_named_claim_is_known_to_the_task_that_mounts_it() {
    let spec = creating(&[("pvc_name", "data")]);
    let expected =
        json!({"accessModes": ["ReadWriteMany"], "resources": {"requests": {"storage": "1Gi"}}});
    assert_eq!(claim(&spec)["spec"], expected);
    assert_eq!(mounted(&spec.pod(&[])), "data");
    assert_eq!(spec.render(&[]).problems, []);
}

#[test]
fn a_suffix_follows_a_stand_in_as_long_as_an_id() {
    let spec = creating(&[("pvc_name_suffix", "-data")]);
    let name = &claim(&spec)["metadata"]["name"];
    assert_eq!(&name.as_str().unwrap()[36..], "-data");
    assert_eq!(mounted(&spec.pod(&[])), name);
    assert_eq!(unresolved(&spec.pod(&[])), "output make.name");
    assert_eq!(spec.render(&["make.name=mine"]).claims[0].metadata.name.as_deref(), Some("mine"));
}

#[test]
fn no_class_the_empty_class_and_a_named_one_differ() {
    assert_eq!(claim(&creating(&[]))["spec"].get("storageClassName"), None);
    for class in ["", "fast"] {
        assert_eq!(
            claim(&creating(&[("storage_class_name", class)]))["spec"]["storageClassName"],
            class
        );
    }
}

#[test]
fn an_invalid_claim_is_refused() {
    creating(&[("size", "5GB")]).assert_refuses(&[], "5GB");
    creating(&[("pvc_name", "My_Data")]).assert_refuses(&[], "My_Data");
    creating(&[("pvc_name", "a"), ("pvc_name_suffix", "b")]).assert_refuses(&[], "keep one");
}

#[test]
fn a_chosen_pod_brings_its_claim_and_both_get_the_namespace() {
    let mut options = Options::default();
    options.selection.tasks = vec!["use".to_owned()];
    options.site.namespace = Some("team".to_owned());
    let rendering = creating(&[]).try_render(&[], &options).unwrap();
    assert_eq!(rendering.claims[0].metadata.namespace, options.site.namespace);
    assert_eq!(rendering.pods[0].metadata.namespace, options.site.namespace);
}

#[test]
fn deleting_a_claim_renders_nothing() {
    let spec = Spec::single(json!({})).container("image", json!("argostub/deletepvc"));
    let rendering = spec.render(&[]);
    assert_eq!((rendering.claims, rendering.pods, rendering.problems), Default::default());
}

fn with_workspace(x: Value) -> Spec {
    let patch = json!({"pvcSpecPatch": {"storageClassName": "fast"}});
    Spec::new(json!({}), json!({"a": echo(x)}))
        .kubernetes(json!({"pipelineConfig": {"workspace": {"size": "2Gi", "kubernetes": patch}}}))
}

#[test]
fn the_workspace_is_mounted_only_where_it_is_used() {
    let spec = with_workspace(constant("{{$.workspace_path}}/data"));
    assert_eq!(spec.runs(&[]), ["a=/kfp-workspace/data"]);
    assert_eq!(spec.main(&[])["volumeMounts"][0]["mountPath"], "/kfp-workspace");
    assert_eq!(mounted(&spec.pod(&[])), &claim(&spec)["metadata"]["name"]);
    assert_eq!(claim(&spec)["spec"]["storageClassName"], "fast");
    assert_eq!(claim(&spec)["spec"]["resources"]["requests"]["storage"], "2Gi");
    assert_eq!(with_workspace(constant(1)).pod(&[])["spec"].get("volumes"), None);
}

#[test]
fn a_path_in_a_list_an_object_or_a_variable_uses_the_workspace() {
    let path = "{{$.workspace_path}}/data";
    for spec in [
        with_workspace(constant([path])),
        with_workspace(constant(json!({"cache": path}))),
        with_workspace(constant(1)).container("env", json!([{"name": "HOME", "value": path}])),
    ] {
        assert_eq!(mounted(&spec.pod(&[])), "demo-kfp-workspace");
    }
}
