//! Fills in the placeholders of constants and defaults.

use std::borrow::Cow;
use std::sync::Arc;

use kfpod_driver::placeholder::{self, Reader};
use kfpod_driver::{Code, Resolved, Unknown};
use kfpod_types::FieldPath;
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;
use serde_json::Value;

use super::{Bindings, Bound, Call, Walker, keep_worse, run_value};
use crate::{Problem, Unresolved};

impl<'p> Walker<'_, 'p> {
    /// Like [`Self::fill`], and keeps a value without placeholders for the next call that has it.
    pub(super) fn fill_written(
        &mut self,
        call: &Call<'p>,
        value: Resolved,
        path: FieldPath,
        argument: Option<(&Bindings, Option<Type>)>,
    ) -> Bound {
        if matches!(&value, Resolved::Value(written) if has_braces(written)) {
            return self.fill(call, value, path, argument);
        }
        let bound = Bound::written_at(value, path.clone());
        self.written.insert(path, bound.clone());
        bound
    }

    /// `value` is written at `path`. For a task's constant, `argument` has the task's other inputs,
    /// which its placeholders can name, and the type of the input that it goes to.
    pub(super) fn fill(
        &mut self,
        call: &Call<'p>,
        value: Resolved,
        path: FieldPath,
        argument: Option<(&Bindings, Option<Type>)>,
    ) -> Bound {
        let Resolved::Value(written) = &value else { return Bound::written_at(value, path) };
        if !has_braces(written) {
            return Bound::written_at(value, path);
        }
        self.log.budget.spend_on(written);
        let input = |name: &str| argument.and_then(|(inputs, _)| inputs.parameters.get(name));
        let constant = written.as_str().filter(|_| argument.is_some());
        let sole = constant.and_then(|text| text.strip_prefix("{{")?.strip_suffix("}}"));
        let is_text = argument.is_some_and(|(_, declared)| declared == Some(Type::String));
        // A stock driver has the text, whatever the type.
        let is_typed = !is_text
            && (!self.semantics.passes_text
                || argument.is_some_and(|(_, declared)| declared.is_none()));
        if let Some(whole) =
            sole.and_then(placeholder::input_name).filter(|_| is_typed).and_then(input)
        {
            return Bound { origin: Some(Arc::new(path)), ..whole.clone() };
        }

        let (mut json, mut unknown, mut deferred, mut formatted_from) =
            (Value::clone(written), Vec::<Unknown>::new(), None, Vec::new());
        for_each_string(&mut json, &mut |text| {
            let filled = placeholder::fill(text, Reader::Plain, |expression| {
                if self.log.budget.is_spent() {
                    return None;
                }
                if let Some(problem) =
                    self.backend.unfilled(call, expression, constant, argument.is_some(), &path)
                {
                    keep_worse(&mut deferred, Some(Arc::new(problem)));
                    return None;
                }
                let name = placeholder::input_name(expression).filter(|_| argument.is_some());
                let value = match (
                    name.map(|name| (name, input(name))),
                    placeholder::leaked_channel(expression),
                ) {
                    (Some((name, Some(bound))), _) => {
                        formatted_from.push(name.to_owned());
                        keep_worse(&mut deferred, bound.deferred.clone());
                        Ok(bound.value.clone())
                    }
                    (Some((name, None)), _) => {
                        Err((Code::BadReference, format!("the task has no input {name:?}")))
                    }
                    (_, Some(leak)) => Err((Code::LeakedChannel, leak)),
                    _ => Ok(run_value(expression, call.name)?),
                };
                let value = value.unwrap_or_else(|(code, reason)| {
                    self.log.report(call, Problem::error(code, path.clone(), reason));
                    Unresolved::invalid()
                });
                let text = value.to_text().unwrap_or_else(|| "null".to_owned());
                if let Resolved::Unknown(part) = value {
                    unknown.push(part);
                }
                self.log.budget.spend_on_filling(&text).then_some(text)
            });
            if let Cow::Owned(filled) = filled {
                *text = filled;
            }
        });
        let mut value = Resolved::from(json);
        if !unknown.is_empty() {
            value = Unresolved::combine(&unknown, value.to_text().unwrap_or_default());
        }
        Bound { deferred, formatted_from: formatted_from.into(), ..Bound::written_at(value, path) }
    }
}

pub(super) fn has_braces(value: &Value) -> bool {
    match value {
        Value::String(text) => text.contains("{{"),
        Value::Array(items) => items.iter().any(has_braces),
        Value::Object(map) => map.values().any(has_braces),
        _ => false,
    }
}

fn for_each_string(value: &mut Value, visit: &mut impl FnMut(&mut String)) {
    match value {
        Value::String(text) => visit(text),
        Value::Array(items) => items.iter_mut().for_each(|item| for_each_string(item, visit)),
        Value::Object(map) => map.values_mut().for_each(|item| for_each_string(item, visit)),
        _ => {}
    }
}
