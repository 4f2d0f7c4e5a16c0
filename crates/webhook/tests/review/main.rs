//! What the webhook answers to an admission review.
#![cfg(test)]

mod denials;
mod patches;
mod support;
