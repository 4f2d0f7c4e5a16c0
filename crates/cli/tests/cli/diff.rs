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
    let fields = json!([
    {"path": "spec.initContainers", "old": ["init", "kfp-launcher", "a", "b"], "new": ["init", "kfp-launcher", "b", "a"]},
    {"path": "spec.containers[main].args", "old": ["run", "a", "b"], "new": ["run", "b", "a"]},
    ]);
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
  spec.containers[main].args: the source changes
  spec.containers[main].image: "a:1" -> "a:2"
  + spec.containers[main].volumeMounts[/s]: {"mountPath":"/s","secret":{"secretName":"a.b"}}
  - spec.imagePullSecrets[old]: {"name":"old"}
Changed: for-loop-1/train
  task.loops: [[1,2]] -> [[1,2,3]]
4 tasks differ.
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

/// The last task's fields, each as its path, its old value and its new one.
fn fields(old: &str, new: &str, flags: &str) -> Value {
    let answer: Value =
        serde_json::from_str(&diff(old, new, &format!("--format json {flags}")).1).unwrap();
    let last = answer["tasks"].as_array().unwrap().last();
    let fields = last.into_iter().flat_map(|task| task["fields"].as_array().unwrap());
    fields.map(|field| json!([field["path"], field["old"], field["new"]])).collect()
}

#[test]
fn what_is_in_no_pod_is_compared_under_task() {
    let with = |task: &str| {
        format!(
            "root:
  inputDefinitions: {{parameters: {{n: {{parameterType: STRING, defaultValue: x}}}}}}
  dag: {{tasks: {{a: {{componentRef: {{name: c}}}}, b: {{componentRef: {{name: c}}, {task}}}}}}}
components: {{c: {{executorLabel: c, outputDefinitions: {{parameters: {{out: {{parameterType: STRING}}}}}}}}}}
deploymentSpec: {{executors: {{c: {{container: {{{PLAIN}}}}}}}}}"
        )
    };
    let plain = with("");
    for (task, expected) in [
        ("dependentTasks: [a]", json!(["task.after", null, ["a"]])),
        ("retryPolicy: {maxRetryCount: 2}", json!(["task.retry", null, {"maxRetryCount": 2}])),
        ("cachingOptions: {enableCache: true}", json!(["task.caching", false, true])),
    ] {
        assert_eq!(fields(&plain, &with(task), ""), json!([expected]));
    }
    assert_eq!(
        fields(&plain, &plain.replace("Value: x", "Value: z"), ""),
        json!([["task.defaults[n]", "x", "z"]])
    );
    let equal = with(
        "inputs: {parameters: {v: {taskOutputParameter: {producerTask: a, outputParameterKey: out}}}},
         triggerPolicy: {condition: \"inputs.parameter_values['v'] == 'ok'\"}",
    );
    assert_eq!(
        fields(&equal, &equal.replace("==", "!="), ""),
        json!([["task.conditions", ["a.out == 'ok'"], ["a.out != 'ok'"]]])
    );
}

#[test]
fn only_the_sdks_own_version_and_real_stand_ins_are_passed_over() {
    let with = |word: &str| looping(&format!("image: a, command: [sh, {}]", json!(word)), "");
    let installing = |pin| {
        with(&format!("pip install 'kfp==2.5.0' '--no-deps' 'my-kfp=={pin}' && \"$0\" \"$@\""))
    };
    assert_eq!(
        fields(&installing(1), &installing(2), ""),
        json!([["task.packages", ["my-kfp==1"], ["my-kfp==2"]]])
    );
    assert_eq!(diff(&with("my-kfp==1"), &with("my-kfp==2"), "").0, 1);
    assert_eq!(diff(&with("unresolved-a/for-loop-1"), &with("unresolved-a/for-loop-2"), "").0, 1);
    let long = |end| with(&format!("{}{end}", "x".repeat(500)));
    let start = format!("…{}", "x".repeat(40));
    let text = diff(&long("dev"), &long("prod"), "").1;
    assert!(text.contains(&format!("{start}dev\"] -> {start}prod\"]")), "{text}");
}

#[test]
fn a_variables_place_and_a_shared_volume_are_compared() {
    let with = |env: &str| looping(&format!("{PLAIN}, env: [{env}]"), "");
    let (a, b) = ("{name: A, value: a}", "{name: B, value: '$(A)'}");
    let (old, new) = (with(&format!("{a}, {b}")), with(&format!("{b}, {a}")));
    assert_eq!(
        fields(&old, &new, ""),
        json!([["spec.containers[main].env", ["A", "B"], ["B", "A"]]])
    );
    assert_eq!(fields(&old.replace('$', "$$"), &new.replace('$', "$$"), ""), json!([]));
    let filling = |volume| {
        looping(PLAIN, &format!(
            "emptyDirMounts: [{{volumeName: a, mountPath: /a}}, {{volumeName: b, mountPath: /b}}],
             initContainers: [{{name: i, image: i, volumeMounts: [{{volumeName: {volume}, mountPath: /o}}]}}]"
        ))
    };
    let shared = |path| json!([[format!("containers[main]:{path}"), "initContainers[i]:/o"]]);
    assert_eq!(
        fields(&filling("a"), &filling("b"), ""),
        json!([["spec.volumes.shared", shared("/a"), shared("/b")]])
    );
}

#[test]
fn an_upgrade_hides_kfps_own_tags_but_nothing_of_a_policy() {
    let rules = "rules: [{name: a, match: {roles: [driver]}, extras: {priorityClassName: batch}},
        {name: b, match: {namespaces: [team]}, set: {activeDeadlineSeconds: 5}}]";
    let sandbox = Sandbox::new().file("p.yaml", looping(PLAIN, "")).file("site.yaml", rules);
    let outcome =
        sandbox.run("diff p.yaml --backend 2.17.0 --to-backend 2.18.0 --to-policy site.yaml");
    assert!(
        outcome.stderr.starts_with("warning: policy/b: the rule is left out"),
        "{}",
        outcome.stderr
    );
    assert_eq!(
        String::from_utf8(outcome.stdout).unwrap(),
        "Changed: (driver)\n  + spec.priorityClassName: \"batch\"\n1 task differs.\n"
    );
}
