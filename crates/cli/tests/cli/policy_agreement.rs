//! One policy gives one answer in `check`, in `render`, in `set` and at admission.

use k8s_openapi::ByteString;
use kfpod_check::{Backend, findings};
use kfpod_document::codec::{self, Encoding};
use kfpod_driver::Severity;
use kfpod_pipeline::{Arguments, Pipeline, Site, SitePolicy, changes};
use kfpod_sdk::{Editor, SetOptions};
use kfpod_webhook::{WebhookOptions, review};
use proptest::prelude::*;
use proptest::sample::{select, subsequence};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

const CONTAINERS: &[&str] = &[
    "image: 'registry.example/train:1'",
    "image: python, resources: {resourceMemoryLimit: 8Gi}",
    "image: 'python:3', resources: {resourceMemoryRequest: 6Gi, accelerator: {resourceType: nvidia.com/gpu, resourceCount: '2'}}",
];
const SETTINGS: &[&str] = &[
    "imagePullPolicy: Never",
    "activeDeadlineSeconds: 60",
    "imagePullSecret: [{secretName: site}]",
    "secretAsEnv: [{secretName: prod-db, keyToEnv: [{secretKey: k, envVar: TOKEN}]}]",
    "secretAsVolume: [{secretName: mlpipeline-minio-artifact, mountPath: /data}]",
    "pvcMount: [{constant: team-data, mountPath: /lake}]",
    "tolerations: [{operator: Exists}]",
    "initContainers: [{name: fetch, image: 'alpine:3'}]",
    "nodeSelector: {labels: {pool: own}}",
    "nodeAffinity: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}, {matchExpressions: [{key: disk, operator: Exists}]}]",
];
const HANDED: &[&str] = &[
    "configMapAsVolume: [{configMapName: prod.conf, mountPath: /conf}]",
    "enabledSharedMemory: {volumeName: shm, size: 1Gi}",
];
const EXTRAS: &[&str] = &[
    "priorityClassName: high",
    "resources: {limits: {ephemeral-storage: 9Gi}}",
    "envFrom: [{secret: site}]",
];
const SELECTORS: &[&str] = &[
    "",
    "",
    "match: {resources: ['*/gpu']},",
    "match: {resources: [ephemeral-storage]},",
    "match: {labels: {team: v*}},",
    "match: {images: ['python*'], namespaces: [team-*]},",
    "match: {roles: ['*']},",
    "except: {labels: {team: site}},",
    "except: {namespaces: [team-a]},",
];
const ACTIONS: &[&str] = &[
    "set: {imagePullPolicy: Always, activeDeadlineSeconds: 3600, nodeSelector: {labels: {pool: site}}}",
    "set: {imagePullSecret: [{secretName: site}], tolerations: [{key: pipelines, operator: Exists}]}",
    "set: {podMetadata: {labels: {team: site}}}",
    "set: {podMetadata: {labels: {team: vision, run: '{{workflow.name}}'}}}",
    "set: {secretAsEnv: [{secretName: prod-site, keyToEnv: [{secretKey: k, envVar: TOKEN}]}]}",
    "set: {configMapAsVolume: [{configMapName: prod-certs, mountPath: /conf}]}",
    "set: {nodeAffinity: [{matchExpressions: [{key: a, operator: Exists}]}, {matchExpressions: [{key: b, operator: Exists}]}]}",
    "extras: {priorityClassName: batch, serviceAccountName: runner}",
    "extras: {resources: {limits: {memory: 4Gi, ephemeral-storage: 20Gi}}}",
    "extras: {resources: {requests: {memory: 16Gi}}}",
    "extras: {mounts: [{mountPath: /lake, hostPath: {path: /lake}}], envFrom: [{configMap: prod-proxy}]}",
    "extras: {env: {TOKEN: site, NO_PROXY: .svc}}",
    "mirror: {docker.io/: registry.example/hub/}",
    "max: {'*/gpu': 1}",
    "require: {labels: [team]}",
    "require: {limits: [memory], deadline: true}",
    "forbid: {images: ['*:latest'], secrets: [prod-*], configMaps: [prod*], hostPaths: ['*']}",
    "allow: {images: [registry.example/*, 'python*'], secrets: [team-*], serviceAccounts: [other]}",
    "allow: {tolerations: [spot], claims: [none], priorityClasses: [low]}, severity: warning",
    "forbid: {tolerations: [pipelines], priorityClasses: ['*']}",
    "max: {nvidia.com/gpu: 1, memory: 7Gi, ephemeral-storage: 10Gi}",
];

