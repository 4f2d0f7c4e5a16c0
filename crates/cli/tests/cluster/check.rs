//! `kfpod check --cluster`.

use std::env;
use std::net::TcpListener;

use serde_json::{Value, json};

use crate::cli::{Project, constant};
use crate::support::{Namespace, eventually};

/// `severity rule task: message` for each finding of the cluster's rules, sorted.
#[track_caller]
fn findings(project: &Project, flags: &str) -> Vec<String> {
    let outcome = project.run(&format!("check --cluster --format json {flags}"));
    let report = outcome.json(outcome.stdout.contains("\"error\"").into());
    let lines = report["findings"].as_array().unwrap().iter().filter_map(|finding| {
        let [severity, rule, task, message] = ["severity", "rule", "task", "message"]
            .map(|key| finding[key].as_str().unwrap_or_default());
        (rule.contains("cluster") || rule.starts_with("missing-"))
            .then(|| format!("{severity} {rule} {task}: {message}"))
    });
    let mut lines: Vec<String> = lines.collect();
    lines.sort();
    lines
}

/// With the namespace's name as `NS`.
#[track_caller]
fn findings_in(project: &Project, namespace: &Namespace) -> Vec<String> {
    let lines = findings(project, &format!("-n {}", namespace.name));
    lines.iter().map(|line| line.replace(&namespace.name, "NS")).collect()
}

/// Waits for admission's caches to learn of a new policy, which must refuse only the task `bad`.
#[track_caller]
fn assert_refuses_bad(project: &Project, namespace: &Namespace, reason: &str) {
    let found = eventually(reason, || {
        Some(findings_in(project, namespace)).filter(|found| !found.is_empty())
    });
    let start = "error refused-by-cluster bad: the namespace NS refuses the pod: ";
    assert!(
        matches!(&found[..], [one] if one.starts_with(start) && one.contains(reason)),
        "{found:?}"
    );
}

fn one_task(config: Value) -> Project {
    Project::new().task("a", json!({}), config)
}

fn two_sizes() -> Project {
    let cpu = |amount| json!({"resourceCpuLimit": amount});
    Project::new().task("good", cpu("1"), json!({})).task("bad", cpu("8"), json!({}))
}

/// Needs one object of each kind, all of one name.
fn needing(name: &str) -> Project {
    one_task(json!({
        "secretAsEnv": [{"secretName": name, "keyToEnv": [{"secretKey": "token", "envVar": "A"}]}],
        "configMapAsEnv":
            [{"configMapName": name, "keyToEnv": [{"configMapKey": "url", "envVar": "B"}]}],
        "pvcMount": [{"pvcNameParameter": constant(name), "mountPath": "/data"}],
        "imagePullSecret": [{"secretName": name}],
        "podResourceClaims": [{"resourceClaimTemplateName": name}],
        "genericEphemeralVolume": [{
            "volumeName": "scratch",
            "mountPath": "/scratch",
            "accessModes": ["ReadWriteOnce"],
            "size": "1Gi",
            "storageClassName": name,
        }],
    }))
}

#[test]
fn pod_security_refuses_until_the_defaults_meet_it() {
    let namespace = Namespace::new("security");
    let name = &namespace.name;
    namespace.run(&format!("label namespace {name} pod-security.kubernetes.io/enforce=restricted"));
    let good = json!({"securityContext": {"runAsNonRoot": true}});
    let project = Project::new().task("good", json!({}), good).task("bad", json!({}), json!({}));
    assert_refuses_bad(&project, &namespace, "violates PodSecurity");
    assert_eq!(findings(&project, &format!("-n {name} --default-run-as-non-root=true")), [""; 0]);
}

#[test]
fn a_quota_refuses_and_is_not_charged() {
    let namespace = Namespace::new("quota");
    namespace.run("create quota cpu --hard limits.cpu=4");
    // This is the controller manager's work.
    let status = json!({"status": {"hard": {"limits.cpu": "4"}, "used": {"limits.cpu": "0"}}});
    namespace.run(&format!("patch quota cpu --subresource status --type merge -p {status}"));
    // KFP's own containers have no limit, so the quota refuses every pod until they get a default.
    let found = eventually("the quota", || {
        Some(findings_in(&two_sizes(), &namespace)).filter(|found| !found.is_empty())
    });
    assert!(
        matches!(&found[..], [one] if one.contains("KFP's driver pod") && one.contains("must specify limits.cpu")),
        "{found:?}"
    );
    namespace.create(json!({
        "apiVersion": "v1",
        "kind": "LimitRange",
        "metadata": {"name": "cpu"},
        "spec": {"limits": [{"type": "Container", "default": {"cpu": "500m"}}]},
    }));
    eventually("the default limit", || {
        findings_in(&two_sizes(), &namespace)
            .iter()
            .all(|line| !line.contains("must specify"))
            .then_some(())
    });
    assert_refuses_bad(&two_sizes(), &namespace, "exceeded quota");
    assert_eq!(namespace.json("get quota cpu -o json")["status"], status["status"]);
}

