//! What must not be reported as a fault.

use crate::support::*;

#[test]
fn a_run_time_value_is_only_a_note() {
    let output = "{taskOutputParameter: {producerTask: other, outputParameterKey: out}}";
    let limit = r#"resources: {resourceCpuRequest: '64', resourceCpuLimit: "{{$.inputs.parameters['x']}}"}"#;
    for case in [
        secret(output).tasks(&[OTHER, TRAIN]),
        secret(FROM_X).x("parameterType: STRING"),
        container(limit).x("parameterType: STRING").passing_x(),
        config(&format!("tolerations: [{{tolerationJson: {FROM_X}}}]")).x("parameterType: LIST"),
    ] {
        assert_eq!(case.rules(), ["run-time-value"], "{}", case.yaml());
    }
}

/// Runs `train` unless `x`, which is `db.creds`, is `value`.
fn unless(value: &str, case: Case) -> Case {
    let branch = format!(
        r#"branch: {{taskInfo: {{name: branch}}, componentRef: {{name: body}}, inputs: {{parameters: {{x: {FROM_X}}}}}, triggerPolicy: {{condition: "inputs.parameter_values['x'] != '{value}'"}}}}"#
    );
    case.x("parameterType: STRING, defaultValue: db.creds").tasks(&[&branch])
}

#[test]
fn a_ruled_out_branch_is_not_checked_by_its_values() {
    assert_eq!(unless("other", secret(FROM_X)).rules(), ["invalid-volume-name"]);
    assert_eq!(unless("db.creds", secret(FROM_X)).findings(), []);
}

#[test]
fn a_ruled_out_branch_is_checked_by_its_constants_and_wiring() {
    let rules = |parameter| unless("db.creds", secret(parameter)).rules();
    assert_eq!(rules("{runtimeValue: {constant: a.b}}"), ["invalid-volume-name"]);
    assert_eq!(rules("{componentInputParameter: missing}"), ["bad-reference"]);
}

#[test]
fn argos_variables_are_filled_in_first() {
    let label = |value| config(&format!("podMetadata: {{labels: {{run: '{value}'}}}}"));
    assert_eq!(label("{{workflow.uid}}").findings(), []);
    assert_eq!(label("run-{{workflow.name}}").findings(), []);
    // A timestamp has colons in every run.
    assert_eq!(label("{{workflow.creationTimestamp}}").rules(), ["invalid-setting"]);
}

#[test]
fn a_dotted_secret_is_fine_as_a_variable() {
    let case =
        config("secretAsEnv: [{secretName: db.creds, keyToEnv: [{secretKey: a, envVar: A}]}]");
    assert_eq!(case.findings(), []);
}

#[test]
fn one_claim_can_be_mounted_twice() {
    let case =
        config("pvcMount: [{constant: data, mountPath: /a}, {constant: data, mountPath: /b}]");
    assert_eq!(case.findings(), []);
}

#[test]
fn a_claim_for_many_nodes_or_one_iteration_is_not_contended() {
    for (mode, items) in [("ReadWriteMany", "[1, 2]"), ("ReadWriteOnce", "[1]")] {
        let case = config("pvcMount: [{constant: data, mountPath: /data}]");
        assert_eq!(case.tasks(&[&create_claim(mode, "1Gi"), &for_each(items)]).findings(), []);
    }
}
