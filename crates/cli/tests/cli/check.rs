//! `kfpod check` and `kfpod explain`.

use std::process::Command;

use serde_json::Value;

use crate::support::Sandbox;

const FAULTY: &str = include_str!("../../../../examples/faulty/pipeline.yaml");
const CLEAN: &str = include_str!("../../../../examples/train/pipeline.yaml");

fn sandbox() -> Sandbox {
    let lossy = CLEAN.replace("imagePullPolicy: Always", "podAffinity: [{topologyKey: zone}]");
    Sandbox::new()
        .file("kfpod.toml", "backend = '2.18.0'")
        .file("clean.yaml", CLEAN)
        .file("faulty.yaml", FAULTY)
        .file("sub/lossy.yml", lossy)
        .file("sub/service.yaml", "kind: Service")
        .file(".hidden/faulty.yaml", FAULTY)
}

/// Asserts the exit status, and `FILE SEVERITY` of each finding.
#[track_caller]
fn assert_finds(arguments: &str, status: i32, expected: &[&str]) {
    let outcome = sandbox().run(&format!("check --format json {arguments}"));
    let report: Value = serde_json::from_slice(&outcome.stdout).unwrap();
    let describe =
        |found: &Value| format!("{} {}", found["file"], found["severity"]).replace('"', "");
    let found: Vec<_> = report["findings"].as_array().unwrap().iter().map(describe).collect();
    assert_eq!(found, expected);
    assert_eq!(outcome.status, status, "{}", outcome.stderr);
}

#[test]
fn only_an_error_fails_the_run() {
    assert_eq!(
        sandbox().run("check clean.yaml").text(),
        "Checked 1 pipeline: 0 errors, 0 warnings, 0 notes (KFP 2.18.0).\n"
    );
    assert_finds("sub/lossy.yml", 0, &["sub/lossy.yml warning"]);
    assert_finds("faulty.yaml", 1, &["faulty.yaml error"]);
}

#[test]
fn a_folder_is_searched_without_its_hidden_and_other_files() {
    assert_finds(".", 1, &["faulty.yaml error", "sub/lossy.yml warning"]);
}

#[test]
fn a_file_that_is_reached_twice_is_checked_once() {
    assert_finds(". ./faulty.yaml faulty.yaml", 1, &["faulty.yaml error", "sub/lossy.yml warning"]);
}

#[test]
fn rules_can_be_allowed_and_denied() {
    assert_finds(". --allow invalid-volume-name", 0, &["sub/lossy.yml warning"]);
    assert_finds("sub --deny ignored-setting", 1, &["sub/lossy.yml error"]);
    assert_finds("sub --deny-warnings", 1, &["sub/lossy.yml error"]);
    assert_finds("sub --deny-warnings --allow ignored-setting", 0, &[]);
    sandbox().run("check . --allow ignored-key --deny ignored-key").assert_refuses(2, "choose one");
    sandbox().run("check . --allow nonsense").assert_refuses(2, "no rule has that name");
}

#[test]
fn a_named_file_must_be_a_pipeline_unless_others_are_expected() {
    assert_finds(
        "sub/service.yaml faulty.yaml",
        2,
        &["sub/service.yaml error", "faulty.yaml error"],
    );
    assert_finds("sub/service.yaml faulty.yaml --only-pipelines", 1, &["faulty.yaml error"]);
    assert_finds("sub/service.yaml --only-pipelines", 0, &[]);
    sandbox().run("check missing.yaml --only-pipelines").assert_refuses(2, "missing.yaml");
    Sandbox::new().run("check .").assert_refuses(2, "no compiled pipeline");
}

#[test]
fn a_value_goes_to_the_pipelines_that_have_its_input() {
    assert_finds("clean.yaml faulty.yaml -p db_secret=db-creds", 0, &[]);
    sandbox().run("check . -p typo=1").assert_refuses(2, "typo");
}

