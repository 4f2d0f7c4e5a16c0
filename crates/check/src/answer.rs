//! What a cluster has said, for the rules.

use std::collections::BTreeSet;
use std::fmt;

use kfpod_k8s::validate::Quantity;
use kfpod_pipeline::{Reference, Release};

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

/// The secret with which KFP's launcher reaches the namespace's object store.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Store {
    /// Its name.
    pub secret: String,
    /// The keys that the launcher reads.
    pub keys: Vec<String>,
    /// What the cluster said of it.
    pub lookup: Lookup,
}

/// Something that the user may not read. It displays as what is therefore not known.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Unread {
    /// The Deployment of KFP's API server.
    ApiServer,
    /// A config map of that Deployment, as `namespace/name`.
    Settings(String),
    /// The namespace's LimitRanges.
    LimitRanges,
    /// Its quotas.
    Quotas,
    /// Its labels.
    Namespace,
    /// The launcher's config map, or the secret that it names.
    Store,
}

impl Unread {
    /// What it is, what is not known without it, and the permission for it.
    fn words(&self) -> (String, &'static str, &'static str) {
        let (what, unknown, permission) = match self {
            Self::ApiServer => (
                "the Deployment of KFP's API server",
                "its release and the operator's defaults are not known",
                "get deployments in KFP's namespace",
            ),
            Self::Settings(name) => {
                return (
                    format!("the config map {name}"),
                    "the operator's defaults in it are not known",
                    "get that config map",
                );
            }
            Self::LimitRanges => {
                ("the LimitRanges", "their defaults are not counted", "list limitranges")
            }
            Self::Quotas => {
                ("the quotas", "the run's peak was not compared with them", "list resourcequotas")
            }
            Self::Namespace => (
                "the namespace",
                "it is not known whether it has opted in to kfpod's webhook",
                "get the namespace",
            ),
            Self::Store => (
                "the settings of KFP's object store",
                "it is not known whether its secret exists",
                "get config maps and secrets",
            ),
        };
        (what.to_owned(), unknown, permission)
    }

    pub(crate) fn help(&self) -> String {
        format!("ask for the permission to {}", self.words().2)
    }
}

impl fmt::Display for Unread {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (what, unknown, _) = self.words();
        write!(f, "you may not read {what}, so {unknown}")
    }
}

/// Whose pod or claim was tried.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Role {
    Task,
    Driver,
    Claim,
    Workspace,
}

/// A pod or a claim that was tried.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Tried {
    pub(crate) has_unknown_values: bool,
    pub(crate) role: Role,
}

impl Tried {
    pub(crate) fn is_claim(self) -> bool {
        matches!(self.role, Role::Claim | Role::Workspace)
    }
}

/// Why the API server refused a dry run.
#[derive(Clone, Debug)]
pub(crate) enum Refusal {
    /// The user may not create such objects.
    NotPermitted,
    /// A quota has no room. It is only busy if it would have room with nothing else in it.
    Quota {
        name: String,
        is_busy: bool,
        reason: String,
    },
    Other(String),
}

impl Refusal {
    /// RBAC, quotas and other admission all answer "Forbidden", and only the words tell them apart.
    pub(crate) fn of(reason: &str) -> Self {
        match Self::of_quota(reason) {
            Some(refusal) => refusal,
            None if reason.contains("cannot create resource") => Self::NotPermitted,
            None => Self::Other(reason.to_owned()),
        }
    }

    /// From `exceeded quota: NAME, requested: cpu=2,pods=1, used: …, limited: cpu=8,pods=9`.
    fn of_quota(reason: &str) -> Option<Self> {
        let (name, rest) = reason.strip_prefix("exceeded quota: ")?.split_once(", requested: ")?;
        let (requested, rest) = rest.split_once(", used: ")?;
        let [requested, limited] = [requested, rest.split_once(", limited: ")?.1].map(|list| {
            let amount = |pair: &str| pair.split_once('=')?.1.parse::<Quantity>().ok();
            list.split(',').map(amount).collect::<Option<Vec<_>>>()
        });
        let is_busy = requested?.iter().zip(&limited?).all(|(amount, most)| amount <= most);
        Some(Self::Quota { name: name.to_owned(), is_busy, reason: reason.to_owned() })
    }

    pub(crate) fn has_cause_of(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::NotPermitted, Self::NotPermitted) => true,
            (Self::Other(own), Self::Other(other)) => own == other,
            (Self::Quota { name, is_busy, .. }, Self::Quota { name: of, is_busy: too, .. }) => {
                (name, is_busy) == (of, too)
            }
            _ => false,
        }
    }
}

pub(crate) enum Answer<'a> {
    Refused { dry_run: Tried, refusal: &'a Refusal },
    Object { reference: &'a Reference, lookup: &'a Lookup },
    Store(&'a Store),
    NoWebhook { is_for_policy: bool },
    OverQuota { quota: &'a str, resource: String, limit: String, peak: String },
    OtherRelease { stated: &'a [Release], found: Release },
    Unread(&'a Unread),
}
