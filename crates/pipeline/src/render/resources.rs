//! The main container's CPU, memory and accelerators.

use std::collections::BTreeMap;

use kfpod_driver::k8s_openapi::api::core::v1::ResourceRequirements;
use kfpod_driver::k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kfpod_driver::placeholder::Reader;
use kfpod_driver::{Code, Severity, validate};
use kfpod_types::FieldPath;
use kfpod_types::ml_pipelines::pipeline_deployment_config::pipeline_container_spec::resource_spec::AcceleratorConfig;

use super::notes::{Filled, Notes};
use crate::{Cause, Problem, paths};

/// One request or limit.
struct Amount {
    list: &'static str,
    resource: String,
    value: Filled,
    field: FieldPath,
}

#[allow(deprecated)]
pub(super) fn resources(notes: &mut Notes) -> Option<ResourceRequirements> {
    let spec = notes.task.container.resources.as_ref()?;
    let at = paths::container(notes.task.label).field("resources");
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
        let (field, value) = either(notes, &at, current, (legacy.0, &legacy.1));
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
            .and_then(|spec| accelerator(notes, &at.clone().field("accelerator"), spec)),
    );
    for open in amounts.extract_if(.., |amount| amount.value.is_open) {
        left_out(notes, open.field);
    }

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
            notes.invalid(amount.field.clone(), amount.value.origin.clone(), &violation);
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

fn left_out(notes: &mut Notes, field: FieldPath) {
    let message = "depends on a value that is known only at run time, so it is left out";
    notes.report(Problem::new(Severity::Note, Cause::Value(Code::Unresolved), field, message));
}

/// The current field if it is set, or else the deprecated one. No value if both are empty, or null.
fn either(
    notes: &mut Notes,
    at: &FieldPath,
    current: (&'static str, &String),
    legacy: (&'static str, &String),
) -> (FieldPath, Option<Filled>) {
    let (field, text) = if current.1.is_empty() { legacy } else { current };
    let path = at.clone().field(field);
    let value =
        if text.is_empty() { None } else { notes.fill(Reader::Plain, text, || path.clone()) };
    (path, value)
}

#[allow(deprecated)]
fn accelerator(notes: &mut Notes, at: &FieldPath, spec: &AcceleratorConfig) -> Option<Amount> {
    let legacy_count = if spec.count > 0 { spec.count.to_string() } else { String::new() };
    let (kind_field, kind) =
        either(notes, at, ("resourceType", &spec.resource_type), ("type", &spec.r#type));
    let (count_field, count) =
        either(notes, at, ("resourceCount", &spec.resource_count), ("count", &legacy_count));
    let [kind, count] = [kind, count].map(|half| half.filter(|half| !half.text.is_empty()));
    let (field, lacks) = match (kind, count) {
        (Some(kind), Some(count)) if !kind.is_open => {
            // Without a count of its own to blame, a fault can only be the type's.
            let only_kind = [(kind.text.clone(), "0".to_owned())].into();
            if let Some((_, violation)) = validate::resources(&BTreeMap::new(), &only_kind).first()
            {
                notes.invalid(kind_field, kind.origin, violation);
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
            left_out(notes, kind_field);
            return None;
        }
        (Some(_), None) => (kind_field, "a type but no count"),
        (None, Some(count)) if count.text != "0" => (count_field, "a count but no type"),
        _ => return None,
    };
    let message = format!("the accelerator has {lacks}, so the task gets none");
    notes.report(Problem::new(Severity::Warning, Cause::HalfAccelerator, field, message));
    None
}
