//! Volumes, their names and their mounts.

use crate::support::{cases, config};

cases! {
    one_claim_twice_is_one_volume:
        config("{pvcMount: [{constant: c, mountPath: /a}, {constant: c, mountPath: /b,
             subPath: b}]}")
        .sets(
            "volumes: [{name: c, persistentVolumeClaim: {claimName: c}}]",
            "volumeMounts: [{name: c, mountPath: /a}, {name: c, mountPath: /b, subPath: b}]",
        );

    deprecated_claim_references:
        config("{pvcMount: [{componentInputParameter: c, mountPath: /a},
             {taskOutputParameter: {producerTask: t, outputParameterKey: k}, mountPath: /b}]}")
        .input("c", "a")
        .output("t", "k", "b")
        .sets(
            "volumes: [{name: a, persistentVolumeClaim: {claimName: a}}, {name: b,
             persistentVolumeClaim: {claimName: b}}]",
            "volumeMounts: [{name: a, mountPath: /a}, {name: b, mountPath: /b}]",
        );

    a_null_claim_would_lose_data:
        config("{pvcMount: [{pvcNameParameter: {componentInputParameter: c}, mountPath: /data}]}")
        .input("c", "null")
        .says("error NullValue pvcMount[0].pvcNameParameter", "/data")
        .fails();

    a_secret_and_a_config_map_of_one_name:
        config("{secretAsVolume: [{secretName: app, mountPath: /s, optional: true}],
             configMapAsVolume: [{configMapName: app, mountPath: /c}]}")
        .says("note VolumeRenamed configMapAsVolume[0].configMapName", r#""app""#)
        .sets(
            "volumes: [{name: app, secret: {secretName: app, optional: true}},
             {name: app-43143cac, configMap: {name: app}}]",
            "volumeMounts: [{name: app, mountPath: /s}, {name: app-43143cac, mountPath: /c}]",
        );

    a_dotted_name_is_no_volume_name:
        config("{secretAsVolume: [{secretName: db.creds, mountPath: /s}]}")
        .says("note VolumeRenamed secretAsVolume[0].secretName", "db.creds")
        .sets(
            "volumes: [{name: db-creds-c1f86758, secret: {secretName: db.creds}}]",
            "volumeMounts: [{name: db-creds-c1f86758, mountPath: /s}]",
        );

    an_equal_volume_of_the_pod_is_reused:
        config("{secretAsVolume: [{secretName: app, mountPath: /s}]}")
        .spec("volumes: [{name: own, secret: {secretName: app, defaultMode: 420}}]")
        .says("note VolumeRenamed secretAsVolume[0].secretName", r#""own""#)
        .sets("", "volumeMounts: [{name: own, mountPath: /s}]");

    a_volume_with_another_mode_is_not_reused:
        config("{secretAsVolume: [{secretName: app, mountPath: /s}]}")
        .spec("volumes: [{name: own, secret: {secretName: app, defaultMode: 256}}]")
        .sets(
            "volumes: [{name: own, secret: {secretName: app, defaultMode: 256}}, {name: app,
             secret: {secretName: app}}]",
            "volumeMounts: [{name: app, mountPath: /s}]",
        );

    ephemeral:
        config("{genericEphemeralVolume: [{volumeName: v, mountPath: /v,
             accessModes: [ReadWriteOnce], size: 1Gi, storageClassName: fast,
             metadata: {labels: {a: b}}}]}")
        .sets(
            "volumes: [{name: v,
             ephemeral: {volumeClaimTemplate: {metadata: {labels: {a: b}},
             spec: {accessModes: [ReadWriteOnce], storageClassName: fast,
             resources: {requests: {storage: 1Gi}}}}}}]",
            "volumeMounts: [{name: v, mountPath: /v}]",
        );

    faulty_ephemeral:
        config("{genericEphemeralVolume: [{volumeName: v, mountPath: /v, accessModes: [RWO],
             size: 5GB}]}")
        .says("error InvalidValue genericEphemeralVolume[0].accessModes", "RWO")
        .says("error InvalidValue genericEphemeralVolume[0].size", "5GB")
        .fails();

    empty_dir_at_a_relative_path:
        config("{emptyDirMounts: [{volumeName: v, mountPath: tmp, medium: Memory,
             sizeLimit: 1Gi}]}")
        .sets(
            "volumes: [{name: v, emptyDir: {medium: Memory, sizeLimit: 1Gi}}]",
            "volumeMounts: [{name: v, mountPath: tmp}]",
        );

    shared_memory:
        config("{enabledSharedMemory: {size: 2Gi}}")
        .sets(
            "volumes: [{name: kfpod-shm, emptyDir: {medium: Memory, sizeLimit: 2Gi}}]",
            "volumeMounts: [{name: kfpod-shm, mountPath: /dev/shm}]",
        );

    two_mounts_at_one_path:
        config("{pvcMount: [{constant: a, mountPath: /data}, {constant: b, mountPath: //data/}]}")
        .says("error DuplicateMount pvcMount[1].mountPath", "//data/")
        .fails();

    two_volumes_of_one_name:
        config("{emptyDirMounts: [{volumeName: v, mountPath: /a}, {volumeName: v, mountPath: /b,
             medium: Memory}]}")
        .says("error NameConflict emptyDirMounts[1].volumeName", r#""v""#)
        .says("warning VolumeRenamed emptyDirMounts[1].volumeName", r#""v""#)
        .fails();

    replaces_the_pods_mount:
        config("{emptyDirMounts: [{volumeName: v, mountPath: /a}]}")
        .main("volumeMounts: [{name: own, mountPath: /a/, readOnly: true}]")
        .says("warning Replaced emptyDirMounts[0].mountPath", r#""own""#)
        .sets("volumes: [{name: v, emptyDir: {}}]", "volumeMounts: [{name: v, mountPath: /a/}]");

    a_sub_path_stays_inside:
        config("{pvcMount: [{constant: c, mountPath: /a, subPath: a/../..}]}")
        .says("error InvalidValue pvcMount[0].subPath", "a/../..")
        .fails();

    the_claim_of_an_ephemeral_volume:
        config("{pvcMount: [{constant: p-v, mountPath: /a}]}")
        .manifest("{metadata: {name: p}, spec: {containers: [{name: main}], volumes: [{name: v,
             ephemeral: {}}]}}")
        .says("error NameConflict pvcMount[0].constant", "p-v")
        .fails();

    a_block_device_cannot_be_mounted:
        config("{pvcMount: [{constant: disk, mountPath: /a}]}")
        .spec("volumes: [{name: disk, persistentVolumeClaim: {claimName: disk}}]")
        .main("volumeDevices: [{name: disk, devicePath: /dev/x}]")
        .says("error InvalidValue pvcMount[0].constant", r#""disk""#)
        .fails();

    a_block_devices_path_is_taken:
        config("{pvcMount: [{constant: c, mountPath: /dev/x}]}")
        .main("volumeDevices: [{name: disk, devicePath: /dev/x}]")
        .says("error DuplicateMount pvcMount[0].mountPath", "/dev/x")
        .fails();
}
