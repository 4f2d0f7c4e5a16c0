//! Compares a component's function with its signature, as the SDK's executor does.

use ruff_python_ast::{Expr, Number};
use ruff_text_size::{Ranged, TextRange};

use crate::fault::{Fault, FaultKind, OutputFault, Place};
use crate::flow::Function;
use crate::runtime::has_word;
use crate::scope::Bindings;
use crate::survey::{Survey, last_name, string};

const ARTIFACT: &str = "name uri path metadata schema_title schema_version custom_path set_path";
/// Each class of artifact, and the attributes that it adds.
const CLASSES: [(&str, &str); 8] = [
    ("Artifact", ""),
    ("Dataset", ""),
    ("HTML", ""),
    ("Markdown", ""),
    ("Model", "framework"),
    ("Metrics", "log_metric"),
    (
        "ClassificationMetrics",
        "log_roc_data_point log_roc_curve set_confusion_matrix_categories \
        log_confusion_matrix_row log_confusion_matrix_cell log_confusion_matrix",
    ),
    (
        "SlicedClassificationMetrics",
        "log_roc_reading load_roc_readings set_confusion_matrix_categories \
        log_confusion_matrix_row log_confusion_matrix_cell load_confusion_matrix",
    ),
];

pub(crate) fn faults(function: &Function, survey: &Survey) -> Vec<Fault> {
    let mut faults = results(function);
    faults.extend(paths(function, survey));
    faults.extend(attributes(function, survey));
    faults
}

fn output(fault: OutputFault, range: TextRange, is_certain: bool) -> Fault {
    Fault { kind: FaultKind::Output(fault), place: Place::Source(range.into()), is_certain }
}

/// The class of the values of an annotation that declares a parameter.
fn parameter_type(annotation: &Expr) -> Option<&'static str> {
    let origin = annotation.as_subscript_expr().map_or(annotation, |it| &it.value);
    Some(match last_name(origin)? {
        "str" => "str",
        "int" => "int",
        "float" => "float",
        "bool" => "bool",
        "list" | "List" if !is_of_artifacts(annotation) => "list",
        "dict" | "Dict" => "dict",
        _ => return None,
    })
}

fn is_of_artifacts(list: &Expr) -> bool {
    let item = list.as_subscript_expr().and_then(|it| last_name(&it.slice));
    item.is_some_and(|item| CLASSES.iter().any(|(class, _)| *class == item))
}

/// The class of a value, where its expression shows it.
fn plain_type(value: &Expr, bindings: &Bindings) -> Option<&'static str> {
    Some(match value {
        Expr::StringLiteral(_) | Expr::FString(_) => "str",
        Expr::BytesLiteral(_) => "bytes",
        Expr::BooleanLiteral(_) => "bool",
        Expr::NumberLiteral(it) if matches!(it.value, Number::Int(_)) => "int",
        Expr::NumberLiteral(_) => "float",
        Expr::List(_) | Expr::ListComp(_) => "list",
        Expr::Dict(_) | Expr::DictComp(_) => "dict",
        Expr::Set(_) | Expr::SetComp(_) => "set",
        Expr::Tuple(_) => "tuple",
        Expr::Call(it) => match &*it.func {
            Expr::Name(name) if !bindings.names.contains_key(name.id.as_str()) => {
                match name.id.as_str() {
                    "len" => "int",
                    "sorted" => "list",
                    name => "str int float bool list dict set".split(' ').find(|it| *it == name)?,
                }
            }
            Expr::Attribute(method) => match (last_name(&method.value), method.attr.as_str()) {
                (Some("json"), "dumps") => "str",
                (_, "join" | "format") if method.value.is_string_literal_expr() => "str",
                _ => return None,
            },
            _ => return None,
        },
        _ => return None,
    })
}

/// The fields of a `NamedTuple(…)` or a `namedtuple(…)`, each with its annotation.
fn fields(call: &Expr) -> Option<Vec<(&str, Option<&Expr>)>> {
    let call = call.as_call_expr()?;
    last_name(&call.func).filter(|name| has_word("NamedTuple namedtuple", name))?;
    let items = match call.arguments.args.get(1) {
        Some(Expr::List(it)) => &it.elts,
        Some(Expr::Tuple(it)) => &it.elts,
        Some(names) => {
            let names = string(names)?.split([' ', ',', '\n']).filter(|name| !name.is_empty());
            return Some(names.map(|name| (name, None)).collect());
        }
        None => {
            let keywords = call.arguments.keywords.iter();
            return keywords.map(|it| Some((it.arg.as_ref()?.as_str(), Some(&it.value)))).collect();
        }
    };
    let fields = items.iter().map(|item| match item {
        Expr::Tuple(pair) => Some((string(pair.elts.first()?)?, pair.elts.get(1))),
        name => Some((string(name)?, None)),
    });
    fields.collect()
}

