//! Reads the site from a cluster: KFP's API server, and the namespace's LimitRanges.

use std::collections::BTreeMap;

use kfpod_check::{ClusterSite, Unread};
use kfpod_driver::k8s_openapi::api::apps::v1::Deployment;
use kfpod_driver::k8s_openapi::api::core::v1::{ConfigMap, LimitRange};
use kfpod_driver::k8s_openapi::apimachinery::pkg::apis::meta::v1::ObjectMeta;
use kfpod_stock::pod::NAMESPACE;
use kube::Api;
use kube::api::ListParams;

use super::api_server::{ApiServer, Data, KUBEFLOW_NAME};
use super::{Cluster, ClusterError, is_status, permitted};

impl Cluster {
    /// The release, the operator's settings and the LimitRanges, as far as the user may read them.
    pub async fn site(&self) -> Result<ClusterSite, ClusterError> {
        self.namespace_labels().await?;
        let mut found = ClusterSite::default();
        match self.api_servers().await? {
            None => found.unread.push(Unread::ApiServer),
            Some(servers) => {
                found.servers = servers.iter().map(ApiServer::name_and_image).collect();
                if let [server] = &servers[..] {
                    let mut maps = BTreeMap::new();
                    for name in server.config_maps() {
                        match self.config_map(&server.namespace, name).await? {
                            Some(data) => _ = maps.insert(name, data),
                            None => found
                                .unread
                                .push(Unread::Settings(format!("{}/{name}", server.namespace))),
                        }
                    }
                    found.site = server.site(&maps);
                }
            }
        }
        found.site.namespace = Some(self.namespace.clone());
        let ranges = self.all(Some(&self.namespace), ListParams::default()).await?;
        found.unread.extend(ranges.is_none().then_some(Unread::LimitRanges));
        // The rest of the metadata changes with each edit, and can name people.
        let plain = |LimitRange { metadata, spec }| LimitRange {
            metadata: ObjectMeta { name: metadata.name, ..Default::default() },
            spec,
        };
        found.site.limit_ranges = ranges.into_iter().flatten().map(plain).collect();
        Ok(found)
    }

    /// Those of the namespace, or else Kubeflow's, or else those of any namespace. `None` if there is
    /// none where the user may look, and there is a place where they may not.
    async fn api_servers(&self) -> Result<Option<Vec<ApiServer>>, ClusterError> {
        let servers =
            |all: Vec<Deployment>| Vec::from_iter(all.into_iter().filter_map(ApiServer::of));
        let own = self.all(Some(&self.namespace), ListParams::default()).await?.map(servers);
        if own.as_ref().is_some_and(|own| !own.is_empty()) {
            return Ok(own);
        }
        for namespace in [&self.namespace, NAMESPACE] {
            let api = Api::<Deployment>::namespaced(self.client.clone(), namespace);
            let answer = permitted(if_found(api.get(KUBEFLOW_NAME).await), "get KFP's API server")?;
            if let Some(server) = answer.flatten().and_then(ApiServer::of) {
                return Ok(Some(vec![server]));
            }
        }
        let named = ListParams::default().fields(&format!("metadata.name={KUBEFLOW_NAME}"));
        Ok(self.all(None, named).await?.map(servers))
    }

    /// Its data, which is empty if it does not exist. `None` if the user may not read it.
    pub(super) async fn config_map(
        &self,
        namespace: &str,
        name: &str,
    ) -> Result<Option<Data>, ClusterError> {
        let answer = Api::<ConfigMap>::namespaced(self.client.clone(), namespace).get(name).await;
        let map =
            permitted(if_found(answer), format_args!("get the config map {namespace}/{name}"))?;
        Ok(map.map(|map| map.and_then(|map| map.data).unwrap_or_default()))
    }
}

fn if_found<T>(answer: kube::Result<T>) -> kube::Result<Option<T>> {
    match answer {
        Err(error) if is_status(&error, 404) => Ok(None),
        answer => answer.map(Some),
    }
}
