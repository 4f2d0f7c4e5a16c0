//! The answer: a run's state, and each root cause once.

use std::collections::HashMap;

use kfpod_pipeline::Stage;
use kfpod_stock::Role;
use serde::Serialize;

use crate::cause::{Cause, CauseKind, Symptom};
use crate::run::RunObjects;
use crate::secrets::Secrets;
use crate::step::{Step, order, steps};
use crate::{ended, rules, waiting};

const MAX_EVIDENCE: usize = 8;
const MAX_CHARACTERS: usize = 2000;

/// How far a run has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum State {
    /// It has not ended.
    Running,
    /// It ended well, though an exit task may have failed.
    Succeeded,
    /// It failed, or was stopped.
    Failed,
}

/// Which run it is.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct RunSummary {
    /// KFP's id of the run.
    pub id: Option<String>,
    /// The Workflow's name.
    pub workflow: String,
    /// The Workflow's namespace.
    pub namespace: String,
    /// How far it has come.
    pub state: State,
    /// The release of KFP, if the images' tags tell it.
    pub backend: Option<String>,
}

/// Why a run failed or is stuck. It displays as a report for people.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Diagnosis {
    /// The run.
    pub run: RunSummary,
    /// Each root cause, once.
    pub causes: Vec<Cause>,
    /// What could not be read, and may hide a cause.
    pub unread: Vec<String>,
}

impl Diagnosis {
    /// Finds the causes. Credentials in their texts are masked.
    pub fn of(run: &RunObjects) -> Self {
        let workflow = &run.workflow;
        let state = match workflow.status.phase.as_str() {
            "Succeeded" => State::Succeeded,
            "Failed" | "Error" => State::Failed,
            _ => State::Running,
        };
        let (steps, secrets) = (steps(run), Secrets::of(workflow));
        let mut stop = stop(run, &steps).filter(|_| state != State::Succeeded);
        let mut found = Vec::new();
        for step in
            steps.iter().filter(|step| !matches!(step.phase(), "Succeeded" | "Skipped" | "Omitted"))
        {
            match &mut stop {
                Some(stop) if was_stopped(step) => {
                    if stop.cause == CauseKind::Deadline && !step.task.is_empty() {
                        stop.tasks.push(step.task.clone());
                    }
                }
                _ => found.extend(cause_of(
                    step,
                    run.logs.get(&step.pod_name).map(|log| secrets.mask(log)),
                )),
            }
        }
        let mut causes = merged(found);
        causes.extend(stop);
        if causes.is_empty() && state == State::Failed {
            causes.push(unexplained(run));
        }
        rules::explain(&mut causes, run);
        for cause in &mut causes {
            for text in cause.evidence.iter_mut().chain([&mut cause.message, &mut cause.help]) {
                *text = shortened(secrets.mask(text));
            }
        }
        let mut unread = run.unread.clone();
        if run.is_offloaded() {
            unread.push("Argo keeps this run's nodes in its database, so a pod that was refused or is gone is not seen".into());
        }
        let run = RunSummary {
            id: run.id().map(Into::into),
            workflow: workflow.metadata.name.clone(),
            namespace: workflow.metadata.namespace.clone(),
            state,
            backend: run.release().map(|release| release.to_string()),
        };
        Self { run, causes, unread }
    }
}

fn cause_of(step: &Step, log: Option<String>) -> Option<Cause> {
    let mut cause = match waiting::refusal(step) {
        Some(refusal) => refusal,
        // Only a refusal is sure to come again.
        None if step.is_outdated => return None,
        None => {
            let cause = if step.has_failed() {
                ended::cause(step, log.as_deref())
            } else {
                waiting::cause(step)?
            };
            Cause { pod: Some(step.pod_name.clone()), ..cause }
        }
    };
    if step.role != Role::Task {
        cause.message = format!("in KFP's {}, {}", step.role, cause.message);
    } else if cause.cause == CauseKind::KfpError {
        cause.message = format!("in KFP's launcher, {}", cause.message);
    }
    if step.attempt > 1 {
        cause.evidence.push(format!("this is attempt {}", step.attempt));
    }
    cause.tasks.extend(Some(step.task.clone()).filter(|task| !task.is_empty()));
    Some(cause)
}

/// What stopped the whole run, if anything did.
fn stop(run: &RunObjects, steps: &[Step]) -> Option<Cause> {
    let (spec, status) = (&run.workflow.spec, &run.workflow.status);
    if spec.active_deadline_seconds == Some(0) || !spec.shutdown.is_empty() {
        let sign = match spec.shutdown.as_str() {
            "" => {
                "the Workflow's activeDeadlineSeconds is 0, which is how KFP stops a run".to_owned()
            }
            strategy => format!("the Workflow's shutdown is {strategy}"),
        };
        let help = "someone stopped it, in KFP's page or through its API; start it again if that was not meant";
        return Some(
            Cause::new(CauseKind::Terminated, "the run was terminated", help).seen([sign]),
        );
    }
    let limit = spec.active_deadline_seconds?;
    let times = status.started_at.as_ref().zip(status.finished_at.as_ref());
    let has_passed = times
        .is_some_and(|(start, end)| end.0.as_second() - start.0.as_second() >= limit)
        || steps.iter().any(|step| step.message().contains(STOPPED_BY_ARGO));
    let help = "raise the Workflow's `activeDeadlineSeconds`, or make the tasks faster";
    has_passed.then(|| {
        Cause::new(
            CauseKind::Deadline,
            format!("the run took longer than its limit of {limit} seconds"),
            help,
        )
    })
}

