//! Looks for the secret with which KFP's launcher reaches its object store.

use kfpod_check::{ClusterSite, Lookup, Store, Unread};
use kfpod_document::Text;
use kfpod_pipeline::ObjectKind;
use kfpod_stock::pod::{LAUNCHER, STORE_SECRET};
use serde_json::Value;

use super::api_server::{Data, KUBEFLOW_NAME};
use super::{Cluster, ClusterError};

impl Cluster {
    /// Adds the object store to what [`Self::site`] has read. A cluster without KFP has none.
    pub async fn add_store(&self, found: &mut ClusterSite) -> Result<(), ClusterError> {
        let is_unread = found.unread.contains(&Unread::ApiServer);
        let is_kubeflow = found.servers.iter().any(|(name, _)| name.ends_with(KUBEFLOW_NAME));
        let Some(settings) = self.config_map(&self.namespace, LAUNCHER).await? else {
            // One missing permission is enough to say that KFP's own settings are not known.
            found.unread.extend((!is_unread).then_some(Unread::Store));
            return Ok(());
        };
        if let Some((secret, keys)) =
            secret_of(&settings).filter(|_| is_kubeflow || !settings.is_empty())
        {
            let lookup = self.look_up(ObjectKind::Secret, &secret).await?;
            found.unread.extend((lookup == Lookup::Forbidden).then_some(Unread::Store));
            found.store = Some(Store { secret, keys, lookup });
        }
        Ok(())
    }
}

/// The secret and its keys for the default root, from the launcher's config map. `None` if the
/// credentials come from the pod's environment, or depend on the bucket.
fn secret_of(settings: &Data) -> Option<(String, Vec<String>)> {
    let root = settings.get("defaultPipelineRoot").filter(|root| !root.is_empty());
    let scheme = root.map_or(Some("minio"), |root| Some(root.split_once("://")?.0))?;
    let text =
        Text::decode(settings.get("providers").map_or("", String::as_str).as_bytes()).ok()?;
    let providers = text.documents().ok()?.first().map(|all| all.to_json()).unwrap_or_default();
    let provider = &providers[scheme];
    if provider.is_null() {
        let keys = ["accesskey", "secretkey"].map(str::to_owned).into();
        return (scheme == "minio").then(|| (STORE_SECRET.to_owned(), keys));
    }
    let credentials = &provider["default"]["credentials"];
    let has_overrides = ["overrides", "Overrides"]
        .iter()
        .any(|key| provider[key].as_array().is_some_and(|all| !all.is_empty()));
    if has_overrides || credentials["fromEnv"] == Value::Bool(true) {
        return None;
    }
    let field = |name: &str| Some(credentials["secretRef"][name].as_str()?.to_owned());
    let keys = ["accessKeyKey", "secretKeyKey", "tokenKey"].into_iter().filter_map(field);
    Some((field("secretName")?, keys.collect()))
}
