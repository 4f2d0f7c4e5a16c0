//! No input makes reading or rendering panic.

use kfpod_k8s::validate;
use kfpod_pipeline::Pipeline;
use proptest::prelude::*;
use proptest::sample::{Index, select};
use proptest::test_runner::RngSeed;
use serde_json::{Value, json};

use crate::support::*;

fn sample() -> Value {
    looping(input("item"))
        .set("root.inputDefinitions.parameters.items.defaultValue", json!(["a", "b"]))
        .set("root.dag.tasks.if", when("inputs.parameter_values['x'] == 1", echo(constant(1))))
        .container("args", json!(["{{$}}", X]))
        .container("resources", json!({"resourceCpuLimit": "1"}))
        .config(json!({"imagePullSecret": [{"secretName": "key"}]}))
        .0
}

fn pointers(value: &Value, at: &str) -> Vec<String> {
    let fields = value.as_object().into_iter().flatten().map(|(key, child)| (key.clone(), child));
    let items = value.as_array().into_iter().flatten().enumerate();
    let children = fields.chain(items.map(|(index, child)| (index.to_string(), child)));
    children
        .flat_map(|(key, child)| pointers(child, &format!("{at}/{key}")))
        .chain([at.to_owned()])
        .collect()
}

/// The bytes give pods with valid names, or else a reason.
fn assert_answers(bytes: &[u8]) {
    let pipeline = match Pipeline::read(bytes) {
        Ok(pipeline) => pipeline,
        Err(faults) => return assert_ne!(faults.to_string(), ""),
    };
    match crate::support::render(&pipeline, &Default::default(), &Default::default()) {
        Ok(rendering) => {
            for pod in rendering.pods {
                validate::dns_label(&pod.metadata.name.unwrap()).unwrap();
            }
        }
        Err(problems) => assert_ne!(problems.to_string(), ""),
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_replaced_value_gets_an_answer(
        place: Index,
        value in prop_oneof![
            select(vec![json!(null), json!({}), json!([]), json!(-1e300), json!("body"), json!(X)]),
            "[{}$.'\\[\\]é a]{0,12}".prop_map(Value::from),
        ],
    ) {
        let mut pipeline = sample();
        let pointer = place.get(&pointers(&pipeline, "")).clone();
        *pipeline.pointer_mut(&pointer).unwrap() = value;
        assert_answers(pipeline.to_string().as_bytes());
    }

    #[test]
    fn a_changed_byte_gets_an_answer(place: Index, byte: u8) {
        let mut bytes = sample().to_string().into_bytes();
        *place.get_mut(&mut bytes) = byte;
        assert_answers(&bytes);
    }

    #[test]
    fn no_condition_stops_a_render(
        condition in r#"(!|\(|\)|&&|\|\||==|<|int\(|inputs\.parameter_values\['x'\]|'|\\|1e999|1|é|true| ){0,12}"#,
    ) {
        let spec = Spec::new(json!({}), json!({"a": when(&condition, echo(constant(1)))}));
        prop_assert!(spec.render(&[]).pods.len() <= 1);
    }
}
