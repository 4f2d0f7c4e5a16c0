//! Reads the parts that requests share.

use kfpod_document::codec::{self, Encoding};
use kfpod_document::{Fault, Faults, Text};
use kfpod_driver::{Options, Parameters, Resolved, Severity};
use kfpod_pipeline::{Arguments, Pipeline, SitePolicy};
use kfpod_spec::Spec;
use kfpod_types::ml_pipelines::{PipelineSpec, PlatformSpec};
use prost::bytes::Bytes;
use prost::{Message, Name};
use serde_json::Value;

use crate::rejection::{Rejection, of_fault};
use crate::v1;

/// Any message, seen as the bytes of its first field.
#[derive(Message)]
struct FirstField {
    #[prost(bytes = "bytes", repeated, tag = "1")]
    first: Vec<Bytes>,
}

/// The same for the second field.
#[derive(Message)]
struct SecondField {
    #[prost(bytes = "bytes", repeated, tag = "2")]
    second: Vec<Bytes>,
}

/// The encoded message in field 1. Protobuf merges the parts of one that comes in several.
pub(crate) fn first_field(message: Bytes) -> Bytes {
    FirstField::decode(message).unwrap_or_default().first.concat().into()
}

fn second_field(message: Bytes) -> Bytes {
    SecondField::decode(message).unwrap_or_default().second.concat().into()
}

pub(crate) fn decode<M: Message + Default>(request: &Bytes) -> Result<M, Rejection> {
    codec::check_binary_size(request).map_err(|fault| Rejection::of("request", fault))?;
    M::decode(request.clone()).map_err(|error| Rejection::of("request", error))
}

/// A warning for each field in `encoded` that prost dropped when it made `decoded`.
pub(crate) fn unknown_fields<M: Message + Name + Default>(
    field: &str,
    decoded: &M,
    encoded: &[u8],
) -> Vec<v1::Diagnostic> {
    if decoded.encoded_len() == encoded.len() {
        return Vec::new();
    }
    let unknown = codec::decode::<M>(encoded, Some(Encoding::Binary))
        .map(|decoded| decoded.unknown_fields)
        .unwrap_or_default();
    unknown.iter().map(|fault| of_fault(Severity::Warning, field, fault)).collect()
}

/// The pipeline in field 1 of `request`, and warnings of the wire fields that it has lost.
pub(crate) fn pipeline(
    pipeline: Option<v1::Pipeline>,
    request: Bytes,
) -> Result<(Pipeline, Vec<v1::Diagnostic>), Rejection> {
    match pipeline
        .and_then(|pipeline| pipeline.source)
        .ok_or_else(|| Rejection::of("pipeline", "is required: give its file or its specs"))?
    {
        v1::pipeline::Source::File(file) => {
            let rejection = |faults| with_lines("pipeline", faults, Spec::text_of(&file).as_ref());
            Ok((Pipeline::read(&file).map_err(rejection)?, Vec::new()))
        }
        v1::pipeline::Source::Specs(specs) => {
            let encoded = second_field(first_field(request));
            let (spec, platforms): (PipelineSpec, PlatformSpec) =
                (specs.pipeline_spec.unwrap_or_default(), specs.platform_spec.unwrap_or_default());
            let mut warnings = unknown_fields("pipeline", &spec, &first_field(encoded.clone()));
            warnings.extend(unknown_fields("pipeline", &platforms, &second_field(encoded)));
            Ok((
                Spec::from_messages(&spec, &platforms)
                    .map(Pipeline::from)
                    .map_err(|faults| with_lines("pipeline", faults, None))?,
                warnings,
            ))
        }
    }
}

pub(crate) fn policy(file: &[u8]) -> Result<Option<SitePolicy>, Rejection> {
    let policy = (!file.is_empty()).then(|| SitePolicy::read("policy", file)).transpose();
    policy.map_err(|faults| with_lines("policy", faults, Text::decode(file).ok().as_ref()))
}

pub(crate) fn with_lines(field: &str, Faults(faults): Faults, text: Option<&Text>) -> Rejection {
    let with_line = |mut fault: Fault| {
        if let Some((text, span)) = text.zip(fault.span.as_ref()) {
            fault.message = format!("line {}: {}", text.position(span.start).0, fault.message);
        }
        of_fault(Severity::Error, field, &fault)
    };
    Rejection(faults.into_iter().map(with_line).collect())
}

impl v1::Values {
    pub(crate) fn parameters(&self) -> Parameters {
        let mut parameters = Parameters::default();
        self.inputs.iter().for_each(|(name, value)| parameters.set_input(name, json(value)));
        self.outputs().for_each(|(task, key, value)| parameters.set_task_output(task, key, value));
        parameters
    }

    pub(crate) fn arguments(&self) -> Arguments {
        let mut arguments = Arguments::default();
        self.inputs.iter().for_each(|(name, value)| arguments.set_input(name, json(value)));
        self.outputs().for_each(|(task, key, value)| arguments.set_task_output(task, key, value));
        arguments
    }

    fn outputs(&self) -> impl Iterator<Item = (&String, &String, Value)> {
        self.task_outputs.iter().flat_map(|(task, outputs)| {
            outputs.fields.iter().map(move |(key, value)| (task, key, json(value)))
        })
    }
}

fn json(value: &prost_types::Value) -> Value {
    if let Resolved::Value(json) = value.into() {
        std::sync::Arc::unwrap_or_clone(json)
    } else {
        Value::Null
    }
}

impl v1::Defaults {
    pub(crate) fn options(&self) -> Options {
        let mut options = Options::default();
        options.run_as_user = self.run_as_user;
        options.run_as_group = self.run_as_group;
        options.run_as_non_root = self.run_as_non_root;
        options.host_users = self.host_users;
        options
    }
}
