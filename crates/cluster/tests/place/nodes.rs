//! The forms of a node file, and its faults.

use serde_json::json;

use crate::support::*;

const A: &str = r#"{"metadata": {"name": "a"}, "status": {"allocatable": {"pods": "1"}}}"#;

#[test]
fn lists_arrays_and_streams_are_alike() {
    let b = A.replace("\"a\"", "\"b\"");
    let expected = read(&format!("{A}\n---\n{b}")).unwrap();
    assert_eq!(expected.len(), 2);
    for text in [
        format!(r#"{{"kind": "List", "items": [{A}, {b}]}}"#),
        format!("kind: NodeList\r\nitems:\r\n- {A}\r\n- {b}\r\n"),
        format!("[{A}, {b}]"),
        format!("---\nitems: [{A}]\n---\nitems: []\n---\n{b}\n---\n"),
    ] {
        assert_eq!(read(&text).unwrap(), expected, "{text}");
    }
}

#[test]
fn label_values_stay_as_typed() {
    let nodes = read(&node("a", "rack: 012, cuda: 12.10, spot: yes, role: ", "")).unwrap();
    let expected = json!({"rack": "012", "cuda": "12.10", "spot": "yes", "role": ""});
    assert_eq!(json!(nodes[0].metadata.labels), expected);
}

#[test]
fn capacity_stands_in_for_a_missing_allocatable() {
    assert_eq!(read(&A.replace("allocatable", "capacity")).unwrap(), read(A).unwrap());
}

#[test]
fn what_would_be_misread_is_refused() {
    for (text, message) in [
        (String::new(), "holds no node"),
        ("items: []".to_owned(), "holds no node"),
        ("NAME STATUS\na Ready".to_owned(), "expected a Node"),
        ("{kind: Pod, metadata: {name: a}}".to_owned(), "expected a Node"),
        ("metadata: {name: a}".to_owned(), "has no status.allocatable"),
        (format!("[{A}, {A}]"), "a second node is named \"a\""),
        (node("a", "", "").replace("8Gi", "8GB"), "8GB"),
        (node("a", "pool: [x]", ""), "expected a single value"),
        (node("a", "pool: 'x '", ""), "\"x \""),
        (node("a", "pool=x", ""), "pool=x"),
        (node("a", "", "unschedulable: maybe"), "expected true or false"),
        (node("a", "", "taints: {key: x}"), "expected a list of taints"),
        (node("a", "", "taints: [{key: x, effect: noschedule}]"), "the effect NoSchedule"),
        (node("a", "", "taints: [{key: x=y, effect: NoSchedule}]"), "x=y"),
        (node("a", "", "taints: [{key: x, value: [y], effect: NoSchedule}]"), "a single value"),
        (node("a", "", "taints: [{key: x, Value: y, effect: NoSchedule}]"), "write value"),
        (node("a", "", "taint: [{key: x, effect: NoSchedule}]"), "write spec.taints"),
        (node("a", "", "").replace("labels", "Labels"), "write metadata.labels"),
        (node("a", "", "").replace("spec: {}", "taints: []"), "write spec.taints"),
        (node("a", "", "").replace("spec: {}", "spec: cordoned"), "expected a map"),
    ] {
        let fault = read(&text).expect_err(&text).to_string();
        assert!(fault.contains(message), "{text}: {fault}");
    }
}

#[test]
fn what_scheduling_does_not_read_is_past_no_limit() {
    let images = format!(r#""status": {{"images": [{}0], "#, "0,".repeat(2_000_000));
    assert_eq!(read(&A.replace(r#""status": {"#, &images)).unwrap(), read(A).unwrap());
}
