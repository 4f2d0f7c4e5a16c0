//! `PodExtras`: the settings of a pod that KFP's config cannot hold.

mod faults;
mod merge;

use kfpod_types::kfpod::v1::PodExtras;

pub use faults::faults;
pub(crate) use merge::Merge;

/// The JSON name of each field, and whether `extras` sets it.
pub fn fields(extras: &PodExtras) -> [(&'static str, bool); 10] {
    // No `..`: a new field of the proto does not compile until it is listed.
    let PodExtras {
        runtime_class_name,
        priority_class_name,
        service_account_name,
        scheduler_name,
        fs_group,
        supplemental_groups,
        resources,
        env_from,
        mounts,
        env,
    } = extras;
    [
        ("runtimeClassName", !runtime_class_name.is_empty()),
        ("priorityClassName", !priority_class_name.is_empty()),
        ("serviceAccountName", !service_account_name.is_empty()),
        ("schedulerName", !scheduler_name.is_empty()),
        ("fsGroup", fs_group.is_some()),
        ("supplementalGroups", !supplemental_groups.is_empty()),
        ("resources", resources.is_some()),
        ("envFrom", !env_from.is_empty()),
        ("mounts", !mounts.is_empty()),
        ("env", !env.is_empty()),
    ]
}
