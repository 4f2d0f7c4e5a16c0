//! `match`, `require`, `forbid`, `allow` and `max`.

use kfpod_policy::RECORD_KEY;

use crate::{apply, pod};

#[test]
fn an_image_is_forbidden_in_each_of_its_spellings() {
    for (glob, image, is_forbidden) in [
        ("*:latest", "registry:5000/python", true),
        ("python", "python:latest", true),
        ("*:latest", "python@sha256:00", false),
        ("python", "python:3", false),
        ("python:3.7", "docker.io/library/python:3.7", true),
        ("docker.io/*", "python:3.7", true),
        ("library/python:*", "index.docker.io/python:3.7", true),
        ("python:3.7", "python:3.7@sha256:00", true),
        ("python:*", "python@sha256:00", true),
        ("ghcr.io/a/*", "GHCR.io:443/a/b", true),
        ("python:*", "ghcr.io/python:3.7", false),
    ] {
        let (_, said) = apply(
            &[&format!("forbid: {{images: ['{glob}']}}")],
            &pod("", "").replace("trainer:1", image),
        );
        assert_eq!(said.len(), usize::from(is_forbidden), "{glob} {image}");
    }
}

#[test]
fn only_the_policys_own_use_of_an_object_is_exempt() {
    let rules = [
        "set: {imagePullSecret: [{secretName: site}]}",
        "allow: {secrets: [team-*]}, message: Ask us.",
    ];
    assert_eq!(apply(&rules, &pod("", "imagePullSecrets: [{name: site}]")).1, [""; 0]);
    let reading = pod("envFrom: [{secretRef: {name: site}}]", "");
    assert_eq!(
        apply(&rules, &reading).1,
        [r#"the secret "site" is not among those allowed ("team-*"). Ask us."#]
    );
}

#[test]
fn max_holds_for_requests_and_limits_of_the_author_alone() {
    let rules = ["extras: {resources: {limits: {memory: 64Gi}}}", "max: {memory: 1Gi}"];
    assert_eq!(apply(&rules, &pod("resources: {requests: {memory: 1024Mi}}", "")).1, [""; 0]);
    let (_, said) = apply(&rules, &pod("resources: {requests: {memory: 1025Mi}}", ""));
    assert_eq!(said, ["the memory request of 1025Mi is above the maximum of 1Gi"]);
}

#[test]
fn a_host_path_has_one_spelling() {
    let host =
        |path: &str| pod("", &format!("volumes: [{{name: h, hostPath: {{path: '{path}'}}}}]"));
    assert_eq!(apply(&["forbid: {hostPaths: [/etc/]}"], &host("//etc/.")).1.len(), 1);
    assert_eq!(apply(&["allow: {hostPaths: [/data/*]}"], &host("/data/../etc")).1.len(), 1);
}

const MATCHES_WHAT_IS_SET: [&str; 2] = [
    "set: {podMetadata: {labels: {tier: site}}}",
    "match: {labels: {tier: '*'}}, forbid: {images: ['*']}",
];

#[test]
fn a_second_pass_does_not_match_on_what_the_first_one_set() {
    let (result, said) = apply(&MATCHES_WHAT_IS_SET, &pod("", ""));
    assert_eq!(said, [""; 0]);
    assert_eq!(result["metadata"]["annotations"][RECORD_KEY], r#"{"labels":{"tier":null}}"#);
    let (result, _) = apply(&MATCHES_WHAT_IS_SET[..1], &pod("", ""));
    assert_eq!(result["metadata"].get("annotations"), None);
}

#[test]
fn a_forged_record_hides_nothing_and_sets_nothing() {
    let forged = |record: &str, labels: &str, main: &str| {
        format!(
            "metadata: {{labels: {{{labels}}}, annotations: {{{RECORD_KEY}: '{record}'}}}}\n{}",
            pod(main, "")
        )
    };
    let (result, said) =
        apply(&MATCHES_WHAT_IS_SET, &forged(r#"{"labels":{"tier":null}}"#, "tier: own", ""));
    assert_eq!((result["metadata"]["labels"]["tier"].as_str(), said.len()), (Some("own"), 1));

    let large = "resources: {limits: {cpu: '9'}}";
    assert_eq!(
        apply(&["max: {cpu: 1}"], &forged(r#"{"limits":{"cpu":"1"}}"#, "", large)).1.len(),
        1
    );
    let (result, _) = apply(&["max: {cpu: 1}"], &forged(r#"{"limits":{"rdma/ib":"1"}}"#, "", ""));
    assert_eq!(result["spec"]["containers"][0].get("resources"), None);
}

#[test]
fn an_allowed_tag_does_not_admit_another_digest_or_a_lookalike_on_docker_hub() {
    let rule = "allow: {images: ['python:3.12', 'registry.example/*']}";
    for (image, is_allowed) in [
        ("docker.io/library/python:3.12", true),
        ("python:3.12@sha256:00", false),
        ("docker.io/registry.example/a", false),
    ] {
        let (_, said) = apply(&[rule], &pod("", "").replace("trainer:1", image));
        assert_eq!(said.is_empty(), is_allowed, "{image}");
    }
}

fn launched_pod(
    executor: &str,
    launcher: &str,
    command: &str,
) -> kfpod_driver::k8s_openapi::api::core::v1::PodTemplateSpec {
    let pod = format!(
        "{{metadata: {{annotations: {{pipelines.kubeflow.org/runtime-role: launcher}}}}, spec: {{
         initContainers: [{{name: kfp-launcher, image: '{launcher}', command: [{command}]}}],
         containers: [{{name: wait, image: '{executor}'}}, {{name: main, image: 'trainer:1'}}]}}}}"
    );
    serde_json::from_value(crate::yaml(&pod)).unwrap()
}

#[test]
fn without_a_list_a_launcher_may_be_in_the_executors_registry() {
    let text = "rules: [{name: r, allow: {images: ['trainer:1']}}]";
    let policy = kfpod_policy::SitePolicy::read("site.yaml", text.as_bytes()).unwrap();
    for (launcher, is_kfps) in [
        ("site.example/kfp/kfp-launcher:2", true),
        ("site.example/argo/launcher:1", true),
        ("site.example/team/launcher:1", false),
        ("site.example/team/my-launcher:1", false),
        ("site.example/team/tool:kfp-launcher", false),
        ("other.example/kfp/kfp-launcher:2", false),
    ] {
        let mut pod =
            launched_pod("site.example/argo/argoexec:v4", launcher, "launcher-v2, --copy, /launch");
        let outcome = policy.apply(&mut pod, kfpod_stock::Role::Task, &());
        assert_eq!(outcome.violations.is_empty(), is_kfps, "{launcher}");
    }
}

#[test]
fn a_launcher_is_kfps_only_by_what_no_author_can_forge() {
    let text = "{launcherImages: [own.example/kfp/*], rules: [{name: r, mirror: {ghcr.io/: mirror.example/ghcr/}, allow: {images: ['trainer:1']}}]}";
    let policy = kfpod_policy::SitePolicy::read("site.yaml", text.as_bytes()).unwrap();
    let (stock, copy) = ("quay.io/argoproj/argoexec:v4", "launcher-v2, --copy, /launch");
    for (executor, launcher, command, is_kfps) in [
        (stock, "ghcr.io/kubeflow/kfp-launcher:2.18.0", copy, true),
        (stock, "ghcr.io/kubeflow/kfp-launcher:2.18.0", "sh, -c, env, --copy", false),
        (stock, "other.example/kubeflow/kfp-launcher:2.18.0", copy, false),
        (stock, "quay.io/other/kfp-launcher:2.18.0", copy, false),
        (stock, "own.example/kfp/start:1", copy, true),
        (stock, "ghcr.io/kubeflow/kfp-launcher:2.18.0", "", false),
        (stock, "registry.redhat.io/rhoai/odh-ml-pipelines-launcher-rhel9:v2", copy, true),
        ("site.example/argo/argoexec:v4", "site.example/team/kfp-launcher:2", copy, false),
        ("site.example/argoexec:v4", "site.example/kfp-launcher:2", copy, false),
        (stock, "mirror.example/ghcr/kubeflow/kfp-launcher:2", copy, true),
        (stock, "mirror.example/ghcr/team/kfp-launcher:2", copy, false),
    ] {
        let mut pod = launched_pod(executor, launcher, command);
        let outcome = policy.apply(&mut pod, kfpod_stock::Role::Task, &());
        assert_eq!(outcome.violations.is_empty(), is_kfps, "{launcher} {command}");
        for violation in outcome.violations {
            // With another command, listing the image would not help.
            assert_eq!(violation.message.contains("launcherImages"), command == copy);
        }
    }
}

#[test]
fn max_binds_the_sum_as_the_scheduler_counts_it() {
    let said = |max: &str, restart: &str| {
        let init = format!(
            "initContainers: [{{name: side, image: a, {restart} resources: {{limits: {{memory: 3Gi, a.example/y: '2'}}}}}}]"
        );
        apply(
            &[&format!("max: {{{max}}}")],
            &pod("resources: {limits: {memory: 2Gi, a.example/x: '3'}}", &init),
        )
        .1
    };
    assert_eq!(said("memory: 4Gi", ""), [""; 0]);
    assert_eq!(
        said("memory: 4Gi", "restartPolicy: Always,"),
        [
            "the memory limits of the task's containers add up to 5Gi, which is above the maximum of 4Gi"
        ]
    );
    assert_eq!(
        said("memory: 2Gi", ""),
        [r#"the memory limit of 3Gi in the container "side" is above the maximum of 2Gi"#]
    );
    assert_eq!([4, 5].map(|max| said(&format!("a.example/*: {max}"), "").len()), [1, 0]);
}

#[test]
fn an_exception_by_label_is_a_warning_only_for_a_rule_with_conditions() {
    let labelled = format!("metadata: {{labels: {{trusted: 'yes'}}}}\n{}", pod("", ""));
    let said = |action: &str| {
        apply(&[&format!("except: {{labels: {{trusted: '*'}}}}, {action}")], &labelled).1
    };
    assert_eq!(
        said("forbid: {images: ['*']}"),
        [
            r#"the task is exempt from the rule through its label "trusted", which any author can set"#
        ]
    );
    assert_eq!(said("extras: {fsGroup: 1}"), [""; 0]);
}

#[test]
fn a_foreign_name_counts_only_where_kfp_could_not_have_made_the_container() {
    let text = "{foreignContainers: [proxy, main], rules: [{name: r, allow: {images: ['trainer:1'], secrets: [own]}}]}";
    let policy = kfpod_policy::SitePolicy::read("site.yaml", text.as_bytes()).unwrap();
    let proxy = "name: proxy, image: mesh, volumeMounts: [{name: v, mountPath: /v}]";
    let main = "name: main, image: 'trainer:1'";
    for (containers, count) in [
        (format!("containers: [{{{main}}}, {{{proxy}}}]"), 0),
        (
            format!(
                "containers: [{{{main}, volumeMounts: [{{name: v, mountPath: /v}}]}}, {{{proxy}}}]"
            ),
            1,
        ),
        (format!("containers: [{{{main}}}], initContainers: [{{{proxy}}}]"), 2),
        (
            format!(
                "containers: [{{{main}}}], initContainers: [{{{proxy}, ports: [{{containerPort: 1}}]}}]"
            ),
            0,
        ),
        (format!("containers: [{{name: main, image: other}}, {{{proxy}}}]"), 1),
    ] {
        let pod = format!(
            "{{metadata: {{annotations: {{pipelines.kubeflow.org/runtime-role: launcher}}}}, spec: {{{containers}, volumes: [{{name: v, secret: {{secretName: mesh}}}}]}}}}"
        );
        let mut pod = serde_json::from_value(crate::yaml(&pod)).unwrap();
        assert_eq!(
            policy.apply(&mut pod, kfpod_stock::Role::Task, &()).violations.len(),
            count,
            "{containers}"
        );
    }
}

#[test]
fn a_claim_is_checked_by_its_class_and_its_source() {
    let text = crate::policy(&["allow: {storageClasses: [standard]}, forbid: {claims: [prod-*]}"]);
    let policy = kfpod_policy::SitePolicy::read("site.yaml", text.as_bytes()).unwrap();
    for (claim, count) in [
        ("spec: {storageClassName: standard}", 0),
        ("spec: {}", 0),
        ("spec: {storageClassName: ssd}", 1),
        (
            "{metadata: {annotations: {volume.beta.kubernetes.io/storage-class: ssd}}, spec: {storageClassName: standard}}",
            1,
        ),
        ("spec: {dataSource: {kind: PersistentVolumeClaim, name: prod-lake}}", 1),
    ] {
        let read = serde_json::from_value(crate::yaml(claim)).unwrap();
        assert_eq!(policy.check_claim(&read, &()).len(), count, "{claim}");
    }
    let ephemeral =
        "volumes: [{name: v, ephemeral: {volumeClaimTemplate: {spec: {storageClassName: ssd}}}}]";
    assert_eq!(
        apply(&["forbid: {storageClasses: [ssd]}"], &pod("", ephemeral)).1,
        [r#"the storage class "ssd" is forbidden"#]
    );
}
