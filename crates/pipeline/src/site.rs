//! Where a pipeline runs.

use kfpod_driver::Options;
use kfpod_policy::SitePolicy;
use kfpod_stock::Release;

/// An installation of KFP, and the namespace of a run in it. The default knows nothing of either.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Site {
    /// The release whose pods are composed. Without one, they are as their author meant them.
    pub backend: Option<Release>,
    /// The namespace of the run.
    pub namespace: Option<String>,
    /// The site policy. What breaks its conditions is among each pod's problems.
    pub policy: Option<SitePolicy>,
    /// The operator's defaults.
    pub defaults: Options,
}

/// What [`Pipeline::compose`](crate::Pipeline::compose) takes beside the arguments.
pub type ComposeOptions = Site;
