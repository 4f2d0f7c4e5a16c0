//! Lists of versions and runs, and the upgrade report.

use kfpod_document::Text;
use serde_json::{Value, json};

use crate::support::{Sandbox, looping};

const PLAIN: &str = "image: 'a:1', command: [run]";
const FROM_INPUT: &str =
    "secretAsVolume: [{secretNameParameter: {componentInputParameter: secret}, mountPath: /s}]";
const DOTTED: &str = "secretAsVolume: [{secretName: a.b, mountPath: /s}]";

fn specs(config: &str) -> Value {
    let documents = Text::decode(looping(PLAIN, config).as_bytes()).unwrap().documents().unwrap();
    json!({"pipelineSpec": documents[0].to_json(), "platformSpec": documents[1].to_json()})
}

fn version(number: u8, config: &str) -> Value {
    json!({"pipeline_id": "p", "pipeline_version_id": format!("v{number}"),
        "created_at": format!("2025-01-0{number}T00:00:00Z"), "pipeline_spec": specs(config)})
}

fn run(version: &str, secret: &str) -> Value {
    json!({"recurring_run_id": "r", "display_name": "nightly", "namespace": "vision", "pipeline_spec": null,
        "pipeline_version_reference": {"pipeline_id": "p", "pipeline_version_id": version},
        "runtime_config": {"parameters": {"secret": secret, "tag": "x"}}})
}

/// The exit status, and each error as its rule, its message and the line that it stands on.
fn check(files: &[Value]) -> (i32, Vec<[String; 3]>) {
    let files: Vec<_> = files
        .iter()
        .enumerate()
        .map(|(index, own)| (format!("site/{index}.json"), format!("{own:#}")))
        .collect();
    let sandbox =
        files.iter().fold(Sandbox::new(), |sandbox, (name, text)| sandbox.file(name, text));
    let outcome = sandbox.run("check site --backend 2.17.0 --format json");
    let answer: Value = serde_json::from_slice(&outcome.stdout).unwrap();
    let errors =
        answer["findings"].as_array().unwrap().iter().filter(|own| own["severity"] == "error");
    let errors = errors.map(|own| {
        let (_, text) = files.iter().find(|(name, _)| own["file"] == *name).unwrap();
        let line = text.lines().nth(own["line"].as_u64().unwrap() as usize - 1).unwrap();
        [own["rule"].as_str().unwrap(), own["message"].as_str().unwrap(), line.trim()]
            .map(str::to_owned)
    });
    (outcome.status, errors.collect())
}

#[track_caller]
fn assert_error(files: &[Value], status: i32, [rule, start, line]: [&str; 3]) {
    let (own, errors) = check(files);
    let is_expected = |error: &[String; 3]| {
        error[0] == rule && error[1].starts_with(start) && error[2].contains(line)
    };
    assert!(own == status && errors.len() == 1 && is_expected(&errors[0]), "{own} {errors:?}");
}

#[test]
fn a_finding_names_its_item_and_stands_on_its_line() {
    let object = |name, config| json!({"kind": "PipelineVersion", "metadata": {"name": name, "namespace": "vision"}, "spec": specs(config)});
    let list = json!({"kind": "List", "items": [object("good", ""), object("bad", DOTTED)]});
    assert_error(&[list], 1, ["invalid-volume-name", "PipelineVersion vision/bad: ", "a.b"]);
    let versions = json!([version(1, ""), version(2, DOTTED)]);
    for list in [json!({"pipeline_versions": versions}), versions] {
        assert_error(&[list], 1, ["invalid-volume-name", "version v2: ", "a.b"]);
    }
}

#[test]
fn a_run_has_its_own_parameters_and_not_its_versions_findings() {
    let expected = ["invalid-volume-name", "recurring run \"nightly\" (r): ", "parameters"];
    assert_error(&[run("v1", "c.d"), version(1, FROM_INPUT)], 1, expected);
    assert_error(
        &[run("v1", "lake"), version(1, DOTTED)],
        1,
        ["invalid-volume-name", "KFP", "a.b"],
    );
    // Without a version's id it is the latest.
    assert_error(&[run("", "c.d"), version(2, FROM_INPUT), version(1, "")], 1, expected);
    assert_eq!(check(&[run("", "c.d"), version(1, FROM_INPUT), version(2, "")]), (0, vec![]));
}

