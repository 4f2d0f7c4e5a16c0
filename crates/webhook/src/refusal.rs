//! The HTTP errors of `/mutate`, for requests that get no review.

use axum::http::{StatusCode, header::RETRY_AFTER};
use axum::response::{IntoResponse, Response};
use kfpod_serving::Busy;

use crate::metrics::Outcome;

/// The API server takes objects of up to 3 MiB.
pub(crate) const MAX_REVIEW_BYTES: usize = 8 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Refusal {
    Malformed,
    TooLong,
    TimedOut,
    Busy,
}

impl Refusal {
    pub(crate) fn outcome(self) -> Outcome {
        match self {
            Self::Malformed | Self::TooLong => Outcome::Malformed,
            Self::TimedOut => Outcome::TimedOut,
            Self::Busy => Outcome::Busy,
        }
    }
}

impl From<Busy> for Refusal {
    fn from(Busy: Busy) -> Self {
        Self::Busy
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        match self {
            Self::Malformed => {
                let message = "expected an admission.k8s.io/v1 AdmissionReview\n";
                (StatusCode::BAD_REQUEST, message).into_response()
            }
            Self::TooLong => {
                let limit = MAX_REVIEW_BYTES >> 20;
                let message = format!("length limit exceeded: a review may have {limit} MiB\n");
                (StatusCode::PAYLOAD_TOO_LARGE, message).into_response()
            }
            Self::TimedOut => {
                (StatusCode::REQUEST_TIMEOUT, "the review did not arrive in time\n").into_response()
            }
            // Kubernetes' client repeats a request only if it gets this header.
            Self::Busy => {
                let message = "the webhook has too many reviews waiting; try again later\n";
                (StatusCode::TOO_MANY_REQUESTS, [(RETRY_AFTER, "1")], message).into_response()
            }
        }
    }
}
