//! What the end of a log says.

use crate::support::{FAILED, Run, ending};

const STATUS_1: &str = "failed to execute component: exit status 1";

fn task(log: &str) -> Run {
    Run::new("Failed").node("root.train.executor", "Failed", FAILED).log(log)
}

#[test]
fn the_last_traceback_counts_and_ends_in_the_components_frame() {
    let output = r#"[KFP Executor 2026 INFO]: starting
Traceback (most recent call last):
  File "/tmp/x/ephemeral_component.py", line 8, in train
    first()
KeyError: 'a'

During handling of the above exception, another exception occurred:

Traceback (most recent call last):
  File "/lib/kfp/dsl/executor_main.py", line 1, in executor_main
  File "/tmp/x/ephemeral_component.py", line 10, in train
    json.loads(text)
  File "/lib/json/decoder.py", line 3, in decode
    raise
json.decoder.JSONDecodeError: Expecting value
ERROR rate: 0.1
"#;
    let cause = task(&ending(output, STATUS_1)).cause();
    assert_eq!(cause.message, "the component raised json.decoder.JSONDecodeError: Expecting value");
    assert_eq!(cause.evidence, ["in train: json.loads(text)"]);
}

#[test]
fn a_message_that_starts_on_the_next_line_is_kept() {
    let output = "Traceback (most recent call last):\nImportError: \nAutoModel needs torch\n";
    task(&ending(output, STATUS_1)).assert("component-error", "ImportError: AutoModel needs torch");
}

#[test]
fn a_traceback_that_the_component_caught_is_not_blamed() {
    let output = "[KFP Executor]\nTraceback (most recent call last):\n  File \"a.py\", line 1\nOSError: retrying\ngiving up";
    let cause = task(&ending(output, STATUS_1)).cause();
    assert_eq!(cause.message, "the command ended with exit status 1");
    assert_eq!(cause.evidence.last().unwrap(), "giving up");
}

#[test]
fn the_launchers_last_line_tells_its_own_faults_from_the_commands() {
    for (output, error, kind, words) in [
        (
            "ERROR: No matching distribution found for nump\n",
            STATUS_1,
            "component-error",
            "pip could not install",
        ),
        (
            "",
            r#"failed to read output parameter name="n": no such file"#,
            "component-error",
            "name=\"n\"",
        ),
        (
            "",
            "failed to execute component: signal: segmentation fault",
            "component-error",
            "segmentation fault",
        ),
        ("", "failed to execute component: signal: killed", "unknown", "signal: killed"),
        ("", "fork/exec /bin/sh: exec format error", "image", "trainer:7"),
        (
            "",
            "failed to upload output artifact: denied\n\tstatus code: 403",
            "kfp-error",
            "denied status code: 403",
        ),
    ] {
        task(&ending(output, error)).assert(kind, words);
    }
    task("epoch 1\n").assert("component-error", "epoch 1");
    Run::new("Failed")
        .node("root.a.executor", "Failed", "main: Error (exit code 137)")
        .log("epoch 1\n")
        .assert("unknown", "137");
}

#[test]
fn a_drivers_error_says_that_it_is_the_drivers() {
    let driver = |log: &str| Run::new("Failed").node("root.a-driver", "Failed", FAILED).log(log);
    driver(&ending("", "KFP driver: driver.Container(x=1) failed: no input"))
        .assert("kfp-error", "in KFP's driver, no input");
    driver("panic: bad size\n\ngoroutine 1 [running]:\n").assert("kfp-error", "panic: bad size");
}
