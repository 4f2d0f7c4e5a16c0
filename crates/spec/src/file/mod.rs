//! A pipeline's file as a tree, and where in it the two specs stand.

pub(crate) mod archive;
pub(crate) mod records;
mod signs;

use std::ops::Range;
use std::sync::Arc;

use kfpod_document::codec::{self, Encoding};
use kfpod_document::{Fault, Faults, Node, Text};
use kfpod_types::FieldPath;
use kfpod_types::ml_pipelines::{PipelineJob, PipelineSpec};
use serde_json::Value;

use self::records::{Record, Records};

/// A document's index, and a path in it.
pub(crate) type Position = (usize, FieldPath);

/// What a pipeline was read from. Only positions in a text mean something to the user.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Format {
    Text,
    Binary,
    Messages,
}

#[derive(Debug)]
pub(crate) struct File {
    /// The items of a list share it.
    text: Arc<Text>,
    pub(crate) format: Format,
    pub(crate) documents: Vec<Node>,
    pub(crate) spec: Position,
    pub(crate) platforms: Option<Position>,
    pub(crate) runtime_config: Option<Position>,
    pub(crate) record: Option<Record>,
    unknown_wire_fields: Vec<Fault>,
    /// The members of the archive around it, and the index of the one that it is.
    pub(crate) archive: Option<(Vec<String>, usize)>,
}

impl File {
    pub(crate) fn read(bytes: &[u8]) -> Result<Self, Faults> {
        let (archive, bytes) = (archive::members(bytes), archive::unpack(bytes)?);
        let text = Text::decode(&bytes);
        if text.is_err() {
            codec::check_binary_size(&bytes)?;
        }
        text.and_then(|text| Self::from_text(text, Format::Text))
            .or_else(|fault| Self::from_binary(&bytes).unwrap_or(Err(fault)))
            .map(|source| Self { archive, ..source })
            .map_err(|fault| python_source(&bytes).unwrap_or(fault).into())
    }

    pub(crate) fn is_pipeline(bytes: &[u8]) -> bool {
        match archive::unpack(bytes) {
            Ok(bytes) => signs::in_file(&bytes) || Self::from_binary(&bytes).is_some(),
            Err(_) => archive::any_start(bytes, signs::in_bytes),
        }
    }

    pub(crate) fn from_json(documents: &[Value]) -> Result<Self, Fault> {
        let text: String = documents.iter().map(|document| format!("{document}\n")).collect();
        Self::from_text(Text::decode(text.as_bytes())?, Format::Messages)
            .map_err(|fault| fault.at(None))
    }

    /// `None` if the bytes are neither of the two messages.
    fn from_binary(bytes: &[u8]) -> Option<Result<Self, Fault>> {
        let spec = codec::decode::<PipelineSpec>(bytes, Some(Encoding::Binary))
            .ok()
            .filter(|spec| spec.message.root.is_some());
        let (json, unknown_wire_fields) = match spec {
            Some(spec) => (codec::to_json(&spec.message), spec.unknown_fields),
            None => {
                let job = codec::decode::<PipelineJob>(bytes, Some(Encoding::Binary))
                    .ok()
                    .filter(|job| job.message.pipeline_spec.is_some())?;
                (codec::to_json(&job.message), job.unknown_fields)
            }
        };
        Some(json.and_then(|json| {
            Ok(Self { format: Format::Binary, unknown_wire_fields, ..Self::from_json(&[json])? })
        }))
    }

    fn from_text(text: Text, format: Format) -> Result<Self, Fault> {
        let documents = text.documents()?;
        Self::from_documents(text, documents, format)
    }

    pub(crate) fn from_documents(
        text: impl Into<Arc<Text>>,
        documents: Vec<Node>,
        format: Format,
    ) -> Result<Self, Fault> {
        let Found { specs, platforms, runtime_config } = Found::in_documents(&documents);
        for (places, what) in [(&specs, "pipeline"), (&platforms, "platform spec")] {
            if let Some((index, path)) = places.get(1) {
                return Err(Fault::new(format!(
                    "a second {what} starts here; give each its own file"
                ))
                .at(documents[*index].locate(path)));
            }
        }
        let records = Records::of(&documents);
        if records.is_list() {
            return Err(Fault::new(
                "is a list of versions or runs, which only `kfpod check` and `kfpod diff` read; save the item that you want as its own file",
            ));
        }
        let record = records.all.into_iter().next().map(|(record, _)| record);
        let spec = specs.into_iter().next().ok_or_else(|| not_a_pipeline(&documents))?;
        let platforms = platforms.into_iter().next();
        Ok(Self {
            text: text.into(),
            record,
            format,
            documents,
            spec,
            platforms,
            runtime_config,
            unknown_wire_fields: Vec::new(),
            archive: None,
        })
    }

    pub(crate) fn text(&self) -> Option<&Text> {
        (self.format == Format::Text).then_some(&*self.text)
    }

    pub(crate) fn spec(&self) -> Option<&Node> {
        self.at(&self.spec)
    }

    pub(crate) fn platforms(&self) -> Option<&Node> {
        self.at(self.platforms.as_ref()?)
    }

