//! What a node selector's test means.

use k8s_openapi::api::core::v1::NodeSelectorRequirement;

/// Whether a node passes a test, given its value for the test's key.
pub fn label_matches(test: &NodeSelectorRequirement, label: Option<&str>) -> bool {
    let values = test.values.as_deref().unwrap_or_default();
    let is_listed = label.is_some_and(|label| values.iter().any(|value| value == label));
    let ordering = || Some(label?.parse::<i64>().ok()?.cmp(&values.first()?.parse().ok()?));
    match test.operator.as_str() {
        "In" => is_listed,
        "NotIn" => !is_listed,
        "Exists" => label.is_some(),
        "DoesNotExist" => label.is_none(),
        "Gt" => ordering().is_some_and(|ordering| ordering.is_gt()),
        "Lt" => ordering().is_some_and(|ordering| ordering.is_lt()),
        _ => false,
    }
}
