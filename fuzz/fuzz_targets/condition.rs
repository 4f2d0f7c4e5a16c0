//! The conditions of `dsl.If`, and the laws of their three-valued logic.
#![no_main]

#[allow(dead_code)]
#[path = "../../crates/pipeline/src/walk/condition.rs"]
mod condition;

use condition::evaluate;
use serde_json::{Value, json};

libfuzzer_sys::fuzz_target!(|text: &str| {
    let answer = match evaluate(text, &input) {
        Ok(answer) => answer,
        Err(rest) => return assert!(text.ends_with(rest)),
    };
    let without_inputs = evaluate(text, &|_| None).unwrap();
    assert!(without_inputs.is_none() || without_inputs == answer);

    // More brackets could pass the limit on nesting.
    if text.matches(['(', '!']).count() < 90 {
        let within = |outer: &str| evaluate(&outer.replace('_', text), &input).unwrap();
        assert_eq!(within("!(_)"), answer.map(|answer| !answer));
        assert_eq!(within("_ || false"), answer);
        assert_eq!(within("true && (_)"), answer);
        assert_eq!(within("(_) && false"), Some(false));
    }
});

fn input(name: &str) -> Option<Value> {
    let values = [json!(""), json!(true), json!(-2.5), json!("7"), json!("inf"), json!([1])];
    values.into_iter().nth(name.len())
}
