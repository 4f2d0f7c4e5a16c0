//! Run-as settings, capabilities and profiles.

use crate::support::{cases, config};

cases! {
    an_empty_context_drops_capabilities:
        config("{securityContext: {}}")
        .sets("", "securityContext: {capabilities: {drop: [ALL]}}");

    the_pod_beats_the_default_beats_the_config:
        config("{securityContext: {runAsUser: 1, runAsGroup: 1, runAsNonRoot: true}}")
        .spec("securityContext: {runAsUser: 3}")
        .options(|options| (options.run_as_user, options.run_as_group) = (Some(2), Some(2)))
        .says("warning Overruled securityContext.runAsUser", "own value 3")
        .says("warning Overruled securityContext.runAsGroup", "default 2")
        .sets(
            "",
            "securityContext: {runAsGroup: 2, runAsNonRoot: true,
             capabilities: {drop: [ALL]}}",
        );

    default_host_users:
        config("{}")
        .options(|options| options.host_users = Some(false))
        .sets("hostUsers: false", "");

    root_and_non_root:
        config("{securityContext: {runAsUser: 0, runAsNonRoot: true}}")
        .says("error InvalidValue securityContext.runAsUser", "user 0")
        .fails();

    root_against_a_default:
        config("{securityContext: {runAsUser: 0}}")
        .options(|options| options.run_as_non_root = Some(true))
        .says("error InvalidValue securityContext", "user 0")
        .fails();

    a_seccomp_annotation_against_the_hardening:
        config("{initContainers: [{name: i, image: i}],
             podMetadata: {annotations: {container.seccomp.security.alpha.kubernetes.io/i: unconfined}}}")
        .says(
            r#"error InvalidValue podMetadata.annotations["container.seccomp.security.alpha.kubernetes.io/i"]"#,
            "unconfined",
        )
        .fails();

    a_seccomp_annotation_against_the_pods_field:
        config("{podMetadata: {annotations: {seccomp.security.alpha.kubernetes.io/pod: unconfined}}}")
        .spec("securityContext: {seccompProfile: {type: RuntimeDefault}}")
        .says(
            r#"error InvalidValue podMetadata.annotations["seccomp.security.alpha.kubernetes.io/pod"]"#,
            "unconfined",
        )
        .fails();

    an_apparmor_annotation_against_the_field:
        config("{podMetadata: {annotations: {container.apparmor.security.beta.kubernetes.io/main: unconfined}}}")
        .main("securityContext: {appArmorProfile: {type: RuntimeDefault}}")
        .says(
            r#"error InvalidValue podMetadata.annotations["container.apparmor.security.beta.kubernetes.io/main"]"#,
            "unconfined",
        )
        .fails();
}
