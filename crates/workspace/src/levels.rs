//! Which rules are left out, and which are errors.

use kfpod_check::Finding;
use kfpod_driver::Severity;
use kfpod_policy::SitePolicy;

use crate::input::name_of;
use crate::message::Error;
use crate::project::Settings;
use crate::rule_name::RuleName;

/// What the caller says of the rules. It beats what the project's settings say.
#[derive(Clone, Debug, Default)]
pub struct Levels {
    /// Rules whose findings are left out.
    pub allow: Vec<RuleName>,
    /// Rules whose findings are errors.
    pub deny: Vec<RuleName>,
    /// Whether every warning is an error.
    pub deny_warnings: Option<bool>,
}

impl Levels {
    pub(crate) fn validate(
        &self,
        settings: &Settings,
        policy: Option<&SitePolicy>,
    ) -> Result<(), Error> {
        for (allow, deny) in [(&self.allow, &self.deny), (&settings.allow, &settings.deny)] {
            if let Some(rule) = allow.iter().find(|rule| deny.contains(rule)) {
                return Err(Error::unusable(format_args!(
                    "{rule} is both allowed and denied; choose one"
                )));
            }
        }
        // The project's names are for the project's policy.
        let is_projects = policy
            .zip(settings.policy.as_deref())
            .is_some_and(|(policy, path)| policy.name() == name_of(path));
        let of_project = settings.allow.iter().chain(&settings.deny).filter(|_| is_projects);
        let mut rules = self.allow.iter().chain(&self.deny).chain(of_project);
        match rules.find(|rule| !rule.is_known(policy)) {
            Some(rule) => {
                Err(Error::unusable(format_args!("{rule} is no rule of the site policy")))
            }
            None => Ok(()),
        }
    }

    /// `None` for a finding that is left out.
    pub(crate) fn severity(&self, settings: &Settings, finding: &Finding) -> Option<Severity> {
        let names = |rules: &[RuleName]| rules.iter().any(|rule| rule.names(finding));
        let is_denied = match [&self.allow, &self.deny, &settings.allow, &settings.deny]
            .map(|rules| names(rules))
        {
            [true, ..] | [_, false, true, _] => return None,
            [_, true, ..] | [.., true] => true,
            _ => {
                finding.severity == Severity::Warning
                    && self.deny_warnings.unwrap_or(settings.deny_warnings)
            }
        };
        Some(if is_denied { Severity::Error } else { finding.severity })
    }
}
