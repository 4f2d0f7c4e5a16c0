//! What is printed.

use serde_json::json;

use crate::support::*;

#[test]
fn equal_reasons_and_equal_iterations_are_grouped() {
    let mut nodes: Vec<String> = (1..=8).map(|n| node(&format!("n{n}"), "pool: a", "")).collect();
    nodes.push(node("old", "pool: a", "unschedulable: true"));
    let items = r#"[{"pool": "a"}, {"pool": "b"}, {"pool": "a"}]"#;
    let config = "nodeSelector: {nodeSelectorJson: {componentInputParameter: item}}";
    let placements = place_each(items, "", config, &nodes);
    assert!(!placements.all_fit());
    assert_eq!(
        placements.to_string(),
        "\
loop[0]/a and 1 more like it: fits 8 of 9 nodes
     8  fits         n1, n2, n3, n4, n5, n6 and 2 more
     1  is cordoned  old

loop[1]/a: fits 0 of 9 nodes
     9  fails the node selector pool=b  n1, n2, n3, n4, n5, n6 and 3 more
     1  is cordoned                     old
  near miss: pool=b matches no node; nodes have a

Tasks that fit no node: 1 of 3.
Not checked: other pods and affinity to them, volume topology, resource claims.
"
    );
}

#[test]
fn json_has_every_node() {
    let nodes = [node("a", "", ""), node("b", "", "unschedulable: true")];
    let task = json!({
        "task": "loop[0]/a",
        "fits": ["a"],
        "rejected": {"b": ["is cordoned"]},
        "nearMisses": [],
        "notJudged": [],
    });
    let mut driver = task.clone();
    driver.as_object_mut().unwrap().remove("task");
    driver["role"] = "driver".into();
    assert_eq!(
        json!(place_each("[1]", "", "", &nodes)),
        json!({"tasks": [task], "systemPods": [driver]})
    );
}
