//! Reads the parts that requests share.

use kfpod_document::codec::{self, Encoding};
use kfpod_document::{Fault, Faults, Text};
use kfpod_driver::{Options, Parameters, Resolved, Severity};
use kfpod_k8s::validate;
use kfpod_pipeline::{Arguments, Pipeline};
use kfpod_spec::Spec;
use prost::bytes::Bytes;
use prost::{Message, Name, encoding};
use serde_json::Value;

use crate::rejection::{Rejection, of_fault};
use crate::v1::{self, pipeline::Source};

/// The encoded message in a field. Protobuf merges the parts of one that comes in several.
/// `message` has been decoded before, so it is well formed.
pub(crate) fn field(number: u32, mut message: Bytes) -> Bytes {
    let mut parts: Vec<Bytes> = Vec::new();
    while let Ok((tag, wire_type)) = encoding::decode_key(&mut message) {
        let context = encoding::DecodeContext::default();
        let read = if tag == number {
            encoding::bytes::merge_repeated(wire_type, &mut parts, &mut message, context)
        } else {
            encoding::skip_field(wire_type, tag, &mut message, context)
        };
        if read.is_err() || message.is_empty() {
            break;
        }
    }
    parts.concat().into()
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

/// A pipeline, and warnings of the wire fields that it has lost since it was `encoded`.
pub(crate) fn pipeline(
    pipeline: Option<v1::Pipeline>,
    encoded: Bytes,
) -> Result<(Pipeline, Vec<v1::Diagnostic>), Rejection> {
    let source = source(pipeline)?;
    let warnings = match &source {
        Source::File(_) => Vec::new(),
        Source::Specs(specs) => unknown_fields_of_specs(specs, encoded),
    };
    Ok((read(source)?, warnings))
}

pub(crate) fn source(pipeline: Option<v1::Pipeline>) -> Result<Source, Rejection> {
    pipeline
        .and_then(|pipeline| pipeline.source)
        .ok_or_else(|| Rejection::of("pipeline", "is required: give its file or its specs"))
}

pub(crate) fn read(source: Source) -> Result<Pipeline, Rejection> {
    match source {
        Source::File(file) => Pipeline::read(&file)
            .map_err(|faults| with_lines("pipeline", faults, Spec::text_of(&file).as_ref())),
        Source::Specs(v1::Specs { pipeline_spec, platform_spec }) => Spec::from_messages(
            &pipeline_spec.unwrap_or_default(),
            &platform_spec.unwrap_or_default(),
        )
        .map(Pipeline::from)
        .map_err(|faults| with_lines("pipeline", faults, None)),
    }
}

/// `pipeline` is the encoded message that holds the specs.
pub(crate) fn unknown_fields_of_specs(specs: &v1::Specs, pipeline: Bytes) -> Vec<v1::Diagnostic> {
    let encoded = field(2, pipeline);
    let of_tasks = specs
        .pipeline_spec
        .iter()
        .flat_map(|spec| unknown_fields("pipeline", spec, &field(1, encoded.clone())));
    let of_platforms = specs
        .platform_spec
        .iter()
        .flat_map(|spec| unknown_fields("pipeline", spec, &field(2, encoded.clone())));
    of_tasks.chain(of_platforms).collect()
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
    /// `name` is their field in the request.
    pub(crate) fn options(&self, name: &str) -> Result<Options, Rejection> {
        for (field, id) in [("runAsUser", self.run_as_user), ("runAsGroup", self.run_as_group)] {
            id.map(validate::id)
                .transpose()
                .map_err(|reason| Rejection::of(&format!("{name}.{field}"), reason))?;
        }
        let mut options = Options::default();
        options.run_as_user = self.run_as_user;
        options.run_as_group = self.run_as_group;
        options.run_as_non_root = self.run_as_non_root;
        options.host_users = self.host_users;
        Ok(options)
    }
}
