//! Answers reviews within a bound on memory. Costly ones run one at a time, beside the others.

use std::io;
use std::sync::Arc;

use axum::body::Bytes;
use kfpod_driver::k8s_openapi::api::core::v1::PodTemplateSpec;
use kfpod_serving::{Busy, Reservation, SMALL_BYTES, Workers};
use serde::Deserialize;
use serde_json::Value;

use crate::admission::{Unanswered, review_within, role_of, too_large, unchanged};
use crate::metrics::{Outcome, RuleOutcome};
use crate::{WebhookOptions, cost};

const SMALL_WORKERS: usize = 2;
const SMALL_QUEUE: usize = 512;
const SMALL_COST: usize = 8 << 20;
/// No more than can be done before the API server gives up on the last.
const LARGE_QUEUE: usize = 16;
/// A mix of reviews leaves the process with up to twice this, as freed memory of one kind does not
/// always serve another.
const LARGE_COST: usize = 64 << 20;
/// The largest object that the API server takes.
const MAX_PATCH_BYTES: usize = 3 << 20;
/// The patch travels in base64.
const MAX_ANSWER_BYTES: usize = MAX_PATCH_BYTES / 3 * 4;

/// An `AdmissionReview` as JSON text.
pub(crate) struct Answer {
    pub(crate) json: Bytes,
    pub(crate) outcome: Outcome,
    pub(crate) rules: Vec<(String, RuleOutcome)>,
}

impl Answer {
    fn new(review: &Value) -> Self {
        let outcome = match &review["response"] {
            response if response["allowed"] == false => Outcome::Denied,
            response if response.get("patch").is_some() => Outcome::Patched,
            _ => Outcome::Unchanged,
        };
        // Without spare capacity, which no reservation counts.
        Self {
            json: review.to_string().into_bytes().into_boxed_slice().into(),
            outcome,
            rules: Vec::new(),
        }
    }
}

pub(crate) struct Reviewers {
    small: Workers,
    large: Workers,
}

impl Reviewers {
    pub(crate) fn new() -> io::Result<Self> {
        Ok(Self {
            small: Workers::on_own_threads(SMALL_WORKERS, SMALL_QUEUE)?,
            large: Workers::on_own_threads(1, LARGE_QUEUE)?,
        })
    }

    /// `None` if the body is no review. `room` holds the body, and afterwards the answer.
    pub(crate) async fn answer(
        &self,
        body: Bytes,
        room: &Reservation,
        options: Arc<WebhookOptions>,
    ) -> Result<Option<Answer>, Busy> {
        let mut attempt = None;
        if body.len() <= SMALL_BYTES {
            let (body, options) = (body.clone(), options.clone());
            attempt = self.small.run(move || small_review(&body, &options)).await?;
        }
        if matches!(attempt, None | Some(Attempt::TooLarge(_))) {
            room.count_as_large(body.len())?;
            attempt = self.large.run(move || large_review(&body, &options)).await?;
        }
        let Some(Attempt::Answered(answer)) = attempt else { return Ok(None) };
        room.resize(answer.json.len())?;
        Ok(Some(answer))
    }
}

/// What a review comes to within a limit on its cost.
enum Attempt {
    Answered(Answer),
    Malformed,
    /// With the limit that it passes.
    TooLarge(String),
}

/// Each step is taken only if the estimate so far allows it.
fn attempt(body: &[u8], options: &WebhookOptions, limit: usize) -> Attempt {
    let too_costly =
        || Attempt::TooLarge(format!("it needs more than {} MiB of memory", limit >> 20));
    let Some(left) = limit.checked_sub(cost::of_text(body)) else { return too_costly() };
    let Ok(json) = serde_json::from_slice::<Value>(body) else { return Attempt::Malformed };
    let request = &json["request"];
    if role_of(request, options).is_some() {
        let product = cost::of_affinity_product(request).filter(|_| limit < LARGE_COST);
        if cost::of_changes(request).saturating_add(product.unwrap_or(0)) > left {
            return too_costly();
        }
    }
    let has_room = |pod: &PodTemplateSpec| {
        pod.spec.as_ref().is_none_or(|spec| spec.affinity.is_none()) || cost::of_value(pod) <= limit
    };
    match review_within(&json, options, &has_room)
        .map(|(answer, outcome)| (Answer::new(&answer), outcome))
    {
        Err(Unanswered::Malformed) => Attempt::Malformed,
        Err(Unanswered::TooLarge) => too_costly(),
        Ok((answer, _)) if answer.json.len() > MAX_ANSWER_BYTES => {
            Attempt::TooLarge(format!("its patch is larger than {} MiB", MAX_PATCH_BYTES >> 20))
        }
        Ok((answer, outcome)) => {
            let rules =
                options.site.iter().flat_map(|site| RuleOutcome::all(site, &outcome)).collect();
            Attempt::Answered(Answer { rules, ..answer })
        }
    }
}

fn small_review(body: &[u8], options: &WebhookOptions) -> Attempt {
    let attempt = attempt(body, options, SMALL_COST);
    log_denial(&attempt, body);
    attempt
}

/// It denies what is too large even here.
fn large_review(body: &[u8], options: &WebhookOptions) -> Attempt {
    let mut attempt = attempt(body, options, LARGE_COST);
    if let Attempt::TooLarge(reason) = &attempt {
        let Some(identity) = Identity::of(body) else { return Attempt::Malformed };
        if options.audit {
            let Identity { uid, namespace, name: pod } = identity;
            tracing::warn!(namespace, pod, reason, "would deny");
            return Attempt::Answered(Answer::new(&unchanged(&uid)));
        }
        let message = format!("the pod with its config is too large for the webhook: {reason}");
        attempt = Attempt::Answered(Answer::new(&too_large(&identity.uid, &message)));
    }
    log_denial(&attempt, body);
    attempt
}

/// Not the reason, which can quote the config.
fn log_denial(attempt: &Attempt, body: &[u8]) {
    if let Attempt::Answered(Answer { outcome: Outcome::Denied, rules, .. }) = attempt {
        let Identity { namespace, name, .. } = Identity::of(body).unwrap_or_default();
        let (namespace, pod) = (namespace.unwrap_or_default(), name.unwrap_or_default());
        let broken = rules.iter().filter(|(_, outcome)| *outcome == RuleOutcome::Denied);
        let rules = broken.map(|(name, _)| name.as_str()).collect::<Vec<_>>().join(",");
        tracing::warn!(namespace, pod, rules = (!rules.is_empty()).then_some(rules), "denied");
    }
}

/// What names a review, read without building its pod.
#[derive(Default, Deserialize)]
struct Identity {
    uid: String,
    namespace: Option<String>,
    name: Option<String>,
}

impl Identity {
    fn of(body: &[u8]) -> Option<Self> {
        #[derive(Deserialize)]
        struct Review {
            request: Identity,
        }
        serde_json::from_slice(body).ok().map(|Review { request }| request)
    }
}
