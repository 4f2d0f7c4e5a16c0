//! The most of each resource that the tasks of a run take at one time.
//!
//! Tasks wait only for tasks of their own DAG, so an inner DAG or a loop counts as one task with its
//! own peak. Branches exclude each other where no value of the run makes both conditions true.

use std::cell::Cell;
use std::collections::{BTreeMap, BTreeSet, HashMap};

use kfpod_k8s::requests::{self, Amounts};
use kfpod_spec::TaskPath;
use kfpod_stock::Feature;
use kfpod_types::ml_pipelines::PipelineTaskSpec;
use petgraph::unionfind::UnionFind;

use super::antichain;
use super::branches::{Assignment, Condition, Variables};
use crate::Run;

/// How many tasks and conditions the search through the branches may look at, for one resource.
const MAX_STEPS: usize = 2_000_000;
/// Each variable is a level of recursion.
const MAX_ASSIGNED: usize = 200;

/// The most of one resource that tasks take at one time.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Peak {
    /// As a Kubernetes quantity.
    pub amount: String,
    /// The paths of tasks that take this much together. One with `[*]` stands for as many as
    /// its loop's limit.
    pub tasks: Vec<TaskPath>,
}

/// What each pod of a run takes.
#[derive(Clone, Debug, Default)]
pub struct Usage(HashMap<TaskPath, Amounts>);

impl Usage {
    /// Records the amounts of the task with this path.
    pub fn add(&mut self, task: &TaskPath, amounts: Amounts) {
        if !amounts.is_empty() {
            self.0.insert(task.clone(), amounts);
        }
    }

    /// The peak of each resource. `unknown` gets a sentence for what keeps one from being exact.
    pub fn peaks(&self, run: &Run, unknown: &mut BTreeSet<String>) -> BTreeMap<String, Peak> {
        let mut builder =
            Builder { run, usage: self, variables: Variables::default(), groups: 0, unknown };
        let Some(root) = builder.component(None, run.pipeline().root_path()) else {
            return BTreeMap::new();
        };
        let variables = builder.variables.with_samples();
        let resources: BTreeSet<&String> = self.0.values().flat_map(Amounts::keys).collect();
        let peak = |resource: &String| {
            let search = Search {
                resource,
                variables: &variables,
                steps: Cell::new(0),
                is_cut_short: Cell::new(false),
            };
            let mut best = Set::default();
            search.branch(&root, &mut Assignment::new(), &mut best);
            if search.is_cut_short.get() {
                unknown.insert(format!("there are too many branches to try, so the peak of {resource} is an upper bound"));
            }
            let amount = requests::show(resource, best.weight.try_into().unwrap_or(i128::MAX));
            let mut tasks: Vec<TaskPath> = best.tasks.into_iter().cloned().collect();
            tasks.sort();
            (resource.clone(), Peak { amount, tasks })
        };
        resources.into_iter().map(peak).collect()
    }
}

