//! Decoding a config, in whichever encoding it has, and applying it to a pod.
#![no_main]

use std::sync::LazyLock;

use kfpod_document::Text;
use kfpod_document::codec::{self, Encoding};
use kfpod_driver::{Options, Parameters, Settings, Severity};
use kfpod_types::KubernetesExecutorConfig;
use kfpod_types::prost::Message;
use serde_json::Value;

static POD: LazyLock<Value> = LazyLock::new(|| yaml(include_str!("../../examples/apply/pod.yaml")));

static VALUES: LazyLock<Parameters> = LazyLock::new(|| {
    let mut values = Parameters::default();
    for (name, value) in yaml(include_str!("../../bench/values.yaml")).as_object().unwrap() {
        values.set_input(name, value.clone());
    }
    values.set_input("secret", "lake".into());
    values.set_task_output("make-claim", "name", "work".into());
    values
});

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(decoded) = codec::decode::<KubernetesExecutorConfig>(bytes, None) else { return };
    let config = decoded.message;
    let binary = codec::encode(&config, Encoding::Binary).unwrap();
    // Not `==`, since a constant can be NaN.
    let read_back = KubernetesExecutorConfig::decode(binary.as_slice()).unwrap();
    assert_eq!(read_back.encode_to_vec(), config.encode_to_vec());

    let (settings, options) = (Settings::resolve(config, &*VALUES), Options::default());
    let mut pod = POD.clone();
    match settings.clone().apply_json(&mut pod, &options) {
        Ok(warnings) => {
            assert!(warnings.iter().all(|said| said.severity < Severity::Error));
            let once = pod.clone();
            settings.apply_json(&mut pod, &options).unwrap();
            assert_eq!(pod, once);
        }
        Err(refusal) => {
            assert!(refusal.diagnostics.iter().any(|said| said.severity == Severity::Error));
            assert_eq!(pod, *POD);
        }
    }
});

fn yaml(text: &str) -> Value {
    Text::decode(text.as_bytes()).unwrap().documents().unwrap()[0].to_json()
}
