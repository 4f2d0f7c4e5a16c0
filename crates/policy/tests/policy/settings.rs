//! `set` and `extras`.

use crate::{apply, pod, yaml};

const SET: &str = "set: {imagePullPolicy: Always, activeDeadlineSeconds: 9, nodeSelector: {labels: {pool: site, disk: ssd}},
    securityContext: {runAsUser: 1000}, fieldPathAsEnv: [{name: NODE, fieldPath: spec.nodeName}],
    emptyDirMounts: [{volumeName: site, mountPath: /tmp}]}, extras: {priorityClassName: site, fsGroup: 2}";

fn with_own_values() -> String {
    pod(
        "imagePullPolicy: Never, env: [{name: NODE, value: own}], volumeMounts: [{name: own, mountPath: /tmp/}], securityContext: {runAsUser: 7}",
        "activeDeadlineSeconds: 1, nodeSelector: {pool: own}, priorityClassName: own, securityContext: {fsGroup: 1}, volumes: [{name: own, emptyDir: {}}]",
    )
}

#[test]
fn the_pods_own_values_stay() {
    let mut expected = yaml(&with_own_values());
    expected["spec"]["nodeSelector"]["disk"] = "ssd".into();
    expected["spec"]["containers"][0]["securityContext"]["capabilities"] = yaml("drop: [ALL]");
    assert_eq!(apply(&[SET], &with_own_values()), (expected, Vec::new()));
}

#[test]
fn override_replaces_each_of_them() {
    let expected = pod(
        "imagePullPolicy: Always, env: [{name: NODE, valueFrom: {fieldRef: {fieldPath: spec.nodeName}}}],
         volumeMounts: [{name: site, mountPath: /tmp/}], securityContext: {runAsUser: 1000, capabilities: {drop: [ALL]}}",
        "activeDeadlineSeconds: 9, nodeSelector: {pool: site, disk: ssd}, priorityClassName: site, securityContext: {fsGroup: 2},
         volumes: [{name: own, emptyDir: {}}, {name: site, emptyDir: {}}]",
    );
    assert_eq!(
        apply(&[&format!("{SET}, override: true")], &with_own_values()),
        (yaml(&expected), Vec::new())
    );
}

#[test]
fn the_runs_account_and_the_default_scheduler_are_no_values_of_the_pods_own() {
    let rules = [
        "extras: {serviceAccountName: first, schedulerName: volcano}",
        "extras: {serviceAccountName: second}",
    ];
    let spec = |own: &str| apply(&rules, &pod("", own)).0["spec"].clone();
    let of_kfp = spec("serviceAccountName: default-editor, schedulerName: default-scheduler");
    assert_eq!([&of_kfp["serviceAccountName"], &of_kfp["schedulerName"]], ["first", "volcano"]);
    assert_eq!(spec("serviceAccountName: chosen")["serviceAccountName"], "chosen");
}

#[test]
fn a_request_never_ends_above_its_limit() {
    for (own, added, overrides, expected) in [
        (
            "requests: {memory: 8Gi}",
            "limits: {memory: 4Gi}",
            false,
            "{requests: {memory: 8Gi}, limits: {memory: 8Gi}}",
        ),
        (
            "requests: {memory: 8Gi}",
            "limits: {memory: 4Gi}",
            true,
            "{requests: {memory: 4Gi}, limits: {memory: 4Gi}}",
        ),
        ("limits: {memory: 1Gi}", "requests: {memory: 2Gi}", false, "{limits: {memory: 1Gi}}"),
        ("limits: {memory: 8Gi}", "requests: {memory: 2Gi}", false, "{limits: {memory: 8Gi}}"),
        (
            "",
            "requests: {memory: 2Gi}, limits: {memory: 8Gi}",
            false,
            "{requests: {memory: 2Gi}, limits: {memory: 8Gi}}",
        ),
        (
            "requests: {rdma/ib: '1'}, limits: {rdma/ib: '1'}",
            "limits: {rdma/ib: 2}",
            true,
            "{requests: {rdma/ib: '2'}, limits: {rdma/ib: '2'}}",
        ),
    ] {
        let rule = format!("extras: {{resources: {{{added}}}}}, override: {overrides}");
        let (result, _) = apply(&[&rule], &pod(&format!("resources: {{{own}}}"), ""));
        assert_eq!(
            result["spec"]["containers"][0]["resources"],
            yaml(expected),
            "{own} with {rule}"
        );
    }
}

