//! Changing values in a file's text.

use kfpod_document::{Draft, Text};
use kfpod_types::FieldPath;
use serde_json::{Value, json};

/// Keys and indices, with dots between them.
fn path(text: &str) -> FieldPath {
    text.split_terminator('.').fold(FieldPath::default(), |path, step| match step.parse() {
        Ok(index) => path.index(index),
        Err(_) => path.key(step),
    })
}

pub(crate) fn rewritten(source: &str, edit: impl FnOnce(&mut Vec<Draft>)) -> String {
    let text = Text::decode(source.as_bytes()).unwrap();
    let documents = text.documents().unwrap();
    let mut drafts = documents.iter().map(Draft::from).collect();
    edit(&mut drafts);
    String::from_utf8(text.rewrite(&documents, &drafts).unwrap()).unwrap()
}

/// The text with a value set in its last document.
fn set(source: &str, at: &str, value: Value) -> String {
    rewritten(source, |drafts| drafts.last_mut().unwrap().set(&path(at), value).unwrap())
}

#[test]
fn a_copy_keeps_its_scalars_as_they_were_written() {
    let source = "a: {b: [012, '012', [12.10], {c: yes}], d: ~, e: , f: []}\n";
    let copied = rewritten(source, |drafts| {
        let value = drafts[0].find_mut(&path("a")).unwrap().clone();
        drafts[0].set(&path("z"), value).unwrap();
    });
    let copy = "z:\n  b:\n  - 012\n  - \"012\"\n  - - 12.10\n  - c: yes\n  d: ~\n  e:\n  f: []\n";
    assert_eq!(copied, format!("{source}{copy}"));
}

#[test]
fn text_is_never_taken_for_a_marker() {
    let note = "see kfpodAsTyped7f3a9c_12 here";
    assert_eq!(set("a: 012\n", "b", json!(note)), format!("a: 012\nb: {note}\n"));
}

#[test]
fn a_number_replaces_another_way_to_write_it() {
    assert_eq!(set("a: 012\n", "a", json!(10)), "a: 10\n");
    assert_eq!(set("a:  10 # ten\n", "a", json!(10)), "a:  10 # ten\n");
}

#[test]
fn json_stays_json_when_it_gains_a_document() {
    let two = rewritten(r#"{"rate": [1e-05, {}]}"#, |drafts| drafts.push(json!({"a": -1}).into()));
    assert_eq!(two, "{\n  \"rate\": [\n    1e-05,\n    {}\n  ]\n}\n---\n{\n  \"a\": -1\n}\n");
}

#[test]
fn a_line_of_other_white_space_is_content() {
    assert_eq!(set("\u{a0}", "", json!("a")), "a\n");
}

#[test]
fn each_untouched_line_keeps_its_end_and_a_new_one_gets_the_usual_end() {
    let source = "a: 1\r\nb:\n- 2\nc: 3\rd: 4\r\ne: 5\n";
    assert_eq!(set(source, "b", json!(0)), "a: 1\r\nb: 0\nc: 3\rd: 4\r\ne: 5\n");
    assert_eq!(set("a: 1\nb: 2\r\nc: 3\r\n", "d", json!(4)), "a: 1\nb: 2\r\nc: 3\r\nd: 4\r\n");
}

#[test]
fn a_last_line_gets_an_end_only_if_a_line_follows() {
    assert_eq!(set("a: 1 # one\nb: 2", "a", json!(3)), "a: 3\nb: 2");
    assert_eq!(set("a: 1 # one\nb: 2", "b", json!(3)), "a: 1 # one\nb: 3\n");
    assert_eq!(set("a: 1 # one\nb: 2", "c", json!(3)), "a: 1 # one\nb: 2\nc: 3\n");
}

#[test]
fn comments_stay_beside_block_scalars() {
    for scalar in ["|\n    x\n", "|+\n    x\n\n\n", ">-\n    x\n\n    # y\n", "|+\n\n"] {
        let head = format!("z: 0 # kept\na:\n  b: {scalar}");
        assert_eq!(set(&format!("{head}c: 1\n"), "a.d", json!(2)), format!("{head}  d: 2\nc: 1\n"));
        assert_eq!(set(&head, "a.b", json!(2)), "z: 0 # kept\na:\n  b: 2\n");
    }
    assert_eq!(set("a: 1\n\nb: 2 # kept\n", "a", json!("x\n\n")), "a: |+\n  x\n\nb: 2 # kept\n");
}

#[test]
fn an_empty_document_is_filled() {
    for (empty, marker) in [("--- {}", "---"), ("---\n{}\n", "---"), ("--- {} # b\n", "--- # b")] {
        let filled = set(&format!("a: 1 # kept\n{empty}"), "b", json!(2));
        assert_eq!(filled, format!("a: 1 # kept\n{marker}\nb: 2\n"));
    }
    let added = rewritten("a: 1\n---\n", |drafts| drafts.push(json!({"b": 2}).into()));
    assert_eq!(added, "a: 1\n---\nb: 2\n");
}

#[test]
fn an_edit_with_no_place_is_an_error() {
    let mut draft = Draft::from(json!({"a": 1, "b": []}));
    for at in ["a.x", "b.x", "b.1", "0"] {
        assert_eq!(draft.set(&path(at), json!(1)).unwrap_err().path, path(at));
    }
    for at in ["", "a.x", "b.0", "c", "c.d"] {
        assert_eq!(draft.remove(&path(at)).unwrap_err().path, path(at));
    }
}

#[test]
fn a_rewrite_that_would_change_another_value_is_an_error() {
    // Beside a bare string the file is YAML, in which 1e-05 is no number.
    let text = Text::decode(b"{} [1e-05]").unwrap();
    let documents = text.documents().unwrap();
    let fault = text.rewrite(&documents, &[json!("a").into(), (&documents[1]).into()]).unwrap_err();
    assert_eq!(fault.message, "cannot be rewritten without changing another value");
}

#[test]
fn json_after_a_document_marker_stays_json() {
    assert_eq!(set("---\n{\"a\": 1e-05}", "b", json!(1)), "{\n  \"a\": 1e-05,\n  \"b\": 1\n}\n");
}