fn some_of(items: &'static [&'static str], at_most: usize) -> impl Strategy<Value = String> {
    subsequence(items, 0..=at_most).prop_map(|items| items.join(", "))
}

fn encoded(message: &str, fields: &str) -> Value {
    let bytes = codec::convert(
        format!("{{{fields}}}").as_bytes(),
        message,
        Some(Encoding::Yaml),
        Encoding::Binary,
    );
    json!(ByteString(bytes.unwrap().message))
}

/// It lacks the webhook's label, so without a policy its pod is the one that Argo sends.
fn pipeline() -> impl Strategy<Value = String> {
    let team = select(&["", "team: vision", "team: speech"][..]);
    (select(CONTAINERS), some_of(SETTINGS, 4), some_of(HANDED, 1), some_of(EXTRAS, 2), team).prop_map(
        |(container, settings, handed, extras, team)| {
            let (handed, extras) = (encoded("KubernetesExecutorConfig", &handed), encoded("PodExtras", &extras));
            format!(
                "schemaVersion: 2.1.0
pipelineInfo: {{name: case}}
root: {{dag: {{tasks: {{train: {{taskInfo: {{name: train}}, componentRef: {{name: train}}}}}}}}}}
components: {{train: {{executorLabel: train}}}}
deploymentSpec: {{executors: {{train: {{container: {{command: [train], {container}}}}}}}}}
---
platforms: {{kubernetes: {{deploymentSpec: {{executors: {{train: {{
  podMetadata: {{labels: {{{team}}}, annotations: {{kfpod/config: {handed}, kfpod/extras: {extras}}}}}, {settings}}}}}}}}}}}
"
            )
        },
    )
}

fn policy(actions: &'static [&'static str]) -> impl Strategy<Value = SitePolicy> {
    prop::collection::vec((select(SELECTORS), select(actions), any::<bool>()), 1..6).prop_map(
        |rules| {
            let rules = rules.iter().enumerate().map(|(index, (selector, action, overrides))| {
                format!("- {{name: r{index}, {selector} {action}, override: {overrides}}}\n")
            });
            SitePolicy::read(
                "site.yaml",
                format!("rules:\n{}", rules.collect::<String>()).as_bytes(),
            )
            .unwrap()
        },
    )
}

fn options(namespace: &str, policy: Option<&SitePolicy>) -> Site {
    let mut options =
        kfpod_pipeline::Site { backends: vec![Backend::default()], ..Default::default() };
    (options.namespace, options.policy) = (Some(namespace.to_owned()), policy.cloned());
    options
}

/// The task's pod and the driver's, each with its owner.
fn pods(pipeline: &Pipeline, options: Site) -> Vec<Value> {
    let run = pipeline.compose(&Arguments::default(), options).unwrap();
    let pods = run
        .pods()
        .map(|task| task.pod)
        .chain(run.system_pods().into_iter().map(|system| system.pod));
    let with_owner = |pod| {
        let mut pod = json!(pod);
        pod["metadata"]["ownerReferences"] = json!([{"apiVersion": "argoproj.io/v1alpha1", "kind": "Workflow", "name": "case-xxxxx", "uid": "1"}]);
        pod
    };
    pods.map(with_owner).collect()
}