#[test]
fn what_is_missing_is_not_checked() {
    let missing =
        ["not-checked", "recurring run \"nightly\" (r): refers to version v2", "parameters"];
    assert_error(&[json!({"recurringRuns": [run("v2", "a")]}), version(1, "")], 2, missing);
    let list = json!({"pipeline_versions": [version(1, ""), {"pipeline_version_id": "v2"}]});
    assert_error(&[list], 2, ["not-checked", "version v2: has no pipeline_spec", "v2"]);

    let first =
        json!({"pipeline_versions": [version(1, "")], "total_size": 2, "next_page_token": "t"});
    let last = json!({"pipeline_versions": [version(2, "")], "total_size": 2});
    assert_error(
        std::slice::from_ref(&first),
        2,
        ["not-checked", "is one page", "next_page_token"],
    );
    assert_error(std::slice::from_ref(&last), 2, ["not-checked", "is one page", "total_size"]);
    assert_eq!(
        check(&[first, last, json!({"runs": [{"run_id": "of another tool"}]})]),
        (0, vec![])
    );
}

#[test]
fn the_namespace_is_the_records_unless_one_is_stated() {
    let own = json!({"recurring_run_id": "r", "namespace": "vision", "pipeline_spec": specs("")});
    let sandbox = Sandbox::new().file("run.json", own.to_string());
    for (flags, namespace) in [("", "vision"), (" -n other", "other")] {
        let pods = sandbox.run(&format!("render run.json -p tag=x -o json{flags}")).json();
        assert_eq!(pods["items"][0]["metadata"]["namespace"], namespace);
    }
}

#[test]
fn the_upgrade_report_has_failures_and_then_each_change_once() {
    let sandbox = Sandbox::new()
        .file("old/breaks.yaml", looping(PLAIN, ""))
        .file("new/breaks.yaml", looping("image: 'a:2', command: [run]", DOTTED))
        .file("old/a-heals.yaml", looping(PLAIN, DOTTED))
        .file("new/a-heals.yaml", looping("image: 'a:2', command: [run]", ""))
        .file("old/same.yaml", looping(PLAIN, ""))
        .file("new/same.yaml", looping(PLAIN, ""))
        .file("new/young.yaml", looping(PLAIN, ""));
    let outcome = sandbox.run("diff old new --backend 2.17.0 --format json");
    let report: Value = serde_json::from_slice(&outcome.stdout).unwrap();
    assert_eq!(outcome.status, 1);
    assert_eq!(report["newlyFails"][0]["pipeline"], "new/breaks.yaml");
    assert_eq!(report["newlyWorks"][0]["pipeline"], "new/a-heals.yaml");
    assert_eq!((&report["added"], &report["compared"]), (&json!(["new/young.yaml"]), &json!(3)));
    let pipelines = ["new/a-heals.yaml", "new/breaks.yaml"];
    assert_eq!(
        report["changes"][0],
        json!({"path": "spec.containers[main].image", "old": "a:1", "new": "a:2", "pipelines": pipelines})
    );
    assert_eq!(
        sandbox.run("diff old old --backend 2.17.0").text(),
        "Still fails: old/a-heals.yaml\nCompared 3 pipelines: 0 newly failing, 0 newly working, 0 with other changes, 3 unchanged.\n"
    );
    let outcome = sandbox
        .file("old/run.json", run("v1", "a").to_string())
        .run("diff old --to-backend 2.17.0");
    assert!(outcome.status == 2 && outcome.stderr.contains("refers to version v1"), "{outcome:?}");
}

#[test]
fn the_upgrade_report_takes_a_list_from_a_pipe() {
    let list = json!({"pipeline_versions": [version(1, ""), version(2, "")]}).to_string();
    let sandbox = Sandbox::new().file("one.yaml", looping(PLAIN, ""));
    assert_eq!(
        sandbox.pipe("diff - --backend 2.17.0 --to-backend 2.17.0", &list).text(),
        "Compared 2 pipelines: 0 newly failing, 0 newly working, 0 with other changes, 2 unchanged.\n"
    );
    let sandbox = sandbox.file("list.json", &list);
    assert!(sandbox.pipe("diff ./list.json -", &list).text().ends_with("2 unchanged.\n"));
    sandbox.pipe("diff - one.yaml", &list).assert_refuses(2, "a list only with a list");
}

#[test]
fn an_item_is_marked_as_fixable() {
    let newer =
        "secretAsEnv: [{secretName: a, optional: false, keyToEnv: [{secretKey: a, envVar: A}]}]";
    let list = json!({"pipeline_versions": [version(1, newer), version(2, DOTTED)]});
    let outcome = Sandbox::new().pipe("check - --backend 2.14.4", list.to_string());
    assert!(outcome.stdout.ends_with(b"`kfpod fix` repairs 1 finding.\n"), "{outcome:?}");
}
