//! The part of CEL that the SDK writes for `dsl.If`, evaluated with three truth values.

use std::cmp::Ordering;

use serde_json::Value;

const MAX_NESTING: usize = 100;

/// `Ok(None)` when the answer depends on an input for which `input` gives `None`. The error is the
/// text from where the condition could not be read.
pub(crate) fn evaluate<'t>(
    condition: &'t str,
    input: &dyn Fn(&str) -> Option<Value>,
) -> Result<Option<bool>, &'t str> {
    let mut parser = Parser::new(condition, input);
    let value = parser.disjunction()?;
    if parser.rest.trim().is_empty() { Ok(truth(&value)) } else { Err(parser.rest) }
}

/// Each input without a value that the condition compares with a known value, and that value.
pub(crate) fn comparisons(
    condition: &str,
    input: &dyn Fn(&str) -> Option<Value>,
) -> Vec<(String, Operand)> {
    let mut parser = Parser::new(condition, input);
    _ = parser.disjunction();
    parser.comparisons
}

/// What an input without a value is compared with.
pub(crate) enum Operand {
    Value(Value),
    /// Another such input, by its name.
    Input(String),
}

/// Types that do not go together. Each is named as in CEL.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum Mismatch {
    /// No comparison takes these two.
    Compared(&'static str, &'static str),
    /// Only a CEL that compares across types takes these two.
    AcrossTypes(&'static str, &'static str),
    /// This function does not take this value.
    Converted(&'static str, Value),
    /// The whole condition has this type.
    NotBool(&'static str),
}

/// The mismatch on which a condition fails, whatever the values that are not known.
pub(crate) fn mismatch(
    condition: &str,
    input: &dyn Fn(&str) -> Option<Value>,
    compares_across_types: bool,
) -> Option<Mismatch> {
    let mut parser = Parser { compares_across_types, ..Parser::new(condition, input) };
    let value = parser.disjunction().ok().filter(|_| parser.rest.trim().is_empty())?;
    let not_bool = parser.type_of(&value).filter(|kind| *kind != "bool").map(Mismatch::NotBool);
    // `false && error` is false.
    let in_evaluation = parser.failed.filter(|_| value.is_none() && !parser.has_unknown);
    parser.refused.or(in_evaluation).or(not_bool)
}

/// `None` is a value that is not known.
type Parsed<'t> = Result<Option<Value>, &'t str>;

fn truth(value: &Option<Value>) -> Option<bool> {
    value.as_ref()?.as_bool()
}

struct Parser<'t, 'i> {
    rest: &'t str,
    input: &'i dyn Fn(&str) -> Option<Value>,
    depth: usize,
    /// The last input that had no value.
    unknown: Option<String>,
    comparisons: Vec<(String, Operand)>,
    has_unknown: bool,
    compares_across_types: bool,
    /// The type that CEL's checker gives the last expression. An input has none.
    checked_type: Option<&'static str>,
    /// The first mismatch that the checker finds.
    refused: Option<Mismatch>,
    /// The first that only the values show.
    failed: Option<Mismatch>,
}

impl<'t, 'i> Parser<'t, 'i> {
    fn new(condition: &'t str, input: &'i dyn Fn(&str) -> Option<Value>) -> Self {
        Self {
            rest: condition,
            input,
            depth: 0,
            unknown: None,
            comparisons: Vec::new(),
            has_unknown: false,
            compares_across_types: true,
            checked_type: None,
            refused: None,
            failed: None,
        }
    }

    /// The type of the last expression, which has this value. Every number in an input is a double.
    fn type_of(&self, value: &Option<Value>) -> Option<&'static str> {
        self.checked_type.or(match value {
            Some(Value::Number(_)) => Some("double"),
            Some(Value::String(_)) => Some("string"),
            Some(Value::Bool(_)) => Some("bool"),
            Some(Value::Array(_)) => Some("list"),
            Some(Value::Object(_)) => Some("map"),
            Some(Value::Null) | None => None,
        })
    }

    fn eat(&mut self, token: &str) -> bool {
        self.rest = self.rest.trim_start();
        self.rest.strip_prefix(token).map(|rest| self.rest = rest).is_some()
    }

    fn expect(&mut self, token: &str) -> Result<(), &'t str> {
        if self.eat(token) { Ok(()) } else { Err(self.rest) }
    }

    fn disjunction(&mut self) -> Parsed<'t> {
        self.chain("||", true, |parser| parser.chain("&&", false, Self::comparison))
    }

    /// One `decisive` part decides the whole, even beside unknown ones.
    fn chain(
        &mut self,
        operator: &str,
        decisive: bool,
        part: fn(&mut Self) -> Parsed<'t>,
    ) -> Parsed<'t> {
        let mut value = part(self)?;
        while self.eat(operator) {
            value = match (truth(&value), truth(&part(self)?)) {
                (left, right) if left == Some(decisive) || right == Some(decisive) => {
                    Some(decisive.into())
                }
                (Some(_), Some(_)) => Some((!decisive).into()),
                _ => None,
            };
            self.checked_type = Some("bool");
        }
        Ok(value)
    }

    fn comparison(&mut self) -> Parsed<'t> {
        type Test = fn(Ordering) -> bool;
        const TESTS: [(&str, Test); 6] = [
            ("==", Ordering::is_eq),
            ("!=", Ordering::is_ne),
            ("<=", Ordering::is_le),
            (">=", Ordering::is_ge),
            ("<", Ordering::is_lt),
            (">", Ordering::is_gt),
        ];
        let left = self.operand()?;
        let (left_type, is_checked) = (self.type_of(&left), self.checked_type.is_some());
        let Some((operator, test)) = TESTS.into_iter().find(|(operator, _)| self.eat(operator))
        else {
            return Ok(left);
        };
        let of_left = self.unknown.take();
        let right = self.operand()?;
        let known = left.as_ref().or(right.as_ref()).cloned().map(Operand::Value);
        self.comparisons.extend(match (of_left, self.unknown.take()) {
            (Some(input), Some(other)) => Some((input, Operand::Input(other))),
            (input, other) => input.or(other).zip(known),
        });
        let types = left_type.zip(self.type_of(&right)).filter(|(left, right)| left != right);
        let is_checked = self.checked_type.replace("bool").is_some() && is_checked;
        if let Some((first, second)) = types {
            let are_numbers = [first, second].iter().all(|kind| matches!(*kind, "int" | "double"));
            if is_checked {
                self.refused.get_or_insert(Mismatch::Compared(first, second));
            } else if !are_numbers && !matches!(operator, "==" | "!=") {
                self.failed.get_or_insert(Mismatch::Compared(first, second));
                return Ok(None);
            } else if !self.compares_across_types {
                self.failed.get_or_insert(Mismatch::AcrossTypes(first, second));
                return Ok(None);
            } else if !are_numbers && left.is_some() && right.is_some() {
                return Ok(Some((operator == "!=").into()));
            }
        }
        let ordering = match (left, right) {
            (Some(Value::Number(left)), Some(Value::Number(right))) => {
                left.as_f64().partial_cmp(&right.as_f64())
            }
            (Some(Value::String(left)), Some(Value::String(right))) => Some(left.cmp(&right)),
            (Some(Value::Bool(left)), Some(Value::Bool(right))) => Some(left.cmp(&right)),
            _ => None,
        };
        Ok(ordering.map(|ordering| test(ordering).into()))
    }

    fn operand(&mut self) -> Parsed<'t> {
        if self.depth == MAX_NESTING {
            return Err(self.rest);
        }
        self.depth += 1;
        let value = if self.eat("!") {
            let value = truth(&self.operand()?).map(|value| (!value).into());
            self.checked_type = Some("bool");
            value
        } else if self.eat("(") {
            self.until_parenthesis()?
        } else if self.eat("int(") {
            self.number("int")?
        } else if self.eat("double(") {
            self.number("double")?
        } else if self.eat("inputs.parameter_values[") || self.eat("inputs.parameters[") {
            let name = self.string()?;
            self.expect("]")?;
            // Schema 2.0.0 names the value's type.
            _ = [".string_value", ".int_value", ".double_value"]
                .into_iter()
                .any(|field| self.eat(field));
            let value = (self.input)(&name).or_else(|| self.unknown.replace(name).and(None));
            self.has_unknown |= value.is_none();
            self.checked_type = None;
            value
        } else {
            let value = Some(self.literal()?);
            self.checked_type = value.as_ref().is_some_and(Value::is_i64).then_some("int");
            self.checked_type = self.type_of(&value);
            value
        };
        self.depth -= 1;
        Ok(value)
    }

    /// The rest of a call of `int` or `double`.
    fn number(&mut self, function: &'static str) -> Parsed<'t> {
        let argument = self.until_parenthesis()?;
        self.checked_type = Some(function);
        let Some(argument) = argument else { return Ok(None) };
        let number = match (argument.as_str(), function) {
            (Some(text), "int") => text.parse::<i64>().ok().map(|whole| whole as f64),
            (Some(text), _) => text.parse().ok(),
            (None, "int") => argument.as_f64().map(f64::trunc),
            (None, _) => argument.as_f64(),
        };
        if number.is_none() {
            self.failed.get_or_insert(Mismatch::Converted(function, argument));
        }
        Ok(number.filter(|number| number.is_finite()).map(Value::from))
    }

    fn until_parenthesis(&mut self) -> Parsed<'t> {
        let value = self.disjunction()?;
        self.expect(")").map(|()| value)
    }

    fn literal(&mut self) -> Result<Value, &'t str> {
        if self.rest.starts_with(['\'', '"']) {
            return self.string().map(Value::from);
        }
        let end = self
            .rest
            .find(|next: char| !next.is_ascii_alphanumeric() && !"+-.".contains(next))
            .unwrap_or(self.rest.len());
        let (word, rest) = self.rest.split_at(end);
        let value = serde_json::from_str(word).map_err(|_| self.rest)?;
        self.rest = rest;
        Ok(value)
    }

    fn string(&mut self) -> Result<String, &'t str> {
        let mut characters = self.rest.trim_start().chars();
        let mark = characters.next().filter(|mark| matches!(mark, '\'' | '"')).ok_or(self.rest)?;
        let mut text = String::new();
        loop {
            text.push(match characters.next().ok_or(self.rest)? {
                character if character == mark => break,
                '\\' => match characters.next() {
                    Some('n') => '\n',
                    Some('t') => '\t',
                    Some(escaped @ ('\\' | '\'' | '"')) => escaped,
                    _ => return Err(self.rest),
                },
                character => character,
            });
        }
        self.rest = characters.as_str();
        Ok(text)
    }
}
