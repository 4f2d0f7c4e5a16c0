//! What a cluster has said, for the rules.

use std::collections::BTreeSet;

use kfpod_pipeline::{Peak, Reference};

/// What a cluster said of an object.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Lookup {
    /// It exists, with these keys in its data.
    Found(BTreeSet<String>),
    /// It does not exist.
    Missing,
    /// The user may not read it.
    Forbidden,
}

/// A pod that was tried.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tried {
    pub(crate) has_unknown_values: bool,
    pub(crate) is_driver: bool,
}

pub(crate) enum Answer<'a> {
    Refused { dry_run: Tried, reason: &'a str },
    Object { reference: &'a Reference, lookup: &'a Lookup },
    NoWebhook,
    OverQuota { quota: &'a str, resource: &'a str, limit: &'a str, peak: &'a Peak },
}
