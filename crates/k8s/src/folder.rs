//! The paths at which volumes are mounted.

use std::borrow::Cow;

/// Whether a mount at one path hides a mount at the other, as `data` does `/data/`.
pub fn is_same_folder(a: &str, b: &str) -> bool {
    normalized_folder(a) == normalized_folder(b)
}

/// One spelling for the mount paths `data`, `/data/` and `//data/.`.
pub fn normalized_folder(path: &str) -> Cow<'_, str> {
    let mut parts = path.as_bytes().split(|&byte| byte == b'/');
    if parts.next() == Some(b"") && parts.all(|part| !matches!(part, b"" | b"." | b"..")) {
        return path.into();
    }
    let mut folder = String::with_capacity(path.len());
    for part in path.split('/') {
        match part {
            "" | "." => {}
            ".." => folder.truncate(folder.rfind('/').unwrap_or(0)),
            part => folder.extend(["/", part]),
        }
    }
    folder.into()
}
