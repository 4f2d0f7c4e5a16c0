//! `kfpod place`, with nodes from the cluster.

use proptest::prelude::*;
use proptest::sample::select;
use proptest::strategy::ValueTree;
use proptest::test_runner::TestRunner;
use serde_json::{Value, json};

use crate::cli::Project;
use crate::support::{Namespace, eventually};

/// A node with 4 CPUs. Its label and taint keep it, and its test's pods, apart from other tests.
fn node(test: &Namespace, name: &str) -> Value {
    json!({
        "apiVersion": "v1",
        "kind": "Node",
        "metadata": {"name": format!("{}-{name}", test.name), "labels": {"test": test.name}},
        "spec": {"taints": [{"key": "test", "effect": "NoSchedule"}]},
        "status": {"allocatable": {"cpu": "4", "memory": "8Gi", "pods": "110"}},
    })
}

/// Keeps a task to the nodes of its test.
fn confined(test: &Namespace, mut config: Value) -> Value {
    config["nodeSelector"]["labels"]["test"] = test.name.as_str().into();
    let mut tolerations = config["tolerations"].as_array().cloned().unwrap_or_default();
    tolerations.push(json!({"key": "test", "operator": "Exists"}));
    config["tolerations"] = tolerations.into();
    config
}

fn list(items: Vec<Value>) -> Value {
    json!({"apiVersion": "v1", "kind": "List", "items": items})
}

#[test]
fn every_page_of_nodes_is_read() {
    let test = Namespace::new("pages");
    let nodes: Vec<Value> = (0..520).map(|index| node(&test, &format!("{index:03}"))).collect();
    let names: Value = nodes.iter().map(|node| node["metadata"]["name"].clone()).collect();
    test.create(list(nodes));
    let project = Project::new().task("a", json!({}), confined(&test, json!({})));
    // Every node is tainted, so KFP's driver fits none.
    assert_eq!(project.run("place --format json").json(1)["tasks"][0]["fits"], names);
}

#[test]
fn the_scheduler_agrees() {
    let test = Namespace::new("agree");
    let nodes = ["plain", "tainted", "cordoned", "gpu", "exact", "sidecar"].map(|name| {
        let mut node = node(&test, name);
        node["metadata"]["labels"]["pool"] = name.into();
        match name {
            "tainted" => {
                let taint = json!({"key": "team", "value": "speech", "effect": "NoExecute"});
                node["spec"]["taints"].as_array_mut().unwrap().push(taint);
            }
            "cordoned" => node["spec"]["unschedulable"] = true.into(),
            "gpu" => node["status"]["allocatable"]["nvidia.com/gpu"] = "2".into(),
            _ => {}
        }
        node
    });
    test.create(list(nodes.into()));

    let pool = |name: &str| json!({"nodeSelector": {"labels": {"pool": name}}});
    let with = |name, field: &str, item: Value| {
        let mut config = pool(name);
        config[field] = json!([item]);
        config
    };
    let init = |name, policy: Option<&str>| {
        let resources = json!({"requests": {"cpu": "3"}});
        let init =
            json!({"name": "i", "image": "x", "restartPolicy": policy, "resources": resources});
        with(name, "initContainers", init)
    };
    let cpu = |amount| json!({"resourceCpuLimit": amount});
    let gpus = |n| json!({"accelerator": {"resourceType": "nvidia.com/gpu", "resourceCount": n}});
    let among = json!([{"key": "pool", "operator": "In", "values": ["plain", "cordoned"]}]);
    let team = json!({"key": "team", "value": "speech"});
    // No two tasks that fit need the same resource of one node, which `place` does not judge.
    let cases = [
        (
            "affinity",
            json!({}),
            json!({"nodeAffinity": [{"matchExpressions": among}]}),
            Some("plain"),
        ),
        ("typo", json!({}), pool("plian"), None),
        ("taint", json!({}), pool("tainted"), None),
        ("tolerant", json!({}), with("tainted", "tolerations", team), Some("tainted")),
        ("cordon", json!({}), pool("cordoned"), None),
        ("two-gpus", gpus("2"), json!({}), Some("gpu")),
        ("three-gpus", gpus("3"), json!({}), None),
        ("exact", cpu("4"), pool("exact"), Some("exact")),
        ("above", cpu("4001m"), json!({}), None),
        ("init", cpu("3"), init("plain", None), Some("plain")),
        ("sidecar", cpu("3"), init("sidecar", Some("Always")), None),
    ];
    let project = cases.iter().fold(Project::new(), |project, (name, resources, config, _)| {
        project.task(name, resources.clone(), confined(&test, config.clone()))
    });

    let placed = project.run("place --format json").json(1);
    test.create(project.run("render -o json").json(0));
    let pods = eventually("the scheduler's verdicts", || {
        let pods = test.json("get pods -o json")["items"].as_array().unwrap().clone();
        pods.iter().all(|pod| pod["status"]["conditions"].is_array()).then_some(pods)
    });
    for (name, .., expected) in cases {
        let expected = expected.map(|node| format!("{}-{node}", test.name));
        let task = placed["tasks"].as_array().unwrap().iter().find(|task| task["task"] == name);
        assert_eq!(task.unwrap()["fits"], json!(expected.as_slice()), "{name}");
        let pod = pods.iter().find(|pod| pod["metadata"]["annotations"]["kfpod/task"] == name);
        assert_eq!(pod.unwrap()["spec"]["nodeName"], json!(expected), "{name}");
    }
}

