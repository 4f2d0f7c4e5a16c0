//! Values on their way through inner pipelines, loops and conditions.

use kfpod_pipeline::Violation;
use kfpod_pipeline::violation::Ineffective;
use serde_json::{Value, json};

use crate::support::*;

fn from(task: &str) -> Value {
    json!({"producerSubtask": task, "outputParameterKey": "out"})
}

/// Gives a DAG the output `out`.
fn returning(spec: Spec, component: &str, declared: &str, source: Value) -> Spec {
    let at = |field| format!("components.{component}.{field}.parameters.out");
    spec.set(&at("outputDefinitions"), typed(declared)).set(&at("dag.outputs"), source)
}

#[test]
fn an_inner_pipeline_has_its_own_defaults_and_outputs() {
    let tasks = json!({
        "one": call("inner", json!({})),
        "two": call("inner", json!({"x": input("x")})),
        "use": echo(output("two", "out")),
    });
    let inner = dag(json!({"x": {"defaultValue": "inner"}}), json!({"a": echo(input("x"))}));
    let spec =
        Spec::new(json!({"x": {"defaultValue": "outer"}}), tasks).set("components.inner", inner);
    let spec = returning(spec, "inner", "STRING", json!({"valueFromParameter": from("a")}));
    assert_eq!(spec.runs(&["two/a.out=v"]), ["one/a=inner", "two/a=outer", "use=v"]);
    assert_eq!(unresolved(&spec.pod(&[])), "output two/a.out");
}

#[test]
fn none_leaves_a_setting_out_at_any_depth() {
    let forward = |to| json!({"t": call(to, json!({"x": input("x")}))});
    let spec = Spec::new(json!({"x": {"isOptional": true}}), forward("outer"))
        .set("components.outer", dag(json!({"x": typed("STRING")}), forward("inner")))
        .set("components.inner", dag(json!({"x": typed("STRING")}), forward("echo")))
        .config(json!({"imagePullSecret": [{"secretNameParameter": input("x")}]}));
    assert_eq!(spec.runs(&[]), ["t/t/t"]);
    assert_eq!(spec.pod(&[])["spec"].get("imagePullSecrets"), None);
    assert_eq!(spec.pod(&["x=key"])["spec"]["imagePullSecrets"], json!([{"name": "key"}]));
}

#[test]
fn an_exit_task_gets_a_stand_in_for_the_status() {
    let status = json!({"taskFinalStatus": {"producerTask": "work"}});
    let exit = with(echo(status), "dependentTasks", json!(["work"]));
    let exit = with(exit, "triggerPolicy", json!({"strategy": "ALL_UPSTREAM_TASKS_COMPLETED"}));
    let spec = Spec::new(json!({}), json!({"exit": exit, "work": echo(constant(1))}));
    assert_eq!(spec.runs(&[])[0], "work=1");
    assert!(unresolved(&spec.pod(&[])).is_string());
}

