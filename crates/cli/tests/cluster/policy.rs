//! A site policy behind the real API server, whose defaults and admission plugins run around the webhook.

use std::fs;

use kfpod_policy::annotation;
use kfpod_types::KubernetesExecutorConfig;
use kfpod_types::kfpod::v1::PodExtras;
use serde_json::{Value, json};

use crate::registered::{Webhook, create, shipped_one, task_pod};
use crate::support::eventually;

fn with_policy(test: &str, flags: &[&str], rules: &str) -> Webhook {
    let webhook = Webhook::start(test, &[&["--policy=site.yaml"], flags].concat());
    fs::write(webhook.folder.path().join("site.yaml"), format!("rules:\n{rules}")).unwrap();
    eventually("the policy", || (webhook.count("policy_reloads", "loaded") == 1).then_some(()));
    webhook
}

/// A task's pod with nothing of kfpod's. Argo's template holds `main`, the task's own part.
fn plain_pod(name: &str, main: Value) -> Value {
    let mut pod = task_pod(name, "run", "");
    pod["metadata"]["annotations"] = json!({});
    pod["metadata"]["labels"].as_object_mut().unwrap().remove("kfpod/config");
    pod["spec"]["serviceAccountName"] = "pipeline-runner".into();
    let mut patch = json!({"containers": [main]});
    patch["containers"][0]["name"] = "main".into();
    let template = json!({"podSpecPatch": patch.to_string()}).to_string();
    pod["spec"]["initContainers"][0]["env"] = json!([{"name": "ARGO_TEMPLATE", "value": template}]);
    json_patch::merge(&mut pod["spec"]["containers"][1], &patch["containers"][0]);
    pod
}

fn main_of(pod: &Value) -> &Value {
    &pod["spec"]["containers"][1]
}

#[test]
fn the_api_servers_defaults_are_not_taken_for_the_authors_values() {
    let rules = "
- {name: a, set: {imagePullPolicy: Always}, extras: {resources: {requests: {memory: 1024Mi}}}}
- {name: b, override: true, extras: {resources: {limits: {cpu: 1000m}}}}
- {name: c, allow: {tolerations: [spot], images: ['trainer:*'], serviceAccounts: [none], secrets: [none], configMaps: [none]}}";
    let webhook = with_policy("policy-defaults", &[], rules);
    let limits = json!({"cpu": "4", "memory": "8Gi"});
    let stored =
        create(&webhook.namespace, &plain_pod("a", json!({"resources": {"limits": limits}})))
            .unwrap();
    assert_eq!(main_of(&stored)["imagePullPolicy"], "Always");
    // A lone limit is the request, to which a rule without `override` yields.
    let amounts = json!({"cpu": "1", "memory": "8Gi"});
    let expected = json!({"limits": amounts, "requests": amounts});
    assert_eq!(main_of(&stored)["resources"], expected);

    let own = json!({"imagePullPolicy": "IfNotPresent", "resources": {"limits": limits, "requests": limits}});
    let own = create(&webhook.namespace, &plain_pod("b", own)).unwrap();
    assert_eq!(
        [&main_of(&own)["imagePullPolicy"], &main_of(&own)["resources"]["requests"]["memory"]],
        ["IfNotPresent", "8Gi"]
    );

    let mut again = stored;
    again["metadata"] = plain_pod("c", json!({}))["metadata"].clone();
    let unchanged = webhook.count("reviews", "unchanged");
    create(&webhook.namespace, &again).unwrap();
    assert_eq!(webhook.count("reviews", "unchanged"), unchanged + 1);
}

#[test]
fn classes_and_the_account_survive_the_plugins_second_run() {
    let rules = "- {name: a, override: true, extras: {priorityClassName: policy-batch, runtimeClassName: policy-new, serviceAccountName: site}}";
    let webhook = with_policy("policy-classes", &[], rules);
    let class = json!({"apiVersion": "scheduling.k8s.io/v1", "kind": "PriorityClass", "metadata": {"name": "policy-batch"}, "value": 77, "preemptionPolicy": "Never"});
    webhook.namespace.create(class);
    for (name, cpu) in [("policy-old", "100m"), ("policy-new", "200m")] {
        let overhead = json!({"podFixed": {"cpu": cpu}});
        webhook.namespace.create(json!({"apiVersion": "node.k8s.io/v1", "kind": "RuntimeClass", "metadata": {"name": name}, "handler": "runc", "overhead": overhead}));
    }
    webhook.namespace.run("create serviceaccount site");
    let mut pod = plain_pod("a", json!({}));
    pod["spec"]["runtimeClassName"] = "policy-old".into();
    let spec = eventually("the classes", || create(&webhook.namespace, &pod).ok())["spec"].take();
    assert_eq!(
        [&spec["priority"], &spec["preemptionPolicy"], &spec["overhead"]["cpu"]],
        [&json!(77), &json!("Never"), &json!("200m")]
    );
    assert_eq!([&spec["serviceAccountName"], &spec["serviceAccount"]], ["site", "site"]);
}

