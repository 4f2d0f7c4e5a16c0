//! Whole runs: retries, loops, stops, and what is read back or saved.

use std::io::Write;

use base64::Engine;
use kfpod_diagnose::{Diagnosis, Error, RunObjects, failed_pods};
use serde_json::{Value, json};

use crate::support::{FAILED, Run, ending, waiting};

fn iteration(index: usize) -> String {
    format!("root.for-loop-1.iteration-iterations({index}:{index}).iteration-item.fit.executor")
}

#[test]
fn only_the_last_attempt_counts() {
    let run = |phase, message| {
        Run::new("Running").node("root.a.executor(9)", "Error", "pod deleted").node(
            "root.a.executor(10)",
            phase,
            message,
        )
    };
    assert_eq!(run("Running", "").outline(), [""; 0]);
    assert_eq!(run("Succeeded", "").outline(), [""; 0]);
    run("Failed", FAILED).assert("component-error", "attempt 11");
}

#[test]
fn a_later_attempt_of_a_whole_dag_outdates_the_tasks_in_it() {
    let run = Run::new("Running").node("root(0).fit(0).b(0).executor(0)", "Error", "pod deleted");
    assert_eq!(run.outline(), ["evicted [fit/b]"]);
    let run = run.node("root(0).fit(1).a-driver(0)", "Running", "");
    assert_eq!(run.outline(), [""; 0]);
    let run = run.node("root(0).fit(0).c(0).executor(2)", "Error", "Pod \"p\" is invalid: spec");
    assert_eq!(run.outline(), ["refused [fit/c]"]);
}

#[test]
fn one_fault_is_one_cause_and_two_faults_are_two() {
    let lacks = |name| format!("CreateContainerConfigError: secret \"{name}\" not found");
    let run = Run::new("Running")
        .node(&iteration(10), "Pending", &lacks("b"))
        .node(&iteration(2), "Pending", &lacks("a"))
        .node(&iteration(3), "Failed", "OOMKilled (exit code 137)")
        .node("root.report.executor", "Pending", &lacks("a"))
        .node("root.upload.executor", "Pending", &lacks("c"));
    assert_eq!(
        run.outline(),
        [
            "missing-object [for-loop-1[2]/fit, for-loop-1[10]/fit, report]",
            "out-of-memory [for-loop-1[3]/fit]",
            "missing-object [upload]"
        ]
    );
}

#[test]
fn an_iteration_without_a_log_goes_with_the_others() {
    let run = Run::new("Failed")
        .node(&iteration(0), "Failed", FAILED)
        .node(&iteration(1), "Failed", FAILED)
        .log(&ending("", "failed to download input artifact"))
        .node("root.z.executor", "Failed", FAILED);
    assert_eq!(
        run.outline(),
        ["kfp-error [for-loop-1[0]/fit, for-loop-1[1]/fit]", "component-error [z]"]
    );
    assert_eq!(
        failed_pods(&run.objects()),
        [0, 2, 1].map(|number| format!("demo-system-container-impl-{number}"))
    );
}

#[test]
fn a_stopped_run_keeps_only_the_failures_from_before() {
    let mut run = Run::new("Failed")
        .node("root.a.executor", "Failed", "Step exceeded its deadline")
        .node("root.b.executor", "Failed", "main: Error (exit code 143)")
        .node("root.c.executor", "Failed", "main: OOMKilled (exit code 137)");
    run.workflow["spec"] = json!({"activeDeadlineSeconds": 0});
    assert_eq!(run.outline(), ["out-of-memory [c]", "terminated []"]);
    run.workflow["spec"] = json!({"activeDeadlineSeconds": 600});
    assert_eq!(run.outline(), ["out-of-memory [c]", "deadline [a, b]"]);
}

#[test]
fn compressed_and_offloaded_nodes_give_the_same_cause() {
    let mut run = Run::new("Running")
        .node("root.a.executor", "Pending", "")
        .pod(waiting("ErrImagePull", "denied"));
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), Default::default());
    gzip.write_all(run.workflow["status"]["nodes"].take().to_string().as_bytes()).unwrap();
    run.workflow["status"]["compressedNodes"] =
        base64::prelude::BASE64_STANDARD.encode(gzip.finish().unwrap()).into();
    assert_eq!(run.outline(), ["image [a]"]);

    run.workflow["status"]["compressedNodes"] = "AAAA".into();
    let damaged = RunObjects::new(serde_json::from_value(run.workflow.clone()).unwrap());
    assert!(matches!(damaged, Err(Error::CompressedNodes(_))));

    run.workflow["status"] = json!({"offloadNodeStatusVersion": "fnv:1"});
    assert_eq!(run.outline(), ["image [a]"]);
    run.others.clear();
    run.workflow["status"]["phase"] = "Failed".into();
    assert_eq!(run.outline(), ["unknown []"]);
}

