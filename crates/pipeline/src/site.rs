//! Where a pipeline runs.

use kfpod_driver::Options;
use kfpod_driver::k8s_openapi::api::core::v1::LimitRange;
use kfpod_policy::SitePolicy;
use kfpod_stock::{Feature, Release};

/// An installation of KFP, and the namespace of a run in it. The default knows nothing of either.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Site {
    /// The stated releases. A run has the pods of the first, and without one they are as their author
    /// meant them.
    pub backends: Vec<Release>,
    /// The namespace of the run.
    pub namespace: Option<String>,
    /// The site policy. What breaks its conditions is among each pod's problems.
    pub policy: Option<SitePolicy>,
    /// The operator's defaults. A release takes only those that it knows.
    pub defaults: Options,
    /// The API server's default for the claim of a workspace.
    pub workspace: WorkspaceDefaults,
    /// The run's service account.
    pub service_account: Option<String>,
    /// The namespace's LimitRanges.
    pub limit_ranges: Vec<LimitRange>,
}

/// What a workspace's claim has unless the pipeline says otherwise.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct WorkspaceDefaults {
    /// Its access modes.
    pub access_modes: Option<Vec<String>>,
    /// Its storage class.
    pub storage_class: Option<String>,
}

/// What [`Pipeline::compose`](crate::Pipeline::compose) takes beside the arguments.
pub type ComposeOptions = Site;

impl Site {
    /// The release whose pods a run has.
    pub fn backend(&self) -> Option<Release> {
        self.backends.first().copied()
    }

    /// The releases that a check covers: the stated ones, or else [those in use](Release::in_use).
    pub fn covered(&self) -> Vec<Release> {
        if self.backends.is_empty() { Release::in_use().collect() } else { self.backends.clone() }
    }

    /// The same site with only this release.
    #[must_use]
    pub fn on(&self, release: Release) -> Self {
        Self { backends: vec![release], ..self.clone() }
    }

    /// The same site with only its first release, or else the newest.
    #[must_use]
    pub fn or_newest(&self) -> Self {
        self.on(self.backend().unwrap_or_default())
    }

    /// The operator's defaults that its release takes.
    pub fn defaults_in_effect(&self) -> Options {
        let lacks = |feature| self.backend().is_some_and(|release| !release.has(feature));
        let mut defaults = self.defaults.clone();
        if lacks(Feature::DefaultIdentity) {
            (defaults.run_as_user, defaults.run_as_group, defaults.run_as_non_root) =
                (None, None, None);
        }
        defaults.host_users.take_if(|_| lacks(Feature::DefaultHostUsers));
        defaults
    }
}
