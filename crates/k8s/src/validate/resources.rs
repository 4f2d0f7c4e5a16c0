//! A container's requests and limits.

use std::collections::BTreeMap;

use kfpod_types::FieldPath;

use super::metadata::is_qualified_name;
use super::{Quantity, Violation, require};

/// Every fault in a container's resources, each at a path such as `limits["cpu"]`.
pub fn resources(
    requests: &BTreeMap<String, String>,
    limits: &BTreeMap<String, String>,
) -> Vec<(FieldPath, Violation)> {
    let has_cpu_or_memory =
        requests.keys().chain(limits.keys()).any(|name| name == "cpu" || name == "memory");
    let mut faults = Vec::new();
    for (list, amounts) in [("requests", requests), ("limits", limits)] {
        for (name, text) in amounts {
            let result = amount(name, text, has_cpu_or_memory).and_then(|amount| match list {
                "requests" => within_limit(name, text, amount, limits.get(name)),
                _ => Ok(()),
            });
            faults.extend(
                result
                    .err()
                    .map(|violation| (FieldPath::default().field(list).key(name), violation)),
            );
        }
    }
    faults
}

/// Whether a device plugin or the like provides the resource.
pub fn is_extended_resource(name: &str) -> bool {
    name.contains('/') && !name.contains("kubernetes.io/")
}

fn amount(name: &str, text: &str, has_cpu_or_memory: bool) -> Result<Quantity, Violation> {
    let page_size = name.strip_prefix("hugepages-");
    let known = if is_extended_resource(name) {
        !name.starts_with("requests.") && is_qualified_name(&format!("requests.{name}"))
    } else {
        name.contains('/')
            || page_size.is_some()
            || matches!(name, "cpu" | "memory" | "ephemeral-storage")
    };
    let help = "is not a Kubernetes resource: use cpu, memory, ephemeral-storage, or a name with a domain such as nvidia.com/gpu";
    require(known && is_qualified_name(name), name, help)?;

    let amount: Quantity = text.parse()?;
    require(amount.millis() >= 0, text, "is negative")?;
    require(
        !is_extended_resource(name) || amount.millis() % 1000 == 0,
        text,
        format_args!("is not a whole number of {name}"),
    )?;
    if let Some(page_size) = page_size {
        let page = page_size.parse::<Quantity>()?.millis();
        require(
            page > 0 && page % 1000 == 0 && amount.millis() % page == 0,
            text,
            format_args!("is not a whole number of {name}"),
        )?;
        require(has_cpu_or_memory, name, "needs a request or limit of cpu or memory beside it")?;
    }
    Ok(amount)
}

fn within_limit(
    name: &str,
    text: &str,
    request: Quantity,
    limit: Option<&String>,
) -> Result<(), Violation> {
    let must_equal_limit = is_extended_resource(name) || name.starts_with("hugepages-");
    let Some(limit) = limit else {
        return require(
            !must_equal_limit,
            text,
            format_args!("is a request for {name}, which needs an equal limit"),
        );
    };
    // A limit that is no quantity has a fault of its own. The API server rounds both to thousandths.
    let Ok(most) = limit.parse::<Quantity>().map(Quantity::millis) else { return Ok(()) };
    require(
        !must_equal_limit || request.millis() == most,
        text,
        format_args!("must equal the {name} limit of {limit}"),
    )?;
    require(
        request.millis() <= most,
        text,
        format_args!("is more than the {name} limit of {limit}"),
    )
}
