//! Follows a source in the order in which it runs, to learn which names have a value at each point
//! and which statements always run.

mod expressions;
mod state;
mod statements;

use std::collections::{HashMap, HashSet};

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, ExprAttribute, Pattern, Stmt, StmtFunctionDef, StmtReturn};
use ruff_text_size::TextRange;

use crate::fault::{Analysis, Fault, FaultKind, Place, VariableRead};
use crate::runtime::Runtime;
use crate::scope::{Binding, Bindings, captured};
use crate::survey::Survey;
use state::{Caught, Local, State};

/// What the walk learned of the component's own function. Each `bool` beside a node says that it
/// always runs.
pub(crate) struct Function<'a> {
    pub(crate) definition: &'a StmtFunctionDef,
    pub(crate) bindings: Bindings<'a>,
    pub(crate) returns: Vec<(&'a StmtReturn, bool)>,
    pub(crate) reaches_its_end: bool,
    /// The reads of its parameters' attributes that no handler guards.
    pub(crate) attributes: Vec<(&'a ExprAttribute, bool)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum ScopeKind {
    Module,
    Function,
    Class,
    /// A comprehension or a list of type parameters, whose names always have a value.
    Inline,
}

struct Scope<'a> {
    kind: ScopeKind,
    bindings: Bindings<'a>,
    /// The bodies of the functions that a call by name runs at once.
    callable: HashMap<&'a str, usize>,
}

/// The module's statements, or a function's.
#[derive(Default)]
struct Body {
    /// The bodies that it always calls, with no handler around the call.
    calls: Vec<usize>,
    /// What the handlers around any call of it catch.
    caught: Caught,
    may_exit: bool,
    never_returns: bool,
}

/// The walk's position in one body.
#[derive(Default)]
struct Frame<'a> {
    body: usize,
    /// The scope whose variables `state` follows.
    scope: usize,
    state: State,
    /// How many branches, loops and handlers are around the position.
    branches: usize,
    has_way_out: bool,
    caught: Caught,
    /// The paths that leave the innermost loop by `break`.
    breaks: State,
    returns: Vec<(&'a StmtReturn, bool)>,
    /// The names that earlier conditions read.
    tested: HashSet<&'a str>,
}

struct Walker<'a> {
    runtime: &'a Runtime,
    survey: &'a Survey<'a>,
    entry: &'a str,
    scopes: Vec<Scope<'a>>,
    bodies: Vec<Body>,
    frame: Frame<'a>,
    is_in_signature: bool,
    is_in_annotation: bool,
    is_in_entry: bool,
    /// Each with its body, and the exception that it raises. It is certain if its body runs.
    faults: Vec<(Fault, usize, Caught)>,
    variables: Vec<VariableRead>,
    attributes: Vec<(&'a ExprAttribute, bool)>,
    function: Option<Function<'a>>,
}

/// `entry` is the name of the function that the executor calls.
pub(crate) fn walk<'a>(
    module: &'a [Stmt],
    entry: &'a str,
    runtime: &'a Runtime,
    survey: &'a Survey<'a>,
) -> (Analysis, Option<Function<'a>>) {
    let mut walker = Walker {
        runtime,
        survey,
        entry,
        scopes: Vec::new(),
        bodies: vec![Body::default()],
        frame: Frame { state: State::start(0), ..Frame::default() },
        is_in_signature: false,
        is_in_annotation: false,
        is_in_entry: false,
        faults: Vec::new(),
        variables: Vec::new(),
        attributes: Vec::new(),
        function: None,
    };
    walker.enter(ScopeKind::Module, Bindings::of(module));
    module.iter().filter(|stmt| is_authors(stmt, entry)).for_each(|stmt| walker.visit_stmt(stmt));
    walker.finish()
}

