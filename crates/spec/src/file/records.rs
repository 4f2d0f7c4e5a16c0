//! The versions and runs that KFP's REST API and kubectl print, alone or in lists.

use std::ops::Range;

use kfpod_document::Node;

use super::signs;

/// What KFP stores.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RecordKind {
    /// A version of a pipeline.
    Version,
    /// One run.
    Run,
    /// A run on a schedule.
    RecurringRun,
}

/// What KFP knows of a version or a run, beside the pipeline itself.
#[derive(Clone, Debug)]
pub struct Record {
    /// Which of them it is.
    pub kind: RecordKind,
    /// Its own id.
    pub id: Option<String>,
    /// What messages call it, as in `recurring run "nightly" (4f1c)`.
    pub label: String,
    /// The pipeline that a version belongs to, or that a run refers to.
    pub pipeline_id: Option<String>,
    /// The version that a run refers to.
    pub version_id: Option<String>,
    /// When it was created, in RFC 3339.
    pub created_at: Option<String>,
    /// Its namespace.
    pub namespace: Option<String>,
    /// A run's service account.
    pub service_account: Option<String>,
    /// Where a run has its parameters, or else where the record starts.
    pub span: Range<usize>,
}

/// One answer to a request for a list.
#[derive(Clone, Debug)]
pub struct Page {
    /// The ids of its items.
    pub ids: Vec<String>,
    /// The size of the whole list, if the page has it.
    pub total_size: Option<usize>,
    /// What the pages of one list share: the items' kind, and the pipeline of versions.
    pub scope: Option<(RecordKind, Option<String>)>,
    /// Whether it has the token for another page.
    pub has_next: bool,
    /// Where it has that token, or else its size.
    pub span: Range<usize>,
}

/// The records of a file's documents.
#[derive(Default)]
pub(crate) struct Records<'d> {
    pub(crate) all: Vec<(Record, &'d Node)>,
    /// A list that has no page around it counts as a whole one.
    pub(crate) pages: Vec<Page>,
}

impl<'d> Records<'d> {
    pub(crate) fn of(documents: &'d [Node]) -> Self {
        let mut records = Self::default();
        documents.iter().for_each(|document| records.add(document));
        records
    }

    /// Whether the file is more than one record.
    pub(crate) fn is_list(&self) -> bool {
        !self.pages.is_empty() || self.all.len() > 1
    }

    fn add(&mut self, document: &'d Node) {
        let list = |field| document.field(field).and_then(Node::as_list);
        let has_record = |items: &&[Node]| items.iter().any(|item| kind_of(item).is_some());
        // Other tools have `runs` and `items` too.
        let (items, kind) = if let Some(items) = list("pipelineVersions") {
            (items, Some(RecordKind::Version))
        } else if let Some(items) = list("recurringRuns") {
            (items, Some(RecordKind::RecurringRun))
        } else if let Some(items) = list("runs").filter(has_record) {
            (items, Some(RecordKind::Run))
        } else if let Some(items) = list("items").or(document.as_list()).filter(has_record) {
            (items, None)
        } else {
            let record = kind_of(document).map(|kind| Record::of(document, kind, self.all.len()));
            return self.all.extend(record.map(|record| (record, document)));
        };
        let start = self.all.len();
        for item in items {
            let of_spec = || signs::in_tree(item).then_some(RecordKind::Version);
            if let Some(kind) = kind.or_else(|| kind_of(item)).or_else(of_spec) {
                self.all.push((Record::of(item, kind, self.all.len()), item));
            }
        }
        let own = || self.all[start..].iter().map(|(record, _)| record);
        let token = at(document, &["nextPageToken"]).or(at(document, &["metadata", "continue"]));
        let size = at(document, &["totalSize"]);
        self.pages.push(Page {
            ids: own().map(|own| own.id.as_ref().unwrap_or(&own.label).clone()).collect(),
            total_size: size.and_then(|size| size.as_text()?.parse().ok()),
            scope: own().next().map(|first| match first.kind {
                RecordKind::Version => (first.kind, first.pipeline_id.clone()),
                _ => (first.kind, None),
            }),
            has_next: token.is_some(),
            span: token.or(size).unwrap_or(document).span(),
        });
    }
}

impl Record {
    fn of(node: &Node, kind: RecordKind, index: usize) -> Self {
        let text = |paths: &[&[&str]]| {
            paths.iter().find_map(|path| at(node, path)?.as_text()).map(str::to_owned)
        };
        let (noun, id_field) = match kind {
            RecordKind::Version => ("version", "pipelineVersionId"),
            RecordKind::Run => ("run", "runId"),
            RecordKind::RecurringRun => ("recurring run", "recurringRunId"),
        };
        // KFP stores a dash for no namespace.
        let namespace =
            text(&[&["namespace"], &["metadata", "namespace"]]).filter(|name| name != "-");
        let id = text(&[&[id_field], &["metadata", "uid"]]);
        let label =
            match (text(&[&["metadata", "name"]]), text(&[&["displayName"], &["name"]]), &id) {
                (Some(name), ..) => {
                    let namespace =
                        namespace.as_ref().map(|own| format!("{own}/")).unwrap_or_default();
                    format!("PipelineVersion {namespace}{name}")
                }
                (_, Some(name), Some(id)) => format!("{noun} {name:?} ({id})"),
                (_, Some(name), None) => format!("{noun} {name:?}"),
                (_, None, Some(id)) => format!("{noun} {id}"),
                (_, None, None) => format!("{noun} number {}", index + 1),
            };
        let owner = at(node, &["metadata", "ownerReferences"]).and_then(Node::as_list);
        let owner = owner.and_then(|owners| at(owners.first()?, &["uid"])?.as_text());
        let parameters =
            kfpod_types::FieldPath::default().field("runtimeConfig").field("parameters");
        Self {
            kind,
            id,
            label,
            pipeline_id: text(&[
                &["pipelineVersionReference", "pipelineId"],
                &["pipelineId"],
                &["metadata", "labels", "pipelines.kubeflow.org/pipeline-id"],
            ])
            .or(owner.map(str::to_owned)),
            version_id: text(&[
                &["pipelineVersionReference", "pipelineVersionId"],
                &["pipelineVersionId"],
            ]),
            created_at: text(&[&["createdAt"], &["metadata", "creationTimestamp"]]),
            namespace,
            service_account: text(&[&["serviceAccount"]]),
            span: node.locate(&parameters),
        }
    }
}

fn kind_of(node: &Node) -> Option<RecordKind> {
    let has = |field| at(node, &[field]).is_some();
    let has_pipeline = has("pipelineSpec") || has("pipelineVersionId");
    if node.get("kind").and_then(Node::as_text) == Some("PipelineVersion") {
        Some(RecordKind::Version)
    } else if has("pipelineVersionReference")
        || has_pipeline && (has("runId") || has("recurringRunId"))
    {
        // A run that a schedule started has both ids.
        let is_recurring = !has("runId") && (has("recurringRunId") || has("trigger"));
        Some(if is_recurring { RecordKind::RecurringRun } else { RecordKind::Run })
    } else if has("pipelineVersionId") && (has("pipelineSpec") || has("createdAt")) {
        Some(RecordKind::Version)
    } else {
        (has("pipelineSpec") && has("namespace")).then_some(RecordKind::Run)
    }
}

/// KFP's clients write null or an empty text for a field that is not set.
pub(crate) fn at<'n>(node: &'n Node, path: &[&str]) -> Option<&'n Node> {
    let found = path.iter().try_fold(node, |node, field| node.field(field))?;
    (!found.is_null() && found.as_text() != Some("")).then_some(found)
}
