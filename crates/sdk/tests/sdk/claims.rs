//! Tasks that make and delete claims.

use kfpod_sdk::{AccessMode, Config, CreateClaim, Editor, Param};
use serde_json::json;

use crate::support::*;

fn claim(size: impl Into<Param>) -> CreateClaim {
    CreateClaim::new([AccessMode::ReadWriteOnce], size).name("data")
}

#[test]
fn a_claim_is_made_mounted_and_deleted_in_order() {
    let mut editor = Editor::from_bytes(SINGLE).unwrap();
    let name = editor.create_claim("make", claim("5Gi")).unwrap();
    attach(&mut editor, &[], Config::new().claim(name.clone(), "/data"));
    editor.delete_claim("drop", name, &["train"]).unwrap();
    let tasks = &documents(editor.as_bytes())[0]["root"]["dag"]["tasks"];
    assert_eq!(tasks["train"]["dependentTasks"], json!(["make"]));
    assert_eq!(tasks["drop"]["dependentTasks"], json!(["make", "train"]));
    assert_eq!(config_of(&editor)["pvcMount"][0]["taskOutputParameter"]["producerTask"], "make");
}

#[test]
fn a_refused_task_is_not_added() {
    let mut editor = Editor::from_bytes(SINGLE).unwrap();
    for (error, reason) in [
        (editor.create_claim("train", claim("5Gi")).unwrap_err(), "already has a task"),
        (editor.create_claim("Not A Name", claim("5Gi")).unwrap_err(), "Not A Name"),
        (editor.create_claim("make", claim("lots")).unwrap_err(), "lots"),
        (
            editor.create_claim("make", claim(Param::input("size"))).unwrap_err(),
            "no input \"size\"",
        ),
        (editor.delete_claim("drop", "data", &["nope"]).unwrap_err(), "no task \"nope\""),
    ] {
        assert!(error.to_string().contains(reason), "{error}");
    }
    assert_eq!(editor.as_bytes(), SINGLE.as_bytes());
}
