//! What a site policy's findings say, and where they point.

use kfpod_check::Format;
use serde_json::Value;

use crate::support::*;

fn found(case: Case, rule: &str) -> Vec<String> {
    let findings = case.under(&format!("rules: [{{name: r, {rule}}}]")).findings();
    let of_policy = findings.iter().filter(|finding| finding.name() == "policy/r");
    of_policy.map(|finding| format!("{}: {}", finding.severity, finding.message)).collect()
}

#[test]
fn a_finding_is_at_the_objects_name_and_its_origin_is_the_rule() {
    let case = config(
        "secretAsEnv:\n- keyToEnv: [{secretKey: a, envVar: A}, {secretKey: b, envVar: B}]\n  secretName: prod-db",
    );
    let case =
        case.under("rules:\n- name: data\n  forbid:\n    secrets:\n    - old-*\n    - prod-*");
    let report: Value = serde_json::from_str(&case.write("p.yaml", Format::Json)).unwrap();
    let [finding] = report["findings"].as_array().unwrap().as_slice() else { panic!("{report}") };
    let line = case.yaml().lines().position(|line| line.contains("prod-db")).unwrap() + 1;
    assert_eq!((&finding["rule"], &finding["line"]), (&"policy/data".into(), &line.into()));
    assert_eq!(
        (&finding["origin"]["file"], &finding["origin"]["line"]),
        (&"site.yaml".into(), &6.into())
    );
    assert_eq!(finding["stage"], "pod");
    assert_eq!(finding["help"], "change `secret_name` of `kubernetes.use_secret_as_env()`");
}

#[test]
fn an_author_does_not_slip_past_under_one_of_kfps_names() {
    let lists =
        "allow: {images: [trainer], secrets: [team-*], claims: [team-*], configMaps: [team-*]}";
    assert_eq!(found(config(""), lists), [""; 0]);
    for (setting, value) in [
        (
            "initContainers: [{name: kfp-launcher, image: 'evil/kfp-launcher:1'}]",
            "evil/kfp-launcher:1",
        ),
        ("initContainers: [{name: init, image: 'evil:1'}]", "evil:1"),
        (
            "secretAsVolume: [{secretName: mlpipeline-minio-artifact, mountPath: /s}]",
            "mlpipeline-minio-artifact",
        ),
        (
            "initContainers: [{name: a, image: trainer, volumeMounts: [{volumeName: mlpipeline-minio-artifact, mountPath: /s}]}]",
            "mlpipeline-minio-artifact",
        ),
        ("secretAsVolume: [{secretName: custom-ca, mountPath: /kfp/certs}]", "custom-ca"),
        ("pvcMount: [{constant: kfp-workspace, mountPath: /kfp-workspace}]", "kfp-workspace"),
        ("pvcMount: [{constant: other-kfp-workspace, mountPath: /w}]", "other-kfp-workspace"),
        (
            "configMapAsEnv: [{configMapName: metadata-grpc-configmap, keyToEnv: [{configMapKey: k, envVar: K}]}]",
            "metadata-grpc-configmap",
        ),
        // imagePullSecret: [{secretName: prod}], without the webhook's label
        ("podMetadata: {annotations: {kfpod/config: MgYKBHByb2Q=}}", "prod"),
    ] {
        let found = found(config(setting), lists);
        assert!(
            found.iter().any(|one| one.starts_with("error") && one.contains(&format!("{value:?}"))),
            "{setting}: {found:?}"
        );
    }
}

#[test]
fn a_value_of_the_run_is_a_note_and_meets_a_requirement() {
    let unknown = secret(FROM_X).x("parameterType: STRING");
    let note =
        "note: the secret is known only at run time, so it is checked when the pod is created";
    assert_eq!(found(unknown.clone(), "allow: {secrets: [team-*]}"), [note]);
    assert_eq!(found(unknown, "allow: {claims: [team-*]}"), [""; 0]);

    let limit = container(r#"resources: {resourceMemoryLimit: "{{$.inputs.parameters['x']}}"}"#);
    let limit = limit.x("parameterType: STRING").passing_x();
    assert_eq!(found(limit.clone(), "require: {limits: [memory], requests: [memory]}"), [""; 0]);
    assert_eq!(
        found(limit.clone(), "require: {limits: [cpu]}"),
        [r#"error: the pod lacks the limit for "cpu""#]
    );
    assert!(found(limit, "max: {memory: 1Gi}")[0].starts_with("note: the amount of memory"));
}

#[test]
fn without_a_namespace_an_exception_does_not_hold_and_a_match_is_a_warning() {
    let error = "error: the pod lacks a deadline";
    assert_eq!(
        found(config(""), "except: {namespaces: [sandbox]}, require: {deadline: true}"),
        [error]
    );
    let warning =
        "warning: the rule is left out, because it depends on the namespace, and none is given";
    assert_eq!(
        found(config(""), "match: {namespaces: [prod]}, require: {deadline: true}"),
        [warning]
    );
}

#[test]
fn kfps_own_pods_are_held_to_requirements() {
    let rule = "match: {roles: [driver, importer]}, require: {labels: [team]}";
    assert_eq!(found(config(""), rule), [r#"error: KFP's driver pod lacks the label "team""#]);
}
