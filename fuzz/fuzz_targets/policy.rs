//! Reading a site policy, in whichever encoding it has, and applying it to a pod.
#![no_main]

use kfpod_driver::k8s_openapi::api::core::v1::PodTemplateSpec;
use kfpod_policy::{Kind, Outcome, SitePolicy};
use kfpod_stock::Role;
use serde_json::json;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Ok(policy) = SitePolicy::read("site.yaml", bytes) else { return };
    let main = json!({
        "name": "main",
        "image": "python",
        "resources": {"requests": {"memory": "2Gi"}, "limits": {"nvidia.com/gpu": "1"}},
    });
    let pod = json!({"metadata": {"labels": {"team": "vision"}}, "spec": {"containers": [main]}});
    let mut pod: PodTemplateSpec = serde_json::from_value(pod).unwrap();

    let first = policy.apply(&mut pod, Role::Task, &());
    // The webhook denies such a pod, so it gets no second pass.
    if broken_rules(&first) > 0 {
        return;
    }
    let once = pod.clone();
    let second = policy.apply(&mut pod, Role::Task, &());
    assert_eq!(pod, once);
    assert_eq!(broken_rules(&second), 0, "{second:?}");
});

fn broken_rules(outcome: &Outcome) -> usize {
    let kinds = outcome.violations.iter().map(|violation| violation.kind);
    kinds.filter(|kind| matches!(kind, Kind::Broken | Kind::Setting)).count()
}
