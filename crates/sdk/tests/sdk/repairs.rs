//! Repairs of files that the Python SDK would not write.

use kfpod_sdk::Site;
use serde_json::json;

use crate::support::{documents, pipeline};

const OUTER: &str = r#"outer: {componentRef: {name: outer}, parameterIterator: {itemInput: item, items: {raw: '[{"x": "a"}]'}}}"#;
const FIELD: &str = r#"{componentInputParameter: item, parameterExpressionSelector: 'parseJson(string_value)["x"]'}"#;

/// The body of [`OUTER`]: a loop that takes the item's field twice.
fn outer_body(callee: &str) -> String {
    format!(
        "outer: {{inputDefinitions: {{parameters: {{item: {{parameterType: STRUCT}}}}}}, dag: {{tasks: {{inner: {{
          componentRef: {{name: {callee}}}, inputs: {{parameters: {{a: {FIELD}, b: {FIELD}}}}},
          parameterIterator: {{itemInput: n, items: {{raw: '[1]'}}}}}}}}}}}}"
    )
}

#[test]
fn a_field_that_became_the_item_is_not_selected_again() {
    // `a` has a selector of its own further in, so only narrowing the items can repair it.
    let inner = "inner: {inputDefinitions: {parameters: {a: {parameterType: STRING}, b: {parameterType: STRING}}},
        dag: {tasks: {use: {componentRef: {name: pod}, inputs: {parameters: {
          a: {componentInputParameter: a, parameterExpressionSelector: string_value}, b: {componentInputParameter: b}}}}}}}";
    let mut editor = pipeline(OUTER, &format!("{}, {inner}", outer_body("inner")));
    editor.fix(&Site::default()).unwrap();
    let file = &documents(editor.as_bytes())[0];
    assert_eq!(
        file["root"]["dag"]["tasks"]["outer"]["parameterIterator"]["items"]["raw"],
        r#"["a"]"#
    );
    let arguments = &file["components"]["inner"]["dag"]["tasks"]["use"]["inputs"]["parameters"];
    assert_eq!(arguments["b"], json!({"componentInputParameter": "b"}));
}

#[test]
fn the_tasks_of_an_inner_loop_select_the_field_themselves() {
    let inner = "inner: {inputDefinitions: {parameters: {a: {parameterType: STRING}, b: {parameterType: STRING}}},
        dag: {tasks: {use: {componentRef: {name: pod}, inputs: {parameters: {
          first: {componentInputParameter: a}, second: {componentInputParameter: b}}}}}}}";
    let mut editor = pipeline(OUTER, &format!("{}, {inner}", outer_body("inner")));
    assert_eq!(editor.fix(&Site::default()).unwrap().len(), 2);
    let file = &documents(editor.as_bytes())[0];
    let (outer, inner) = (&file["components"]["outer"], &file["components"]["inner"]);
    assert_eq!(
        file["root"]["dag"]["tasks"]["outer"]["parameterIterator"]["items"]["raw"],
        r#"[{"x": "a"}]"#
    );
    let item = "pipelinechannel--item";
    assert_eq!(
        outer["dag"]["tasks"]["inner"]["inputs"]["parameters"],
        json!({item: {"componentInputParameter": "item"}})
    );
    assert_eq!(inner["inputDefinitions"]["parameters"], json!({item: {"parameterType": "STRUCT"}}));
    let selected = json!({"componentInputParameter": item, "parameterExpressionSelector": "parseJson(string_value)[\"x\"]"});
    assert_eq!(
        inner["dag"]["tasks"]["use"]["inputs"]["parameters"],
        json!({"first": selected, "second": selected})
    );
    assert_eq!(editor.fix(&Site::default()).unwrap(), []);
}

#[test]
fn a_loop_of_a_container_keeps_its_arguments() {
    let mut editor = pipeline(OUTER, &outer_body("pod"));
    editor.fix(&Site::default()).unwrap();
    let file = &documents(editor.as_bytes())[0];
    let arguments = &file["components"]["outer"]["dag"]["tasks"]["inner"]["inputs"]["parameters"];
    assert_eq!(Vec::from_iter(arguments.as_object().unwrap().keys()), ["a", "b"]);
}

/// The root's tasks after `fix`. Each of `dags` has a task that reads an output of the root's DAG.
fn forwarded(tasks: &str, dags: &[(&str, &str)]) -> serde_json::Value {
    let maker = "maker: {executorLabel: exec, outputDefinitions: {parameters: {out: {parameterType: STRING}}}}";
    let dags = dags.iter().map(|(name, producer)| {
        format!(
            ", {name}: {{dag: {{tasks: {{use: {{componentRef: {{name: pod}},
              inputs: {{parameters: {{a: {{taskOutputParameter: {{producerTask: {producer}, outputParameterKey: out}}}}}}}}}}}}}}}}"
        )
    });
    let mut editor = pipeline(tasks, &format!("{maker}{}", String::from_iter(dags)));
    editor.fix(&Site::default()).unwrap();
    documents(editor.as_bytes())[0]["root"]["dag"]["tasks"].clone()
}

#[test]
fn an_output_is_forwarded_unless_the_waiting_makes_a_cycle() {
    let branch = |name: &str| {
        format!("{name}: {{componentRef: {{name: {name}}}, triggerPolicy: {{condition: 'true'}}}}")
    };
    let maker = |name: &str, after: &str| {
        format!("{name}: {{componentRef: {{name: maker}}, dependentTasks: [{after}]}}")
    };
    // Each branch alone can wait for its producer. Together they would wait for each other.
    let tasks = [branch("a"), branch("b"), maker("after-a", "a"), maker("after-b", "b")];
    let tasks = forwarded(&tasks.join(", "), &[("a", "after-b"), ("b", "after-a")]);
    assert_eq!(tasks["a"]["dependentTasks"], json!(["after-b"]));
    assert_eq!(
        tasks["a"]["inputs"]["parameters"]["pipelinechannel--after-b-out"],
        json!({"taskOutputParameter": {"producerTask": "after-b", "outputParameterKey": "out"}})
    );
    assert_eq!([&tasks["b"]["dependentTasks"], &tasks["b"]["inputs"]], [&json!(null); 2]);
}
