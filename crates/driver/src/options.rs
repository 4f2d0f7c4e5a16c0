//! What the operator decides.

/// Choices that are not the config's to make.
///
/// ```
/// let mut options = kfpod_driver::Options::default();
/// options.run_as_user = Some(65534);
/// ```
///
/// The defaults apply wherever the pod has no value of its own, and a config cannot override them.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Options {
    /// The container to change. Unset means `main`, or else the first.
    pub container: Option<String>,
    /// The default user of that container and of the config's init containers.
    pub run_as_user: Option<i64>,
    /// Their default group.
    pub run_as_group: Option<i64>,
    /// Whether, by default, they must not run as user 0.
    pub run_as_non_root: Option<bool>,
    /// The default for the pod's `hostUsers`. False gives the pod a user namespace of its own.
    pub host_users: Option<bool>,
}
