//! Cases where `render`, `check` and `set` have to agree about stock KFP's pod.

use crate::support::Sandbox;

/// The task `train`, with this config.
fn with_config(config: &str) -> Sandbox {
    let pipeline = format!(
        "schemaVersion: 2.1.0
pipelineInfo: {{name: case}}
root: {{dag: {{tasks: {{train: {{taskInfo: {{name: train}}, componentRef: {{name: train}}}}}}}}}}
components: {{train: {{executorLabel: train}}}}
deploymentSpec: {{executors: {{train: {{container: {{image: trainer, command: [train], resources: {{resourceCpuLimit: 500m}}}}}}}}}}
---
platforms: {{kubernetes: {{deploymentSpec: {{executors: {{train: {config}}}}}}}}}
"
    );
    Sandbox::new().file("pipeline.yaml", pipeline)
}

#[test]
fn an_init_container_can_mount_a_volume_of_kfp_or_of_argo() {
    for volume in ["dot-cache-scratch", "var-run-argo"] {
        let sandbox = with_config(&format!(
            "{{initContainers: [{{name: warm, image: i, volumeMounts: [{{volumeName: {volume}, mountPath: /c}}]}}]}}"
        ));
        assert!(sandbox.run("check pipeline.yaml").text().contains("0 errors"));
        let list = sandbox.run("render pipeline.yaml -o json").json();
        assert_eq!(list["items"][0]["spec"]["volumes"][0]["name"], volume);
    }
}

#[test]
fn a_misspelt_variable_of_argo_is_no_run_time_value() {
    let label = |variable: &str| {
        with_config(&format!("{{podMetadata: {{labels: {{a: '{{{{{variable}}}}}'}}}}}}"))
            .run("check pipeline.yaml")
            .status
    };
    assert_eq!([label("workflow.labels.pipeline/runid"), label("workflow.nmae")], [0, 1]);
}

#[test]
fn set_warns_of_what_the_backend_would_refuse_or_ignore() {
    let sandbox = with_config("{}")
        .file("config.yaml", "secretAsVolume: [{secretName: db.creds, mountPath: /db}]");
    sandbox.run("set pipeline.yaml config.yaml").assert_warns("invalid-volume-name");
    sandbox.run("set pipeline.yaml --backend 2.2.0").assert_warns("ignores resourceCpuLimit");
}