/// Gives the Workflow a task `train`, with its specs where this release keeps them.
fn with_pipeline(mut run: Run, release: &str, container: Value, config: Value) -> Run {
    let task = json!({"taskInfo": {"name": "train"}, "componentRef": {"name": "comp-train"}});
    let mut argument = |name: &str, value: Value| {
        let reference = if release < "2.3" {
            run.workflow["metadata"]["annotations"][format!("pipelines.kubeflow.org/{name}")] =
                value.to_string().into();
            format!("annotations.pipelines.kubeflow.org/{name}")
        } else {
            let all = &mut run.workflow["spec"]["arguments"]["parameters"];
            let known = all.as_array().into_iter().flatten().cloned();
            *all = known.chain([json!({"name": name, "value": value.to_string()})]).collect();
            format!("parameters.{name}")
        };
        format!("{{{{workflow.{reference}}}}}")
    };
    let of_root = json!([{"name": "component", "value": argument("components-root", json!({"dag": {"tasks": {"train": task}}}))}]);
    let of_task = json!([
        {"name": "task", "value": task.to_string()},
        {"name": "component", "value": argument("components-1", json!({"executorLabel": "exec-other"}))},
        {"name": "container", "value": argument("implementations-1", container)},
        {"name": "kubernetes-config", "value": argument("kubernetes-comp-train", config)},
    ]);
    run.workflow["spec"]["templates"] = json!([
        {"name": "system-dag-driver", "container": {"image": format!("example.com/kfp-driver:{release}")}},
        {"name": "root", "dag": {"tasks": [{"name": "train-driver", "arguments": {"parameters": of_task}}]}},
        {"name": "entrypoint", "dag": {"tasks": [{"name": "root-driver", "arguments": {"parameters": of_root}}]}},
    ]);
    run
}

#[test]
fn check_names_the_rule_from_the_pipeline_in_each_releases_workflow() {
    for release in ["2.0.5", "2.15.0"] {
        let cause = |phase, message| {
            let config =
                json!({"secretAsVolume": [{"secretName": "db.creds", "mountPath": "/creds"}]});
            let run = Run::new("Failed").node("root.train.executor", phase, message);
            with_pipeline(run, release, json!({"image": "trainer", "command": ["train"]}), config)
                .cause()
        };
        let refused = cause(
            "Error",
            r#"Pod "p" is invalid: spec.volumes[0].name: Invalid value: "db.creds""#,
        );
        assert_eq!(refused.rule.as_deref(), Some("invalid-volume-name"), "{release}");
        assert_eq!(cause("Failed", FAILED).rule, None);
    }
}

#[test]
fn a_components_rule_explains_only_the_failure_that_it_foresees() {
    let source = "def train(n: int) -> int:\n    print('é\\n', token=n.secret)\n    if n: import yaml\n    if n > 1: return LIMIT + 1 / n\n";
    let install = "python3 -m pip install 'kfp==2.15.0' '--no-deps' && python3 -m pip install 'six' && \"$0\" \"$@\"\n";
    let container = json!({
        "image": "python:3.12",
        "command": ["sh", "-c", install, "sh", "-ec", "ephemeral_component.py", source],
        "args": ["--function_to_execute", "train"],
    });
    let raises = |line, exception| {
        let frame = format!("  File \"/tmp/ephemeral_component.py\", line {line}, in train");
        let output = format!("Traceback (most recent call last):\n{frame}\n{exception}\n");
        ending(&output, "failed to execute component: exit status 1")
    };
    for (log, rule) in [
        (
            raises(3, "ModuleNotFoundError: No module named 'yaml'"),
            Some("component-missing-module"),
        ),
        (raises(4, "NameError: name 'LIMIT' is not defined"), Some("component-undefined-name")),
        (raises(4, "ZeroDivisionError: division by zero"), None),
        (raises(2, "NameError: name 'other' is not defined"), None),
        (ending("", "failed to read output parameter name=\"Output\""), Some("component-output")),
    ] {
        let run = Run::new("Failed").node("root.train.executor", "Failed", FAILED).log(&log);
        let cause = with_pipeline(run, "2.15.0", container.clone(), json!({})).cause();
        assert_eq!(cause.rule.as_deref(), rule, "{log}");
    }
}