#[test]
fn each_kind_of_mount_has_kubernetes_fields() {
    let mounts = "extras: {mounts: [{mountPath: /a, readOnly: true, nfs: {server: files, path: /lake}}, {mountPath: /b, nfs: {server: files, path: /lake}},
        {mountPath: /c, csi: {driver: s3.example, volumeAttributes: {bucket: b}, nodePublishSecretRef: {name: login}}},
        {mountPath: /d, hostPath: {path: /cache, type: Directory}}]}";
    let expected = pod(
        "volumeMounts: [{name: kfpod-nfs-1, mountPath: /a, readOnly: true}, {name: kfpod-nfs-1, mountPath: /b},
         {name: kfpod-csi-1, mountPath: /c}, {name: kfpod-host-1, mountPath: /d}]",
        "volumes: [{name: kfpod-nfs-1, nfs: {server: files, path: /lake}},
         {name: kfpod-csi-1, csi: {driver: s3.example, volumeAttributes: {bucket: b}, nodePublishSecretRef: {name: login}}},
         {name: kfpod-host-1, hostPath: {path: /cache, type: Directory}}]",
    );
    assert_eq!(
        apply(&[mounts, "forbid: {hostPaths: ['*'], secrets: ['*']}"], &pod("", "")),
        (yaml(&expected), Vec::new())
    );
}

#[test]
fn a_setting_that_cannot_go_with_the_pod_is_an_error() {
    let (_, said) = apply(
        &["set: {securityContext: {runAsNonRoot: true}}"],
        &pod("securityContext: {runAsUser: 0}", ""),
    );
    assert!(matches!(&said[..], [one] if one.contains("user 0 is root")), "{said:?}");
}

#[test]
fn a_mirror_replaces_the_longest_start_once() {
    let rules = [
        "mirror: {docker.io/: copy.example/hub/, docker.io/library/: copy.example/base/, own.example/: own.example/cache/}",
        "allow: {images: [copy.example/*, own.example/cache/*]}",
    ];
    for (image, expected) in [
        ("python:3.12", "copy.example/base/python:3.12"),
        ("index.docker.io/team/tool", "copy.example/hub/team/tool"),
        ("own.example/train:1", "own.example/cache/train:1"),
    ] {
        let (result, said) = apply(&rules, &pod("", "").replace("trainer:1", image));
        assert_eq!(
            (result["spec"]["containers"][0]["image"].as_str(), said.len()),
            (Some(expected), 0)
        );
    }
}

#[test]
fn a_mirror_covers_the_policys_own_containers_and_leaves_match_alone() {
    let rules = [
        "match: {images: ['trainer:*']}, override: true, set: {initContainers: [{name: certs, image: alpine}]}",
        "mirror: {docker.io/library/: copy.example/}",
    ];
    let (result, said) = apply(&rules, &pod("", ""));
    assert_eq!(
        (result["spec"]["initContainers"][0]["image"].as_str(), said.len()),
        (Some("copy.example/alpine"), 0)
    );
}

#[test]
fn variables_are_literal_and_yield_to_the_pods_own() {
    let own = pod("env: [{name: A, value: own}]", "");
    let env = |rule: &str| apply(&[rule], &own).0["spec"]["containers"][0]["env"].clone();
    assert_eq!(
        env("extras: {env: {A: site, B: $(A), C: 8080}}"),
        yaml("[{name: A, value: own}, {name: B, value: $$(A)}, {name: C, value: '8080'}]")
    );
    assert_eq!(env("extras: {env: {A: site}}, override: true"), yaml("[{name: A, value: site}]"));
}
