//! Faults of conditions, types, macros, tags and caching, each beside what KFP takes.

use kfpod_check::findings;
use kfpod_pipeline::{Argument, Arguments, Site};

use crate::support::*;

const NONE: [&str; 0] = [];

/// `$` is the input `x`.
fn condition(text: &str, kind: &str, value: &str) -> Case {
    let text = text.replace('$', "inputs.parameter_values['x']");
    let task = format!(
        "if: {{taskInfo: {{name: if}}, componentRef: {{name: body}}, inputs: {{parameters: {{x: {FROM_X}}}}}, triggerPolicy: {{condition: {text:?}}}}}"
    );
    let declared = format!("parameterType: {kind}, defaultValue: {value}");
    config("").x(&declared).tasks(&[&task]).body_takes(kind)
}

#[test]
fn a_condition_that_cel_refuses_is_an_error() {
    for text in [
        "'int($)' == '3'",
        "$ == 'it's'",
        r"$ == 'C:\dir'",
        "$ = 'a'",
        "$ == 'a' and true",
        "($ == 'a'",
        "x == 'a'",
        "$ == True",
        "len($) > 1",
        "$.lower() == 'a'",
        "$ > 1",
        "int($) == 1",
        "double($) > 0.5",
        "int('1') == 1.5",
        "$",
    ] {
        assert_eq!(condition(text, "STRING", "a").rules(), ["invalid-condition"], "{text}");
    }
}

#[test]
fn a_condition_that_cel_takes_is_no_error() {
    for text in
        ["$ == 'a'", "$ == 1", "false && $ > 1", "double('1.5') > double(1)", r"$ != 'it\'s'"]
    {
        assert_eq!(condition(text, "STRING", "a").rules(), NONE, "{text}");
    }
    for text in [
        "$.startsWith('a')",
        "$ in ['a', r'\\d',]",
        "[1].all(n, n > -1e-3)",
        "size($) > 0 ? true : false",
    ] {
        assert!(!condition(text, "STRING", "a").rules().contains(&"invalid-condition"), "{text}");
    }
}

#[test]
fn an_old_cel_compares_no_float_with_an_int() {
    let case = condition("$ > 0", "NUMBER_DOUBLE", "0.5");
    assert_eq!(case.clone().on("2.0.0").rules(), ["invalid-condition"]);
    assert_eq!(case.on("2.5.0").rules(), NONE);
}

#[test]
fn a_parameter_that_gets_a_value_needs_a_type() {
    assert_eq!(config("").x("isOptional: false").rules(), ["invalid-pipeline"]);
    assert_eq!(config("").x("defaultValue: a").rules(), NONE);
    let passed = config("").x("parameterType: STRING").passing_x();
    assert_eq!(
        passed.with("isOptional: true, parameterType: STRING", "isOptional: true").rules(),
        ["invalid-pipeline"]
    );
    let output = config("").tasks(&[TRAIN, OTHER]).with("out: {parameterType: STRING}", "out: {}");
    assert_eq!(output.rules(), NONE);
    let in_file =
        output.with("[date]", r#"[touch, "{{$.outputs.parameters['out'].output_file}}"]"#);
    assert_eq!(in_file.rules(), ["invalid-pipeline"]);
}

#[test]
fn a_macro_is_filled_in_only_in_a_given_value() {
    let case = container(r#"args: ["{{$.inputs.parameters['x']}}"]"#)
        .x("parameterType: STRING, defaultValue: '[[RunUUID]]'")
        .passing_x();
    assert_eq!(case.rules(), ["unfilled-placeholder"]);
    let count = |value: &str, backend: &str| {
        let mut arguments = Arguments::default();
        arguments.set_input("x", Argument::text(value));
        let site = Site { backends: vec![backend.parse().unwrap()], ..Site::default() };
        findings(&case.pipeline().compose(&arguments, site).unwrap()).len()
    };
    for value in ["a-[[RunUUID]]", "[[CurrentTime.2006]]", "{{$.currentTime.strftime('%F')}}"] {
        assert_eq!((count(value, "2.15.0") > 0, count(value, "2.17.0")), (true, 0), "{value}");
    }
    assert_eq!((count("[[Index]]", "2.17.0"), count("[[1, 2]]", "2.17.0")), (1, 0));
}

#[test]
fn argo_changes_python_source_and_has_no_final_status() {
    let source = config("")
        .with("command: [train]", r#"command: [sh, "def f():\n  print('{{ workflow.name }}')"]"#);
    assert_eq!(source.rules(), NONE);
    assert_eq!(source.container("args: [--function_to_execute, f]").rules(), ["argo-template"]);

    let exit = "train: {taskInfo: {name: train}, componentRef: {name: train}, dependentTasks: [other], triggerPolicy: {strategy: ALL_UPSTREAM_TASKS_COMPLETED}}";
    assert_eq!(container("args: ['{{workflow.name}}']").tasks(&[OTHER, exit]).rules(), NONE);
    assert_eq!(
        container("args: ['{{workflow.status}}']").tasks(&[OTHER, exit]).rules(),
        ["argo-template"]
    );
}

#[test]
fn a_cache_hit_leaves_a_new_claim_empty() {
    let make = create_claim("ReadWriteOnce", "1Gi").replace("pvc_name:", "pvc_name_suffix:");
    let write = "write: {taskInfo: {name: write}, componentRef: {name: train}, dependentTasks: [make], cachingOptions: {enableCache: true}}";
    let read = "read: {taskInfo: {name: read}, componentRef: {name: train}, dependentTasks: [make, write]}";
    let case = config("pvcMount: [{mountPath: /d, taskOutputParameter: {producerTask: make, outputParameterKey: name}}]").tasks(&[&make, write, read]);
    assert_eq!(case.clone().on("2.5.0").rules(), ["claim-lifetime"]);
    assert_eq!(case.clone().on("2.15.0").rules(), NONE);
    assert_eq!(case.with(", cachingOptions: {enableCache: true}}", "}").on("2.5.0").rules(), NONE);
}

#[test]
fn release_2_4_0_finds_no_artifact_in_a_loop() {
    let reader = "train: {taskInfo: {name: train}, componentRef: {name: train}, inputs: {artifacts: {a: {taskOutputArtifact: {producerTask: other, outputArtifactKey: a}}}}}";
    let case = config("")
        .tasks(&[&for_each("[\"a\"]")])
        .with(TRAIN, &format!("{OTHER}, {reader}"))
        .with("outputDefinitions: {", "outputDefinitions: {artifacts: {a: {}}, ");
    assert_eq!(case.clone().on("2.4.0").rules(), ["unavailable-output"]);
    assert_eq!(case.on("2.4.1").rules(), NONE);
}

#[test]
fn argo_adds_a_mount_and_a_volume_that_do_not_merge() {
    let folder = |name: &str, path: &str| {
        config(&format!("emptyDirMounts: [{{volumeName: {name}, mountPath: {path}}}]"))
    };
    assert_eq!(folder("a", "/var/run/argo").rules(), ["name-collision"]);
    assert_eq!(folder("argo-env-config", "/a").rules(), ["name-collision"]);
    assert_eq!(folder("argo-env-config", "/a").on("2.5.0").rules(), NONE);
}
