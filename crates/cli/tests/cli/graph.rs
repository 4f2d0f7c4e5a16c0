//! `kfpod graph`.

use kfpod_graph::{Cause, Graph, Outcome, State};
use kfpod_pipeline::{Arguments, Pipeline, Site};
use serde_json::{Value, json};

use crate::support::{Sandbox, looping};

const CONTAINER: &str = "image: trainer, command: [run]";
const DOTTED: &str = "secretAsVolume: [{secretName: db.creds, mountPath: /c}]";

/// Tasks with these names, each of which waits for the others that it lists.
fn flat(tasks: impl IntoIterator<Item = (String, Vec<String>)>, image: &str) -> String {
    let task = |(name, before): (String, Vec<String>)| {
        let info = json!({"name": name});
        (name, json!({"taskInfo": info, "componentRef": {"name": "c"}, "dependentTasks": before}))
    };
    json!({
        "schemaVersion": "2.1.0",
        "pipelineInfo": {"name": "case"},
        "root": {"dag": {"tasks": tasks.into_iter().map(task).collect::<serde_json::Map<_, _>>()}},
        "components": {"c": {"executorLabel": "c"}},
        "deploymentSpec": {"executors": {"c": {"container": {"image": image, "command": ["run"]}}}},
    })
    .to_string()
}

fn chain(count: usize) -> String {
    let name = |index| format!("step-{index}");
    flat((0..count).map(|index| (name(index), Vec::from_iter(index.checked_sub(1).map(name)))), "a")
}

#[test]
fn a_loops_iterations_are_one_node_with_the_findings_of_check() {
    let sandbox = Sandbox::new().file("p.yaml", looping(CONTAINER, DOTTED));
    let finding =
        &serde_json::from_slice::<Value>(&sandbox.run("check p.yaml --format json").stdout)
            .unwrap()["findings"][0];
    let findings = json!([{"rule": "invalid-volume-name", "severity": "error", "message": finding["message"]}]);
    let nodes = json!([
        {"task": "for-loop-1", "kind": "loop", "parent": null, "skipped": false, "findings": []},
        {"task": "for-loop-1[*]/train", "kind": "task", "parent": "for-loop-1", "skipped": false, "findings": findings},
    ]);
    assert_eq!(
        sandbox.run("graph p.yaml --format json").json(),
        json!({"nodes": nodes, "edges": []})
    );
    assert_eq!(
        sandbox.run("graph p.yaml --format mermaid").text(),
        r#"flowchart TD
  subgraph n0["for-loop-1 · loop, 2 iterations"]
    direction TB
    n1("train<br>trainer<br>✕ 1 error")
    style n1 stroke:#e5484d,stroke-width:3px
  end
"#
    );
    let page = sandbox.run("graph p.yaml --format html").text();
    assert!(page.contains("Pod of for-loop-1[0]/train") && page.contains("secretName: db.creds"));
    assert!(page.contains(&format!("<code>p.yaml:{}</code>", finding["line"])));
    assert!(page.contains("<code>secret_name</code>"));

    let sandbox = sandbox.file("kfpod.toml", "allow = ['invalid-volume-name']");
    assert!(!sandbox.run("graph p.yaml").text().contains("1 error"));
}

#[test]
fn json_has_every_edge_and_a_picture_only_those_that_no_other_path_implies() {
    let tasks = [("a", vec![]), ("b", vec!["a"]), ("c", vec!["a", "b"])];
    let tasks =
        tasks.map(|(name, before)| (name.into(), before.into_iter().map(Into::into).collect()));
    let sandbox = Sandbox::new().file("p.json", flat(tasks, "a"));
    let edge = |from, to| json!({"from": from, "to": to});
    assert_eq!(
        sandbox.run("graph p.json --format json").json()["edges"],
        json!([edge("a", "b"), edge("a", "c"), edge("b", "c")])
    );
    assert!(
        sandbox
            .run("graph p.json --format mermaid")
            .text()
            .ends_with(")\n  n0 --> n1\n  n1 --> n2\n")
    );
    assert_eq!(sandbox.run("graph p.json").text().matches("class=\"arrow\"").count(), 2);
}

