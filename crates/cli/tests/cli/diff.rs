//! `kfpod diff`.

use serde_json::{Value, json};

use crate::support::{Sandbox, looping};

const PLAIN: &str = "image: 'a:1', command: [run]";

fn diff(old: &str, new: &str, flags: &str) -> (i32, String) {
    let outcome =
        Sandbox::new().file("new.yaml", new).pipe(&format!("diff - new.yaml {flags}"), old);
    assert_eq!(outcome.stderr, "");
    (outcome.status, String::from_utf8(outcome.stdout).unwrap())
}

#[test]
fn what_kubernetes_would_not_see_is_no_change() {
    let old = looping(
        "image: a, command: [sh, \"pip install 'kfp==2.5.0'\\nrun\"], env: [{name: A, value: '1'}, {name: B, value: '2'}], resources: {resourceMemoryLimit: 1Gi}",
        "tolerations: [{key: a, value: b}, {key: c, operator: Exists}], emptyDirMounts: [{volumeName: one, mountPath: /a, sizeLimit: 1Gi}],
         nodeAffinity: [{matchExpressions: [{key: k, operator: In, values: [x, z]}]}], secretAsVolume: [{secretName: s, mountPath: /s}]",
    );
    let new = looping(
        "image: a, command: [sh, \"pip install 'kfp==2.18.2'\\nrun\"], env: [{name: B, value: '2'}, {name: A, value: '1'}], resources: {resourceMemoryLimit: 1024Mi}",
        "tolerations: [{key: c, operator: Exists}, {key: a, operator: Equal, value: b}], emptyDirMounts: [{volumeName: two, mountPath: /a, sizeLimit: 1024Mi}],
         nodeAffinity: [{matchExpressions: [{key: k, operator: In, values: [z, x]}]}], secretAsVolume: [{secretName: s, mountPath: /s, optional: false}]",
    );
    assert_eq!(
        diff(&old, &new.replace("for-loop-1", "for-loop-12"), ""),
        (0, "No pod changes.\n".to_owned())
    );
}

#[test]
fn the_order_of_arguments_and_of_init_containers_is_a_change() {
    let with = |a: &str, b: &str| {
        looping(
            &format!("{PLAIN}, args: [{a}, {b}]"),
            &format!("initContainers: [{{name: {a}, image: i}}, {{name: {b}, image: i}}]"),
        )
    };
    let answer: Value =
        serde_json::from_str(&diff(&with("a", "b"), &with("b", "a"), "--format json").1).unwrap();
    let fields = ["spec.initContainers", "spec.containers[main].args"]
        .map(|path| json!({"path": path, "old": ["a", "b"], "new": ["b", "a"]}));
    assert_eq!(
        answer["tasks"][1],
        json!({"task": "for-loop-1[1]/train", "change": "changed", "fields": fields})
    );
}

#[test]
fn a_failure_comes_first_and_an_equal_change_is_shown_once() {
    let old = looping(
        "image: 'a:1', command: [python, \"def f():\\n  return 1\"]",
        "imagePullSecret: [{secretName: old}]",
    );
    let new = looping(
        "image: 'a:2', command: [python, \"def f():\\n  return 2\"]",
        "secretAsVolume: [{secretName: a.b, mountPath: /s}]",
    );
    let expected = r#"Starts to fail: for-loop-1/train (3 iterations)
  invalid-volume-name: KFP names the volume after the secret, but "a.b" has a dot, which a volume's name cannot have
Added: for-loop-1[2]/train
Changed: for-loop-1/train (2 iterations)
  spec.containers[main].command: the source changes
  spec.containers[main].image: "a:1" -> "a:2"
  + spec.containers[main].volumeMounts[/s]: {"mountPath":"/s","secret":{"secretName":"a.b"}}
  - spec.imagePullSecrets[old]: {"name":"old"}
3 tasks differ.
"#;
    assert_eq!(diff(&old, &new.replace("[1, 2]", "[1, 2, 3]"), ""), (1, expected.to_owned()));
    assert!(
        diff(&new, &old, "").1.starts_with("No longer fails: for-loop-1/train (2 iterations)\n")
    );
}

#[test]
fn another_release_or_policy_is_a_change_of_one_file() {
    let policy =
        "rules: [{name: a, match: {roles: [task, driver]}, extras: {priorityClassName: batch}}]";
    let sandbox = Sandbox::new()
        .file("p.yaml", looping(PLAIN, "securityContext: {runAsUser: 7}"))
        .file("site.yaml", policy);
    let text = |flags: &str| {
        String::from_utf8(sandbox.run(&format!("diff p.yaml {flags}")).stdout).unwrap()
    };
    assert!(text("--backend 2.15.0 --to-backend 2.17.0").starts_with("No longer fails: "));
    let expected = "Changed: for-loop-1/train (2 iterations) and (driver)\n  + spec.priorityClassName: \"batch\"\n3 tasks differ.\n";
    assert_eq!(text("--to-policy site.yaml"), expected);
    assert_eq!(text("p.yaml --policy site.yaml -p secret=other"), "No pod changes.\n");
}

#[test]
fn an_error_is_never_taken_for_a_change() {
    let sandbox = Sandbox::new()
        .file("p.yaml", looping(PLAIN, ""))
        .file("bad.yaml", looping(PLAIN, "").replace("name: body", "name: none"));
    sandbox.run("diff p.yaml").assert_refuses(2, "--to-backend");
    sandbox.run("diff p.yaml bad.yaml").assert_refuses(2, "none");
    sandbox.run("diff p.yaml p.yaml -p nope=1").assert_refuses(2, "neither pipeline has");
    let answer: Value =
        serde_json::from_slice(&sandbox.run("diff p.yaml bad.yaml --format json").stdout).unwrap();
    assert_eq!((&answer["tasks"], &answer["errors"][0]["file"]), (&json!([]), &json!("bad.yaml")));
}
