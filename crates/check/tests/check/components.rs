//! The rules that read a component's code or the pipeline's inputs.

use std::collections::HashSet;

use kfpod_check::{Backend, Finding, Format, Report, Rule, check};
use kfpod_pipeline::{Arguments, Pipeline};

use crate::support::config;

pub(crate) fn is_of_the_file(rule: Rule) -> bool {
    rule.name().starts_with("component-")
        || ["unused-input", "credential-input"].contains(&rule.name())
}

fn findings(text: &str) -> Vec<Finding> {
    let pipeline = Pipeline::read(text.as_bytes()).unwrap();
    check(&pipeline, &Arguments::default(), Backend::default()).unwrap()
}

/// Two tasks run the scalar `source`, which starts on line 21.
fn file(source: &str) -> String {
    format!(
        r#"schemaVersion: 2.1.0
pipelineInfo: {{name: case}}
root:
  inputDefinitions: {{parameters: {{db_password: {{parameterType: STRING, defaultValue: x}}}}}}
  dag: {{tasks: {{a: {{taskInfo: {{name: a}}, componentRef: {{name: step}}}}, b: {{taskInfo: {{name: b}}, componentRef: {{name: step}}}}}}}}
components: {{step: {{executorLabel: step}}}}
deploymentSpec:
  executors:
    step:
      container:
        image: python:3.9
        env: [{{name: DATABASE_URI, value: db}}]
        args: [--function_to_execute, step]
        command:
        - sh
        - -c
        - python3 -m pip install 'kfp==2.7.0' --no-deps && python3 -m pip install six && "$0" "$@"
        - sh
        - -ec
        - ephemeral_component.py
        - {source}
"#
    )
}

#[test]
fn a_finding_stands_on_its_word_in_each_style_of_scalar() {
    for (source, line) in [
        ("|\n          def step():\n            print('é', missing)", 23),
        ("\"def step():\\n  print(\\\"\\xE9\\\\n\\\",\\\n          \\ missing)\\n\"", 22),
        ("'def step(x=(''a'',\n          missing)): pass'", 22),
    ] {
        let text = file(source);
        let found = findings(&text);
        let Some(found) = found.iter().find(|it| it.rule.name() == "component-undefined-name")
        else {
            panic!("{source}");
        };
        let rest: String =
            text.lines().nth(line - 1).unwrap().chars().skip(found.location.column - 1).collect();
        assert_eq!((found.location.line, &rest[..7]), (line, "missing"));
        assert_eq!((found.tasks.len(), found.backends.len(), found.fails_on.len()), (2, 0, 1));
    }
}

#[test]
fn every_rule_has_its_text_in_a_snapshot() {
    let body = "def step(model: Output[Model], text: str | None) -> int:\n  import os, yaml\n  total += 1\n  \
                print(json, model.paht)\n  print(os.environ['DATABASE_URL'])";
    let faulty = file(&format!("|\n          {}", body.replace('\n', "\n          ")));
    let deep = file(&format!("x{}", "+x".repeat(500))).replace("six", "six=1");
    let mut found = findings(&faulty);
    found.extend(findings(&deep).into_iter().filter(|it| it.task.is_some()));
    let rules: HashSet<_> = found.iter().map(|finding| finding.rule).collect();
    assert_eq!(rules, Rule::all().filter(|rule| is_of_the_file(*rule)).collect());
    let report = Report::of_pipelines("pipeline.yaml", 1, found);
    insta::assert_snapshot!("components", report.write(Format::Human));
}

#[test]
fn an_input_that_a_task_gets_is_used() {
    let case = config("").x("parameterType: STRING, defaultValue: a");
    let is_unused = |text: &str| findings(text).iter().any(|it| it.rule.name() == "unused-input");
    assert!(is_unused(&case.yaml()));
    assert!(!is_unused(&case.passing_x().yaml()));
}
