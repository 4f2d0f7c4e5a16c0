//! The site, from what the caller gives and else from the project's settings.

use std::path::{Path, PathBuf};

use kfpod_driver::{Options, Severity};
use kfpod_pipeline::Site;
use kfpod_policy::SitePolicy;
use kfpod_stock::Release;

use crate::input::Input;
use crate::message::{Error, Listener, Message};
use crate::project::Project;

/// What beats the project's settings, such as a command's flags.
#[derive(Clone, Debug, Default)]
pub struct SiteOverrides {
    /// The release of KFP.
    pub backend: Option<Release>,
    /// The file of the site policy.
    pub policy: Option<PathBuf>,
    /// Leaves out the policy that the project names.
    pub without_project_policy: bool,
    /// The namespace of the run.
    pub namespace: Option<String>,
    /// The operator's defaults.
    pub defaults: Options,
}

impl SiteOverrides {
    /// Fills in the rest from the project, and reads the policy.
    pub fn resolve(self, project: &Project, listener: &dyn Listener) -> Result<Site, Error> {
        let settings = &project.settings;
        let of_project = settings.policy.as_deref().filter(|_| !self.without_project_policy);
        Ok(Site {
            backend: self
                .backend
                .or(settings.backend)
                .map(|release| known_release(release, listener)),
            namespace: self.namespace.or_else(|| settings.namespace.clone()),
            policy: self.policy.as_deref().or(of_project).map(read_policy).transpose()?,
            defaults: self.defaults,
        })
    }
}

/// A number that no release has yet is the newest release, with a warning.
pub fn known_release(release: Release, listener: &dyn Listener) -> Release {
    let Some(remark) = release.remark() else { return release };
    listener.message(Message::new(Severity::Warning, remark));
    release.known()
}

/// Any fault makes the policy unusable, since it is none of the pipeline's.
pub fn read_policy(path: &Path) -> Result<SitePolicy, Error> {
    let file = Input::read(path)?;
    SitePolicy::read(&file.name, &file.bytes).map_err(|faults| file.refuse(faults).into_unusable())
}
