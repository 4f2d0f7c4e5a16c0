//! Choosing tasks.

use kfpod_spec::select_tasks;
use serde_json::json;

use crate::support::{Options, *};

const PATHS: [&str; 4] = ["train", "loop[0]/train", "loop[1]/train", "loop[1]/if/score"];

#[test]
fn a_pattern_matches_a_path_a_dag_or_else_a_name() {
    for (pattern, expected) in [
        ("train", [true, false, false, false]),
        ("*train", [true, true, true, false]),
        ("loop/train", [false, true, true, false]),
        ("loop[1]", [false, false, true, true]),
        ("loop", [false, true, true, true]),
        ("sc?re", [false, false, false, true]),
    ] {
        assert_eq!(select_tasks(&[pattern], &PATHS).unwrap(), expected, "{pattern}");
    }
}

#[test]
fn a_pattern_that_matches_nothing_gets_a_suggestion() {
    for (pattern, meant) in
        [("trian", "train"), ("scoer", "score"), ("loop[0]/trian", "loop[0]/train")]
    {
        let message = select_tasks(&[pattern], &PATHS).unwrap_err();
        assert!(message.ends_with(&format!("did you mean {meant:?}?")), "{message}");
    }
}

fn choosing(task: &str) -> Options {
    let mut options = Options::default();
    options.selection.tasks = vec![task.to_owned()];
    options
}

#[test]
fn another_tasks_fault_does_not_stop_a_chosen_one() {
    let spec = Spec::new(json!({}), json!({"a": echo(input("gone")), "ab": echo(constant(1))}));
    assert_eq!(spec.try_render(&[], &choosing("ab")).unwrap().pods.len(), 1);
    assert!(spec.try_render(&[], &choosing("a")).is_err());
}

#[test]
fn choosing_a_branch_that_does_not_run_is_an_error() {
    let spec = Spec::new(json!({}), json!({"a": when("1 == 2", echo(constant(1)))}));
    assert!(spec.try_render(&[], &choosing("a")).unwrap_err().to_string().contains("rule out"));
}
