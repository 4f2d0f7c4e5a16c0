//! A diff for a review: failures first, and each change once, with its tasks.

use std::collections::{HashMap, HashSet};
use std::fmt;
use std::hash::Hash;

use kfpod_document::{mask_credentials, printable};
use kfpod_pipeline::FieldChange;
use kfpod_spec::{abbreviated, without_iterations};
use serde_json::Value;

use super::{Change, Diff};

/// How many different changes of one field of one task are shown. A loop can have one for each item.
const VARIANTS: usize = 3;
/// How many characters of a value are shown.
const SHOWN: usize = 160;

impl fmt::Display for Diff {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut line = |text: String| writeln!(f, "{}", printable(&text));
        for (side, heading) in [(1, "Starts to fail"), (0, "No longer fails")] {
            let errors = self
                .tasks
                .iter()
                .filter_map(|task| Some((task.errors[side].as_ref()?, &task.task)));
            for (error, tasks) in grouped(errors) {
                line(format!("{heading}: {}", list(&tasks)))?;
                line(format!("  {error}"))?;
            }
        }
        for (change, heading) in [(Change::Added, "Added"), (Change::Removed, "Removed")] {
            let tasks: Vec<&String> = self
                .tasks
                .iter()
                .filter(|task| task.change == change)
                .map(|task| &task.task)
                .collect();
            if !tasks.is_empty() {
                line(format!("{heading}: {}", list(&tasks)))?;
            }
        }
        let mut variants: HashMap<(String, &str), Vec<String>> = HashMap::new();
        let fields = self
            .tasks
            .iter()
            .flat_map(|task| task.fields.iter().map(move |field| (field, &task.task)));
        let lines = fields.map(|(field, task)| {
            let (seen, text) = (
                variants.entry((without_iterations(task), &field.path)).or_default(),
                describe(field),
            );
            seen.extend((seen.len() < VARIANTS && !seen.contains(&text)).then(|| text.clone()));
            (if seen.contains(&text) { text } else { format!("{} changes too", field.path) }, task)
        });
        for (tasks, lines) in grouped(grouped(lines).into_iter().map(|(line, tasks)| (tasks, line)))
        {
            line(format!("Changed: {}", list(&tasks)))?;
            lines.into_iter().try_for_each(|text| line(format!("  {text}")))?;
        }
        line(match self.tasks.len() {
            0 => "No pod changes.".to_owned(),
            1 => "1 task differs.".to_owned(),
            count => format!("{count} tasks differ."),
        })
    }
}

/// The values of each key, in the order in which the keys first come.
pub(super) fn grouped<K: Clone + Eq + Hash, V>(
    pairs: impl Iterator<Item = (K, V)>,
) -> Vec<(K, Vec<V>)> {
    let (mut groups, mut indices): (Vec<(K, Vec<V>)>, _) = (Vec::new(), HashMap::new());
    for (key, value) in pairs {
        let index = *indices.entry(key.clone()).or_insert(groups.len());
        groups.extend((index == groups.len()).then(|| (key, Vec::new())));
        groups[index].1.push(value);
    }
    groups
}

/// The iterations of one task are named once.
pub(super) fn list(tasks: &[&String]) -> String {
    let name = |(name, paths): (String, Vec<&&String>)| match paths.as_slice() {
        [only] => only.to_string(),
        several => format!("{name} ({} iterations)", several.len()),
    };
    abbreviated(
        &grouped(tasks.iter().map(|task| (without_iterations(task), task)))
            .into_iter()
            .map(name)
            .collect::<Vec<_>>(),
    )
}

pub(super) fn describe(FieldChange { path, old, new, scripts }: &FieldChange) -> String {
    let is_command = path.ends_with(".command") || path.ends_with(".args");
    match (old, new) {
        (Value::Null, _) => format!("+ {path}: {}", excerpt(&text(new), 0)),
        (_, Value::Null) => format!("- {path}: {}", excerpt(&text(old), 0)),
        (Value::Array(old), Value::Array(new)) if is_command => {
            let scripts: HashSet<&Value> = scripts.iter().collect();
            let only_in = |own: &[Value], other: &[Value]| -> (Vec<Value>, Vec<Value>) {
                let other: HashSet<&Value> = other.iter().collect();
                let words = own.iter().filter(|word| !other.contains(word)).cloned();
                words.partition(|word| scripts.contains(word))
            };
            let ((old_scripts, gone), (new_scripts, added)) =
                (only_in(old, new), only_in(new, old));
            let has_source = !old_scripts.is_empty() || !new_scripts.is_empty();
            let has_words = !gone.is_empty() || !added.is_empty();
            let words = || from_to(&gone.into(), &added.into());
            match (has_source, has_words) {
                (false, false) => format!("{path}: the order or the number of its words changes"),
                (true, false) => format!("{path}: the source changes"),
                (true, true) => format!("{path}: the source changes, and {}", words()),
                (false, true) => format!("{path}: {}", words()),
            }
        }
        _ => format!("{path}: {}", from_to(old, new)),
    }
}

/// Long values are shown from a little before their first difference.
fn from_to(old: &Value, new: &Value) -> String {
    let (old, new) = (text(old), text(new));
    let equal = old.chars().zip(new.chars()).take_while(|(old, new)| old == new).count();
    let is_long = [&old, &new].iter().any(|text| text.chars().nth(SHOWN).is_some());
    let start = if is_long { equal.saturating_sub(SHOWN / 4) } else { 0 };
    format!("{} -> {}", excerpt(&old, start), excerpt(&new, start))
}

/// A credential that an excerpt cuts in two could no longer be found, so it is masked first.
fn text(value: &Value) -> String {
    mask_credentials(&value.to_string()).to_string()
}

fn excerpt(text: &str, start: usize) -> String {
    let mut rest = text.chars().skip(start);
    let shown: String = rest.by_ref().take(SHOWN).collect();
    let mark = |is_cut| if is_cut { "…" } else { "" };
    format!("{}{shown}{}", mark(start > 0), mark(rest.next().is_some()))
}
