//! Devices from dynamic resource allocation.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::{PodResourceClaim, PodSpec, ResourceClaim};
use kfpod_k8s::validate::{self, quote};
use kfpod_types::kfp_kubernetes as proto;

use super::volume_names::candidate_names;
use super::{CONTAINERS, Item, SPEC};
use crate::Code;
use crate::field::At;
use crate::limits::MAX_ITEMS;
use crate::report::Report;
use crate::resolver::Resolver;

const TEMPLATE: &str = "resourceClaimTemplateName";

/// The names of the templates. One that is named twice gives two claims.
pub(super) fn resolve(r: &mut Resolver, claims: Vec<proto::PodResourceClaim>) -> Vec<Item<String>> {
    let mut templates = Vec::new();
    let at = At::Top("podResourceClaims");
    for (
        index,
        proto::PodResourceClaim { resource_claim_template_name: literal, resource_claim_json },
    ) in claims.into_iter().enumerate()
    {
        let at = at.index(index);
        let Some(parameter) = resource_claim_json else {
            templates.extend(
                r.setting(|r| (index, r.valid(at.field(TEMPLATE), literal, validate::object_name))),
            );
            continue;
        };
        if !literal.is_empty() {
            r.superseded(at.field(TEMPLATE), &quote(&literal), "resourceClaimJson");
        }
        let at = at.field("resourceClaimJson");
        let Some(value) = r.json(at, &parameter) else { continue };
        templates.extend(r.one_or_many(at.inside(), &value, |r, at, value| {
            let [name] = r.object(at, Some(value), [TEMPLATE]);
            let template = r.string(at.field(TEMPLATE), name);
            if value.is_object() && name.is_none_or(|name| name.is_string()) {
                r.check(at.field(TEMPLATE), validate::object_name(&template));
            }
            (index, template)
        }));
    }
    if templates.len() > MAX_ITEMS {
        r.error(Code::TooLarge, at, format!("holds more than the limit of {MAX_ITEMS} claims"));
        templates.clear();
    }
    templates
}

pub(super) fn merge(
    templates: Vec<Item<String>>,
    spec: &mut PodSpec,
    main: usize,
    report: &mut Report,
) {
    if templates.is_empty() {
        return;
    }
    let claims = spec.resource_claims.get_or_insert_default();
    let own =
        spec.containers[main].resources.get_or_insert_default().claims.get_or_insert_default();
    // The pod's claims that no template of the config has taken yet.
    let mut spare: Vec<usize> = (0..claims.len()).collect();
    let list = At::Top("podResourceClaims");
    for (index, template) in templates {
        let is_of_template =
            |&index: &usize| claims[index].resource_claim_template_name.as_ref() == Some(&template);
        let name = match spare.iter().position(is_of_template) {
            Some(position) => claims[spare.remove(position)].name.clone(),
            None => {
                let taken: BTreeSet<&String> = claims.iter().map(|claim| &claim.name).collect();
                let name = candidate_names(&template)
                    .find(|name| !taken.contains(name))
                    .unwrap_or_default();
                report.trace(SPEC.field("resourceClaims").index(claims.len()), list.index(index));
                claims.push(PodResourceClaim {
                    name: name.clone(),
                    resource_claim_template_name: Some(template),
                    ..Default::default()
                });
                name
            }
        };
        if !own.iter().any(|claim| claim.name == name) {
            report.trace(
                CONTAINERS.index(main).field("resources").field("claims").index(own.len()),
                list.index(index),
            );
            own.push(ResourceClaim { name, ..Default::default() });
        }
    }
}