#[test]
fn each_kind_of_object_is_missed_until_it_exists() {
    let namespace = Namespace::new("objects");
    let name = &namespace.name;
    let project = needing(name);
    assert_eq!(
        findings_in(&project, &namespace),
        [
            r#"error missing-object a: the cluster has no storage class "NS""#,
            r#"error missing-object a: the namespace NS has no claim "NS""#,
            r#"error missing-object a: the namespace NS has no config map "NS""#,
            r#"error missing-object a: the namespace NS has no resource claim template "NS""#,
            r#"error missing-object a: the namespace NS has no secret "NS""#,
            r#"warning missing-pull-secret a: the namespace NS has no secret "NS""#,
        ]
    );
    namespace.create(format!(
        "---
{{apiVersion: v1, kind: Secret, metadata: {{name: {name}}}, stringData: {{token: x}}}}
---
{{apiVersion: v1, kind: ConfigMap, metadata: {{name: {name}}}, data: {{url: x}}}}
---
{{apiVersion: v1, kind: PersistentVolumeClaim, metadata: {{name: {name}}},
  spec: {{accessModes: [ReadWriteOnce], resources: {{requests: {{storage: 1Gi}}}}}}}}
---
{{apiVersion: storage.k8s.io/v1, kind: StorageClass, metadata: {{name: {name}}}, provisioner: x}}
---
{{apiVersion: resource.k8s.io/v1, kind: ResourceClaimTemplate, metadata: {{name: {name}}},
  spec: {{spec: {{}}}}}}
"
    ));
    assert_eq!(findings_in(&project, &namespace), [""; 0]);
}

#[test]
fn a_missing_key_is_named_and_no_value_is() {
    let namespace = Namespace::new("keys");
    namespace.run("create secret generic lake --from-literal password=hunter2");
    namespace.run("create configmap lake --from-literal host=hunter2");
    let project = needing("lake");
    for format in ["human", "json", "github", "sarif"] {
        let outcome =
            project.run(&format!("check --cluster -n {} --format {format}", namespace.name));
        let printed = outcome.stdout + &outcome.stderr;
        assert_eq!(printed.matches("has no key").count(), 2, "{printed}");
        assert!(!printed.contains("hunter2") && !printed.contains("aHVudGVyMg"), "{printed}");
    }
}

#[test]
fn only_objects_that_are_not_optional_are_missed() {
    let config = |optional| {
        json!({
            "secretAsVolume": [{"secretName": "a", "mountPath": "/a", "optional": optional}],
            "configMapAsVolume": [{"configMapName": "b", "mountPath": "/b", "optional": optional}],
            "secretAsEnv": [{
                "secretName": "c",
                "keyToEnv": [{"secretKey": "k", "envVar": "C"}],
                "optional": optional,
            }],
            "configMapAsEnv": [{
                "configMapName": "d",
                "keyToEnv": [{"configMapKey": "k", "envVar": "D"}],
                "optional": optional,
            }],
        })
    };
    let namespace = Namespace::new("optional");
    assert_eq!(findings_in(&one_task(config(true)), &namespace), [""; 0]);
    assert_eq!(
        findings_in(&one_task(config(false)), &namespace),
        [
            r#"error missing-object a: the namespace NS has no config map "b""#,
            r#"error missing-object a: the namespace NS has no config map "d""#,
            r#"error missing-object a: the namespace NS has no secret "a""#,
            r#"error missing-object a: the namespace NS has no secret "c""#,
        ]
    );
}

