//! The pull policy and pull secrets.

use k8s_openapi::api::core::v1::{LocalObjectReference, PodSpec};
use kfpod_k8s::validate;
use kfpod_types::kfp_kubernetes::ImagePullSecret;

use super::{CONTAINERS, Item, SPEC, add_missing, remove_repeats, repeats};
use crate::field::At;
use crate::report::Report;
use crate::resolver::{Name, Resolver};

#[derive(Clone, Debug)]
pub(super) struct Pull {
    pub(super) policy: Option<String>,
    secrets: Vec<Item<LocalObjectReference>>,
}

pub(super) fn resolve(r: &mut Resolver, policy: String, secrets: Vec<ImagePullSecret>) -> Pull {
    let rule = |policy: &str| validate::one_of(policy, &["Always", "IfNotPresent", "Never"]);
    let policy = if policy.is_empty() {
        None
    } else {
        r.setting(|r| r.valid(At::Top("imagePullPolicy"), policy, rule))
    };

    let at = At::Top("imagePullSecret");
    let secrets = secrets.into_iter().enumerate().filter_map(|(index, secret)| {
        #[allow(deprecated)]
        let ImagePullSecret { secret_name, secret_name_parameter } = secret;
        let name = Name::of_secret(secret_name, secret_name_parameter);
        let name = r.setting(|r| r.name(at.index(index), name, validate::object_name))?;
        Some((index, LocalObjectReference { name }))
    });
    Pull { policy, secrets: secrets.collect() }
}

pub(super) fn merge(
    Pull { policy, mut secrets }: Pull,
    spec: &mut PodSpec,
    main: usize,
    report: &mut Report,
) {
    if policy.is_some() {
        spec.containers[main].image_pull_policy = policy;
        report.trace(CONTAINERS.index(main).field("imagePullPolicy"), At::Top("imagePullPolicy"));
    }
    let repeats = repeats(secrets.iter().map(|(_, secret)| &secret.name));
    remove_repeats(&mut secrets, &repeats);
    let (to, from) = (SPEC.field("imagePullSecrets"), At::Top("imagePullSecret"));
    add_missing(&mut spec.image_pull_secrets, secrets, (to, from), report);
}
