//! The pods that are let in.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use kfpod_policy::annotation;
use kfpod_types::prost::Message;
use kfpod_webhook::WebhookOptions;
use serde_json::{Value, json};

use crate::support::*;

const ALWAYS: &str = "imagePullPolicy: Always";

/// Settings that the API server adds defaults to, or writes anew.
const DEFAULTED: &str = "
secretAsVolume: [{secretName: db.creds, mountPath: /creds}]
configMapAsVolume: [{configMapName: settings, mountPath: /settings}]
fieldPathAsEnv: [{name: NODE, fieldPath: spec.nodeName}]
enabledSharedMemory: {volumeName: shm, size: 1024Mi}
genericEphemeralVolume: [{volumeName: work, mountPath: /work, accessModes: [ReadWriteOnce], size: 2048Mi, defaultStorageClass: true}]
initContainers: [{name: fetch, image: fetcher, resources: {limits: {cpu: '0.5'}}}]
";

fn with_init_containers() -> WebhookOptions {
    let mut options = WebhookOptions::default();
    options.allowed.insert("initContainers".parse().unwrap());
    options
}

#[test]
fn the_patch_makes_the_configs_changes_and_no_others() {
    let request = Request::of(&format!(
        "{SPREAD}\n{ALWAYS}\nenabledSharedMemory: {{volumeName: shm, size: 1Gi}}"
    ));
    let mut expected = request.pod();
    let spec = &mut expected["spec"];
    spec["affinity"] = json!({"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [
        {"topologyKey": "node", "labelSelector": {"matchLabels": {"run": "run-1"}}},
    ]}});
    spec["containers"][1]["imagePullPolicy"] = json!("Always");
    spec["containers"][1]["volumeMounts"] = json!([{"name": "shm", "mountPath": "/dev/shm"}]);
    let memory = json!({"name": "shm", "emptyDir": {"medium": "Memory", "sizeLimit": "1Gi"}});
    spec["volumes"].as_array_mut().unwrap().push(memory);
    assert_eq!(request.patched(), expected);
}

#[test]
fn a_second_invocation_changes_nothing() {
    let request = Request::of(&format!("{DEFAULTED}{SPREAD}")).under(with_init_containers());
    let once = request.patched();
    request.with("/object", once).assert_untouched();
}

#[test]
fn nor_does_one_after_the_api_servers_defaulting() {
    let request = Request::of(DEFAULTED).under(with_init_containers());
    let mut pod = request.patched();
    let spec = &mut pod["spec"];
    for volume in spec["volumes"].as_array_mut().unwrap() {
        for source in ["secret", "configMap"] {
            if let Some(source) = volume.get_mut(source) {
                source["defaultMode"] = json!(420);
            }
        }
        if let Some(limit) = volume.pointer_mut("/emptyDir/sizeLimit") {
            *limit = json!("1Gi");
        }
        if let Some(claim) = volume.pointer_mut("/ephemeral/volumeClaimTemplate") {
            claim["metadata"] = json!({"creationTimestamp": null});
            claim["spec"]["volumeMode"] = json!("Filesystem");
            claim["spec"]["resources"]["requests"]["storage"] = json!("2Gi");
        }
    }
    spec["containers"][1]["env"][0]["valueFrom"]["fieldRef"]["apiVersion"] = json!("v1");
    let fetch = &mut spec["initContainers"][2];
    fetch["imagePullPolicy"] = json!("Always");
    fetch["resources"] = json!({"limits": {"cpu": "500m"}, "requests": {"cpu": "500m"}});
    fetch["volumeMounts"] = json!([{"name": "kube-api-access-x", "mountPath": "/var/run/secrets"}]);
    request.with("/object", pod).assert_untouched();
}

#[test]
fn other_pods_and_operations_are_left_alone_even_with_a_bad_annotation() {
    let only = |name: &str| json!([{"name": name, "image": "i"}]);
    for (pointer, value) in [
        // KFP's driver and importer pods.
        ("/object/spec/initContainers", only("init")),
        ("/object/spec/initContainers", Value::Null),
        ("/object/spec/containers", only("web")),
        ("/object/metadata/annotations", Value::Null),
        ("/object", Value::Null),
        ("/operation", json!("UPDATE")),
        ("/operation", json!("DELETE")),
        ("/subResource", json!("binding")),
        ("/kind/kind", json!("Deployment")),
    ] {
        Request::of(ALWAYS).with(pointer, value.clone()).assert_untouched();
        Request::annotated("!").with(pointer, value).assert_untouched();
    }
}

#[test]
fn the_operators_defaults_beat_the_config_with_a_warning() {
    let mut options = WebhookOptions::default();
    options.defaults.run_as_user = Some(1000);
    options.defaults.run_as_non_root = Some(true);
    options.defaults.host_users = Some(false);
    let request = Request::of("securityContext: {runAsUser: 0, runAsGroup: 7}").under(options);
    let pod = request.patched();
    assert_eq!(pod["spec"]["hostUsers"], false);
    assert_eq!(
        pod["spec"]["containers"][1]["securityContext"],
        json!({"runAsUser": 1000, "runAsGroup": 7, "runAsNonRoot": true, "capabilities": {"drop": ["ALL"]}})
    );
    let warnings = request.response()["warnings"].to_string();
    assert!(warnings.contains("the operator's default 1000 stands"), "{warnings}");
}

#[test]
fn workflow_variables_come_from_the_owner_and_not_from_labels() {
    let labels = "podMetadata: {labels: {all: '{{workflow.namespace}}.{{workflow.name}}.{{ workflow.uid }}'}}";
    assert_eq!(Request::of(labels).patched()["metadata"]["labels"]["all"], "team.run-1.u-1");
}

#[test]
fn pod_fields_of_a_newer_kubernetes_survive() {
    let request = Request::of(ALWAYS)
        .with("/object/spec/future", json!({"a": 1}))
        .with("/object/spec/containers/1/future", json!([true]));
    let mut expected = request.pod();
    expected["spec"]["containers"][1]["imagePullPolicy"] = json!("Always");
    assert_eq!(request.patched(), expected);
}

#[test]
fn config_fields_of_a_newer_kfp_are_left_out_with_a_warning() {
    // Field 99, with the value 1.
    let bytes = [config(ALWAYS).encode_to_vec(), vec![0x98, 0x06, 1]].concat();
    let request = Request::annotated(&STANDARD.encode(bytes));
    assert_eq!(request.patched()["spec"]["containers"][1]["imagePullPolicy"], "Always");
    assert_eq!(
        request.response()["warnings"],
        json!(["kfpod/config: has fields that this webhook does not know, which are left out"])
    );
}

#[test]
fn base64_may_have_line_breaks_and_lack_its_padding() {
    let encoded = annotation::encode(&config(ALWAYS));
    let (head, tail) = encoded.strip_suffix('=').unwrap().split_at(4);
    let pod = Request::annotated(&format!("{head}\n{tail}\n")).patched();
    assert_eq!(pod["spec"], Request::of(ALWAYS).patched()["spec"]);
}

#[test]
fn the_exact_text_of_the_workflows_uid_is_the_runs_id() {
    let request = Request::of(
        "podMetadata: {labels: {ids: '{{workflow.uid}}.{{ workflow.uid }}'}}",
    )
    .with("/object/metadata/labels", json!({"kfpod/config": "true", "pipeline/runid": "r-1"}));
    assert_eq!(request.patched()["metadata"]["labels"]["ids"], "r-1.u-1");
}
