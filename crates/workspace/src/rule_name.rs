//! The name of a finding, as a user types it.

use std::fmt;
use std::str::FromStr;

use kfpod_check::{Finding, Rule, UnknownRule};
use kfpod_pipeline::SitePolicy;
use serde::Deserialize;

/// A rule, or `policy/NAME` for one rule of the site policy.
#[derive(Clone, Debug, PartialEq, Eq, Deserialize)]
#[serde(try_from = "String")]
pub struct RuleName {
    /// The rule. For one of a site policy, it is `policy`.
    pub rule: Rule,
    policy_rule: Option<String>,
}

impl RuleName {
    pub(crate) fn names(&self, finding: &Finding) -> bool {
        self.rule == finding.rule
            && (self.policy_rule.is_none() || self.policy_rule == finding.policy_rule)
    }

    pub(crate) fn is_known(&self, policy: Option<&SitePolicy>) -> bool {
        let mut rules = policy.into_iter().flat_map(SitePolicy::written_rules);
        self.policy_rule.as_ref().is_none_or(|name| rules.any(|rule| rule.name == *name))
    }
}

impl FromStr for RuleName {
    type Err = UnknownRule;

    fn from_str(text: &str) -> Result<Self, UnknownRule> {
        let policy_rule = text.trim().strip_prefix("policy/").map(str::to_owned);
        Ok(Self { rule: if policy_rule.is_some() { "policy" } else { text }.parse()?, policy_rule })
    }
}

impl TryFrom<String> for RuleName {
    type Error = UnknownRule;

    fn try_from(text: String) -> Result<Self, UnknownRule> {
        text.parse()
    }
}

impl fmt::Display for RuleName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.rule.fmt(f)?;
        self.policy_rule.iter().try_for_each(|name| write!(f, "/{name}"))
    }
}