enum Node<'r> {
    Pod(&'r TaskPath, &'r Amounts),
    /// Its groups, and pairs of an earlier and a later one.
    Dag(Vec<Group<'r>>, Vec<(usize, usize)>),
    /// The iterations, and how many of them can run at once.
    Loop(Vec<Node<'r>>, usize),
    /// An iteration that stands for this many.
    Repeated(Box<Node<'r>>, usize),
}

/// Tasks with the same tasks before and after them. The branches of one `dsl.If` are such.
type Group<'r> = Vec<(Node<'r>, Option<Condition<'r>>)>;

struct Builder<'r, 'u> {
    run: &'r Run,
    usage: &'r Usage,
    variables: Variables,
    groups: usize,
    unknown: &'u mut BTreeSet<String>,
}

impl<'r> Builder<'r, '_> {
    /// `None` if nothing in it takes anything.
    fn component(&mut self, name: Option<&str>, path: TaskPath) -> Option<Node<'r>> {
        let pipeline = self.run.pipeline();
        if pipeline.dag(name).is_none() {
            return self
                .usage
                .0
                .get_key_value(&path)
                .map(|(path, amounts)| Node::Pod(path, amounts));
        }
        let tasks: Vec<(&str, &PipelineTaskSpec)> = pipeline.tasks_of(name).collect();
        let indices: HashMap<&str, usize> =
            tasks.iter().enumerate().map(|(index, (name, _))| (*name, index)).collect();
        let mut neighbours: Vec<[BTreeSet<usize>; 2]> = vec![Default::default(); tasks.len()];
        for (later, (_, spec)) in tasks.iter().enumerate() {
            for &earlier in spec.upstream_tasks().filter_map(|task| indices.get(task)) {
                neighbours[later][0].insert(earlier);
                neighbours[earlier][1].insert(later);
            }
        }
        let mut numbers = HashMap::new();
        let mut number_of = |own| {
            let next = numbers.len();
            *numbers.entry(own).or_insert(next)
        };
        let group_of: Vec<usize> = neighbours.iter().map(&mut number_of).collect();
        let (mut groups, mut order): (Vec<Group>, _) = (Vec::new(), BTreeSet::new());
        groups.resize_with(numbers.len(), Vec::new);
        let first_group = self.groups;
        self.groups += groups.len();
        for (index, (task, spec)) in tasks.into_iter().enumerate() {
            order.extend(
                neighbours[index][0].iter().map(|&earlier| (group_of[earlier], group_of[index])),
            );
            let path = path.child(task);
            let open = spec.condition().zip(self.run.walk().undecided.get(&path));
            if let Some(node) = self.task(spec, path) {
                let condition = open.map(|(text, inputs)| {
                    Condition::new(
                        spec,
                        text,
                        inputs,
                        first_group + group_of[index],
                        &mut self.variables,
                    )
                });
                groups[group_of[index]].push((node, condition));
            }
        }
        groups
            .iter()
            .any(|group| !group.is_empty())
            .then(|| Node::Dag(groups, order.into_iter().collect()))
    }

    fn task(&mut self, spec: &PipelineTaskSpec, path: TaskPath) -> Option<Node<'r>> {
        let callee = Some(spec.component_ref.as_ref()?.name.as_str());
        if spec.iterator.is_none() {
            return self.component(callee, path);
        }
        let is_honoured =
            self.run.site().backend().is_none_or(|release| release.has(Feature::LoopParallelism));
        let limit =
            spec.iterator_policy.and_then(|policy| usize::try_from(policy.parallelism_limit).ok());
        let limit = limit.filter(|&limit| limit > 0 && is_honoured);
        if let Some(count) = *self.run.walk().loops.get(&path)? {
            let iterations: Vec<Node> = (0..count)
                .filter_map(|index| self.component(callee, path.iteration(Some(index))))
                .collect();
            return (!iterations.is_empty())
                .then(|| Node::Loop(iterations, limit.unwrap_or(count)));
        }
        let iteration = self.component(callee, path.iteration(None))?;
        let counted = limit.map_or("one, and each further one adds to it".to_owned(), |limit| {
            format!("its limit of {limit}")
        });
        self.unknown.insert(format!(
            "the number of iterations of {} is a value of the run; the peak counts {counted}",
            path.without_iterations()
        ));
        Some(Node::Repeated(Box::new(iteration), limit.unwrap_or(1)))
    }
}

/// Tasks that can run at one time.
#[derive(Default)]
struct Set<'r> {
    weight: u128,
    tasks: Vec<&'r TaskPath>,
    /// The variables that some of their conditions still depend on.
    open: Vec<usize>,
}

impl<'r> FromIterator<Set<'r>> for Set<'r> {
    fn from_iter<I: IntoIterator<Item = Self>>(sets: I) -> Self {
        sets.into_iter().fold(Self::default(), |mut all, set| {
            all.weight = all.weight.saturating_add(set.weight);
            all.tasks.extend(set.tasks);
            all.open.extend(set.open);
            all
        })
    }
}

struct Search<'a> {
    resource: &'a str,
    variables: &'a Variables,
    steps: Cell<usize>,
    is_cut_short: Cell<bool>,
}

