//! A run with one node for all the iterations of each task.

use std::collections::{BTreeMap, HashMap};

use kfpod_check::Finding;
use kfpod_pipeline::{Node as RunNode, Run};
use kfpod_spec::{TaskKind, TaskPath, select_tasks};
use petgraph::adj::{List, UnweightedList};
use petgraph::algo::tred::dag_transitive_reduction_closure;
use petgraph::visit::IntoNeighbors;

use crate::error::{Error, MAX_NODES};
use crate::outcome::{Cause, Outcome, State};

/// The tasks of a run, the boxes around them, and what is known of each.
pub struct Graph<'r> {
    pub(crate) run: &'r Run,
    /// Each comes after its parent and after those that it waits for.
    pub(crate) nodes: Vec<Node<'r>>,
    /// The nodes with no parent.
    pub(crate) roots: Vec<usize>,
    pub(crate) findings: Vec<Finding>,
    pub(crate) causes: Vec<Cause>,
    /// By the path without iterations.
    indices: HashMap<TaskPath, usize>,
}

/// The numbers are indices into the lists of the [`Graph`].
pub(crate) struct Node<'r> {
    /// It stands for its other iterations in all that they share.
    pub(crate) first: RunNode<'r>,
    /// With `[*]` for each loop above it.
    pub(crate) path: TaskPath,
    pub(crate) name: &'r str,
    pub(crate) parent: Option<usize>,
    pub(crate) children: Vec<usize>,
    /// In ascending order.
    pub(crate) waits_for: Vec<usize>,
    /// Whether these values rule it out in every iteration.
    pub(crate) is_skipped: bool,
    /// Of a loop: how many it has in the whole run, if that is known.
    pub(crate) iterations: Option<usize>,
    pub(crate) findings: Vec<usize>,
    pub(crate) causes: Vec<usize>,
    /// How many of its iterations are in each state.
    pub(crate) states: BTreeMap<State, usize>,
}

impl<'r> Graph<'r> {
    /// The graph of the tasks that these paths, names or globs choose, with the boxes around them.
    /// No pattern chooses the whole run.
    pub fn new(run: &'r Run, tasks: &[String]) -> Result<Self, Error> {
        let (nodes, roots, findings, causes, indices) = Default::default();
        let mut graph = Self { run, nodes, roots, findings, causes, indices };
        let of_run: Vec<RunNode> = run.nodes().collect();
        let paths: Vec<&str> = of_run.iter().map(|node| &**node.path()).collect();
        let chosen = select_tasks(tasks, &paths).map_err(Error::Tasks)?;
        let mut is_shown = HashMap::new();
        // Children come first here, so that each can ask for its parent.
        for (node, is_chosen) in of_run.iter().zip(chosen).rev() {
            let own = is_shown.entry(node.path().without_iterations()).or_insert(false);
            *own |= is_chosen;
            if let Some(parent) = node.parent().filter(|_| *own) {
                is_shown.insert(parent.path().without_iterations(), true);
            }
        }
        for node in of_run {
            let key = node.path().without_iterations();
            if is_shown.get(&key) == Some(&true) {
                graph.add(node, key);
            }
        }
        Ok(graph)
    }

    /// Marks the tasks of these findings. One that concerns only tasks outside the graph is left out.
    #[must_use]
    pub fn with_findings(mut self, findings: Vec<Finding>) -> Self {
        for finding in findings {
            let nodes = self.indices_of(&finding.tasks);
            if finding.tasks.is_empty() || !nodes.is_empty() {
                for node in nodes {
                    self.nodes[node].findings.push(self.findings.len());
                }
                self.findings.push(finding);
            }
        }
        self
    }

