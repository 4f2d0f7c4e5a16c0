//! Writing a pipeline for a release of the backend. `kfpod set`'s tests cover each setting.

use kfpod_sdk::{Config, Editor, Error, SetOptions, WorkLimit};

use crate::support::*;

fn options(backend: &str, via_webhook: bool) -> SetOptions {
    SetOptions { backend: Some(backend.parse().unwrap()), via_webhook, ..Default::default() }
}

#[test]
fn a_refusal_in_the_last_step_undoes_the_first() {
    let mut editor = Editor::from_bytes(SINGLE).unwrap();
    let config = always().run_as_user(1000).build().unwrap();
    let error = editor.set(Some(&config), &options("2.15.0", false)).unwrap_err();
    assert!(error.to_string().contains("securityContext needs KFP 2.16.0"), "{error}");
    assert_eq!(editor.as_bytes(), SINGLE.as_bytes());
}

#[test]
fn a_change_says_what_happened_to_its_task() {
    let mut editor =
        configured("{secretAsVolume: [{secretName: a, mountPath: /a, optional: false}]}");
    let change = editor.set(None, &options("2.1.0", false)).unwrap().changes.remove(0);
    assert!(change.is_changed && change.is_rewritten && !change.hands_to_webhook, "{change:?}");

    let config = Config::new().shared_memory("1Gi").build().unwrap();
    let change = editor.set(Some(&config), &options("2.18.0", true)).unwrap().changes.remove(0);
    assert!(change.is_changed && !change.is_rewritten && change.hands_to_webhook, "{change:?}");
    let again = editor.set(Some(&config), &options("2.18.0", true)).unwrap().changes.remove(0);
    assert!(!again.is_changed && !again.is_rewritten && !again.hands_to_webhook, "{again:?}");
}

#[test]
fn only_a_new_fault_is_a_warning() {
    let mut editor = configured("{secretAsVolume: [{secretName: old.dotted, mountPath: /old}]}");
    let config = Config::new().secret_as_volume("new.dotted", "/new").build().unwrap();
    let warnings = editor.set(Some(&config), &SetOptions::default()).unwrap().warnings;
    assert!(matches!(&warnings[..], [only] if only.contains("new.dotted")), "{warnings:?}");
}

#[test]
fn the_webhook_needs_a_backend_that_keeps_annotations_apart() {
    let error = Editor::from_bytes(SINGLE).unwrap().set(None, &options("2.5.0", true)).unwrap_err();
    assert!(matches!(error, Error::TooOldForWebhook(_)), "{error}");
}

#[test]
fn a_change_past_the_work_limit_fails_and_changes_nothing() {
    let config = always().build().unwrap();
    for (bytes, is_done) in [(1 << 20, true), (100, false)] {
        let mut editor = Editor::from_bytes(SINGLE).unwrap().within(WorkLimit::new(bytes));
        assert_eq!(editor.set(Some(&config), &SetOptions::default()).is_ok(), is_done);
        assert_eq!(editor.as_bytes() != SINGLE.as_bytes(), is_done);
    }
}
