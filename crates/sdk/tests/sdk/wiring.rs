//! Inputs and outputs on their way down to a task.

use kfpod_sdk::{Config, Editor, Param};
use serde_json::json;

use crate::support::*;

const BODY: &str = "body: {dag: {tasks: {train: {componentRef: {name: pod}}}}}";

fn pull(name: Param) -> Config {
    Config::new().image_pull_secret(name)
}

/// `prepare`, and `train` in a loop in a condition in an exit handler.
fn nested() -> Editor {
    pipeline(
        "prepare: {componentRef: {name: twin}}, exit-handler-1: {componentRef: {name: handler}},
    clean: {componentRef: {name: twin}, dependentTasks: [exit-handler-1], triggerPolicy: {strategy: ALL_UPSTREAM_TASKS_COMPLETED}}",
        &format!(
            "{BODY}, handler: {{dag: {{tasks: {{condition-2: {{componentRef: {{name: branch}}, triggerPolicy: {{condition: '1 == 1'}}}}}}}}}},
  branch: {{dag: {{tasks: {{for-loop-3: {{componentRef: {{name: body}}, parameterIterator: {{itemInput: item, items: {{raw: '[1]'}}}}}}}}}}}}"
        ),
    )
}

#[test]
fn an_input_passes_every_kind_of_group() {
    let mut editor = nested();
    let changes = attach(&mut editor, &["train"], pull(Param::input("secret")));
    assert_eq!(changes[0].new_secrets, ["named by the input secret"]);
    assert_eq!(
        rendered(&editor, PULL_SECRET),
        ["exit-handler-1/condition-2/for-loop-3[0]/train=lake"]
    );
}

#[test]
fn an_optional_input_stays_optional() {
    let mut editor = nested();
    attach(&mut editor, &["train"], pull(Param::input("maybe")));
    for group in ["handler", "branch", "body"] {
        let inputs =
            editor.pipeline().component(Some(group)).unwrap().input_definitions.as_ref().unwrap();
        assert!(inputs.parameters["pipelinechannel--maybe"].is_optional, "{group}");
    }
    assert!(rendered(&editor, PULL_SECRET).is_empty());
    assert_eq!(rendered_for_input(&editor, "maybe", "given", PULL_SECRET).len(), 1);
}

#[test]
fn an_output_makes_the_outermost_group_wait() {
    let mut editor = nested();
    attach(&mut editor, &["train"], pull(Param::output("prepare", "name")));
    let handler = &documents(editor.as_bytes())[0]["root"]["dag"]["tasks"]["exit-handler-1"];
    assert_eq!(handler["dependentTasks"], json!(["prepare"]));
    assert_eq!(
        handler["inputs"]["parameters"]["pipelinechannel--prepare-name"],
        json!({"taskOutputParameter": {"producerTask": "prepare", "outputParameterKey": "name"}})
    );
    assert_eq!(
        config_of(&editor)["imagePullSecret"][0]["secretNameParameter"]["componentInputParameter"],
        "pipelinechannel--prepare-name"
    );
}

#[test]
fn a_loops_own_list_is_passed_a_second_time() {
    let mut editor = pipeline(
        "for-loop-1: {componentRef: {name: body}, inputs: {parameters: {pipelinechannel--list: {componentInputParameter: list}}},
    parameterIterator: {itemInput: item, items: {inputParameter: pipelinechannel--list}}}",
        BODY,
    );
    attach(&mut editor, &[], Config::new().toleration_json(Param::input("list")));
    assert_eq!(
        config_of(&editor)["tolerations"][0]["tolerationJson"]["componentInputParameter"],
        "pipelinechannel--list-2"
    );
    assert_eq!(rendered(&editor, "/spec/tolerations/0/key"), ["for-loop-1[0]/train=gpu"]);
}

#[test]
fn a_task_in_a_loop_with_no_items_is_changed_too() {
    let mut editor = pipeline(
        "for-loop-1: {componentRef: {name: body}, parameterIterator: {itemInput: item, items: {raw: '[]'}}}",
        BODY,
    );
    assert_eq!(attach(&mut editor, &[], always())[0].task, "for-loop-1/train");
}

#[test]
fn an_inner_pipeline_passes_only_what_it_takes() {
    let mut editor = pipeline(
        "inner: {componentRef: {name: body}, inputs: {parameters: {theirs: {componentInputParameter: secret}}}}",
        "body: {inputDefinitions: {parameters: {theirs: {parameterType: STRING}}}, dag: {tasks: {train: {componentRef: {name: pod}}}}}",
    );
    assert_refuses(
        &mut editor,
        &[],
        pull(Param::input("maybe")),
        "the inner pipeline \"inner\" has no input",
    );
    attach(&mut editor, &[], pull(Param::input("secret")));
    assert_eq!(rendered(&editor, PULL_SECRET), ["inner/train=lake"]);
}

#[test]
fn a_reference_that_cannot_be_wired_is_refused() {
    for (task, name, reason) in [
        ("train", Param::input("nope"), "has no input \"nope\""),
        ("train", Param::output("nope", "name"), "has a task \"nope\""),
        ("train", Param::output("prepare", "nope"), "no output parameter \"nope\""),
        ("train", Param::output("clean", "name"), "would make a cycle"),
        ("prepare", Param::output("prepare", "name"), "would make a cycle"),
        (
            "prepare",
            Param::output("exit-handler-1/condition-2/for-loop-3/train", "name"),
            "does not leave its DAG",
        ),
        ("clean", Param::output("prepare", "name"), "also runs after a failure"),
        ("trian", Param::input("secret"), "no task that matches"),
    ] {
        assert_refuses(&mut nested(), &[task], pull(name), reason);
    }
}

#[test]
fn a_cycle_through_an_argument_is_explained() {
    let mut editor = pipeline(
        "a: {componentRef: {name: pod}},
    b: {componentRef: {name: twin}, inputs: {parameters: {x: {taskOutputParameter: {producerTask: a, outputParameterKey: name}}}}}",
        "",
    );
    assert_refuses(&mut editor, &["a"], pull(Param::output("b", "name")), "would make a cycle");
}

#[test]
fn a_default_that_the_setting_cannot_take_is_traced_to_its_input() {
    let config = Config::new().node_selector_json(Param::input("secret"));
    assert_refuses(
        &mut nested(),
        &["train"],
        config,
        "the input \"secret\" has this value by default",
    );
}
