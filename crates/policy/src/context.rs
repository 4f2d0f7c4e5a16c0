//! What a pod alone does not tell.

use kfpod_driver::k8s_openapi::api::core::v1::Toleration;
use kfpod_driver::{Options, Resolved, Unknown};
use kfpod_types::FieldPath;

/// What the caller knows beside the pod. `()` knows nothing.
pub trait Context {
    /// The pod's namespace. Without one, a rule for some namespaces is left out with a warning, and
    /// an exception for some namespaces does not hold.
    fn namespace(&self) -> Option<&str> {
        None
    }

    /// The operator's defaults for a task's containers.
    fn defaults(&self) -> Options {
        Options::default()
    }

    /// The value of `workflow.name`, `workflow.uid` or `workflow.namespace`, as written between
    /// the braces.
    fn workflow_value(&self, variable: &str) -> Result<Resolved, String> {
        Ok(Resolved::Unknown(Unknown::new(variable, "run")))
    }

    /// Whether the author's config has an init container of this name, which KFP merges into its own.
    fn has_init_container(&self, _name: &str) -> bool {
        false
    }

    /// Whether Kubernetes gave the pod this toleration.
    fn is_of_cluster(&self, _toleration: &Toleration) -> bool {
        false
    }

    /// Whether this text, in this field of the pod, stands in for a value of the run.
    fn is_stand_in(&self, _field: &FieldPath, _text: &str) -> bool {
        false
    }

    /// The requests and limits that the pod lacks, because they are known only at run time.
    fn unknown_amounts(&self) -> &[UnknownAmount] {
        &[]
    }
}

impl Context for () {}

/// A request or a limit that is known only at run time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct UnknownAmount {
    /// `requests` or `limits`.
    pub list: &'static str,
    /// The resource, if that is known.
    pub resource: Option<String>,
}

impl UnknownAmount {
    /// A resource whose name is not known is an accelerator, whose name has a domain.
    pub fn may_be(&self, glob: &str) -> bool {
        let may_have_domain = glob.contains('/') || glob.starts_with('*');
        self.resource
            .as_ref()
            .map_or(may_have_domain, |own| wildmatch::WildMatch::new(glob).matches(own))
    }
}
