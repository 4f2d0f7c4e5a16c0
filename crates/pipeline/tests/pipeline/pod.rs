//! What a task's pod holds.

use std::collections::BTreeSet;

use kfpod_k8s::validate;
use kfpod_pipeline::{Unresolved, Violation};
use serde_json::{Value, json};

use crate::support::{Options, *};

fn spec() -> Spec {
    Spec::single(json!({"parameterType": "STRING", "isOptional": true}))
}

fn executor_input(spec: Spec, values: &[&str]) -> Value {
    let main = spec.container("args", json!(["{{$}}"])).main(values);
    serde_json::from_str(main["args"][0].as_str().unwrap()).unwrap()
}

#[test]
fn a_plain_pod_is_hardened_and_has_no_launcher() {
    let security = json!({
        "allowPrivilegeEscalation": false,
        "capabilities": {"drop": ["ALL"]},
        "seccompProfile": {"type": "RuntimeDefault"},
    });
    let main = json!({"name": "main", "image": "busybox", "securityContext": security});
    let pod = spec().pod(&[]);
    assert_eq!(pod["spec"], json!({"containers": [main], "restartPolicy": "Never"}));
    assert_eq!(pod["metadata"], json!({"name": "demo-a", "annotations": {"kfpod/task": "a"}}));
}

#[test]
fn placeholders_are_filled_in() {
    let args = json!([
        format!("--x={X}"),
        "{{$.outputs.parameters['out'].output_file}}",
        "{{$.pipeline_task_name}}",
        "{{$.pipeline_job_name}}",
        "{{ jinja }}",
    ]);
    let spec = spec().container("args", args);
    let expected =
        json!(["--x=v", "/tmp/kfp-output-out", "a", "unresolved-pipeline-job-name", "{{ jinja }}"]);
    assert_eq!(spec.main(&["x=v"])["args"], expected);
    assert_eq!(unresolved(&spec.pod(&["x=v"])), "{{$.pipeline_job_name}}");
}

#[test]
fn a_placeholder_that_names_nothing_is_an_error() {
    for word in ["{{$.inputs.parameters['gone']}}", "{{$.outputs.artifacts['gone'].path}}"] {
        spec().container("args", json!([word])).assert_refuses(&[], "\"gone\"");
    }
}

#[test]
fn the_executor_input_has_values_and_output_files() {
    let input = executor_input(spec(), &["x=v"]);
    assert_eq!(input["inputs"]["parameterValues"], json!({"x": "v"}));
    assert_eq!(
        input["outputs"]["parameters"],
        json!({"out": {"outputFile": "/tmp/kfp-output-out"}})
    );
}

#[test]
fn if_present_and_concat_nest() {
    let concat = json!({"Concat": ["x=", X]}).to_string();
    let choice =
        json!({"IfPresent": {"InputName": "x", "Then": ["--set", concat], "Else": "--unset"}});
    let spec = spec().container("args", json!([choice.to_string()]));
    assert_eq!(spec.main(&["x=v"])["args"], json!(["--set", "x=v"]));
    assert_eq!(spec.main(&[])["args"], json!(["--unset"]));
}

#[test]
fn a_value_stays_text_and_the_authors_variable_does_not() {
    let main = spec().container("args", json!(["$(X)", X])).main(&["x=$(HOME) {{$}}"]);
    assert_eq!(main["args"], json!(["$(X)", "$$(HOME) {{$}}"]));
    assert_eq!(main["env"][0]["value"], "$$(HOME) {{$}}");
}

#[test]
fn current_resource_fields_beat_deprecated_ones() {
    let resources = json!({
        "cpuLimit": 1, "resourceCpuLimit": "2", "memoryLimit": 1.5, "cpuRequest": 0.5,
        "accelerator": {"type": "nvidia.com/gpu", "count": "1"},
    });
    let limits = json!({"cpu": "2", "memory": "1.5G", "nvidia.com/gpu": "1"});
    let main = spec().container("resources", resources).main(&[]);
    assert_eq!(main["resources"], json!({"limits": limits, "requests": {"cpu": "0.5"}}));
}

