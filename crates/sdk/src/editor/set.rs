//! Adds a config, and writes the whole pipeline for a release of the backend.

use std::collections::{BTreeMap, HashSet};

use kfpod_check::{Backend, Finding, Gap};
use kfpod_driver::{Severity, annotation};
use kfpod_pipeline::{Arguments, Task, without_iterations};
use kfpod_types::KubernetesExecutorConfig;

use super::{Change, Editor, OnConflict, webhook};
use crate::Error;

/// What [`Editor::set`] does, beside adding its config.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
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
}

/// What [`Editor::set`] did.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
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
        let backend = options.backend.unwrap_or_default();
        if options.via_webhook && !backend.keeps_metadata_apart() {
            return Err(Error::TooOldForWebhook(backend));
        }
        let (mut draft, mut attached, mut warnings) = (None, Vec::new(), Vec::new());
        if options.via_webhook {
            // The config has to meet all of a task's settings, and what moves is chosen anew.
            draft = self.unless_refused(|config| webhook::take_back(config).err())?;
        }
        if let Some(config) = config {
            let now = draft.as_ref().unwrap_or(self);
            let (edited, changes) = now.attached(&options.tasks, config, options.on_conflict)?;
            (draft, attached) = (edited.or(draft), changes);
        }
        if options.via_webhook {
            draft = draft.as_ref().unwrap_or(self).handed_over(backend, &mut warnings)?.or(draft);
        }
        if options.backend.is_some() {
            draft = draft.as_ref().unwrap_or(self).respelt(backend)?.or(draft);
        }

        let changes = draft.as_ref().unwrap_or(self).changes_since(self, attached)?;
        // One step can undo another, and the file then keeps its bytes.
        let draft = draft.filter(|_| changes.iter().any(|change| change.is_changed));
        warnings.extend(self.faults_to_tell(draft.as_ref(), options.backend));
        self.replace_by(draft);
        Ok(Outcome { changes, warnings })
    }

    /// Edits each config, and refuses the tasks of those for which `edit` gives reasons.
    fn unless_refused<Reasons: IntoIterator<Item = String>>(
        &self,
        edit: impl Fn(&mut KubernetesExecutorConfig) -> Reasons,
    ) -> Result<Option<Self>, Error> {
        let mut refusals = Vec::new();
        let edited = self.with_configs(|tasks, config| {
            for reason in edit(config) {
                refusals.extend(tasks.iter().map(|task| (path(task), reason.clone())));
            }
        })?;
        if refusals.is_empty() { Ok(edited) } else { Err(Error::Attach(refusals)) }
    }

    fn respelt(&self, backend: Backend) -> Result<Option<Self>, Error> {
        self.unless_refused(|config| {
            let lost = backend.respell(config).into_iter().filter(Gap::is_inexpressible);
            lost.map(move |gap| format!("cannot be written for KFP {backend}: {gap}"))
        })
    }

    fn handed_over(
        &self,
        backend: Backend,
        warnings: &mut Vec<String>,
    ) -> Result<Option<Self>, Error> {
        self.with_configs(|tasks, config| {
            let passes_through = |field: &str| tasks.iter().any(|task| task.passes_through(field));
            for reason in webhook::hand_over(config, backend, &passes_through) {
                warnings.extend(tasks.iter().map(|task| format!("task {}: {reason}", path(task))));
            }
        })
    }

    /// Brings what attaching did to each task up to date with the steps around it.
    fn changes_since(&self, before: &Self, attached: Vec<Change>) -> Result<Vec<Change>, Error> {
        fn handed(config: Option<&KubernetesExecutorConfig>) -> Option<&String> {
            config?.pod_metadata.as_ref()?.annotations.get(annotation::KEY)
        }
        let mut changes: BTreeMap<String, Change> =
            attached.into_iter().map(|change| (change.task.clone(), change)).collect();
        let old: BTreeMap<&str, &KubernetesExecutorConfig> =
            before.pipeline.configs().map(|(executor, _, config)| (executor, config)).collect();
        for task in self.pod_tasks()? {
            let (old, new) = (old.get(task.executor()).copied(), task.config().map(|(_, new)| new));
            let path = path(&task);
            if old == new && !changes.contains_key(&path) {
                continue;
            }
            let change =
                changes.entry(path.clone()).or_insert(Change { task: path, ..Default::default() });
            change.is_respelt = old != new && !change.is_changed;
            change.is_changed = old != new;
            change.hands_to_webhook = handed(new).is_some() && handed(new) != handed(old);
        }
        Ok(changes.into_values().collect())
    }

    /// The driver takes settings that a stock backend does not, and respelling mends only configs.
    fn faults_to_tell(&self, edited: Option<&Self>, backend: Option<Backend>) -> Vec<String> {
        if edited.is_none() && backend.is_none() {
            return Vec::new();
        }
        let faults = |editor: &Self| {
            let findings = kfpod_check::check(
                &editor.pipeline,
                &Arguments::default(),
                backend.unwrap_or_default(),
            );
            let mut findings = findings.unwrap_or_default();
            findings.retain(|finding| finding.severity > Severity::Note);
            findings
        };
        let line = |finding: &Finding| {
            let task =
                finding.task.as_ref().map(|task| format!("task {task}: ")).unwrap_or_default();
            format!("{task}{}; see kfpod explain {}", finding.message, finding.rule)
        };
        let after = faults(edited.unwrap_or(self));
        let known: HashSet<String> = match edited {
            Some(_) if !after.is_empty() => faults(self).iter().map(line).collect(),
            _ => after.iter().map(line).collect(),
        };
        let is_told = |finding: &&Finding| {
            (backend.is_some() && finding.rule.is_silent_loss()) || !known.contains(&line(finding))
        };
        after.iter().filter(is_told).map(line).collect()
    }
}

fn path(task: &Task) -> String {
    without_iterations(task.path())
}
