//! Adds a config, and writes the whole pipeline for a release of the backend.

use std::cell::RefCell;
use std::collections::{BTreeMap, HashMap, HashSet};

use kfpod_check::Backend;
use kfpod_document::{Fault, Faults};
use kfpod_policy::{SitePolicy, annotation};
use kfpod_spec::{Edit, TaskOutline, select_tasks};
use kfpod_stock::{Feature, Loss};
use kfpod_types::KubernetesExecutorConfig;
use kfpod_types::kfpod::v1::PodExtras;

use super::graph::Graph;
use super::policy::{self, Additions};
use super::{Change, Editor, OnConflict, extras, merge, webhook, wiring};
use crate::Error;
use crate::config::validity::validate;

/// What [`Editor::set`] does, beside adding its config.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct SetOptions {
    /// The paths, names or globs of the tasks that get the config. None means all that run a pod.
    pub tasks: Vec<String>,
    /// What happens where one of them has another value.
    pub on_conflict: OnConflict,
    /// Writes every task's settings in the spellings that this release reads. A setting that it
    /// cannot express is refused.
    pub backend: Option<Backend>,
    /// Hands what the backend would ignore or refuse to kfpod's webhook, for every task.
    pub via_webhook: bool,
    /// Extras for the chosen tasks to ask the webhook for.
    pub extras: Option<PodExtras>,
    /// A site policy, whose `set` goes into every task that its rule is for.
    pub policy: Option<SitePolicy>,
    /// The namespace of the runs, for the policy to match on.
    pub namespace: Option<String>,
}

/// What [`Editor::set`] did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Outcome {
    /// The tasks that were given the config or that changed, by path.
    pub changes: Vec<Change>,
    /// For people: the settings that the webhook cannot take, and the faults that `check` newly finds.
    pub warnings: Vec<String>,
}

impl Editor {
    /// Does what `kfpod set` does: [`Self::attach`], if there is a config, and then the rest of
    /// `options`. Doing it again changes nothing.
    pub fn set(
        &mut self,
        config: Option<&KubernetesExecutorConfig>,
        options: &SetOptions,
    ) -> Result<Outcome, Error> {
        let has_first_step =
            options.policy.is_none() || config.is_some() || options.extras.is_some();
        let original =
            options.policy.as_ref().filter(|_| has_first_step).map(|_| self.bytes.clone());
        let first = has_first_step.then(|| self.change(config, &Additions::default(), options));
        let mut outcome = first.transpose()?.unwrap_or_default();
        match options.policy.as_ref().map(|policy| self.write_policy(policy, options)) {
            None => {}
            Some(Ok(Outcome { changes, warnings })) => {
                outcome.changes.extend(changes);
                merge::add_missing(&mut outcome.warnings, warnings, Clone::clone);
            }
            Some(Err(error)) => {
                if let Some(original) = original {
                    *self = Self::from_bytes(original)?;
                }
                return Err(error);
            }
        }
        outcome.changes.sort_by(|a, b| a.task.cmp(&b.task));
        outcome.changes.dedup_by(|later, first| {
            let is_same_task = later.task == first.task;
            if is_same_task {
                first.absorb(std::mem::take(later));
            }
            is_same_task
        });
        Ok(outcome)
    }

    /// Works out every task's new config in memory, and then edits the file once.
    pub(super) fn change(
        &mut self,
        config: Option<&KubernetesExecutorConfig>,
        of_policy: &Additions,
        options: &SetOptions,
    ) -> Result<Outcome, Error> {
        let backend = options.backend.unwrap_or_default();
        if (options.via_webhook || options.extras.is_some()) && !backend.has(Feature::TaskMetadata)
        {
            return Err(Error::TooOldForWebhook(backend));
        }
        config.map(validate).transpose()?;
        let faults: Vec<Fault> =
            options.extras.iter().flat_map(kfpod_policy::extras::faults).collect();
        if !faults.is_empty() {
            return Err(Error::Extras(Faults(faults)));
        }
        let (mut outcome, edits) = self.plan(config, of_policy, options)?;
        outcome.warnings.extend(self.commit(edits, backend, options.backend.is_some())?);
        Ok(outcome)
    }