#[test]
fn a_resource_takes_a_numeric_input() {
    let resources = json!({"resourceCpuLimit": X, "accelerator": {"resourceType": "a.io/gpu", "resourceCount": X}});
    let spec = Spec::single(typed("NUMBER_INTEGER")).container("resources", resources);
    assert_eq!(spec.main(&["x=2"])["resources"], json!({"limits": {"cpu": "2", "a.io/gpu": "2"}}));
    assert_eq!(spec.main(&[]).get("resources"), None);
    spec.assert_refuses(&["x=-2"], "resourceCpuLimit");
}

#[test]
fn half_an_accelerator_is_a_warning() {
    let spec = spec().container("resources", json!({"accelerator": {"resourceCount": "1"}}));
    assert_eq!(spec.render(&[]).problems[0].violation, Violation::HalfAccelerator(false));
}

#[test]
fn settings_pass_through_to_the_task_config() {
    let labels = json!({"disk": "ssd"});
    for apply_to_task in [false, true] {
        let passthroughs =
            json!([{"field": "KUBERNETES_NODE_SELECTOR", "applyToTask": apply_to_task}]);
        let spec = spec()
            .set("components.echo.taskConfigPassthroughs", passthroughs)
            .set("components.echo.inputDefinitions.parameters.job", typed("TASK_CONFIG"))
            .config(json!({"nodeSelector": {"labels": labels}, "imagePullPolicy": "Always"}));
        assert_eq!(spec.pod(&[])["spec"].get("nodeSelector"), apply_to_task.then_some(&labels));
        assert_eq!(spec.main(&[])["imagePullPolicy"], "Always");
        let job = &executor_input(spec, &[])["inputs"]["parameterValues"]["job"];
        assert_eq!(*job, json!({"nodeSelector": labels}));
    }
}

#[test]
fn names_are_valid_unique_and_stable() {
    let long = "a".repeat(80);
    let tasks = ["a-b", "a_b", "A-B", "日本", "中国", &format!("x{long}"), &format!("y{long}")];
    let names = |tasks: &[&str]| -> BTreeSet<String> {
        let tasks = tasks.iter().map(|name| (*name, echo(constant(1)))).collect();
        let pods = Spec::new(json!({}), tasks).render(&[]).pods;
        pods.into_iter().map(|pod| pod.metadata.name.unwrap()).collect()
    };
    let all = names(&tasks);
    assert_eq!(all.len(), tasks.len());
    assert!(all.iter().all(|name| validate::dns_label(name).is_ok()), "{all:?}");
    assert!(all.is_superset(&names(&tasks[1..2])));
}

#[test]
fn an_unknown_value_is_a_stand_in_unless_strict() {
    let spec = Spec::single(typed("STRING"));
    assert_eq!(spec.runs(&[]), ["a=unresolved-x"]);
    assert_eq!(unresolved(&spec.pod(&[])), "input x");
    let mut strict = Options::default();
    strict.selection.strict = true;
    let problems = spec.try_render(&[], &strict).unwrap_err();
    let kfpod_pipeline::Error::Problems(problems) = problems else { panic!("{problems}") };
    assert_eq!(problems[0].violation, Violation::NotKnown(Unresolved::Input("x".to_owned())));
    assert!(spec.try_render(&["x=v"], &strict).is_ok());
    assert!(spec.container("env", json!([])).try_render(&[], &strict).is_ok());
}

#[test]
fn an_importer_makes_no_pod() {
    let importer = json!({"importer": {"artifactUri": {"constant": "s3://data"}}});
    assert_eq!(spec().set("deploymentSpec.executors.echo", importer).runs(&[]), [""; 0]);
}
