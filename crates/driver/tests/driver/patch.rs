//! `PodSpecPatch`.

use kfpod_driver::Options;
use kfpod_k8s::manifest::PodSpecPatch;

use crate::support::{config, yaml};

fn patch(settings: &str, pod: &str) -> Option<PodSpecPatch> {
    let (before, mut after) = (yaml(pod), yaml(pod));
    config(settings).settings().apply_json(&mut after, &Options::default()).unwrap();
    PodSpecPatch::between(&before, &after)
}

#[test]
fn a_list_that_is_replaced_is_there_whole() {
    let pod = "{containers: [{name: main}], tolerations: [{key: a}]}";
    let patch = patch("tolerations: [{key: b}]", pod).unwrap();
    assert_eq!(patch.patch, yaml("tolerations: [{key: a}, {key: b}]"));
    assert!(!patch.loses_metadata);
}

#[test]
fn a_replaced_variable_loses_its_value() {
    let pod = "containers: [{name: main, env: [{name: A, value: a}, {name: B}]}]";
    let expected = "containers: [{name: main,
        env: [{name: A, value: null, valueFrom: {fieldRef: {fieldPath: metadata.uid}}}]}]";
    let patch = patch("fieldPathAsEnv: [{name: A, fieldPath: metadata.uid}]", pod).unwrap();
    assert_eq!(patch.patch, yaml(expected));
}

#[test]
fn an_added_item_stays_last() {
    let pod = "{containers: [{name: main}], imagePullSecrets: [{name: a}]}";
    let expected = "{$setElementOrder/imagePullSecrets: [{name: a}, {name: b}],
        imagePullSecrets: [{name: b}]}";
    assert_eq!(patch("imagePullSecret: [{secretName: b}]", pod).unwrap().patch, yaml(expected));
}

#[test]
fn metadata_does_not_fit() {
    let patch = patch("podMetadata: {labels: {a: b}}", "spec: {containers: [{name: a}]}").unwrap();
    assert_eq!((patch.patch, patch.loses_metadata), (yaml("{}"), true));
}

#[test]
fn two_pods_have_no_patch() {
    assert_eq!(patch("{}", "[{containers: [{name: a}]}, {containers: [{name: b}]}]"), None);
}
