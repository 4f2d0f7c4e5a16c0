//! Hands each answer of a cluster to the rule that has the words for it.

use kfpod_pipeline::Pipeline;
use kfpod_spec::paths;

use crate::answer::Answer;
use crate::rule::Detect;
use crate::{Finding, Location, Rule};

/// The rule, with its message and its fix. `None` if nothing is wrong.
pub(super) fn of(answer: &Answer, namespace: &str) -> Option<(Rule, (String, String))> {
    let explain = |rule: Rule| match rule.detect() {
        Detect::Answer(explain) => Some((rule, explain(answer, namespace)?)),
        _ => None,
    };
    // Where two rules have words for an answer, the narrower one comes later in the list.
    Rule::all().filter_map(explain).last()
}

/// The finding for an answer that is about the whole run.
pub(super) fn finding(answer: &Answer, namespace: &str, pipeline: &Pipeline) -> Option<Finding> {
    let (rule, words) = of(answer, namespace)?;
    let at = Location::of(pipeline, paths::component(None));
    Some(Finding { is_about_site: true, ..Finding::new(rule, rule.severity(), words, at) })
}
