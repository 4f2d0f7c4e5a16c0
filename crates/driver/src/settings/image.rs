//! The pull policy and pull secrets.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::{LocalObjectReference, PodSpec};
use kfpod_types::kfp_kubernetes::ImagePullSecret;

use super::add_missing;
use crate::report::At;
use crate::resolver::{Name, Resolver};
use crate::validate;

#[derive(Clone, Debug)]
pub(super) struct Pull {
    policy: Option<String>,
    secrets: Vec<String>,
}

pub(super) fn resolve(r: &mut Resolver, policy: &str, secrets: &[ImagePullSecret]) -> Pull {
    let rule = |policy: &str| validate::one_of(policy, &["Always", "IfNotPresent", "Never"]);
    let policy = if policy.is_empty() {
        None
    } else {
        r.whole(|r| r.valid(At::Top("imagePullPolicy"), policy, rule))
    };

    let at = At::Top("imagePullSecret");
    let secrets = secrets.iter().enumerate().filter_map(|(index, secret)| {
        #[allow(deprecated)]
        let ImagePullSecret { secret_name, secret_name_parameter } = secret;
        let name = Name::of_secret(secret_name, secret_name_parameter);
        r.whole(|r| r.name(at.index(index), &name, validate::object_name))
    });
    Pull { policy, secrets: secrets.collect() }
}

pub(super) fn merge(pull: Pull, spec: &mut PodSpec, main: usize) {
    if pull.policy.is_some() {
        spec.containers[main].image_pull_policy = pull.policy;
    }
    let mut seen = BTreeSet::new();
    let distinct = pull.secrets.iter().filter(|name| seen.insert(name.as_str()));
    add_missing(
        &mut spec.image_pull_secrets,
        distinct.map(|name| LocalObjectReference { name: name.clone() }).collect(),
    );
}
