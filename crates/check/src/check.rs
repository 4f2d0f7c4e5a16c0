//! Applies the rules to a run's problems, claims and pods.

use kfpod_driver::Severity;
use kfpod_pipeline::{Arguments, Error, Pipeline, Release, Run, Site, WorkLimit};
use rayon::prelude::*;

use crate::context::Context;
use crate::finding::Finding;
use crate::findings::Findings;
use crate::rule::{Detect, Rule};
use crate::{components, releases};

/// Runs that together would hold more than this are made one after another.
const SIDE_BY_SIDE_BYTES: usize = 256 << 20;

/// Finds everything in one pass, in the order of the file.
///
/// No argument is needed: what depends on a missing one gets a note. The error is a bad argument,
/// or a pipeline that is past a limit.
pub fn check(
    pipeline: &Pipeline,
    arguments: &Arguments,
    backend: Release,
) -> Result<Vec<Finding>, Error> {
    check_site(pipeline, arguments, &Site { backends: vec![backend], ..Site::default() }, None)
}

/// Like [`check`], for every release that a site [covers](Site::covered). Without a limit of the
/// caller's, it uses several threads.
pub fn check_site(
    pipeline: &Pipeline,
    arguments: &Arguments,
    site: &Site,
    limit: Option<&WorkLimit>,
) -> Result<Vec<Finding>, Error> {
    let of_runs = || check_runs(pipeline, arguments, site, limit);
    let of_file = || file_findings(pipeline, site);
    let (mut found, mut of_file) = if limit.is_some() {
        (of_runs()?, of_file())
    } else {
        let (of_runs, of_file) = rayon::join(of_runs, of_file);
        (of_runs?, of_file)
    };
    found.append(&mut of_file);
    found.sort_by_key(|finding| (finding.location.line, finding.location.column));
    Ok(found)
}

/// Like [`check_site`], without the findings that depend on no release and no value.
pub fn check_runs(
    pipeline: &Pipeline,
    arguments: &Arguments,
    site: &Site,
    limit: Option<&WorkLimit>,
) -> Result<Vec<Finding>, Error> {
    let on = |release: &Release, limit: Option<WorkLimit>| {
        let run = pipeline.compose_within(arguments, site.on(*release), limit.clone())?;
        let found = finish(&run, of_run(&run));
        if limit.is_some_and(|limit| limit.is_reached()) {
            Err(Error::Stopped)
        } else {
            Ok((*release, found))
        }
    };
    let releases = site.covered();
    let in_turn = || releases.iter().map(|release| on(release, limit.cloned())).collect();
    let found = if limit.is_some() || releases.len() == 1 {
        in_turn()
    } else {
        let share =
            WorkLimit::new(SIDE_BY_SIDE_BYTES / releases.len().min(rayon::current_num_threads()));
        match releases.par_iter().map(|release| on(release, Some(share.clone()))).collect() {
            Err(Error::Stopped) => in_turn(),
            found => found,
        }
    };
    Ok(releases::join(site, found?))
}

/// What neither a release nor a run's values have a part in: the faults in the components' code,
/// and in the pipeline's inputs. An error among them fails every release that the site covers.
fn file_findings(pipeline: &Pipeline, site: &Site) -> Vec<Finding> {
    let mut findings = Findings::new(pipeline, None);
    for rule in Rule::all() {
        let (Detect::File(find) | Detect::Once(find)) = rule.detect() else { continue };
        find(pipeline).into_iter().for_each(|hit| findings.add(rule, None, false, hit));
    }
    let mut found = findings.finish();
    found.extend(components::findings(pipeline, &site.covered()));
    found
}

/// The findings of one run. [`check_site`] adds those of the components' code and the pipeline's inputs.
pub fn findings(run: &Run) -> Vec<Finding> {
    let mut findings = of_run(run);
    for rule in Rule::all() {
        let Detect::File(find) = rule.detect() else { continue };
        find(run.pipeline()).into_iter().for_each(|hit| findings.add(rule, None, false, hit));
    }
    finish(run, findings)
}

/// What the run's problems, claims and pods show.
fn of_run(run: &Run) -> Findings<'_> {
    let mut findings = Findings::new(run.pipeline(), run.site().policy.as_ref());
    let of_claims = run.claims().iter().flat_map(|made| &made.problems);
    run.problems().chain(of_claims).for_each(|problem| findings.add_problem(problem));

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
    findings
}

/// Gives each finding the run's release.
fn finish(run: &Run, findings: Findings) -> Vec<Finding> {
    let mut findings = findings.finish();
    for finding in &mut findings {
        finding.backends.extend(run.site().backend());
        finding
            .fails_on
            .extend(run.site().backend().filter(|_| finding.severity == Severity::Error));
    }
    findings
}
