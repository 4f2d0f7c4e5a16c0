//! The rules, a file for each. They are the one source of `kfpod explain` and of the rule reference,
//! whose examples are compiled and checked by a test.

use std::str::FromStr;

use crate::rule::{Definition, Rule};

pub(crate) mod explain;
pub(crate) mod repairs;

mod alternative_affinity_terms;
mod argo_template;
mod artifact_loop;
mod bad_reference;
mod changed_value;
mod claim_lifetime;
mod cluster_not_asked;
pub(crate) mod component_artifact_attribute;
pub(crate) mod component_environment;
pub(crate) mod component_install;
pub(crate) mod component_missing_module;
pub(crate) mod component_not_checked;
pub(crate) mod component_output;
pub(crate) mod component_syntax;
pub(crate) mod component_unbound_variable;
pub(crate) mod component_undefined_name;
mod contradictory_scheduling;
mod credential_in_file;
mod credential_input;
mod denied_by_webhook;
mod dropped_accelerator;
pub(crate) mod dropped_by_sdk;
mod duplicate_mount;
mod ignored_key;
pub(crate) mod ignored_setting;
mod ineffective_retry;
mod ineffective_setting;
mod invalid_claim;
mod invalid_condition;
mod invalid_image;
mod invalid_importer;
mod invalid_pipeline;
mod invalid_resources;
mod invalid_setting;
mod invalid_task_name;
mod invalid_volume_name;
mod leaked_channel;
mod limit_range;
mod memory_volume_over_limit;
mod missing_command;
mod missing_object;
mod missing_pull_secret;
mod missing_value;
mod name_collision;
mod needs_permission;
mod none_refused;
mod one_letter_pull_secrets;
mod other_release;
mod over_quota;
mod policy;
pub(crate) mod python_error;
mod refused_by_cluster;
mod run_time_value;
mod shadowed_name;
mod shared_component;
mod shared_pod_metadata;
mod shared_read_write_once;
mod superseded_setting;
mod too_large;
mod unavailable_output;
mod unexpected_order;
mod unfilled_placeholder;
mod unknown_executor;
pub(crate) mod unsupported_field;
mod unsupported_flow;
pub(crate) mod unused_ignore;
mod unused_input;
mod webhook_not_enabled;
mod wrong_input_type;

static RULES: &[&Definition] = &[
    &invalid_setting::RULE,
    &invalid_resources::RULE,
    &invalid_volume_name::RULE,
    &name_collision::RULE,
    &bad_reference::RULE,
    &none_refused::RULE,
    &unsupported_field::RULE,
    &invalid_claim::RULE,
    &artifact_loop::RULE,
    &invalid_pipeline::RULE,
    &invalid_task_name::RULE,
    &too_large::RULE,
    &argo_template::RULE,
    &unsupported_flow::RULE,
    &missing_value::RULE,
    &unavailable_output::RULE,
    &wrong_input_type::RULE,
    &invalid_condition::RULE,
    &invalid_importer::RULE,
    &missing_command::RULE,
    &invalid_image::RULE,
    &denied_by_webhook::RULE,
    &limit_range::RULE,
    &policy::RULE,
    &python_error::RULE,
    &component_undefined_name::RULE,
    &component_unbound_variable::RULE,
    &component_missing_module::RULE,
    &component_syntax::RULE,
    &component_install::RULE,
    &component_output::RULE,
    &component_artifact_attribute::RULE,
    &component_environment::RULE,
    &component_not_checked::RULE,
    &ignored_setting::RULE,
    &ignored_key::RULE,
    &duplicate_mount::RULE,
    &shadowed_name::RULE,
    &dropped_accelerator::RULE,
    &shared_pod_metadata::RULE,
    &leaked_channel::RULE,
    &unfilled_placeholder::RULE,
    &superseded_setting::RULE,
    &ineffective_setting::RULE,
    &memory_volume_over_limit::RULE,
    &contradictory_scheduling::RULE,
    &shared_read_write_once::RULE,
    &unknown_executor::RULE,
    &changed_value::RULE,
    &unexpected_order::RULE,
    &ineffective_retry::RULE,
    &shared_component::RULE,
    &claim_lifetime::RULE,
    &one_letter_pull_secrets::RULE,
    &credential_in_file::RULE,
    &credential_input::RULE,
    &dropped_by_sdk::RULE,
    &run_time_value::RULE,
    &alternative_affinity_terms::RULE,
    &needs_permission::RULE,
    &unused_input::RULE,
    &unused_ignore::RULE,
    &refused_by_cluster::RULE,
    &missing_object::RULE,
    &missing_pull_secret::RULE,
    &webhook_not_enabled::RULE,
    &over_quota::RULE,
    &other_release::RULE,
    &cluster_not_asked::RULE,
];

/// The rule for a violation of a site policy's rule, or else of the author's extras.
pub(crate) fn of_policy(has_rule: bool) -> Rule {
    Rule(if has_rule { &policy::RULE } else { &denied_by_webhook::RULE })
}

impl Rule {
    /// Every rule: errors, then warnings, then notes, then those that need a cluster.
    pub fn all() -> impl Iterator<Item = Self> {
        RULES.iter().copied().map(Self)
    }
}

impl FromStr for Rule {
    type Err = UnknownRule;

    fn from_str(name: &str) -> Result<Self, UnknownRule> {
        let name = name.trim().to_ascii_lowercase().replace('_', "-");
        Self::all().find(|rule| rule.name() == name).ok_or(UnknownRule)
    }
}

/// No rule has that name.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("no rule has that name; the rules are {}", Rule::all().map(Rule::name).collect::<Vec<_>>().join(", "))]
pub struct UnknownRule;
