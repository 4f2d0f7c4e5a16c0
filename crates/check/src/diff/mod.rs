//! What another pipeline, release or policy does to the tasks, to their pods, and to which of them fail.

mod flow;
mod human;
mod stock;
mod upgrade;

use std::collections::{BTreeMap, BTreeSet, HashMap, VecDeque};

use kfpod_document::serialize_masked;
use kfpod_driver::Severity;
use kfpod_driver::k8s_openapi::api::core::v1::{PersistentVolumeClaim, Pod};
use kfpod_pipeline::{
    FieldChange, Problem, Run, TaskKind, Unresolved, Violation, changes, rename_stand_ins,
    without_group_numbers,
};
use kfpod_policy::Kind;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use self::stock::Stock;
pub use self::upgrade::UpgradeReport;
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
            unresolved: made.unresolved.clone(),
            left_out: Vec::new(),
        });
        let of_backend = self.is_of_backend.then(|| self.run.pods()).into_iter().flatten();
        let pods = of_backend
            .chain((!self.is_of_backend).then(|| self.run.intended_pods()).into_iter().flatten());
        let stock = self.is_of_backend.then(|| Stock::of(self.run));
        claims.chain(pods.map(move |mut pod| {
            stock.iter().for_each(|stock| stock.remove_from(&mut pod.pod, true));
            Task {
                path: pod.task.to_string(),
                is_skipped: pod.is_skipped,
                object: Object::Pod(Box::new(pod.pod)),
                unresolved: pod.unresolved,
                left_out: left_out(&pod.problems).collect(),
            }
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
    unresolved: BTreeSet<Unresolved>,
    left_out: Vec<String>,
}

impl Task {
    fn changes(&self, new: &Self) -> Vec<FieldChange> {
        if self.object == new.object {
            return Vec::new();
        }
        let [old, new] = [self, new].map(|task| {
            let mut object = json!(task.object);
            rename_stand_ins(&mut object, &task.unresolved);
            object
        });
        changes(&old, &new)
    }
}

/// A sentence for each rule of the policy of which it is not known whether it is for the pod.
fn left_out(problems: &[Problem]) -> impl Iterator<Item = String> {
    problems.iter().filter_map(|problem| {
        let Violation::Policy(violation) = &problem.violation else { return None };
        let is_whole_rule = violation.kind == Kind::LeftOut
            || (violation.kind == Kind::Unchecked && violation.field.segments().is_empty());
        let rule = violation.rule.as_ref().filter(|_| is_whole_rule)?;
        Some(format!("policy/{rule}: {}", violation.message))
    })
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
    /// A sentence for each rule of a policy that could not be applied, and so was not compared.
    pub left_out: BTreeSet<String>,
    /// Whether the old run has an error, and whether the new one has.
    pub fails: [bool; 2],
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
    /// The fields of its pod or its claim, and then those under `task.`, which are in neither.
    /// For a task in a loop the latter come once, under its path without the iterations.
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
            _ => {
                let fields = old.changes(&new);
                (!fields.is_empty()).then(|| Self::new(new.path, Change::Changed, fields))
            }
        }
    }
}

impl Diff {
    const PIPELINE: &str = "(pipeline)";
    const WORKSPACE: &str = "(workspace)";

    /// Compares what Kubernetes would see, as [`changes`] does, when and how often each task runs,
    /// and the errors of [`findings`].
    pub fn between(old: Side, new: Side) -> Self {
        let mut diff = Self::default();
        // Most runs have their tasks in one order, so few have to wait here for their partner.
        let mut waiting: [HashMap<String, VecDeque<Task>>; 2] = Default::default();
        let (mut olds, mut news) = (old.objects().fuse(), new.objects().fuse());
        while let next @ ([Some(_), _] | [_, Some(_)]) = [olds.next(), news.next()] {
            for (side, task) in
                next.into_iter().enumerate().filter_map(|(side, task)| Some((side, task?)))
            {
                diff.left_out.extend(task.left_out.iter().cloned());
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
        diff.add_flow(old.run, new.run);
        diff.add_system_pods(old.run, new.run);
        diff.add_errors([old.errors(), new.errors()]);
        diff
    }

    fn add_flow(&mut self, old: &Run, new: &Run) {
        let indices: HashMap<String, usize> =
            self.tasks.iter().enumerate().map(|(index, task)| (task.task.clone(), index)).collect();
        let mut olds: BTreeMap<String, VecDeque<_>> = BTreeMap::new();
        flow::of_tasks(old).for_each(|task| olds.entry(key(&task.0)).or_default().push_back(task));
        // Other tasks have a pod or a claim, which says that they come or go.
        let has_no_object = |kind| matches!(kind, TaskKind::Importer | TaskKind::DeleteClaim);
        let mut changed = Vec::new();
        for (path, kind, settings) in flow::of_tasks(new) {
            match olds.get_mut(&key(&path)).and_then(VecDeque::pop_front) {
                Some((.., before)) => changed.push((path.to_string(), before.changes(&settings))),
                None if has_no_object(kind) => {
                    self.tasks.push(TaskChange::new(path.to_string(), Change::Added, Vec::new()))
                }
                None => {}
            }
        }
        let gone = olds.into_values().flatten().filter(|(_, kind, _)| has_no_object(*kind));
        self.tasks.extend(
            gone.map(|(path, ..)| TaskChange::new(path.to_string(), Change::Removed, Vec::new())),
        );
        let [before, after] = [old, new].map(|run| flow::of_pipeline(run.pipeline()));
        changed.push((Self::PIPELINE.to_owned(), before.changes(&after)));
        for (path, fields) in changed.into_iter().filter(|(_, fields)| !fields.is_empty()) {
            match indices.get(&path) {
                Some(&index) => self.tasks[index].fields.extend(fields),
                None => self.tasks.push(TaskChange::new(path, Change::Changed, fields)),
            }
        }
    }

    fn add_system_pods(&mut self, old: &Run, new: &Run) {
        let [old, new] = [old, new].map(|run| {
            let (stock, mut pods) = (Stock::of(run), run.system_pods());
            for own in &mut pods {
                stock.remove_from(&mut own.pod, false);
                self.left_out.extend(left_out(&own.problems));
            }
            pods
        });
        for (old, new) in old.into_iter().zip(new) {
            let fields = changes(&old.pod, &new.pod);
            if !fields.is_empty() {
                self.tasks.push(TaskChange::new(
                    format!("({})", new.role),
                    Change::Changed,
                    fields,
                ));
            }
        }
    }

    fn add_errors(&mut self, errors: [BTreeMap<String, (String, String, String)>; 2]) {
        let mut indices: HashMap<String, usize> =
            self.tasks.iter().enumerate().map(|(index, task)| (key(&task.task), index)).collect();
        self.fails = errors.each_ref().map(|errors| !errors.is_empty());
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

/// The document of `kfpod diff --format json`: [`Diff::to_json`], with its credentials masked.
impl Serialize for Diff {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_masked(&self.to_json(), serializer)
    }
}
