//! Tasks that share an executor, a component or an inner pipeline.

use kfpod_sdk::{Config, Editor, Param};

use crate::support::*;

fn three_tasks() -> Editor {
    pipeline(
        "a: {componentRef: {name: pod}}, b: {componentRef: {name: pod}}, c: {componentRef: {name: twin}}",
        "",
    )
}

#[test]
fn tasks_that_are_not_chosen_stay_as_they_were() {
    for task in ["a", "b", "c"] {
        let mut editor = three_tasks();
        attach(&mut editor, &[], Config::new().label("team", "ml"));
        attach(&mut editor, &[task], Config::new().image_pull_secret("registry"));
        assert_eq!(rendered(&editor, PULL_SECRET), [format!("{task}=registry")]);
        assert_eq!(rendered(&editor, "/metadata/labels/team"), ["a=ml", "b=ml", "c=ml"]);
    }
}

#[test]
fn nothing_is_copied_when_all_are_chosen() {
    let mut editor = three_tasks();
    assert_eq!(attach(&mut editor, &[], always()).len(), 3);
    assert_eq!(editor.pipeline().executors().keys().collect::<Vec<_>>(), ["exec"]);
}

fn two_calls() -> Editor {
    pipeline(
        "one: {componentRef: {name: inner}, inputs: {parameters: {x: {componentInputParameter: secret}}}},
    two: {componentRef: {name: inner}, inputs: {parameters: {y: {componentInputParameter: secret}}}}",
        "inner: {dag: {tasks: {train: {componentRef: {name: pod}}}},
  inputDefinitions: {parameters: {x: {parameterType: STRING, defaultValue: other}, y: {parameterType: STRING, defaultValue: other}}}}",
    )
}

#[test]
fn one_call_of_an_inner_pipeline_changes_alone() {
    let mut editor = two_calls();
    attach(&mut editor, &["two"], Config::new().image_pull_secret("registry"));
    assert_eq!(rendered(&editor, PULL_SECRET), ["two/train=registry"]);
}

#[test]
fn each_call_of_an_inner_pipeline_gets_its_own_wiring() {
    let mut editor = two_calls();
    attach(&mut editor, &[], Config::new().image_pull_secret(Param::input("secret")));
    assert_eq!(rendered(&editor, PULL_SECRET), ["one/train=lake", "two/train=lake"]);
}

#[test]
fn copies_are_numbered_past_the_names_that_exist() {
    let tasks = ["a", "b", "c", "d"].map(|task| format!("{task}: {{componentRef: {{name: pod}}}}"));
    let mut editor = pipeline(&tasks.join(", "), "pod-3: {executorLabel: exec}");
    attach(&mut editor, &[], Config::new().image_pull_secret(Param::input("secret")));
    let names: Vec<_> = editor.pipeline().components().filter_map(|(name, _)| name).collect();
    assert_eq!(names, ["pod", "pod-2", "pod-3", "pod-4", "pod-5", "twin"]);
    assert_eq!(rendered(&editor, PULL_SECRET), ["a=lake", "b=lake", "c=lake", "d=lake"]);
}