#[test]
fn a_loop_gives_a_pod_for_each_known_item() {
    let spec = looping(input("item"));
    assert_eq!(spec.runs(&[r#"items=["p", 2]"#]), ["loop[0]/a=p", "loop[1]/a=2"]);
    assert_eq!(spec.runs(&["items=[]"]), [""; 0]);
    assert_eq!(spec.runs(&[]), ["loop[*]/a=unresolved-item"]);
    assert_eq!(unresolved(&spec.pod(&[])), "input items");
}

#[test]
fn a_loop_runs_over_json_text() {
    let over = |raw| {
        looping(input("item"))
            .set("root.dag.tasks.loop.parameterIterator.items", json!({"raw": raw}))
    };
    assert_eq!(over("[5]").runs(&[]), ["loop[0]/a=5"]);
    over("5").assert_refuses(&[], "expected a list to loop over");
}

#[test]
fn a_selector_picks_a_field_of_the_item() {
    let selector = json!(r#"parseJson(string_value)["gpu"]"#);
    let spec = looping(with(input("item"), "parameterExpressionSelector", selector));
    assert_eq!(spec.runs(&[r#"items=[{"gpu": "a100"}]"#]), ["loop[0]/a=a100"]);
    spec.assert_refuses(&[r#"items=[{"cpu": 1}]"#], "gpu");
}

#[test]
fn a_loop_collects_its_iterations_outputs() {
    let spec = looping(input("item")).set("root.dag.tasks.use", echo(output("loop", "out")));
    let spec = returning(spec, "body", "LIST", json!({"valueFromParameter": from("a")}));
    assert_eq!(
        spec.runs(&["items=[1,2]", "loop/a.out=p", "loop[1]/a.out=q"])[2],
        r#"use=["p","q"]"#
    );
    assert_eq!(unresolved(&spec.pod(&["items=[1,2]", "loop[0]/a.out=p"])), "output loop.out");
}

#[test]
fn one_of_is_the_output_of_the_branch_that_runs() {
    let branch = |test| when(&format!("inputs.parameter_values['x'] {test} 'l'"), echo(input("x")));
    let tasks =
        json!({"pick": call("pick", json!({"x": input("x")})), "use": echo(output("pick", "out"))});
    let pick = dag(json!({"x": {}}), json!({"l": branch("=="), "r": branch("!=")}));
    let spec = Spec::new(json!({"x": {}}), tasks).set("components.pick", pick);
    let one_of = json!({"valueFromOneof": {"parameterSelectors": [from("l"), from("r")]}});
    let spec = returning(spec, "pick", "STRING", one_of);
    assert_eq!(spec.runs(&["pick/l.out=1", "pick/r.out=2", "x=r"]), ["pick/r=r", "use=2"]);
    assert_eq!(spec.runs(&["pick/l.out=1", "pick/r.out=2"])[2], "use=unresolved-one-of");
}

fn conditional(condition: &str) -> Spec {
    let condition = ["n", "s", "open"].iter().fold(condition.to_owned(), |text, name| {
        text.replace(&format!("${name}"), &format!("inputs.parameter_values['{name}']"))
    });
    let task =
        call("echo", json!({"n": constant(3), "s": constant("a && b"), "open": input("open")}));
    Spec::new(json!({"open": {}}), json!({"a": when(&condition, task)}))
}

#[test]
fn conditions_have_three_truth_values() {
    for (condition, truth) in [
        ("int($n) == 3", Some(true)),
        ("$n >= 3.5", Some(false)),
        ("$n > -1", Some(true)),
        ("$s == 'a && b'", Some(true)),
        ("!($n < 4) && $s != ''", Some(false)),
        ("$open == 1", None),
        ("$open == 1 && $n == 3", None),
        ("$open == 1 && $n == 4", Some(false)),
        ("$n == 4 && $open == 1", Some(false)),
        ("$open == 1 || $n == 3", Some(true)),
        ("$open == 1 || $n == 4", None),
    ] {
        // Only an undecided condition is rendered both as it is and negated.
        let runs = |condition: &str| !conditional(condition).runs(&[]).is_empty();
        let expected = (truth != Some(false), truth != Some(true));
        assert_eq!((runs(condition), runs(&format!("!({condition})"))), expected, "{condition}");
    }
}

#[test]
fn an_unreadable_condition_is_rendered_with_a_warning() {
    let rendering = conditional("size($s) > 1").render(&[]);
    assert_eq!(rendering.pods.len(), 1);
    assert!(matches!(
        rendering.problems[0].violation,
        Violation::Ineffective(Ineffective::UnreadCondition(_))
    ));
}

#[test]
fn what_can_never_resolve_is_an_error() {
    for (x, message) in [
        (input("gone"), "no input \"gone\""),
        (output("gone", "out"), "no task \"gone\""),
        (output("b", "gone"), "no output \"gone\""),
        (constant("{{channel:task=;name=x;type=String;}}"), "channel"),
    ] {
        Spec::new(json!({}), json!({"a": echo(x), "b": echo(constant(1))}))
            .assert_refuses(&[], message);
    }
}

#[test]
fn a_broken_reference_is_reported_once() {
    let spec = Spec::new(json!({}), json!({"a": echo(input("gone"))}));
    assert_eq!(
        crate::support::lines(&spec.try_render(&[], &Default::default()).unwrap_err())
            .lines()
            .count(),
        1
    );
}