#[test]
fn the_release_comes_from_a_rebuilt_image_too() {
    let run = with_pipeline(Run::new("Running"), "2.5.0-8f2a1c7", json!({}), json!({}));
    assert_eq!(Diagnosis::of(&run.objects()).run.backend.as_deref(), Some("2.5.0"));
}

#[test]
fn the_argo_name_of_each_task_of_a_run_leads_back_to_it() {
    let pipeline = kfpod_pipeline::Pipeline::read(
        b"
root: {dag: {tasks: {for-loop-1: {componentRef: {name: body}, parameterIterator: {items: {raw: '[1, 2]'}, itemInput: n}}}}}
components:
  step: {executorLabel: step}
  body:
    inputDefinitions: {parameters: {n: {parameterType: NUMBER_INTEGER}}}
    dag:
      tasks:
        a: {componentRef: {name: step}}
        b: {componentRef: {name: step}, dependentTasks: [a], triggerPolicy: {strategy: ALL_UPSTREAM_TASKS_COMPLETED}}
deploymentSpec: {executors: {step: {container: {image: trainer}}}}
",
    );
    let run = pipeline.unwrap().compose(&Default::default(), Default::default()).unwrap();
    let tasks = Vec::from_iter(run.nodes().filter(|node| node.kind() == kfpod_spec::TaskKind::Pod));
    assert_eq!(tasks.len(), 4);
    for task in tasks {
        let name = format!("{}.executor", task.argo_name());
        let cause = Run::new("Failed").node(&name, "Failed", FAILED).cause();
        assert_eq!(cause.tasks, [task.path().clone()], "{name}");
    }
}

#[test]
fn a_secret_is_masked_as_code_commands_and_logs_write_it() {
    for (text, masked) in [
        ("API_KEY = 'a&b c;d-123'", "API_KEY = '********'"),
        (r#"env["DB_PASSWORD"] = "p(ssw0rd!""#, r#"env["DB_PASSWORD"] = "********""#),
        (r#"\"clientSecret\":\"k-123456\","#, r#"\"clientSecret\":\"********\","#),
        ("login --password k-123456 -v", "login --password ******** -v"),
        ("given hunter-22", "given ********"),
        ("unexpected token: newline", "unexpected token: newline"),
        ("token = read_token()", "token = read_token()"),
    ] {
        let run = Run::new("Failed").node("root.train.executor", "Failed", FAILED).log(text);
        let container = json!({"image": "trainer", "args": ["--db-password", "hunter-22"]});
        assert_eq!(with_pipeline(run, "2.15.0", container, json!({})).cause().evidence, [masked]);
    }
}

#[test]
fn what_is_saved_has_no_secret_and_gives_the_same_answer() {
    let token = format!("ghp_{}", "aB3dE".repeat(8));
    let output = format!(
        "login with hunter2&more and {token}\nAuthorization: Bearer opaque-12345\nGET /?api_key=k-123456&page=2\n"
    );
    let run = Run::new("Failed")
        .node("root.train.executor", "Failed", FAILED)
        .pod(json!({"phase": "Failed"}))
        .log(&ending(&output, "failed to execute component: exit status 2"));
    let container =
        json!({"image": "trainer", "env": [{"name": "DB_PASSWORD", "value": "hunter2&more"}]});
    let mut run = with_pipeline(run, "2.15.0", container, json!({})).objects();
    run.unread.push("no events".into());

    let (list, logs) = run.to_saved();
    let everything = format!("{list} {logs:?} {}", Diagnosis::of(&run));
    for secret in ["hunter2", "aB3dE", "opaque-12345", "k-123456", "a-variables-value"] {
        assert!(!everything.contains(secret), "{secret} in {everything}");
    }
    assert!(everything.contains("page=2"));
    let mut again =
        RunObjects::select(serde_json::from_value(list["items"].clone()).unwrap(), None).unwrap();
    again.logs.extend(logs.into_iter().map(|(pod, log)| (pod.to_owned(), log)));
    assert_eq!(Diagnosis::of(&again), Diagnosis::of(&run));
}

#[test]
fn the_page_shows_a_log_as_text_and_no_secret() {
    let run = Run::new("Failed").node("root.train.executor", "Failed", FAILED).log("<img src=x>\n");
    let container = json!({"image": "trainer", "env": [{"name": "DB_PASSWORD", "value": "abc12"}]});
    let run = with_pipeline(run, "2.15.0", container, json!({})).objects();
    let page = Diagnosis::of(&run).html(&run).unwrap();
    assert!(page.contains("&lt;img src=x&gt;") && !page.contains("<img src=x"));
    assert!(page.contains("DB_PASSWORD") && !page.contains("abc12"));
}
