//! The conditions that only a run decides, and the values that tell their outcomes apart.

use std::collections::{BTreeMap, HashMap};

use kfpod_driver::Resolved;
use serde_json::Value;

use crate::walk::condition;

/// A value for some of the variables, by their indices.
pub(super) type Assignment = HashMap<usize, Value>;

/// A value of the run that conditions test, such as a task's output.
#[derive(Default)]
pub(super) struct Variable {
    /// One value for each outcome of its tests.
    pub(super) samples: Vec<Value>,
    /// The groups of tasks whose conditions test it.
    pub(super) groups: Vec<usize>,
}

#[derive(Default)]
pub(super) struct Variables {
    pub(super) all: Vec<Variable>,
    /// Two fields of one unknown item have one source, so the input's name counts too.
    indices: HashMap<(String, String), usize>,
}

pub(super) struct Condition<'r> {
    text: &'r str,
    inputs: &'r BTreeMap<&'r str, Resolved>,
    /// By the name of the input that each goes to.
    variables: BTreeMap<String, usize>,
}

impl<'r> Condition<'r> {
    pub(super) fn new(
        text: &'r str,
        inputs: &'r BTreeMap<&'r str, Resolved>,
        group: usize,
        all: &mut Variables,
    ) -> Self {
        let mut condition = Self { text, inputs, variables: BTreeMap::new() };
        for (input, value) in
            condition::comparisons(text, &|name| condition.input(name, &Assignment::new()))
        {
            let Some(Resolved::Unknown(unknown)) = inputs.get(input.as_str()) else { continue };
            let index = *all
                .indices
                .entry((unknown.source.clone(), input.clone()))
                .or_insert(all.all.len());
            all.all.resize_with(all.indices.len(), Variable::default);
            let Variable { samples, groups } = &mut all.all[index];
            for sample in around(value) {
                samples.extend((!samples.contains(&sample)).then_some(sample));
            }
            groups.extend((groups.last() != Some(&group)).then_some(group));
            condition.variables.insert(input, index);
        }
        condition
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

/// The value, and its neighbours on both sides.
fn around(value: Value) -> Vec<Value> {
    match (&value, value.as_f64()) {
        (_, Some(number)) => {
            [number, number.next_up(), number.next_down(), number + 1.0, number - 1.0]
                .map(Value::from)
                .into()
        }
        (Value::String(text), _) => vec![format!("{text}\0").into(), "".into(), value],
        _ => vec![true.into(), false.into()],
    }
}
