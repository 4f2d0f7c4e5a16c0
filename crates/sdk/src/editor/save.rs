//! Writes a file whole, or not at all.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::Path;

use tempfile::{Builder, TempPath};

/// A file that exists keeps its owner, its group and its permissions. Through a symbolic link, the
/// file is replaced and not the link.
pub(super) fn replace(path: &Path, bytes: &[u8]) -> io::Result<()> {
    let path = fs::canonicalize(path).or_else(|_| std::path::absolute(path))?;
    let (folder, old) = (path.parent().unwrap_or(&path), fs::metadata(&path).ok());
    if old.as_ref().is_some_and(|old| !old.is_file()) {
        return Err(io::Error::other("it is not a regular file"));
    }
    let fill = |mut file: &File| {
        if let Some(old) = &old {
            // A change of owner clears some permissions, so it comes first.
            keep_owner(file, old)?;
            file.set_permissions(old.permissions())?;
        }
        file.write_all(bytes)?;
        file.sync_all()
    };
    let draft = match unnamed_draft(folder, fill)? {
        Some(draft) => draft,
        None => {
            // Made like any new file, since a temporary one would be private to its owner.
            let draft = Builder::new().make_in(folder, |path| File::create_new(path))?;
            fill(draft.as_file())?;
            draft.into_temp_path()
        }
    };
    draft.persist(path).map_err(|error| error.error)
}

/// A file that gets its name only once it is whole, so that a process that is killed while it writes
/// leaves nothing behind. `None` where the system cannot make one.
#[cfg(target_os = "linux")]
fn unnamed_draft(
    folder: &Path,
    fill: impl Fn(&File) -> io::Result<()>,
) -> io::Result<Option<TempPath>> {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, Mode, OFlags, linkat, open};

    let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
    let Ok(file) = open(folder, flags, Mode::from_raw_mode(0o666)).map(File::from) else {
        return Ok(None);
    };
    fill(&file)?;
    let source = format!("/proc/self/fd/{}", file.as_raw_fd());
    let link = |name: &Path| Ok(linkat(CWD, &source, CWD, name, AtFlags::SYMLINK_FOLLOW)?);
    Ok(Builder::new().make_in(folder, link).ok().map(|draft| draft.into_temp_path()))
}

#[cfg(not(target_os = "linux"))]
fn unnamed_draft(_: &Path, _: impl Fn(&File) -> io::Result<()>) -> io::Result<Option<TempPath>> {
    Ok(None)
}

#[cfg(unix)]
fn keep_owner(file: &File, old: &Metadata) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, fchown};

    let (new, user, group) = (file.metadata()?, old.uid(), old.gid());
    if (new.uid(), new.gid()) == (user, group) {
        return Ok(());
    }
    fchown(file, Some(user), Some(group)).map_err(|error| {
        io::Error::new(
            error.kind(),
            format!("its owner and group, {user}:{group}, cannot be kept: {error}"),
        )
    })
}

#[cfg(not(unix))]
fn keep_owner(_: &File, _: &Metadata) -> io::Result<()> {
    Ok(())
}
