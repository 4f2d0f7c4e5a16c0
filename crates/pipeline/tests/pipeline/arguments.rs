//! Values that a user gives.

use serde_json::json;

use crate::support::{Spec, typed};

#[test]
fn a_value_is_read_by_its_declared_type() {
    for (declared, given, expected) in [
        ("STRING", "1.10", "1.10"),
        ("STRING", "None", "None"),
        ("STRING", "", ""),
        ("NUMBER_INTEGER", "007", "7"),
        ("NUMBER_INTEGER", "3.0", "3"),
        ("NUMBER_DOUBLE", "1e-2", "0.01"),
        ("BOOLEAN", "True", "true"),
        ("LIST", "['a', 1]", r#"["a",1]"#),
        ("STRUCT", r#"{"a": true}"#, r#"{"a":true}"#),
    ] {
        let runs = Spec::single(typed(declared)).runs(&[&format!("x={given}")]);
        assert_eq!(runs, [format!("a={expected}")]);
    }
}

#[test]
fn a_value_of_another_type_is_refused() {
    for (declared, given, message) in [
        ("NUMBER_INTEGER", "x=1.5", "expected a whole number"),
        ("NUMBER_INTEGER", "x=", "expected a whole number"),
        ("NUMBER_INTEGER", "x=None", "not optional"),
        ("NUMBER_DOUBLE", "x=nan", "expected a number"),
        ("BOOLEAN", "x=1", "expected true or false"),
        ("LIST", "x=a,b", "expected a JSON list"),
        ("STRUCT", "x=[]", "expected a JSON object"),
    ] {
        Spec::single(typed(declared)).assert_refuses(&[given], message);
    }
}

#[test]
fn a_value_beats_the_default() {
    let spec = Spec::single(json!({"parameterType": "NUMBER_INTEGER", "defaultValue": 10.0}));
    assert_eq!(spec.runs(&[]), ["a=10"]);
    assert_eq!(spec.runs(&["x=3"]), ["a=3"]);
}

#[test]
fn literals_limit_a_value() {
    let spec = Spec::single(json!({"parameterType": "NUMBER_INTEGER", "literals": [1.0, 2.0]}));
    assert_eq!(spec.runs(&["x=2"]), ["a=2"]);
    spec.assert_refuses(&["x=3"], "3 is not one of 1, 2");
}

#[test]
fn a_misspelt_name_gets_a_suggestion() {
    let spec =
        Spec::single(typed("STRING")).set("root.inputDefinitions.parameters.epochs", json!({}));
    spec.assert_refuses(&["epocsh=1"], "did you mean \"epochs\"?");
    spec.assert_refuses(&["a.outt=1"], "did you mean \"out\"?");
    spec.assert_refuses(&["train.out=1"], "no task \"train\"; it has \"a\"");
}

#[test]
fn a_quoted_default_is_read_by_its_declared_type() {
    let spec = Spec::single(json!({"parameterType": "NUMBER_INTEGER", "defaultValue": "10.0"}));
    assert_eq!(spec.runs(&[]), ["a=10"]);
}
