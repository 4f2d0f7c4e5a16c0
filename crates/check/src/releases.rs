//! One set of findings for several releases.

use foldhash::{HashMap, HashSet};
use kfpod_driver::Severity;
use kfpod_pipeline::{Release, Site};

use crate::finding::Finding;
use crate::rule::Rule;
use crate::rules::{ignored_setting, unsupported_field};

/// Joins the findings of each release that the site covers.
///
/// An error on a stated release is an error. With none stated, a finding is at most a warning unless
/// the newest release has it.
pub(crate) fn join(site: &Site, mut found: Vec<(Release, Vec<Finding>)>) -> Vec<Finding> {
    found.sort_by_key(|(release, _)| *release);
    found.dedup_by_key(|(release, _)| *release);
    let (mut joined, mut positions) = (Vec::<Finding>::new(), HashMap::default());
    // The newest comes first, so that its words stay unless an older one has worse to say.
    for (release, findings) in found.into_iter().rev() {
        let is_older_and_unstated = site.backends.is_empty() && release != Release::default();
        let ceiling = if is_older_and_unstated { Severity::Warning } else { Severity::Error };
        let mut counts = HashMap::default();
        for mut finding in findings {
            // A field that one release refuses and another ignores is one cause.
            let rule = if finding.rule == Rule(&ignored_setting::RULE) {
                Rule(&unsupported_field::RULE)
            } else {
                finding.rule
            };
            let key = (rule, finding.policy_rule.clone(), finding.location.path.clone());
            let count = *counts.entry(key.clone()).and_modify(|count| *count += 1).or_insert(0);
            finding.severity = finding.severity.min(ceiling);
            let position = *positions.entry((key, count)).or_insert(joined.len());
            match joined.get_mut(position) {
                Some(newer) => newer.absorb(finding),
                None => joined.push(finding),
            }
        }
    }
    joined
}

impl Finding {
    /// Takes in the same finding on an older release.
    fn absorb(&mut self, mut older: Self) {
        let backends = [older.backends.as_slice(), &self.backends].concat();
        let fails_on = [older.fails_on.as_slice(), &self.fails_on].concat();
        if (older.severity, !older.fails_on.is_empty()) > (self.severity, !self.fails_on.is_empty())
        {
            std::mem::swap(self, &mut older);
        }
        if older.tasks != self.tasks {
            let known: HashSet<_> = self.tasks.iter().cloned().collect();
            self.tasks.extend(older.tasks.into_iter().filter(|task| !known.contains(task)));
        }
        (self.backends, self.fails_on) = (backends, fails_on);
        self.has_repair |= older.has_repair;
    }
}