#[test]
fn each_role_gets_its_rules_whatever_its_annotations_say() {
    let rules = ["task", "driver", "importer"].map(|role| {
        format!("- {{name: {role}, match: {{roles: [{role}]}}, set: {{nodeSelector: {{labels: {{role: {role}}}}}}}}}\n")
    });
    let webhook = with_policy("policy-roles", &[], &rules.concat());
    let role_of = |name: &str, flag: Option<&str>, is_of_kfp: bool| {
        let mut pod = plain_pod(name, json!({"args": flag.as_slice()}));
        pod["metadata"]["annotations"] = json!({"pipelines.kubeflow.org/runtime-role": "driver"});
        if flag.is_some() {
            pod["spec"]["initContainers"].as_array_mut().unwrap().pop();
        }
        if !is_of_kfp {
            pod["metadata"]["labels"]
                .as_object_mut()
                .unwrap()
                .remove("pipelines.kubeflow.org/v2_component");
        }
        create(&webhook.namespace, &pod).unwrap()["spec"]["nodeSelector"]["role"].take()
    };
    let roles = [
        role_of("a", None, true),
        role_of("b", Some("--type"), true),
        role_of("c", Some("--executor_type"), true),
    ];
    assert_eq!(roles, ["task", "driver", "importer"]);
    assert_eq!(role_of("d", Some("--type"), false), Value::Null);
}

#[test]
fn a_denial_names_the_rule_and_a_broken_file_leaves_it_in_force() {
    let webhook = with_policy(
        "policy-reload",
        &[],
        "- {name: pinned, forbid: {images: ['*:latest']}, message: Pin it.}",
    );
    let denial =
        r#"policy/pinned: the image "python" is forbidden, since it matches "*:latest". Pin it."#;
    let pod = plain_pod("a", json!({"image": "python"}));
    assert!(create(&webhook.namespace, &pod).unwrap_err().contains(denial));

    let file = webhook.folder.path().join("site.yaml");
    fs::write(&file, "rules:\n- {name: pinned, forbids: {}}").unwrap();
    eventually("a failed reload", || {
        (webhook.count("policy_reloads", "failed") == 1).then_some(())
    });
    assert!(create(&webhook.namespace, &pod).unwrap_err().contains(denial));
    let metrics = webhook.get("metrics").unwrap();
    assert!(metrics.contains("kfpod_webhook_policy_stale 1\n"), "{metrics}");
    assert!(
        metrics
            .contains("kfpod_webhook_policy_rules_total{rule=\"pinned\",outcome=\"denied\"} 2\n"),
        "{metrics}"
    );
    assert!(
        fs::read_to_string(webhook.folder.path().join("log"))
            .unwrap()
            .contains("site.yaml:2: rules[0].forbids")
    );

    fs::write(&file, "rules: []").unwrap();
    eventually("the fixed policy", || create(&webhook.namespace, &pod).ok());
    assert!(webhook.get("metrics").unwrap().contains("kfpod_webhook_policy_stale 0\n"));
}

#[test]
fn an_author_gets_only_the_extras_that_the_operator_allows() {
    let flags = ["--allow=default,extras.fsGroup,extras.serviceAccountName"];
    let webhook = with_policy(
        "policy-extras",
        &flags,
        "- {name: a, match: {labels: {team: '*'}}, allow: {serviceAccounts: [team]}}",
    );
    webhook.namespace.run("create serviceaccount team");
    let ask = |name: &str, extras: PodExtras, team: bool| {
        let (mut pod, mut config) =
            (plain_pod(name, json!({})), KubernetesExecutorConfig::default());
        annotation::write_extras(&mut config, &extras);
        pod["metadata"]["annotations"] = json!(config.pod_metadata.unwrap().annotations);
        pod["metadata"]["labels"][if team { "team" } else { "other" }] = "a".into();
        create(&webhook.namespace, &pod)
    };
    let account = |name: &str| PodExtras {
        service_account_name: name.into(),
        fs_group: Some(5),
        ..Default::default()
    };
    let spec = ask("a", account("team"), true).unwrap()["spec"].take();
    assert_eq!(
        [&spec["serviceAccountName"], &spec["securityContext"]["fsGroup"]],
        [&json!("team"), &json!(5)]
    );
    assert!(
        ask("b", account("default-editor"), true)
            .unwrap_err()
            .contains("is not among those allowed")
    );
    assert!(ask("c", account("team"), false).unwrap_err().contains("allow.serviceAccounts"));
    let class = PodExtras { priority_class_name: "high".into(), ..Default::default() };
    assert!(ask("d", class, true).unwrap_err().contains("uses extras.priorityClassName, which"));
}

#[test]
fn the_overlay_mounts_the_policy_where_the_webhook_reads_it() {
    let spec = shipped_one("deploy/policy", "Deployment")["spec"]["template"]["spec"].take();
    let (container, map) = (&spec["containers"][0], shipped_one("deploy/policy", "ConfigMap"));
    let file =
        format!("{}/policy.yaml", container["volumeMounts"][1]["mountPath"].as_str().unwrap());
    assert!(container["args"].as_array().unwrap().contains(&json!(format!("--policy={file}"))));
    assert_eq!(
        [&spec["volumes"][1]["configMap"]["name"], &json!("kfpod-system")],
        [&map["metadata"]["name"], &map["metadata"]["namespace"]]
    );
    kfpod_pipeline::SitePolicy::read(
        &file,
        map["data"]["policy.yaml"].as_str().unwrap().as_bytes(),
    )
    .unwrap();
}
