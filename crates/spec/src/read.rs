//! From a file's bytes to a [`Spec`].

use std::collections::BTreeMap;

use kfpod_document::codec::{self, Decoded};
use kfpod_document::{Fault, Faults, Node};
use kfpod_types::kfp_kubernetes::pvc_mount::PvcReference;
use kfpod_types::ml_pipelines::{PipelineDeploymentConfig, PipelineSpec, PlatformSpec};
use kfpod_types::prost::{Message, Name};
use kfpod_types::{FieldPath, InputParameterSpec, KubernetesExecutorConfig};
use serde_json::{Value, json};

use crate::file::{File, archive};
use crate::{Spec, paths, structure};

impl Spec {
    /// Reads the SDK's YAML or JSON, a `PipelineJob`, the API's `{pipeline_spec, platform_spec}`, a
    /// run or a pipeline version from KFP's REST API, a `PipelineVersion` manifest, a zip or tar.gz of
    /// one of those, or a binary `PipelineSpec` or `PipelineJob`.
    ///
    /// The spans of faults count the bytes of [`Spec::text_of`].
    pub fn read(bytes: &[u8]) -> Result<Self, Faults> {
        Self::from_file(File::read(bytes)?)
    }

    /// Takes a pipeline that is already decoded.
    pub fn from_messages(spec: &PipelineSpec, platforms: &PlatformSpec) -> Result<Self, Faults> {
        Self::from_file(File::from_json(&[codec::to_json(spec)?, codec::to_json(platforms)?])?)
    }

    /// KFP's two messages. They cannot hold [fields that the schema lacks](Self::unknown_fields).
    pub fn to_messages(&self) -> Result<(PipelineSpec, PlatformSpec), Faults> {
        fn decode<M: Message + Name + Default>(node: Option<&Node>) -> Result<M, Faults> {
            node.map_or(Ok(M::default()), |node| Ok(codec::decode_node(node, &[])?.message))
        }
        Ok((decode(self.file.spec())?, decode(self.file.platforms())?))
    }

    /// The field `pipeline_spec` of a run or a version in KFP's REST API: the pipeline spec as it is
    /// written, or `{"pipeline_spec", "platform_spec"}` if a platform has settings.
    pub fn to_api_json(&self) -> Value {
        let spec = self.file.spec().map(Node::to_json).unwrap_or_default();
        let has_settings = |platforms: &Value| {
            platforms["platforms"].as_object().is_some_and(|all| !all.is_empty())
        };
        match self.file.platforms().map(Node::to_json).filter(has_settings) {
            Some(platforms) => json!({"pipeline_spec": spec, "platform_spec": platforms}),
            None => spec,
        }
    }

    /// The text in which [`Spec::read`] counts positions, for showing its faults.
    pub fn text_of(bytes: &[u8]) -> Option<kfpod_document::Text> {
        kfpod_document::Text::decode(&archive::unpack(bytes).ok()?).ok()
    }

    /// Whether a file is meant as a pipeline, however broken, for picking them out of a folder.
    pub fn is_pipeline(bytes: &[u8]) -> bool {
        File::is_pipeline(bytes)
    }

    pub(crate) fn from_file(source: File) -> Result<Self, Faults> {
        let mut parts = Parts::default();
        let root = FieldPath::default;
        let mut spec: PipelineSpec = parts.decode(source.spec(), root());
        let platforms: PlatformSpec = parts.decode(source.platforms(), root());
        // The schema leaves these two as `Struct`s, in which `012` would already be a number.
        let deployment_path = root().field("deploymentSpec");
        let deployment: PipelineDeploymentConfig =
            parts.decode(source.find(&deployment_path), deployment_path);
        let kubernetes = platforms
            .platforms
            .into_iter()
            .find_map(|(name, platform)| (name == "kubernetes").then_some(platform));
        let kubernetes = kubernetes.unwrap_or_default();
        let labels = kubernetes.deployment_spec.unwrap_or_default().executors.into_keys();
        let config = |label: String| {
            let path = paths::config(&label);
            (label, parts.decode(source.find(&path), path))
        };
        let configs: BTreeMap<_, _> = labels.map(config).collect();
        let config_parameters =
            configs.iter().map(|(label, config)| (label.clone(), parameters_of(config))).collect();
        spec.deployment_spec = None;

        let mut pipeline = Self {
            root: spec.root.take().unwrap_or_default(),
            message: spec,
            executors: deployment.executors,
            configs,
            config_parameters,
            pipeline_config: kubernetes.pipeline_config.unwrap_or_default(),
            task_order: BTreeMap::new(),
            unknown_fields: source
                .unknown_wire_fields()
                .iter()
                .cloned()
                .chain(parts.unknown_fields)
                .collect(),
            non_strings: parts.non_strings,
            file: source,
            measures: Default::default(),
        };
        let mut faults = parts.faults;
        if faults.is_empty() {
            pipeline.task_order = structure::check(&pipeline, &mut faults);
        }
        if pipeline.text().is_none() {
            faults
                .iter_mut()
                .chain(&mut pipeline.unknown_fields)
                .for_each(|fault| fault.span = None);
        }
        if faults.is_empty() { Ok(pipeline) } else { Err(Faults(faults)) }
    }
}

/// Decodes the parts of a file, and keeps the faults of them all.
#[derive(Default)]
struct Parts {
    faults: Vec<Fault>,
    unknown_fields: Vec<Fault>,
    non_strings: Vec<FieldPath>,
}

impl Parts {
    fn decode<M: Message + Name + Default>(&mut self, node: Option<&Node>, path: FieldPath) -> M {
        let under = |fault: Fault| fault.under(path.clone());
        // What these hold is decoded as parts of its own.
        let decode = |node| codec::decode_node(node, &["deploymentSpec", "deployment_spec"]);
        match node.filter(|node| !node.is_null()).map(decode) {
            Some(Ok(Decoded { message, unknown_fields, non_strings, .. })) => {
                self.non_strings.extend(non_strings.iter().map(|field| path.clone().join(field)));
                self.unknown_fields.extend(unknown_fields.into_iter().map(under));
                return message;
            }
            Some(Err(Faults(faults))) => self.faults.extend(faults.into_iter().map(under)),
            None => {}
        }
        M::default()
    }
}

/// The parameters of a config, with the references in a claim's deprecated fields.
#[allow(deprecated)]
pub fn parameters_of(config: &KubernetesExecutorConfig) -> Vec<(FieldPath, InputParameterSpec)> {
    let current = config.parameters().into_iter().map(|(path, spec)| (path, spec.clone()));
    let deprecated = config.pvc_mount.iter().enumerate().filter_map(|(index, claim)| {
        let reference = claim.pvc_reference.as_ref()?;
        let field = match reference {
            PvcReference::ComponentInputParameter(_) => "componentInputParameter",
            PvcReference::TaskOutputParameter(_) => "taskOutputParameter",
            PvcReference::Constant(_) => return None,
        };
        Some((
            FieldPath::default().field("pvcMount").index(index).field(field),
            reference.to_parameter(),
        ))
    });
    current.chain(deprecated).collect()
}
