//! Writes a file whole, or not at all.

use std::fs::{self, File, Metadata};
use std::io::{self, Write};
use std::path::Path;

use tempfile::{Builder, TempPath};

/// A file that exists keeps its owner, its group, its permissions and its extended attributes, of
/// which its ACL is one. Through a symbolic link, the file is replaced and not the link.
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
            keep_attributes(file, &path)?;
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

/// The new file also loses what the old one did not have, such as its folder's default ACL.
#[cfg(unix)]
fn keep_attributes(file: &File, old: &Path) -> io::Result<()> {
    use xattr::FileExt;

    let names = |listed: io::Result<xattr::XAttrs>| match listed {
        Err(error) if error.kind() == io::ErrorKind::Unsupported => Ok(Vec::new()),
        listed => listed.map(Vec::from_iter),
    };
    let mut all = [names(xattr::list(old))?, names(file.list_xattr())?].concat();
    // The kernel keeps a hash of the content in these two.
    all.retain(|name| name != "security.ima" && name != "security.evm");
    // An ACL can take away the permission that setting the others needs.
    all.sort_by_key(|name| name.as_encoded_bytes().starts_with(b"system."));
    for name in all {
        let copy = || match xattr::get(old, &name)? {
            value if value == file.get_xattr(&name)? => Ok(()),
            Some(value) => file.set_xattr(&name, &value),
            None => file.remove_xattr(&name),
        };
        copy().map_err(|error| {
            let cause =
                format!("its extended attribute {} cannot be kept: {error}", name.display());
            io::Error::new(error.kind(), cause)
        })?;
    }
    Ok(())
}

#[cfg(not(unix))]
fn keep_attributes(_: &File, _: &Path) -> io::Result<()> {
    Ok(())
}
