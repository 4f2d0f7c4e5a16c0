//! Short ways to build and to find the deeply nested [`InputParameterSpec`].

use crate::kfp_kubernetes::pvc_mount::PvcReference;
use crate::ml_pipelines::task_inputs_spec::input_parameter_spec::{Kind, TaskOutputParameterSpec};
use crate::ml_pipelines::{ValueOrRuntimeParameter, value_or_runtime_parameter::Value};
use crate::{FieldPath, InputParameterSpec, KubernetesExecutorConfig};

impl InputParameterSpec {
    /// A value that is written in the pipeline.
    pub fn constant(value: impl Into<prost_types::Value>) -> Self {
        let value = Some(Value::Constant(value.into()));
        Self::of(Kind::RuntimeValue(ValueOrRuntimeParameter { value }))
    }

    /// An input of the DAG that encloses the task.
    pub fn input(name: impl Into<String>) -> Self {
        Self::of(Kind::ComponentInputParameter(name.into()))
    }

    /// The output `key` of another task of the same DAG.
    pub fn task_output(task: impl Into<String>, key: impl Into<String>) -> Self {
        Self::of(Kind::TaskOutputParameter(TaskOutputParameterSpec {
            producer_task: task.into(),
            output_parameter_key: key.into(),
        }))
    }

    /// The value, if it is written in the pipeline.
    pub fn as_constant(&self) -> Option<&prost_types::Value> {
        match &self.kind {
            Some(Kind::RuntimeValue(ValueOrRuntimeParameter {
                value: Some(Value::Constant(value)),
            })) => Some(value),
            _ => None,
        }
    }

    /// The name of the DAG's input, if it is one.
    pub fn as_input(&self) -> Option<&str> {
        if let Some(Kind::ComponentInputParameter(name)) = &self.kind { Some(name) } else { None }
    }

    /// The producer and its output, if it is one.
    pub fn as_task_output(&self) -> Option<&TaskOutputParameterSpec> {
        if let Some(Kind::TaskOutputParameter(output)) = &self.kind { Some(output) } else { None }
    }

    fn of(kind: Kind) -> Self {
        Self { kind: Some(kind), ..Default::default() }
    }
}

#[allow(deprecated)]
impl PvcReference {
    /// The deprecated form of a claim's name, or `None` if that form cannot express the parameter.
    pub fn from_parameter(parameter: &InputParameterSpec) -> Option<Self> {
        let source = parameter
            .kind
            .as_ref()
            .filter(|_| parameter.parameter_expression_selector.is_empty())?;
        match (source, parameter.as_constant().and_then(|constant| constant.kind.as_ref())) {
            (Kind::ComponentInputParameter(name), _) => {
                Some(Self::ComponentInputParameter(name.clone()))
            }
            (Kind::TaskOutputParameter(output), _) => {
                Some(Self::TaskOutputParameter(output.clone()))
            }
            (_, Some(prost_types::value::Kind::StringValue(name))) => {
                Some(Self::Constant(name.clone()))
            }
            _ => None,
        }
    }

    /// The same reference as a `pvc_name_parameter`, which replaces the deprecated form.
    pub fn to_parameter(&self) -> InputParameterSpec {
        match self {
            Self::Constant(name) => InputParameterSpec::constant(name.as_str()),
            Self::ComponentInputParameter(name) => InputParameterSpec::input(name),
            Self::TaskOutputParameter(output) => {
                InputParameterSpec::of(Kind::TaskOutputParameter(output.clone()))
            }
        }
    }
}

/// Lists the parameters of a config, by `iter` or by `iter_mut`.
macro_rules! parameters {
    ($config:ident, $iter:ident) => {
        parameters!($config, $iter,
            secret_as_volume "secretAsVolume" secret_name_parameter "secretNameParameter",
            secret_as_env "secretAsEnv" secret_name_parameter "secretNameParameter",
            pvc_mount "pvcMount" pvc_name_parameter "pvcNameParameter",
            image_pull_secret "imagePullSecret" secret_name_parameter "secretNameParameter",
            config_map_as_volume "configMapAsVolume" config_map_name_parameter "configMapNameParameter",
            config_map_as_env "configMapAsEnv" config_map_name_parameter "configMapNameParameter",
            tolerations "tolerations" toleration_json "tolerationJson",
            node_affinity "nodeAffinity" node_affinity_json "nodeAffinityJson",
            pod_resource_claims "podResourceClaims" resource_claim_json "resourceClaimJson")
    };
    ($config:ident, $iter:ident, $($list:ident $list_name:literal $field:ident $name:literal),+) => {{
        let selector = $config.node_selector.$iter().flat_map(|selector| selector.node_selector_json.$iter());
        let mut found: Vec<_> = selector.map(|spec| (FieldPath::default().field("nodeSelector").field("nodeSelectorJson"), spec)).collect();
        $(for (index, item) in $config.$list.$iter().enumerate() {
            found.extend(item.$field.$iter().map(|spec| (FieldPath::default().field($list_name).index(index).field($name), spec)));
        })+
        found
    }};
}

impl KubernetesExecutorConfig {
    /// Every `…_parameter` and `…_json` field that is set, with its path.
    pub fn parameters(&self) -> Vec<(FieldPath, &InputParameterSpec)> {
        parameters!(self, iter)
    }

    /// Like [`Self::parameters`], for changing them.
    pub fn parameters_mut(&mut self) -> Vec<(FieldPath, &mut InputParameterSpec)> {
        parameters!(self, iter_mut)
    }
}
