//! `kfpod diagnose` on saved objects.

use serde_json::{Value, json};

use crate::support::Sandbox;

fn workflow(name: &str, phase: &str) -> Value {
    let node = json!({
        "name": format!("{name}.root.train.executor"), "type": "Pod", "phase": phase,
        "templateName": "system-container-impl", "message": "main: Error (exit code 1)",
    });
    json!({
        "kind": "Workflow",
        "metadata": {"name": name, "labels": {"pipeline/runid": format!("id-of-{name}")}},
        "status": {"phase": phase, "nodes": {"node-1": node}},
    })
}

fn two_runs(log: &str) -> Sandbox {
    let list = json!({"kind": "List", "items": [workflow("bad", "Failed"), workflow("good", "Succeeded")]});
    Sandbox::new()
        .file("runs/objects.json", list.to_string())
        .file("runs/bad-system-container-impl-1.log", log)
}

#[test]
fn the_exit_status_says_whether_there_is_a_cause() {
    let sandbox = two_runs("no rows\n");
    assert_eq!(sandbox.run("diagnose runs --run id-of-good").text(), "The run good succeeded\n");
    assert_eq!(sandbox.run("diagnose runs/objects.json --run bad").status, 1);
    sandbox
        .run("diagnose runs")
        .assert_refuses(2, "holds the runs bad and good; choose one with --run");
    sandbox.run("diagnose runs --run other").assert_refuses(2, "has no run \"other\"");
    sandbox.run("diagnose missing.json").assert_refuses(2, "missing.json");
    sandbox.pipe("diagnose -", "kind: Pod").assert_refuses(2, "holds no Workflow");
}

#[test]
fn a_saved_folder_gives_the_same_answer_from_the_end_of_a_long_log() {
    let sandbox =
        two_runs(&("early line\n".repeat(100_000) + "\x1b[2Jno rows\n::error::planted\n"));
    let first = sandbox.run("diagnose runs --run bad --save ticket");
    let text = String::from_utf8(first.stdout).unwrap();
    assert!(text.contains("seen: \\u{1b}[2Jno rows\n   seen: ::error::planted\n"), "{text}");
    assert_eq!(sandbox.run("diagnose ticket").stdout, text.as_bytes());
    let log = std::fs::metadata(sandbox.path_of("ticket/bad-system-container-impl-1.log")).unwrap();
    assert_eq!(log.len(), 256 << 10);
    sandbox.run("diagnose runs --run bad --save ticket").assert_refuses(2, "is not empty");
}

#[test]
fn the_clusters_nodes_say_why_none_takes_the_pod() {
    let pod = json!({
        "kind": "Pod",
        "metadata": {
            "name": "p",
            "labels": {"workflows.argoproj.io/workflow": "w"},
            "annotations": {"workflows.argoproj.io/node-name": "w.root.train.executor"},
        },
        "spec": {"nodeSelector": {"gpu": "a10O"}, "containers": [{"name": "main"}]},
        "status": {"phase": "Pending", "conditions": [{"type": "PodScheduled", "status": "False", "reason": "Unschedulable", "message": "0/1"}]},
    });
    let node = json!({"kind": "Node", "metadata": {"name": "n1", "labels": {"gpu": "a100"}}, "status": {"allocatable": {"pods": "9"}}});
    let list = json!({"items": [workflow("w", "Pending"), pod, node]});
    let sandbox = Sandbox::new().file("run.json", list.to_string());
    for arguments in ["diagnose run.json --save ticket", "diagnose ticket"] {
        let text = String::from_utf8(sandbox.run(arguments).stdout).unwrap();
        assert!(text.contains("gpu=a10O matches no node; nodes have a100"), "{text}");
    }
}

#[test]
#[ignore = "needs the KFP SDK: `make test-python` runs it"]
fn a_traceback_ends_on_the_authors_line_unless_the_code_has_changed() {
    let flow = "from kfp import dsl\n\n@dsl.component(\n    base_image='python:3.12',\n)\ndef train():\n    rows = 0\n    print(1 / rows)\n\n@dsl.pipeline\ndef flow():\n    train()\n";
    let log = "Traceback (most recent call last):\n  File \"/tmp/a/ephemeral_component.py\", line 9, in train\n    print(1 / rows)\nZeroDivisionError: division by zero\n";
    for (flow, line) in [(flow.to_owned(), 8), (flow.replace("1 / rows", "rows"), 12)] {
        let outcome = two_runs(log)
            .file("flow.py", flow)
            .run("diagnose runs --run bad --pipeline flow.py --format json");
        let answer: Value = serde_json::from_slice(&outcome.stdout).unwrap();
        assert_eq!(
            (&answer["causes"][0]["file"], &answer["causes"][0]["line"]),
            (&json!("flow.py"), &json!(line))
        );
    }
}

#[test]
fn without_the_sdk_a_traceback_is_found_in_the_text_if_one_line_has_its_code() {
    let log = "Traceback (most recent call last):\n  File \"/tmp/a/ephemeral_component.py\", line 9, in train\n    print(1 / rows)\nZeroDivisionError: division by zero\n";
    let raises = "    print(1 / rows)\n";
    let once = format!("def train(\n    rows,\n):\n{raises}def other():\n{raises}");
    for (flow, line) in [(once, json!(4)), (format!("def train():\n{raises}{raises}"), json!(null))]
    {
        let sandbox = two_runs(log).file("flow.py", flow);
        let output = std::process::Command::new(env!("CARGO_BIN_EXE_kfpod"))
            .args("diagnose runs --run bad --pipeline flow.py --format json".split(' '))
            .current_dir(sandbox.path_of("."))
            .env("KFPOD_PYTHON", "no-such-python")
            .output()
            .unwrap();
        let answer: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert_eq!((output.status.code(), &answer["causes"][0]["line"]), (Some(1), &line));
        let said = String::from_utf8(output.stderr).unwrap();
        assert!(said.starts_with("warning: flow.py: needs the KFP 2 SDK"), "{said}");
    }
    two_runs(log).run("diagnose runs --run bad --pipeline gone.py").assert_refuses(2, "gone.py");
}

#[test]
fn a_long_file_may_be_several_answers_of_kubectl() {
    let other = json!({"kind": "ConfigMap", "data": {"a": "x".repeat(5 << 20)}});
    let text = format!(
        "{}\n{}\n",
        json!({"kind": "List", "items": [other]}),
        workflow("good", "Succeeded")
    );
    assert_eq!(Sandbox::new().pipe("diagnose -", text).text(), "The run good succeeded\n");
}
