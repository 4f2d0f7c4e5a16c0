//! `require`, `forbid`, `allow` and `max`.

use std::collections::BTreeMap;

use kfpod_document::Fault;
use kfpod_k8s::validate;
use kfpod_types::FieldPath;
use kfpod_types::kfpod::v1::site_policy::{self, Requirements, Uses};

use crate::amounts;
use crate::globs::{self, Globs, Subject};
use crate::uses::List;

#[derive(Debug)]
pub(crate) struct Conditions {
    pub(crate) required: Requirements,
    /// Only the lists that are given.
    pub(crate) forbidden: Vec<(List, Globs)>,
    pub(crate) allowed: Vec<(List, Globs)>,
    pub(crate) max: BTreeMap<String, String>,
}

impl Conditions {
    pub(crate) fn read(rule: &site_policy::Rule, at: &FieldPath, faults: &mut Vec<Fault>) -> Self {
        let mut lists = |part: &'static str, uses: &Option<Uses>| {
            let lists = uses.iter().flat_map(List::all_of).filter(|(_, globs)| !globs.is_empty());
            let read = |(list, globs): (List, &[String])| {
                let (field, _, subject) = list.describe();
                (list, Globs::read(globs, subject, &at.clone().field(part).field(field), faults))
            };
            lists.map(read).collect()
        };
        let (forbidden, allowed) = (lists("forbid", &rule.forbid), lists("allow", &rule.allow));
        let mut check = |at: FieldPath, result: Result<(), validate::Violation>| {
            faults
                .extend(result.err().map(|violation| Fault::new(violation.to_string()).under(at)));
        };
        rule.max.iter().for_each(|(name, amount)| {
            let result = if name.contains(['*', '?']) {
                globs::check(name, Subject::Resource).and(amounts::check("cpu", amount))
            } else {
                amounts::check(name, amount)
            };
            check(at.clone().field("max").key(name), result)
        });
        let required = rule.require.clone().unwrap_or_default();
        for (list, keys) in required_keys(&required) {
            for (index, key) in keys.iter().enumerate() {
                let result = match list {
                    "labels" => validate::label_key(key),
                    "annotations" => validate::annotation_key(key),
                    _ => amounts::check(key, "0"),
                };
                check(at.clone().field("require").field(list).index(index), result);
            }
        }
        Self { required, forbidden, allowed, max: rule.max.clone() }
    }

    pub(crate) fn is_empty(&self) -> bool {
        !self.binds_authors() && self.required == Requirements::default()
    }

    /// Whether it has `forbid`, `allow` or `max`, which check only a task's pod.
    pub(crate) fn binds_authors(&self) -> bool {
        self.has_lists() || !self.max.is_empty()
    }

    pub(crate) fn has_lists(&self) -> bool {
        !self.forbidden.is_empty() || !self.allowed.is_empty()
    }

    pub(crate) fn has_allow_list(&self, list: List) -> bool {
        find(&self.allowed, list).is_some()
    }
}

pub(crate) fn find(lists: &[(List, Globs)], wanted: List) -> Option<&Globs> {
    lists.iter().find(|(list, _)| *list == wanted).map(|(_, globs)| globs)
}

pub(crate) fn required_keys(required: &Requirements) -> [(&'static str, &[String]); 4] {
    let Requirements { labels, annotations, limits, requests, deadline: _ } = required;
    [
        ("labels", labels),
        ("annotations", annotations),
        (amounts::LIMITS, limits),
        (amounts::REQUESTS, requests),
    ]
}
