//! The words on a node, which all formats share.

use kfpod_document::{mask_credentials, printable};
use kfpod_driver::Severity;
use kfpod_spec::TaskKind;

use crate::graph::{Graph, Node};
use crate::outcome::State;

/// The most characters of one line in a picture.
const LINE: usize = 44;

/// A node's text. It is masked and printable, but not yet escaped for any format.
pub(crate) struct Label {
    pub(crate) name: String,
    /// What it is: its image, its condition, or its number of iterations.
    pub(crate) detail: String,
    /// The most important comes first.
    pub(crate) marks: Vec<Mark>,
}

/// A symbol and words, so that colour is never the only sign.
pub(crate) struct Mark {
    pub(crate) class: &'static str,
    pub(crate) text: String,
}

impl Label {
    pub(crate) fn of(graph: &Graph, node: &Node) -> Self {
        let mark = |class, text: &str| Mark { class, text: text.to_owned() };
        let mut marks = Vec::from_iter((!node.causes.is_empty()).then(|| mark("cause", "★ cause")));
        if let Some((state, count)) = node.states.last_key_value() {
            let (class, text) = match state {
                State::Skipped => ("skipped", "– skipped"),
                State::Succeeded => ("succeeded", "✓ succeeded"),
                State::Running => ("running", "► running"),
                State::Pending => ("pending", "○ pending"),
                State::Failed => ("failed", "✕ failed"),
            };
            let all: usize = node.states.values().sum();
            let share = if all > 1 { format!(" {count}/{all}") } else { String::new() };
            marks.push(Mark { class, text: format!("{text}{share}") });
        }
        marks.extend(counts(node.findings.iter().map(|index| graph.findings[*index].severity)));
        if node.is_skipped && node.states.is_empty() {
            marks.push(mark("skipped", "– skipped"));
        }
        Self { name: shown(node.name), detail: shown(&detail(graph, node)), marks }
    }

    /// The same with lines that fit in a card.
    pub(crate) fn shortened(self) -> Self {
        Self { name: cut(&self.name, LINE), detail: cut(&self.detail, LINE), marks: self.marks }
    }
}

/// At most `length` characters, of which the last shows that more follow.
pub(crate) fn cut(text: &str, length: usize) -> String {
    match text.chars().nth(length) {
        Some(_) => text.chars().take(length.saturating_sub(1)).chain(['…']).collect(),
        None => text.to_owned(),
    }
}

/// A mark for each severity that occurs, with its count.
pub(crate) fn counts(severities: impl Iterator<Item = Severity> + Clone) -> Vec<Mark> {
    let kinds = [
        (Severity::Error, "error", '✕'),
        (Severity::Warning, "warning", '▲'),
        (Severity::Note, "note", '•'),
    ];
    let mark = |(severity, class, symbol)| {
        let count = severities.clone().filter(|own| *own == severity).count();
        (count > 0).then(|| Mark { class, text: format!("{symbol} {}", counted(count, class)) })
    };
    kinds.into_iter().filter_map(mark).collect()
}

pub(crate) fn counted(count: usize, noun: &str) -> String {
    format!("{count} {noun}{}", if count == 1 { "" } else { "s" })
}

/// One line of a user's text, with no credential and no character that XML forbids.
pub(crate) fn shown(text: &str) -> String {
    printable(&mask_credentials(text))
}

/// The same for several lines. A private key is found only in the whole text.
pub(crate) fn shown_lines(text: &str) -> String {
    let masked = mask_credentials(text);
    masked.lines().map(printable).collect::<Vec<_>>().join("\n")
}

fn detail(graph: &Graph, node: &Node) -> String {
    let (pipeline, task) = (graph.run.pipeline(), node.first.task());
    let own = match node.first.kind() {
        TaskKind::Pod => {
            let container = task.and_then(|task| pipeline.pod_container(pipeline.callee(task)?));
            match container.map_or("", |(_, container)| &container.image) {
                image if image.contains("{{") => "image from an input".to_owned(),
                image => image.rsplit('/').next().unwrap_or(image).to_owned(),
            }
        }
        TaskKind::Importer => "imports an artifact".to_owned(),
        TaskKind::CreateClaim => "creates a claim".to_owned(),
        TaskKind::DeleteClaim => "deletes a claim".to_owned(),
        TaskKind::Loop => match node.iterations.filter(|_| !node.is_skipped) {
            Some(count) if node.path.contains("[*]") => {
                format!("loop, {} in all", counted(count, "iteration"))
            }
            Some(count) => format!("loop, {}", counted(count, "iteration")),
            None => "loop, for each item".to_owned(),
        },
        TaskKind::Branch => match task.and_then(|task| task.condition()) {
            Some(condition) => format!("if {}", with_plain_names(condition)),
            None => "one of these branches".to_owned(),
        },
        TaskKind::ExitHandler => "exit handler".to_owned(),
        TaskKind::Pipeline => "inner pipeline".to_owned(),
    };
    let is_final = task.is_some_and(|task| task.ignores_upstream_failure());
    if is_final { format!("always runs, {own}") } else { own }
}

/// Writes `inputs.parameter_values['pipelinechannel--flip-Output']` as `flip-Output`.
fn with_plain_names(condition: &str) -> String {
    let mut parts = condition.split("inputs.parameter_values['");
    let start = parts.next().unwrap_or_default().to_owned();
    parts.fold(start, |text, part| {
        text + &part.trim_start_matches("pipelinechannel--").replacen("']", "", 1)
    })
}
