//! Tolerations and affinity terms.

use kfpod_types::kfp_kubernetes as proto;
use kfpod_types::kfp_kubernetes::SelectorRequirement;
use kfpod_types::prost_types::value::Kind;

use crate::Param;

/// What a taint does to the pods that do not tolerate it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Effect {
    /// Keeps new ones away.
    NoSchedule,
    /// Keeps new ones away while another node will do.
    PreferNoSchedule,
    /// Keeps new ones away, and evicts those that run.
    NoExecute,
}

/// Lets the pod run on tainted nodes.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Toleration(pub(super) proto::Toleration);

impl Toleration {
    /// Tolerates the taints with this key, whatever their value. The empty key tolerates all.
    pub fn exists(key: impl Into<String>) -> Self {
        Self(proto::Toleration {
            key: key.into(),
            operator: "Exists".to_owned(),
            ..Default::default()
        })
    }

    /// Tolerates the taints with this key and value.
    pub fn equal(key: impl Into<String>, value: impl Into<String>) -> Self {
        Self(proto::Toleration {
            key: key.into(),
            operator: "Equal".to_owned(),
            value: value.into(),
            ..Default::default()
        })
    }

    /// Only those with this effect.
    pub fn effect(mut self, effect: Effect) -> Self {
        self.0.effect = format!("{effect:?}");
        self
    }

    /// For only this long. It needs [`Effect::NoExecute`].
    pub fn seconds(mut self, seconds: i64) -> Self {
        self.0.toleration_seconds = Some(seconds);
        self
    }
}

/// Like the Python SDK, writes a literal into the plain fields, which older backends read too.
pub(super) fn toleration_from_json(json: Param) -> proto::Toleration {
    plain_toleration(&json).unwrap_or_else(|| proto::Toleration {
        toleration_json: Some(json.0),
        ..Default::default()
    })
}

/// `None` for anything but an object in Kubernetes' own spelling. The driver checks the rest.
fn plain_toleration(json: &Param) -> Option<proto::Toleration> {
    let Some(Kind::StructValue(object)) = &json.0.as_constant()?.kind else { return None };
    let mut plain = proto::Toleration::default();
    for (key, value) in &object.fields {
        match (key.as_str(), value.kind.as_ref()?) {
            ("key", Kind::StringValue(text)) => plain.key.clone_from(text),
            ("operator", Kind::StringValue(text)) => plain.operator.clone_from(text),
            ("value", Kind::StringValue(text)) => plain.value.clone_from(text),
            ("effect", Kind::StringValue(text)) => plain.effect.clone_from(text),
            ("tolerationSeconds", Kind::NumberValue(seconds)) => {
                plain.toleration_seconds = Some(seconds.to_string().parse().ok()?)
            }
            _ => return None,
        }
    }
    (!object.fields.is_empty()).then_some(plain)
}

/// A test of a pod's or a namespace's label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Match<'a> {
    /// It has one of these values.
    In(&'a [&'a str]),
    /// It is absent, or has none of these values.
    NotIn(&'a [&'a str]),
    /// It is present.
    Exists,
    /// It is absent.
    DoesNotExist,
}

/// A test of a node's label.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum NodeMatch<'a> {
    /// It has one of these values.
    In(&'a [&'a str]),
    /// It is absent, or has none of these values.
    NotIn(&'a [&'a str]),
    /// It is present.
    Exists,
    /// It is absent.
    DoesNotExist,
    /// It is a number above this one.
    Gt(u64),
    /// It is a number below this one.
    Lt(u64),
}

impl<'a> From<Match<'a>> for NodeMatch<'a> {
    fn from(test: Match<'a>) -> Self {
        match test {
            Match::In(values) => Self::In(values),
            Match::NotIn(values) => Self::NotIn(values),
            Match::Exists => Self::Exists,
            Match::DoesNotExist => Self::DoesNotExist,
        }
    }
}

fn requirement(key: impl Into<String>, test: NodeMatch) -> SelectorRequirement {
    let owned = |values: &[&str]| values.iter().map(ToString::to_string).collect();
    let (operator, values) = match test {
        NodeMatch::In(values) => ("In", owned(values)),
        NodeMatch::NotIn(values) => ("NotIn", owned(values)),
        NodeMatch::Exists => ("Exists", Vec::new()),
        NodeMatch::DoesNotExist => ("DoesNotExist", Vec::new()),
        NodeMatch::Gt(number) => ("Gt", vec![number.to_string()]),
        NodeMatch::Lt(number) => ("Lt", vec![number.to_string()]),
    };
    SelectorRequirement { key: key.into(), operator: operator.to_owned(), values }
}

/// The nodes that pass all of some tests.
#[derive(Clone, Debug, Default, PartialEq)]
#[must_use]
pub struct NodeTerm(pub(super) proto::NodeAffinityTerm);

impl NodeTerm {
    /// A required term with no tests yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Tests a label.
    pub fn label(mut self, key: impl Into<String>, test: NodeMatch) -> Self {
        self.0.match_expressions.push(requirement(key, test));
        self
    }

    /// Only the node with this name.
    pub fn node(mut self, name: &str) -> Self {
        self.0.match_fields.push(requirement("metadata.name", NodeMatch::In(&[name])));
        self
    }

    /// Not the node with this name.
    pub fn not_node(mut self, name: &str) -> Self {
        self.0.match_fields.push(requirement("metadata.name", NodeMatch::NotIn(&[name])));
        self
    }

    /// Makes the term a preference, with a weight from 1 to 100.
    pub fn weight(mut self, weight: u8) -> Self {
        self.0.weight = Some(weight.into());
        self
    }
}

/// The pods that pass all of some tests, and the domain to share with them or to avoid.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct PodTerm(pub(super) proto::PodAffinityTerm);

impl PodTerm {
    /// A required term. A node's value for `topology_key`, such as `kubernetes.io/hostname`, is its domain.
    pub fn new(topology_key: impl Into<String>) -> Self {
        Self(proto::PodAffinityTerm { topology_key: topology_key.into(), ..Default::default() })
    }

    /// Tests a label of the other pods.
    pub fn label(mut self, key: impl Into<String>, test: Match) -> Self {
        self.0.match_pod_expressions.push(requirement(key, test.into()));
        self
    }

    /// Looks in this namespace. With none, the term looks in the pod's own.
    pub fn namespace(mut self, name: impl Into<String>) -> Self {
        self.0.namespaces.push(name.into());
        self
    }

    /// Also looks in the namespaces that pass all such tests.
    pub fn namespace_label(mut self, key: impl Into<String>, test: Match) -> Self {
        self.0.match_namespace_expressions.push(requirement(key, test.into()));
        self
    }

    /// Makes the term a preference, with a weight from 1 to 100.
    pub fn weight(mut self, weight: u8) -> Self {
        self.0.weight = Some(weight.into());
        self
    }
}
