//! Init containers and sidecars.

use kfpod_types::kfp_kubernetes as proto;
use kfpod_types::kfp_kubernetes::init_container;

/// A container that runs before the task's own.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct InitContainer(pub(super) proto::InitContainer);

impl InitContainer {
    /// Runs the image's own entry point to its end.
    pub fn new(name: impl Into<String>, image: impl Into<String>) -> Self {
        Self(proto::InitContainer { name: name.into(), image: image.into(), ..Default::default() })
    }

    /// Replaces the image's entry point.
    pub fn command(mut self, words: impl IntoIterator<Item: Into<String>>) -> Self {
        self.0.command = words.into_iter().map(Into::into).collect();
        self
    }

    /// Replaces the image's arguments.
    pub fn args(mut self, words: impl IntoIterator<Item: Into<String>>) -> Self {
        self.0.args = words.into_iter().map(Into::into).collect();
        self
    }

    /// Sets an environment variable.
    pub fn env(mut self, name: impl Into<String>, value: impl Into<String>) -> Self {
        self.0.env.push(init_container::EnvVar { name: name.into(), value: value.into() });
        self
    }

    /// Mounts one of the pod's volumes at an absolute path.
    pub fn mount(mut self, volume_name: impl Into<String>, mount_path: impl Into<String>) -> Self {
        self.0.volume_mounts.push(init_container::VolumeMount {
            volume_name: volume_name.into(),
            mount_path: mount_path.into(),
        });
        self
    }

    /// Keeps it running beside the task.
    pub fn sidecar(mut self) -> Self {
        self.0.restart_policy = Some("Always".to_owned());
        self
    }

    /// Has the scheduler set aside a resource, such as `250m` of `cpu`.
    pub fn request(mut self, resource: impl Into<String>, quantity: impl Into<String>) -> Self {
        self.0.resources.get_or_insert_default().requests.insert(resource.into(), quantity.into());
        self
    }

    /// Caps a resource.
    pub fn limit(mut self, resource: impl Into<String>, quantity: impl Into<String>) -> Self {
        self.0.resources.get_or_insert_default().limits.insert(resource.into(), quantity.into());
        self
    }
}
