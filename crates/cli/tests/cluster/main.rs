//! Tests against a real etcd, kube-apiserver and kube-scheduler. Run them with `make test-cluster`.
//!
//! They share one control plane, so each keeps to a namespace and to nodes of its own.
#![cfg(test)]

mod admission;
mod check;
mod cli;
mod diagnose;
#[path = "../../../driver/tests/driver/generate.rs"]
mod generate;
mod namespace;
mod place;
mod policy;
mod registered;
mod site;
mod support;
mod webhook;
