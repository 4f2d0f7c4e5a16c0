//! Loops: one call of the component for each item.

use kfpod_driver::{Code, Resolved};
use kfpod_types::ml_pipelines::ParameterIteratorSpec;
use kfpod_types::ml_pipelines::parameter_iterator_spec::items_spec::Kind as Items;
use serde_json::Value;

use super::fill::has_braces;
use super::scope::{Bindings, Bound, Scope};
use super::{Call, Walker, outputs, skip, skipped_value};
use crate::violation::Ineffective;
use crate::{Problem, Unresolved};

impl<'p> Walker<'_, 'p> {
    pub(super) fn run_loop(
        &mut self,
        scope: &Scope<'p>,
        mut call: Call<'p>,
        iterator: &'p ParameterIteratorSpec,
        mut passed: Bindings<'p>,
    ) -> Bindings<'p> {
        let Bound { value: items, origin, deferred, .. } = self.items(&call, iterator, &passed);

        let known = if let Resolved::Value(list) = &items {
            list.as_array().filter(|_| !call.is_skipped)
        } else {
            None
        };
        self.record_loop(&call, known.map(Vec::len));
        if known.is_none_or(|items| !items.is_empty()) {
            self.backend.iterations(&mut self.log, &call, iterator, &mut passed);
        }
        let mut iterations = Vec::new();
        for (index, item) in known.into_iter().flatten().enumerate() {
            if self.is_over_limit() {
                break;
            }
            self.log.budget.spend_on(item);
            let mut inputs = passed.clone();
            let item = match origin
                .as_deref()
                .filter(|_| self.semantics.passes_text && has_braces(item))
            {
                // Argo fills in its variables in a loop's items too.
                Some(origin) => self.fill(&call, item.clone().into(), origin.clone(), None),
                None => Bound {
                    origin: origin.clone(),
                    deferred: deferred.clone(),
                    ..Resolved::from(item.clone()).into()
                },
            };
            inputs.parameters.insert(&iterator.item_input, item);
            iterations.push(self.run_iteration(
                scope,
                &call,
                Some(index),
                known.is_some_and(|items| items.len() > 1),
                inputs,
            ));
        }
        let mut outputs = if known.is_some() {
            outputs::collected(&call, &iterations)
        } else {
            outputs::declared(&call)
        };
        self.take_given(&call, &mut outputs);
        if iterations.is_empty() {
            if known.is_some() {
                skip(&mut call, &mut passed);
            }
            let item = match &items {
                Resolved::Unknown(list) => Unresolved::combine([list], Unresolved::ITEM_STAND_IN),
                _ => skipped_value(&iterator.item_input),
            };
            passed.parameters.insert(&iterator.item_input, item.into());
            let any = self.run_iteration(scope, &call, None, true, passed);
            iterations.extend(known.is_none().then_some(any));
        }
        self.backend.collected(&call, &iterations, known.map(Vec::len), &mut outputs);
        outputs
    }

    pub(super) fn run_iteration(
        &mut self,
        scope: &Scope<'p>,
        call: &Call<'p>,
        index: Option<usize>,
        has_others: bool,
        passed: Bindings<'p>,
    ) -> Bindings<'p> {
        let is_serial = self.semantics.limits_parallelism
            && call
                .spec
                .and_then(|spec| spec.iterator_policy)
                .is_some_and(|policy| policy.parallelism_limit == 1);
        let is_parallel = call.is_parallel || (has_others && !is_serial);
        let call = Call { path: call.path.iteration(index), is_parallel, ..*call };
        let step = self.enter(&call, Vec::new(), true);
        let inputs = self.complete(&call, passed);
        let outputs = self.run(scope, &call, inputs);
        self.leave(step);
        outputs
    }

    /// A list, or a value that is not known.
    fn items(
        &mut self,
        call: &Call<'p>,
        iterator: &ParameterIteratorSpec,
        passed: &Bindings,
    ) -> Bound {
        let path = call.field().field("parameterIterator").field("items");
        let source = match iterator.items.as_ref().and_then(|items| items.kind.as_ref()) {
            Some(Items::Raw(text)) => {
                let path = path.clone().field("raw");
                let shared = self.written.entry(path).or_insert_with_key(|path| {
                    let list = serde_json::from_str(text).ok().filter(Value::is_array);
                    Bound::written_at(
                        list.unwrap_or_else(|| text.as_str().into()).into(),
                        path.clone(),
                    )
                });
                Ok(shared.clone())
            }
            Some(Items::InputParameter(name)) => passed
                .parameters
                .get(name.as_str())
                .cloned()
                .ok_or_else(|| (Code::BadReference, format!("the task has no input {name:?}"))),
            None => Err((Code::BadReference, "names no list".to_owned())),
        };
        let list = source.and_then(|Bound { value, origin, mut deferred, .. }| {
            if self.log.report_deferred(call, &mut deferred) {
                return Ok(Bound::invalid());
            }
            let is_other_json =
                |text: &str| serde_json::from_str::<Value>(text).is_ok_and(|json| !json.is_array());
            let is_raw = origin.as_deref() == Some(&path.clone().field("raw"));
            if let Resolved::Value(text) = &value
                && self.semantics.passes_text
                && !is_raw
                && text.as_str().is_some_and(is_other_json)
            {
                let problem = Problem::loss(Ineffective::NotAList, path.clone());
                self.log.report(call, problem.with_origin(origin.as_deref().cloned()));
                return Ok(Resolved::from(Value::Array(Vec::new())).into());
            }
            let list = match &value {
                Resolved::Value(list) if list.is_array() => Some(value.clone()),
                Resolved::Value(text) => text
                    .as_str()
                    .filter(|text| self.log.budget.spend(text.len()))
                    .and_then(|text| serde_json::from_str(text).ok())
                    .filter(Value::is_array)
                    .map(Resolved::from),
                Resolved::Null => Some(Value::Array(Vec::new()).into()),
                Resolved::Unknown(_) => Some(value.clone()),
            };
            let shown = || value.to_text().unwrap_or_default().chars().take(80).collect::<String>();
            list.map(|value| Bound { origin, deferred, ..value.into() }).ok_or_else(|| {
                (Code::WrongType, format!("expected a list to loop over, found {:?}", shown()))
            })
        });
        list.unwrap_or_else(|(code, reason)| {
            self.log.report(call, Problem::error(code, path, reason));
            Bound::invalid()
        })
    }
}
