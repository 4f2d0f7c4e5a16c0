//! kfpod agrees with the API server on LimitRanges and quotas.

use serde_json::{Value, json};

use crate::cli::Project;
use crate::support::{Namespace, eventually};

fn limit_range(limit: &Value) -> Value {
    json!({"apiVersion": "v1", "kind": "LimitRange", "metadata": {"name": "bounds"}, "spec": {"limits": [limit]}})
}

/// `severity rule: message` for each finding, with the namespace's name as `NS`.
#[track_caller]
fn findings(project: &Project, namespace: &Namespace, flags: &str) -> Vec<String> {
    let outcome =
        project.run(&format!("check --backend 2.17.0 --format json -n {} {flags}", namespace.name));
    let report: Value = serde_json::from_str(&outcome.stdout).expect(&outcome.stderr);
    let line = |finding: &Value| {
        let [severity, rule, message] =
            ["severity", "rule", "message"].map(|key| finding[key].as_str().unwrap());
        format!("{severity} {rule}: {}", message.replace(&namespace.name, "NS"))
    };
    report["findings"].as_array().unwrap().iter().map(line).collect()
}

#[test]
fn a_limit_range_from_a_file_refuses_what_the_api_server_does() {
    let limits = [
        json!({"type": "Container", "max": {"cpu": "4"}}),
        json!({"type": "Container", "min": {"cpu": "100m"}, "default": {"cpu": "1"}}),
        json!({"type": "Container", "min": {"memory": "1Gi"}}),
        json!({"type": "Container", "maxLimitRequestRatio": {"cpu": "5"}, "default": {"cpu": "1"}}),
        json!({"type": "Pod", "max": {"cpu": "4"}}),
        json!({"type": "Pod", "min": {"cpu": "100m"}}),
    ];
    let resources = [
        json!({}),
        json!({"resourceCpuLimit": "4"}),
        json!({"resourceCpuLimit": "4001m"}),
        json!({"resourceCpuRequest": "50m"}),
        json!({"resourceCpuRequest": "2"}),
        json!({"resourceCpuRequest": "400m", "resourceCpuLimit": "2"}),
        json!({"resourceCpuRequest": "399m", "resourceCpuLimit": "2"}),
    ];
    let mut refused = 0;
    for (index, limit) in limits.iter().enumerate() {
        let namespace = Namespace::new(&format!("bounds-{index}"));
        namespace.create(limit_range(limit));
        for resources in &resources {
            let project = Project::new().task("a", resources.clone(), json!({}));
            project.write("limits.json", limit_range(limit));
            // A file without bounds leaves the refusal to the dry runs.
            project.write("none.json", limit_range(&json!({"type": "Pod"})));
            let offline = findings(&project, &namespace, "--limit-range limits.json");
            eventually(&format!("{limit} to refuse {resources} for {offline:?}"), || {
                let tried = findings(&project, &namespace, "--cluster --limit-range none.json");
                (tried.is_empty() == offline.is_empty()).then_some(())
            });
            assert!(offline.len() <= 2, "{offline:?}");
            refused += usize::from(!offline.is_empty());
        }
    }
    assert_eq!(refused, 14);
}

#[test]
fn a_claim_above_a_limit_range_is_one_error() {
    let namespace = Namespace::new("bounds-claim");
    namespace.create(limit_range(
        &json!({"type": "PersistentVolumeClaim", "max": {"storage": "500Mi"}}),
    ));
    assert_eq!(
        findings(&Project::new().claim("data", ""), &namespace, "--cluster --allow claim-lifetime"),
        [
            "error limit-range: the claim has a storage request of 1Gi, and the LimitRange bounds allows at most 500Mi"
        ]
    );
}

/// Sets the quota's status too, which is the controller manager's work.
fn add_quota(namespace: &Namespace, name: &str, resource: &str, [used, hard]: [&str; 2]) {
    namespace.run(&format!("create quota {name} --hard {resource}={hard}"));
    let status = json!({"status": {"hard": {resource: hard}, "used": {resource: used}}});
    namespace.run(&format!("patch quota {name} --subresource status --type merge -p {status}"));
}

#[test]
fn a_pod_waits_for_a_busy_quota_and_a_claim_does_not() {
    let namespace = Namespace::new("quota-busy");
    add_quota(&namespace, "pods", "pods", ["3", "3"]);
    add_quota(&namespace, "disks", "requests.storage", ["4500Mi", "5Gi"]);
    let project = Project::new().task("a", json!({}), json!({})).claim("data", "");
    let mut found = eventually("the quotas", || {
        let found = findings(&project, &namespace, "--cluster --allow claim-lifetime");
        (found.len() > 1).then_some(found)
    });
    found.sort();
    assert_eq!(
        found,
        [
            "error refused-by-cluster: the namespace NS refuses the claim: exceeded quota: disks, requested: requests.storage=1Gi, used: requests.storage=4500Mi, limited: requests.storage=5Gi",
            "warning over-quota: the quota pods of the namespace NS is too full now, so the run waits until there is room",
        ]
    );
}

#[test]
fn a_quota_counts_the_pods_in_its_scopes_and_the_claims() {
    let namespace = Namespace::new("quota-scopes");
    let timed = || json!({"activeDeadlineSeconds": 60});
    let project = Project::new().task("a", json!({}), timed()).task("b", json!({}), timed());
    let project = project.task("c", json!({}), json!({})).claim("x", "").claim("y", "");
    for scope in ["Terminating", "NotTerminating", "BestEffort"] {
        namespace
            .run(&format!("create quota {} --hard pods=1 --scopes {scope}", scope.to_lowercase()));
    }
    let flags = "--cluster --allow claim-lifetime,refused-by-cluster";
    assert_eq!(
        findings(&project, &namespace, flags),
        [
            "warning over-quota: tasks need 2 of pods at one time, and the quota terminating of the namespace NS allows 1"
        ]
    );
    namespace.run("delete quota terminating");
    namespace.run("create quota disks --hard requests.storage=1500Mi");
    assert_eq!(
        findings(&project, &namespace, flags),
        [
            "warning over-quota: tasks need 2Gi of requests.storage at one time, and the quota disks of the namespace NS allows 1500Mi"
        ]
    );
}
