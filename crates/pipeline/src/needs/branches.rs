//! The conditions that only a run decides, and the values that tell their outcomes apart.

use std::collections::{BTreeMap, HashMap, HashSet};
use std::rc::Rc;

use kfpod_driver::Resolved;
use kfpod_types::ml_pipelines::PipelineTaskSpec;
use petgraph::unionfind::UnionFind;
use serde_json::Value;

use crate::Unresolved;
use crate::walk::condition::{self, Operand};

/// A value for some of the variables, by their indices.
pub(super) type Assignment = HashMap<usize, Value>;

/// A value of the run that conditions test, such as a task's output.
#[derive(Default)]
pub(super) struct Variable {
    /// One value for each outcome of its tests.
    pub(super) samples: Rc<[Value]>,
    /// The groups of tasks whose conditions test it.
    pub(super) groups: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Variables {
    pub(super) all: Vec<Variable>,
    /// By the value's source, its stand-in, and the part of it that is meant.
    indices: HashMap<[String; 3], usize>,
    /// The values that each is compared with.
    literals: Vec<(usize, Value)>,
    /// Those that are compared with each other.
    pairs: Vec<(usize, usize)>,
}

impl Variables {
    /// Gives variables that are compared with each other the same samples, enough for every order.
    pub(super) fn with_samples(mut self) -> Self {
        let mut joined = UnionFind::new(self.all.len());
        self.pairs.iter().for_each(|&(left, right)| _ = joined.union(left, right));
        let classes = joined.into_labeling();
        let mut sizes = vec![0; classes.len()];
        classes.iter().for_each(|&class| sizes[class] += 1);
        let (mut samples, mut seen) = (vec![Vec::new(); classes.len()], HashSet::new());
        for (variable, value) in &self.literals {
            let class = classes[*variable];
            let around = around(value, sizes[class]).into_iter();
            samples[class].extend(around.filter(|sample| seen.insert((class, sample.clone()))));
        }
        let shared = samples.into_iter().zip(sizes).map(|(samples, size)| {
            if samples.is_empty() { (0..size).map(Value::from).collect() } else { samples.into() }
        });
        let shared: Vec<Rc<[Value]>> = shared.collect();
        for (variable, class) in self.all.iter_mut().zip(classes) {
            variable.samples = shared[class].clone();
        }
        self
    }
}

pub(super) struct Condition<'r> {
    text: &'r str,
    inputs: &'r BTreeMap<&'r str, Resolved>,
    /// By the name of the input that each goes to.
    variables: BTreeMap<String, usize>,
}

impl<'r> Condition<'r> {
    pub(super) fn new(
        task: &PipelineTaskSpec,
        text: &'r str,
        inputs: &'r BTreeMap<&'r str, Resolved>,
        group: usize,
        all: &mut Variables,
    ) -> Self {
        let mut condition = Self { text, inputs, variables: BTreeMap::new() };
        let comparisons =
            condition::comparisons(text, &|name| condition.input(name, &Assignment::new()));
        for (input, operand) in comparisons {
            let Some(index) = condition.variable(task, input, group, all) else { continue };
            match operand {
                Operand::Value(value) => all.literals.push((index, value)),
                Operand::Input(other) => {
                    let other = condition.variable(task, other, group, all);
                    all.pairs.extend(other.map(|other| (index, other)));
                }
            }
        }
        condition
    }

    fn variable(
        &mut self,
        task: &PipelineTaskSpec,
        input: String,
        group: usize,
        all: &mut Variables,
    ) -> Option<usize> {
        let Resolved::Unknown(unknown) = self.inputs.get(input.as_str())? else { return None };
        // The fields of an unknown item have one source, and only the input's name tells them apart.
        let part = if unknown.stand_in == Unresolved::ITEM_STAND_IN {
            input.clone()
        } else {
            let argument = task.inputs.as_ref().and_then(|inputs| inputs.parameters.get(&input));
            argument.map(|own| own.parameter_expression_selector.clone()).unwrap_or_default()
        };
        let key = [unknown.source.clone(), unknown.stand_in.clone(), part];
        let index = *all.indices.entry(key).or_insert(all.all.len());
        all.all.resize_with(all.indices.len(), Variable::default);
        let groups = &mut all.all[index].groups;
        groups.extend((groups.last() != Some(&group)).then_some(group));
        self.variables.insert(input, index);
        Some(index)
    }

    /// `None` if the assignment leaves it open.
    pub(super) fn holds(&self, assignment: &Assignment) -> Option<bool> {
        condition::evaluate(self.text, &|name| self.input(name, assignment)).ok().flatten()
    }

    pub(super) fn unassigned(&self, assignment: &Assignment) -> impl Iterator<Item = usize> {
        self.variables.values().copied().filter(|variable| !assignment.contains_key(variable))
    }

    fn input(&self, name: &str, assignment: &Assignment) -> Option<Value> {
        match self.inputs.get(name)? {
            Resolved::Value(value) => Some(Value::clone(value)),
            _ => assignment.get(self.variables.get(name)?).cloned(),
        }
    }
}

/// The value, and `count` of its neighbours on each side.
fn around(value: &Value, count: u32) -> Vec<Value> {
    match (value, value.as_f64()) {
        (_, Some(number)) => {
            let steps: [fn(f64) -> f64; 4] =
                [f64::next_up, f64::next_down, |last| last + 1.0, |last| last - 1.0];
            let neighbours = steps.into_iter().flat_map(|step| {
                (0..count).scan(number, move |last, _| {
                    *last = step(*last);
                    Some(*last)
                })
            });
            [number].into_iter().chain(neighbours).map(Value::from).collect()
        }
        (Value::String(text), _) => {
            let longer = (0..count).flat_map(|index| {
                [format!("{text}\0{index}").into(), "\0".repeat(index as usize).into()]
            });
            longer.chain([value.clone()]).collect()
        }
        _ => vec![true.into(), false.into()],
    }
}
