//! `kfpod set --via-webhook`, and what `render` and `check` make of its annotation.

use kfpod_document::codec;
use kfpod_pipeline::Pipeline;
use kfpod_policy::annotation;
use kfpod_types::KubernetesExecutorConfig;
use serde_json::{Value, json};

use crate::support::{Outcome, Sandbox};

const SPREAD: &str =
    "podAffinity: [{anti: true, topologyKey: node, matchPodLabels: {run: '{{workflow.name}}'}}]";
const MEMORY: &str = "enabledSharedMemory: {volumeName: shm, size: 1Gi}";
const DOTTED: &str = "secretAsVolume: [{secretName: db.creds, mountPath: /creds}]";
const ALWAYS: &str = "imagePullPolicy: Always";

/// A pipeline with the input `x`, whose one task has these settings.
fn pipeline(settings: &[&str]) -> String {
    format!(
        "\
schemaVersion: 2.1.0
pipelineInfo: {{name: case}}
root:
  inputDefinitions: {{parameters: {{x: {{parameterType: STRING, defaultValue: a}}}}}}
  dag: {{tasks: {{train: {{taskInfo: {{name: train}}, componentRef: {{name: a}}, inputs: {{parameters: {{x: {{componentInputParameter: x}}}}}}}}}}}}
components: {{a: {{executorLabel: a, inputDefinitions: {{parameters: {{x: {{parameterType: STRING}}}}}}}}}}
deploymentSpec: {{executors: {{a: {{container: {{image: a, command: [a]}}}}}}}}
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        a:
          {}
",
        settings.join("\n          ")
    )
}

fn config(settings: &[&str]) -> KubernetesExecutorConfig {
    codec::decode(settings.join("\n").as_bytes(), None).unwrap().message
}

fn set(flags: &str, pipeline: impl AsRef<[u8]>) -> Outcome {
    Sandbox::new().pipe(&format!("set - --via-webhook {flags}"), pipeline)
}

/// What the backend gets, and what the webhook gets.
#[track_caller]
fn halves(outcome: &Outcome) -> (KubernetesExecutorConfig, KubernetesExecutorConfig) {
    assert_eq!(outcome.status, 0, "{}", outcome.stderr);
    let mut own =
        Pipeline::read(&outcome.stdout).unwrap().configs().values().next().unwrap().clone();
    let metadata = own.pod_metadata.take().unwrap();
    assert_eq!(metadata.labels["kfpod/config"], "true");
    (own, annotation::decode(&metadata.annotations["kfpod/config"]).unwrap().0)
}

#[test]
fn moves_only_what_the_backend_would_ignore_or_refuse() {
    let outcome = set("", pipeline(&[SPREAD, MEMORY, DOTTED, ALWAYS]));
    assert_eq!(halves(&outcome), (config(&[ALWAYS]), config(&[SPREAD, MEMORY, DOTTED])));
    assert_eq!(outcome.stderr, "changed train: it hands settings to the webhook\n");
}

#[test]
fn what_moves_depends_on_the_backend() {
    let user = "securityContext: {runAsUser: 1000}";
    let text = pipeline(&[ALWAYS, user]);
    assert_eq!(set("", &text).stdout, text.as_bytes());
    assert_eq!(halves(&set("--backend 2.15.0", &text)), (config(&[ALWAYS]), config(&[user])));
}

#[test]
fn a_secret_or_config_map_moves_away_from_another_volume_of_its_name() {
    let secret = "secretAsVolume: [{secretName: app, mountPath: /a}]";
    let map = "configMapAsVolume: [{configMapName: app, mountPath: /b}]";
    let claim = "pvcMount: [{constant: app, mountPath: /c}]";
    for (stays, moves) in
        [(secret, map), (claim, secret), (ALWAYS, &secret.replace("app", "gcs-scratch"))]
    {
        let outcome = set("", pipeline(&[stays, moves]));
        assert_eq!(halves(&outcome), (config(&[stays]), config(&[moves])));
        assert_eq!(
            Sandbox::new().pipe("check - --format json", outcome.stdout).json()["findings"],
            json!([])
        );
    }
}

#[test]
fn check_still_finds_the_faults_of_a_moved_volume() {
    for (setting, rule) in [
        (MEMORY, "memory-volume-over-limit"),
        (&DOTTED.replace("/creds", "/gcs"), "duplicate-mount"),
    ] {
        let text = pipeline(&[setting])
            .replace("image: a", "image: a, resources: {resourceMemoryLimit: 512Mi}");
        let findings = Sandbox::new().pipe("check - --format json", set("", text).stdout).json();
        assert_eq!(findings["findings"][0]["rule"], rule);
    }
}

#[test]
fn init_containers_follow_a_volume_that_they_mount() {
    let fetch = "initContainers: [{name: fetch, image: f, volumeMounts: [{volumeName: shm, mountPath: /shm}]}]";
    let outcome = set("", pipeline(&[ALWAYS, MEMORY, fetch]));
    assert_eq!(halves(&outcome), (config(&[ALWAYS]), config(&[MEMORY, fetch])));
    outcome.assert_warns(
        "task train: the webhook denies the pod unless its operator allows initContainers",
    );
}

