//! Lists a cluster's objects, page by page.

use std::collections::BTreeMap;

use kfpod_driver::k8s_openapi::api::core::v1::{Node, NodeSpec, NodeStatus, Pod, Taint};
use kfpod_driver::k8s_openapi::apimachinery::pkg::api::resource::Quantity;
use kfpod_driver::k8s_openapi::apimachinery::pkg::apis::meta::v1::{ListMeta, ObjectMeta};
use kube::Resource;
use kube::api::ListParams;
use kube::core::Request;
use serde::Deserialize;
use serde::de::DeserializeOwned;

use super::{Cluster, ClusterError, PAGE, is_status, permitted};
use crate::place::{MaybeOccupant, Occupants, with_version};

impl Cluster {
    /// Every node, with only what [`read_nodes`](crate::read_nodes) keeps of a file. `progress` gets the count so far.
    pub async fn nodes(
        &self,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<Vec<Node>, ClusterError> {
        let add = |nodes: &mut Vec<Node>, page: Vec<ListedNode>| {
            nodes.extend(page.into_iter().map(ListedNode::into_node));
            progress(nodes.len());
        };
        let nodes = self.list(Node::url_path(&(), None), ListParams::default(), add).await;
        nodes.map_err(|error| ClusterError::new("list the nodes", &error))
    }

    /// The pods on its nodes, in every namespace. `progress` gets the count so far.
    pub async fn occupants(
        &self,
        progress: &(dyn Fn(usize) + Sync),
    ) -> Result<Occupants, ClusterError> {
        let params = ListParams::default().fields("status.phase!=Succeeded,status.phase!=Failed");
        let add = |(occupants, count): &mut (Occupants, usize), page: Vec<MaybeOccupant>| {
            *count += page.len();
            occupants.extend(page);
            progress(*count);
        };
        match self.list(Pod::url_path(&(), None), params, add).await {
            Ok((occupants, _)) => Ok(occupants),
            Err(error) => Err(ClusterError::new("list the pods of all namespaces", &error)),
        }
    }

    /// The objects of a namespace, or of all. `None` if the user may not list them.
    pub(super) async fn all<K: Resource<DynamicType = ()> + DeserializeOwned>(
        &self,
        namespace: Option<&str>,
        params: ListParams,
    ) -> Result<Option<Vec<K>>, ClusterError> {
        let add = |all: &mut Vec<K>, page: Vec<K>| all.extend(page);
        let answer = match self.list(K::url_path(&(), namespace), params, add).await {
            Err(error) if is_status(&error, 404) => Ok(Vec::new()),
            answer => answer,
        };
        permitted(answer, format_args!("list the {}", K::plural(&())))
    }

    /// When the token for a page has expired, it starts again, and the second time without pages.
    pub(super) async fn list<T: DeserializeOwned, All: Default>(
        &self,
        path: String,
        params: ListParams,
        add: impl Fn(&mut All, Vec<T>),
    ) -> kube::Result<All> {
        let _turn = self.requests.acquire().await;
        let (mut params, mut all, mut restarts) = (params.limit(PAGE), All::default(), 0);
        loop {
            let request = Request::new(&path).list(&params).map_err(kube::Error::BuildRequest)?;
            let page: Page<T> = match self.client.request(request).await {
                Err(error) if is_status(&error, 410) && restarts < 2 => {
                    (all, params.continue_token, restarts) = (All::default(), None, restarts + 1);
                    params.limit.take_if(|_| restarts == 2);
                    continue;
                }
                answer => answer?,
            };
            add(&mut all, page.items.unwrap_or_default());
            params.continue_token = page.metadata.continue_.filter(|token| !token.is_empty());
            if params.continue_token.is_none() {
                return Ok(all);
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
