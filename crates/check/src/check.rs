//! Puts a run's problems, claims and pods before the rules.

use std::collections::HashMap;

use kfpod_pipeline::{Arguments, ComposeOptions, Pipeline, Problems, Run, TaskClaim, TaskPod};

use crate::findings::Findings;
use crate::rules::Detect;
use crate::{Backend, ClusterQuestions, Finding, Rule};

/// Finds everything in one pass, in the order of the file.
///
/// No argument is needed: what depends on a missing one gets a note. The error is a bad argument,
/// or a pipeline that is past a limit.
pub fn check(
    pipeline: &Pipeline,
    arguments: &Arguments,
    backend: Backend,
) -> Result<Vec<Finding>, Problems> {
    Ok(check_run(&pipeline.compose(arguments, compose_options(backend))?, None))
}

/// How to compose a run for [`check_run`]. The caller can add the namespace, the operator's defaults
/// and a site policy.
pub fn compose_options(backend: Backend) -> ComposeOptions {
    let mut options = ComposeOptions::default();
    (options.backend, options.without_commands) = (Some(backend), true);
    options
}

/// Like [`check`], for a run that is composed already. The same pass gathers the `questions` for a cluster.
pub fn check_run(run: &Run, mut questions: Option<&mut ClusterQuestions>) -> Vec<Finding> {
    let mut findings = Findings::new(run.pipeline(), run.options().policy.as_ref());
    let of_claims = run.claims().iter().flat_map(|made| &made.problems);
    run.problems().chain(of_claims).for_each(|problem| findings.add_problem(problem));

    for rule in Rule::all() {
        let Detect::File(find) = rule.detect() else { continue };
        find(run.pipeline()).into_iter().for_each(|hit| findings.add(rule, None, false, hit));
    }

    let names =
        run.claims().iter().filter_map(|made| Some((made.claim.metadata.name.as_deref()?, made)));
    let context = Context { run, claims: names.collect() };
    for pod in run.pods() {
        pod.problems.iter().for_each(|problem| findings.add_problem(problem));
        for rule in Rule::all() {
            let Detect::Pod(find) = rule.detect() else { continue };
            find(&pod, &context)
                .into_iter()
                .for_each(|hit| findings.add(rule, Some(&pod.task), pod.is_skipped, hit));
        }
        if let Some(questions) = &mut questions {
            questions.add_pod(pod, &context);
        }
    }
    questions.iter_mut().for_each(|questions| questions.add_run(&context));
    if run.options().policy.is_some() {
        run.system_pods()
            .iter()
            .flat_map(|pod| &pod.problems)
            .for_each(|problem| findings.add_problem(problem));
    }
    findings.finish()
}

/// What a rule may need beside the pod that it looks at.
pub(crate) struct Context<'a, 'p> {
    pub(crate) run: &'a Run<'p>,
    /// The claims that the run makes, by the name or the stand-in that pods mount.
    pub(crate) claims: HashMap<&'a str, &'a TaskClaim>,
}

/// Whether the pod holds all that is written under a field of its task's config, as it will be.
pub(crate) fn is_certain(pod: &TaskPod, setting: &str) -> bool {
    let is_missing = |problem: &&kfpod_pipeline::Problem| {
        problem.stage.is_some() || problem.cause == kfpod_driver::Code::Unresolved.into()
    };
    !pod.problems
        .iter()
        .filter(is_missing)
        .any(|problem| problem.path.fields().any(|field| field == setting))
}
