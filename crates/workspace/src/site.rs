//! The site, from what the caller gives and else from the project's settings.

use std::path::{Path, PathBuf};

use kfpod_driver::k8s_openapi::api::core::v1::LimitRange;
use kfpod_driver::{Options, Severity};
use kfpod_pipeline::{Site, WorkspaceDefaults};
use kfpod_policy::SitePolicy;
use kfpod_stock::Release;

use crate::input::{self, Input};
use crate::message::{Error, Listener, Message};
use crate::project::Project;

/// What beats the project's settings, such as a command's flags.
#[derive(Clone, Debug, Default)]
pub struct SiteOverrides {
    /// The releases of KFP.
    pub backends: Vec<Release>,
    /// The file of the site policy.
    pub policy: Option<PathBuf>,
    /// Leaves out the policy that the project names.
    pub without_project_policy: bool,
    /// The namespace of the run.
    pub namespace: Option<String>,
    /// The operator's defaults.
    pub defaults: Options,
    /// The API server's default for a workspace.
    pub workspace: WorkspaceDefaults,
    /// The run's service account.
    pub service_account: Option<String>,
    /// The file of the namespace's LimitRanges.
    pub limit_range: Option<PathBuf>,
}

impl SiteOverrides {
    /// Fills in the rest from the project, and reads the policy.
    pub fn resolve(self, project: &Project, listener: &dyn Listener) -> Result<Site, Error> {
        let settings = &project.settings;
        let of_project = settings.policy.as_deref().filter(|_| !self.without_project_policy);
        let backends = if self.backends.is_empty() { &settings.backend } else { &self.backends };
        let mut defaults = self.defaults;
        defaults.run_as_user = defaults.run_as_user.or(settings.default_run_as_user);
        defaults.run_as_group = defaults.run_as_group.or(settings.default_run_as_group);
        defaults.run_as_non_root = defaults.run_as_non_root.or(settings.default_run_as_non_root);
        defaults.host_users = defaults.host_users.or(settings.default_host_users);
        let limit_range = self.limit_range.as_deref().or(settings.limit_range.as_deref());
        let site = Site {
            backends: backends.iter().map(|release| known_release(*release, listener)).collect(),
            namespace: self.namespace.or_else(|| settings.namespace.clone()),
            policy: self.policy.as_deref().or(of_project).map(read_policy).transpose()?,
            defaults,
            workspace: WorkspaceDefaults {
                access_modes: self
                    .workspace
                    .access_modes
                    .or_else(|| settings.workspace.access_modes.clone()),
                storage_class: self
                    .workspace
                    .storage_class
                    .or_else(|| settings.workspace.storage_class.clone()),
            },
            service_account: self.service_account.or_else(|| settings.service_account.clone()),
            limit_ranges: limit_range.map(read_limit_ranges).transpose()?.unwrap_or_default(),
        };
        if let Some(release) = site.backend().filter(|_| site.defaults_in_effect() != site.defaults)
        {
            let remark = format!(
                "KFP {release} has no setting for some of the operator's defaults, so its pods lack them"
            );
            listener.message(Message::new(Severity::Warning, remark));
        }
        Ok(site)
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

fn read_limit_ranges(path: &Path) -> Result<Vec<LimitRange>, Error> {
    input::parse_large(path, input::open(path)?, Input::MAX_BYTES, kfpod_policy::read_limit_ranges)
        .map_err(Error::into_unusable)
}
