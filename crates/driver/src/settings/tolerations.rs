//! Tolerations.

use k8s_openapi::api::core::v1::Toleration;
use kfpod_k8s::validate::{self, require};
use kfpod_types::kfp_kubernetes as proto;
use serde_json::Value;

use super::{Item, unless_empty};
use crate::field::At;
use crate::resolver::Resolver;

const TEXT_FIELDS: [&str; 4] = ["key", "operator", "value", "effect"];

pub(super) fn resolve(
    r: &mut Resolver,
    tolerations: Vec<proto::Toleration>,
) -> Vec<Item<Toleration>> {
    let mut resolved = Vec::new();
    let at = At::Top("tolerations");
    for (index, toleration) in tolerations.into_iter().enumerate() {
        let proto::Toleration { key, operator, value, effect, toleration_seconds, toleration_json } =
            toleration;
        let (at, mut texts) = (at.index(index), [key, operator, value, effect]);
        let Some(parameter) = toleration_json else {
            let filled = r.known_setting(|r| {
                std::array::from_fn(|field| {
                    r.text(at.field(TEXT_FIELDS[field]), std::mem::take(&mut texts[field]))
                })
            });
            resolved.extend(filled.and_then(|texts| {
                r.setting(|r| (index, checked(r, at, texts, toleration_seconds)))
            }));
            continue;
        };
        if toleration_seconds.is_some() || texts.iter().any(|text| !text.is_empty()) {
            r.superseded(at, "this toleration's other fields", "tolerationJson");
        }
        let at = at.field("tolerationJson");
        if let Some(value) = r.json(at, &parameter) {
            let items = r.one_or_many(at.inside(), &value, from_json);
            resolved.extend(items.into_iter().flatten().map(|item| (index, item)));
        }
    }
    resolved
}

fn from_json(r: &mut Resolver, at: At, value: &Value) -> Option<Toleration> {
    let fields =
        r.object(at, Some(value), ["key", "operator", "value", "effect", "tolerationSeconds"]);
    // A value of the wrong type would only cause further, misleading faults.
    let (texts, seconds) = r.setting(|r| {
        let texts =
            std::array::from_fn(|field| r.string(at.field(TEXT_FIELDS[field]), fields[field]));
        (texts, r.integer(at.field("tolerationSeconds"), fields[4]))
    })?;
    value.is_object().then(|| checked(r, at, texts, seconds))
}

fn checked(
    r: &mut Resolver,
    at: At,
    [key, operator, value, effect]: [String; 4],
    seconds: Option<i64>,
) -> Toleration {
    let exists = operator == "Exists";
    let key_result = if key.is_empty() {
        require(
            exists,
            &key,
            "is no key: name the taint, or use the operator Exists to tolerate every taint",
        )
    } else {
        validate::label_key(&key)
    };
    r.check(at.field("key"), key_result);
    if !operator.is_empty() {
        r.check(at.field("operator"), validate::one_of(&operator, &["Equal", "Exists"]));
    }
    let value_result = require(
        !exists || value.is_empty(),
        &value,
        "cannot go with Exists: remove it, or use Equal",
    );
    r.check(at.field("value"), value_result.and_then(|()| validate::label_value(&value)));
    if !effect.is_empty() {
        r.check(
            at.field("effect"),
            validate::one_of(&effect, &["NoSchedule", "PreferNoSchedule", "NoExecute"]),
        );
    }
    if seconds.is_some() {
        let result = require(
            effect == "NoExecute",
            &effect,
            "is the effect, but tolerationSeconds needs NoExecute",
        );
        r.check(at.field("tolerationSeconds"), result);
    }
    Toleration {
        key: unless_empty(key),
        operator: unless_empty(operator),
        value: unless_empty(value),
        effect: unless_empty(effect),
        toleration_seconds: seconds,
    }
}