/// Whether a statement of the module is not one that the SDK adds for an archive or a notebook.
fn is_authors(stmt: &Stmt, entry: &str) -> bool {
    match stmt {
        Stmt::FunctionDef(it) => {
            it.name.as_str() == entry || !it.name.trim_start_matches('_').starts_with("kfp_")
        }
        _ => stmt.is_import_from_stmt() || stmt.is_import_stmt(),
    }
}

impl<'a> Walker<'a> {
    fn finish(self) -> (Analysis, Option<Function<'a>>) {
        let (mut running, mut pending) = (HashSet::new(), vec![0]);
        while let Some(body) = pending.pop() {
            if running.insert(body) {
                pending.extend(&self.bodies[body].calls);
            }
        }
        let faults = self.faults.into_iter().filter_map(|(mut fault, body, raises)| {
            fault.is_certain &= running.contains(&body);
            let is_optional = raises == Caught::IMPORT && self.bodies[body].caught.has(raises);
            (fault.is_certain || !is_optional).then_some(fault)
        });
        (Analysis { faults: faults.collect(), variables: self.variables }, self.function)
    }

    fn enter(&mut self, kind: ScopeKind, bindings: Bindings<'a>) {
        self.scopes.push(Scope { kind, bindings, callable: HashMap::new() });
    }

    fn always_runs(&self) -> bool {
        self.frame.branches == 0 && !self.frame.has_way_out
    }

    fn report(&mut self, kind: FaultKind, range: TextRange, raises: Caught, is_certain: bool) {
        let is_caught = self.frame.caught.has(raises);
        if self.frame.state.is_live && !(is_caught && raises == Caught::IMPORT) {
            let is_certain = is_certain && !is_caught && self.always_runs();
            let fault = Fault { kind, place: Place::Source(range.into()), is_certain };
            self.faults.push((fault, self.frame.body, raises));
        }
    }

    /// The scope that a name refers to, and its binding there.
    fn resolve(&self, name: &str) -> Option<(usize, &Binding<'a>)> {
        let mut sees_class = true;
        for (depth, scope) in self.scopes.iter().enumerate().rev() {
            if (sees_class || scope.kind != ScopeKind::Class)
                && let Some(binding) = scope.bindings.names.get(name)
            {
                return Some((depth, binding));
            }
            sees_class &= scope.kind == ScopeKind::Inline;
        }
        None
    }

    /// The position of a variable whose value is followed.
    fn local(&self, name: &str) -> Option<usize> {
        let (depth, binding) = self.resolve(name)?;
        let Scope { kind, bindings, .. } = &self.scopes[depth];
        let is_shared = bindings.foreign.contains(&name) || self.survey.nonlocals.contains(name);
        (depth == self.frame.scope && *kind == ScopeKind::Function && !is_shared)
            .then_some(binding.index)
    }

    fn set(&mut self, name: &str, local: Local) {
        if let Some(index) = self.local(name) {
            self.frame.state.set(index, local);
        }
    }

    /// Walks code that only some runs reach, and gives the state after it.
    fn branch(&mut self, from: State, walk: impl FnOnce(&mut Self)) -> State {
        let outer = std::mem::replace(&mut self.frame.state, from);
        self.frame.branches += 1;
        walk(self);
        self.frame.branches -= 1;
        std::mem::replace(&mut self.frame.state, outer)
    }
}

impl<'a> Visitor<'a> for Walker<'a> {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        if self.frame.state.is_live {
            self.statement(stmt);
        }
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        self.expression(expr);
    }

    fn visit_annotation(&mut self, expr: &'a Expr) {
        // From 3.14 an annotation is evaluated on demand, and the executor asks for the entry's.
        if self.frame.body == 0 || self.runtime.python.is_none_or(|python| python < 14) {
            self.is_in_annotation = true;
            self.expression(expr);
            self.is_in_annotation = false;
        }
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        visitor::walk_pattern(self, pattern);
        captured(pattern).into_iter().for_each(|name| self.set(name, Local::Bound));
    }
}
