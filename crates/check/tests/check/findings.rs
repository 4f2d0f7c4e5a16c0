//! How many findings a fault gives, and where they point.

use kfpod_check::Location;

use crate::support::*;

fn assert_points_at(case: &Case, location: &Location, text: &str) {
    let yaml = case.yaml();
    let line = yaml.lines().nth(location.line - 1).unwrap();
    let rest: String = line.chars().skip(location.column - 1).collect();
    assert!(rest.starts_with(text), "{rest}");
}

#[test]
fn a_literal_is_located_in_characters() {
    let case = config("secretAsVolume: [{mountPath: /données, secretName: db.creds}]");
    let [finding] = &case.findings()[..] else { panic!("{:?}", case.rules()) };
    assert_points_at(&case, &finding.location, "db.creds");
    assert_eq!((finding.task.as_deref(), &finding.origin), (Some("train"), &None));
}

#[test]
fn a_default_is_located_too() {
    let case = secret(FROM_X).x("parameterType: STRING, defaultValue: db.creds");
    let [finding] = &case.findings()[..] else { panic!("{:?}", case.rules()) };
    assert_points_at(&case, &finding.location, "secretNameParameter");
    assert_points_at(&case, finding.origin.as_ref().unwrap(), "db.creds");
}

#[test]
fn a_fault_in_several_iterations_is_one_finding() {
    let case = secret(FROM_X).tasks(&[&for_each(r#"["fine", "a.b", "c.d", "e.f"]"#)]);
    let [finding] = &case.findings()[..] else { panic!("{:?}", case.rules()) };
    assert_eq!(finding.task.as_deref(), Some("loop[1]/train"));
    assert_eq!(finding.tasks, ["loop[1]/train", "loop[2]/train", "loop[3]/train"]);
}

#[test]
fn two_faults_in_one_value_are_two_findings() {
    let case = config(&format!("tolerations: [{{tolerationJson: {FROM_X}}}]"));
    let value = r#"[{"key": "a b"}, {"key": "c", "effect": "Never"}]"#;
    let by_default = case.clone().x(&format!("parameterType: LIST, defaultValue: {value}"));
    assert_eq!(by_default.rules(), ["invalid-setting"; 2]);
    let in_a_loop = case.tasks(&[&for_each(&format!("[{value}, {value}]"))]).body_takes("LIST");
    assert_eq!(in_a_loop.rules(), ["invalid-setting"; 2]);
}

#[test]
fn all_faults_are_found_in_the_order_of_the_file() {
    let case = config("podAffinity: [{topologyKey: zone}]\nimagePullPolicy: Sometimes")
        .container("resources: {resourceMemoryLimit: 4GB}");
    assert_eq!(case.rules(), ["invalid-resources", "ignored-setting", "invalid-setting"]);
}

#[test]
fn a_broken_reference_is_not_also_a_run_time_value() {
    let case = container(r#"resources: {resourceCpuLimit: "{{$.inputs.parameters['x']}}"}"#);
    assert_eq!(case.passing_x().rules(), ["bad-reference"]);
}

#[test]
fn a_number_in_a_resource_is_an_error_before_its_value_is_known() {
    let case =
        container(r#"resources: {resourceCpuLimit: "{{$.inputs.parameters['x']}}"}"#).passing_x();
    let number = case.clone().x("parameterType: STRING").with("STRING", "NUMBER_INTEGER");
    assert_eq!(number.rules(), ["invalid-resources"]);
    assert_eq!(case.x("parameterType: STRING").rules(), ["run-time-value"]);
}