/// The changed pod, or the denial.
fn admit(pod: &Value, namespace: &str, policy: &WebhookOptions) -> Result<Value, String> {
    let request = json!({"uid": "1", "operation": "CREATE", "kind": {"kind": "Pod"}, "namespace": namespace, "object": pod});
    let response = review(&json!({"request": request}), policy).unwrap()["response"].take();
    if response["allowed"] == false {
        return Err(response["status"]["message"].as_str().unwrap().to_owned());
    }
    let mut pod = pod.clone();
    if let Some(ByteString(patch)) = serde_json::from_value(response["patch"].clone()).unwrap() {
        json_patch::patch(&mut pod, &serde_json::from_slice::<json_patch::Patch>(&patch).unwrap())
            .unwrap();
    }
    Ok(pod)
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 400, rng_seed: RngSeed::Fixed(15), failure_persistence: None, ..Default::default() })]

    #[test]
    fn the_webhook_denies_what_check_does_and_makes_the_rendered_pod(
        text in pipeline(), site in policy(ACTIONS), namespace in select(&["team-a", "team-b", "other"][..]),
    ) {
        let pipeline = Pipeline::read(text.as_bytes()).unwrap();
        let mut webhook = WebhookOptions::default();
        webhook.allowed.extend(["priorityClassName", "resources", "envFrom"].map(|name| format!("extras.{name}").parse::<kfpod_webhook::Permission>().unwrap()));
        webhook.site = Some(site.clone());
        let run = pipeline.compose(&Arguments::default(), options(namespace, Some(&site))).unwrap();
        let findings = findings(&run);
        let (sent, rendered) = (pods(&pipeline, options(namespace, None)), pods(&pipeline, options(namespace, Some(&site))));
        for (index, (sent, rendered)) in sent.iter().zip(rendered).enumerate() {
            let of_pod = findings.iter().filter(|finding| finding.task.is_some() == (index == 0));
            let errors: Vec<_> = of_pod.filter(|finding| finding.policy_rule.is_some() && finding.severity == Severity::Error).collect();
            match admit(sent, namespace, &webhook) {
                Ok(admitted) => {
                    prop_assert!(errors.is_empty(), "{errors:?}");
                    prop_assert_eq!(&admitted, &rendered);
                    prop_assert_eq!(admit(&admitted, namespace, &webhook), Ok(admitted));
                }
                Err(denial) => {
                    prop_assert!(!errors.is_empty(), "{denial}");
                    prop_assert_eq!(denial.matches("policy/").count(), errors.len());
                    for error in errors {
                        prop_assert!(denial.contains(&format!("{}: {}", error.name(), error.message)), "{denial}");
                    }
                }
            }
        }
    }

    #[test]
    fn set_writes_the_pod_of_render_or_warns(text in pipeline(), site in policy(&ACTIONS[..8])) {
        let text = text.replace("podMetadata: {labels: {", "podMetadata: {labels: {kfpod/config: 'true', ");
        let mut editor = Editor::from_bytes(text).unwrap();
        let wanted = pods(editor.pipeline(), options("team-a", Some(&site))).remove(0);
        let mut how = SetOptions::default();
        (how.policy, how.namespace) = (Some(site.clone()), Some("team-a".into()));
        let warnings = editor.set(None, &how).unwrap().warnings.join("\n");
        for change in changes(&pods(editor.pipeline(), options("team-a", None))[0], &wanted) {
            prop_assert!(warnings.contains(&change.path) || change.path.contains("kfpod/"), "{change:?}: {warnings}");
            let is_extra = change.path.ends_with("ClassName") || change.path.ends_with("AccountName");
            prop_assert!(is_extra || change.path.starts_with("spec.volumes") || change.path.contains("kfpod/"), "{change:?}");
        }
        let once = editor.as_bytes().to_vec();
        editor.set(None, &how).unwrap();
        prop_assert_eq!(String::from_utf8_lossy(editor.as_bytes()), String::from_utf8_lossy(&once));
    }
}
