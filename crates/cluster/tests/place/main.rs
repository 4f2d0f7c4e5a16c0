//! Placement on nodes from a file. The tests that need a cluster are in `crates/cli/tests/cluster`.
#![cfg(test)]

mod fit;
mod nodes;
mod support;
mod table;
