//! Puts a run's problems, claims and pods before the rules.

use kfpod_driver::Severity;
use kfpod_pipeline::{Arguments, Error, Pipeline, Release, Run, Site};

use crate::context::Context;
use crate::finding::Finding;
use crate::findings::Findings;
use crate::rule::{Detect, Rule};

/// Finds everything in one pass, in the order of the file.
///
/// No argument is needed: what depends on a missing one gets a note. The error is a bad argument,
/// or a pipeline that is past a limit.
pub fn check(
    pipeline: &Pipeline,
    arguments: &Arguments,
    backend: Release,
) -> Result<Vec<Finding>, Error> {
    let site = Site { backends: vec![backend], ..Site::default() };
    Ok(findings(&pipeline.compose(arguments, site)?))
}

/// Like [`check`], for a run at any site.
pub fn findings(run: &Run) -> Vec<Finding> {
    let mut findings = Findings::new(run.pipeline(), run.site().policy.as_ref());
    let of_claims = run.claims().iter().flat_map(|made| &made.problems);
    run.problems().chain(of_claims).for_each(|problem| findings.add_problem(problem));

    for rule in Rule::all() {
        let Detect::File(find) = rule.detect() else { continue };
        find(run.pipeline()).into_iter().for_each(|hit| findings.add(rule, None, false, hit));
    }

    let context = Context::new(run);
    for pod in run.pods_without_commands() {
        pod.problems.iter().for_each(|problem| findings.add_problem(problem));
        for rule in Rule::all() {
            let Detect::Pod(find) = rule.detect() else { continue };
            find(&pod, &context)
                .into_iter()
                .for_each(|hit| findings.add(rule, Some(&pod.task), pod.is_skipped, hit));
        }
    }
    if run.site().policy.is_some() || !run.site().limit_ranges.is_empty() {
        let pods = run.system_pods();
        pods.iter().flat_map(|pod| &pod.problems).for_each(|problem| findings.add_problem(problem));
    }
    let mut findings = findings.finish();
    for finding in &mut findings {
        finding.backends.extend(run.site().backend());
        finding
            .fails_on
            .extend(run.site().backend().filter(|_| finding.severity == Severity::Error));
    }
    findings
}
