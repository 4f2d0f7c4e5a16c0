//! Where each field of a composed pod comes from.

use kfpod_document::codec;
use kfpod_pipeline::{Arguments, Layer, Pipeline, Site, TaskPod};
use kfpod_policy::annotation;
use kfpod_types::FieldPath;
use serde_json::Value;

fn pipeline() -> Pipeline {
    let handed = codec::decode(b"podAffinity: [{topologyKey: zone, matchPodLabels: {a: b}}]", None);
    let handed = annotation::encode(&handed.unwrap().message);
    let yaml = format!(
        "
root:
  inputDefinitions:
    parameters:
      secret: {{parameterType: STRING, defaultValue: lake}}
      claim: {{parameterType: STRING}}
  dag: {{tasks: {{train: {{componentRef: {{name: train}}}}}}}}
components: {{train: {{executorLabel: train}}}}
deploymentSpec:
  executors:
    train:
      container:
        image: trainer
        command: [train]
        env: [{{name: MODE, value: fast}}]
        resources: {{resourceCpuLimit: '2'}}
---
platforms:
  kubernetes:
    deploymentSpec:
      executors:
        train:
          imagePullSecret: [{{secretName: east}}, {{secretName: east}}, {{secretName: west}}]
          tolerations: [{{tolerationJson: {{runtimeValue: {{constant: [{{key: t1}}, {{key: t2}}]}}}}}}, {{key: t3}}]
          secretAsEnv:
          - secretNameParameter: {{componentInputParameter: secret}}
            keyToEnv: [{{secretKey: user, envVar: USER}}, {{secretKey: token, envVar: TOKEN}}]
          pvcMount: [{{componentInputParameter: claim, mountPath: /data}}]
          nodeSelector: {{labels: {{disk: ssd}}}}
          securityContext: {{runAsGroup: 5}}
          podMetadata:
            labels: {{team: vision, kfpod/config: 'true'}}
            annotations: {{kfpod/config: '{handed}'}}
"
    );
    Pipeline::read(yaml.as_bytes()).unwrap()
}

fn compose(pipeline: &Pipeline, backend: Option<&str>) -> TaskPod {
    let backends = Vec::from_iter(backend.map(|release| release.parse().unwrap()));
    let mut options = Site { backends, ..Default::default() };
    options.defaults.run_as_user = Some(1000);
    pipeline.compose(&Arguments::default(), options).unwrap().pods().next().unwrap()
}

/// The field of the pod that holds this value.
fn field_of(pod: &TaskPod, wanted: impl Into<Value>) -> FieldPath {
    fn search(value: &Value, path: FieldPath, wanted: &Value) -> Option<FieldPath> {
        let is_map = matches!(path.fields().last(), Some("labels" | "nodeSelector" | "limits"));
        match value {
            Value::Array(items) => items
                .iter()
                .enumerate()
                .find_map(|(index, item)| search(item, path.clone().index(index), wanted)),
            Value::Object(map) => map.iter().find_map(|(key, item)| {
                search(
                    item,
                    if is_map { path.clone().key(key) } else { path.clone().field(key.clone()) },
                    wanted,
                )
            }),
            _ => (value == wanted).then_some(path),
        }
    }
    search(&serde_json::to_value(&pod.pod).unwrap(), FieldPath::default(), &wanted.into()).unwrap()
}

#[test]
fn each_value_leads_to_its_setting_in_both_compositions() {
    let pipeline = pipeline();
    for backend in [None, Some("2.17.0")] {
        let pod = compose(&pipeline, backend);
        for (value, layer, setting) in [
            (Value::from("Never"), Layer::Backend, ""),
            ("trainer".into(), Layer::Container, ".container.image"),
            ("fast".into(), Layer::Container, ".container.env[0]"),
            ("2".into(), Layer::Container, ".resources.resourceCpuLimit"),
            ("west".into(), Layer::Config, ".imagePullSecret[2]"),
            ("t2".into(), Layer::Config, ".tolerations[0]"),
            ("t3".into(), Layer::Config, ".tolerations[1]"),
            ("TOKEN".into(), Layer::Config, ".secretAsEnv[0].keyToEnv[1]"),
            ("/data".into(), Layer::Config, ".pvcMount[0]"),
            ("ssd".into(), Layer::Config, r#".nodeSelector.labels["disk"]"#),
            ("vision".into(), Layer::Config, r#".podMetadata.labels["team"]"#),
            (5.into(), Layer::Config, ".securityContext.runAsGroup"),
            (1000.into(), Layer::Defaults, ""),
            ("zone".into(), Layer::Annotation, r#"["kfpod/config"].podAffinity[0]"#),
        ] {
            let origin = pod.origin(&field_of(&pod, value.clone()));
            let path = origin.path.to_string();
            assert_eq!(
                (origin.layer, path.is_empty()),
                (layer, setting.is_empty()),
                "{value} on {backend:?}"
            );
            assert!(path.ends_with(setting), "{value} on {backend:?}: {path}");
        }
    }
}

#[test]
fn a_value_from_an_input_leads_to_its_default_or_is_a_stand_in() {
    let pipeline = pipeline();
    let pod = compose(&pipeline, None);
    let (secret, claim) =
        (pod.origin(&field_of(&pod, "lake")), pod.origin(&field_of(&pod, "/data")));
    let span = pipeline.locate(&secret.value.unwrap()).unwrap();
    assert_eq!(&pipeline.text().unwrap().as_str()[span], "lake");
    assert_eq!((secret.has_stand_in, claim.has_stand_in, claim.value), (false, true, None));
}
