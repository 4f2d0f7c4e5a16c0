//! `CreatePVC` and `DeletePVC` tasks, which the driver carries out itself.

use std::collections::{BTreeMap, HashMap, HashSet};

use kfpod_driver::k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kfpod_driver::{Resolved, Severity, Values};
use kfpod_stock::{Feature, Release};

use crate::compose::Composer;
use crate::pipeline::tasks_before;
use crate::stages::Workflow;
use crate::walk::{Action, Task};
use crate::{Problem, Run, Stage, StockCause, without_iterations};

/// Changes a claim, as its author meant it, into the one that the release makes.
pub(crate) fn create(c: &mut Composer, workflow: &Workflow, claim: &mut PersistentVolumeClaim) {
    let (release, task, spec) = (workflow.release, c.task, claim.spec.get_or_insert_default());
    for problem in c.problems.iter_mut().filter(|problem| problem.severity == Severity::Error) {
        problem.cause = StockCause::InvalidClaim.into();
    }
    task.inputs.parameters.values().for_each(|bound| c.meet(&bound.flaw));
    // The SDK's default is no class, but only a launcher would fill a default in.
    if task.inputs.parameters.get("storage_class_name").is_none_or(|class| class.is_left_out) {
        spec.storage_class_name = Some("standard".to_owned());
    }
    if !release.has(Feature::ClaimDataSource) && spec.data_source.take().is_some() {
        let message = format!("KFP {release} ignores data_source, so the claim starts empty");
        let problem = Problem::loss(
            StockCause::UnsupportedField,
            task.call.argument_field("data_source"),
            message,
        );
        c.report(problem.due_to(release, Feature::ClaimDataSource));
    }
    let mut fail = |path, feature, what: &str| {
        let problem = Problem::failure(
            Stage::Driver,
            StockCause::InvalidClaim,
            path,
            format!("on KFP {release} CreatePVC fails {what}"),
        );
        c.report(problem.due_to(release, feature));
    };
    if !release.has(Feature::ClaimAnnotations)
        && claim.metadata.annotations.as_ref().is_some_and(|annotations| !annotations.is_empty())
    {
        fail(
            task.call.argument_field("annotations"),
            Feature::ClaimAnnotations,
            "with annotations",
        );
    }
    if !release.has(Feature::UncachedClaims) && !task.is_cached() {
        fail(
            task.call.field().field("cachingOptions"),
            Feature::UncachedClaims,
            "when caching is off",
        );
    }
}

impl Task<'_> {
    fn is_cached(&self) -> bool {
        self.call
            .spec
            .and_then(|spec| spec.caching_options.as_ref())
            .is_some_and(|options| options.enable_cache)
    }
}

pub(in crate::stages) fn check(run: &Run, workflow: &Workflow, problems: &mut Vec<Problem>) {
    let tasks = |action| run.tasks(action).filter(|task| !task.call.is_skipped);
    let of_claims = || run.tasks(Action::CreateClaim).chain(run.tasks(Action::DeleteClaim));
    problems
        .extend(of_claims().filter_map(|task| {
            Some(task.call.stops(host_name(workflow.release, &workflow.name)?))
        }));

    let mut deletions: HashMap<String, Vec<&Task>> = HashMap::new();
    for task in tasks(Action::DeleteClaim) {
        task.own_input("pvc_name")
            .ok()
            .and_then(Resolved::to_text)
            .into_iter()
            .for_each(|name| deletions.entry(name).or_default().push(task));
    }
    let (mut made, mut left_behind) = (HashSet::new(), BTreeMap::new());
    for task in tasks(Action::CreateClaim) {
        let Some(name) = task.known_text("pvc_name") else { continue };
        let (path, origin) =
            (task.call.argument_field("pvc_name"), task.origin_of_input("pvc_name"));
        let fails =
            |cause, message: String| Problem::failure(Stage::Driver, cause, path.clone(), message);
        // Of two tasks under conditions, perhaps only one runs.
        let is_repeat = !task.call.is_undecided && !made.insert(name);
        let problem = match (is_repeat, task.is_cached(), deletions.contains_key(name)) {
            (true, false, false) => fails(
                StockCause::InvalidClaim,
                format!("the claim {name:?} is made twice, and the second time it exists"),
            ),
            (true, ..) => {
                fails(StockCause::ClaimMadeTwice, format!("the claim {name:?} is made twice"))
                    .only_when("the second time is no cache hit, and the claim still exists")
            }
            (false, true, true) => {
                let message = format!(
                    "CreatePVC is cached and DeletePVC is not, so a second run does not make the claim {name:?} again"
                );
                Problem { stage: Some(Stage::Pod), ..fails(StockCause::CachedClaim, message) }
                    .only_when("it repeats an earlier one")
            }
            (false, false, false) => {
                fails(StockCause::ClaimLeftBehind, format!("nothing deletes the claim {name:?}"))
                    .only_when("an earlier run has made it")
            }
            _ => continue,
        };
        let problem = problem
            .with_origin(origin.filter(|_| !task.call.passes_constant("pvc_name")))
            .of_task(task.path());
        // The fix for a claim that is made twice is also the fix for one that stays.
        left_behind.remove(name);
        if problem.cause == StockCause::ClaimLeftBehind.into() {
            left_behind.insert(name, problem);
        } else {
            problems.push(problem);
        }
    }
    problems.extend(left_behind.into_values());
    if !deletions.is_empty() {
        check_deletions(run, workflow, &deletions, problems);
    }
}

