//! Prometheus metrics.

use std::time::Duration;

use prometheus_client::metrics::counter::Counter;
use prometheus_client::metrics::family::Family;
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

pub(crate) struct Metrics {
    registry: Registry,
    reviews: ByOutcome,
    seconds: Histogram,
    reloads: ByOutcome,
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
        Self { registry, reviews, seconds, reloads }
    }

    pub(crate) fn reviewed(&self, outcome: Outcome, took: Duration) {
        self.reviews.get_or_create(&[("outcome", outcome.label())]).inc();
        self.seconds.observe(took.as_secs_f64());
    }

    pub(crate) fn reloaded(&self, outcome: &'static str) {
        self.reloads.get_or_create(&[("outcome", outcome)]).inc();
    }

    pub(crate) fn text(&self) -> String {
        let mut text = String::new();
        // Writing to a string cannot fail.
        _ = prometheus_client::encoding::text::encode(&mut text, &self.registry);
        text
    }
}