    /// Shows the state of each task in a real run, and marks the tasks of each cause.
    #[must_use]
    pub fn with_outcome(mut self, outcome: Outcome) -> Self {
        for (task, state) in outcome.states {
            if let Some(node) = self.index_of(&task) {
                *self.nodes[node].states.entry(state).or_default() += 1;
            }
        }
        for cause in outcome.causes {
            for node in self.indices_of(&cause.tasks) {
                self.nodes[node].causes.push(self.causes.len());
            }
            self.causes.push(cause);
        }
        self
    }

    /// Refuses a graph with too many nodes for a picture, before any work is spent on one.
    pub fn check_size(&self) -> Result<(), Error> {
        let count = self.nodes.len();
        if count > MAX_NODES { Err(Error::TooManyNodes(count)) } else { Ok(()) }
    }

    pub(crate) fn index_of(&self, task: &TaskPath) -> Option<usize> {
        self.indices.get(&task.without_iterations()).copied()
    }

    /// Each node once, in ascending order.
    pub(crate) fn indices_of(&self, tasks: &[TaskPath]) -> Vec<usize> {
        let mut indices: Vec<usize> = tasks.iter().filter_map(|task| self.index_of(task)).collect();
        indices.sort_unstable();
        indices.dedup();
        indices
    }

    /// The edges among all the children of one parent that no longer path implies, as positions in
    /// `siblings`, in ascending order.
    pub(crate) fn arrows(&self, siblings: &[usize]) -> Vec<(usize, usize)> {
        let mut edges: UnweightedList<usize> = List::new();
        for (to, node) in siblings.iter().enumerate() {
            edges.add_node();
            let before = self.nodes[*node].waits_for.iter();
            for from in before.filter_map(|node| siblings.binary_search(node).ok()) {
                edges.add_edge(from, to, ());
            }
        }
        let (needed, _) = dag_transitive_reduction_closure(&edges);
        let from = |from| (&needed).neighbors(from).map(move |to| (from, to));
        (0..siblings.len()).flat_map(from).collect()
    }

    fn add(&mut self, node: RunNode<'r>, key: TaskPath) {
        if let Some(known) = self.indices.get(&key).map(|index| &mut self.nodes[*index]) {
            known.is_skipped &= node.is_skipped();
            if node.is_iteration() && !node.is_skipped() {
                let is_counted = !node.path().ends_with("[*]");
                known.iterations = known.iterations.filter(|_| is_counted).map(|count| count + 1);
            }
            return;
        }
        let index = self.nodes.len();
        let parent = node.parent().and_then(|parent| self.index_of(parent.path()));
        let above = node.parent().map_or(0, |parent| parent.path().len() + 1);
        let name = node.path().get(above..).unwrap_or_default();
        let path = match parent.map(|parent| &self.nodes[parent]) {
            Some(parent) if parent.first.kind() == TaskKind::Loop => {
                parent.path.iteration(None).child(name)
            }
            Some(parent) => parent.path.child(name),
            None => name.into(),
        };
        let mut waits_for: Vec<usize> =
            node.waits_for().filter_map(|before| self.index_of(before.path())).collect();
        waits_for.sort_unstable();
        waits_for.dedup();
        parent.map_or(&mut self.roots, |parent| &mut self.nodes[parent].children).push(index);
        self.indices.insert(key, index);
        self.nodes.push(Node {
            first: node,
            path,
            name,
            parent,
            children: Vec::new(),
            waits_for,
            is_skipped: node.is_skipped(),
            iterations: Some(0),
            findings: Vec::new(),
            causes: Vec::new(),
            states: BTreeMap::new(),
        });
    }
}

impl Node<'_> {
    /// The kind, as the JSON names it.
    pub(crate) fn kind(&self) -> &'static str {
        match self.first.kind() {
            TaskKind::Pod => "task",
            TaskKind::Importer => "importer",
            TaskKind::CreateClaim | TaskKind::DeleteClaim => "claim",
            TaskKind::Loop => "loop",
            TaskKind::Branch => "branch",
            TaskKind::ExitHandler => "exit-handler",
            TaskKind::Pipeline => "pipeline",
        }
    }
}
