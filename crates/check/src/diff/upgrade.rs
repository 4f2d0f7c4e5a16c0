//! The diffs of many pipelines as one report: what newly fails, what newly works, and each change once.

use std::collections::BTreeSet;
use std::fmt;

use kfpod_document::{printable, serialize_masked};
use kfpod_pipeline::FieldChange;
use serde::{Serialize, Serializer};
use serde_json::{Value, json};

use super::human::{describe, grouped, list};
use super::{Change, Diff};
use crate::Failure;

/// What a change of release, policy or files does to a set of pipelines.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct UpgradeReport {
    /// The name and the diff of each pipeline that is on both sides.
    pub compared: Vec<(String, Diff)>,
    /// The pipelines that only the new side has.
    pub added: Vec<String>,
    /// Those that only the old side has.
    pub removed: Vec<String>,
    /// Why other pipelines could not be compared.
    pub failures: Vec<Failure>,
}

const NEWLY_FAILS: [bool; 2] = [false, true];
const NEWLY_WORKS: [bool; 2] = [true, false];
const STILL_FAILS: [bool; 2] = [true, true];

impl UpgradeReport {
    /// Whether any pipeline comes, goes or differs.
    pub fn has_changes(&self) -> bool {
        self.differing() + self.added.len() + self.removed.len() > 0
    }

    /// Each rule of a policy that was left out for some pipeline.
    pub fn left_out(&self) -> BTreeSet<&String> {
        self.compared.iter().flat_map(|(_, diff)| &diff.left_out).collect()
    }

    fn differing(&self) -> usize {
        self.compared.iter().filter(|(_, diff)| !diff.tasks.is_empty()).count()
    }

    fn with(&self, fails: [bool; 2]) -> impl Iterator<Item = &(String, Diff)> {
        self.compared.iter().filter(move |(_, diff)| diff.fails == fails)
    }

    /// Each change that `key` tells apart, with the names of its pipelines.
    fn changes(&self, key: fn(&FieldChange) -> String) -> Vec<(FieldChange, Vec<&str>)> {
        let all = self.compared.iter().enumerate().flat_map(|(index, (_, diff))| {
            changes_of(diff).map(move |field| (key(&field), (index, field)))
        });
        let once = |(_, mut found): (_, Vec<(usize, FieldChange)>)| {
            found.dedup_by_key(|(index, _)| *index);
            let names = found.iter().map(|(index, _)| self.compared[*index].0.as_str()).collect();
            Some((found.into_iter().next()?.1, names))
        };
        let mut changes: Vec<(_, Vec<_>)> = grouped(all).into_iter().filter_map(once).collect();
        changes.sort_by_key(|(_, names)| std::cmp::Reverse(names.len()));
        changes
    }

    /// The document that the manual describes.
    pub fn to_json(&self) -> Value {
        let with_errors = |fails, side| {
            let pipeline = |(name, diff): &(String, Diff)| {
                let errors = errors(diff, side).into_iter();
                let errors = errors.map(|(error, tasks)| json!({"error": error, "tasks": tasks}));
                json!({"pipeline": name, "errors": errors.collect::<Value>()})
            };
            self.with(fails).map(pipeline).collect::<Value>()
        };
        let changes = self.changes(|field| json!([field.path, field.old, field.new]).to_string());
        let changes = changes.into_iter().map(|(field, names)| {
            json!({"path": field.path, "old": field.old, "new": field.new, "pipelines": names})
        });
        let mut document = json!({
            "newlyFails": with_errors(NEWLY_FAILS, 1),
            "newlyWorks": with_errors(NEWLY_WORKS, 0),
            "stillFails": self.with(STILL_FAILS).map(|(name, _)| name.as_str()).collect::<Value>(),
            "added": self.added,
            "removed": self.removed,
            "changes": changes.collect::<Value>(),
            "compared": self.compared.len(),
        });
        if !self.failures.is_empty() {
            document["errors"] = json!(self.failures);
        }
        document
    }
}

/// [`UpgradeReport::to_json`], with its credentials masked.
impl Serialize for UpgradeReport {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_masked(&self.to_json(), serializer)
    }
}

/// The errors that only one side has, each with its tasks.
fn errors(diff: &Diff, side: usize) -> Vec<(&String, Vec<&String>)> {
    grouped(diff.tasks.iter().filter_map(|task| Some((task.errors[side].as_ref()?, &task.task))))
}

/// A task that comes or goes has the path `task`, and another error of a run that still fails has `error`.
fn changes_of(diff: &Diff) -> impl Iterator<Item = FieldChange> {
    diff.tasks.iter().flat_map(|task| {
        let name = json!(kfpod_spec::without_iterations(&task.task));
        let presence = match task.change {
            Change::Added => Some(FieldChange::new("task".to_owned(), Value::Null, name)),
            Change::Removed => Some(FieldChange::new("task".to_owned(), name, Value::Null)),
            Change::Changed => None,
        };
        let [old, new] = &task.errors;
        let error = (diff.fails == STILL_FAILS && old != new)
            .then(|| FieldChange::new("error".to_owned(), json!(old), json!(new)));
        let of_system = ["(driver)", "(importer)"].contains(&task.task.as_str());
        let fields = task.fields.iter().cloned().map(move |mut field| {
            if of_system {
                field.path = format!("{} {}", task.task, field.path);
            }
            field
        });
        presence.into_iter().chain(error).chain(fields)
    })
}

fn pipelines(count: usize) -> String {
    format!("{count} pipeline{}", if count == 1 { "" } else { "s" })
}

impl fmt::Display for UpgradeReport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = |text: String| writeln!(f, "{}", printable(&text));
        let sections = [
            ("Newly fails", NEWLY_FAILS, 1),
            ("Newly works", NEWLY_WORKS, 0),
            ("Still fails", STILL_FAILS, 1),
        ];
        for (heading, fails, side) in sections {
            for (name, diff) in self.with(fails) {
                line(format!("{heading}: {name}"))?;
                for (error, tasks) in
                    errors(diff, side).into_iter().filter(|_| fails != STILL_FAILS)
                {
                    line(format!("  {}: {error}", list(&tasks)))?;
                }
            }
        }
        for (heading, names) in [("Added", &self.added), ("Removed", &self.removed)] {
            names.iter().try_for_each(|name| line(format!("{heading}: {name}")))?;
        }
        let changes = self.changes(describe).into_iter().map(|(field, names)| (names, field));
        for (names, fields) in grouped(changes) {
            if names.len() == self.compared.len() && names.len() > 1 {
                line(format!("Changed in all {}:", pipelines(names.len())))?;
            } else {
                line(format!("Changed in {}: {}", pipelines(names.len()), names.join(", ")))?;
            }
            fields.iter().try_for_each(|field| line(format!("  {}", describe(field))))?;
        }
        if !self.failures.is_empty() {
            line(
                "The report is incomplete: the errors name what could not be compared.".to_owned(),
            )?;
        }
        let (failing, working) = (self.with(NEWLY_FAILS).count(), self.with(NEWLY_WORKS).count());
        line(format!(
            "Compared {}: {failing} newly failing, {working} newly working, {} with other changes, {} unchanged.",
            pipelines(self.compared.len()),
            self.differing().saturating_sub(failing + working),
            self.compared.len() - self.differing(),
        ))
    }
}
