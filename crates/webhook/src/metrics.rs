//! Prometheus metrics.

use std::borrow::Cow;
use std::time::Duration;

use kfpod_driver::Severity;
use kfpod_policy::SitePolicy;
use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
use prometheus_client::metrics::gauge::Gauge;
use prometheus_client::metrics::histogram::{Histogram, exponential_buckets};
use prometheus_client::registry::Registry;

type ByOutcome = Family<[(&'static str, &'static str); 1], Counter>;

/// What became of a request to `/mutate`.
#[derive(Clone, Copy)]
pub(crate) enum Outcome {
    Patched,
    Unchanged,
    Denied,
    Malformed,
    Busy,
    TimedOut,
}

impl Outcome {
    fn label(self) -> &'static str {
        match self {
            Self::Patched => "patched",
            Self::Unchanged => "unchanged",
            Self::Denied => "denied",
            Self::Malformed => "malformed",
            Self::Busy => "busy",
            Self::TimedOut => "timed_out",
        }
    }
}

/// What a rule of the site policy did with a pod that it is for.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum RuleOutcome {
    Passed,
    Warned,
    Denied,
}

impl RuleOutcome {
    pub(crate) fn all(site: &SitePolicy, outcome: &kfpod_policy::Outcome) -> Vec<(String, Self)> {
        let names: Vec<&String> = site.written_rules().map(|rule| &rule.name).collect();
        let of_rule = |name: &&String| {
            let violations =
                outcome.violations.iter().filter(|violation| violation.rule.as_ref() == Some(name));
            let outcome = match violations.map(|violation| violation.severity).max() {
                Some(Severity::Error) => Self::Denied,
                Some(Severity::Warning) => Self::Warned,
                _ => Self::Passed,
            };
            (name.to_string(), outcome)
        };
        outcome.rules.iter().filter_map(|&index| names.get(index)).map(of_rule).collect()
    }

    fn label(self) -> &'static str {
        match self {
            Self::Passed => "passed",
            Self::Warned => "warned",
            Self::Denied => "denied",
        }
    }
}

pub(crate) struct Metrics {
    registry: Registry,
    reviews: ByOutcome,
    seconds: Histogram,
    reloads: ByOutcome,
    policy_reloads: ByOutcome,
    policy_is_stale: Gauge,
    rules: Family<[(&'static str, Cow<'static, str>); 2], Counter>,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let (reviews, reloads) = (ByOutcome::default(), ByOutcome::default());
        let seconds = Histogram::new(exponential_buckets(0.000_25, 4.0, 8));
        let mut registry = Registry::with_prefix("kfpod_webhook");
        registry.register("reviews", "Admission reviews, by outcome", reviews.clone());
        registry.register("review_seconds", "How long a review takes", seconds.clone());
        registry.register(
            "certificate_reloads",
            "Changes of the certificate's files, by outcome",
            reloads.clone(),
        );
        let (policy_reloads, policy_is_stale, rules) =
            (ByOutcome::default(), Gauge::default(), Family::default());
        registry.register(
            "policy_reloads",
            "Changes of the site policy's file, by outcome",
            policy_reloads.clone(),
        );
        registry.register(
            "policy_stale",
            "1 while that file is broken, and an earlier policy is in force",
            policy_is_stale.clone(),
        );
        registry.register(
            "policy_rules",
            "Pods that a rule of the site policy was for, by outcome",
            rules.clone(),
        );
        Self { registry, reviews, seconds, reloads, policy_reloads, policy_is_stale, rules }
    }

    pub(crate) fn reviewed(&self, outcome: Outcome, took: Duration) {
        self.reviews.get_or_create(&[("outcome", outcome.label())]).inc();
        self.seconds.observe(took.as_secs_f64());
    }

    pub(crate) fn reloaded(&self, outcome: &'static str) {
        self.reloads.get_or_create(&[("outcome", outcome)]).inc();
    }

    pub(crate) fn policy_reloaded(&self, is_valid: bool) {
        self.policy_reloads
            .get_or_create(&[("outcome", if is_valid { "loaded" } else { "failed" })])
            .inc();
        self.policy_is_stale.set((!is_valid).into());
    }

    pub(crate) fn rules_applied(&self, rules: Vec<(String, RuleOutcome)>) {
        for (name, outcome) in rules {
            self.rules
                .get_or_create(&[("rule", name.into()), ("outcome", outcome.label().into())])
                .inc();
        }
    }

    pub(crate) fn text(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}
