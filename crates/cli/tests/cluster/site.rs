//! The site that `kfpod init --cluster` and `kfpod check --cluster` read.

use serde_json::{Value, json};

use crate::check::as_account;
use crate::cli::{INSTALLATION, Project};
use crate::support::{Namespace, eventually};

const DIGEST: &str = "@sha256:0123456789abcdef0123456789abcdef0123456789abcdef0123456789abcdef";

fn deployment(name: &str, pod: Value) -> Value {
    let labels = json!({"app": name});
    json!({
        "apiVersion": "apps/v1",
        "kind": "Deployment",
        "metadata": {"name": name},
        "spec": {
            "selector": {"matchLabels": labels},
            "template": {"metadata": {"labels": labels}, "spec": pod},
        },
    })
}

fn config_map(name: &str, data: Value) -> Value {
    json!({"apiVersion": "v1", "kind": "ConfigMap", "metadata": {"name": name}, "data": data})
}

/// The lines of the settings that are no comments, with the namespace's name as `NS`.
#[track_caller]
fn keys(project: &Project, namespace: &Namespace) -> Vec<String> {
    let text = project.read("kfpod.toml").unwrap().replace(&namespace.name, "NS");
    text.lines().filter(|line| !line.is_empty() && !line.starts_with('#')).map(Into::into).collect()
}

fn openshift_ai(test: &str, image: &str) -> Namespace {
    let namespace = Namespace::new(test);
    let agent = json!({"name": "ds-pipeline-persistenceagent", "image": "agent:2.5.0"});
    namespace
        .create(deployment("ds-pipeline-persistenceagent-dspa", json!({"containers": [agent]})));
    let claim = json!({"accessModes": ["ReadWriteMany"], "storageClassName": "nfs"});
    let file = json!({"Workspace": {"VolumeClaimTemplateSpec": claim}});
    namespace.create(config_map("server-config", json!({"own.json": file.to_string()})));
    let server = json!({
        "name": "ds-pipeline-api-server",
        "image": image,
        "args": ["--config=/config"],
        "env": [{"name": "DEFAULTPIPELINERUNNERSERVICEACCOUNT", "value": "pipeline-runner-dspa"}],
        "volumeMounts": [{"name": "file", "mountPath": "/config/config.json", "subPath": "own.json"}],
    });
    let pod = json!({
        "containers": [{"name": "oauth-proxy", "image": "proxy:4.14.0"}, server],
        "volumes": [{"name": "file", "configMap": {"name": "server-config"}}],
    });
    namespace.create(deployment("ds-pipeline-dspa", pod));
    namespace
}

#[test]
fn kubeflow_in_another_namespace_is_the_site() {
    let _alone = INSTALLATION.write().unwrap();
    let (system, team) = (Namespace::new("site-system"), Namespace::new("site-team"));
    let in_team = |command: &str| format!("{command} --cluster -n {}", team.name);
    let project = Project::new().task("a", json!({}), json!({}));
    project.write("pipeline.json", &project.pipeline);
    project.kfpod(&in_team("init")).assert_stops("the cluster has no Deployment ml-pipeline");
    assert_eq!(project.read("kfpod.toml"), None);

    let from_map = |name: &str, key: &str| {
        let source = json!({"name": "pipeline-install-config", "key": key, "optional": true});
        json!({"name": format!("DEFAULT_SECURITY_CONTEXT_{name}"), "valueFrom": {"configMapKeyRef": source}})
    };
    let data = json!({"user": " 1234", "group": "", "nonRoot": "True", "appVersion": "2.15.0"});
    system.create(config_map("pipeline-install-config", data));
    system.create(config_map(
        "multi",
        json!({"DEFAULTPIPELINERUNNERSERVICEACCOUNT": "default-editor"}),
    ));
    let server = json!({
        "name": "ml-pipeline-api-server",
        "image": format!("ghcr.io/kubeflow/kfp-api-server:2.16.1{DIGEST}"),
        "envFrom": [{"configMapRef": {"name": "multi"}}],
        "env": [
            from_map("RUN_AS_USER", "user"),
            from_map("RUN_AS_GROUP", "group"),
            from_map("RUN_AS_NON_ROOT", "nonRoot"),
            from_map("HOST_USERS", "absent"),
        ],
    });
    system.create(deployment("ml-pipeline", json!({"containers": [server]})));
    team.create("---\n{apiVersion: v1, kind: LimitRange, metadata: {name: cpus}, spec: {limits: [{type: Container, max: {cpu: 4}}]}}");
    let without_secret = project.kfpod(&in_team("check pipeline.json"));
    team.run("create secret generic mlpipeline-minio-artifact --from-literal accesskey=a --from-literal secretkey=b");
    let stated = project.kfpod(&in_team("check pipeline.json --backend 2.5.0"));
    let init = project.kfpod(&in_team("init"));
    system.run(&format!("set image deployment/ml-pipeline *=kfp-api-server{DIGEST}"));
    let pinned = project.kfpod(&in_team("check pipeline.json --no-config --format json"));
    system.run("delete deployment ml-pipeline");

    assert!(without_secret.stdout.contains("has no secret \"mlpipeline-minio-artifact\""));
    assert!(
        without_secret.stdout.ends_with("1 error, 0 warnings, 0 notes (KFP 2.16.1).\n"),
        "{without_secret:?}"
    );
    let warning = "warning[other-release]: this check is for KFP 2.5.0 (Kubeflow 1.10), and the cluster runs KFP 2.16.1";
    assert!(stated.status == 0 && stated.stdout.starts_with(warning), "{stated:?}");
    assert_eq!(init.stdout, "Wrote kfpod.toml and limit-ranges.json, with the backend 2.16.1.\n");
    assert_eq!(
        keys(&project, &team),
        [
            r#"backend = "2.16.1""#,
            r#"namespace = "NS""#,
            r#"service-account = "default-editor""#,
            r#"limit-range = "limit-ranges.json""#,
            "default-run-as-user = 1234",
            "default-run-as-non-root = true",
        ]
    );
    assert_eq!(pinned.json(0)["backends"], json!(["2.15.0"]));
    // Argo's container and the task's get 4 each.
    assert_eq!(project.kfpod("needs pipeline.json --format json").json(0)["peak"]["cpu"], "8");
}