/// A pod's labels and spec, with random requests and required affinity to other pods.
fn random_pod() -> impl Strategy<Value = Value> {
    let term = || {
        let term = (select(&["a", "b", "c"][..]), select(&["zone", "host"][..]));
        prop::option::weighted(
            0.3,
            term.prop_map(|(app, key)| {
                let term =
                    json!({"labelSelector": {"matchLabels": {"app": app}}, "topologyKey": key});
                json!({"requiredDuringSchedulingIgnoredDuringExecution": [term]})
            }),
        )
    };
    (select(&["a", "b", "c"][..]), 0..3, 0..4, any::<bool>(), term(), term()).prop_map(|(app, cpu, first, is_sidecar, near, away)| {
        let container = |name: &str, cpu: i32| json!({"name": name, "image": "x", "resources": {"requests": {"cpu": format!("{}m", cpu * 700)}}});
        let mut init = container("init", first);
        init["restartPolicy"] = json!(is_sidecar.then_some("Always"));
        let spec = json!({"containers": [container("main", cpu)], "initContainers": [init], "affinity": {"podAffinity": near, "podAntiAffinity": away},
            "tolerations": [{"key": "test", "operator": "Exists"}], "terminationGracePeriodSeconds": 0});
        json!({"apiVersion": "v1", "kind": "Pod", "metadata": {"labels": {"app": app}}, "spec": spec})
    })
}

/// Each pod is tried on one node, and stays there if it is bound, so every answer is exact.
#[test]
fn the_scheduler_agrees_beside_other_pods() {
    let (mut runner, mut verdicts) = (TestRunner::deterministic(), Vec::new());
    for cluster in 0..3 {
        let test = Namespace::new(&format!("now-{cluster}"));
        let nodes = [Some("east"), Some("east"), Some("west"), None].into_iter().enumerate().map(
            |(index, zone)| {
                let mut node = node(&test, &index.to_string());
                node["metadata"]["labels"]["host"] = node["metadata"]["name"].clone();
                zone.inspect(|zone| {
                    node["metadata"]["labels"]["zone"] = format!("{}-{zone}", test.name).into()
                });
                node
            },
        );
        test.create(list(nodes.collect()));
        for index in 0..16 {
            let (mut pod, target) = (random_pod(), 0..4).new_tree(&mut runner).unwrap().current();
            pod["metadata"]["name"] = format!("pod-{index}").into();
            pod["metadata"]["namespace"] = test.name.as_str().into();
            pod["spec"]["nodeSelector"] = json!({"host": format!("{}-{target}", test.name)});
            let answer =
                Project::new().run_on("pod.json", &pod.to_string(), "place --now --format json");
            let fits_now =
                serde_json::from_str::<Value>(&answer.stdout).unwrap()["tasks"][0]["fitsNow"]
                    .take();
            test.create(&pod);
            let stored = eventually("the scheduler's verdict", || {
                Some(test.json(&format!("get pod pod-{index} -o json")))
                    .filter(|pod| pod["status"]["conditions"].is_array())
            });
            let node = stored["spec"]["nodeName"].as_str();
            assert_eq!(fits_now, json!(node.as_slice()), "{pod}\n{}", stored["status"]);
            verdicts.push(node.is_some());
            if node.is_none() {
                test.run(&format!("delete pod pod-{index}"));
            }
        }
    }
    let bound = verdicts.iter().filter(|is_bound| **is_bound).count();
    assert!((10..38).contains(&bound), "{bound} of 48 were bound, which tests little");
}
