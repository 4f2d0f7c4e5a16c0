//! `kfpod init` without a cluster.

use std::fs;

use crate::support::{Sandbox, looping};

#[test]
fn each_example_in_the_new_settings_can_be_turned_on() {
    let sandbox =
        Sandbox::new().file("pipeline.yaml", looping("image: trainer, command: [train]", ""));
    assert!(sandbox.run("init").text().starts_with("Wrote kfpod.toml."));
    let written = fs::read_to_string(sandbox.path_of("kfpod.toml")).unwrap();
    let keys = written.lines().filter(|line| line.contains(" = "));
    let settings: Vec<&str> = keys.map(|line| line.trim_start_matches("# ")).collect();
    assert_eq!(settings.len(), 11);
    let sandbox = sandbox
        .file("kfpod.toml", settings.join("\n"))
        .file("policy.yaml", "rules: []")
        .file("limit-ranges.json", r#"{"kind": "List", "items": []}"#);
    assert!(
        sandbox
            .run("render pipeline.yaml --backend 2.18.0 -p tag=a")
            .text()
            .contains("default-editor")
    );
}

#[test]
fn settings_are_neither_replaced_nor_hidden() {
    let sandbox = Sandbox::new().file("kfpod.toml", "mine");
    sandbox.run("init").assert_refuses(2, "kfpod.toml exists");
    assert_eq!(fs::read_to_string(sandbox.path_of("kfpod.toml")).unwrap(), "mine");

    let sandbox = Sandbox::new().file("pyproject.toml", "[tool.kfpod]\nbackend = \"2.5.0\"");
    sandbox.run("init").assert_refuses(2, "has the table [tool.kfpod]");
    assert!(!fs::exists(sandbox.path_of("kfpod.toml")).unwrap());
}
