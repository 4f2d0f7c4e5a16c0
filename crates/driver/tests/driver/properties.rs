//! What holds for every config.

use kfpod_driver::k8s_openapi::api::core::v1::PodTemplateSpec;
use kfpod_driver::placeholder::{Reader, fill};
use kfpod_driver::{Code, Options, Parameters, Settings, Severity};
use kfpod_k8s::validate::Quantity;
use kfpod_types::KubernetesExecutorConfig;
use kfpod_types::prost::Message;
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;

use crate::generate;
use crate::support::yaml;

/// Its names and paths collide with the generator's.
const POD: &str = "
metadata: {labels: {app: own}}
spec:
  containers:
  - {name: main, env: [{name: VAR_1, value: a}], volumeMounts: [{name: data, mountPath: /mnt/1}]}
  volumes: [{name: data, emptyDir: {}}]
  affinity:
    nodeAffinity:
      requiredDuringSchedulingIgnoredDuringExecution:
        nodeSelectorTerms: [{matchExpressions: [{key: a, operator: In, values: [b]}]}]
";

/// Both entry points agree, a refusal changes nothing, and neither does a second run.
fn assert_contract(config: &KubernetesExecutorConfig) {
    let (settings, options) =
        (Settings::resolve(config.clone(), &Parameters::default()), Options::default());
    let mut json = yaml(POD);
    let mut typed: PodTemplateSpec = serde_json::from_value(json.clone()).unwrap();
    let outcome = settings.clone().apply_json(&mut json, &options);
    assert_eq!(outcome, settings.clone().apply(&mut typed, &options));
    assert_eq!(json, serde_json::to_value(&typed).unwrap());
    match outcome {
        Ok(_) => {
            let once = json.to_string();
            settings.apply_json(&mut json, &options).unwrap();
            assert_eq!(json.to_string(), once);
        }
        Err(refusal) => {
            assert!(refusal.diagnostics.iter().any(|said| said.severity == Severity::Error));
            assert_eq!(json, yaml(POD));
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn valid_values_are_taken(config in generate::valid()) {
        let settings = Settings::resolve(config.clone(), &Parameters::default());
        for said in settings.diagnostics().iter().filter(|said| said.severity == Severity::Error) {
            prop_assert!(matches!(said.code, Code::NameConflict | Code::DuplicateVariable), "{said}");
        }
        assert_contract(&config);
    }

    #[test]
    fn hostile_values(config in prop_oneof![generate::configs(2), generate::configs(40)]) {
        assert_contract(&config);
    }

    #[test]
    fn mutated_bytes(config in generate::valid(), edits in vec(any::<(Index, u8)>(), 1..3)) {
        let mut bytes = config.encode_to_vec();
        prop_assume!(!bytes.is_empty());
        for (index, byte) in edits {
            *index.get_mut(&mut bytes) = byte;
        }
        if let Ok(config) = KubernetesExecutorConfig::decode(bytes.as_slice()) {
            assert_contract(&config);
        }
    }

    #[test]
    fn arbitrary_bytes_in_each_field(field in 1..=20_u8, body in vec(0..40_u8, 0..6)) {
        let mut bytes = Vec::new();
        kfpod_types::prost::encoding::bytes::encode(field.into(), &body, &mut bytes);
        if let Ok(config) = KubernetesExecutorConfig::decode(bytes.as_slice()) {
            assert_contract(&config);
        }
    }

    #[test]
    fn filling_a_placeholder_with_itself_changes_nothing(text in "[{}$(xé]{0,16}") {
        prop_assert_eq!(fill(&text, Reader::Plain, |name| Some(format!("{{{{{name}}}}}"))), &*text);
    }

    #[test]
    fn a_minus_sign_negates_a_quantity(text in "[0-9.]{0,30}([eE]-?[0-9]{1,11}|[KEmé]i?)?") {
        let millis = |text: &str| text.parse().map(Quantity::millis).ok();
        prop_assert_eq!(millis(&format!("-{text}")), millis(&text).map(|millis| -millis));
    }
}