/// A claim's task looks its own pod up by host name, which the kubelet cuts to 63 characters.
fn host_name(release: Release, workflow: &str) -> Option<Problem> {
    let template =
        if release.has(Feature::PodNamesWithTemplate) { "-system-container-driver" } else { "" };
    // The name ends in a 32-bit hash, which has nine or ten digits in 98 of 100 runs.
    let excess = (workflow.len() + template.len() + 11)
        .checked_sub(63)
        .filter(|excess| *excess > 0 && !release.has(Feature::ClaimsInLongNames))?;
    let message = format!(
        "on KFP {release} a claim's task fails if its pod's name has over 63 characters, and the pipeline's name makes it up to {excess} longer"
    );
    let path = kfpod_types::FieldPath::default().field("pipelineInfo").field("name");
    let problem = Problem::failure(Stage::Driver, StockCause::HostName, path, message)
        .due_to(release, Feature::ClaimsInLongNames);
    Some(if excess == 1 {
        problem.only_when("the number in that name has ten digits, as it has in three runs of four")
    } else {
        problem
    })
}

/// A pod that is made after its claim is deleted waits for ever.
fn check_deletions(
    run: &Run,
    workflow: &Workflow,
    deletions: &HashMap<String, Vec<&Task>>,
    problems: &mut Vec<Problem>,
) {
    let (mut compared, mut before) = (HashSet::new(), HashMap::new());
    for user in run.tasks(Action::RunPod).filter(|task| !task.call.is_skipped) {
        let mounts = workflow
            .config(run.pipeline, user.label)
            .into_iter()
            .flat_map(|config| &config.pvc_mount);
        let names = mounts.filter_map(|mount| {
            let spec = mount
                .pvc_name_parameter
                .clone()
                .or_else(|| Some(mount.pvc_reference.as_ref()?.to_parameter()))?;
            user.scope.parameter(&spec).ok()?.to_text()
        });
        for deleter in names.filter_map(|name| deletions.get(&name)).flatten() {
            let paths = [user.path(), deleter.path()].map(without_iterations);
            if !compared.insert(paths.clone()) {
                continue;
            }
            // The two tasks of the innermost DAG that holds them both.
            let mut component = None;
            let Some((of_user, of_deleter)) =
                paths[0].split('/').zip(paths[1].split('/')).find(|(a, b)| {
                    let task = run
                        .pipeline
                        .dag(component)
                        .and_then(|dag| dag.tasks.get(*a))
                        .filter(|_| a == b);
                    task.and_then(|task| task.component_ref.as_ref())
                        .map(|callee| component = Some(callee.name.as_str()))
                        .is_none()
                })
            else {
                continue;
            };
            let Some(dag) = run.pipeline.dag(component) else { continue };
            let are_branches = [of_user, of_deleter]
                .iter()
                .all(|name| dag.tasks.get(*name).is_some_and(|task| task.condition().is_some()));
            let ended = before
                .entry((component, of_deleter.to_owned()))
                .or_insert_with(|| tasks_before(dag, of_deleter));
            let may_exclude_each_other = are_branches && deleter.call.is_undecided;
            if !ended.contains(of_user) && !may_exclude_each_other {
                let message =
                    format!("DeletePVC does not wait for {}, which mounts the claim", paths[0]);
                let problem = Problem::failure(
                    Stage::Pod,
                    StockCause::ClaimDeletedEarly,
                    deleter.call.field(),
                    message,
                );
                problems.push(
                    problem
                        .only_when("the claim is deleted before that pod is made")
                        .of_task(deleter.path()),
                );
            }
        }
    }
}
