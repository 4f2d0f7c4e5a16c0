//! What each release applies.

use crate::support::*;

const RELEASES: [&str; 12] = [
    "2.0.0", "2.1.0", "2.2.0", "2.3.0", "2.4.0", "2.4.1", "2.5.0", "2.14.0", "2.15.0", "2.16.0",
    "2.17.0", "2.18.0",
];

/// Asserts that the case has a finding on every release before `first`, and on no other.
#[track_caller]
fn assert_since(first: &str, case: &Case) {
    let clean: Vec<_> = RELEASES
        .into_iter()
        .filter(|release| case.clone().on(release).rules().is_empty())
        .collect();
    let expected: Vec<_> = RELEASES.into_iter().skip_while(|release| *release != first).collect();
    assert_eq!(clean, expected, "{}", case.yaml());
}

#[test]
fn each_setting_is_applied_from_its_release_on() {
    const KEYS: &str = "keyToEnv: [{secretKey: a, envVar: A}]";
    const MAP_KEYS: &str = "keyToEnv: [{configMapKey: a, envVar: A}]";
    for (first, setting) in [
        ("2.0.0", "secretAsVolume: [{secretName: a, mountPath: /a}]"),
        ("2.0.0", &format!("secretAsEnv: [{{secretName: a, {KEYS}}}]")),
        ("2.0.0", "pvcMount: [{constant: a, mountPath: /a}]"),
        ("2.0.0", "nodeSelector: {labels: {a: b}}"),
        ("2.1.0", "imagePullPolicy: Always"),
        ("2.1.0", "imagePullSecret: [{secretName: a}]"),
        ("2.1.0", "configMapAsVolume: [{configMapName: a, mountPath: /a}]"),
        ("2.1.0", &format!("configMapAsEnv: [{{configMapName: a, {MAP_KEYS}}}]")),
        ("2.1.0", "podMetadata: {labels: {a: b}}"),
        ("2.1.0", "activeDeadlineSeconds: 5"),
        ("2.1.0", "fieldPathAsEnv: [{name: A, fieldPath: metadata.name}]"),
        ("2.1.0", "tolerations: [{key: a, operator: Exists}]"),
        (
            "2.2.0",
            "genericEphemeralVolume: [{volumeName: a, mountPath: /a, accessModes: [ReadWriteOnce], size: 1Gi, defaultStorageClass: true}]",
        ),
        ("2.2.0", "secretAsVolume: [{secretName: a, mountPath: /a, optional: true}]"),
        ("2.2.0", "configMapAsVolume: [{configMapName: a, mountPath: /a, optional: true}]"),
        ("2.3.0", "emptyDirMounts: [{volumeName: a, mountPath: /a}]"),
        ("2.5.0", "imagePullSecret: [{secretNameParameter: {runtimeValue: {constant: a}}}]"),
        ("2.5.0", "pvcMount: [{pvcNameParameter: {runtimeValue: {constant: a}}, mountPath: /a}]"),
        ("2.5.0", "nodeSelector: {nodeSelectorJson: {runtimeValue: {constant: {a: b}}}}"),
        ("2.5.0", "tolerations: [{tolerationJson: {runtimeValue: {constant: {key: a}}}}]"),
        ("2.14.0", "nodeAffinity: [{matchExpressions: [{key: a, operator: Exists}]}]"),
        ("2.15.0", &format!("secretAsEnv: [{{secretName: a, optional: true, {KEYS}}}]")),
        ("2.15.0", &format!("configMapAsEnv: [{{configMapName: a, optional: true, {MAP_KEYS}}}]")),
        ("2.16.0", "pvcMount: [{constant: a, mountPath: /a, subPath: b}]"),
        ("2.16.0", "securityContext: {runAsUser: 1000}"),
        ("2.18.0", "initContainers: [{name: a, image: busybox}]"),
        ("2.18.0", "podResourceClaims: [{resourceClaimTemplateName: a}]"),
        ("none", "podAffinity: [{topologyKey: zone}]"),
        ("none", "enabledSharedMemory: {volumeName: shm, size: 1Gi}"),
    ] {
        assert_since(first, &config(setting));
    }
}

#[test]
fn what_is_outside_a_config_has_its_release_too() {
    assert_since("2.4.0", &container("resources: {resourceCpuLimit: '2'}"));
    assert_since("2.14.0", &config("podMetadata: {labels: {a: b}}").tasks(&[OTHER, TRAIN]));
    assert_since("2.15.0", &secret(FROM_X).x("parameterType: STRING, isOptional: true"));
    let source =
        "data_source: {runtimeValue: {constant: {kind: PersistentVolumeClaim, name: a}}}, size:";
    let claim = create_claim("ReadWriteOnce", "1Gi").replace("size:", source);
    assert_since("2.17.0", &config("").tasks(&[&claim]));
}

#[test]
fn only_two_releases_skip_a_field_that_they_lack() {
    let rules = |release| config("securityContext: {runAsUser: 1000}").on(release).rules().concat();
    let (refused, skipped) = ("unsupported-field", "ignored-setting");
    assert_eq!(
        ["2.4.0", "2.4.1", "2.5.0", "2.14.0"].map(rules),
        [refused, skipped, skipped, refused]
    );
}

#[test]
fn a_name_from_an_input_becomes_a_literal_on_a_release_that_takes_no_input() {
    let case = secret(FROM_X).x("parameterType: STRING, defaultValue: lake").on("2.3.0");
    let help: Vec<_> = case.findings().into_iter().map(|finding| finding.help).collect();
    let fix = "give `secret_name` of `kubernetes.use_secret_as_volume()` a literal, and compile with `kfpod.compile()`";
    assert!(matches!(&help[..], [help] if help.starts_with(fix)), "{help:?}");
}
