//! What the `restricted` Pod Security Standard asks of a container.

use k8s_openapi::api::core::v1::{Capabilities, SeccompProfile, SecurityContext};

/// No privilege escalation, no capabilities, and the runtime's seccomp profile.
pub fn hardened_context() -> SecurityContext {
    SecurityContext {
        allow_privilege_escalation: Some(false),
        capabilities: Some(Capabilities {
            drop: Some(vec!["ALL".to_owned()]),
            ..Default::default()
        }),
        seccomp_profile: Some(SeccompProfile {
            type_: "RuntimeDefault".to_owned(),
            ..Default::default()
        }),
        ..Default::default()
    }
}
