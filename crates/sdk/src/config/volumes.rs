//! Volumes that live as long as the pod.

use kfpod_types::kfp_kubernetes as proto;

/// Who can mount a volume at one time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum AccessMode {
    /// The pods of one node.
    ReadWriteOnce,
    /// Any pods, for reading.
    ReadOnlyMany,
    /// Any pods.
    ReadWriteMany,
    /// One pod.
    ReadWriteOncePod,
}

/// The variants have the names that Kubernetes uses.
pub(crate) fn mode_names(modes: impl IntoIterator<Item = AccessMode>) -> Vec<String> {
    modes.into_iter().map(|mode| format!("{mode:?}")).collect()
}

/// What backs an emptyDir, other than the node's disk.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Medium {
    /// A tmpfs, which counts towards the memory limit.
    Memory,
    /// Huge pages of the one size that the pod asks for.
    HugePages,
}

/// A folder that starts empty.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct EmptyDir(pub(super) proto::EmptyDirMount);

impl EmptyDir {
    /// A folder on the node's disk, with no limit.
    pub fn new(volume_name: impl Into<String>, mount_path: impl Into<String>) -> Self {
        Self(proto::EmptyDirMount {
            volume_name: volume_name.into(),
            mount_path: mount_path.into(),
            ..Default::default()
        })
    }

    /// Keeps it off the disk.
    pub fn medium(mut self, medium: Medium) -> Self {
        self.0.medium = Some(format!("{medium:?}"));
        self
    }

    /// The most that it may hold, such as `1Gi`.
    pub fn size_limit(mut self, size: impl Into<String>) -> Self {
        self.0.size_limit = Some(size.into());
        self
    }
}

/// A volume from a storage class, whose claim the pod owns.
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct EphemeralVolume(pub(super) proto::GenericEphemeralVolume);

impl EphemeralVolume {
    /// A volume of the cluster's default class. `size` is a quantity, such as `5Gi`.
    pub fn new(
        volume_name: impl Into<String>,
        mount_path: impl Into<String>,
        access_modes: impl IntoIterator<Item = AccessMode>,
        size: impl Into<String>,
    ) -> Self {
        Self(proto::GenericEphemeralVolume {
            volume_name: volume_name.into(),
            mount_path: mount_path.into(),
            access_modes: mode_names(access_modes),
            size: size.into(),
            default_storage_class: true,
            ..Default::default()
        })
    }

    /// Names the class. The empty name means no class at all.
    pub fn storage_class(mut self, name: impl Into<String>) -> Self {
        (self.0.default_storage_class, self.0.storage_class_name) = (false, name.into());
        self
    }

    /// Labels the claim.
    pub fn label(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.0.metadata.get_or_insert_default().labels.insert(key.into(), value.into());
        self
    }

    /// Annotates the claim.
    pub fn annotation(mut self, key: impl Into<String>, value: impl Into<String>) -> Self {
        self.0.metadata.get_or_insert_default().annotations.insert(key.into(), value.into());
        self
    }
}
