//! The pull policy and pull secrets.

use k8s_openapi::api::core::v1::{LocalObjectReference, PodSpec};
use kfpod_types::kfp_kubernetes::ImagePullSecret;

use super::{add_missing, remove_repeats, repeats};
use crate::field::At;
use crate::resolver::{Name, Resolver};
use crate::validate;

#[derive(Clone, Debug)]
pub(super) struct Pull {
    policy: Option<String>,
    secrets: Vec<LocalObjectReference>,
}

pub(super) fn resolve(r: &mut Resolver, policy: String, secrets: Vec<ImagePullSecret>) -> Pull {
    let rule = |policy: &str| validate::one_of(policy, &["Always", "IfNotPresent", "Never"]);
    let policy = if policy.is_empty() {
        None
    } else {
        r.whole(|r| r.valid(At::Top("imagePullPolicy"), policy, rule))
    };

    let at = At::Top("imagePullSecret");
    let secrets = secrets.into_iter().enumerate().filter_map(|(index, secret)| {
        #[allow(deprecated)]
        let ImagePullSecret { secret_name, secret_name_parameter } = secret;
        let name = Name::of_secret(secret_name, secret_name_parameter);
        let name = r.whole(|r| r.name(at.index(index), name, validate::object_name))?;
        Some(LocalObjectReference { name })
    });
    Pull { policy, secrets: secrets.collect() }
}

pub(super) fn merge(Pull { policy, mut secrets }: Pull, spec: &mut PodSpec, main: usize) {
    if policy.is_some() {
        spec.containers[main].image_pull_policy = policy;
    }
    let repeats = repeats(secrets.iter().map(|secret| &secret.name));
    remove_repeats(&mut secrets, &repeats);
    add_missing(&mut spec.image_pull_secrets, secrets);
}
