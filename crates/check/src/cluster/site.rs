//! What a cluster says of the site, whatever the pipeline.

use kfpod_pipeline::{Pipeline, Release, Site};

use super::words;
use crate::Finding;
use crate::answer::{Answer, Store, Unread};

/// The site as a cluster has it. `kfpod-cluster` reads it.
#[derive(Clone, Debug, Default)]
pub struct ClusterSite {
    /// What could be read. It has no policy, and at most one release.
    pub site: Site,
    /// Each Deployment that may be the namespace's API server, as `namespace/name`, with its image.
    /// The settings were read only if there is exactly one.
    pub servers: Vec<(String, String)>,
    /// The secret of the object store, if it was looked for and the store needs one.
    pub store: Option<Store>,
    /// What the user may not read.
    pub unread: Vec<Unread>,
}

impl ClusterSite {
    /// The stated site, with the cluster's value wherever it has none.
    pub fn fill(&self, mut stated: Site) -> Site {
        let found = self.site.clone();
        if stated.backends.is_empty() {
            stated.backends = found.backends;
        }
        if stated.limit_ranges.is_empty() {
            stated.limit_ranges = found.limit_ranges;
        }
        stated.service_account = stated.service_account.or(found.service_account);
        let (own, defaults) = (&mut stated.defaults, found.defaults);
        own.run_as_user = own.run_as_user.or(defaults.run_as_user);
        own.run_as_group = own.run_as_group.or(defaults.run_as_group);
        own.run_as_non_root = own.run_as_non_root.or(defaults.run_as_non_root);
        own.host_users = own.host_users.or(defaults.host_users);
        let (own, workspace) = (&mut stated.workspace, found.workspace);
        own.access_modes = own.access_modes.take().or(workspace.access_modes);
        own.storage_class = own.storage_class.take().or(workspace.storage_class);
        stated
    }

    /// A sentence that says why the release is not known, unless a missing permission is the reason.
    pub fn why_no_release(&self) -> Option<String> {
        match &self.servers[..] {
            _ if !self.site.backends.is_empty() || self.unread.contains(&Unread::ApiServer) => None,
            [] => Some(
                "the cluster has no Deployment ml-pipeline, and the namespace has no ds-pipeline-*"
                    .to_owned(),
            ),
            [(name, image)] => Some(format!(
                "nothing names the release of KFP in the Deployment {name}, whose image is {image}"
            )),
            several => {
                let names: Vec<&str> = several.iter().map(|(name, _)| name.as_str()).collect();
                Some(format!("the cluster has several API servers of KFP: {}", names.join(", ")))
            }
        }
    }

    /// What it means for a pipeline that is checked for these releases.
    pub fn findings(&self, pipeline: &Pipeline, stated: &[Release]) -> Vec<Finding> {
        let is_stated = |found: &Release| {
            stated.iter().any(|own| own.upstream().known() == found.upstream().known())
        };
        let other = self.site.backend().filter(|found| !is_stated(found));
        let has_own_root = !pipeline.default_root().is_empty();
        let answers = other
            .map(|found| Answer::OtherRelease { stated, found })
            .into_iter()
            .chain(self.store.iter().filter(|_| !has_own_root).map(Answer::Store))
            .chain(self.unread.iter().map(Answer::Unread));
        let namespace = self.site.namespace.as_deref().unwrap_or_default();
        answers.filter_map(|answer| words::finding(&answer, namespace, pipeline)).collect()
    }
}