    pub(crate) fn unknown_wire_fields(&self) -> &[Fault] {
        &self.unknown_wire_fields
    }

    pub(crate) fn run_inputs(&self) -> Vec<(&str, &Node)> {
        let config = self.runtime_config.as_ref().and_then(|place| self.at(place));
        let entries =
            |field| config.and_then(|config| config.field(field)?.entries()).into_iter().flatten();
        // Schema 2.0.0 wraps each value in a message that names its type.
        let unwrap = |value| {
            ["stringValue", "intValue", "doubleValue"]
                .iter()
                .find_map(|kind| Node::field(value, kind))
                .unwrap_or(value)
        };
        let legacy = entries("parameters").map(|(name, value)| (name, unwrap(value)));
        legacy.chain(entries("parameterValues")).collect()
    }

    pub(crate) fn find(&self, path: &FieldPath) -> Option<&Node> {
        self.holder(path)?.find(path)
    }

    pub(crate) fn locate(&self, path: &FieldPath) -> Option<Range<usize>> {
        self.holder(path).filter(|_| self.format == Format::Text).map(|holder| holder.locate(path))
    }

    fn holder(&self, path: &FieldPath) -> Option<&Node> {
        if path.fields().next() == Some("platforms") { self.platforms() } else { self.spec() }
    }

    fn at(&self, (index, path): &Position) -> Option<&Node> {
        self.documents.get(*index)?.find(path)
    }
}

#[derive(Default)]
struct Found {
    specs: Vec<Position>,
    platforms: Vec<Position>,
    runtime_config: Option<Position>,
}

impl Found {
    fn in_documents(documents: &[Node]) -> Self {
        let mut found = Self::default();
        for (index, document) in documents.iter().enumerate() {
            found.search(document, (index, FieldPath::default()));
        }
        found
    }

    /// Jobs, API objects and manifests all wrap the specs in fields of the same few names.
    fn search(&mut self, node: &Node, place: Position) {
        if node.get("root").is_some() {
            return self.specs.push(place);
        }
        if node.get("platforms").is_some() {
            return self.platforms.push(place);
        }
        let below = |field: &'static str| (place.0, place.1.clone().field(field));
        if node.field("runtimeConfig").is_some() {
            self.runtime_config = Some(below("runtimeConfig"));
        }
        for field in ["spec", "pipelineSpec", "platformSpec"] {
            if let Some(child) = node.field(field) {
                self.search(child, below(field));
            }
        }
    }
}

/// A compiled pipeline holds such imports too, but only indented.
fn python_source(bytes: &[u8]) -> Option<Fault> {
    const SEARCHED_LINES: usize = 1000;
    let is_import = |line: &str| line.starts_with("from kfp") || line.starts_with("import kfp");
    Text::decode(bytes).ok()?.as_str().lines().take(SEARCHED_LINES).any(is_import).then(|| {
        Fault::new(
            "is Python source; compile it first: kfp dsl compile --py FILE --output pipeline.yaml",
        )
    })
}

fn not_a_pipeline(documents: &[Node]) -> Fault {
    let Some(first) = documents.first() else {
        return Fault::new("is empty, and should be a compiled pipeline");
    };
    let api_version = first.get("apiVersion");
    if let Some(version) = api_version
        .filter(|version| version.as_text().is_some_and(|text| text.starts_with("argoproj.io/")))
    {
        let label = FieldPath::default()
            .field("spec")
            .field("podMetadata")
            .field("labels")
            .key(kfpod_stock::pod::V2_LABEL);
        let cause = match first.find(&label) {
            Some(_) => {
                "is the Argo Workflow that KFP made for a run; give the compiled pipeline that the run started from"
            }
            None => {
                "is an Argo workflow, as KFP v1 compiled them; compile the pipeline with the KFP v2 SDK"
            }
        };
        return Fault::new(cause).at(version.span());
    }
    if let Some(reference) = first.field("pipelineVersionReference") {
        let id = |field| reference.field(field).and_then(Node::as_text).filter(|id| !id.is_empty());
        let (pipeline, version) = (
            id("pipelineId").unwrap_or("PIPELINE_ID"),
            id("pipelineVersionId").unwrap_or("VERSION_ID"),
        );
        let cause = format!(
            "is a run that only refers to its pipeline; fetch /apis/v2beta1/pipelines/{pipeline}/versions/{version}, \
             and put its pipeline_spec into this run, or pass it with the run's runtime_config.parameters as --params"
        );
        return Fault::new(cause).at(reference.span());
    }
    let cause = if kfpod_document::objects(documents).next().is_none() {
        "is an empty list, so the command that wrote it found nothing"
    } else if first.get("implementation").is_some() {
        "is a KFP v1 component; load it with the KFP v2 SDK and compile it"
    } else if documents.iter().any(signs::in_tree) {
        "has parts of a compiled pipeline, but no field root; it may be cut short"
    } else {
        "is not a compiled KFP pipeline: no document has the field root"
    };
    Fault::new(cause).at(first.locate(&FieldPath::default()))
}
