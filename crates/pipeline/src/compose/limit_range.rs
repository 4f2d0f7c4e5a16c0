//! The namespace's LimitRanges, which give a pod defaults and may refuse it or a claim.

use kfpod_driver::MAIN;
use kfpod_driver::k8s_openapi::api::core::v1::{LimitRange, PodTemplateSpec};
use kfpod_k8s::limit_range::{self, Bound, Refusal, Subject};
use kfpod_policy::UnknownAmount;
use kfpod_spec::paths;
use kfpod_stock::pod::{ARGO_INIT, ARGO_WAIT, LAUNCHER};
use kfpod_types::FieldPath;

use super::task_pod::origin_in;
use super::{Composer, Layer, Origin, container_field};
use crate::{Problem, Stage, Violation};

/// Returns the origin of each default. `unknown` are the amounts that `main` gets at run time.
///
/// The API server does this before it calls a webhook, and again after one has changed the pod.
pub(super) fn set_defaults(
    ranges: &[LimitRange],
    pod: &mut PodTemplateSpec,
    unknown: &[UnknownAmount],
) -> Vec<(FieldPath, Origin)> {
    let Some(spec) = pod.spec.as_mut().filter(|_| !ranges.is_empty()) else { return Vec::new() };
    let init = spec.init_containers.iter_mut().flatten().enumerate();
    let all = spec.containers.iter_mut().enumerate().map(|item| ("containers", item));
    let mut origins = Vec::new();
    for (kind, (index, container)) in all.chain(init.map(|item| ("initContainers", item))) {
        let is_unknown = |resource: &str| {
            container.name == MAIN && unknown.iter().any(|amount| amount.may_be(resource))
        };
        let added = limit_range::set_defaults(ranges, &mut container.resources, is_unknown);
        origins.extend(added.into_iter().map(|(list, resource)| {
            let field = FieldPath::default().field("spec").field(kind).index(index);
            let field = field.field("resources").field(list).key(resource);
            (field, Origin::new(Layer::Defaults, FieldPath::default()))
        }));
    }
    origins
}

/// Reports what they refuse of a task's finished pod, and of the claims of its ephemeral volumes.
pub(super) fn check(c: &mut Composer, pod: &PodTemplateSpec) {
    let ranges = &c.run.site.limit_ranges;
    let Some(spec) = pod.spec.as_ref().filter(|_| !ranges.is_empty()) else { return };
    let main = spec.containers.iter().position(|own| own.name == MAIN).unwrap_or_default();
    let mut seen = Vec::new();
    for refusal in limit_range::check_pod(ranges, spec) {
        let Refusal { subject, resource, .. } = &refusal;
        let name = match subject {
            Subject::Container(name) => name.as_str(),
            _ => MAIN,
        };
        let is_certain = match refusal.bound {
            Bound::Max => refusal.found.is_some(),
            Bound::Min => refusal.found.is_some() && *subject != Subject::Pod,
            Bound::Ratio | Bound::DefaultLimit => false,
        };
        let is_unknown = c.unknown_amounts.iter().any(|amount| amount.may_be(resource));
        // A container that is too large makes its pod so too.
        let key = (name.to_owned(), resource.clone());
        if (name == MAIN && is_unknown && !is_certain) || seen.contains(&key) {
            continue;
        }
        seen.push(key);
        if [ARGO_INIT, ARGO_WAIT, LAUNCHER].contains(&name) {
            c.report(of_backend(refusal));
            continue;
        }
        let origins = [refusal.list, "limits", "requests"].map(|list| {
            let field = container_field(main).field("resources").field(list).key(resource);
            origin_in(&c.origins, &field)
        });
        let written = origins
            .into_iter()
            .find(|origin| name == MAIN && origin.path.fields().any(|field| field == "resources"));
        let problem = match written {
            // The amount is refused in any namespace.
            Some(own) if c.problems.iter().any(|it| it.stage.is_some() && it.path == own.path) => {
                continue;
            }
            Some(origin) => problem(refusal, origin.path).with_origin(origin.value),
            None => problem(refusal, c.task.call.field()),
        };
        c.report(problem);
    }
    for (index, volume) in spec.volumes.iter().flatten().enumerate() {
        let template = volume.ephemeral.as_ref().and_then(|it| it.volume_claim_template.as_ref());
        let Some(template) = template else { continue };
        let field = FieldPath::default().field("spec").field("volumes").index(index);
        let origin = origin_in(&c.origins, &field);
        if !origin.has_stand_in {
            for refusal in limit_range::check_claim(ranges, &template.spec) {
                c.report(problem(refusal, origin.path.clone()));
            }
        }
    }
}

/// What they refuse of a driver's or an importer's pod.
pub(super) fn of_system_pod(ranges: &[LimitRange], pod: &PodTemplateSpec) -> Vec<Problem> {
    let refusals = pod.spec.iter().flat_map(|spec| limit_range::check_pod(ranges, spec));
    refusals.map(of_backend).collect()
}

pub(super) fn problem(refusal: Refusal, path: FieldPath) -> Problem {
    let violation = Violation::LimitRange { refusal: Box::new(refusal), is_backends: false };
    Problem::failure(Stage::Pod, violation, path)
}

fn of_backend(refusal: Refusal) -> Problem {
    let violation = Violation::LimitRange { refusal: Box::new(refusal), is_backends: true };
    Problem::failure(Stage::Pod, violation, paths::component(None))
}
