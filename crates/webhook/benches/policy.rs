//! Times a review under a site policy of 200 rules, beside one under a policy of none.

use std::error::Error;
use std::hint::black_box;
use std::io::{self, Write};
use std::time::Instant;

use kfpod_policy::SitePolicy;
use kfpod_stock::{Release, pod};
use kfpod_webhook::{WebhookOptions, review};
use serde_json::{Value, json};

const RULES: usize = 200;
const ROUNDS: usize = 51;
const CALLS_IN_A_ROUND: u32 = 50;

type Outcome<T> = Result<T, Box<dyn Error>>;

/// Four rules in five are for the pod. Half of those add to it, and the others check it.
fn rule(index: usize) -> Value {
    let name = format!("rule-{index}");
    match index % 5 {
        0 => json!({"name": name, "set": {"podMetadata": {"labels": {&name: "on"}}}}),
        1 => {
            json!({"name": name, "match": {"images": ["registry.example/*"]}, "set": {"tolerations": [{"key": name, "operator": "Exists"}]}})
        }
        2 => {
            json!({"name": name, "allow": {"images": ["registry.example/*"]}, "forbid": {"secrets": [format!("{name}-*")]}})
        }
        3 => json!({"name": name, "require": {"limits": ["memory"]}, "max": {"memory": "64Gi"}}),
        _ => {
            json!({"name": name, "match": {"namespaces": [name]}, "extras": {"priorityClassName": "batch"}})
        }
    }
}

fn main() -> Outcome<()> {
    let mut pod = json!(pod::task_pod(Release::default(), "run", false));
    pod["spec"]["containers"][1]["image"] = "registry.example/train:1".into();
    pod["spec"]["containers"][1]["resources"] = json!({"limits": {"memory": "8Gi"}});
    pod["spec"]["imagePullSecrets"] = json!([{"name": "registry"}]);
    let request = json!({"uid": "1", "operation": "CREATE", "kind": {"kind": "Pod"}, "namespace": "team", "object": pod});
    let request = json!({"request": request});

    let with_rules = |count: usize| -> Outcome<WebhookOptions> {
        let file = json!({"rules": (0..count).map(rule).collect::<Value>()}).to_string();
        let mut policy = WebhookOptions::default();
        policy.site = Some(SitePolicy::read("site.json", file.as_bytes())?);
        Ok(policy)
    };
    let policies = [with_rules(RULES)?, with_rules(0)?];
    review(&request, &policies[0])
        .filter(|answer| answer["response"]["patch"].is_string())
        .ok_or("the pod was not patched")?;

    // Rounds alternate, so that a change in the machine's load meets both.
    let mut samples = [Vec::new(), Vec::new()];
    for _ in 0..ROUNDS {
        for (policy, samples) in policies.iter().zip(&mut samples) {
            let started = Instant::now();
            (0..CALLS_IN_A_ROUND).for_each(|_| _ = black_box(review(black_box(&request), policy)));
            samples.push(started.elapsed().as_secs_f64() * 1e6 / f64::from(CALLS_IN_A_ROUND));
        }
    }
    let [with, without] = samples.map(|mut samples| {
        samples.sort_by(f64::total_cmp);
        samples[ROUNDS / 2]
    });
    Ok(writeln!(io::stdout(), "{}", json!({"with_micros": with, "without_micros": without}))?)
}
