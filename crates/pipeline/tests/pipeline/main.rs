//! Tests of reading, resolving and rendering pipelines, with a module for each concern.
#![cfg(test)]

mod arguments;
mod claims;
mod edits;
mod flow;
mod origins;
mod peaks;
mod pod;
mod properties;
mod reading;
mod selection;
mod support;
