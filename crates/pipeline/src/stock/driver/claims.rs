//! `CreatePVC` and `DeletePVC` tasks, which the driver carries out itself.

use std::collections::{BTreeMap, HashMap, HashSet};

use kfpod_driver::k8s_openapi::api::core::v1::PersistentVolumeClaim;
use kfpod_driver::{Resolved, Values};
use kfpod_spec::{TaskKind, TaskPath, tasks_before};
use kfpod_stock::pod::ID_STAND_IN;
use kfpod_stock::{Feature, Release};

use crate::compose::Composer;
use crate::stock::Workflow;
use crate::violation::{Claim, ClaimLifetime, InvalidFile, Unsupported};
use crate::walk::{Task, Walk};
use crate::{Problem, Stage, Violation, When};

/// Changes a claim, as its author meant it, into the one that the release makes.
pub(crate) fn create(c: &mut Composer, workflow: &Workflow, claim: &mut PersistentVolumeClaim) {
    let (release, task, spec) = (workflow.release, c.task, claim.spec.get_or_insert_default());
    task.inputs.parameters.values().for_each(|bound| c.report_deferred(&bound.deferred));
    // The SDK's default is no class, but only a launcher would fill a default in.
    if task.inputs.parameters.get("storage_class_name").is_none_or(|class| class.is_left_out) {
        spec.storage_class_name = Some("standard".to_owned());
    }
    if !release.has(Feature::ClaimDataSource) && spec.data_source.take().is_some() {
        let problem =
            Problem::loss(Unsupported::DataSource, task.call.argument_field("data_source"));
        c.report(problem.due_to(release, Feature::ClaimDataSource));
    }
    let mut fail = |fault: Claim, path, feature| {
        if !release.has(feature) {
            c.report(Problem::failure(Stage::Driver, fault, path).due_to(release, feature));
        }
    };
    if claim.metadata.annotations.as_ref().is_some_and(|annotations| !annotations.is_empty()) {
        fail(
            Claim::Annotations,
            task.call.argument_field("annotations"),
            Feature::ClaimAnnotations,
        );
    }
    if !task.is_cached() {
        fail(Claim::Uncached, task.call.field().field("cachingOptions"), Feature::UncachedClaims);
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

pub(in crate::stock) fn check(walk: &Walk, workflow: &Workflow, problems: &mut Vec<Problem>) {
    let tasks = |action| walk.tasks(action).filter(|task| !task.call.is_skipped);
    let of_claims = || walk.tasks(TaskKind::CreateClaim).chain(walk.tasks(TaskKind::DeleteClaim));
    problems
        .extend(of_claims().filter_map(|task| {
            Some(task.call.stops(host_name(workflow.release, &workflow.name)?))
        }));

    let mut deletions: HashMap<String, Vec<&Task>> = HashMap::new();
    for task in tasks(TaskKind::DeleteClaim) {
        task.own_input("pvc_name")
            .ok()
            .and_then(Resolved::to_text)
            .into_iter()
            .for_each(|name| deletions.entry(name).or_default().push(task));
    }
    let (mut made, mut left_behind) = (HashSet::new(), BTreeMap::new());
    for task in tasks(TaskKind::CreateClaim) {
        let Some(name) = task.known_text("pvc_name") else { continue };
        let (path, origin) =
            (task.call.argument_field("pvc_name"), task.origin_of_input("pvc_name"));
        let fails = |stage, violation: Violation| Problem::failure(stage, violation, path.clone());
        let twice = || fails(Stage::Driver, Claim::MadeTwice(name.to_owned()).into());
        // Of two tasks under conditions, perhaps only one runs.
        let is_repeat = !task.call.is_undecided && !made.insert(name);
        let problem = match (is_repeat, task.is_cached(), deletions.contains_key(name)) {
            (true, false, false) => twice(),
            (true, ..) => twice().only_when(When::ClaimStillExists),
            (false, true, true) => fails(Stage::Pod, ClaimLifetime::Cached(name.to_owned()).into())
                .only_when(When::RunIsRepeated),
            (false, false, false) => {
                fails(Stage::Driver, ClaimLifetime::LeftBehind(name.to_owned()).into())
                    .only_when(When::ClaimIsLeftOver)
            }
            _ => continue,
        };
        let problem = problem
            .with_origin(origin.filter(|_| !task.call.passes_constant("pvc_name")))
            .of_task(task.path());
        // The fix for a claim that is made twice is also the fix for one that stays.
        left_behind.remove(name);
        if matches!(problem.violation, Violation::ClaimLifetime(ClaimLifetime::LeftBehind(_))) {
            left_behind.insert(name, problem);
        } else {
            problems.push(problem);
        }
    }
    problems.extend(left_behind.into_values());
    check_cache_hits(walk, workflow, problems);
    if !deletions.is_empty() {
        check_deletions(walk, workflow, &deletions, problems);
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
    let path = kfpod_types::FieldPath::default().field("pipelineInfo").field("name");
    let problem = Problem::failure(Stage::Driver, InvalidFile::HostName(excess), path)
        .due_to(release, Feature::ClaimsInLongNames);
    Some(if excess == 1 { problem.only_when(When::HashIsLong) } else { problem })
}

/// The names of the claims that a task mounts.
fn mounted<'t>(workflow: &'t Workflow, task: &'t Task) -> impl Iterator<Item = String> + 't {
    let mounts = workflow.config_of(task.label).into_iter().flat_map(|config| &config.pvc_mount);
    mounts.filter_map(|mount| {
        let spec = mount
            .pvc_name_parameter
            .clone()
            .or_else(|| Some(mount.pvc_reference.as_ref()?.to_parameter()))?;
        task.scope.parameter(&spec).ok()?.to_text()
    })
}

/// The first task to mount a run's own claim can be a cache hit, while a later one runs and finds nothing.
fn check_cache_hits(walk: &Walk, workflow: &Workflow, problems: &mut Vec<Problem>) {
    let (release, feature) = (workflow.release, Feature::ClaimsInCacheKey);
    let made = walk
        .tasks(TaskKind::CreateClaim)
        .filter(|task| !release.has(feature) && task.known_text("pvc_name_suffix").is_some());
    let mut writers: HashMap<String, Option<&Task>> =
        made.filter_map(|task| Some((task.claim_name.as_ref()?.to_text()?, None))).collect();
    for task in walk.tasks(TaskKind::Pod).filter(|task| !task.call.is_skipped) {
        for name in mounted(workflow, task) {
            let Some(first) = writers.get_mut(&name) else { continue };
            let writer = *first.get_or_insert(task);
            if task.is_cached() || writer.call.dag != task.call.dag {
                continue;
            }
            writers.remove(&name);
            // An input that holds an id is new in each run, and so is the cache key.
            let has_id =
                writer.inputs.parameters.values().any(|bound| {
                    bound.value.to_text().is_some_and(|text| text.contains(ID_STAND_IN))
                });
            let is_before = walk.pipeline.dag(task.call.dag).is_some_and(|dag| {
                tasks_before(|name| dag.tasks.get(name), task.call.name).contains(writer.call.name)
            });
            if writer.is_cached() && !has_id && is_before {
                let empty = ClaimLifetime::LeftEmpty(task.path().without_iterations());
                let problem = Problem::loss(empty, writer.call.field().field("cachingOptions"));
                problems.push(problem.due_to(release, feature).of_task(writer.path()));
            }
        }
    }
}

/// A pod that is made after its claim is deleted waits for ever.
fn check_deletions(
    walk: &Walk,
    workflow: &Workflow,
    deletions: &HashMap<String, Vec<&Task>>,
    problems: &mut Vec<Problem>,
) {
    let (mut compared, mut before) = (HashSet::new(), HashMap::new());
    for user in walk.tasks(TaskKind::Pod).filter(|task| !task.call.is_skipped) {
        for deleter in mounted(workflow, user).filter_map(|name| deletions.get(&name)).flatten() {
            let paths = [user.path(), deleter.path()].map(TaskPath::without_iterations);
            if !compared.insert(paths.clone()) {
                continue;
            }
            // The two tasks of the innermost DAG that holds them both.
            let mut component = None;
            let Some((of_user, of_deleter)) =
                paths[0].split('/').zip(paths[1].split('/')).find(|(a, b)| {
                    let task = walk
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
            let Some(dag) = walk.pipeline.dag(component) else { continue };
            let are_branches = [of_user, of_deleter]
                .iter()
                .all(|name| dag.tasks.get(*name).is_some_and(|task| task.condition().is_some()));
            let ended = before
                .entry((component, of_deleter.to_owned()))
                .or_insert_with(|| tasks_before(|name| dag.tasks.get(name), of_deleter));
            let may_exclude_each_other = are_branches && deleter.call.is_undecided;
            if !ended.contains(of_user) && !may_exclude_each_other {
                let early = ClaimLifetime::DeletedEarly(paths[0].clone());
                let problem = Problem::failure(Stage::Pod, early, deleter.call.field());
                problems.push(problem.only_when(When::ClaimIsDeletedFirst).of_task(deleter.path()));
            }
        }
    }
}