    fn plan(
        &self,
        config: Option<&KubernetesExecutorConfig>,
        of_policy: &Additions,
        options: &SetOptions,
    ) -> Result<(Outcome, Vec<Edit>), Error> {
        let tasks = self.pipeline.outline().map_err(|problems| Fault::new(problems.to_string()))?;
        let paths: Vec<&str> = tasks.iter().map(|task| &*task.path).collect();
        let chosen = if config.is_some() || options.extras.is_some() {
            select_tasks(&options.tasks, &paths).map_err(Error::Task)?
        } else {
            vec![false; tasks.len()]
        };
        let mut users: HashMap<&str, Vec<&TaskOutline>> = HashMap::new();
        tasks.iter().for_each(|task| users.entry(task.executor).or_default().push(task));
        // Any number of tasks can share an executor, so each answer is looked for once.
        let passed_fields = RefCell::new(HashMap::new());
        let unchosen = tasks.iter().zip(&chosen).filter(|(_, is_chosen)| !**is_chosen);
        let unchosen =
            unchosen.map(|(task, _)| task).filter(|task| of_policy.rules_of(&task.path).is_none());
        let has_other_rules = |task: &&TaskOutline| {
            of_policy.rules_of(&task.path) != of_policy.rules_of(&users[task.executor][0].path)
        };
        // The executors whose tasks do not all get the same.
        let mixed: HashSet<&str> = unchosen
            .chain(tasks.iter().filter(has_other_rules))
            .map(|task| task.executor)
            .collect();

        let (mut graph, mut outcome, mut refusals) =
            (Graph::of(&self.pipeline), Outcome::default(), Vec::new());
        let (no_config, mut edited) = (KubernetesExecutorConfig::default(), BTreeMap::new());
        for (task, is_chosen) in tasks.iter().zip(chosen) {
            let before = self.pipeline.configs().get(task.executor).unwrap_or(&no_config);
            let plan = config
                .filter(|_| is_chosen)
                .map(|config| wiring::plan(&graph, &task.path, config))
                .transpose();
            let passes_through = |field: &str| {
                let search = || users[task.executor].iter().any(|user| user.passes_through(field));
                *passed_fields
                    .borrow_mut()
                    .entry((task.executor, field.to_owned()))
                    .or_insert_with(search)
            };
            let rewritten = plan.map_err(|reason| vec![reason]).and_then(|plan| {
                let added = Added {
                    config: plan.as_ref().map(|plan| &plan.config),
                    extras: options.extras.as_ref().filter(|_| is_chosen),
                    of_policy: of_policy.configs_of(&task.path),
                };
                Ok((rewrite(task, before, added, options, &passes_through)?, plan))
            });
            let (Rewritten { config: after, change, warnings }, plan) = match rewritten {
                Ok(rewritten) => rewritten,
                Err(reasons) => {
                    refusals
                        .extend(reasons.into_iter().map(|reason| (task.path.to_string(), reason)));
                    continue;
                }
            };
            outcome
                .warnings
                .extend(warnings.iter().map(|reason| format!("task {}: {reason}", task.path)));
            if change.is_changed {
                let mut executor = task.executor.to_owned();
                let plan = plan.filter(|_| !change.is_rewritten);
                // A reference is written for the DAG around one task, so tasks with references cannot share.
                if plan.as_ref().is_some_and(|plan| plan.has_references)
                    || (!change.is_rewritten && mixed.contains(task.executor))
                {
                    executor = graph.unshare(&task.path, task.executor);
                }
                plan.map(|plan| plan.wire(&mut graph, &task.path, &after)).transpose()?;
                edited.entry(executor).or_insert((before, after));
            }
            outcome.changes.extend((is_chosen || change.is_changed).then_some(change));
        }
        if !refusals.is_empty() {
            return Err(Error::Attach(refusals));
        }
        for (executor, (before, after)) in edited {
            graph.set_config(&executor, before, &after)?;
        }
        Ok((outcome, graph.into_edits()))
    }
}

/// What one task is given.
struct Added<'a> {
    config: Option<&'a KubernetesExecutorConfig>,
    extras: Option<&'a PodExtras>,
    of_policy: Vec<(KubernetesExecutorConfig, OnConflict)>,
}

struct Rewritten {
    config: KubernetesExecutorConfig,
    change: Change,
    warnings: Vec<String>,
}

/// One task's new config, or the reasons why it can have none.
fn rewrite(
    task: &TaskOutline,
    before: &KubernetesExecutorConfig,
    added: Added,
    options: &SetOptions,
    passes_through: &dyn Fn(&str) -> bool,
) -> Result<Rewritten, Vec<String>> {
    let release = options.backend.unwrap_or_default();
    let (mut config, mut change, mut warnings) = (before.clone(), Change::default(), Vec::new());
    if options.via_webhook {
        // The new settings have to meet all of the task's, and what moves is chosen anew.
        webhook::take_back(&mut config).map_err(|reason| vec![reason])?;
    }
    let unmerged = config.clone();
    let mut add = |config: &mut KubernetesExecutorConfig, added, on_conflict| {
        // An annotation that cannot be read whole stays as it is.
        let was_handed = webhook::handed(config).ok().flatten().unwrap_or_default();
        let mut handed = was_handed.clone();
        change.absorb(merge::merge(config, &mut handed, task.container, added, on_conflict));
        if handed != was_handed {
            annotation::write(config, &handed);
        }
    };
    added.config.into_iter().for_each(|added| add(&mut config, added.clone(), options.on_conflict));
    for (mut added, on_conflict) in added.of_policy {
        policy::narrow_node_affinity(&mut config, &mut added).map_err(|reason| vec![reason])?;
        add(&mut config, added, on_conflict);
    }
    if let Some(added) = added.extras {
        change.kept.extend(
            extras::add(&mut config, added.clone(), options.on_conflict)
                .map_err(|reason| vec![reason])?,
        );
    }
    let has_gained = config != unmerged;
    if options.via_webhook {
        warnings = webhook::hand_over(&mut config, release, passes_through);
    }
    if options.backend.is_some() {
        let lost =
            release.downgrade(&mut config).into_iter().filter(|field| field.loss == Loss::Setting);
        let reasons: Vec<String> =
            lost.map(|field| format!("cannot be written for KFP {release}: {field}")).collect();
        if !reasons.is_empty() {
            return Err(reasons);
        }
    }

    let (is_changed, handed) = (config != *before, annotation::of_config(&config));
    let change = Change {
        task: task.path.to_string(),
        is_changed,
        is_rewritten: is_changed && !has_gained,
        hands_to_webhook: (handed.is_some() && handed != annotation::of_config(before))
            || (added.extras.is_some() && has_gained),
        ..change
    };
    Ok(Rewritten { config, change, warnings })
}
