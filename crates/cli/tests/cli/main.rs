//! End-to-end tests that run the `kfpod` binary, with a module for each command.
#![cfg(test)]

mod apply;
mod check;
mod convert;
mod diagnose;
mod diff;
mod escapes;
mod explain_origins;
mod fix;
mod format_v1;
mod graph;
mod hiding;
mod init;
mod limits;
mod lists;
mod manual;
mod masking;
mod needs;
mod pending;
mod place;
mod policy;
mod policy_agreement;
mod project;
mod render;
mod serve;
mod set;
mod site;
mod stock_pod;
mod support;
mod via_webhook;
mod webhook;