#[test]
fn a_users_text_stays_text_and_a_credential_is_masked_even_where_it_is_cut() {
    let name = "\"]<img src=x>&`\u{1b}\n%%";
    let image = format!("{}-ghp_{}", "a".repeat(30), "Zq7".repeat(12));
    let sandbox = Sandbox::new().file("p.json", flat([(name.to_owned(), Vec::new())], &image));
    let markup = "&quot;]&lt;img src=x&gt;&amp;`\\u{1b}\\n%%";
    let mermaid = "#34;#93;#60;img src=x#62;#38;#96;#92;u#123;1b#125;#92;n#37;#37;";
    for (format, escaped) in [("svg", markup), ("html", markup), ("mermaid", mermaid)] {
        let text = sandbox.run(&format!("graph p.json --format {format}")).text();
        assert!(text.contains(escaped), "{text}");
        assert!(!["<img", "\u{1b}", "Zq7"].iter().any(|raw| text.contains(raw)), "{text}");
    }
    assert!(!sandbox.run("graph p.json --format json").text().contains("Zq7"));
}

#[test]
fn the_page_loads_nothing() {
    let page = Sandbox::new().file("p.json", chain(2)).run("graph p.json --format html").text();
    assert!(page.contains("default-src 'none'"));
    assert!(!["src=", "href=", "@import"].iter().any(|reference| page.contains(reference)));
}

#[test]
fn past_a_limit_it_says_how_to_draw_a_part_and_that_works() {
    let sandbox = Sandbox::new().file("p.json", chain(2001));
    sandbox.run("graph p.json").assert_refuses(
        1,
        "at most 2000 tasks and boxes, and this one would have 2001; draw a part with --task GLOB",
    );
    assert_eq!(
        sandbox.run("graph p.json --task step-12?").text().matches("class=\"arrow\"").count(),
        9
    );
    assert_eq!(
        sandbox.run("graph p.json --format json").json()["edges"].as_array().unwrap().len(),
        2000
    );
    sandbox.run("graph p.json --task stop").assert_refuses(2, "no task that matches \"stop\"");

    let firsts: Vec<String> = (0..150).map(|index| format!("a-{index}")).collect();
    let seconds = (0..150).map(|index| (format!("b-{index}"), firsts.clone()));
    let dense = flat(firsts.iter().map(|name| (name.clone(), Vec::new())).chain(seconds), "a");
    sandbox.file("p.json", dense).run("graph p.json").assert_refuses(1, "at most 20000 arrows");
}

#[test]
fn a_part_keeps_the_boxes_around_it() {
    let sandbox = Sandbox::new().file("p.yaml", looping(CONTAINER, ""));
    assert_eq!(sandbox.run("graph p.yaml --task train").text(), sandbox.run("graph p.yaml").text());
}

#[test]
fn a_real_run_shows_the_worst_state_and_the_pod_of_the_cause() {
    let pipeline = Pipeline::read(looping(CONTAINER, "").as_bytes()).unwrap();
    let run = pipeline.compose(&Arguments::default(), Site::default()).unwrap();
    let [first, second] = ["for-loop-1[0]/train", "for-loop-1[1]/train"];
    let outcome = Outcome {
        states: [(first.into(), State::Succeeded), (second.into(), State::Failed)].into(),
        causes: vec![Cause {
            text: "out of memory\n  <killed>".into(),
            tasks: vec![second.into()],
        }],
    };
    let page = Graph::new(&run, &[]).unwrap().with_outcome(outcome).html().unwrap();
    for expected in [
        "★ cause, ✕ failed 1/2</title>",
        "<pre>  &lt;killed&gt;</pre>",
        "Pod of for-loop-1[1]/train",
    ] {
        assert!(page.contains(expected), "{expected}");
    }
}