fn wrong_result(
    value: &Expr,
    annotation: Option<&Expr>,
    bindings: &Bindings,
) -> Option<OutputFault> {
    let type_of = |value: &Expr| plain_type(bindings.value(value).unwrap_or(value), bindings);
    let wrong_type = |field: Option<&str>, annotation: &Expr, value: &Expr| {
        let (expected, found) = (parameter_type(annotation)?, type_of(value)?);
        let fits = expected == found
            || matches!((expected, found), ("float", "int" | "bool") | ("int", "bool"));
        (!fits).then(|| OutputFault::WrongType { field: field.map(str::to_owned), expected, found })
    };
    let Some(annotation) = annotation.filter(|it| !it.is_none_literal_expr()) else {
        return type_of(value).map(|_| OutputFault::Undeclared);
    };
    let Some(declared) = fields(annotation) else { return wrong_type(None, annotation, value) };
    let (names, items): (Option<Vec<&str>>, &[Expr]) = match bindings.value(value).unwrap_or(value)
    {
        Expr::Tuple(it) => (None, &it.elts),
        Expr::Call(it) if type_of(value).is_none() => {
            let own = fields(bindings.value(&it.func).unwrap_or(&it.func))?;
            (Some(own.into_iter().map(|(name, _)| name).collect()), &it.arguments.args)
        }
        _ => {
            let found = type_of(value)?;
            return Some(OutputFault::WrongType { field: None, expected: "tuple", found });
        }
    };
    let found = names.as_ref().map_or(items.len(), Vec::len);
    if items.iter().any(Expr::is_starred_expr) {
        return None;
    } else if found != declared.len() {
        return Some(OutputFault::WrongLength { expected: declared.len(), found });
    }
    declared.iter().enumerate().find_map(|(index, &(field, annotation))| {
        let position =
            names.as_ref().map_or(Some(index), |it| it.iter().position(|it| *it == field));
        let Some(position) = position else {
            return Some(OutputFault::MissingField { field: field.to_owned() });
        };
        wrong_type(Some(field), annotation?, items.get(position)?)
    })
}

fn results(function: &Function) -> Vec<Fault> {
    let Function { definition, bindings, returns, reaches_its_end, .. } = function;
    let annotation = definition.returns.as_deref();
    let values: Vec<_> = returns
        .iter()
        .filter_map(|(it, always_runs)| Some((it.value.as_deref()?, *always_runs)))
        .filter(|(value, _)| !value.is_none_literal_expr())
        .collect();
    let mut faults: Vec<Fault> = values
        .iter()
        .filter_map(|&(value, always_runs)| {
            Some(output(wrong_result(value, annotation, bindings)?, value.range(), always_runs))
        })
        .collect();
    let Some(annotation) = annotation else { return faults };
    let mut types =
        fields(annotation).into_iter().flatten().filter_map(|(_, annotation)| annotation);
    let is_needed = parameter_type(annotation).or_else(|| types.find_map(parameter_type)).is_some();
    if is_needed && (*reaches_its_end || values.len() < returns.len()) {
        let fault = OutputFault::NoResult { is_on_some_paths: !values.is_empty() };
        faults.push(output(fault, annotation.range(), values.is_empty()));
    }
    faults
}

fn paths(function: &Function, survey: &Survey) -> Vec<Fault> {
    let can_end = function.reaches_its_end || !function.returns.is_empty();
    let faults = function.definition.parameters.iter().filter_map(|parameter| {
        let call = parameter.annotation()?.as_call_expr()?;
        let kind = call.arguments.find_argument_value("type", 0)?;
        let is_named = string(kind).is_some_and(|it| has_word("String Integer Float Boolean", it));
        let (name, is_parameter) = (parameter.name().to_string(), parameter_type(kind).is_some());
        let is_read = survey.reads_locals || survey.read_names.contains(name.as_str());
        let fault = match last_name(&call.func).filter(|_| is_parameter || is_named)? {
            "InputPath" => OutputFault::InputPathOfParameter { name },
            "OutputPath" if can_end && !is_read => OutputFault::UnwrittenPath { name },
            _ => return None,
        };
        Some(output(fault, parameter.range(), true))
    });
    faults.collect()
}

fn attributes(function: &Function, survey: &Survey) -> Vec<Fault> {
    let faults = function.attributes.iter().filter_map(|&(read, always_runs)| {
        let (variable, name) = (last_name(&read.value)?, read.attr.as_str());
        let annotation = function.definition.parameters.find(variable)?.annotation()?;
        let (class, is_output) = match annotation {
            Expr::Subscript(it) => {
                let marker = last_name(&it.value).filter(|it| has_word("Input Output", it))?;
                (last_name(&it.slice)?, marker == "Output")
            }
            _ => (last_name(annotation)?, false),
        };
        let &(class, own) = CLASSES.iter().find(|(known, _)| *known == class)?;
        let known: Vec<_> = ARTIFACT.split(' ').chain(own.split_whitespace()).collect();
        let is_fine = known.contains(&name)
            || name.starts_with('_')
            || survey.mentioned.contains(name)
            || survey.tested_names.contains(variable);
        (!is_fine).then(|| Fault {
            kind: FaultKind::UnknownAttribute { class, name: name.to_owned(), known },
            place: Place::Source(read.attr.range.into()),
            // An input has the class that its producer gave it.
            is_certain: always_runs && (is_output || class != "Artifact"),
        })
    });
    faults.collect()
}
