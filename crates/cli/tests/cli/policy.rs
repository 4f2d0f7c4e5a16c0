//! `--policy` and `--extras` on the command line.

use serde_json::json;

use crate::support::Sandbox;

/// Two tasks share one executor, and differ in their image.
const PIPELINE: &str = r#"
schemaVersion: 2.1.0
pipelineInfo: {name: case}
root:
  dag:
    tasks:
      new: {taskInfo: {name: new}, componentRef: {name: step}, inputs: {parameters: {image: {runtimeValue: {constant: 'new:1'}}}}}
      old: {taskInfo: {name: old}, componentRef: {name: step}, inputs: {parameters: {image: {runtimeValue: {constant: 'old:1'}}}}}
components:
  step: {executorLabel: step, inputDefinitions: {parameters: {image: {parameterType: STRING}}}}
deploymentSpec:
  executors:
    step: {container: {image: "{{$.inputs.parameters['image']}}", command: [run]}}
"#;

fn with_rules(rules: &str) -> Sandbox {
    Sandbox::new().file("p.yaml", PIPELINE).file("site.yaml", format!("rules:\n{rules}"))
}

#[test]
fn a_broken_policy_is_exit_2_with_its_line_in_every_command() {
    let sandbox = with_rules("- name: a\n  forbid: {secret: [b]}");
    for command in [
        "render p.yaml",
        "check p.yaml --format json",
        "place p.yaml --nodes p.yaml",
        "set p.yaml",
        "webhook --tls-cert a --tls-key b",
    ] {
        sandbox
            .run(&format!("{command} --policy site.yaml"))
            .assert_refuses(2, "site.yaml:3:12: rules[0].forbid.secret: unknown field");
    }
}

#[test]
fn one_rule_of_the_policy_can_be_allowed() {
    let sandbox = with_rules(
        "- {name: a, forbid: {images: ['old:*']}}\n- {name: b, require: {deadline: true}, severity: warning}",
    );
    let status =
        |flags: &str| sandbox.run(&format!("check p.yaml --policy site.yaml {flags}")).status;
    assert_eq!(
        [
            "",
            "--allow policy/a",
            "--allow policy/a --deny policy/b",
            "--allow policy",
            "--allow policy/c"
        ]
        .map(status),
        [1, 0, 1, 0, 2]
    );
}

#[test]
fn set_gives_tasks_of_one_executor_their_own_rules_and_check_tells_whether_it_would() {
    let sandbox = with_rules(
        "- {name: a, match: {images: ['old:*']}, set: {imagePullSecret: [{secretName: old}]}}",
    );
    let wanted = sandbox.run("render p.yaml --policy site.yaml -o json").json();
    assert_eq!(wanted["items"][0]["spec"].get("imagePullSecrets"), None);
    sandbox.run("set p.yaml --policy site.yaml --check").assert_refuses(1, "would change old");
    assert_eq!(sandbox.run("set p.yaml --policy site.yaml --in-place").status, 0);
    assert_eq!(sandbox.run("render p.yaml -o json").json(), wanted);
    sandbox.run("set p.yaml --policy site.yaml --check").assert_refuses(0, "no task would change");
}

#[test]
fn extras_go_into_the_annotation_and_an_account_needs_an_allow_list() {
    let sandbox =
        with_rules("- {name: a, allow: {serviceAccounts: [team-*]}, except: {namespaces: [lax]}}")
            .file(
                "extras.yaml",
                "serviceAccountName: team-vision\nresources: {limits: {ephemeral-storage: 9Gi}}",
            )
            .file("more.yaml", "serviceAccountName: other\nfsGroup: 5")
            .file("bad.yaml", "fsGroup: 5\nruntimeClassName: Nvidia");
    sandbox
        .run("set p.yaml --extras bad.yaml")
        .assert_refuses(1, "bad.yaml:2:19: runtimeClassName: \"Nvidia\" is not a valid");
    sandbox
        .run("set p.yaml --extras extras.yaml --backend 2.5.0")
        .assert_refuses(2, "needs KFP 2.14.0");
    assert_eq!(sandbox.run("set p.yaml --extras extras.yaml --task new --in-place").status, 0);
    sandbox
        .run("set p.yaml --extras more.yaml --task new --in-place")
        .assert_refuses(0, "new keeps its own serviceAccountName");

    let pods = sandbox.run("render p.yaml -o json").json();
    let (new, old) = (&pods["items"][0], &pods["items"][1]);
    assert_eq!(new["metadata"]["labels"], json!({"kfpod/config": "true"}));
    assert_eq!(
        (&new["spec"]["serviceAccountName"], &new["spec"]["securityContext"]),
        (&json!("team-vision"), &json!({"fsGroup": 5}))
    );
    assert_eq!(old["spec"].get("serviceAccountName"), None);
    let status = |flags: &str| sandbox.run(&format!("check p.yaml {flags}")).status;
    assert_eq!(["", "--policy site.yaml", "--policy site.yaml -n lax"].map(status), [0, 0, 1]);
}

#[test]
fn place_says_when_the_driver_fits_no_node() {
    let node = "{kind: Node, metadata: {name: a}, spec: {taints: [{key: kfp, effect: NoSchedule}]}, status: {allocatable: {cpu: '4', memory: 8Gi, pods: '9'}}}";
    let place = |roles: &str| {
        let rule = format!(
            "- {{name: a, match: {{roles: [{roles}]}}, set: {{tolerations: [{{key: kfp, operator: Exists}}]}}}}"
        );
        let outcome = with_rules(&rule)
            .file("nodes.yaml", node)
            .run("place p.yaml --nodes nodes.yaml --policy site.yaml");
        (
            outcome.status,
            String::from_utf8(outcome.stdout)
                .unwrap()
                .contains("KFP's driver pod: fits 0 of 1 nodes, so no task starts"),
        )
    };
    assert_eq!([place("task"), place("task, driver")], [(1, true), (0, false)]);
}