#[test]
fn a_backend_that_shares_annotations_between_tasks_is_refused() {
    set("--backend 2.5.0", pipeline(&[SPREAD])).assert_refuses(2, "needs KFP 2.14.0 or later");
    assert_eq!(halves(&set("--backend 2.14.0", pipeline(&[SPREAD]))).1, config(&[SPREAD]));
}

#[test]
fn what_cannot_move_stays_and_is_named() {
    let passing = "executorLabel: a, taskConfigPassthroughs: [{field: KUBERNETES_AFFINITY}]";
    let from_input = SPREAD.replace("'{{workflow.name}}'", "\"{{$.inputs.parameters['x']}}\"");
    for (text, setting, reason) in [
        (
            pipeline(&["pvcMount: [{constant: my.data, mountPath: /data}]"]),
            "pvcMount",
            "KFP's cache key",
        ),
        (
            pipeline(&[SPREAD]).replace("executorLabel: a", passing),
            "podAffinity",
            "it passes through",
        ),
        (
            pipeline(&[&SPREAD.replace("node", "''")]),
            "podAffinity",
            "the webhook would deny the pod: \"\" is no topology key",
        ),
        (pipeline(&[&from_input]), "podAffinity", "it needs a value"),
        (
            pipeline(&[&SPREAD.replace("workflow.name", "pod.name")]),
            "podAffinity",
            "it needs a value",
        ),
    ] {
        let outcome = set("", &text);
        outcome.assert_warns(&format!(
            "task train: {setting}[0] is not moved to the webhook, because {reason}"
        ));
        assert_eq!(outcome.stdout, text.as_bytes());
    }
}

#[test]
fn a_second_run_changes_nothing() {
    let sandbox = Sandbox::new().file("c.yaml", format!("{SPREAD}\n{DOTTED}"));
    let plain = "secretAsVolume: [{secretName: plain, mountPath: /plain}]";
    for flags in ["", "--backend 2.14.0", "c.yaml", "c.yaml --override"] {
        let command = format!("set - --via-webhook {flags}");
        let once = sandbox.pipe(&command, pipeline(&[MEMORY, plain])).stdout;
        let twice = sandbox.pipe(&command, &once);
        twice.assert_warns("no task changed");
        assert_eq!(twice.stdout, once);
    }
}

#[test]
fn a_later_config_joins_the_annotation() {
    let once = set("", pipeline(&[MEMORY])).stdout;
    let twice = Sandbox::new().file("c.yaml", SPREAD).pipe("set - c.yaml --via-webhook", once);
    assert_eq!(halves(&twice).1, config(&[MEMORY, SPREAD]));
}

#[test]
fn render_shows_the_moved_settings_and_check_is_then_clean() {
    let (sandbox, before) = (Sandbox::new(), pipeline(&[SPREAD, MEMORY, DOTTED]));
    let after = set("", &before).stdout;
    assert_eq!(sandbox.pipe("check -", &before).status, 1);
    let findings = sandbox.pipe("check - --format json", &after).json();
    assert_eq!(findings["findings"], json!([]));

    let spec = |text: &[u8]| {
        let rendered = sandbox.pipe("render - -o json", text);
        rendered.assert_warns("{{workflow.name}} is not known before the run");
        serde_json::from_slice::<Value>(&rendered.stdout).unwrap()["items"][0]["spec"].take()
    };
    assert!(spec(&after)["affinity"]["podAntiAffinity"].is_object());
    assert_eq!(spec(&after), spec(before.as_bytes()));
}

#[test]
fn a_broken_annotation_is_refused_by_every_command() {
    let text = pipeline(&[
        "podMetadata: {labels: {kfpod/config: 'true'}, annotations: {kfpod/config: '!'}}",
    ]);
    set("", &text).assert_refuses(1, "task train: the annotation kfpod/config is not base64");
    Sandbox::new().pipe("render -", &text).assert_refuses(1, "is not base64");
    let checked = Sandbox::new().pipe("check - --format json", &text);
    assert_eq!(checked.status, 1);
    assert!(String::from_utf8(checked.stdout).unwrap().contains("denied-by-webhook"));
}

#[test]
fn an_annotation_of_a_newer_kfp_is_not_rewritten() {
    // Field 99, with the value 1.
    let text = pipeline(&["podMetadata: {annotations: {kfpod/config: mAYB}}"]);
    set("", text).assert_refuses(1, "has fields of a newer KFP, which would be lost");
}

#[test]
fn check_finds_an_annotation_without_its_label_and_set_adds_it() {
    let encoded = annotation::encode(&config(&[SPREAD]));
    let text = pipeline(&[&format!("podMetadata: {{annotations: {{kfpod/config: '{encoded}'}}}}")]);
    let findings = Sandbox::new().pipe("check - --format json", &text).json();
    assert_eq!(findings["findings"][0]["rule"], "ignored-setting");
    assert_eq!(halves(&set("", &text)).1, config(&[SPREAD]));
}
