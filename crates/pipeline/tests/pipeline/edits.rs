//! Edits of a pipeline's file.

use kfpod_pipeline::Pipeline;
use kfpod_spec::{Edit, paths};

const SPEC: &str = "\
root: {dag: {tasks: {a: {componentRef: {name: a}}}}}
components: {a: {executorLabel: a}} # kept
deploymentSpec: {executors: {a: {container: {image: trainer}}}}
";

fn rewrite(file: &str, edit: Edit) -> Result<String, String> {
    let bytes = Pipeline::read(file.as_bytes()).unwrap().rewrite(file.as_bytes(), &[edit]);
    bytes.map(|bytes| String::from_utf8(bytes).unwrap()).map_err(|fault| fault.path.to_string())
}

#[test]
fn an_edit_that_cannot_be_made_is_an_error_with_its_path() {
    let (absent, config) = (paths::executor("b"), paths::config("a"));
    let in_a_string = paths::component(Some("a")).field("executorLabel").field("name");
    for (edit, path) in [
        (Edit::Set(in_a_string.clone(), 1.into()), &in_a_string),
        (Edit::Remove(absent.clone()), &absent),
        (Edit::Remove(config.clone()), &config),
        (Edit::Copy(absent.clone(), paths::executor("c")), &absent),
        (Edit::CopyIfPresent(paths::executor("a"), in_a_string.clone()), &in_a_string),
    ] {
        assert_eq!(rewrite(SPEC, edit), Err(path.to_string()));
    }
}

#[test]
fn an_optional_copy_of_nothing_changes_nothing() {
    let edit = Edit::CopyIfPresent(paths::config("a"), paths::config("b"));
    assert_eq!(rewrite(SPEC, edit).unwrap(), SPEC);
}

#[test]
fn the_platform_spec_is_always_the_second_document() {
    let platforms = "platforms:\n  kubernetes:\n    pipelineConfig:\n      workspace: {}\n";
    for ending in ["", "---\n", "--- {}\n"] {
        let edit = Edit::Set(paths::workspace(), serde_json::json!({}));
        let file = rewrite(&format!("{SPEC}{ending}"), edit).unwrap();
        assert_eq!(file, format!("{SPEC}---\n{platforms}"));
    }
}

#[test]
fn edits_without_a_file_give_the_pipeline_of_the_rewritten_file() {
    let pipeline = Pipeline::read(SPEC.as_bytes()).unwrap();
    let inputs = serde_json::json!({"parameters": {
        "z": {"parameterType": "STRING", "defaultValue": "012"},
        "a": {"parameterType": "LIST", "defaultValue": [1, 1e-5, true, null, "yes", {"b": {}}]},
    }});
    let path = paths::component(None).field("inputDefinitions");
    let edits = vec![Edit::Set(path.clone(), inputs.clone())];
    let edited = pipeline.edited(&edits).unwrap();
    let (_, read) = pipeline.rewrite_and_read(SPEC.as_bytes(), edits).unwrap();
    assert_eq!(edited.to_messages().unwrap(), read.to_messages().unwrap());
    assert_eq!(edited.json_size(&path).bytes, read.json_size(&path).bytes);
    let list = path.field("parameters").key("a");
    assert_eq!(edited.find(&list).unwrap().to_json(), inputs["parameters"]["a"]);
}
