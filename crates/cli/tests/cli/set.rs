//! `kfpod set`.

use std::fs;
use std::process::Command;

use crate::support::Sandbox;

const PIPELINE: &str = "\
# Header
root: {dag: {tasks: {prepare: {componentRef: {name: a}}, train: {componentRef: {name: b}}}}}
components: {a: {executorLabel: a}, b: {executorLabel: b}}
deploymentSpec: {executors: {a: {container: {image: a}}, b: {container: {image: b}}}}
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        b:
          imagePullPolicy: Never
          imagePullSecret:
          - secretName: own
            secretNameParameter: {runtimeValue: {constant: own}}
";

const SECRET: &str =
    "imagePullSecret: [{secretNameParameter: {runtimeValue: {constant: registry}}}]";

fn sandbox(config: &str) -> Sandbox {
    Sandbox::new().file("p.yaml", PIPELINE).file("c.yaml", config)
}

#[test]
fn lists_the_changed_tasks_and_their_new_secrets() {
    let outcome = sandbox(SECRET).run("set p.yaml c.yaml");
    outcome.assert_warns("changed prepare; it gains the secret registry\n");
    outcome.assert_warns("changed train; it gains the secret registry\n");
    assert!(outcome.stdout.starts_with(b"# Header\n"));
    assert!(!sandbox(SECRET).run("set p.yaml c.yaml --task tr*").stderr.contains("prepare"));
}

#[test]
fn a_second_run_changes_nothing() {
    for options in ["", "--override", "--backend 2.4.0"] {
        let (sandbox, command) = (sandbox(SECRET), format!("set - c.yaml {options}"));
        let once = sandbox.pipe(&command, PIPELINE).stdout;
        let twice = sandbox.pipe(&command, &once);
        twice.assert_warns("no task changed");
        assert_eq!(twice.stdout, once);
    }
}

#[test]
fn an_own_value_stays_unless_overridden() {
    let sandbox = sandbox("imagePullPolicy: Always");
    let kept = sandbox.run("set p.yaml c.yaml --task train");
    kept.assert_warns("train keeps its own imagePullPolicy");
    assert_eq!(kept.stdout, PIPELINE.as_bytes());
    let replaced = sandbox.run("set p.yaml c.yaml --task train --override");
    assert_eq!(replaced.stdout, PIPELINE.replace("Never", "Always").as_bytes());
}

#[test]
fn a_backend_gets_only_the_spellings_that_it_reads() {
    let alone = sandbox("").run("set p.yaml --backend 2.4.0");
    alone.assert_warns("changed train: its settings are written in another form");
    let twin = "            secretNameParameter: {runtimeValue: {constant: own}}\n";
    assert_eq!(alone.stdout, PIPELINE.replace(twin, "").as_bytes());

    let text =
        String::from_utf8(sandbox(SECRET).run("set p.yaml c.yaml --backend 2.4.0").stdout).unwrap();
    assert!(text.contains("secretName: registry") && !text.contains("Parameter"), "{text}");
}

#[test]
fn a_setting_that_the_backend_lacks_is_refused() {
    let sandbox = sandbox("securityContext: {runAsUser: 1000}");
    sandbox
        .run("set p.yaml c.yaml --backend 2.15.0")
        .assert_refuses(1, "securityContext needs KFP 2.16");
    sandbox
        .run("set p.yaml --backend 2.0.0")
        .assert_refuses(1, "task train: cannot be written for KFP 2.0");
}

#[test]
fn wrong_input_prints_no_result() {
    sandbox("imagePullPolicy: Sometimes").run("set p.yaml c.yaml").assert_refuses(1, "c.yaml:1");
    sandbox(SECRET).run("set p.yaml c.yaml --task trian").assert_refuses(2, "no task that matches");
    sandbox(SECRET).run("set p.yaml").assert_refuses(2, "CONFIG");
    sandbox(SECRET).run("set - c.yaml --in-place").assert_refuses(2, "needs a file");
}

#[test]
fn in_place_writes_all_or_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("p.yaml");
    fs::write(&file, PIPELINE).unwrap();
    fs::write(folder.path().join("c.yaml"), SECRET).unwrap();
    let run = |options: &[&str]| {
        let mut command = Command::new(env!("CARGO_BIN_EXE_kfpod"));
        let output = command
            .current_dir(&folder)
            .args(["set", "p.yaml", "c.yaml", "--in-place"])
            .args(options)
            .output()
            .unwrap();
        assert!(output.stdout.is_empty());
        (output.status.code(), fs::read(&file).unwrap())
    };
    assert_eq!(run(&["--backend", "2.0.0"]), (Some(1), PIPELINE.into()));
    assert_eq!(run(&[]), (Some(0), sandbox(SECRET).run("set p.yaml c.yaml").stdout));
}

#[test]
fn a_key_that_would_be_lost_is_refused() {
    sandbox("imagePullPolicy: Always\nruntimeClassName: nvidia")
        .run("set p.yaml c.yaml")
        .assert_refuses(1, "error: c.yaml:2:1: runtimeClassName: unknown field");
}

#[test]
fn an_empty_config_is_told_unless_it_says_so() {
    sandbox("# Nothing yet\n").run("set p.yaml c.yaml").assert_warns("c.yaml: is empty");
    assert_eq!(sandbox("{}").run("set p.yaml c.yaml").stderr, "no task changed\n");
}

#[test]
fn a_secret_without_keys_is_added_once_and_stays() {
    let variable = |path| format!("fieldPathAsEnv: [{{name: A, fieldPath: metadata.{path}}}]");
    let sandbox = sandbox(&format!("secretAsEnv: [{{secretName: lake}}]\n{}", variable("name")))
        .file("other.yaml", variable("uid"));
    let once = sandbox.run("set p.yaml c.yaml --task train").stdout;
    for config in ["c.yaml", "other.yaml --override"] {
        let twice = sandbox.pipe(&format!("set - {config} --task train"), &once).stdout;
        assert_eq!(String::from_utf8(twice).unwrap().matches("secretName: lake").count(), 1);
    }
}

#[cfg(unix)]
#[test]
fn in_place_waits_for_a_lock_and_then_reads_the_file_that_took_its_place() {
    use std::io::{BufRead, BufReader};

    let folder = tempfile::tempdir().unwrap();
    let [file, next] = ["p.yaml", "next.yaml"].map(|name| folder.path().join(name));
    fs::write(&file, PIPELINE).unwrap();
    fs::write(folder.path().join("c.yaml"), SECRET).unwrap();
    let lock = fs::File::open(&file).unwrap();
    lock.lock().unwrap();
    let mut run = Command::new(env!("CARGO_BIN_EXE_kfpod"))
        .current_dir(&folder)
        .args(["set", "p.yaml", "c.yaml", "--in-place"])
        .stderr(std::process::Stdio::piped())
        .spawn()
        .unwrap();
    let first = BufReader::new(run.stderr.take().unwrap()).lines().next().unwrap().unwrap();
    fs::write(&next, PIPELINE.replace("Never", "Always")).unwrap();
    fs::rename(next, &file).unwrap();
    drop(lock);
    assert!(run.wait().unwrap().success());
    assert!(first.contains("waiting for another process"), "{first}");
    let text = fs::read_to_string(file).unwrap();
    assert!(text.contains("Always") && text.contains("registry"), "{text}");
}
