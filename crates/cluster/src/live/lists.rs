//! Lists a cluster's nodes and pods.

use std::collections::BTreeMap;

use kfpod_driver::k8s_openapi::api::core::v1::{Node, NodeSpec, NodeStatus, Pod, Taint};
use kfpod_driver::k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kfpod_driver::k8s_openapi::apimachinery::pkg::apis::meta::v1::{ListMeta, ObjectMeta};
use kube::Resource;
use kube::api::ListParams;
use kube::core::Request;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Cluster, ClusterError, PAGE};
use crate::place::{MaybeOccupant, Occupants, with_version};

impl Cluster {
    /// Every node, with only what [`read_nodes`](crate::read_nodes) keeps of a file. `progress` gets the count so far.
    pub async fn nodes(
        &self,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<Vec<Node>, ClusterError> {
        let mut nodes = Vec::new();
        let add = |page: Vec<ListedNode>| {
            nodes.extend(page.into_iter().map(ListedNode::into_node));
            progress(nodes.len());
        };
        self.list("nodes", Node::url_path(&(), None), ListParams::default(), add).await?;
        Ok(nodes)
    }

    /// The pods on its nodes, in every namespace. `progress` gets the count so far.
    pub async fn occupants(
        &self,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<Occupants, ClusterError> {
        let (mut occupants, mut count) = (Occupants::default(), 0);
        let params = ListParams::default().fields("status.phase!=Succeeded,status.phase!=Failed");
        let add = |page: Vec<MaybeOccupant>| {
            count += page.len();
            occupants.extend(page);
            progress(count);
        };
        self.list("pods of all namespaces", Pod::url_path(&(), None), params, add).await?;
        Ok(occupants)
    }

    async fn list<T: DeserializeOwned>(
        &self,
        what: &str,
        path: String,
        params: ListParams,
        mut take: impl FnMut(Vec<T>),
    ) -> Result<(), ClusterError> {
        let failed = |error| ClusterError::new(format_args!("list the {what}"), &error);
        let mut params = params.limit(PAGE);
        loop {
            let request = Request::new(&path)
                .list(&params)
                .map_err(kube::Error::BuildRequest)
                .map_err(failed)?;
            let page: Page<T> = self.client.request(request).await.map_err(failed)?;
            take(page.items.unwrap_or_default());
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(());
            }
        }
    }
}

#[derive(Deserialize)]
struct Page<T> {
    metadata: ListMeta,
    items: Option<Vec<T>>,
}

#[derive(Default, Deserialize)]
#[serde(default)]
struct ListedNode {
    metadata: Metadata,
    spec: Spec,
    status: Status,
}

#[derive(Default, Deserialize)]
struct Metadata {
    name: Option<String>,
    labels: Option<BTreeMap<String, String>>,
}

#[derive(Default, Deserialize)]
struct Spec {
    taints: Option<Vec<Taint>>,
    unschedulable: Option<bool>,
}

#[derive(Default, Deserialize)]
#[serde(rename_all = "camelCase")]
struct Status {
    allocatable: Option<BTreeMap<String, Quantity>>,
    node_info: Option<NodeInfo>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct NodeInfo {
    kubelet_version: Option<String>,
}

impl ListedNode {
    fn into_node(self) -> Node {
        let (Metadata { name, labels }, Spec { taints, unschedulable }) =
            (self.metadata, self.spec);
        Node {
            metadata: ObjectMeta { name, labels, ..Default::default() },
            spec: Some(NodeSpec { taints, unschedulable, ..Default::default() }),
            status: Some(NodeStatus {
                allocatable: self.status.allocatable,
                node_info: self
                    .status
                    .node_info
                    .and_then(|info| info.kubelet_version)
                    .as_deref()
                    .map(with_version),
                ..Default::default()
            }),
        }
    }
}
