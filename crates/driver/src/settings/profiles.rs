//! The seccomp and AppArmor annotations, which must agree with the fields that replace them.

use k8s_openapi::api::core::v1::{Container, PodSpec};
use kfpod_k8s::validate::{APPARMOR_PREFIX, Violation, quote, require};

const SECCOMP: &str = "container.seccomp.security.alpha.kubernetes.io/";
const POD_SECCOMP: &str = "seccomp.security.alpha.kubernetes.io/pod";

/// Any other annotation passes.
pub(super) fn check(key: &str, value: &str, spec: &PodSpec) -> Result<(), Violation> {
    let pod = spec.security_context.as_ref();
    if let Some(name) = key.strip_prefix(APPARMOR_PREFIX) {
        let container = container(spec, name)
            .ok_or_else(|| Violation::new(name, "is not a container of the pod"))?;
        let own =
            container.security_context.as_ref().and_then(|own| own.app_armor_profile.as_ref());
        // The API server copies an annotation that names a profile to the container, where it
        // overrides the pod's.
        let profile = value.strip_prefix("localhost/").unwrap_or(value);
        let overrides = !profile.is_empty() && profile.trim() == profile;
        let field = own.or_else(|| pod.filter(|_| !overrides)?.app_armor_profile.as_ref());
        return field.map_or(Ok(()), |field| agrees(value, &field.type_, &field.localhost_profile));
    }
    let field = match key.strip_prefix(SECCOMP) {
        Some(name) => container(spec, name)
            .and_then(|container| container.security_context.as_ref()?.seccomp_profile.as_ref()),
        None => pod.filter(|_| key == POD_SECCOMP).and_then(|pod| pod.seccomp_profile.as_ref()),
    };
    field.map_or(Ok(()), |field| agrees(value, &field.type_, &field.localhost_profile))
}

fn container<'a>(spec: &'a PodSpec, name: &str) -> Option<&'a Container> {
    let mut all = spec.containers.iter().chain(spec.init_containers.iter().flatten());
    all.find(|container| container.name == name)
}

fn agrees(annotation: &str, kind: &str, local: &Option<String>) -> Result<(), Violation> {
    let agrees = match kind {
        "Unconfined" => annotation == "unconfined",
        "RuntimeDefault" => matches!(annotation, "runtime/default" | "docker/default"),
        "Localhost" => annotation.strip_prefix("localhost/") == local.as_deref(),
        _ => true,
    };
    let profile = quote(local.as_deref().unwrap_or(kind));
    require(
        agrees,
        annotation,
        format_args!("differs from the securityContext's profile {profile}; remove the annotation"),
    )
}
