//! A config meets the task's own.

use kfpod_sdk::{Config, EmptyDir, NodeTerm, OnConflict, Toleration};
use serde_json::json;

use crate::support::*;

const OWN: &str = "{imagePullPolicy: Never, podMetadata: {labels: {team: a}}, pvcMount: [{constant: data, mountPath: /data/}]}";

fn rival() -> Config {
    always().label("team", "b").label("tier", "c").empty_dir(EmptyDir::new("scratch", "/data"))
}

#[test]
fn a_tasks_own_values_win() {
    let mut editor = configured(OWN);
    assert_eq!(
        attach(&mut editor, &[], rival())[0].kept,
        ["mount at /data", "imagePullPolicy", "label team"]
    );
    assert_eq!(
        config_of(&editor),
        json!({"imagePullPolicy": "Never", "podMetadata": {"labels": {"team": "a", "tier": "c"}}, "pvcMount": [{"constant": "data", "mountPath": "/data/"}]})
    );
}

#[test]
fn override_replaces_them() {
    let mut editor = configured(OWN);
    assert!(attach_with(&mut editor, &[], rival(), OnConflict::Override)[0].kept.is_empty());
    assert_eq!(
        config_of(&editor),
        kfpod_document::codec::to_json(&rival().build().unwrap()).unwrap()
    );
}

#[test]
fn lists_gain_no_duplicates_in_any_spelling() {
    let mut editor =
        configured("{imagePullSecret: [{secretName: a}], tolerations: [{key: k, value: v}]}");
    let config = Config::new()
        .image_pull_secret("a")
        .image_pull_secret("b")
        .toleration(Toleration::equal("k", "v"));
    assert_eq!(attach(&mut editor, &[], config)[0].new_secrets, ["b"]);
    let merged = config_of(&editor);
    assert_eq!(merged["imagePullSecret"].as_array().unwrap().len(), 2);
    assert_eq!(merged["tolerations"], json!([{"key": "k", "value": "v"}]));
}

#[test]
fn a_containers_own_variable_always_stays() {
    let mut editor = pipeline("train: {componentRef: {name: pod}}", "");
    let changes = attach_with(
        &mut editor,
        &[],
        Config::new().secret_as_env("s", [("k", "OWN")]),
        OnConflict::Override,
    );
    assert!(!changes[0].is_changed);
    assert_eq!(changes[0].kept, ["variable OWN"]);
}

#[test]
fn a_second_required_term_is_reported() {
    let mut editor = configured("{}");
    let on = |node| Config::new().node_affinity(NodeTerm::new().node(node));
    assert!(!attach(&mut editor, &[], on("a"))[0].widens_affinity);
    assert!(attach(&mut editor, &[], on("b"))[0].widens_affinity);
}

#[test]
fn settings_that_clash_only_together_are_refused() {
    let mut editor = configured("{securityContext: {runAsUser: 0}}");
    assert_refuses(
        &mut editor,
        &[],
        Config::new().run_as_non_root(true),
        "task train: securityContext",
    );
}

#[test]
fn unknown_fields_stay_with_their_item_when_another_is_replaced() {
    let own = "{emptyDirMounts: [{volumeName: a, mountPath: /a, future: 1}, {volumeName: b, mountPath: /b, future: 2}]}";
    for rival in [Config::new().claim("c", "/a"), Config::new().empty_dir(EmptyDir::new("c", "/a"))]
    {
        let mut editor = configured(own);
        attach_with(&mut editor, &[], rival, OnConflict::Override);
        let executors = &documents(editor.as_bytes())[1]["platforms"]["kubernetes"]["deploymentSpec"]
            ["executors"];
        let mounts = &executors["exec-train"]["emptyDirMounts"];
        assert_eq!(mounts[0], json!({"volumeName": "b", "mountPath": "/b", "future": 2}));
        assert!(mounts[1]["future"].is_null());
    }
}
