//! Claims and mounts.

use super::{Quantity, Violation, object_name, one_of, require};

/// The access modes of a claim.
pub fn access_modes(modes: &[String]) -> Result<(), Violation> {
    const ALONE: &str = "ReadWriteOncePod";
    if modes.is_empty() {
        return Err(Violation(
            "no access mode is given: name one, such as ReadWriteOnce".to_owned(),
        ));
    }
    modes.iter().try_for_each(|mode| {
        one_of(mode, &["ReadWriteOnce", "ReadOnlyMany", "ReadWriteMany", ALONE])
    })?;
    let alone = modes.iter().filter(|mode| *mode == ALONE).count();
    require(alone == 0 || alone == modes.len(), ALONE, "cannot go with another access mode")
}

/// The capacity that a claim asks for.
pub fn storage_size(size: &str) -> Result<(), Violation> {
    require(
        size.parse::<Quantity>()?.millis() > 0,
        size,
        "is no size for a claim: ask for more than zero",
    )
}

/// A claim's storage class. Empty means none.
pub fn storage_class(name: &str) -> Result<(), Violation> {
    if name.is_empty() { Ok(()) } else { object_name(name) }
}

/// The object that a new claim takes its data from. An empty `api_group` is the core group.
pub fn data_source(api_group: &str, kind: &str, name: &str) -> Result<(), Violation> {
    require(!name.is_empty(), name, "is no name for a data source")?;
    require(
        !kind.is_empty(),
        kind,
        "is no kind for a data source: name one, such as VolumeSnapshot",
    )?;
    if api_group.is_empty() {
        return require(
            kind == "PersistentVolumeClaim",
            kind,
            "needs an apiGroup, such as snapshot.storage.k8s.io",
        );
    }
    object_name(api_group)
}

/// The limit of an emptyDir. Empty means none.
pub fn size_limit(size: &str) -> Result<(), Violation> {
    require(size.is_empty() || size.parse::<Quantity>()?.millis() >= 0, size, "is negative")
}

/// A path inside a volume.
pub fn sub_path(path: &str) -> Result<(), Violation> {
    require(!path.starts_with('/'), path, "must be a relative path")?;
    require(path.split('/').all(|part| part != ".."), path, "must not contain '..'")
}
