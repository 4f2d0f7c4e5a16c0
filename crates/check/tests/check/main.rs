//! Tests of the check crate, on small hand-written pipelines, with a module for each concern.
#![cfg(test)]

mod backends;
mod components;
mod findings;
mod formats;
mod model;
mod no_false_alarms;
mod policy;
mod rules;
mod support;
