//! Writing the file.

use std::fs;

use kfpod_sdk::{Editor, Error};

use crate::support::*;

#[test]
fn a_new_file_loads_again() {
    let folder = tempfile::tempdir().unwrap();
    let (editor, path) = (Editor::from_bytes(SINGLE).unwrap(), folder.path().join("new.yaml"));
    editor.save(&path).unwrap();
    assert_eq!(Editor::load(path).unwrap().as_bytes(), SINGLE.as_bytes());
    assert!(matches!(editor.save(folder.path().join("absent/new.yaml")), Err(Error::Io(_))));
}

#[cfg(unix)]
#[test]
fn a_link_stays_a_link_and_its_file_keeps_its_permissions() {
    use std::os::unix::fs::{PermissionsExt, symlink};

    let folder = tempfile::tempdir().unwrap();
    let (file, link) = (folder.path().join("file.yaml"), folder.path().join("link.yaml"));
    fs::write(&file, "old").unwrap();
    fs::set_permissions(&file, fs::Permissions::from_mode(0o640)).unwrap();
    symlink(&file, &link).unwrap();
    Editor::from_bytes(SINGLE).unwrap().save(&link).unwrap();
    assert!(link.is_symlink());
    assert_eq!(fs::read_to_string(&file).unwrap(), SINGLE);
    assert_eq!(fs::metadata(&file).unwrap().permissions().mode() & 0o777, 0o640);
    assert_eq!(fs::read_dir(&folder).unwrap().count(), 2);
}

#[test]
fn a_new_file_has_the_permissions_of_any_other() {
    let folder = tempfile::tempdir().unwrap();
    let [saved, plain] = ["saved", "plain"].map(|name| folder.path().join(name));
    Editor::from_bytes(SINGLE).unwrap().save(&saved).unwrap();
    fs::write(&plain, "").unwrap();
    assert_eq!(saved.metadata().unwrap().permissions(), plain.metadata().unwrap().permissions());
}

#[cfg(unix)]
#[test]
fn a_file_keeps_its_owner_and_its_group() {
    use std::os::unix::fs::{MetadataExt, chown};

    let folder = tempfile::tempdir().unwrap();
    let file = folder.path().join("file.yaml");
    fs::write(&file, "old").unwrap();
    // Only root can give a file away. For others it stays their own.
    _ = chown(&file, Some(1234), Some(5678));
    let owner = || fs::metadata(&file).map(|file| (file.uid(), file.gid())).unwrap();
    let before = owner();
    Editor::from_bytes(SINGLE).unwrap().save(&file).unwrap();
    assert_eq!(owner(), before);
}
