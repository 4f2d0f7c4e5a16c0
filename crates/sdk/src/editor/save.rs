//! Writes a file whole, or not at all.

use std::fs;
use std::io::{self, Write};
use std::path::Path;

/// A file that exists keeps its permissions. Through a symbolic link, the file is replaced and not the link.
pub(super) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    // Made like any new file, since a temporary one would be private to its owner.
    let mut draft = tempfile::Builder::new()
        .make_in(path.parent().unwrap_or(&path), |path| fs::File::create_new(path))?;
    if let Ok(old) = fs::metadata(&path) {
        draft.as_file().set_permissions(old.permissions())?;
    }
    draft.write_all(bytes)?;
    draft.as_file().sync_all()?;
    draft.persist(path).map(drop).map_err(|error| error.error)
}
