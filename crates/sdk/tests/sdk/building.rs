//! What `build` accepts and refuses.

use std::time::Duration;

use kfpod_sdk::{
    Config, EmptyDir, Error, InitContainer, Match, NodeTerm, Param, PodTerm, Toleration,
};
use serde_json::json;

#[test]
fn a_refusal_names_the_field() {
    let new = Config::new;
    for (config, field) in [
        (new().image_pull_secret("Not A Name"), "imagePullSecret[0]"),
        (new().label("bad key", "x"), "podMetadata"),
        (new().shared_memory("lots"), "enabledSharedMemory"),
        (new().run_as_user(0).run_as_non_root(true), "securityContext"),
        (new().toleration(Toleration::exists("gpu").seconds(5)), "tolerations[0]"),
        (new().toleration_json(json!({"kee": "gpu"})), "tolerations[0]"),
        (
            new().toleration_json(
                json!({"key": "a", "effect": "NoExecute", "tolerationSeconds": 1.5}),
            ),
            "tolerations[0]",
        ),
        (new().node_affinity(NodeTerm::new().node("a").weight(101)), "nodeAffinity[0]"),
        (new().claim("a", "/data").empty_dir(EmptyDir::new("b", "/data")), "/data"),
        (
            new().init_container(InitContainer::new("a", "b").mount("c", "relative")),
            "initContainers[0]",
        ),
    ] {
        let error = config.build().unwrap_err();
        assert!(
            matches!(error, Error::Config(_)) && error.to_string().contains(field),
            "{field}: {error}"
        );
    }
}

#[test]
fn values_of_the_run_and_volumes_of_the_task_are_not_checked() {
    let config = Config::new()
        .claim(Param::input("Any Name"), "/data")
        .init_container(InitContainer::new("a", "b").mount("theirs", "/c"));
    assert_eq!(config.build().unwrap().pvc_mount.len(), 1);
}

#[test]
fn a_timeout_rounds_up() {
    assert_eq!(
        Config::new().timeout(Duration::from_millis(1)).build().unwrap().active_deadline_seconds,
        1
    );
}

#[test]
fn anti_affinity_differs_only_in_its_flag() {
    let term = PodTerm::new("kubernetes.io/hostname").label("app", Match::Exists);
    let terms = Config::new()
        .pod_affinity(term.clone())
        .pod_anti_affinity(term)
        .build()
        .unwrap()
        .pod_affinity;
    assert_eq!((terms[0].anti, terms[1].anti), (None, Some(true)));
    assert_eq!(terms[0].match_pod_expressions, terms[1].match_pod_expressions);
}
