//! Checks a pod against a rule's conditions.

use kfpod_driver::k8s_openapi::api::core::v1::PodTemplateSpec;
use kfpod_types::FieldPath;

use crate::conditions::{find, required_keys};
use crate::rule::Rule;
use crate::uses::{List, Use};
use crate::{Context, Kind, Violation, amounts, main_of, top};

impl Rule {
    pub(crate) fn check_use(&self, used: &Use, context: &dyn Context) -> Option<Violation> {
        let (forbidden, allowed) = (
            find(&self.conditions.forbidden, used.list),
            find(&self.conditions.allowed, used.list),
        );
        forbidden.or(allowed)?;
        let ((list, noun, _), value) = (used.list.describe(), &used.value);
        let violation = |kind, part: FieldPath, mut message: String| {
            if used.may_be_launcher {
                message += "; if it is the site's own copy of KFP's launcher, add it to the policy's launcherImages";
            }
            Some(self.violation(kind, used.field.clone(), &part, message))
        };
        let (forbid, allow) = (|| top("forbid").field(list), || top("allow").field(list));
        if context.is_stand_in(&used.field, value) {
            let message = format!(
                "the {noun} is known only at run time, so it is checked when the pod is created"
            );
            return violation(
                Kind::Unchecked,
                if forbidden.is_some() { forbid() } else { allow() },
                message,
            );
        }
        if used.list == List::Tolerations && value.is_empty() {
            let is_allowed = forbidden.is_none()
                && allowed.is_some_and(|globs| globs.written().any(|glob| glob == "*"));
            let message =
                "a toleration without a key tolerates every taint, and only some may be tolerated";
            let part = if forbidden.is_some() { forbid() } else { allow() };
            return violation(Kind::Broken, part, message.to_owned()).filter(|_| !is_allowed);
        }
        if let Some((globs, index)) =
            forbidden.and_then(|globs| Some((globs, globs.find_possible(value)?)))
        {
            let glob = globs.written().nth(index).filter(|glob| glob != value);
            let reason =
                glob.map(|glob| format!(", since it matches {glob:?}")).unwrap_or_default();
            return violation(
                Kind::Broken,
                forbid().index(index),
                format!("the {noun} {value:?} is forbidden{reason}"),
            );
        }
        const SHOWN: usize = 5;
        let globs = allowed.filter(|globs| globs.find(value).is_none())?;
        let mut shown: Vec<String> =
            globs.written().take(SHOWN).map(|glob| format!("{glob:?}")).collect();
        shown.extend((globs.written().len() > SHOWN).then(|| "…".to_owned()));
        violation(
            Kind::Broken,
            allow(),
            format!("the {noun} {value:?} is not among those allowed ({})", shown.join(", ")),
        )
    }

    /// `undecided` are the rules that may yet add to the finished pod. `subject` names the pod.
    pub(crate) fn check_required(
        &self,
        (pod, subject): (&PodTemplateSpec, &str),
        undecided: &[&Self],
        context: &dyn Context,
    ) -> Vec<Violation> {
        let (metadata, main) = (pod.metadata.as_ref(), main_of(pod).map(|(_, main)| main));
        let has = |list: &str, key: &String| match list {
            "labels" => metadata.and_then(|metadata| metadata.labels.as_ref()?.get(key)).is_some(),
            "annotations" => {
                metadata.and_then(|metadata| metadata.annotations.as_ref()?.get(key)).is_some()
            }
            _ => {
                let mut unknown = context.unknown_amounts().iter();
                main.and_then(|main| amounts::effective(main, list, key)).is_some()
                    || unknown.any(|amount| {
                        amount.may_be(key) && [list, amounts::LIMITS].contains(&amount.list)
                    })
            }
        };
        let mut violations = Vec::new();
        let mut lacks = |list: &'static str, what: String| {
            let message = format!("{subject} lacks {what}");
            violations.push(self.violation(
                Kind::Broken,
                FieldPath::default(),
                &top("require").field(list),
                message,
            ));
        };
        for (list, keys) in required_keys(&self.conditions.required) {
            let missing = keys.iter().filter(|key| {
                !has(list, key) && !undecided.iter().any(|rule| rule.gives(list, key))
            });
            let missing: Vec<String> = missing.map(|key| format!("{key:?}")).collect();
            let noun = if missing.len() == 1 { list.trim_end_matches('s') } else { list };
            let link = if amounts::LISTS.contains(&list) { " for" } else { "" };
            if !missing.is_empty() {
                lacks(list, format!("the {noun}{link} {}", missing.join(" and ")));
            }
        }
        let gives_deadline = |rule: &&Self| {
            rule.written.set.as_ref().is_some_and(|set| set.active_deadline_seconds > 0)
        };
        let has_deadline =
            pod.spec.as_ref().is_some_and(|spec| spec.active_deadline_seconds.is_some());
        if self.conditions.required.deadline
            && !has_deadline
            && !undecided.iter().any(gives_deadline)
        {
            lacks("deadline", "a deadline".to_owned());
        }
        violations
    }

    /// Whether its settings meet the requirement for this key.
    fn gives(&self, list: &str, key: &str) -> bool {
        let metadata = self.written.set.as_ref().and_then(|set| set.pod_metadata.as_ref());
        let resources = self.written.extras.as_ref().and_then(|extras| extras.resources.as_ref());
        match list {
            "labels" => metadata.is_some_and(|metadata| metadata.labels.contains_key(key)),
            "annotations" => {
                metadata.is_some_and(|metadata| metadata.annotations.contains_key(key))
            }
            _ => resources.is_some_and(|own| {
                own.limits.contains_key(key)
                    || (list == amounts::REQUESTS && own.requests.contains_key(key))
            }),
        }
    }
}
