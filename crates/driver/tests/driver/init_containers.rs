//! Init containers and sidecars.

use crate::support::{cases, config};

cases! {
    a_sidecar_is_hardened_and_gets_the_defaults:
        config("{initContainers: [{name: i, image: img, command: [sh], restartPolicy: Always,
             volumeMounts: [{volumeName: v, mountPath: /v}],
             resources: {limits: {cpu: 500m}}}]}")
        .spec("volumes: [{name: v, emptyDir: {}}]")
        .options(|options| options.run_as_user = Some(7))
        .sets(
            "initContainers: [{name: i, image: img, command: [sh], restartPolicy: Always,
             volumeMounts: [{name: v, mountPath: /v}], resources: {limits: {cpu: 500m}},
             securityContext: {runAsUser: 7, allowPrivilegeEscalation: false,
             capabilities: {drop: [ALL]}, seccompProfile: {type: RuntimeDefault}}}]",
            "securityContext: {runAsUser: 7}",
        );

    a_filled_in_value_stays_text:
        config(r#"{initContainers: [{name: i, image: img, env: [{name: A,
             value: "$(HOME) {{$.inputs.parameters['x']}}"}]}]}"#)
        .input("x", r#""$(TOKEN) {{$.inputs.parameters['x']}}""#)
        .sets(
            r#"initContainers: [{name: i, image: img, env: [{name: A,
             value: "$(HOME) $$(TOKEN) {{$.inputs.parameters['x']}}"}],
             securityContext: {allowPrivilegeEscalation: false, capabilities: {drop: [ALL]},
             seccompProfile: {type: RuntimeDefault}}}]"#,
            "",
        );

    relative_path_and_restart_policy:
        config("{initContainers: [{name: i, image: img, restartPolicy: Never,
             volumeMounts: [{volumeName: v, mountPath: data}]}]}")
        .says("error InvalidValue initContainers[0].volumeMounts[0].mountPath", r#""data""#)
        .says("error InvalidValue initContainers[0].restartPolicy", "Never")
        .fails();

    an_unknown_volume_and_a_taken_name:
        config("{initContainers: [{name: main, image: img, volumeMounts: [{volumeName: v,
             mountPath: /v}]}]}")
        .says("error UnknownVolume initContainers[0].volumeMounts[0].volumeName", r#""v""#)
        .says("error NameConflict initContainers[0].name", r#""main""#)
        .fails();

    a_repeated_name_and_a_repeated_path:
        config("{initContainers: [{name: i, image: img}, {name: i, image: img,
             volumeMounts: [{volumeName: v, mountPath: /v}, {volumeName: v, mountPath: /v/}]}]}")
        .says("error DuplicateMount initContainers[1].volumeMounts[1].mountPath", r#""/v/""#)
        .says("error NameConflict initContainers[1].name", r#""i""#)
        .fails();

    a_sidecar_counts_against_pod_level_resources:
        config("{initContainers: [{name: i, image: img, resources: {limits: {cpu: '2'}}},
             {name: j, image: img, restartPolicy: Always, resources: {limits: {cpu: '2'}}}]}")
        .spec("resources: {limits: {cpu: 2500m}}")
        .main("resources: {requests: {cpu: '1'}}")
        .says("error InvalidValue initContainers[1].resources", "2500m")
        .fails();

    faulty_resources:
        config("{initContainers: [{name: i, image: img, resources: {requests: {cpu: '2'},
             limits: {cpu: '1', hugepages-2Mi: 3Mi}}}]}")
        .says(r#"error InvalidValue initContainers[0].resources.requests["cpu"]"#, r#""2""#)
        .says(r#"error InvalidValue initContainers[0].resources.limits["hugepages-2Mi"]"#, "3Mi")
        .fails();
}
