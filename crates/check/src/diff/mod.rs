//! What another pipeline, release or policy does to the pods, and to which tasks fail.

mod human;

use std::collections::{BTreeMap, HashMap, VecDeque};

use kfpod_driver::Severity;
use kfpod_driver::k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kfpod_pipeline::{FieldChange, Run, changes, without_group_numbers};
use serde::Serialize;
use serde_json::{Value, json};

use crate::check::findings;

/// One of the two runs that are compared.
#[derive(Clone, Copy, Debug)]
pub struct Side<'r> {
    run: &'r Run,
    is_of_backend: bool,
}

impl<'r> Side<'r> {
    /// The pods that the run's backend makes.
    pub fn on_backend(run: &'r Run) -> Self {
        Self { run, is_of_backend: true }
    }

    /// The pods as their author meant them. The run's backend still decides which tasks fail.
    pub fn as_written(run: &'r Run) -> Self {
        Self { run, is_of_backend: false }
    }

    fn objects(self) -> impl Iterator<Item = Task> {
        let claims = self.run.claims().iter().map(|made| Task {
            path: made.task.as_deref().unwrap_or(Diff::WORKSPACE).to_owned(),
            is_skipped: made.is_skipped,
            object: Object::Claim(Box::new(made.claim.clone())),
        });
        let of_backend = self.is_of_backend.then(|| self.run.pods()).into_iter().flatten();
        let pods = of_backend
            .chain((!self.is_of_backend).then(|| self.run.intended_pods()).into_iter().flatten());
        claims.chain(pods.map(|pod| Task {
            path: pod.task.to_string(),
            is_skipped: pod.is_skipped,
            object: Object::Pod(Box::new(pod.pod)),
        }))
    }

    /// The path of each task that fails, with the rule and the message of its first error, by the task's key.
    fn errors(self) -> BTreeMap<String, (String, String, String)> {
        let mut errors = BTreeMap::new();
        for finding in
            findings(self.run).into_iter().filter(|finding| finding.severity == Severity::Error)
        {
            for task in finding
                .tasks
                .iter()
                .map(|task| &**task)
                .chain(finding.tasks.is_empty().then_some(Diff::PIPELINE))
            {
                errors
                    .entry(key(task))
                    .or_insert_with(|| (task.to_owned(), finding.name(), finding.message.clone()));
            }
        }
        errors
    }
}

struct Task {
    path: String,
    is_skipped: bool,
    object: Object,
}

#[derive(PartialEq, Serialize)]
#[serde(untagged)]
enum Object {
    Pod(Box<Pod>),
    Claim(Box<PersistentVolumeClaim>),
}

/// The same for a task in both runs, whatever the numbers of the loops and branches above it.
fn key(path: &str) -> String {
    path.rsplit_once('/').map_or_else(
        || path.to_owned(),
        |(above, name)| format!("{}/{name}", without_group_numbers(above)),
    )
}

/// The tasks that differ between two runs. It displays in a form that is short enough for a review.
///
/// ```
/// use kfpod_check::{Diff, Side};
/// use kfpod_pipeline::{Arguments, Site, Pipeline};
///
/// let text = "
/// root: {dag: {tasks: {train: {componentRef: {name: train}}}}}
/// components: {train: {executorLabel: train}}
/// deploymentSpec: {executors: {train: {container: {image: 'trainer:1'}}}}
/// ";
/// let (old, new) = (Pipeline::read(text.as_bytes())?, Pipeline::read(text.replace(":1", ":2").as_bytes())?);
/// let old = old.compose(&Arguments::default(), Site::default())?;
/// let new = new.compose(&Arguments::default(), Site::default())?;
/// let diff = Diff::between(Side::as_written(&old), Side::as_written(&new));
/// assert_eq!(diff.tasks[0].fields[0].path, "spec.containers[main].image");
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Diff {
    /// Those that start or stop failing come first. Equal tasks are left out.
    pub tasks: Vec<TaskChange>,
}

/// What happens to one iteration of one task.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TaskChange {
    /// Its path in the new run, if it is there. What belongs to no task is under
    /// `(pipeline)`, `(workspace)`, `(driver)` or `(importer)`.
    pub task: String,
    /// Whether it is in both runs.
    pub change: Change,
    /// The error with which it stops failing, and the one with which it starts to.
    pub errors: [Option<String>; 2],
    /// The fields of its pod or its claim.
    pub fields: Vec<FieldChange>,
}

/// Which of the two runs have a task. One in a branch that the inputs skip in only one run counts as absent there.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Change {
    /// Only the new one.
    Added,
    /// Only the old one.
    Removed,
    /// Both.
    Changed,
}

