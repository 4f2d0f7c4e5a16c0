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
}

impl<'t, 'i> Parser<'t, 'i> {
    fn new(condition: &'t str, input: &'i dyn Fn(&str) -> Option<Value>) -> Self {
        Self { rest: condition, input, depth: 0, unknown: None, comparisons: Vec::new() }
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
        let Some((_, test)) = TESTS.into_iter().find(|(operator, _)| self.eat(operator)) else {
            return Ok(left);
        };
        let of_left = self.unknown.take();
        let right = self.operand()?;
        let known = left.as_ref().or(right.as_ref()).cloned().map(Operand::Value);
        self.comparisons.extend(match (of_left, self.unknown.take()) {
            (Some(input), Some(other)) => Some((input, Operand::Input(other))),
            (input, other) => input.or(other).zip(known),
        });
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
            truth(&self.operand()?).map(|value| (!value).into())
        } else if self.eat("(") {
            self.until_parenthesis()?
        } else if self.eat("int(") {
            self.until_parenthesis()?
                .and_then(|value| value.as_f64().or_else(|| value.as_str()?.parse().ok()))
                .map(|number| number.trunc().into())
        } else if self.eat("inputs.parameter_values[") || self.eat("inputs.parameters[") {
            let name = self.string()?;
            self.expect("]")?;
            // Schema 2.0.0 names the value's type.
            _ = [".string_value", ".int_value", ".double_value"]
                .into_iter()
                .any(|field| self.eat(field));
            (self.input)(&name).or_else(|| self.unknown.replace(name).and(None))
        } else {
            Some(self.literal()?)
        };
        self.depth -= 1;
        Ok(value)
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
