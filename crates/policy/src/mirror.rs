//! `mirror`: the registries that images come from.

use kfpod_document::Fault;
use kfpod_driver::k8s_openapi::api::core::v1::PodTemplateSpec;
use kfpod_k8s::image::{self, Reference};
use kfpod_types::FieldPath;
use kfpod_types::kfpod::v1::site_policy;

use crate::{Context, InputField, Outcome, top};

/// One entry of a rule's `mirror`.
#[derive(Debug)]
pub(crate) struct Mirror {
    /// With its registry in the usual spelling.
    from: String,
    to: String,
    overrides: bool,
    field: FieldPath,
}

impl Mirror {
    pub(crate) fn read(
        rule: &site_policy::Rule,
        at: &FieldPath,
        faults: &mut Vec<Fault>,
    ) -> Vec<Self> {
        let read = |(from, to): (&String, &String)| {
            let field = at.clone().field("mirror").key(from);
            let is_chained = |(other, target): (&String, &String)| {
                other != from && other != target && from != to && from.starts_with(target)
            };
            let fault = fault_of(from).or_else(|| fault_of(to)).or_else(|| {
                let message = if from.ends_with('/') != to.ends_with('/') {
                    format!("end both {from:?} and {to:?} with '/', or neither")
                } else if rule.mirror.iter().any(is_chained) {
                    format!(
                        "{from:?} is in another entry's mirror, and an image is moved only once"
                    )
                } else {
                    return None;
                };
                Some(message)
            });
            faults.extend(fault.map(|message| Fault::new(message).under(field.clone())));
            let host = from.split('/').next().unwrap_or_default();
            let from = Reference::of(&format!("{host}/name")).registry() + &from[host.len()..];
            Self { from, to: to.clone(), overrides: rule.r#override, field }
        };
        rule.mirror.iter().map(read).collect()
    }

    /// What it makes of the image, if the image starts with its `from`.
    pub(crate) fn copy_of(&self, image: &str) -> Option<String> {
        Some(format!("{}{}", self.to, full_name(image).strip_prefix(&self.from)?))
    }
}

/// Why no full name starts like this.
fn fault_of(start: &str) -> Option<String> {
    let sample = format!("{start}{}name", if start.contains('/') { "" } else { "/" });
    let reason = if Reference::of(&sample).host.is_none() {
        "it needs a registry, as in docker.io/library/"
    } else if start.contains(['*', '?']) {
        "it is compared as plain text, not as a glob"
    } else {
        image::fault(&sample).filter(|_| image::fault(start).is_some())?
    };
    Some(format!("{start:?} is not the start of an image's full name: {reason}"))
}

fn full_name(image: &str) -> String {
    let reference = Reference::of(image);
    let ending =
        |mark, part: Option<&str>| part.map(|part| format!("{mark}{part}")).unwrap_or_default();
    reference.repository() + &ending(':', reference.tag) + &ending('@', reference.digest)
}

/// The mirrors of the rules that are for one pod, in their order.
pub(crate) struct Mirrors<'a>(pub(crate) Vec<&'a Mirror>);

impl Mirrors<'_> {
    /// The image's new name, with the entry that gives it. An image that is in a mirror stays there.
    pub(crate) fn find(&self, image: &str) -> Option<(String, &FieldPath)> {
        let mut moving = self.0.iter().filter(|mirror| mirror.from != mirror.to);
        if moving
            .any(|mirror| image.starts_with(&mirror.to) || full_name(image).starts_with(&mirror.to))
            || image::fault(image).is_some()
        {
            return None;
        }
        let copies = self.0.iter().filter_map(|mirror| Some((mirror.copy_of(image)?, mirror)));
        let (copy, mirror) = copies.reduce(|best, next| {
            let wins = (next.1.from.len(), next.1.overrides) > (best.1.from.len(), false);
            if wins { next } else { best }
        })?;
        Some((copy, &mirror.field))
    }

    /// The full names that an image in a mirror may be a copy of.
    pub(crate) fn originals(&self, image: &str) -> impl Iterator<Item = String> {
        self.0.iter().filter_map(move |mirror| {
            Some(format!("{}{}", mirror.from, image.strip_prefix(&mirror.to)?))
        })
    }

    pub(crate) fn apply(
        &self,
        pod: &mut PodTemplateSpec,
        context: &dyn Context,
        outcome: &mut Outcome,
    ) {
        let Some(spec) = pod.spec.as_mut().filter(|_| !self.0.is_empty()) else { return };
        let init = spec.init_containers.as_deref_mut().unwrap_or_default();
        for (list, containers) in
            [("containers", spec.containers.as_mut_slice()), ("initContainers", init)]
        {
            for (index, container) in containers.iter_mut().enumerate() {
                let field = top("spec").field(list).index(index).field("image");
                let image =
                    container.image.as_deref().filter(|image| !context.is_stand_in(&field, image));
                if let Some((copy, source)) = image.and_then(|image| self.find(image)) {
                    container.image = Some(copy);
                    outcome.origins.push((field, InputField::Policy(source.clone())));
                }
            }
        }
    }
}
