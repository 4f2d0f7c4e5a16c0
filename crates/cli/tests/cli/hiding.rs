//! Ignores, excludes and the search of a folder leave out what they name, and no more.

use serde_json::Value;

use crate::support::{Sandbox, looping};

const BAD: &str = "secretAsVolume: [{secretName: a.b, mountPath: /s}]";

fn with_faults(files: &[&str]) -> Sandbox {
    let pipeline = looping("image: a, command: [run]", BAD);
    files.iter().fold(Sandbox::new(), |sandbox, file| sandbox.file(file, &pipeline))
}

/// One field of each finding, as text without quotes.
fn reported(sandbox: &Sandbox, arguments: &str, field: &str) -> Vec<String> {
    let outcome = sandbox.run(&format!("check {arguments} --format json"));
    let report: Value = serde_json::from_slice(&outcome.stdout).unwrap();
    let findings = report["findings"].as_array().unwrap().iter();
    findings.map(|finding| finding[field].to_string().replace('"', "")).collect()
}

#[test]
fn a_glob_has_alternatives_and_still_names_a_file_with_brackets() {
    let sandbox = with_faults(&["old/a.yaml", "x/scratch/a.yaml", "run[1].yaml", "older/a.yaml"])
        .file("kfpod.toml", "exclude = ['{old,scratch}', 'run[1].yaml']");
    assert_eq!(reported(&sandbox, ".", "file"), ["older/a.yaml"]);
}

#[test]
fn settings_in_another_folder_do_not_match_the_folders_above_the_checkout() {
    let sandbox =
        with_faults(&["build/repo/a.yaml", "build/repo/build/b.yaml", "build/repo/old/c.yaml"])
            .file("build/repo/ci/kfpod.toml", "exclude = ['build', '.*', '../old']")
            .in_folder("build/repo");
    assert_eq!(reported(&sandbox, ". --config ci/kfpod.toml", "file"), ["a.yaml"]);
}

#[test]
fn what_git_ignores_is_checked_only_if_it_is_named() {
    let sandbox = with_faults(&["a.yaml", "vendored/b.yaml"])
        .file(".git/HEAD", "")
        .file(".gitignore", "vendored/");
    assert_eq!(reported(&sandbox, ".", "file"), ["a.yaml"]);
    for named in ["vendored", "vendored/b.yaml"] {
        assert_eq!(reported(&sandbox, named, "file"), ["vendored/b.yaml"]);
    }
}

#[test]
fn a_template_with_one_of_a_pipelines_keys_is_skipped() {
    let template =
        |keys: &str| format!("{{{{- if .Values.on }}}}\nspec:\n  {keys}\n{{{{- end }}}}");
    let sandbox = with_faults(&["a.yaml"])
        .file("b.yaml", template("componentRef:\n    name: {{ .Release.Name }}"))
        .file("c.yaml", template("executor_label: {{ .Values.label }}"))
        .file("d.yaml", template("componentRef: {name: x}\n  taskInfo: {name: x}"));
    assert_eq!(reported(&sandbox, ".", "file"), ["d.yaml", "a.yaml"]);
}

#[test]
fn a_tasks_path_comes_before_its_name() {
    let pipeline = format!(
        "schemaVersion: 2.1.0
pipelineInfo: {{name: case}}
root: {{dag: {{tasks: {{train: {{taskInfo: {{name: t}}, componentRef: {{name: step}}}}, stage: {{taskInfo: {{name: s}}, componentRef: {{name: stage}}}}}}}}}}
components:
  stage: {{dag: {{tasks: {{train: {{taskInfo: {{name: t}}, componentRef: {{name: step}}}}, test: {{taskInfo: {{name: u}}, componentRef: {{name: step}}}}}}}}}}
  step: {{executorLabel: step}}
deploymentSpec: {{executors: {{step: {{container: {{image: a, command: [run]}}}}}}}}
---
platforms: {{kubernetes: {{deploymentSpec: {{executors: {{step: {{{BAD}}}}}}}}}}}"
    );
    for (tasks, left) in [
        ("'train', 'test'", "[stage/train]"),
        ("'stage'", "[train]"),
        ("'**train'", "[stage/test]"),
    ] {
        let settings = format!("[[ignore]]\ntasks = [{tasks}]\nreason = 'old'");
        let sandbox = Sandbox::new().file("p.yaml", &pipeline).file("kfpod.toml", settings);
        assert_eq!(reported(&sandbox, "p.yaml", "tasks"), [left], "{tasks}");
    }
}

#[test]
#[ignore = "needs the KFP SDK: `make test-python` runs it"]
fn an_ignore_for_one_python_module_leaves_the_same_fault_in_another() {
    let mount = "    kubernetes.use_secret_as_volume(step(), 'a.b', '/s')\n";
    let step = "from kfp import dsl, kubernetes\n@dsl.container_component\ndef step():\n    return dsl.ContainerSpec(image='a:1', command=['run'])\n";
    let sandbox = Sandbox::new()
        .file("legacy.py", format!("{step}def old():\n{mount}"))
        .file(
            "flow.py",
            format!("from legacy import *\n@dsl.pipeline\ndef flow():\n    old()\n{mount}"),
        )
        .file("kfpod.toml", "[[ignore]]\nfiles = ['legacy.py']\nreason = 'old'");
    assert_eq!(reported(&sandbox, "flow.py", "tasks"), ["[step-2]"]);
    assert_eq!(reported(&sandbox, "flow.py", "file"), ["flow.py"]);
}

#[test]
fn a_task_without_a_pod_has_its_path_too() {
    let importer = "{importer: {artifactUri: {constant: 's3://a/b'}, typeSchema: {schemaTitle: system.Dataset}}}";
    let pipeline = looping("image: a, command: [run]", BAD)
        .replace(
            "{tasks: {for-loop-1:",
            "{tasks: {train: {taskInfo: {name: i}, componentRef: {name: load}}, for-loop-1:",
        )
        .replace("components:\n", "components:\n  load: {executorLabel: load}\n")
        .replacen("{executors: {", &format!("{{executors: {{load: {importer}, "), 1);
    let settings = "[[ignore]]\ntasks = ['train']\nrules = ['invalid-volume-name']\nreason = 'old'";
    let sandbox = Sandbox::new().file("p.yaml", pipeline).file("kfpod.toml", settings);
    assert!(reported(&sandbox, "p.yaml", "rule").contains(&"invalid-volume-name".to_owned()));
}
