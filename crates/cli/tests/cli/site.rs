//! The site: several releases or none, and what `kfpod.toml` says of the operator's settings.

use serde_json::{Value, json};

use crate::support::{Sandbox, looping};

/// Only 2.18.0 has init containers. 2.5.0 drops them, and the releases between refuse them.
fn sandbox() -> Sandbox {
    let init = "initContainers: [{name: fetch, image: busybox}]";
    Sandbox::new()
        .file("new.yaml", looping("image: a, command: [a]", init))
        .file("plain.yaml", looping("image: a, command: [a]", ""))
}

fn report(sandbox: &Sandbox, flags: &str) -> (i32, Value) {
    let outcome = sandbox.run(&format!("check new.yaml --format json {flags}"));
    (outcome.status, serde_json::from_slice(&outcome.stdout).unwrap())
}

#[test]
fn a_fine_pipeline_gets_one_line_for_all_releases() {
    assert_eq!(
        sandbox().run("check plain.yaml").text(),
        "Checked 1 pipeline: 0 errors, 0 warnings, 0 notes (KFP 2.5.0 to 2.18.0).\n"
    );
}

#[test]
fn a_fault_of_older_releases_is_one_warning_that_names_them() {
    let (status, report) = report(&sandbox(), "");
    let [finding] = report["findings"].as_array().unwrap().as_slice() else { panic!("{report}") };
    assert_eq!((status, &finding["severity"]), (0, &json!("warning")));
    assert_eq!(finding["backends"], json!(["2.5.0", "2.14.4", "2.15.0", "2.16.1", "2.17.1"]));
    assert_eq!(report["failsOn"], json!(["2.14.4", "2.15.0", "2.16.1", "2.17.1"]));
    let text = sandbox().run("check new.yaml").text();
    assert!(text.contains("A run fails on KFP 2.14.4, 2.15.0 (Kubeflow 1.11), 2.16.1 (Kubeflow 26.03) and 2.17.1. State"), "{text}");
}

#[test]
fn an_error_on_any_stated_release_is_an_error() {
    let listed = sandbox().file("kfpod.toml", "backend = ['2.18.0', 'kubeflow-1.11']");
    for (status, report) in [report(&sandbox(), "--backend 2.18.0,2.15.0"), report(&listed, "")] {
        assert_eq!((status, &report["backends"]), (1, &json!(["2.15.0", "2.18.0"])));
        assert_eq!(report["findings"][0]["backends"], json!(["2.15.0"]));
    }
}

#[test]
fn a_backport_is_no_fault() {
    let sandbox = Sandbox::new().file(
        "p.yaml",
        looping("image: a, command: [a]", "tolerations: [{key: gpu, operator: Exists}]"),
    );
    assert_eq!(sandbox.run("check p.yaml --backend 2.0.5").status, 1);
    assert!(
        sandbox
            .run("check p.yaml --backend openshift-ai-2.13")
            .text()
            .contains("0 errors, 0 warnings")
    );
}

#[test]
fn other_commands_name_the_release_that_they_assume() {
    for command in ["needs plain.yaml", "diff plain.yaml plain.yaml"] {
        assert!(sandbox().run(command).names_newest, "{command}");
        assert!(!sandbox().run(&format!("{command} --backend 2.5.0")).names_newest, "{command}");
    }
}

#[test]
fn render_warns_of_what_the_newest_release_refuses() {
    let pipeline = looping(
        "image: a, command: [a]",
        "secretAsVolume: [{secretName: db.creds, mountPath: /db}]",
    );
    Sandbox::new()
        .pipe("render -", pipeline)
        .assert_warns("on KFP 2.18.0 this fails: task for-loop-1[0]/train");
}

#[test]
fn a_release_takes_only_the_defaults_that_it_knows() {
    let sandbox =
        sandbox().file("kfpod.toml", "default-run-as-user = 1234\nservice-account = 'trainer'");
    let pod = &sandbox.run("render plain.yaml -o json -p tag=1 --backend 2.16.0").json()["items"]
        [0]["spec"];
    assert_eq!(pod["containers"][1]["securityContext"]["runAsUser"], 1234);
    assert_eq!(pod["serviceAccountName"], "trainer");
    let old = sandbox.run("render plain.yaml --backend 2.15.0");
    old.assert_warns("KFP 2.15.0 has no setting for some of the operator's defaults");
    assert!(!String::from_utf8(old.stdout).unwrap().contains("1234"));
}

#[test]
fn a_workspace_gets_the_api_servers_default() {
    let workspace =
        "{kubernetes: {pipelineConfig: {workspace: {size: 1Gi, kubernetes: {}}}, deploymentSpec";
    let sandbox = Sandbox::new().file(
        "p.yaml",
        looping("image: a, command: [a]", "").replace("{kubernetes: {deploymentSpec", workspace),
    );
    assert_eq!(sandbox.run("check p.yaml --backend 2.15.0").status, 1);
    let flags =
        "--backend 2.15.0 --workspace-access-modes ReadWriteMany --workspace-storage-class nfs";
    let claim =
        &sandbox.run(&format!("render p.yaml -o json -p tag=1 {flags}")).json()["items"][0]["spec"];
    assert_eq!(
        (&claim["accessModes"], &claim["storageClassName"]),
        (&json!(["ReadWriteMany"]), &json!("nfs"))
    );
}

#[test]
fn a_bad_site_is_refused_at_its_key() {
    for (text, cause) in [
        ("backend = []", "kfpod.toml:1:11: expected a release"),
        ("backend = ['2.5.0', '2.9.0']", "KFP has no backend 2.9.0"),
        ("default-run-as-user = -1", "kfpod.toml:1:23"),
        ("service-account = 'A b'", "kfpod.toml:1:19"),
        ("[workspace]\naccess-modes = ['RWX']", "kfpod.toml:2:16"),
        ("limit-range = 'gone.yaml'", "gone.yaml"),
    ] {
        sandbox().file("kfpod.toml", text).run("check plain.yaml").assert_refuses(2, cause);
    }
}

#[test]
fn a_limit_range_that_would_bind_nothing_is_refused() {
    let range = "kind: LimitRange\nspec:\n  limits:\n  - {type: Container, max: {cpu: 100m, memory: 9000000000}}\n";
    let run = |text: &str| {
        sandbox().file("l.yaml", text).run("check plain.yaml --backend 2.17.0 --limit-range l.yaml")
    };
    assert_eq!(run(range).status, 1);
    assert_eq!(run("{kind: List, items: []}").status, 0);
    run("").assert_refuses(2, "l.yaml: is empty");
    for (right, wrong) in [
        ("spec", "specs"),
        ("limits", "limit"),
        ("max", "Max"),
        ("Container", "container"),
        ("100m", "100 m"),
    ] {
        run(&range.replace(right, wrong)).assert_refuses(2, &format!("{wrong:?}"));
    }
}
