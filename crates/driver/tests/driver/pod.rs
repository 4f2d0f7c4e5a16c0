//! Image pulls, the deadline, metadata and resource claims.

use crate::support::{cases, config};

cases! {
    an_empty_config:
        config("{}")
        .changes_nothing();

    policy_and_deadline_win:
        config("{imagePullPolicy: Never, activeDeadlineSeconds: 60}")
        .spec("activeDeadlineSeconds: 5")
        .main("imagePullPolicy: Always")
        .sets("activeDeadlineSeconds: 60", "imagePullPolicy: Never");

    faulty_policy_and_deadline:
        config("{imagePullPolicy: always, activeDeadlineSeconds: -5}")
        .says("error InvalidValue imagePullPolicy", r#""always""#)
        .says("error NegativeDeadline activeDeadlineSeconds", "-5")
        .fails();

    pull_secrets_are_added_once:
        config("{imagePullSecret: [{secretName: b}, {secretName: a}, {secretName: b}]}")
        .spec("imagePullSecrets: [{name: a}]")
        .sets("imagePullSecrets: [{name: a}, {name: b}]", "");

    the_pods_own_metadata_stands:
        config("{podMetadata: {labels: {app: new, team: ml}, annotations: {note: any text}}}")
        .manifest("{metadata: {labels: {app: own}}, spec: {containers: [{name: main}]}}")
        .says(r#"warning Overruled podMetadata.labels["app"]"#, r#""new""#)
        .gives("{metadata: {labels: {app: own, team: ml}, annotations: {note: any text}},
             spec: {containers: [{name: main}]}}");

    faulty_metadata:
        config("{podMetadata: {labels: {a: x y},
             annotations: {controller.kubernetes.io/pod-deletion-cost: high}}}")
        .says(r#"error InvalidValue podMetadata.labels["a"]"#, "x y")
        .says(
            r#"error InvalidValue podMetadata.annotations["controller.kubernetes.io/pod-deletion-cost"]"#,
            "high",
        )
        .fails();

    resource_claims:
        config("{podResourceClaims: [{resourceClaimTemplateName: gpu},
             {resourceClaimJson: {runtimeValue: {constant: [{resourceClaimTemplateName: nic}]}}}]}")
        .sets(
            "resourceClaims: [{name: gpu, resourceClaimTemplateName: gpu}, {name: nic,
             resourceClaimTemplateName: nic}]",
            "resources: {claims: [{name: gpu}, {name: nic}]}",
        );

    a_faulty_claim_template:
        config("{podResourceClaims: [{resourceClaimTemplateName: GPU}]}")
        .says("error InvalidValue podResourceClaims[0].resourceClaimTemplateName", "GPU")
        .fails();
}
