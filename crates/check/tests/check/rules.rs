//! The text that a user sees for each rule, and the rule reference.

use std::path::Path;
use std::{env, fs};

use kfpod_check::{Format, Rule};

use crate::support::*;

/// A pipeline that breaks the rule, and no other.
fn example(rule: Rule) -> Case {
    let dict = |value: &str| format!("parameterType: STRUCT, defaultValue: {value}");
    let toleration = config(&format!("tolerations: [{{tolerationJson: {FROM_X}}}]"));
    let pool =
        |name: &str| format!("- matchExpressions: [{{key: pool, operator: In, values: [{name}]}}]");
    let train = |fields: &str| {
        format!(
            "train: {{taskInfo: {{name: train}}, componentRef: {{name: train}},\n        {fields}}}"
        )
    };
    let passing = |value: &str| {
        config("").tasks(&[OTHER, &train(&format!("inputs: {{parameters: {{x: {value}}}}}"))])
    };
    let constant = |value: &str| passing(&format!("{{runtimeValue: {{constant: {value}}}}}"));
    let hook = |name: &str| {
        format!(
            "{name}: {{taskInfo: {{name: {name}}}, componentRef: {{name: other}},\n        dependentTasks: [other], triggerPolicy: {{strategy: ALL_UPSTREAM_TASKS_COMPLETED}}}}"
        )
    };
    match rule.name() {
        "invalid-pipeline" => config("").with("name: case", "name: My_Case"),
        "invalid-task-name" => config("").tasks(&[&OTHER.replace("other: {taskInfo: {name: other}", "2nd: {taskInfo: {name: 2nd}")]),
        "too-large" => constant(&"x".repeat(140_000)),
        "argo-template" => constant("'Hello {{item.name}}'"),
        "unsupported-flow" => config("").tasks(&[OTHER, &hook("tidy"), &train("dependentTasks: [tidy]")]),
        "invalid-condition" => config("").tasks(&["train: {taskInfo: {name: train}, componentRef: {name: train}, triggerPolicy: {condition: a == 1}}"]),
        "missing-value" => config("").x("parameterType: STRING, isOptional: true").passing_x().on("2.4.1"),
        "unavailable-output" => passing("{taskOutputParameter: {producerTask: other, outputParameterKey: out}}")
            .with("taskInfo: {name: other}", "taskInfo: {name: First}")
            .on("2.5.0"),
        "wrong-input-type" => constant("many").with("x: {isOptional: true, parameterType: STRING}", "x: {parameterType: NUMBER_INTEGER}"),
        "invalid-importer" => config("").tasks(&[OTHER, TRAIN]).with(
            "{container: {image: busybox, command: [date]}}",
            "{importer: {artifactUri: {constant: /data/a.csv}}}",
        ),
        "missing-command" => config("").with("command: [train]", "args: [--epochs, '3']"),
        "invalid-image" => config("").with("image: trainer", "image: ghcr.io/Vision/trainer"),
        "changed-value" => container(r#"args: ['{"Concat": ["a", "b"]}']"#),
        "unexpected-order" => config("").tasks(&[OTHER, TRAIN, &hook("tidy"), &hook("wipe")]),
        "ineffective-retry" => config("").tasks(&[&train("retryPolicy: {maxRetryCount: 2, backoffFactor: 1.5, policy: POLICY_ALWAYS}")]),
        "shared-component" => config("")
            .tasks(&[OTHER, TRAIN])
            .with("busybox, command: [date]", "trainer, command: [train]"),
        "claim-lifetime" => config("").tasks(&[TRAIN, &create_claim("ReadWriteOnce", "5Gi").replace("true", "false")]),
        "one-letter-pull-secrets" => config("imagePullSecret: [{secretName: h}, {secretName: u}, {secretName: b}]"),
        "credential-in-file" => container(&format!("env: [{{name: TOKEN, value: hf_{}}}]", "aB3dE".repeat(7))),

        "invalid-setting" => config("podMetadata: {labels: {owner: vision team}}"),
        "invalid-resources" => container("resources: {resourceCpuRequest: '4', resourceCpuLimit: '2'}"),
        "invalid-volume-name" => secret(FROM_X).x("parameterType: STRING, defaultValue: db.creds"),
        "name-collision" => config("secretAsVolume: [{secretName: app, mountPath: /a}]\nconfigMapAsVolume: [{configMapName: app, mountPath: /b}]"),
        "bad-reference" => secret("{componentInputParameter: x-disk}").tasks(&[&for_each("[1]")]),
        "none-refused" => toleration.x("parameterType: STRUCT, isOptional: true").on("2.14.0"),
        "unsupported-field" => config("securityContext: {runAsUser: 1000}").on("2.15.0"),
        "invalid-claim" => config("").tasks(&[&create_claim("ReadWriteOnce", "5GB")]),
        "artifact-loop" => config("").tasks(&["loop:\n        taskInfo: {name: loop}\n        componentRef: {name: body}\n        inputs: {parameters: {x: {runtimeValue: {constant: 1}}}}\n        artifactIterator: {itemInput: shard, items: {inputArtifact: shards}}"]),
        // imagePullPolicy: Sometimes
        "denied-by-webhook" => config("podMetadata:\n  labels: {kfpod/config: 'true'}\n  annotations: {kfpod/config: OglTb21ldGltZXM=}"),
        "policy" => secret(FROM_X).x("parameterType: STRING, defaultValue: prod-lake").under("rules:\n- name: data\n  forbid: {secrets: [prod-*]}\n  message: Ask the data team."),
        // runtimeClassName: nvidia
        "needs-permission" => config("podMetadata:\n  labels: {kfpod/config: 'true'}\n  annotations: {kfpod/extras: CgZudmlkaWE=}"),
        "limit-range" => container("resources: {resourceCpuRequest: '2'}").within(r#"{"metadata": {"name": "cpus"}, "spec": {"limits": [{"type": "Container", "default": {"cpu": "1"}}]}}"#),
        "ignored-setting" => config("podAffinity: [{topologyKey: zone}]"),
        "ignored-key" => toleration.x(&dict("{key: spot, effect: NoExecute, toleration_seconds: 60}")),
        "duplicate-mount" => config("secretAsVolume: [{secretName: a, mountPath: /lake}]\nconfigMapAsVolume: [{configMapName: b, mountPath: /lake}]"),
        "shadowed-name" => config("secretAsEnv:\n- {secretName: east, keyToEnv: [{secretKey: t, envVar: TOKEN}]}\n- {secretName: west, keyToEnv: [{secretKey: t, envVar: TOKEN}]}"),
        "dropped-accelerator" => container(r#"resources: {accelerator: {resourceType: nvidia.com/gpu, resourceCount: "{{$.inputs.parameters['x']}}"}}"#)
            .x("parameterType: NUMBER_INTEGER, defaultValue: 2")
            .passing_x()
            .with("isOptional: true, parameterType: STRING", "isOptional: true, parameterType: NUMBER_INTEGER"),
        "shared-pod-metadata" => config("podMetadata: {labels: {stage: train}}").tasks(&[OTHER, TRAIN]).on("2.5.0"),
        "leaked-channel" => container("env: [{name: BUCKET, value: 's3://{{channel:task=;name=x;type=String;}}'}]"),
        "unfilled-placeholder" => container("env: [{name: RUN, value: '{{$.pipeline_job_uuid}}'}]"),
        "superseded-setting" => config(&format!("nodeSelector:\n  labels: {{disk: ssd}}\n  nodeSelectorJson: {FROM_X}")).x(&dict("{pool: a100}")),
        "ineffective-setting" => config("emptyDirMounts: [{volumeName: cache, mountPath: /cache, medium: memory}]"),
        "memory-volume-over-limit" => config("emptyDirMounts: [{volumeName: shm, mountPath: /dev/shm, medium: Memory, sizeLimit: 8Gi}]").container("resources: {resourceMemoryLimit: 4Gi}"),
        "contradictory-scheduling" => config(&format!("nodeSelector: {{labels: {{pool: t4}}}}\nnodeAffinity:\n{}", pool("a100"))),
        "shared-read-write-once" => config("pvcMount: [{constant: data, mountPath: /data}]").tasks(&[&create_claim("ReadWriteOnce", "5Gi"), &for_each("[1, 2]")]),
        "unknown-executor" => config("imagePullPolicy: Always").tasks(&[OTHER]),
        "run-time-value" => secret(FROM_X).x("parameterType: STRING"),
        "alternative-affinity-terms" => config(&format!("nodeAffinity:\n{}\n{}", pool("t4"), pool("a100"))),
        other => panic!("the rule {other} needs an example here"),
    }
}

/// The rules that need a cluster, settings, Python or a component have their text tested with those.
fn offline() -> impl Iterator<Item = Rule> {
    Rule::all().filter(|rule| {
        !["With ", "In a Python file"].iter().any(|start| rule.summary().starts_with(start))
            && !crate::components::is_of_the_file(*rule)
    })
}

#[test]
fn every_rule_has_a_snapshot_of_its_text() {
    for rule in offline() {
        insta::assert_snapshot!(rule.name(), example(rule).write("pipeline.yaml", Format::Human));
    }
}

#[test]
fn each_example_breaks_its_rule_alone() {
    let found: Vec<_> = offline().map(|rule| example(rule).rules()).collect();
    assert_eq!(found, offline().map(|rule| vec![rule.name()]).collect::<Vec<_>>());
}

#[test]
fn a_name_finds_its_rule_in_any_spelling() {
    for rule in Rule::all() {
        assert_eq!(rule.name().to_uppercase().replace('-', "_").parse(), Ok(rule));
    }
    assert!("nonsense".parse::<Rule>().unwrap_err().to_string().contains("invalid-setting, "));
}

const INTRO: &str = r#"# Rules

<!-- Generated from crates/check/src/rules by `KFPOD_REGENERATE=1 cargo test --test check`. -->

These are the rules of [`kfpod check`](check.md). `kfpod explain RULE` prints the same text. An error means that the
run will fail, a warning that a setting is lost or that only some runs fail, and a note is no fault.

The examples are for the newest KFP unless they name a release, and use these components:

```python
from typing import List, Optional

import kfpod
from kfp import dsl, kubernetes

@dsl.component(base_image="python:3.12")
def train(data: str = "") -> str:
    return data

@dsl.component(base_image="python:3.12")
def export(data: dsl.Output[dsl.Dataset]): ...

@dsl.component(base_image="python:3.12")
def score(data: dsl.Input[dsl.Dataset]): ...

@dsl.component(base_image="python:3.12")
def compare(results: list): ...
```
"#;

#[test]
fn the_rule_reference_is_fresh() {
    let path = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../docs/rules.md");
    let expected =
        Rule::all().fold(INTRO.to_owned(), |page, rule| page + "\n" + &rule.explanation());
    if env::var_os("KFPOD_REGENERATE").is_some() {
        fs::write(&path, &expected).unwrap();
    }
    let is_fresh = fs::read_to_string(path).unwrap() == expected;
    assert!(is_fresh, "docs/rules.md is stale; run `KFPOD_REGENERATE=1 cargo test --test check`");
}