impl TaskChange {
    fn new(task: String, change: Change, fields: Vec<FieldChange>) -> Self {
        Self { task, change, errors: [None, None], fields }
    }

    fn between(old: Task, new: Task) -> Option<Self> {
        match (old.is_skipped, new.is_skipped) {
            (true, false) => Some(Self::new(new.path, Change::Added, Vec::new())),
            (false, true) => Some(Self::new(old.path, Change::Removed, Vec::new())),
            _ => Some(Self::new(new.path, Change::Changed, changes(&old.object, &new.object)))
                .filter(|task| !task.fields.is_empty()),
        }
    }
}

impl Diff {
    const PIPELINE: &str = "(pipeline)";
    const WORKSPACE: &str = "(workspace)";

    /// Compares what Kubernetes would see, as [`changes`] does, and the errors of [`findings`].
    pub fn between(old: Side, new: Side) -> Self {
        let mut diff = Self::default();
        // Most runs have their tasks in one order, so few have to wait here for their partner.
        let mut waiting: [HashMap<String, VecDeque<Task>>; 2] = Default::default();
        let (mut olds, mut news) = (old.objects().fuse(), new.objects().fuse());
        while let next @ ([Some(_), _] | [_, Some(_)]) = [olds.next(), news.next()] {
            for (side, task) in
                next.into_iter().enumerate().filter_map(|(side, task)| Some((side, task?)))
            {
                let key = key(&task.path);
                match waiting[1 - side].get_mut(&key).and_then(VecDeque::pop_front) {
                    Some(other) if side == 0 => diff.tasks.extend(TaskChange::between(task, other)),
                    Some(other) => diff.tasks.extend(TaskChange::between(other, task)),
                    None => waiting[side].entry(key).or_default().push_back(task),
                }
            }
        }
        for (tasks, change) in waiting.into_iter().zip([Change::Removed, Change::Added]) {
            let mut alone: Vec<String> =
                tasks.into_values().flatten().map(|task| task.path).collect();
            alone.sort();
            diff.tasks
                .extend(alone.into_iter().map(|path| TaskChange::new(path, change, Vec::new())));
        }
        diff.add_system_pods(old.run, new.run);
        diff.add_errors([old.errors(), new.errors()]);
        diff
    }

    /// Only what a policy changes. Another release always has other images.
    fn add_system_pods(&mut self, old: &Run, new: &Run) {
        if old.site().backend != new.site().backend
            || old.pipeline().name() != new.pipeline().name()
        {
            return;
        }
        for (old, new) in old
            .system_pods()
            .into_iter()
            .zip(new.system_pods())
            .filter(|(old, new)| old.pod != new.pod)
        {
            let change = TaskChange::new(
                format!("({})", new.role),
                Change::Changed,
                changes(&old.pod, &new.pod),
            );
            self.tasks.extend(Some(change).filter(|change| !change.fields.is_empty()));
        }
    }

    fn add_errors(&mut self, errors: [BTreeMap<String, (String, String, String)>; 2]) {
        let mut indices: HashMap<String, usize> =
            self.tasks.iter().enumerate().map(|(index, task)| (key(&task.task), index)).collect();
        for side in [1, 0] {
            for (key, (path, rule, message)) in &errors[side] {
                if errors[1 - side].get(key).is_none_or(|(_, other, _)| other != rule) {
                    let index = *indices.entry(key.clone()).or_insert(self.tasks.len());
                    if index == self.tasks.len() {
                        self.tasks.push(TaskChange::new(path.clone(), Change::Changed, Vec::new()));
                    }
                    self.tasks[index].errors[side] = Some(format!("{rule}: {message}"));
                }
            }
        }
        self.tasks.sort_by_key(|task| (task.errors[1].is_none(), task.errors[0].is_none()));
    }

    /// `{"tasks": [{"task", "change", "fields": [{"path", "old", "new"}]}]}`. The first field of a
    /// task that starts or stops failing has the path `error`.
    pub fn to_json(&self) -> Value {
        let task = |TaskChange { task, change, errors: [old, new], fields }: &TaskChange| {
            let error = old
                .as_ref()
                .or(new.as_ref())
                .map(|_| json!({"path": "error", "old": old, "new": new}));
            let fields = fields
                .iter()
                .map(|field| json!({"path": field.path, "old": field.old, "new": field.new}));
            json!({"task": task, "change": change, "fields": error.into_iter().chain(fields).collect::<Value>()})
        };
        json!({"tasks": self.tasks.iter().map(task).collect::<Value>()})
    }
}
