//! Cases where `render`, `check` and `set` have to agree about stock KFP's pod.

use crate::support::Sandbox;

/// The task `train`, with this config.
fn with_config(config: &str) -> Sandbox {
    let pipeline = format!(
        "root: {{dag: {{tasks: {{train: {{componentRef: {{name: train}}}}}}}}}}
components: {{train: {{executorLabel: train}}}}
deploymentSpec: {{executors: {{train: {{container: {{image: trainer, resources: {{resourceCpuLimit: 500m}}}}}}}}}}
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
    assert_eq!([label("workflow.labels.team"), label("workflow.nmae")], [0, 1]);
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
root: {dag: {tasks: {make: {componentRef: {name: make}, parameterIterator: {itemInput: item, items: {raw: '[1, 2]'}},
  inputs: {parameters: {pvc_name: {runtimeValue: {constant: data}}}}}}}}
components: {make: {executorLabel: make}}
deploymentSpec: {executors: {make: {container: {image: argostub/createpvc}}}}";
    let report = Sandbox::new().file("pipeline.yaml", pipeline).run("check pipeline.yaml").text();
    assert!(report.contains(r#"the claim "data" is made twice"#), "{report}");
}
