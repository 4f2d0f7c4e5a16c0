//! Tests of the SDK through its public interface, on small pipelines.
#![cfg(test)]

mod backends;
mod building;
mod claims;
mod containers;
mod merging;
mod messages;
mod repairs;
mod reports;
mod saving;
mod sharing;
mod support;
mod text;
mod wiring;
