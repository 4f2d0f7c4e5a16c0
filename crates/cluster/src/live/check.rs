//! Dry runs and look-ups.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::TryFutureExt;
use futures_util::future::try_join_all;
use kfpod_check::{ClusterAnswers, ClusterQuestions, Finding, Lookup};
use kfpod_driver::k8s_openapi::api::core::v1::{
    ConfigMap, Namespace, PersistentVolumeClaim, Secret,
};
use kfpod_driver::k8s_openapi::api::storage::v1::StorageClass;
use kfpod_pipeline::{ObjectKind as Kind, Pipeline};
use kube::api::{ApiResource, DynamicObject, GroupVersionKind, PostParams};
use kube::core::NamespaceResourceScope;
use kube::{Api, Resource};
use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Cluster, ClusterError, is_status, permitted};

impl Cluster {
    /// The namespace in which it tries pods and looks for objects.
    pub fn namespace(&self) -> &str {
        &self.namespace
    }

    /// Sends each distinct pod and claim as a dry run, and looks up the objects that the tasks need. `progress`
    /// gets the number of answers so far, and of questions.
    pub async fn answer(
        &self,
        pipeline: &Pipeline,
        questions: &ClusterQuestions<'_>,
        progress: &(dyn Fn(usize, usize) + Sync),
    ) -> Result<Vec<Finding>, ClusterError> {
        let labels = self.namespace_labels().await?;
        let objects = questions.objects();
        let all = questions.pods().count() + questions.claims().count() + objects.len();
        let answered = AtomicUsize::new(0);
        let count = || progress(answered.fetch_add(1, Ordering::Relaxed) + 1, all);
        let pods = questions.pods().map(|pod| self.dry_run(pod, "pod").inspect_ok(|_| count()));
        let claims =
            questions.claims().map(|claim| self.dry_run(claim, "claim").inspect_ok(|_| count()));
        let (pods, claims) = (try_join_all(pods), try_join_all(claims));
        let lookups = try_join_all(
            objects.iter().map(|&(kind, name)| self.look_up(kind, name).inspect_ok(|_| count())),
        );
        let quotas = self.all(Some(&self.namespace), Default::default());
        let (refusals, claim_refusals, lookups, quotas) =
            tokio::try_join!(pods, claims, lookups, quotas)?;
        let namespace = self.namespace.clone();
        let answers =
            ClusterAnswers { namespace, labels, quotas, refusals, claim_refusals, lookups };
        Ok(questions.findings(pipeline, &answers))
    }

    /// `None` if the user may not read them. In a namespace that does not exist, every object would be reported as missing.
    pub(super) async fn namespace_labels(
        &self,
    ) -> Result<Option<BTreeMap<String, String>>, ClusterError> {
        let _turn = self.requests.acquire().await;
        let answer = Api::<Namespace>::all(self.client.clone()).get_metadata(&self.namespace).await;
        let namespace = permitted(answer, format_args!("use the namespace {}", self.namespace))?;
        Ok(namespace.map(|namespace| namespace.metadata.labels.unwrap_or_default()))
    }

    /// The API server's reason, if it refuses the object.
    async fn dry_run<K>(&self, object: &K, kind: &str) -> Result<Option<String>, ClusterError>
    where
        K: Resource<DynamicType = (), Scope = NamespaceResourceScope>,
        K: Clone + Debug + Serialize + DeserializeOwned,
    {
        let _turn = self.requests.acquire().await;
        let api = Api::<K>::namespaced(self.client.clone(), &self.namespace);
        match api.create(&PostParams { dry_run: true, ..Default::default() }, object).await {
            Ok(_) => Ok(None),
            Err(kube::Error::Api(status)) if matches!(status.code, 400 | 403 | 413 | 422) => {
                // The name is made up, and would only keep equal reasons apart.
                let reason = status
                    .message
                    .split_once(" is forbidden: ")
                    .or_else(|| status.message.split_once(" is invalid: "));
                Ok(Some(reason.map_or(status.message.as_str(), |(_, reason)| reason).to_owned()))
            }
            Err(error) => Err(ClusterError::new(
                format_args!("try a {kind} in the namespace {}", self.namespace),
                &error,
            )),
        }
    }

    pub(super) async fn look_up(&self, kind: Kind, name: &str) -> Result<Lookup, ClusterError> {
        let _turn = self.requests.acquire().await;
        let (client, namespace) = (self.client.clone(), self.namespace.as_str());
        let keys = match kind {
            Kind::Secret => Api::<Secret>::namespaced(client, namespace)
                .get(name)
                .await
                .map(|secret| secret.data.into_iter().flat_map(BTreeMap::into_keys).collect()),
            // A variable cannot come from a config map's binary data.
            Kind::ConfigMap => Api::<ConfigMap>::namespaced(client, namespace)
                .get(name)
                .await
                .map(|map| map.data.into_iter().flat_map(BTreeMap::into_keys).collect()),
            Kind::Claim => Api::<PersistentVolumeClaim>::namespaced(client, namespace)
                .get_metadata(name)
                .await
                .map(|_| BTreeSet::new()),
            Kind::StorageClass => {
                Api::<StorageClass>::all(client).get_metadata(name).await.map(|_| BTreeSet::new())
            }
            Kind::ClaimTemplate => self.claim_template(name).await.map(|()| BTreeSet::new()),
            _ => return Err(ClusterError(format!("cannot look up a {kind}"))),
        };
        match keys {
            Ok(keys) => Ok(Lookup::Found(keys)),
            Err(error) if is_status(&error, 404) => Ok(Lookup::Missing),
            Err(error) if is_status(&error, 403) => Ok(Lookup::Forbidden),
            Err(error) => Err(ClusterError::new(format_args!("look up the {kind} {name}"), &error)),
        }
    }

    /// Clusters before 1.34 serve these only in a beta version.
    async fn claim_template(&self, name: &str) -> kube::Result<()> {
        let mut answer = Ok(());
        for version in ["v1", "v1beta2", "v1beta1"] {
            let resource = ApiResource::from_gvk(&GroupVersionKind::gvk(
                "resource.k8s.io",
                version,
                "ResourceClaimTemplate",
            ));
            answer = Api::<DynamicObject>::namespaced_with(
                self.client.clone(),
                &self.namespace,
                &resource,
            )
            .get_metadata(name)
            .await
            .map(drop);
            if !answer.as_ref().is_err_and(|error| is_status(error, 404)) {
                break;
            }
        }
        answer
    }
}