#[test]
fn a_claim_that_the_pipeline_makes_needs_only_its_class_and_nothing_is_written() {
    let namespace = Namespace::new("made");
    let mount = json!({"pvcMount": [{"pvcNameParameter": constant("data"), "mountPath": "/data"}]});
    assert_eq!(
        findings_in(&one_task(mount).claim("data", "absent"), &namespace),
        [r#"error missing-object data: the cluster has no storage class "absent""#]
    );
    assert_eq!(namespace.run("get pods,pvc,secrets,configmaps,events -o name"), "");
}

/// Makes the project run as the new account `viewer`, whose role `kubectl create role` makes of `rule`.
pub(crate) fn as_account(mut project: Project, namespace: &Namespace, rule: &str) -> Project {
    let name = &namespace.name;
    namespace.run("create serviceaccount viewer");
    namespace.run(&format!("create role viewer {rule}"));
    namespace
        .run(&format!("create rolebinding viewer --role viewer --serviceaccount {name}:viewer"));
    let token = namespace.run("create token viewer");
    project.kubeconfig = project.write_kubeconfig("viewer", |config| {
        config["users"][0]["user"]["token"] = token.trim().into();
    });
    project
}

#[test]
fn forbidden_is_a_warning() {
    let namespace = Namespace::new("forbidden");
    namespace.run("create configmap lake --from-literal url=x");
    let project = as_account(needing("lake"), &namespace, "--verb get --resource configmaps");

    let found = eventually("the role to take effect", || {
        Some(findings_in(&project, &namespace))
            .filter(|found| !found.concat().contains("config map \"lake\""))
    });
    // The pods, four objects, KFP's API server, the LimitRanges and the quotas.
    assert_eq!(found.len(), 8, "{found:?}");
    assert!(found.iter().all(|line| line.starts_with("warning cluster-not-asked")), "{found:?}");
    assert!(found.concat().contains("you may not create pods"), "{found:?}");
    project.run("place").assert_stops("cannot list the nodes");
}

/// The exit status and the text of `check --cluster` for one setting, which stands on line 12.
fn report(project: &Project, namespace: &Namespace, setting: &str) -> (i32, String) {
    let pipeline = format!(
        "\
root: {{dag: {{tasks: {{train: {{componentRef: {{name: a}}, taskInfo: {{name: train}}}}}}}}}}
components: {{a: {{executorLabel: a}}}}
deploymentSpec: {{executors: {{a: {{container: {{image: a, command: [a]}}}}}}}}
schemaVersion: 2.1.0
pipelineInfo: {{name: demo}}
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        a:
          {setting}
"
    );
    let arguments = format!("check --cluster --backend 2.18.0 -n {}", namespace.name);
    let outcome = project.run_on("pipeline.yaml", &pipeline, &arguments);
    (outcome.status, outcome.stdout.replace(&namespace.name, "NS"))
}

const LAKE: &str = "secretAsVolume: [{secretName: lake, mountPath: /lake}]";

#[test]
fn the_text_of_a_missing_object() {
    let expected = r#"error[missing-object]: the namespace NS has no secret "lake"
  --> pipeline.yaml:12:29
   |
12 |           secretAsVolume: [{secretName: lake, mountPath: /lake}]
   |                             ^^^^^^^^^^ in task train
   |
   = help: create the secret, or correct its name

Checked 1 pipeline: 1 error, 0 warnings, 0 notes (KFP 2.18.0).
"#;
    assert_eq!(report(&Project::new(), &Namespace::new("text-object"), LAKE), (1, expected.into()));
}

#[test]
fn the_text_of_a_missing_pull_secret() {
    let expected = r#"warning[missing-pull-secret]: the namespace NS has no secret "registry"
  --> pipeline.yaml:12:30
   |
12 |           imagePullSecret: [{secretName: registry}]
   |                              ^^^^^^^^^^ in task train
   |
   = help: create the secret, or correct its name

Checked 1 pipeline: 0 errors, 1 warning, 0 notes (KFP 2.18.0).
"#;
    let setting = "imagePullSecret: [{secretName: registry}]";
    assert_eq!(
        report(&Project::new(), &Namespace::new("text-pull"), setting),
        (0, expected.into())
    );
}

#[test]
fn the_text_of_a_refusal_has_the_reason_that_kubectl_gets() {
    let namespace = Namespace::new("text-refused");
    let name = &namespace.name;
    namespace.run(&format!("label namespace {name} pod-security.kubernetes.io/enforce=baseline"));
    let annotations = json!({"container.apparmor.security.beta.kubernetes.io/main": "unconfined"});
    let pod = json!({
        "apiVersion": "v1",
        "kind": "Pod",
        "metadata": {"name": "a", "annotations": annotations},
        "spec": {"containers": [{"name": "main", "image": "a"}]},
    });
    let refusal = eventually("Pod Security to refuse the pod", || {
        namespace.kubectl("create --dry-run=server -f -", &pod.to_string()).err()
    });
    let reason = refusal.split_once(" is forbidden: ").expect(&refusal).1.trim_end();
    let expected = format!(
        "error[refused-by-cluster]: the namespace NS refuses the pod: {reason}
 --> pipeline.yaml:1:22
  |
1 | root: {{dag: {{tasks: {{train: {{componentRef: {{name: a}}, taskInfo: {{name: train}}}}}}}}}}
  |                      ^^^^^ in task train
  |
  = help: change the task's settings or resources, or ask the cluster's operator

Checked 1 pipeline: 1 error, 0 warnings, 0 notes (KFP 2.18.0).
"
    );
    let setting = format!("podMetadata: {{annotations: {annotations}}}");
    assert_eq!(report(&Project::new(), &namespace, &setting), (1, expected));
}

#[test]
fn the_text_of_a_missing_permission() {
    let namespace = Namespace::new("text-permission");
    let project = as_account(one_task(json!({})), &namespace, "--verb create --resource pods");
    let expected = r#"warning[cluster-not-asked]: you may not read the secret "lake", so it is not known whether the namespace NS has it
  --> pipeline.yaml:12:29
   |
12 |           secretAsVolume: [{secretName: lake, mountPath: /lake}]
   |                             ^^^^^^^^^^ in task train
   |
   = help: ask for the permission to get that secret
"#;
    let can_create =
        format!("auth can-i create pods --as system:serviceaccount:{}:viewer", namespace.name);
    eventually("the role to take effect", || namespace.kubectl(&can_create, "").ok());
    let (status, text) = report(&project, &namespace, LAKE);
    assert!(status == 0 && text.contains(expected), "{text}");
    assert_eq!(
        project.run(&format!("check --cluster --deny-warnings -n {}", namespace.name)).status,
        1
    );
}

#[test]
fn the_namespace_is_chosen_as_with_kubectl() {
    let [first, second, third] = ["first", "second", "third"].map(|test| Namespace::new(test).name);
    let mut project = one_task(json!({"imagePullSecret": [{"secretName": "absent"}]}));
    let main = project.write_kubeconfig("main", |config| {
        config["contexts"][0]["context"]["namespace"] = first.as_str().into();
    });
    let more = project.write_kubeconfig("more", |config| {
        config["current-context"] = "other".into();
        config["contexts"][0]["name"] = "other".into();
        config["contexts"][0]["context"]["namespace"] = second.as_str().into();
    });
    let stale = main.with_file_name("deleted");
    project.kubeconfig = env::join_paths([main, stale, more]).unwrap().into();
    for (flags, namespace) in [
        ("", &first),
        ("--context other", &second),
        ("--kubeconfig more", &second),
        (&format!("--context other -n {third}"), &third),
    ] {
        let found = findings(&project, flags).concat();
        assert!(found.contains(&format!("namespace {namespace} ")), "{flags}: {found}");
    }
    project.run("check --cluster --context absent").assert_stops("absent");
}

#[test]
fn a_missing_namespace_is_one_error() {
    let message = r#"namespaces "absent" not found"#;
    needing("lake").run("check --cluster -n absent").assert_stops(message);
    // No pod is tried here, and the claim's class is all that is looked up.
    Project::new().claim("data", "").run("check --cluster -n absent").assert_stops(message);
}

#[test]
fn a_wrong_token_is_an_error() {
    let project = needing("lake");
    project.write_kubeconfig("stale", |config| config["users"][0]["user"]["token"] = "old".into());
    project.run("check --cluster --kubeconfig stale").assert_stops("refuses your credentials");
}

#[test]
fn an_unreachable_server_is_an_error() {
    let project = needing("lake");
    let closed = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap();
    project.write_kubeconfig("closed", |config| {
        config["clusters"][0]["cluster"]["server"] = format!("https://{closed}").into();
    });
    for command in ["check --cluster", "place"] {
        project
            .run(&format!("{command} --kubeconfig closed"))
            .assert_stops(&format!("cannot reach the API server at https://{closed}"));
    }
}

#[test]
fn settings_for_the_webhook_are_lost_where_the_namespace_has_not_opted_in() {
    let namespace = Namespace::new("check-opt-in");
    // imagePullPolicy: Always
    let metadata = json!({"labels": {"kfpod/config": "true"}, "annotations": {"kfpod/config": "OgZBbHdheXM="}});
    let project = one_task(json!({"podMetadata": metadata}));
    let is_lost = || {
        project
            .run(&format!("check --cluster -n {}", namespace.name))
            .stdout
            .contains("warning[webhook-not-enabled]")
    };
    assert!(is_lost());
    namespace.run(&format!("label namespace {} kfpod/webhook=enabled", namespace.name));
    assert!(!is_lost());
}

#[test]
fn a_peak_above_a_quota_is_a_warning() {
    let namespace = Namespace::new("check-peak");
    let cpu = || json!({"resourceCpuRequest": "3"});
    let project = Project::new().task("a", cpu(), json!({})).task("b", cpu(), json!({}));
    let report = || project.run(&format!("check --cluster -n {}", namespace.name)).stdout;
    namespace.run("create quota roomy --hard=requests.cpu=6,pods=2");
    assert!(!report().contains("over-quota"));
    namespace.run("create quota tight --hard=cpu=5");
    assert!(
        report()
            .contains("warning[over-quota]: tasks need 6 of cpu at one time, and the quota tight"),
        "{}",
        report()
    );
}
