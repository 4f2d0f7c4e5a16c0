//! The conditions that the driver's CEL refuses.

use kfpod_stock::{Feature, Release};
use kfpod_types::FieldPath;
use serde_json::Value;

use super::inputs::in_driver;
use crate::Problem;
use crate::violation::Condition;
use crate::walk::condition::{self, Mismatch};

/// The fields of `ExecutorInput`, the literals, the types, and the packages of known messages.
const VARIABLES: &str = "inputs outputs true false null bool bytes double int list map null_type \
    string type uint google ml_pipelines";
const FUNCTIONS: &str =
    "bool bytes double duration dyn has int matches parseJson size string timestamp type uint";
const METHODS: &str = "contains endsWith matches size startsWith getDate getDayOfMonth getDayOfWeek \
    getDayOfYear getFullYear getHours getMilliseconds getMinutes getMonth getSeconds";
/// The first argument of each declares a variable.
const MACROS: &str = "all exists exists_one existsOne filter map";
const OPERATORS: [&str; 16] =
    ["||", "&&", "==", "!=", "<=", ">=", "<", ">", "+", "-", "*", "/", "%", "?", ":", ","];

pub(crate) fn check(
    release: Release,
    text: &str,
    input: &dyn Fn(&str) -> Option<Value>,
    path: FieldPath,
) -> Option<Problem> {
    if let Err(fault) = compile(text) {
        return Some(in_driver(fault, path));
    }
    let feature = Feature::ComparisonsAcrossTypes;
    Some(match condition::mismatch(text, input, release.has(feature))? {
        Mismatch::Compared(left, right) => in_driver(Condition::Compared(left, right), path),
        Mismatch::AcrossTypes(left, right) => {
            in_driver(Condition::Compared(left, right), path).due_to(release, feature)
        }
        Mismatch::Converted(function, value) => {
            in_driver(Condition::Converted(function, start(&value.to_string())), path)
        }
        Mismatch::NotBool(kind) => in_driver(Condition::NotBool(kind), path),
    })
}

fn start(text: &str) -> String {
    text.chars().take(40).collect()
}

/// Checks that operands and operators alternate, that brackets pair up and that each name is
/// declared. It refuses nothing that CEL takes.
fn compile(text: &str) -> Result<(), Condition> {
    let has = |names: &str, name: &str| names.split(' ').any(|known| known == name);
    let (mut rest, mut closers, mut wants_operand) = (text.trim_start(), Vec::new(), true);
    let (mut variables, mut undeclared) = (std::collections::HashSet::new(), None);
    let mut previous = "";
    while let Some(first) = rest.chars().next() {
        let syntax = || Condition::Syntax(start(rest));
        let name = word(rest);
        let after = rest[name.len()..].trim_start();
        let is_prefix = matches!(&*name.to_ascii_lowercase(), "" | "r" | "b" | "br" | "rb");
        let mut length = first.len_utf8();
        if rest.starts_with("//") {
            rest = rest.split_once('\n').unwrap_or_default().1.trim_start();
            continue;
        } else if wants_operand && is_prefix && rest[name.len()..].starts_with(['\'', '"']) {
            let is_raw = name.contains(['r', 'R']);
            length = name.len() + string_length(&rest[name.len()..], is_raw).ok_or_else(syntax)?;
            wants_operand = false;
        } else if wants_operand && !name.is_empty() {
            let is_declared = match (previous, after.strip_prefix('(')) {
                _ if first.is_ascii_digit() => true,
                (".", Some(arguments)) if has(MACROS, name) => {
                    variables.insert(word(arguments.trim_start()));
                    true
                }
                (".", Some(_)) => has(METHODS, name),
                (".", None) => true,
                (_, Some(_)) => has(FUNCTIONS, name),
                (_, None) => {
                    has(VARIABLES, name) || variables.contains(name) || closers.last() == Some(&'}')
                }
            };
            undeclared = undeclared.or((!is_declared).then_some(name));
            (length, wants_operand) = (name.len(), false);
        } else if let Some(index) = "([{".find(first) {
            closers.push([')', ']', '}'][index]);
            wants_operand = true;
        } else if closers.last() == Some(&first)
            && (!wants_operand || matches!(previous, "(" | "[" | "{" | ","))
        {
            closers.pop();
            wants_operand = false;
        } else if first == '.' || (wants_operand && matches!(first, '!' | '-')) {
            wants_operand = true;
        } else {
            let operator = OPERATORS.into_iter().find(|operator| rest.starts_with(operator));
            let operator = operator.or((name == "in").then_some(name)).filter(|_| !wants_operand);
            (length, wants_operand) = (operator.ok_or_else(syntax)?.len(), true);
        }
        (previous, rest) = (&rest[..length], rest[length..].trim_start());
    }
    if wants_operand || !closers.is_empty() {
        return Err(Condition::Syntax(String::new()));
    }
    undeclared.map_or(Ok(()), |name| Err(Condition::Undeclared(start(name))))
}

/// The name or the digits with which a text starts.
fn word(text: &str) -> &str {
    text.split(|next: char| !next.is_ascii_alphanumeric() && next != '_').next().unwrap_or_default()
}

/// The length of the string with which a text starts, if it is a valid one.
fn string_length(text: &str, is_raw: bool) -> Option<usize> {
    let mark = ["'''", "\"\"\"", "'", "\""].into_iter().find(|mark| text.starts_with(mark))?;
    let mut characters = text[mark.len()..].chars();
    while !characters.as_str().starts_with(mark) {
        match characters.next()? {
            '\n' | '\r' if mark.len() == 1 => return None,
            '\\' if !is_raw => {
                let (digits, radix) = match characters.next()? {
                    'x' | 'X' => (2, 16),
                    'u' => (4, 16),
                    'U' => (8, 16),
                    '0'..='3' => (2, 8),
                    other if "abfnrtv\"'\\?`".contains(other) => (0, 16),
                    _ => return None,
                };
                (0..digits).try_for_each(|_| characters.next()?.to_digit(radix).map(drop))?;
            }
            _ => {}
        }
    }
    Some(text.len() - characters.as_str().len() + mark.len())
}
