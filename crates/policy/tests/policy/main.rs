//! Policies as YAML, on small pods.
#![cfg(test)]

mod conditions;
mod reading;
mod settings;

use kfpod_document::Text;
use kfpod_driver::k8s_openapi::api::core::v1::PodTemplateSpec;
use kfpod_policy::SitePolicy;
use kfpod_stock::Role;
use serde_json::{Value, json};

fn yaml(text: &str) -> Value {
    Text::decode(text.as_bytes()).unwrap().documents().unwrap()[0].to_json()
}

/// Each of `rules` is the inside of a flow map, and is named by its index.
fn policy(rules: &[&str]) -> String {
    let rules =
        rules.iter().enumerate().map(|(index, rule)| format!("- {{name: r{index}, {rule}}}\n"));
    format!("rules:\n{}", rules.collect::<String>())
}

/// The pod after the rules, and what they say. A second pass has to change nothing, and say no more.
#[track_caller]
fn apply(rules: &[&str], pod: &str) -> (Value, Vec<String>) {
    let policy = SitePolicy::read("site.yaml", policy(rules).as_bytes()).unwrap();
    let mut pod: PodTemplateSpec = serde_json::from_value(yaml(pod)).unwrap();
    let outcome = policy.apply(&mut pod, Role::Task, &());
    let mut again = pod.clone();
    let second = policy.apply(&mut again, Role::Task, &());
    assert_eq!((&again, &second.rules), (&pod, &outcome.rules));
    assert!(second.violations.len() <= outcome.violations.len(), "{second:?}");
    (json!(pod), outcome.violations.into_iter().map(|violation| violation.message).collect())
}

/// A pod with these fields in `main`, and these in its spec.
fn pod(main: &str, spec: &str) -> String {
    format!("spec: {{containers: [{{name: main, image: 'trainer:1', {main}}}], {spec}}}")
}
