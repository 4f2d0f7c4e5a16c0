//! The macros, such as `[[RunUUID]]`, that the API server fills into the strings that a run is given.

use std::sync::Arc;

use kfpod_driver::Resolved;
use kfpod_spec::paths;
use kfpod_stock::pod::ID_STAND_IN;
use kfpod_stock::{Feature, Release};
use kfpod_types::ml_pipelines::parameter_type::ParameterTypeEnum as Type;

use crate::violation::Placeholder;
use crate::walk::{Bindings, Call, keep_worse};
use crate::{Problem, Unresolved, Violation};

const STRFTIME: &str = "{{$.currentTime.strftime('";

pub(crate) fn fill(release: Release, call: &Call, inputs: &mut Bindings) {
    for (name, bound) in &mut inputs.parameters {
        let is_text = call.input(name).is_some_and(|input| input.declared_type() == Type::String);
        let Some(text) = is_text.then(|| bound.value.to_text()).flatten() else { continue };
        let is_given = bound.given_for.is_some();
        let (mut filled, mut rest, mut parts) = (String::new(), text.as_str(), Vec::new());
        while let Some((before, written, after)) = next_macro(rest) {
            let sample = sample(written);
            let feature = (is_given && sample.is_some()).then_some(Feature::RunMacros);
            filled += before;
            rest = after;
            if let Some(sample) = sample.filter(|_| is_given && release.has(Feature::RunMacros)) {
                filled += &sample;
                parts.push(Unresolved::Other(written.to_owned()).standing_in(sample));
                bound.deferred.take_if(|problem| matches!(&problem.violation, Violation::Placeholder(Placeholder::NotInRelease(tag)) if written.contains(tag.as_str())));
                continue;
            }
            filled += written;
            if is_macro(written) {
                let path = bound.origin.as_deref().cloned().unwrap_or(paths::input(None, name));
                let problem = Problem::loss(Placeholder::Macro(written.to_owned()), path);
                keep_worse(&mut bound.deferred, Some(Arc::new(problem.due_to(release, feature))));
            }
        }
        if !parts.is_empty() {
            let unknown = parts.iter().chain([&bound.value]).filter_map(|part| match part {
                Resolved::Unknown(unknown) => Some(unknown),
                _ => None,
            });
            bound.value = Unresolved::combine(unknown, filled + rest);
        }
    }
}

/// What is before the next `[[…]]` or `{{$.…}}`, that text, and what follows it.
fn next_macro(text: &str) -> Option<(&str, &str, &str)> {
    let (start, closer) = text.match_indices(['[', '{']).find_map(|(start, _)| {
        let pair = [("[[", "]]"), ("{{$.", "}}")]
            .into_iter()
            .find(|(opener, _)| text[start..].starts_with(opener))?;
        Some((start, pair.1))
    })?;
    let end = start + text[start..].find(closer)? + closer.len();
    Some((&text[..start], &text[start..end], &text[end..]))
}

fn is_macro(written: &str) -> bool {
    ["[[RunUUID]]", "[[Index]]", "[[CurrentTime]]", "[[ScheduledTime]]"].contains(&written)
        || ["[[CurrentTime.", "[[ScheduledTime."].iter().any(|start| written.starts_with(start))
}

/// A stand-in with the shape of the macro's value. No run has a value for a schedule's macros.
fn sample(written: &str) -> Option<String> {
    if let Some(format) = written.strip_prefix(STRFTIME).and_then(|rest| rest.strip_suffix("')}}"))
    {
        let (mut sample, mut characters) = (String::new(), format.chars());
        while let Some(character) = characters.next() {
            match (character == '%').then(|| characters.next()).flatten() {
                None => sample.push(character),
                Some('Y') => sample += "1970",
                Some('F') => sample += "1970-01-01",
                Some('T') => sample += "00:00:00",
                Some(_) => sample += "01",
            }
        }
        return Some(sample);
    }
    let sample = match written {
        "[[RunUUID]]" => ID_STAND_IN,
        "[[CurrentTime]]" => "19700101000000",
        // A Go layout is an example of its own result.
        _ => written.strip_prefix("[[CurrentTime.")?.strip_suffix("]]")?,
    };
    Some(sample.to_owned())
}
