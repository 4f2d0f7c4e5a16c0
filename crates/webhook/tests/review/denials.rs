//! The pods that are turned away.

use kfpod_webhook::{Permission, WebhookOptions, review};
use serde_json::{Value, json};

use crate::support::*;

#[test]
fn an_unreadable_annotation_is_denied() {
    Request::annotated("podAffinity: []")
        .assert_denied("the annotation kfpod/config is not base64");
    Request::annotated("////").assert_denied("is not a binary config");
    Request::annotated(&"A".repeat(300 << 10)).assert_denied("larger than the limit of 256 KiB");
}

#[test]
fn a_denial_has_each_of_the_drivers_messages() {
    let request =
        Request::of("imagePullPolicy: Sometimes\npodAffinity: [{matchPodLabels: {a: b}}]");
    request.assert_denied("imagePullPolicy: \"Sometimes\"");
    request.assert_denied("podAffinity[0].topologyKey: \"\" is no topology key");
}

#[test]
fn a_denial_counts_the_faults_that_it_has_no_room_for() {
    let secrets = vec!["{secretName: 'no name'}"; 25].join(", ");
    Request::of(&format!("imagePullSecret: [{secrets}]")).assert_denied("; and 5 more");
}

#[test]
fn a_value_of_the_run_is_denied() {
    for config in [
        "imagePullSecret: [{secretNameParameter: {componentInputParameter: x}}]",
        "podMetadata: {annotations: {a: \"{{$.inputs.parameters['x']}}\"}}",
        "podMetadata: {annotations: {a: '{{$.pipeline_job_uuid}}'}}",
        "podMetadata: {annotations: {a: '{{pod.name}}'}}",
    ] {
        Request::of(config).assert_denied("takes only constants");
    }
}

#[test]
fn a_workflow_variable_needs_an_owner() {
    Request::of(SPREAD)
        .with("/object/metadata/ownerReferences", Value::Null)
        .assert_denied("{{workflow.name}} has no value, because no Argo workflow owns the pod");
}

#[test]
fn the_default_permissions_are_a_fixed_list() {
    let expected = "secretAsVolume secretAsEnv pvcMount nodeSelector podMetadata imagePullSecret \
        imagePullPolicy configMapAsVolume configMapAsEnv activeDeadlineSeconds fieldPathAsEnv \
        tolerations genericEphemeralVolume nodeAffinity podAffinity enabledSharedMemory \
        emptyDirMounts securityContext podResourceClaims";
    let expected = expected.split(' ').map(|name| name.parse().unwrap()).collect();
    assert_eq!(WebhookOptions::default().allowed, expected);
}

#[test]
fn init_containers_are_off_unless_allowed() {
    let request = Request::of("initContainers: [{name: fetch, image: fetcher}]");
    request.assert_denied("uses initContainers, which the webhook's operator does not allow");
    let added =
        &request.under(allowing(&["init_containers"])).patched()["spec"]["initContainers"][2];
    assert_eq!(added["name"], "fetch");
    assert_eq!(added["securityContext"]["allowPrivilegeEscalation"], false);
}

#[test]
fn affinity_across_namespaces_is_off_unless_allowed() {
    let term = |scope: &str| {
        Request::of(&format!(
            "podAffinity: [{{topologyKey: node, matchPodLabels: {{a: b}}, {scope}}}]"
        ))
    };
    for scope in [
        "namespaces: [team, other]",
        "namespaces: ['{{workflow.name}}']",
        "matchNamespaceLabels: {a: b}",
        "matchNamespaceExpressions: [{key: a, operator: Exists}]",
    ] {
        term(scope).assert_denied("uses crossNamespaceAffinity");
        let allowed = term(scope).under(allowing(&["podAffinity", "crossNamespaceAffinity"]));
        assert!(allowed.patched()["spec"]["affinity"].is_object());
    }
    for scope in ["namespaces: [team]", "namespaces: ['{{workflow.namespace}}']"] {
        let affinity = &term(scope).patched()["spec"]["affinity"]["podAffinity"];
        let term = &affinity["requiredDuringSchedulingIgnoredDuringExecution"][0];
        assert_eq!(term["namespaces"], json!(["team"]));
    }
}

#[test]
fn only_the_listed_fields_are_allowed() {
    Request::of(&format!("{SPREAD}\nimagePullPolicy: Always\nsecurityContext: {{}}"))
        .under(allowing(&["podAffinity"]))
        .assert_denied("uses imagePullPolicy and securityContext, which");
    assert!("podAfinity".parse::<Permission>().unwrap_err().to_string().contains("podAffinity, "));
}

#[test]
fn what_is_no_review_gets_no_answer() {
    for json in [json!(null), json!([]), json!({"request": {}}), json!({"request": {"uid": 1}})] {
        assert_eq!(review(&json, &WebhookOptions::default()), None);
    }
}

#[test]
fn an_audit_neither_denies_nor_changes() {
    let mut options = kfpod_webhook::WebhookOptions::default();
    options.audit = true;
    for rule in ["forbid: {images: ['*']}", "extras: {fsGroup: 1}"] {
        let text = format!("rules: [{{name: r, {rule}}}]");
        options.site = Some(kfpod_policy::SitePolicy::read("site.yaml", text.as_bytes()).unwrap());
        Request::of("imagePullPolicy: Always").under(options.clone()).assert_untouched();
    }
}
