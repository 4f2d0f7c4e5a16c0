//! `match` and `except`.

use kfpod_document::Fault;
use kfpod_driver::k8s_openapi::api::core::v1::PodTemplateSpec;
use kfpod_stock::Role;
use kfpod_types::FieldPath;
use kfpod_types::kfpod::v1::site_policy;
use wildmatch::WildMatch;

use crate::globs::{self, Globs, Subject};
use crate::{Context, amounts, main_field, main_of, top};

/// Whether a selector holds. Of several answers that all have to hold, the least counts.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Answer {
    No,
    /// With the words that finish "the rule depends on …".
    Unknown(&'static str),
    Yes,
}

impl From<bool> for Answer {
    fn from(holds: bool) -> Self {
        if holds { Self::Yes } else { Self::No }
    }
}

pub(crate) const NO_NAMESPACE: Answer = Answer::Unknown("the namespace, and none is given");

#[derive(Clone, Debug)]
pub(crate) struct Selector {
    namespaces: Globs,
    images: Globs,
    resources: Globs,
    pub(crate) roles: Vec<Role>,
    labels: Vec<(String, WildMatch)>,
    /// It grants what it holds for, so an image has to match for sure.
    pub(crate) is_exception: bool,
}

impl Selector {
    /// Its `roles` are empty if none are written.
    pub(crate) fn read(
        written: &site_policy::Selector,
        at: &FieldPath,
        faults: &mut Vec<Fault>,
    ) -> Self {
        let site_policy::Selector { namespaces, images, resources, roles, labels } = written;
        let field = |name: &'static str| at.clone().field(name);
        let mut chosen = Vec::new();
        for (index, glob) in roles.iter().enumerate() {
            let before = chosen.len();
            chosen.extend(Role::all().filter(|role| WildMatch::new(glob).matches(role.name())));
            if chosen.len() == before {
                let message =
                    format!("{glob:?} matches no role; the roles are task, driver and importer");
                faults.push(Fault::new(message).under(field("roles").index(index)));
            }
        }
        for (key, glob) in labels {
            let of_value =
                if glob.is_empty() { Ok(()) } else { globs::check(glob, Subject::LabelValue) };
            if let Err(violation) = kfpod_k8s::validate::label_key(key).and(of_value) {
                faults.push(Fault::new(violation.to_string()).under(field("labels").key(key)));
            }
        }
        Self {
            namespaces: Globs::read(namespaces, Subject::Namespace, &field("namespaces"), faults),
            images: Globs::read(images, Subject::Image, &field("images"), faults),
            resources: Globs::read(resources, Subject::Resource, &field("resources"), faults),
            roles: chosen,
            labels: labels.iter().map(|(key, glob)| (key.clone(), WildMatch::new(glob))).collect(),
            is_exception: false,
        }
    }

    /// Whether it holds for every pod that `other` holds for.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        let has_label = |(key, glob): &(String, WildMatch)| {
            let mut labels = other.labels.iter().filter(|(own, _)| own == key);
            labels.any(|(_, own)| own == glob || *glob == WildMatch::new("*"))
        };
        self.namespaces.covers(&other.namespaces)
            && self.images.covers(&other.images)
            && self.resources.covers(&other.resources)
            && (self.resources.is_empty() || !other.resources.is_empty())
            && (self.roles.is_empty() || other.roles.iter().all(|role| self.roles.contains(role)))
            && self.labels.iter().all(has_label)
    }

    pub(crate) fn label_keys(&self) -> impl Iterator<Item = &str> {
        self.labels.iter().map(|(key, _)| key.as_str())
    }

    pub(crate) fn needs_namespace(&self) -> bool {
        !self.namespaces.is_empty() && !self.namespaces.written().any(|glob| glob == "*")
    }

    pub(crate) fn holds(&self, pod: &PodTemplateSpec, role: Role, context: &dyn Context) -> Answer {
        if !self.roles.is_empty() && !self.roles.contains(&role) {
            return Answer::No;
        }
        let mut answer = Answer::Yes;
        if self.needs_namespace() {
            let holds = |namespace| self.namespaces.find(namespace).is_some().into();
            answer = context.namespace().map_or(NO_NAMESPACE, holds);
        }
        let Some((index, main)) = main_of(pod).filter(|_| answer != Answer::No) else {
            return Answer::No;
        };
        if !self.images.is_empty() {
            let image = main.image.as_deref().unwrap_or_default();
            answer = answer.min(if context.is_stand_in(&main_field(index).field("image"), image) {
                Answer::Unknown("the image, which is known only at run time")
            } else if self.is_exception {
                self.images.find(image).is_some().into()
            } else {
                self.images.find_possible(image).is_some().into()
            });
        }
        if !self.resources.is_empty() {
            let is_chosen = |resource: &str| self.resources.find(resource).is_some();
            let mut all =
                amounts::LISTS.into_iter().filter_map(|list| amounts::of(main, list)).flatten();
            let mut unknown = context.unknown_amounts().iter();
            if !all.any(|(name, amount)| {
                is_chosen(name) && amounts::parse(&amount.0) != Some(Default::default())
            }) {
                let may_hold =
                    unknown.any(|amount| amount.resource.as_deref().is_none_or(is_chosen));
                let unknown = Answer::Unknown("a resource, which is known only at run time");
                answer = answer.min(if may_hold { unknown } else { Answer::No });
            }
        }
        let labels = pod.metadata.as_ref().and_then(|metadata| metadata.labels.as_ref());
        for (key, glob) in &self.labels {
            answer = answer.min(match labels.and_then(|labels| labels.get(key)) {
                Some(value)
                    if context.is_stand_in(&top("metadata").field("labels").key(key), value)
                        && *glob != WildMatch::new("*") =>
                {
                    Answer::Unknown("a label, which is known only at run time")
                }
                value => value.is_some_and(|value| glob.matches(value)).into(),
            });
        }
        answer
    }
}