const STOPPED_BY_ARGO: &str = "Step exceeded its deadline";

/// Whether a step of a run that was stopped has no fault of its own. Argo gives a pod the time
/// that the run has left as its deadline.
fn was_stopped(step: &Step) -> bool {
    if ended::has_passed_deadline(step) {
        return step.patch().is_none_or(|patch| patch.active_deadline_seconds.is_none());
    }
    let signs = [STOPPED_BY_ARGO, "workflow shutdown", "pod deleted"];
    let was_killed = matches!(step.main_exit_code(), Some(137 | 143))
        && step.pod.is_none_or(|pod| pod.status.reason.is_empty());
    !step.has_failed() || was_killed || signs.iter().any(|sign| step.message().contains(sign))
}

/// A run that failed in Argo itself, or whose nodes are gone.
fn unexplained(run: &RunObjects) -> Cause {
    let status = &run.workflow.status;
    let errors =
        status.nodes.values().filter(|node| node.phase == "Error" && !node.message.is_empty());
    let help = "the log of Argo's workflow-controller may say more";
    let cause =
        Cause::new(CauseKind::Unknown, "the run failed, and none of its pods shows why", help)
            .seen([format!("the Workflow's phase is {}", status.phase), status.message.clone()])
            .seen(errors.take(MAX_EVIDENCE).map(|node| node.message.as_str()));
    cause.with(Symptom::Stage(Stage::Argo))
}

/// Joins the iterations of a task that meet one fault, and then the tasks that one thing outside them stops.
fn merged(mut found: Vec<Cause>) -> Vec<Cause> {
    let task = |cause: &Cause| cause.tasks.first().map(|task| task.without_iterations());
    // An iteration without a log goes with the others of its task, if all of those agree.
    let mut from_logs = HashMap::new();
    let is_from_log =
        |cause: &&Cause| matches!(cause.cause, CauseKind::ComponentError | CauseKind::KfpError);
    for cause in found.iter().filter(is_from_log).filter(|cause| cause.fault.is_some()) {
        let fault = Some((cause.cause, cause.fault.clone()));
        from_logs
            .entry(task(cause))
            .or_insert(fault.clone())
            .take_if(|known| Some(&*known) != fault.as_ref());
    }
    found.sort_by_key(|cause| cause.fault.is_none());
    let by_task = join(found, |cause| {
        let assumed = from_logs
            .get(&task(cause))
            .cloned()
            .flatten()
            .filter(|_| cause.fault.is_none() && is_from_log(&cause));
        Some((task(cause), assumed.unwrap_or((cause.cause, cause.fault.clone()))))
    });
    let mut causes = join(by_task, |cause| {
        use CauseKind::{Image, MissingObject, Quota, Refused, UnboundClaim};
        matches!(cause.cause, Image | MissingObject | Quota | Refused | UnboundClaim)
            .then(|| cause.message.clone())
    });
    for cause in &mut causes {
        cause.tasks.sort_by_cached_key(order);
        cause.tasks.dedup();
    }
    causes
}

/// Joins the causes that have the same key to the first of them.
fn join<K: Eq + std::hash::Hash>(
    causes: Vec<Cause>,
    key: impl Fn(&Cause) -> Option<K>,
) -> Vec<Cause> {
    const NO_LOG: &str =
        "some of these iterations have no log here, and are taken to have failed alike";
    let (mut joined, mut positions) = (Vec::<Cause>::new(), HashMap::new());
    for cause in causes {
        let position = key(&cause).map(|key| *positions.entry(key).or_insert(joined.len()));
        let Some(first) = position.and_then(|position| joined.get_mut(position)) else {
            joined.push(cause);
            continue;
        };
        if cause.fault.is_none() && first.fault.is_some() {
            if !first.evidence.iter().any(|line| line == NO_LOG) {
                first.evidence.push(NO_LOG.to_owned());
            }
        } else if cause.message != first.message && first.evidence.len() < MAX_EVIDENCE {
            first
                .evidence
                .extend(cause.tasks.first().map(|task| format!("{task}: {}", cause.message)));
        }
        first.tasks.extend(cause.tasks);
    }
    joined
}

/// Keeps both ends of a long text, since an error's last words are often its reason.
fn shortened(text: String) -> String {
    let count = text.chars().count();
    if count <= MAX_CHARACTERS {
        return text;
    }
    let half = MAX_CHARACTERS / 2;
    text.chars().take(half).chain(" … ".chars()).chain(text.chars().skip(count - half)).collect()
}
