//! The peak of a resource over tasks that can run at one time.

use kfpod_pipeline::{Arguments, Needs, Pipeline, Site};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

/// `cpu-N` requests N CPUs, and has the output `out`. The pipeline's input `list` has no value.
fn needs(tasks: Value, dags: Value) -> Needs {
    let mut spec = json!({"root": {"dag": {"tasks": tasks}, "inputDefinitions": {"parameters": {"list": {"parameterType": "LIST"}}}}});
    for cpu in 0..10 {
        let name = format!("cpu-{cpu}");
        spec["components"][&name] =
            json!({"executorLabel": name, "outputDefinitions": {"parameters": {"out": {}}}});
        spec["deploymentSpec"]["executors"][&name] = json!({"container": {"image": "a", "resources": {"resourceCpuLimit": cpu.to_string()}}});
    }
    for (name, tasks) in dags.as_object().unwrap() {
        spec["components"][name] = json!({"dag": {"tasks": tasks}, "inputDefinitions": {"parameters": {"x": {"isOptional": true}}}});
    }
    let pipeline = Pipeline::read(spec.to_string().as_bytes()).unwrap();
    pipeline.compose(&Arguments::default(), Site::default()).unwrap().needs().unwrap()
}

fn cpu(needs: &Needs) -> usize {
    needs.peaks.get("cpu").map_or(0, |peak| peak.amount.parse().unwrap())
}

fn call(component: impl ToString, after: &[&str]) -> Value {
    json!({"componentRef": {"name": component.to_string()}, "dependentTasks": after})
}

/// `test` compares `X`, which is the output of `producer`.
fn when(mut task: Value, producer: &str, test: &str) -> Value {
    task["inputs"]["parameters"]["x"] =
        json!({"taskOutputParameter": {"producerTask": producer, "outputParameterKey": "out"}});
    task["triggerPolicy"]["condition"] = test.replace('X', "inputs.parameter_values['x']").into();
    task
}

fn each(items: Value, limit: usize) -> Needs {
    let mut task = call("body", &[]);
    task["inputs"]["parameters"]["list"] = json!({"componentInputParameter": "list"});
    task["parameterIterator"] = json!({"itemInput": "x", "items": items});
    task["iteratorPolicy"]["parallelismLimit"] = limit.into();
    needs(
        json!({"loop": task}),
        json!({"body": {"a": call("cpu-1", &[]), "b": call("cpu-3", &["a"])}}),
    )
}

#[test]
fn a_loop_counts_as_many_iterations_as_can_run_at_once() {
    let known = || json!({"raw": "[1, 2, 3, 4]"});
    assert_eq!([0, 1, 2, 9].map(|limit| cpu(&each(known(), limit))), [12, 3, 6, 12]);
    assert_eq!(each(known(), 2).peaks["cpu"].tasks, ["loop[0]/b", "loop[1]/b"]);
    assert_eq!(cpu(&each(json!({"raw": "[]"}), 0)), 0);
}

#[test]
fn a_loop_over_unknown_items_is_listed_as_unknown() {
    for (limit, expected, counted) in [(0, 3, "counts one"), (5, 15, "counts its limit of 5")] {
        let needs = each(json!({"inputParameter": "list"}), limit);
        assert_eq!((cpu(&needs), needs.unknown.len()), (expected, 1));
        assert!(needs.unknown.first().unwrap().contains(counted));
    }
}

#[test]
fn branches_exclude_each_other_across_dags() {
    let mut inner = call("cpu-4", &[]);
    inner["inputs"]["parameters"]["x"] = json!({"componentInputParameter": "x"});
    inner["triggerPolicy"]["condition"] = "inputs.parameter_values['x'] == 'tails'".into();
    let mut group = when(call("group", &[]), "flip", "");
    group["triggerPolicy"] = json!({});
    let tasks = json!({"flip": call("cpu-0", &[]), "heads": when(call("cpu-5", &[]), "flip", "X == 'heads'"), "end": call("cpu-1", &["heads"]), "group": group});
    assert_eq!(
        cpu(&needs(tasks, json!({"group": {"tails": inner, "always": call("cpu-2", &[])}}))),
        7
    );
}

#[test]
fn many_independent_choices_are_exact() {
    let mut tasks = json!({"start": call("cpu-0", &[])});
    for index in 0..100 {
        let flip = format!("flip-{index}");
        tasks[&flip] = call("cpu-0", &["start"]);
        tasks[format!("a-{index}")] = when(call("cpu-2", &[]), &flip, "X == 'a'");
        tasks[format!("b-{index}")] = when(call("cpu-3", &[]), &flip, "!(X == 'a')");
    }
    let needs = needs(tasks, json!({}));
    assert_eq!((cpu(&needs), needs.unknown.len()), (300, 0));
}

type Test = (&'static str, fn(i32) -> bool);
const TESTS: [Test; 6] = [
    ("", |_| true),
    ("", |_| true),
    ("int(X) == 1", |x| x == 1),
    ("!(int(X) == 1)", |x| x != 1),
    ("int(X) > 1", |x| x > 1),
    ("int(X) <= 2 && int(X) != 1", |x| x <= 2 && x != 1),
];

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, rng_seed: RngSeed::Fixed(17), failure_persistence: None, ..Default::default() })]

    /// Each task has a weight, a set of earlier tasks as bits, a test, and one of two values that it tests.
    #[test]
    fn the_peak_is_that_of_trying_every_set_of_tasks(nodes in vec((0..10_usize, any::<(u8, u8)>(), 0..TESTS.len(), 0..2_usize), 1..8)) {
        let (mut tasks, mut before) = (json!({"v0": call("cpu-0", &[]), "v1": call("cpu-0", &[])}), Vec::<usize>::new());
        for (index, &(weight, (a, b), test, variable)) in nodes.iter().enumerate() {
            let earlier: Vec<usize> = (0..index).filter(|other| (a & b) >> other & 1 == 1).collect();
            before.push(earlier.iter().fold(0, |all, &other| all | 1 << other | before[other]));
            let names: Vec<String> = earlier.iter().map(|other| format!("t{other}")).collect();
            let task = call(format!("cpu-{weight}"), &names.iter().map(String::as_str).collect::<Vec<_>>());
            tasks[format!("t{index}")] = when(task, &format!("v{variable}"), TESTS[test].0);
        }
        let weight_of = |set: usize, values: [i32; 2]| {
            let members = || nodes.iter().enumerate().filter(move |(index, _)| set >> index & 1 == 1);
            let can_run = members().all(|(index, node)| before[index] & set == 0 && TESTS[node.2].1(values[node.3]));
            if can_run { members().map(|(_, node)| node.0).sum() } else { 0 }
        };
        let best_of = |set| (0..16).map(|values| weight_of(set, [values / 4, values % 4])).max().unwrap();
        let needs = needs(tasks, json!({}));
        prop_assert_eq!(cpu(&needs), (0..1 << nodes.len()).map(best_of).max().unwrap());
        let chosen = needs.peaks.get("cpu").into_iter().flat_map(|peak| &peak.tasks);
        prop_assert_eq!(best_of(chosen.map(|task| 1 << task[1..].parse::<usize>().unwrap()).sum()), cpu(&needs));
    }
}
