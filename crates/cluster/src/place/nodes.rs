//! Nodes from a file.

use std::collections::{BTreeMap, HashSet};

use kfpod_driver::k8s_openapi::api::core::v1::{Node, NodeSpec, NodeStatus, Taint};
use kfpod_driver::k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kfpod_driver::k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kfpod_driver::validate;
use kfpod_types::Fault;
use kfpod_types::document::Node as Tree;

/// Reads what `kubectl get nodes -o json` or `-o yaml` prints, or a stream of Nodes.
///
/// It keeps only what scheduling needs. A label's value stays as it was typed: `rack: 012` is `"012"`.
pub fn read_nodes(documents: &[Tree]) -> Result<Vec<Node>, Fault> {
    let (mut nodes, mut names) = (Vec::new(), HashSet::new());
    for document in documents {
        for item in document
            .get("items")
            .unwrap_or(document)
            .as_list()
            .unwrap_or(std::slice::from_ref(document))
        {
            let node = read_node(item)?;
            if !names.insert(node.metadata.name.clone()) {
                return Err(fault(
                    item,
                    format!("a second node is named {:?}", node.metadata.name.unwrap_or_default()),
                ));
            }
            nodes.push(node);
        }
    }
    if nodes.is_empty() {
        return Err(Fault::new("holds no node; write it with kubectl get nodes -o yaml"));
    }
    Ok(nodes)
}

fn fault(at: &Tree, message: impl Into<String>) -> Fault {
    Fault::new(message).at(at.span())
}

fn find<'a>(tree: &'a Tree, path: &[&str]) -> Option<&'a Tree> {
    path.iter().try_fold(tree, |tree, key| tree.get(key)).filter(|found| !found.is_null())
}

fn text(tree: &Tree, path: &[&str]) -> Option<String> {
    find(tree, path)?.as_text().map(str::to_owned)
}

fn read_node(tree: &Tree) -> Result<Node, Fault> {
    let name = text(tree, &["metadata", "name"])
        .filter(|_| text(tree, &["kind"]).is_none_or(|kind| kind == "Node"));
    let name = name.ok_or_else(|| {
        fault(tree, "expected a Node with a name, as kubectl get nodes -o yaml prints them")
    })?;
    let labels =
        find(tree, &["metadata", "labels"]).map(|labels| map(labels, |_| Ok(()))).transpose()?;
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
            ..Default::default()
        }),
    })
}

fn read_taint(tree: &Tree) -> Result<Taint, Fault> {
    let effect = text(tree, &["effect"]).filter(|effect| {
        ["NoSchedule", "PreferNoSchedule", "NoExecute"].contains(&effect.as_str())
    });
    let (key, effect) = text(tree, &["key"]).zip(effect).ok_or_else(|| {
        fault(tree, "a taint needs a key, and the effect NoSchedule, PreferNoSchedule or NoExecute")
    })?;
    Ok(Taint { key, effect, value: text(tree, &["value"]), ..Default::default() })
}

fn map(
    tree: &Tree,
    rule: fn(&str) -> Result<(), validate::Violation>,
) -> Result<BTreeMap<String, String>, Fault> {
    let entry = |(key, value): (&str, &Tree)| {
        let text = value
            .as_text()
            .or(value.is_null().then_some(""))
            .ok_or_else(|| fault(value, "expected a single value"))?;
        rule(text)
            .map(|()| (key.to_owned(), text.to_owned()))
            .map_err(|violation| fault(value, violation.to_string()))
    };
    tree.entries().ok_or_else(|| fault(tree, "expected a map"))?.map(entry).collect()
}
