//! Nodes from a file.

use std::collections::{BTreeMap, HashSet};

use kfpod_document::{Fault, Node as Tree, Text, objects};
use kfpod_driver::k8s_openapi::api::core::v1::{Node, NodeSpec, NodeStatus, NodeSystemInfo, Taint};
use kfpod_driver::k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kfpod_driver::k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kfpod_k8s::validate;

type Rule = fn(&str) -> Result<(), validate::Violation>;

/// Reads what `kubectl get nodes -o json` or `-o yaml` prints, or a stream of Nodes.
///
/// It keeps only what scheduling needs. A label's value stays as it was written: `rack: 012` is `"012"`.
pub fn read_nodes(text: &Text) -> Result<Vec<Node>, Fault> {
    let (mut nodes, mut names) = (Vec::new(), HashSet::new());
    for item in objects(&text.documents_without(is_unused)?) {
        let node = read_node(item)?;
        if !names.insert(node.metadata.name.clone()) {
            return Err(fault(
                item,
                format!("a second node is named {:?}", node.metadata.name.unwrap_or_default()),
            ));
        }
        nodes.push(node);
    }
    if nodes.is_empty() {
        return Err(Fault::new("holds no node; write it with kubectl get nodes -o yaml"));
    }
    Ok(nodes)
}

/// Images, conditions, annotations and managed fields are nine tenths of a real node.
fn is_unused(above: &str, key: &str) -> bool {
    match above {
        "metadata" => !matches!(key, "name" | "labels"),
        "spec" => !matches!(key, "taints" | "unschedulable"),
        "status" => !matches!(key, "allocatable" | "capacity" | "nodeInfo"),
        "nodeInfo" => key != "kubeletVersion",
        _ => false,
    }
}

fn fault(at: &Tree, message: impl Into<String>) -> Fault {
    Fault::new(message).at(at.span())
}

fn find<'a>(tree: &'a Tree, path: &[&str]) -> Option<&'a Tree> {
    path.iter().try_fold(tree, |tree, key| tree.get(key)).filter(|found| !found.is_null())
}

fn scalar(tree: &Tree, rule: Rule) -> Result<String, Fault> {
    let text = tree
        .as_text()
        .or(tree.is_null().then_some(""))
        .ok_or_else(|| fault(tree, "expected a single value"))?;
    rule(text).map(|()| text.to_owned()).map_err(|violation| fault(tree, violation.to_string()))
}

fn text(tree: &Tree, path: &[&str], rule: Rule) -> Result<Option<String>, Fault> {
    find(tree, path).map(|found| scalar(found, rule)).transpose()
}

fn entries(tree: &Tree) -> Result<impl Iterator<Item = (&str, &Tree)>, Fault> {
    tree.entries().ok_or_else(|| fault(tree, "expected a map"))
}

/// Unknown keys are skipped, as a real node has many. One that is a misspelled or misplaced field of
/// `fields` is refused, since skipping it would change where pods fit.
pub(super) fn refuse_misspelled_keys(tree: &Tree, fields: &[&str]) -> Result<(), Fault> {
    refuse_in(tree, "", fields)?;
    let mut parts = ["metadata", "spec", "status"]
        .into_iter()
        .filter_map(|part| Some((find(tree, &[part])?, format!("{part}."))));
    parts.try_for_each(|(tree, parent)| refuse_in(tree, &parent, fields))
}

fn refuse_in(tree: &Tree, parent: &str, fields: &[&str]) -> Result<(), Fault> {
    for (key, value) in entries(tree)? {
        let is_similar = |field: &&&str| {
            let name = field.rsplit('.').next().unwrap_or(field);
            name.to_lowercase().trim_end_matches('s')
                == key.trim().to_lowercase().replace('_', "").trim_end_matches('s')
        };
        let written = format!("{parent}{key}");
        if let Some(field) = fields.iter().find(is_similar).filter(|field| **field != written) {
            return Err(fault(value, format!("{written:?} is not read; write {field}")));
        }
    }
    Ok(())
}

fn read_node(tree: &Tree) -> Result<Node, Fault> {
    const FIELDS: &[&str] =
        &["spec", "metadata.labels", "spec.taints", "spec.unschedulable", "status.allocatable"];
    let is_node = find(tree, &["kind"]).is_none_or(|kind| kind.as_text() == Some("Node"));
    let name = find(tree, &["metadata", "name"]).filter(|_| is_node).ok_or_else(|| {
        fault(tree, "expected a Node with a name, as kubectl get nodes -o yaml prints them")
    })?;
    let name = scalar(name, validate::object_name)?;
    refuse_misspelled_keys(tree, FIELDS)?;
    let labels = find(tree, &["metadata", "labels"])
        .map(|labels| map(labels, validate::label_value))
        .transpose()?;
    // The API server fills in a missing allocatable from the capacity.
    let amounts =
        find(tree, &["status", "allocatable"]).or_else(|| find(tree, &["status", "capacity"]));
    let amounts = amounts
        .ok_or_else(|| fault(tree, format!("the node {name:?} has no status.allocatable")))?;
    let amounts = map(amounts, |amount| amount.parse::<validate::Quantity>().map(drop))?;

    let taints = find(tree, &["spec", "taints"])
        .map(|taints| taints.as_list().ok_or_else(|| fault(taints, "expected a list of taints")));
    let taints =
        taints.transpose()?.unwrap_or_default().iter().map(read_taint).collect::<Result<_, _>>()?;
    let flag = |flag: &Tree| {
        flag.to_json()
            .as_bool()
            .or_else(|| flag.as_text()?.parse().ok())
            .ok_or_else(|| fault(flag, "expected true or false"))
    };
    let unschedulable = find(tree, &["spec", "unschedulable"]).map(flag).transpose()?;
    Ok(Node {
        metadata: ObjectMeta { name: Some(name), labels, ..Default::default() },
        spec: Some(NodeSpec { taints: Some(taints), unschedulable, ..Default::default() }),
        status: Some(NodeStatus {
            allocatable: Some(
                amounts.into_iter().map(|(name, amount)| (name, Quantity(amount))).collect(),
            ),
            node_info: find(tree, &["status", "nodeInfo", "kubeletVersion"])
                .and_then(Tree::as_text)
                .map(with_version),
            ..Default::default()
        }),
    })
}

pub(crate) fn with_version(kubelet: &str) -> NodeSystemInfo {
    NodeSystemInfo { kubelet_version: kubelet.to_owned(), ..Default::default() }
}

fn read_taint(tree: &Tree) -> Result<Taint, Fault> {
    refuse_in(tree, "", &["key", "value", "effect"])?;
    let effect = find(tree, &["effect"])
        .and_then(Tree::as_text)
        .filter(|effect| ["NoSchedule", "PreferNoSchedule", "NoExecute"].contains(effect));
    let (key, effect) =
        text(tree, &["key"], validate::label_key)?.zip(effect).ok_or_else(|| {
            fault(
                tree,
                "a taint needs a key, and the effect NoSchedule, PreferNoSchedule or NoExecute",
            )
        })?;
    let value = text(tree, &["value"], validate::label_value)?;
    Ok(Taint { key, effect: effect.to_owned(), value, ..Default::default() })
}

/// Labels or resources, whose keys follow one rule.
fn map(tree: &Tree, rule: Rule) -> Result<BTreeMap<String, String>, Fault> {
    let entry = |(key, value): (&str, &Tree)| {
        validate::label_key(key).map_err(|violation| fault(value, violation.to_string()))?;
        Ok((key.to_owned(), scalar(value, rule)?))
    };
    entries(tree)?.map(entry).collect()
}
