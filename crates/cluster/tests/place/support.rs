//! Places small pipelines on nodes, all written in YAML's flow style.

use kfpod_cluster::{Placement, Placements, PodsToPlace, read_nodes};
use kfpod_document::{Fault, Text};
use kfpod_driver::k8s_openapi::api::core::v1::Node;
use kfpod_pipeline::{Arguments, Pipeline};

/// A reference to an input that has no value.
pub(crate) const LATER: &str = "{componentInputParameter: later}";

pub(crate) fn read(text: &str) -> Result<Vec<Node>, Fault> {
    read_nodes(&Text::decode(text.as_bytes())?)
}

/// A node with 4 CPUs and 8Gi.
pub(crate) fn node(name: &str, labels: &str, spec: &str) -> String {
    format!(
        "---\n{{metadata: {{name: {name}, labels: {{{labels}}}}}, spec: {{{spec}}},
          status: {{allocatable: {{cpu: 4, memory: 8Gi, pods: 110}}}}}}\n"
    )
}

/// Places a task that runs for each of the JSON list `items`, with the item as its input `item`.
#[track_caller]
pub(crate) fn place_each(
    items: &str,
    resources: &str,
    config: &str,
    nodes: &[String],
) -> Placements {
    let text = format!(
        "
root:
  inputDefinitions: {{parameters: {{later: {{parameterType: STRING}}}}}}
  dag:
    tasks:
      loop:
        componentRef: {{name: body}}
        inputs: {{parameters: {{later: {LATER}}}}}
        parameterIterator: {{itemInput: item, items: {{raw: '{items}'}}}}
components:
  body:
    inputDefinitions: {{parameters: {{item: {{}}, later: {{}}}}}}
    dag: {{tasks: {{a: {{componentRef: {{name: a}}, inputs: {{parameters: {{later: {LATER}}}}}}}}}}}
  a: {{executorLabel: a, inputDefinitions: {{parameters: {{later: {{}}}}}}}}
deploymentSpec: {{executors: {{a: {{container: {{image: busybox, resources: {{{resources}}}}}}}}}}}
---
platforms: {{kubernetes: {{deploymentSpec: {{executors: {{a: {{{config}}}}}}}}}}}
"
    );
    let pipeline = Pipeline::read(text.as_bytes()).unwrap();
    let run = pipeline.compose(&Arguments::default(), Default::default()).unwrap();
    let pods = PodsToPlace::of(&run, &[]).unwrap();
    Placements::new(&pods, &read(&nodes.concat()).unwrap(), &Default::default())
}

#[track_caller]
pub(crate) fn place(resources: &str, config: &str, nodes: &[String]) -> Placement {
    Placement::clone(&place_each("[1]", resources, config, nodes).tasks[0].1)
}

/// What speaks against one node.
#[track_caller]
pub(crate) fn reasons(resources: &str, config: &str, node: String) -> Vec<String> {
    let placement = place(resources, config, &[node]);
    assert_eq!(placement.fits.len() + placement.rejected.len(), 1);
    placement.rejected.into_values().flatten().collect()
}
