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

#[cfg(target_os = "linux")]
#[test]
fn a_file_keeps_its_acl_and_attributes_and_gains_none_from_its_folder() {
    // u::rw, u:12345:rw, g::---, mask::rw, o::---
    let entries = [(1_u16, 6_u16, -1), (2, 6, 12345), (4, 0, -1), (16, 6, -1), (32, 0, -1_i32)];
    let entries = entries.map(|(tag, access, id)| {
        [&tag.to_le_bytes()[..], &access.to_le_bytes(), &id.to_le_bytes()].concat()
    });
    let acl = [2_u32.to_le_bytes().to_vec(), entries.concat()].concat();
    let folder = tempfile::tempdir().unwrap();
    let [shared, plain] = ["shared.yaml", "plain.yaml"].map(|name| folder.path().join(name));
    let text = "{root: {dag: {}}}";
    [&shared, &plain].iter().for_each(|path| std::fs::write(path, text).unwrap());
    xattr::set(&shared, "user.team", b"vision").unwrap();
    xattr::set(&shared, "system.posix_acl_access", &acl).unwrap();
    xattr::set(folder.path(), "system.posix_acl_default", &acl).unwrap();

    let editor = kfpod_sdk::Editor::from_bytes(text).unwrap();
    [&shared, &plain].iter().for_each(|path| editor.save(path).unwrap());
    assert_eq!(xattr::get(&shared, "system.posix_acl_access").unwrap(), Some(acl));
    assert_eq!(xattr::get(&shared, "user.team").unwrap().unwrap(), b"vision");
    assert_eq!(xattr::get(&plain, "system.posix_acl_access").unwrap(), None);
}