#[test]
fn the_tag_of_openshift_ai_is_its_own_version() {
    let image = "registry.redhat.io/rhoai/odh-ml-pipelines-api-server-v2-rhel9:v2.22.1";
    let (namespace, project) = (openshift_ai("site-rhoai", image), Project::new());
    assert_eq!(project.kfpod(&format!("init --cluster -n {}", namespace.name)).status, 0);
    assert_eq!(
        keys(&project, &namespace),
        [
            r#"backend = "openshift-ai-2.25""#,
            r#"namespace = "NS""#,
            r#"service-account = "pipeline-runner-dspa""#,
            r#"workspace.access-modes = ["ReadWriteMany"]"#,
            r#"workspace.storage-class = "nfs""#,
        ]
    );
    assert_eq!(project.task("a", json!({}), json!({})).run("check").status, 0);
}

#[test]
fn a_release_is_not_guessed() {
    let of_operator = "quay.io/opendatahub/ds-pipelines-api-server:v2.16.0".to_owned();
    for (test, image) in [("site-digest", format!("server{DIGEST}")), ("site-odh", of_operator)] {
        let (namespace, project) = (openshift_ai(test, &image), Project::new());
        let outcome = project.kfpod(&format!("init --cluster -n {}", namespace.name));
        assert!(outcome.stderr.starts_with("warning: nothing names the release"), "{outcome:?}");
        assert_eq!(keys(&project, &namespace)[0], r#"namespace = "NS""#);
    }
}

#[test]
fn nothing_is_written_on_an_error() {
    let namespace = openshift_ai("site-error", "server:2.5.0");
    let init = format!("init --cluster -n {}", namespace.name);
    let viewer = as_account(Project::new(), &namespace, "--verb get --resource pods");
    eventually("the token", || {
        viewer.kfpod(&init).stderr.contains("you may not read the Deployment").then_some(())
    });
    assert_eq!(viewer.read("kfpod.toml"), None);

    namespace.create(json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "none"}, "spec": {"limits": [{"type": "Pod"}]}}));
    let project = Project::new();
    project.write("limit-ranges.json", "mine");
    project.kfpod(&init).assert_stops("limit-ranges.json exists");
    assert_eq!(project.read("limit-ranges.json").as_deref(), Some("mine"));
    assert_eq!(project.read("kfpod.toml"), None);
}

#[test]
fn each_item_is_checked_in_its_own_namespace_and_the_site_is_told_once() {
    let (old, new) =
        (openshift_ai("site-old", "server:2.5.0"), openshift_ai("site-new", "server:2.15.0"));
    old.run("create secret generic lake --from-literal token=a");
    let config = json!({"secretAsVolume": [{"secretName": "lake", "mountPath": "/s"}]});
    let project = Project::new().task("a", json!({}), config);
    let run = |id: &str, namespace: &Namespace| json!({"recurring_run_id": id, "namespace": namespace.name, "pipeline_spec": project.pipeline});
    let list = json!({"recurringRuns": [run("r1", &old), run("r2", &old), run("r3", &new)]});
    let check = |flags: &str| {
        let command = format!("check --cluster --format json {flags}");
        let outcome = project.run_on("runs.json", &list.to_string(), &command);
        serde_json::from_str::<Value>(&outcome.stdout).expect(&outcome.stderr)
    };
    let messages = |report: &Value, part: &str| -> Vec<String> {
        let all =
            report["findings"].as_array().unwrap().iter().filter_map(|own| own["message"].as_str());
        all.filter(|message| message.contains(part)).map(str::to_owned).collect()
    };

    let report = check("");
    assert_eq!(report["backends"], json!(["2.5.0", "2.15.0"]));
    let missing = messages(&report, "\"lake\"");
    assert!(
        matches!(&missing[..], [one] if one.starts_with("recurring run r3: ") && one.contains(&new.name)),
        "{report}"
    );

    let report = check(&format!("-n {} --backend 2.16.1", old.name));
    assert_eq!(messages(&report, "\"lake\""), [""; 0]);
    let other = messages(&report, "the cluster runs KFP 2.5.0");
    assert!(matches!(&other[..], [one] if one.starts_with("this check is for")), "{report}");
}