#[test]
fn a_claim_that_each_iteration_makes_under_one_name_is_a_finding() {
    let pipeline = "
schemaVersion: 2.1.0
pipelineInfo: {name: case}
root: {dag: {tasks: {make: {taskInfo: {name: make}, cachingOptions: {enableCache: true}, componentRef: {name: make}, parameterIterator: {itemInput: item, items: {raw: '[1, 2]'}},
  inputs: {parameters: {pvc_name: {runtimeValue: {constant: data}}, size: {runtimeValue: {constant: 1Gi}},
    access_modes: {runtimeValue: {constant: [ReadWriteMany]}}}}}}}}
components: {make: {executorLabel: make}}
deploymentSpec: {executors: {make: {container: {image: argostub/createpvc}}}}";
    let report = Sandbox::new().file("pipeline.yaml", pipeline).run("check pipeline.yaml").text();
    assert!(report.contains(r#"the claim "data" is made twice"#), "{report}");
}

fn statuses(sandbox: &Sandbox) -> [i32; 2] {
    ["check", "render"].map(|command| sandbox.run(&format!("{command} pipeline.yaml")).status)
}

#[test]
fn a_profile_annotation_meets_the_containers_of_kfps_pod() {
    let annotated = |key: &str, value: &str| {
        statuses(&with_config(&format!("{{podMetadata: {{annotations: {{{key}: {value}}}}}}}")))
    };
    assert_eq!(
        annotated("container.seccomp.security.alpha.kubernetes.io/main", "unconfined"),
        [1, 1]
    );
    assert_eq!(
        annotated("container.apparmor.security.beta.kubernetes.io/wait", "unconfined"),
        [0, 0]
    );
    assert_eq!(
        annotated("container.apparmor.security.beta.kubernetes.io/other", "unconfined"),
        [1, 1]
    );
}

#[test]
fn an_init_container_named_like_argos_is_an_error_in_the_annotation_too() {
    let sandbox = with_config("{initContainers: [{name: wait, image: i}]}");
    assert_eq!(statuses(&sandbox), [1, 1]);
    let moved = sandbox.run("set pipeline.yaml --via-webhook --backend 2.17.0").stdout;
    let moved = String::from_utf8(moved).unwrap();
    assert!(moved.contains("kfpod/config"), "{moved}");
    assert_eq!(statuses(&sandbox.file("pipeline.yaml", moved)), [1, 1]);
}

/// The secrets that the only pod mounts.
fn secrets(sandbox: &Sandbox) -> Vec<String> {
    let list: serde_json::Value =
        serde_json::from_slice(&sandbox.run("render pipeline.yaml -o json").stdout).unwrap();
    let volumes = list["items"][0]["spec"]["volumes"].as_array().cloned().unwrap_or_default();
    volumes
        .iter()
        .map(|volume| volume["secret"]["secretName"].as_str().unwrap().to_owned())
        .collect()
}

#[test]
fn the_annotation_counts_only_with_its_label() {
    let sandbox = with_config("{secretAsVolume: [{secretName: db.creds, mountPath: /db}]}");
    let moved = String::from_utf8(sandbox.run("set pipeline.yaml --via-webhook").stdout).unwrap();
    let sandbox = sandbox.file("pipeline.yaml", moved.clone());
    assert_eq!(secrets(&sandbox), ["db.creds"]);
    assert_eq!(
        secrets(&sandbox.file("pipeline.yaml", moved.replace("labels:", "labels_removed:"))),
        [""; 0]
    );
}

#[test]
fn set_meets_a_mount_in_any_spelling_and_in_the_annotation() {
    for (flags, secret) in [("", "old.creds"), ("--override", "new")] {
        let sandbox = with_config("{secretAsVolume: [{secretName: old.creds, mountPath: db}]}")
            .file("config.yaml", "secretAsVolume: [{secretName: new, mountPath: /db/}]");
        assert_eq!(sandbox.run("set pipeline.yaml --via-webhook --in-place").status, 0);
        assert_eq!(
            sandbox.run(&format!("set pipeline.yaml config.yaml --in-place {flags}")).status,
            0
        );
        assert_eq!(secrets(&sandbox), [secret]);
    }
}

#[test]
fn a_backend_renders_its_own_containers_and_leaves_out_what_it_ignores() {
    let sandbox = with_config("{enabledSharedMemory: {volumeName: shm, size: 1Gi}}");
    let names = |flags: &str, list: &str| -> Vec<String> {
        let outcome = sandbox.run(&format!("render pipeline.yaml -o json {flags}"));
        let pods: serde_json::Value = serde_json::from_slice(&outcome.stdout).unwrap();
        let items = pods["items"][0]["spec"][list].as_array().cloned().unwrap_or_default();
        items.iter().map(|item| item["name"].as_str().unwrap().to_owned()).collect()
    };
    assert_eq!(names("", "containers"), ["main"]);
    assert_eq!(names("", "volumes"), ["shm"]);
    assert_eq!(names("--backend kubeflow-1.10", "containers"), ["wait", "main"]);
    assert_eq!(names("--backend kubeflow-1.10", "initContainers"), ["init", "kfp-launcher"]);
    assert!(!names("--backend kubeflow-1.10", "volumes").contains(&"shm".to_owned()));
}

#[test]
fn a_backend_that_fails_the_run_renders_nothing() {
    with_config("{securityContext: {runAsUser: 1000}}")
        .run("render pipeline.yaml --backend 2.15.0")
        .assert_refuses(1, "securityContext");
}

#[test]
fn a_backend_has_the_names_that_people_know() {
    let check =
        |name: &str| with_config("{}").run(&format!("check pipeline.yaml --backend {name}"));
    assert!(check("charmed-1.10").text().ends_with("(KFP 2.5.0).\n"));
    check("1.9").assert_refuses(2, "did you mean kubeflow-1.9 (KFP 2.3.0)");
    check("2.22").assert_warns("did you mean openshift-ai-2.22 (KFP 2.5.0)");
    let list = Sandbox::new().run("explain backends").text();
    assert!(list.contains("\n  2.4.1   kubeflow-1.10.0\n* 2.5.0 "), "{list}");
}

#[test]
fn no_format_prints_a_credential() {
    let token = format!("ghp_{}", "Zq7Lm".repeat(8));
    let sandbox = with_config(&format!("{{podMetadata: {{labels: {{auth: 'Bearer {token}'}}}}}}"));
    for format in ["human", "json", "github", "sarif"] {
        let outcome = sandbox.run(&format!("check pipeline.yaml --format {format}"));
        let report = String::from_utf8(outcome.stdout).unwrap();
        assert!(report.contains("holds a GitHub token") && report.contains("not a valid label"));
        assert!(!report.contains("Zq7Lm"), "{report}");
    }
}
