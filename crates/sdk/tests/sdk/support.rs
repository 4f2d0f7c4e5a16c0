//! Pipelines to change, and ways to read the result.

use kfpod_document::Text;
use kfpod_pipeline::{Argument, Arguments};
use kfpod_sdk::{Change, Config, Editor, OnConflict, PullPolicy};
use serde_json::Value;

/// One task, `train`, in block style.
pub(crate) const SINGLE: &str = "\
components:
  comp-train:
    executorLabel: exec-train
deploymentSpec:
  executors:
    exec-train:
      container:
        image: trainer
root:
  dag:
    tasks:
      train:
        componentRef:
          name: comp-train
";

/// A pipeline with the inputs `secret`, `maybe` and `list`, and with these tasks and components.
/// The components `pod` and `twin` share an executor, and each has the output `name`.
pub(crate) fn pipeline(tasks: &str, components: &str) -> Editor {
    let outputs = "outputDefinitions: {parameters: {name: {parameterType: STRING}}}";
    Editor::from_bytes(format!(
        "
root:
  inputDefinitions:
    parameters:
      secret: {{parameterType: STRING, defaultValue: lake}}
      maybe: {{parameterType: STRING, isOptional: true}}
      list: {{parameterType: LIST, defaultValue: [{{key: gpu, operator: Exists}}]}}
  dag: {{tasks: {{{tasks}}}}}
components: {{pod: {{executorLabel: exec, {outputs}}}, twin: {{executorLabel: exec, {outputs}}}, {components}}}
deploymentSpec: {{executors: {{exec: {{container: {{image: trainer, env: [{{name: OWN, value: x}}]}}}}}}}}
"
    ))
    .unwrap()
}

/// [`SINGLE`] with a config, given on one line.
pub(crate) fn configured(config: &str) -> Editor {
    Editor::from_bytes(format!("{SINGLE}---\nplatforms:\n  kubernetes:\n    deploymentSpec:\n      executors:\n        exec-train: {config}\n")).unwrap()
}

pub(crate) fn always() -> Config {
    Config::new().image_pull_policy(PullPolicy::Always)
}

/// Attaches a config, and asserts that a second time changes nothing.
#[track_caller]
pub(crate) fn attach_with(
    editor: &mut Editor,
    tasks: &[&str],
    config: Config,
    on_conflict: OnConflict,
) -> Vec<Change> {
    let config = config.build().unwrap();
    let changes = editor.attach(tasks, &config, on_conflict).unwrap();
    let once = editor.as_bytes().to_vec();
    let again = editor.attach(tasks, &config, on_conflict).unwrap();
    assert!(again.iter().all(|change| !change.is_changed), "{again:?}");
    assert_eq!(editor.as_bytes(), once);
    changes
}

#[track_caller]
pub(crate) fn attach(editor: &mut Editor, tasks: &[&str], config: Config) -> Vec<Change> {
    attach_with(editor, tasks, config, OnConflict::KeepOwn)
}

/// Asserts a refusal with this reason, which leaves the pipeline as it was.
#[track_caller]
pub(crate) fn assert_refuses(editor: &mut Editor, tasks: &[&str], config: Config, reason: &str) {
    let before = editor.as_bytes().to_vec();
    let error = editor.attach(tasks, &config.build().unwrap(), OnConflict::KeepOwn).unwrap_err();
    assert!(error.to_string().contains(reason), "{error}");
    assert_eq!(editor.as_bytes(), before);
}

/// The file with a pull policy on every task.
#[track_caller]
pub(crate) fn changed(file: impl Into<Vec<u8>>) -> Vec<u8> {
    let mut editor = Editor::from_bytes(file).unwrap();
    attach(&mut editor, &[], always());
    assert_eq!(config_of(&editor)["imagePullPolicy"], "Always");
    editor.as_bytes().to_vec()
}

pub(crate) fn documents(file: &[u8]) -> Vec<Value> {
    Text::decode(file).unwrap().documents().unwrap().iter().map(|node| node.to_json()).collect()
}

/// The first config, without unknown fields.
pub(crate) fn config_of(editor: &Editor) -> Value {
    kfpod_document::codec::to_json(editor.pipeline().configs().values().next().unwrap()).unwrap()
}

/// `task=value` for each rendered pod that has a value at a JSON pointer.
pub(crate) fn rendered(editor: &Editor, pointer: &str) -> Vec<String> {
    rendered_with(editor, &Arguments::default(), pointer)
}

pub(crate) fn rendered_for_input(
    editor: &Editor,
    name: &str,
    text: &str,
    pointer: &str,
) -> Vec<String> {
    let mut arguments = Arguments::default();
    arguments.set_input(name, Argument::text(text));
    rendered_with(editor, &arguments, pointer)
}

fn rendered_with(editor: &Editor, arguments: &Arguments, pointer: &str) -> Vec<String> {
    let run = editor.pipeline().compose(arguments, Default::default()).unwrap();
    let pods = run.render(&Default::default(), |manifest, _| manifest.into_pod()).unwrap().items;
    let describe = |pod: Value| {
        Some(format!(
            "{}={}",
            pod["metadata"]["annotations"]["kfpod/task"].as_str()?,
            pod.pointer(pointer)?.as_str()?
        ))
    };
    pods.iter().filter_map(|pod| describe(serde_json::to_value(pod).unwrap())).collect()
}

pub(crate) const PULL_SECRET: &str = "/spec/imagePullSecrets/0/name";