#[test]
fn the_backend_can_be_chosen() {
    assert_finds("clean.yaml --backend 2.5.0", 0, &["clean.yaml warning"]);
    sandbox().run("check . --backend 2.9.0").assert_refuses(2, "2.14.0");
}

#[test]
fn colour_follows_the_environment() {
    let has_colour = |variables: &[&str]| {
        let output = Command::new(env!("CARGO_BIN_EXE_kfpod"))
            .args(["check", concat!(env!("CARGO_MANIFEST_DIR"), "/../../examples/faulty")])
            .env_clear()
            .envs(variables.iter().map(|name| (name, "1")))
            .output()
            .unwrap();
        assert_eq!(output.status.code(), Some(1));
        output.stdout.contains(&0x1b)
    };
    assert!(!has_colour(&[]));
    assert!(has_colour(&["CLICOLOR_FORCE"]));
    assert!(!has_colour(&["CLICOLOR_FORCE", "NO_COLOR"]));
}

#[test]
fn explain_lists_the_rules_and_explains_each() {
    let sandbox = Sandbox::new();
    let list = sandbox.run("explain").text();
    for rule in kfpod_check::Rule::all() {
        assert!(list.contains(rule.summary()), "{rule}");
        assert_eq!(sandbox.run(&format!("explain {rule}")).text(), rule.explanation());
    }
    sandbox.run("explain nonsense").assert_refuses(2, "no rule has that name");
}

#[test]
fn a_pipeline_that_cannot_be_read_is_never_skipped() {
    let cut = CLEAN.as_bytes()[..CLEAN.find("\nroot:").unwrap()].to_vec();
    let cp1252 = [b"# caf\xe9\n", CLEAN.as_bytes()].concat();
    for (content, cause) in [(cut, "it may be cut short"), (cp1252, "line 1 is not UTF-8")] {
        let sandbox =
            Sandbox::new().file("a.yaml", CLEAN).file("b.yaml", content).file("c.yaml", "c: 1");
        for arguments in [".", "--only-pipelines a.yaml b.yaml c.yaml"] {
            let outcome = sandbox.run(&format!("check --backend 2.18.0 {arguments}"));
            assert!(outcome.status == 2 && outcome.stderr.contains(cause), "{outcome:?}");
            let counts = "Skipped 1 file that is not a pipeline.\nCould not check 1 file.\nChecked 1 pipeline";
            assert!(outcome.stdout.starts_with(counts.as_bytes()), "{outcome:?}");
        }
    }
}

#[test]
fn a_machine_format_lists_whatever_failed() {
    let sandbox = sandbox().file("broken.yaml", "root:\n  executorLabel: gone\n");
    let document = |arguments: &str| -> Value {
        serde_json::from_slice(&sandbox.run(&format!("check {arguments}")).stdout).unwrap()
    };
    for (arguments, cause) in [
        ("broken.yaml", "has no executor"),
        ("missing.yaml", "os error 2"),
        ("clean.yaml -p typo=1", "typo"),
        ("clean.yaml --params missing.yaml", "os error 2"),
        ("clean.yaml --context prod", "need --cluster"),
    ] {
        let finding = &document(&format!("{arguments} --format json"))["findings"][0];
        assert_eq!([&finding["rule"], &finding["severity"]], ["not-checked", "error"]);
        assert!(finding["message"].as_str().unwrap().contains(cause), "{finding}");
        let run = &document(&format!("{arguments} --format sarif"))["runs"][0];
        // GitHub refuses a result without a location.
        let (results, invocation) = (&run["results"], &run["invocations"][0]);
        let told = if finding["file"].is_null() {
            &invocation["toolExecutionNotifications"]
        } else {
            results
        };
        assert_eq!(told[0]["level"], "error");
        assert!(
            results.as_array().unwrap().iter().all(|result| result["locations"][0].is_object())
        );
        assert_eq!(run["invocations"][0]["executionSuccessful"], false);
    }
    let github = sandbox.run("check broken.yaml --format github").stdout;
    assert!(github.starts_with(b"::error file=broken.yaml,line=2,col=18,title=not-checked::"));
}
