//! What holds for any input. The seed is fixed, so every run tries the same cases.

use kfpod_document::{Text, codec, to_yaml};
use kfpod_types::kfp_kubernetes::{PodMetadata, Toleration};
use kfpod_types::prost_types::Value;
use kfpod_types::prost_types::value::Kind;
use kfpod_types::{FieldPath, InputParameterSpec, KubernetesExecutorConfig as Config};
use proptest::collection::{btree_map, vec};
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;

use crate::codec::ENCODINGS;
use crate::document::read;
use crate::rewrite::rewritten;
use crate::yaml::everywhere;

fn text() -> impl Strategy<Value = String> {
    let marks: Vec<char> = " \n\n\t\r-:#'\"\\{[|>?&*<~.01eya".chars().collect();
    vec(prop_oneof![5 => select(marks), 1 => any::<char>()], 0..8).prop_map(String::from_iter)
}

fn constant() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(Value::from(Kind::NullValue(0))),
        any::<bool>().prop_map(Value::from),
        any::<i32>().prop_map(Value::from),
        prop::num::f64::NORMAL.prop_map(Value::from),
        text().prop_map(Value::from),
    ];
    leaf.prop_recursive(3, 12, 3, |inner| {
        prop_oneof![
            vec(inner.clone(), 0..3).prop_map(Value::from),
            btree_map(text(), inner, 0..3).prop_map(Value::from),
        ]
    })
}

prop_compose! {
    fn toleration()(key in text(), seconds: Option<i64>, json in constant()) -> Toleration {
        Toleration {
            key,
            toleration_seconds: seconds,
            toleration_json: Some(InputParameterSpec::constant(json)),
            ..Default::default()
        }
    }
}

prop_compose! {
    fn config()(
        image_pull_policy in text(),
        labels in btree_map(text(), text(), 0..3),
        tolerations in vec(toleration(), 0..3),
    ) -> Config {
        let pod_metadata = Some(PodMetadata { labels, ..Default::default() });
        Config { image_pull_policy, pod_metadata, tolerations, ..Default::default() }
    }
}

/// Reading ends in a message that can be written, or in faults that point into the text.
fn read_or_refuse(bytes: &[u8]) {
    for encoding in ENCODINGS.map(Some).into_iter().chain([None]) {
        match codec::decode::<Config>(bytes, encoding) {
            Ok(read) => assert!(codec::encode(&read.message, ENCODINGS[0]).is_ok()),
            Err(faults) => {
                assert!(!faults.0.is_empty());
                for span in faults.0.into_iter().filter_map(|fault| fault.span) {
                    assert!(Text::decode(bytes).unwrap().as_str().is_char_boundary(span.start));
                }
            }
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
    fn a_config_survives_every_encoding(config in config()) {
        for encoding in ENCODINGS {
            let bytes = codec::encode(&config, encoding).unwrap();
            for given in [Some(encoding), None] {
                let read = codec::decode::<Config>(&bytes, given).map(|read| read.message);
                prop_assert_eq!(read, Ok(config.clone()), "{}", String::from_utf8_lossy(&bytes));
            }
        }
    }

    #[test]
    fn any_text_survives_yaml_and_json(text in text()) {
        let value = everywhere(&text);
        prop_assert_eq!(&read(to_yaml(&value)), &value);
        prop_assert_eq!(&read(value.to_string()), &value);
    }

    #[test]
    fn any_text_survives_a_rewrite(old in text(), new in text()) {
        let mut value = everywhere(&old);
        let block = to_yaml(&value) + "end: 0 # kept\n";
        value["end"] = 0.into();
        let json = value.to_string();
        value["map"][&new] = everywhere(&new);
        for source in [block, format!("--- {json}"), json] {
            // JSON can hold characters that flow YAML cannot.
            prop_assume!(Text::decode(source.as_bytes()).unwrap().documents().is_ok());
            let path = FieldPath::default().key("map").key(&new);
            let result = rewritten(&source, |drafts| drafts[0].set(&path, everywhere(&new)).unwrap());
            prop_assert_eq!(&read(&result), &value, "{}", result);
            prop_assert!(!source.ends_with("# kept\n") || result.ends_with("# kept\n"), "{}", result);
        }
    }

    #[test]
    fn arbitrary_input_is_read_or_refused(bytes in vec(any::<u8>(), 0..40), text in vec(text(), 0..5)) {
        read_or_refuse(&bytes);
        read_or_refuse(text.concat().as_bytes());
    }

    #[test]
    fn a_damaged_config_is_read_or_refused(
        config in config(),
        encoding in select(&ENCODINGS),
        at: Index,
        byte: u8,
    ) {
        let mut bytes = codec::encode(&config, encoding).unwrap();
        let at = at.index(bytes.len());
        read_or_refuse(&bytes[..at]);
        bytes[at] = byte;
        read_or_refuse(&bytes);
    }
}