impl Search<'_> {
    /// With open conditions taken as true, a peak is an upper bound. Where it rests on a variable that
    /// several groups test, each value of that variable is tried.
    fn branch<'r>(&self, root: &Node<'r>, assignment: &mut Assignment, best: &mut Set<'r>) {
        let bound = self.heaviest(root, assignment);
        if bound.weight <= best.weight {
            return;
        }
        let mut open = bound.open.clone();
        open.sort_unstable();
        let contested = open.chunk_by(usize::eq).max_by_key(|uses| uses.len()).map(|uses| uses[0]);
        let Some(variable) = contested.filter(|_| self.may_go_on(assignment)) else {
            *best = bound;
            return;
        };
        for sample in self.variables.all[variable].samples.iter() {
            assignment.insert(variable, sample.clone());
            self.branch(root, assignment, best);
            if best.weight == bound.weight {
                break;
            }
        }
        assignment.remove(&variable);
    }

    fn may_go_on(&self, assignment: &Assignment) -> bool {
        let may = self.steps.get() < MAX_STEPS && assignment.len() < MAX_ASSIGNED;
        self.is_cut_short.set(self.is_cut_short.get() || !may);
        may
    }

    fn heaviest<'r>(&self, node: &Node<'r>, assignment: &mut Assignment) -> Set<'r> {
        self.steps.set(self.steps.get() + 1);
        match node {
            Node::Pod(path, amounts) => {
                let weight = amounts
                    .get(self.resource)
                    .map_or(0, |amount| amount.unsigned_abs().min(u128::MAX >> 24));
                Set {
                    weight,
                    tasks: Vec::from_iter((weight > 0).then_some(*path)),
                    open: Vec::new(),
                }
            }
            Node::Loop(iterations, limit) => {
                let mut sets: Vec<Set> = iterations
                    .iter()
                    .map(|iteration| self.heaviest(iteration, assignment))
                    .collect();
                sets.sort_by_key(|set| std::cmp::Reverse(set.weight));
                sets.into_iter().take(*limit).collect()
            }
            Node::Repeated(iteration, count) => {
                let set = self.heaviest(iteration, assignment);
                Set {
                    weight: set.weight.saturating_mul(*count as u128).min(u128::MAX >> 24),
                    ..set
                }
            }
            Node::Dag(groups, order) => {
                let mut sets: Vec<Set> =
                    groups.iter().map(|group| self.of_group(group, assignment)).collect();
                let weights: Vec<u128> = sets.iter().map(|set| set.weight).collect();
                antichain::heaviest(&weights, order)
                    .into_iter()
                    .map(|index| std::mem::take(&mut sets[index]))
                    .collect()
            }
        }
    }

    fn of_group<'r>(&self, group: &Group<'r>, assignment: &mut Assignment) -> Set<'r> {
        let mut sets: Vec<Set> =
            group.iter().map(|(node, _)| self.heaviest(node, assignment)).collect();
        let conditions = group
            .iter()
            .enumerate()
            .filter_map(|(index, (_, condition))| Some((index, condition.as_ref()?)));
        let branches: Vec<Branch> = conditions
            .map(|(index, condition)| (index, condition, sets[index].weight))
            .filter(|branch| branch.2 > 0)
            .collect();
        let (mut taken, mut open) = (BTreeSet::new(), Vec::new());
        for part in independent_parts(&branches) {
            let choice = self.choose(&part, assignment);
            taken.extend(choice.taken);
            open.extend(choice.open);
        }
        for (index, ..) in branches.into_iter().filter(|(index, ..)| !taken.contains(index)) {
            sets[index] = Set::default();
        }
        let mut all: Set = sets.into_iter().collect();
        all.open.extend(open);
        all
    }

    /// The heaviest branches that can be taken together, over the variables that only this group tests.
    fn choose(&self, branches: &[Branch], assignment: &mut Assignment) -> Choice {
        self.steps.set(self.steps.get() + branches.len());
        let (mut decided, mut open) = (Choice::default(), Vec::new());
        for &branch @ (index, condition, weight) in branches {
            match condition.holds(assignment) {
                Some(false) => {}
                Some(true) => decided.take(index, weight),
                None => open.push(branch),
            }
        }
        let unassigned =
            || open.iter().flat_map(|(_, condition, _)| condition.unassigned(assignment));
        let own = unassigned().find(|&variable| self.variables.all[variable].groups.len() == 1);
        let Some(variable) = own.filter(|_| self.may_go_on(assignment)) else {
            decided.open = unassigned().collect();
            open.iter().for_each(|&(index, _, weight)| decided.take(index, weight));
            return decided;
        };
        let (mut best, all) = (Choice::default(), open.iter().map(|branch| branch.2).sum());
        for sample in self.variables.all[variable].samples.iter() {
            assignment.insert(variable, sample.clone());
            best =
                std::cmp::max_by_key(self.choose(&open, assignment), best, |choice| choice.weight);
            if best.weight == all {
                break;
            }
        }
        assignment.remove(&variable);
        best.weight += decided.weight;
        best.taken.extend(decided.taken);
        best
    }
}

/// A task's index in its group, its condition and its weight.
type Branch<'a> = (usize, &'a Condition<'a>, u128);

#[derive(Default)]
struct Choice {
    weight: u128,
    taken: BTreeSet<usize>,
    open: Vec<usize>,
}

impl Choice {
    fn take(&mut self, index: usize, weight: u128) {
        self.weight += weight;
        self.taken.insert(index);
    }
}

/// Splits the branches into parts that share no variable, each of which can be searched alone.
fn independent_parts<'a>(branches: &[Branch<'a>]) -> Vec<Vec<Branch<'a>>> {
    let (mut joined, mut first_user, none) =
        (UnionFind::new(branches.len()), HashMap::new(), Assignment::new());
    for (position, (_, condition, _)) in branches.iter().enumerate() {
        condition.unassigned(&none).for_each(|variable| {
            _ = joined.union(position, *first_user.entry(variable).or_insert(position))
        });
    }
    let mut parts: BTreeMap<usize, Vec<Branch>> = BTreeMap::new();
    branches
        .iter()
        .zip(joined.into_labeling())
        .for_each(|(branch, part)| parts.entry(part).or_default().push(*branch));
    parts.into_values().collect()
}
