//! One page that loads nothing: the picture, and a panel with each task's findings and pod.

use std::cmp::Reverse;
use std::collections::HashMap;

use kfpod_check::Finding;
use kfpod_document::to_yaml;
use kfpod_pipeline::TaskPod;
use maud::{DOCTYPE, Markup, PreEscaped, html};
use serde_json::json;

use crate::error::Error;
use crate::graph::Graph;
use crate::label::{Label, Mark, counted, counts, shown, shown_lines};
use crate::outcome::Cause;
use crate::svg::{picture, title};

const POLICY: &str = "default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'";

impl Graph<'_> {
    /// An HTML file that loads nothing, and shows a task's findings and pod on a click.
    pub fn html(&self) -> Result<String, Error> {
        let picture = picture(self, true)?;
        let tasks = self.nodes.iter().filter(|node| node.children.is_empty()).count();
        let pods = self.pods();
        let page = html! {
            (DOCTYPE)
            html lang="en" {
                head {
                    meta charset="utf-8";
                    meta name="viewport" content="width=device-width, initial-scale=1";
                    meta http-equiv="Content-Security-Policy" content=(POLICY);
                    title { (title(self)) }
                    style { (PreEscaped(include_str!("page.css"))) }
                }
                body {
                    header {
                        h1 { (title(self)) }
                        span.soft { (counted(tasks, "task")) }
                        (tags(&counts(self.findings.iter().map(|finding| finding.severity))))
                        nav aria-label="Zoom" {
                            button data-key="-" aria-label="Zoom out" { "−" }
                            button data-key="+" aria-label="Zoom in" { "+" }
                            button data-key="0" { "Fit" }
                        }
                    }
                    main { (picture) }
                    aside {
                        (self.overview()) "\n"
                        @for index in 0..self.nodes.len() { (self.section(index, pods.get(&index))) "\n" }
                    }
                    script { (PreEscaped(include_str!("page.js"))) }
                }
            }
        };
        Ok(page.into_string() + "\n")
    }

    /// One pod for each node: that of the first iteration with a cause or a finding, or else the
    /// first that runs.
    fn pods(&self) -> HashMap<usize, TaskPod> {
        let mut pods: HashMap<usize, TaskPod> = HashMap::new();
        let of_causes = self.causes.iter().flat_map(|cause| &cause.tasks);
        let marked = of_causes.chain(self.findings.iter().flat_map(|finding| &finding.tasks));
        let mut wanted = HashMap::new();
        for task in marked {
            wanted.entry(self.index_of(task)).or_insert(task);
        }
        for pod in self.run.pods_without_commands() {
            let Some(index) = self.index_of(&pod.task) else { continue };
            let rank =
                |pod: &TaskPod| (wanted.get(&Some(index)) == Some(&&pod.task), !pod.is_skipped);
            if pods.get(&index).is_none_or(|kept| rank(&pod) > rank(kept)) {
                pods.insert(index, pod);
            }
        }
        pods
    }

    fn overview(&self) -> Markup {
        let mut findings = Vec::from_iter(&self.findings);
        findings.sort_by_key(|finding| Reverse(finding.severity));
        html! {
            section #overview {
                h2 tabindex="-1" { "Overview" }
                @for own in &self.causes { (cause(own, self.links("In", &self.indices_of(&own.tasks)))) }
                @for own in findings { (finding(own, self.links("In", &self.indices_of(&own.tasks)))) }
                p { "Choose a task to see its findings and its pod." }
                p.soft {
                    kbd { "Tab" } " and the arrow keys move between tasks. " kbd { "Enter" } " opens one, and "
                    kbd { "Esc" } " goes back. " kbd { "+" } " and " kbd { "-" } " zoom, and "
                    kbd { "0" } " fits the picture."
                }
            }
        }
    }

    fn section(&self, index: usize, pod: Option<&TaskPod>) -> Markup {
        let node = &self.nodes[index];
        let label = Label::of(self, node);
        let display_name = node.first.task().and_then(|task| task.task_info.as_ref());
        let display_name = display_name.filter(|info| !["", node.name].contains(&&*info.name));
        html! {
            section id={ "node-" (index) } hidden {
                p { button data-go="overview" { "← Overview" } }
                h2 tabindex="-1" { (shown(&node.path)) }
                p.soft { @if let Some(info) = display_name { "“" (shown(&info.name)) "”, " } (label.detail) }
                p { (tags(&label.marks)) }
                (self.links("Waits for", &node.waits_for))
                @for own in &node.causes { (cause(&self.causes[*own], html! {})) }
                @for own in &node.findings { (finding(&self.findings[*own], html! {})) }
                @if let Some(pod) = pod {
                    h3 { "Pod" @if pod.task != node.path { " of " (shown(&pod.task)) } }
                    pre { (shown_lines(&to_yaml(&json!(pod.pod)))) }
                    @if !pod.unresolved.is_empty() {
                        p.soft {
                            "Not known before the run: "
                            (shown(&Vec::from_iter(pod.unresolved.iter().map(ToString::to_string)).join(", ")))
                        }
                    }
                    p.soft {
                        @match self.run.site().backend() {
                            Some(release) => { "This is the pod on KFP " (release) ". " }
                            None => { "No release is stated, so this is the pod as its author meant it. " }
                        }
                        "The command is left out, and " code { "kfpod render" } " shows it." }
                } @else {
                    (self.links("Holds", &node.children))
                }
            }
        }
    }

    fn links(&self, heading: &str, nodes: &[usize]) -> Markup {
        html! {
            @if !nodes.is_empty() {
                p.links {
                    span { (heading) }
                    @for index in nodes {
                        @let node = &self.nodes[*index];
                        button data-go=(index) title=(shown(&node.path)) { (shown(node.name)) }
                    }
                }
            }
        }
    }
}

/// A message, with what it has between backticks as code.
fn prose(text: &str) -> Markup {
    let text = shown(text);
    html! {
        @if text.matches('`').count() % 2 == 1 { (text) } @else {
            @for (index, part) in text.split('`').enumerate() {
                @if index % 2 == 1 { code { (part) } } @else { (part) }
            }
        }
    }
}

fn tags(marks: &[Mark]) -> Markup {
    html! { @for mark in marks { span class={ "tag " (mark.class) } { (mark.text) } " " } }
}

fn cause(cause: &Cause, tasks: Markup) -> Markup {
    let text = shown_lines(&cause.text);
    let (heading, rest) = text.split_once('\n').unwrap_or((&text, ""));
    html! {
        article {
            h3 { span.tag.cause { "★ cause" } " " (heading) }
            @if !rest.is_empty() { pre { (rest) } }
            (tasks)
        }
    }
}

fn finding(finding: &Finding, tasks: Markup) -> Markup {
    let location = &finding.location;
    html! {
        article {
            h3 { span class={ "tag " (finding.severity) } { (finding.severity) } " " (shown(&finding.name())) }
            p { (prose(&finding.message)) }
            @if !finding.help.is_empty() { p { b { "Help: " } (prose(&finding.help)) } }
            (tasks)
            @if let Some(file) = &location.file {
                p.soft { code { (shown(&location.with_cell(file))) @if location.is_in_text() { ":" (location.line) } } }
            }
        }
    }
}
