//! `kfpod render`.

use serde_json::json;

use crate::support::Sandbox;

const PIPELINE: &str = "\
schemaVersion: 2.1.0
pipelineInfo: {name: demo}
root:
  inputDefinitions: {parameters: {tag: {parameterType: STRING}}}
  dag:
    tasks:
      build:
        taskInfo: {name: build}
        componentRef: {name: step}
        inputs: {parameters: {tag: {componentInputParameter: tag}}}
      train:
        taskInfo: {name: train}
        componentRef: {name: step}
        inputs:
          parameters: {tag: {taskOutputParameter: {producerTask: build, outputParameterKey: tag}}}
components:
  step:
    executorLabel: step
    outputDefinitions: {parameters: {tag: {parameterType: STRING}}}
deploymentSpec:
  executors:
    step: {container: {command: [run], image: \"{{$.inputs.parameters['tag']}}\"}}
";

fn sandbox() -> Sandbox {
    Sandbox::new().file("p.yaml", PIPELINE)
}

#[test]
fn values_come_from_files_and_flags_beat_them() {
    let sandbox = sandbox().file("in.yaml", "tag: 1.10").file("out.yaml", "build: {tag: 012}");
    let images = |flags: &str| {
        let files = "--params in.yaml --task-outputs out.yaml";
        let list = sandbox.run(&format!("render p.yaml -o json {files} {flags}")).json();
        [0, 1].map(|pod| list["items"][pod]["spec"]["containers"][0]["image"].clone())
    };
    assert_eq!(images(""), ["1.10", "012"]);
    assert_eq!(images("-p tag=a --task-output build.tag=b"), ["a", "b"]);
}

#[test]
fn a_name_with_nothing_after_it_is_null_with_a_warning() {
    let run = |file| {
        sandbox()
            .file("out.yaml", file)
            .run("render p.yaml -p tag=a --task build --task-outputs out.yaml")
    };
    run("build:\n  tag:\n")
        .assert_warns(r#"out.yaml:2:6: "tag" has no value, and is read as null"#);
    assert_eq!(run("build:\n  tag: null\n").stderr, "");
}

#[test]
fn standard_input_renders_to_yaml() {
    let flags = "--task build -p tag=1 -n team --default-run-as-user=7";
    let yaml = Sandbox::new().pipe(&format!("render - {flags}"), PIPELINE).text();
    for line in ["kind: Pod", "name: demo-build", "namespace: team", "runAsUser: 7"] {
        assert_eq!(yaml.matches(line).count(), 1, "{yaml}");
    }
}

#[test]
fn an_unknown_value_names_its_flag() {
    let outcome = sandbox().run("render p.yaml");
    outcome.assert_warns("-p tag=VALUE");
    outcome.assert_warns("--task-output build.tag=VALUE");
    sandbox().run("render p.yaml --strict").assert_refuses(1, "-p tag=VALUE");
}

#[test]
fn a_patch_with_argo_syntax_is_warned_of() {
    let pipeline = PIPELINE.replace("image:", "args: ['{{name}}'], image:");
    let outcome =
        sandbox().file("p.yaml", pipeline).run("render p.yaml -o patch --task build -p tag=1");
    outcome.assert_warns(r#"warning: the patch holds "{{name}}""#);
}

#[test]
fn a_patch_takes_one_pod() {
    let patch = sandbox().run("render p.yaml -o patch --task build -p tag=1").json();
    assert_eq!(patch["containers"][0]["image"], json!("1"));
    sandbox().run("render p.yaml -o patch").assert_refuses(2, "choose one with --task");
}

#[test]
fn wrong_usage_exits_with_2() {
    sandbox().run("render p.yaml -p tags=1").assert_refuses(2, "did you mean \"tag\"?");
    sandbox().run("render p.yaml --task trian").assert_refuses(2, "did you mean \"train\"?");
    sandbox().run("render p.yaml -n Team").assert_refuses(2, "namespace");
}

#[test]
fn messages_point_into_the_file() {
    let run = |from, to| sandbox().file("p.yaml", PIPELINE.replace(from, to)).run("render p.yaml");
    run("executorLabel: step", "executorLabel: gone").assert_refuses(1, "p.yaml:18:");
    run("Parameter: tag", "Parameter: gone").assert_refuses(1, "p.yaml:10:");
    run("{name: demo}", "{name: demo, colour: red}").assert_warns("p.yaml:2:");
}
