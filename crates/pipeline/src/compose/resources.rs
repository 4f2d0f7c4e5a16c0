//! The main container's CPU, memory and accelerators.

use std::collections::BTreeMap;

use kfpod_driver::k8s_openapi::api::core::v1::ResourceRequirements;
use kfpod_driver::k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kfpod_k8s::validate;
use kfpod_policy::UnknownAmount;
use kfpod_spec::paths;
use kfpod_types::FieldPath;
use kfpod_types::ml_pipelines::pipeline_deployment_config::pipeline_container_spec::resource_spec::AcceleratorConfig;

use super::{Composer, Filled, Origin, State};
use crate::{Problem, Stage, Violation};

/// One request or limit.
struct Amount {
    list: &'static str,
    resource: String,
    value: Filled,
    field: FieldPath,
}

#[allow(deprecated)]
pub(super) fn resources(
    c: &mut Composer,
    origins: &mut Vec<(FieldPath, Origin)>,
) -> Option<ResourceRequirements> {
    let spec = c.task.container.resources.as_ref()?;
    let at = paths::container(c.task.label).field("resources");
    let number = |value: f64, unit: &str| {
        if value == 0.0 { String::new() } else { format!("{value}{unit}") }
    };
    let mut amounts = Vec::new();
    for (list, resource, current, legacy) in [
        (
            "limits",
            "cpu",
            ("resourceCpuLimit", &spec.resource_cpu_limit),
            ("cpuLimit", number(spec.cpu_limit, "")),
        ),
        (
            "limits",
            "memory",
            ("resourceMemoryLimit", &spec.resource_memory_limit),
            ("memoryLimit", number(spec.memory_limit, "G")),
        ),
        (
            "requests",
            "cpu",
            ("resourceCpuRequest", &spec.resource_cpu_request),
            ("cpuRequest", number(spec.cpu_request, "")),
        ),
        (
            "requests",
            "memory",
            ("resourceMemoryRequest", &spec.resource_memory_request),
            ("memoryRequest", number(spec.memory_request, "G")),
        ),
    ] {
        let (field, value) = either(c, &at, current, (legacy.0, &legacy.1));
        amounts.extend(value.map(|value| Amount {
            list,
            resource: resource.to_owned(),
            value,
            field,
        }));
    }
    amounts.extend(
        spec.accelerator
            .as_ref()
            .and_then(|spec| accelerator(c, &at.clone().field("accelerator"), spec)),
    );
    for unusable in amounts.extract_if(.., |amount| amount.value.state != State::Known) {
        left_out(
            c,
            unusable.field,
            UnknownAmount { list: unusable.list, resource: Some(unusable.resource) },
        );
    }
    origins.extend(amounts.iter().map(|amount| {
        let field =
            FieldPath::default().field("resources").field(amount.list).key(&amount.resource);
        (field, amount.value.traced_to(amount.field.clone()))
    }));
    let [requests, limits]: [BTreeMap<String, String>; 2] = ["requests", "limits"].map(|list| {
        amounts
            .iter()
            .filter(|amount| amount.list == list)
            .map(|amount| (amount.resource.clone(), amount.value.text.clone()))
            .collect()
    });
    for (path, violation) in validate::resources(&requests, &limits) {
        if let Some(amount) = amounts
            .iter()
            .find(|amount| FieldPath::default().field(amount.list).key(&amount.resource) == path)
        {
            let is_parsed = amount.value.text.parse::<validate::Quantity>().is_ok();
            let stage = if is_parsed { Stage::Pod } else { Stage::Driver };
            c.invalid(stage, amount.field.clone(), amount.value.origin.clone(), violation);
        }
    }
    let quantities = |amounts: BTreeMap<String, String>| {
        (!amounts.is_empty())
            .then(|| amounts.into_iter().map(|(name, amount)| (name, Quantity(amount))).collect())
    };
    (!amounts.is_empty()).then(|| ResourceRequirements {
        requests: quantities(requests),
        limits: quantities(limits),
        ..Default::default()
    })
}

fn left_out(c: &mut Composer, field: FieldPath, amount: UnknownAmount) {
    c.unknown_amounts.push(amount);
    c.run.backend.resource_left_out(c, field);
}

/// The current field if it is set, or else the deprecated one. No value if both are empty, or null.
fn either(
    c: &mut Composer,
    at: &FieldPath,
    current: (&'static str, &String),
    legacy: (&'static str, &String),
) -> (FieldPath, Option<Filled>) {
    let unread = c.run.backend.unread_resource(at.clone().field(current.0));
    let is_read = unread.is_none();
    if let Some(problem) = unread.filter(|_| !current.1.is_empty() && legacy.1.is_empty()) {
        let filled = Filled { text: current.1.clone(), state: State::Invalid, origin: None };
        let path = problem.path.clone();
        c.report(problem);
        return (path, Some(filled));
    }
    let (field, text) = if !current.1.is_empty() && is_read { current } else { legacy };
    let path = at.clone().field(field);
    let value = if text.is_empty() { None } else { c.run.backend.fill_value(c, text, &path) };
    (path, value)
}

#[allow(deprecated)]
fn accelerator(c: &mut Composer, at: &FieldPath, spec: &AcceleratorConfig) -> Option<Amount> {
    let legacy_count = if spec.count > 0 { spec.count.to_string() } else { String::new() };
    let (kind_field, kind) =
        either(c, at, ("resourceType", &spec.resource_type), ("type", &spec.r#type));
    let (count_field, count) =
        either(c, at, ("resourceCount", &spec.resource_count), ("count", &legacy_count));
    let [kind, count] = [kind, count].map(|half| half.filter(|half| !half.text.is_empty()));
    let (field, has_type) = match (kind, count) {
        (Some(kind), Some(count)) if kind.state == State::Known => {
            // Without a count of its own to blame, a fault can only be the type's.
            let only_kind = [(kind.text.clone(), "0".to_owned())].into();
            if let Some((_, violation)) = validate::resources(&BTreeMap::new(), &only_kind).first()
            {
                c.invalid(Stage::Pod, kind_field, kind.origin, violation);
                return None;
            }
            return Some(Amount {
                list: "limits",
                resource: kind.text,
                value: count,
                field: count_field,
            });
        }
        (Some(_), Some(_)) => {
            left_out(c, kind_field, UnknownAmount { list: "limits", resource: None });
            return None;
        }
        (Some(_), None) => (kind_field, true),
        (None, Some(count)) if count.text != "0" => (count_field, false),
        _ => return None,
    };
    c.report(Problem::loss(Violation::HalfAccelerator(has_type), field));
    None
}
