//! `kfpod fix`. python/tests/test_fix.py tries each repair on what the SDK compiles.

use std::fs;

use crate::support::{Sandbox, looping};

/// 2.14.4 refuses `optional`.
fn pipeline(secret: &str) -> String {
    let variable =
        "secretAsEnv: [{secretName: lake, optional: false, keyToEnv: [{secretKey: a, envVar: A}]}]";
    let config = format!("{variable}, secretAsVolume: [{{secretName: {secret}, mountPath: /s}}]");
    format!("# Ours.\n{}", looping("image: a, command: [a]", &config))
}

#[test]
fn it_prints_the_result_and_tells_each_repair() {
    let sandbox = Sandbox::new().file("p.yaml", pipeline("db"));
    let outcome = sandbox.run("fix p.yaml --backend 2.14.4");
    outcome.assert_warns("repaired for-loop-1/train: secretAsEnv[0].optional is left out");
    let text = String::from_utf8(outcome.stdout).unwrap();
    assert!(text.starts_with("# Ours.\n") && !text.contains("optional"), "{text}");
    assert_eq!(sandbox.run("fix p.yaml --backend 2.15.0").stdout, pipeline("db").as_bytes());
}

#[test]
fn check_counts_what_it_repairs() {
    let outcome = Sandbox::new().pipe("check - --backend 2.14.4", pipeline("db.creds"));
    assert!(outcome.stdout.ends_with(b"`kfpod fix` repairs 1 finding.\n"), "{outcome:?}");
}

#[test]
fn repairs_are_written_even_if_an_error_remains() {
    let sandbox = Sandbox::new().file("p.yaml", pipeline("db.creds"));
    sandbox.run("fix p.yaml --check").assert_refuses(1, "would repair");
    sandbox.run("fix p.yaml --in-place -p typo=1").assert_refuses(2, "typo");
    assert_eq!(fs::read_to_string(sandbox.path_of("p.yaml")).unwrap(), pipeline("db.creds"));
    sandbox.run("fix p.yaml --in-place").assert_refuses(1, "error[invalid-volume-name]");
    sandbox.run("fix p.yaml --check").assert_refuses(0, "nothing to repair");
}

#[test]
fn a_file_that_cannot_be_read_is_left_untouched() {
    let sandbox = Sandbox::new().file("p.yaml", "root: [");
    assert_ne!(sandbox.run("fix p.yaml --in-place").status, 0);
    assert_eq!(fs::read_to_string(sandbox.path_of("p.yaml")).unwrap(), "root: [");
    sandbox.run("fix - --in-place").assert_refuses(2, "not standard input");
    sandbox.run("fix flow.py --in-place").assert_refuses(2, "a Python file is not changed");
}

#[test]
fn a_setting_that_the_release_lacks_is_never_dropped() {
    let text = pipeline("db").replace("optional: false", "optional: true");
    let outcome = Sandbox::new().pipe("fix - --backend 2.14.4", &text);
    assert_eq!((outcome.status, outcome.stdout), (1, text.into_bytes()));
}

#[test]
fn one_change_is_told_once_with_its_tasks() {
    let others = ["a", "b", "c", "d"]
        .map(|name| format!("{name}: {{componentRef: {{name: body}}}}, "))
        .concat();
    let text = pipeline("db")
        .replace("tasks: {for-loop-1", &format!("tasks: {{{others}for-loop-1"))
        .replace(
            "secret: {parameterType: STRING}, tag: {parameterType: STRING}}}, dag",
            "secret: {parameterType: STRING, defaultValue: x}}}, dag",
        );
    let outcome = Sandbox::new().pipe("fix - --backend 2.5.0 --check", text);
    let told =
        Vec::from_iter(outcome.stderr.lines().filter(|line| line.contains("passes the default")));
    assert_eq!(
        told,
        ["would repair each of a, b, c and 1 more: it passes the default of \"secret\""]
    );
}
