//! The graph for programs.

use serde_json::{Value, json};

use crate::graph::{Graph, Node};

impl Graph<'_> {
    /// Every node, and every edge from a node to a sibling that waits for it.
    pub fn json(&self) -> Value {
        let node = |node: &Node| {
            let findings = node.findings.iter().map(|index| &self.findings[*index]).map(|finding| {
                json!({"rule": finding.name(), "severity": finding.severity.to_string(), "message": finding.message})
            });
            json!({
                "task": node.path,
                "kind": node.kind(),
                "parent": node.parent.map(|parent| &self.nodes[parent].path),
                "skipped": node.is_skipped,
                "findings": findings.collect::<Value>(),
            })
        };
        let edges = self.nodes.iter().flat_map(|to| {
            to.waits_for
                .iter()
                .map(move |from| json!({"from": self.nodes[*from].path, "to": to.path}))
        });
        json!({"nodes": self.nodes.iter().map(node).collect::<Value>(), "edges": edges.collect::<Value>()})
    }
}
