//! One test of a label or a field, as node and pod affinity both use it.

use k8s_openapi::api::core::v1::NodeSelectorRequirement as Requirement;
use kfpod_k8s::validate::{self, Violation, one_of, require};
use kfpod_types::kfp_kubernetes::SelectorRequirement;
use serde_json::Value;

use super::unless_empty;
use crate::field::At;
use crate::placeholder::Reader;
use crate::resolver::Resolver;

/// What is tested. The API server has different rules for each.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Subject {
    RequiredNodeLabel,
    PreferredNodeLabel,
    NodeField,
    PodOrNamespaceLabel,
}

pub(super) fn from_proto(
    r: &mut Resolver,
    at: At,
    tests: Vec<SelectorRequirement>,
    subject: Subject,
) -> Option<Vec<Requirement>> {
    let read = |(index, SelectorRequirement { key, operator, values })| {
        let at = at.index(index);
        let test = Requirement {
            key: r.text(at.field("key"), key),
            operator: r.text(at.field("operator"), operator),
            values: unless_empty(r.texts(Reader::Plain, at.field("values"), values)),
        };
        check(r, at, &test, subject);
        test
    };
    unless_empty(tests.into_iter().enumerate().map(read).collect())
}

pub(super) fn from_json(
    r: &mut Resolver,
    at: At,
    tests: Option<&Value>,
    subject: Subject,
) -> Option<Vec<Requirement>> {
    unless_empty(r.list(at, tests, |r, at, value| {
        let [key, operator, values] = r.object(at, Some(value), ["key", "operator", "values"]);
        let reported = r.report.diagnostics.len();
        let test = Requirement {
            key: r.string(at.field("key"), key),
            operator: r.string(at.field("operator"), operator),
            values: unless_empty(
                r.list(at.field("values"), values, |r, at, value| r.string(at, Some(value))),
            ),
        };
        // A value of the wrong type would only cause further, misleading faults.
        if value.is_object() && r.report.diagnostics.len() == reported {
            check(r, at, &test, subject);
        }
        test
    }))
}

fn check(r: &mut Resolver, at: At, test: &Requirement, subject: Subject) {
    let (operator, values) = (test.operator.as_str(), test.values.as_deref().unwrap_or_default());
    let (key_result, operators): (_, &[&str]) = match subject {
        Subject::NodeField => (one_of(&test.key, &["metadata.name"]), &["In", "NotIn"]),
        Subject::PodOrNamespaceLabel => {
            (validate::label_key(&test.key), &["In", "NotIn", "Exists", "DoesNotExist"])
        }
        _ => {
            (validate::label_key(&test.key), &["In", "NotIn", "Exists", "DoesNotExist", "Gt", "Lt"])
        }
    };
    r.check(at.field("key"), key_result);
    r.check(at.field("operator"), one_of(operator, operators));

    let is_numeric = matches!(operator, "Gt" | "Lt");
    let count = values.len();
    let (fits, wanted) = match operator {
        _ if !operators.contains(&operator) => (true, ""),
        _ if is_numeric || subject == Subject::NodeField => (count == 1, "exactly one value"),
        "In" | "NotIn" => (count > 0, "at least one value"),
        _ => (count == 0, "no values"),
    };
    let at = at.field("values");
    r.check(at, require(fits, operator, format_args!("takes {wanted} here, and has {count}")));

    for (index, value) in values.iter().enumerate() {
        let at = at.index(index);
        let result = if subject == Subject::NodeField {
            validate::object_name(value)
        } else {
            validate::label_value(value)
        };
        match result {
            // The API server does not check a preference's values, but the scheduler does.
            Err(violation) if subject == Subject::PreferredNodeLabel => {
                r.warn_ineffective(at, violation)
            }
            Ok(()) if is_numeric && value.parse::<i64>().is_err() => {
                r.warn_ineffective(
                    at,
                    Violation::new(
                        value,
                        format_args!(
                            "is not a whole number, so the scheduler cannot apply {operator}"
                        ),
                    ),
                );
            }
            result => r.check(at, result),
        }
    }
}

pub(super) fn check_weight(r: &mut Resolver, at: At, weight: i32) {
    r.check(at.field("weight"), validate::in_range(weight.into(), 1, 100));
}
