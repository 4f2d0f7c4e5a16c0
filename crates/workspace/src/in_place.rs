//! A file that is read, changed and replaced, with no other change lost in between.

use std::fs::{self, File};
use std::io;
use std::path::Path;

use kfpod_sdk::Editor;

use crate::input::{self, unusable_file};
use crate::message::{Error, Listener};

/// Keeps other runs of kfpod from a file until it is dropped. Take it before reading the file.
pub struct LockedFile<'a> {
    path: &'a Path,
    _lock: Option<File>,
}

impl<'a> LockedFile<'a> {
    /// Waits for a run that holds the file.
    pub fn lock(path: &'a Path, listener: &dyn Listener) -> Result<Self, Error> {
        if path == Path::new("-") {
            return Err(Error::unusable("--in-place needs a file, and not standard input"));
        }
        if !fs::metadata(path).map_err(|cause| unusable_file(path, cause))?.is_file() {
            return Err(unusable_file(path, "--in-place needs a regular file"));
        }
        let lock = lock(path, listener)
            .map_err(|cause| unusable_file(path, format_args!("cannot be locked: {cause}")))?;
        Ok(Self { path, _lock: lock })
    }

    /// Replaces the file, unless it no longer holds `original`: other programs take no lock.
    pub fn replace(self, original: &[u8], editor: &Editor) -> Result<(), Error> {
        let failed = |cause: &dyn std::fmt::Display| {
            unusable_file(self.path, format_args!("cannot be replaced: {cause}"))
        };
        let current = input::read_start(input::open(self.path)?, original.len() as u64 + 1);
        if current.map_err(|cause| failed(&cause))? != original {
            return Err(failed(&"another program has just changed it; run the command again"));
        }
        without_signals(|| editor.save(self.path).map_err(|cause| failed(&cause)))
    }
}

#[cfg(unix)]
fn lock(path: &Path, listener: &dyn Listener) -> io::Result<Option<File>> {
    use std::fs::TryLockError;
    use std::os::unix::fs::MetadataExt;

    use kfpod_driver::Severity;

    use crate::message::FilePosition;

    let mut has_waited = false;
    loop {
        // NFS locks only a file that is open for writing.
        let file =
            File::options().read(true).write(true).open(path).or_else(|_| File::open(path))?;
        match file.try_lock() {
            Ok(()) => {}
            Err(TryLockError::Error(error)) => return Err(error),
            Err(TryLockError::WouldBlock) => {
                if !std::mem::replace(&mut has_waited, true) {
                    let at = FilePosition::new(&input::name_of(path), None, None);
                    listener.message(
                        at.message(Severity::Note, "waiting for another process to unlock it"),
                    );
                }
                file.lock()?;
            }
        }
        // The run that held the lock may have put another file at the path.
        let (locked, current) = (file.metadata()?, fs::metadata(path)?);
        if (locked.dev(), locked.ino()) == (current.dev(), current.ino()) {
            return Ok(Some(file));
        }
    }
}

/// A lock on Windows would keep this process, too, from reading the file.
#[cfg(not(unix))]
fn lock(_: &Path, _: &dyn Listener) -> io::Result<Option<File>> {
    Ok(None)
}

/// A signal that arrives during `work` takes effect after it, when no temporary file is left. The
/// process must have no other thread.
fn without_signals<T>(work: impl FnOnce() -> T) -> T {
    #[cfg(unix)]
    let before = {
        use nix::sys::signal::{SigSet, SigmaskHow};
        SigSet::all().thread_swap_mask(SigmaskHow::SIG_BLOCK)
    };
    let result = work();
    #[cfg(unix)]
    let _ = before.and_then(|mask| mask.thread_set_mask());
    result
}
