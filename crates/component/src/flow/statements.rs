//! The paths through each kind of statement.

use std::mem::{replace, take};

use ruff_python_ast::helpers::any_over_expr;
use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{
    CmpOp, ExceptHandler, Expr, Int, Parameters, Stmt, StmtFunctionDef, StmtIf, StmtMatch, StmtTry,
    StmtWith, TypeParams,
};
use ruff_text_size::TextRange;

use super::state::{Caught, Local, State};
use super::{Body, Frame, Function, ScopeKind, Walker};
use crate::fault::FaultKind;
use crate::scope::{Bindings, imported};
use crate::survey::last_name;

/// The value of a condition that is the same in every run on this minor version of Python 3.
fn constant(test: &Expr, python: Option<u8>) -> Option<bool> {
    let int = |expr: &Expr| expr.as_number_literal_expr()?.value.as_int().map(Int::as_u8);
    match test {
        Expr::BooleanLiteral(it) => Some(it.value),
        Expr::NumberLiteral(_) => Some(int(test)? != Some(0)),
        Expr::Compare(it) if last_name(&it.left) == Some("version_info") => {
            let ([op], [Expr::Tuple(version)]) = (&*it.ops, &*it.comparators) else { return None };
            let [major, minor] = &version.elts[..] else { return None };
            // `version_info` has more than two items, so it is never equal.
            let is_later = (3, python?) >= (int(major)??, int(minor)??);
            match op {
                CmpOp::Gt | CmpOp::GtE => Some(is_later),
                CmpOp::Lt | CmpOp::LtE => Some(!is_later),
                _ => None,
            }
        }
        _ => (last_name(test) == Some("TYPE_CHECKING")).then_some(false),
    }
}

fn caught_by(classes: &Expr) -> Caught {
    match classes {
        Expr::Tuple(it) => it.elts.iter().map(caught_by).fold(Caught::NOTHING, Caught::and),
        _ => last_name(classes).map_or(Caught::ALL, Caught::by),
    }
}

impl<'a> Walker<'a> {
    pub(super) fn statement(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::FunctionDef(it) => self.function(it),
            Stmt::ClassDef(it) => {
                it.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
                self.enter_type_parameters(it.type_params.as_deref());
                it.arguments.iter().for_each(|arguments| self.visit_arguments(arguments));
                self.enter(ScopeKind::Class, Bindings::of(&it.body));
                self.visit_body(&it.body);
                self.scopes.truncate(self.scopes.len() - 2);
                self.set(&it.name, Local::Bound);
            }
            Stmt::TypeAlias(it) => self.expression(&it.name),
            Stmt::AugAssign(it) => {
                it.target.as_name_expr().into_iter().for_each(|name| self.read(name));
                visitor::walk_stmt(self, stmt);
            }
            Stmt::AnnAssign(it) => {
                if let Some(value) = &it.value {
                    self.expression(value);
                    self.expression(&it.target);
                }
                if self.scopes.last().is_some_and(|scope| scope.kind == ScopeKind::Class) {
                    self.visit_annotation(&it.annotation);
                }
            }
            Stmt::Return(it) => {
                visitor::walk_stmt(self, stmt);
                if self.frame.state.is_live {
                    self.frame.returns.push((it, self.always_runs()));
                }
                (self.frame.has_way_out, self.frame.state.is_live) = (true, false);
            }
            Stmt::Raise(it) => {
                visitor::walk_stmt(self, stmt);
                let class = it.exc.as_deref().map(|it| it.as_call_expr().map_or(it, |it| &it.func));
                let exits = class.and_then(last_name) == Some("SystemExit");
                self.bodies[self.frame.body].may_exit |= exits;
                self.frame.has_way_out |= exits;
                self.frame.state.is_live = false;
            }
            Stmt::Assert(it) => {
                self.expression(&it.test);
                it.msg
                    .iter()
                    .for_each(|message| self.conditionally(|walker| walker.expression(message)));
                self.frame.state.is_live &= constant(&it.test, self.runtime.python) != Some(false);
            }
            Stmt::Break(_) => self.frame.breaks.join(take(&mut self.frame.state)),
            Stmt::Continue(_) => self.frame.state.is_live = false,
            Stmt::If(it) => self.if_statement(it),
            Stmt::Match(it) => self.match_statement(it),
            Stmt::For(it) => {
                self.expression(&it.iter);
                self.expression(&it.target);
                self.loop_body(&it.body, &it.orelse, None);
            }
            Stmt::While(it) => {
                self.expression(&it.test);
                self.loop_body(&it.body, &it.orelse, constant(&it.test, self.runtime.python));
            }
            Stmt::Try(it) => self.try_statement(it),
            Stmt::With(it) => self.with_statement(it),
            Stmt::Import(it) => it.names.iter().for_each(|it| self.import(&it.name, it.range)),
            Stmt::ImportFrom(it) => match &it.module {
                Some(module) if it.level == 0 => {
                    for alias in &it.names {
                        self.import(&format!("{module}.{}", alias.name), it.range);
                    }
                }
                _ => self.report(FaultKind::RelativeImport, it.range, Caught::IMPORT, true),
            },
            _ => visitor::walk_stmt(self, stmt),
        }
        imported(stmt).into_iter().for_each(|(name, _)| self.set(name, Local::Bound));
    }

    fn import(&mut self, path: &str, range: TextRange) {
        if self.runtime.lacks(path) {
            let is_certain = !self.survey.mentioned.contains("_KFP_RUNTIME");
            let kind = FaultKind::AuthoringName { name: path.into() };
            self.report(kind, range, Caught::IMPORT, is_certain);
        } else if !self.survey.adds_modules
            && !self.survey.own_modules.contains(path.split('.').next().unwrap_or(path))
            && let Some((kind, is_certain)) = self.runtime.import_fault(path)
        {
            self.report(kind, range, Caught::IMPORT, is_certain);
        }
    }

    fn enter_type_parameters(&mut self, parameters: Option<&'a TypeParams>) {
        let mut bindings = Bindings::default();
        for parameter in parameters.iter().flat_map(|it| &it.type_params) {
            bindings.add(parameter.name().as_str());
        }
        self.enter(ScopeKind::Inline, bindings);
    }

    fn function(&mut self, it: &'a StmtFunctionDef) {
        let is_top = self.scopes.len() == 1;
        it.decorator_list.iter().for_each(|decorator| self.visit_decorator(decorator));
        self.enter_type_parameters(it.type_params.as_deref());
        self.is_in_signature = is_top;
        self.visit_parameters(&it.parameters);
        it.returns.iter().for_each(|annotation| self.visit_annotation(annotation));
        self.is_in_signature = false;
        let is_entry = is_top && it.name.as_str() == self.entry;
        if is_top {
            self.is_in_entry = is_entry;
        }
        let (frame, mut bindings) =
            self.body(Bindings::of(&it.body), Some(&it.parameters), |walker| {
                walker.visit_body(&it.body)
            });
        self.scopes.pop();
        self.set(&it.name, Local::Bound);
        if it.is_async || bindings.is_generator || !it.decorator_list.is_empty() {
            return;
        }
        self.bodies[frame.body].never_returns = !frame.state.is_live && frame.returns.is_empty();
        if let Some(scope) = self.scopes.last_mut() {
            scope.callable.insert(it.name.as_str(), frame.body);
        }
        if is_entry {
            self.bodies[0].calls.push(frame.body);
            // Another function can assign to these.
            for name in self.survey.globals.iter().chain(&self.survey.nonlocals) {
                bindings.names.entry(name).and_modify(|binding| binding.value = None);
            }
            self.function = Some(Function {
                definition: it,
                bindings,
                returns: frame.returns,
                reaches_its_end: frame.state.is_live,
                attributes: take(&mut self.attributes),
            });
        }
    }

    /// Walks a function's body in a frame of its own.
    pub(super) fn body(
        &mut self,
        mut bindings: Bindings<'a>,
        parameters: Option<&'a Parameters>,
        walk: impl FnOnce(&mut Self),
    ) -> (Frame<'a>, Bindings<'a>) {
        parameters.into_iter().for_each(|parameters| bindings.add_parameters(parameters));
        let state = State::start(bindings.names.len());
        let frame =
            Frame { body: self.bodies.len(), scope: self.scopes.len(), state, ..Frame::default() };
        let outer = replace(&mut self.frame, frame);
        self.bodies.push(Body::default());
        self.enter(ScopeKind::Function, bindings);
        parameters.into_iter().flatten().for_each(|it| self.set(it.name(), Local::Bound));
        walk(self);
        let bindings = self.scopes.pop().map(|scope| scope.bindings).unwrap_or_default();
        (replace(&mut self.frame, outer), bindings)
    }

    fn if_statement(&mut self, it: &'a StmtIf) {
        let others = it.elif_else_clauses.iter().map(|it| (it.test.as_ref(), &it.body[..]));
        let (mut after, mut names, branches) = (State::default(), Vec::new(), self.frame.branches);
        for (test, body) in std::iter::once((Some(&*it.test), &it.body[..])).chain(others) {
            let mut is_repeated = false;
            if let Some(test) = test {
                self.expression(test);
                any_over_expr(test, |part| {
                    is_repeated |= last_name(part).is_some_and(|it| self.frame.tested.contains(it));
                    false
                });
                let mut read = ReadNames(take(&mut names));
                read.visit_expr(test);
                names = read.0;
            }
            // A variable that an earlier test of the same name left unbound is likely bound here.
            if is_repeated {
                self.frame.state.assume_all_bound();
            }
            let value = test.map_or(Some(true), |test| constant(test, self.runtime.python));
            if value != Some(false) {
                after.join(self.branch(self.frame.state.clone(), |walker| walker.visit_body(body)));
            }
            self.frame.state.is_live &= value != Some(true);
            self.frame.branches = branches + 1;
        }
        self.frame.branches = branches;
        self.frame.tested.extend(names);
        self.frame.state.join(after);
    }

    fn match_statement(&mut self, it: &'a StmtMatch) {
        self.expression(&it.subject);
        let mut after = State::default();
        for case in &it.cases {
            after.join(
                self.branch(self.frame.state.clone(), |walker| walker.visit_match_case(case)),
            );
            self.frame.state.is_live &= case.guard.is_some() || !case.pattern.is_irrefutable();
        }
        self.frame.state.join(after);
    }

    /// Gives a value to each variable without one that the block can bind.
    fn assume_bound(&mut self, block: &'a [Stmt], local: Local) {
        for (name, binding) in Bindings::of(block).names {
            if let Some(index) = self.local(name)
                && binding.count > binding.updates
                && self.frame.state.get(index) != Local::Bound
            {
                self.frame
                    .state
                    .set(index, if binding.import.is_some() { Local::Bound } else { local });
            }
        }
    }

    fn loop_body(&mut self, body: &'a [Stmt], orelse: &'a [Stmt], test: Option<bool>) {
        self.assume_bound(body, Local::Bound);
        let outer = take(&mut self.frame.breaks);
        if test != Some(false) {
            self.branch(self.frame.state.clone(), |walker| walker.visit_body(body));
        }
        let breaks = replace(&mut self.frame.breaks, outer);
        self.frame.state.is_live &= test != Some(true);
        self.frame.state =
            self.branch(self.frame.state.clone(), |walker| walker.visit_body(orelse));
        self.frame.state.join(breaks);
    }

    /// Walks a block under handlers, and gives the state in which they start.
    fn guarded(&mut self, block: &'a [Stmt], caught: Caught) -> State {
        let (before, outer) = (self.frame.state.clone(), self.frame.caught);
        self.assume_bound(block, Local::OnSomePaths);
        let interrupted = replace(&mut self.frame.state, before);
        self.frame.caught = outer.and(caught);
        self.visit_body(block);
        self.frame.caught = outer;
        interrupted
    }

    fn try_statement(&mut self, it: &'a StmtTry) {
        let handlers = it.handlers.iter().map(|ExceptHandler::ExceptHandler(handler)| handler);
        let caught = handlers.clone().map(|it| it.type_.as_deref().map_or(Caught::ALL, caught_by));
        let interrupted = self.guarded(&it.body, caught.fold(Caught::NOTHING, Caught::and));
        let finished = take(&mut self.frame.state);
        let mut after = self.branch(finished, |walker| walker.visit_body(&it.orelse));
        for handler in handlers {
            after.join(self.branch(interrupted.clone(), |walker| {
                handler.type_.iter().for_each(|classes| walker.expression(classes));
                handler.name.iter().for_each(|name| walker.set(name, Local::Bound));
                // It may know how far the block got.
                if !handler.body.last().is_some_and(Stmt::is_pass_stmt) && it.body.len() > 1 {
                    walker.frame.state.assume_all_bound();
                }
                walker.visit_body(&handler.body);
                handler.name.iter().for_each(|name| walker.set(name, Local::Unbound));
            }));
        }
        let is_live = after.is_live;
        self.frame.state = if is_live { after } else { interrupted };
        if !it.finalbody.is_empty() {
            it.handlers.iter().for_each(|ExceptHandler::ExceptHandler(handler)| {
                self.assume_bound(&handler.body, Local::Bound);
            });
            self.assume_bound(&it.orelse, Local::Bound);
            self.frame.state.assume_all_bound();
            self.visit_body(&it.finalbody);
        }
        self.frame.state.is_live &= is_live;
    }

    fn with_statement(&mut self, it: &'a StmtWith) {
        it.items.iter().for_each(|item| self.visit_with_item(item));
        let calls = it.items.iter().filter_map(|item| item.context_expr.as_call_expr());
        let guards = calls.filter(|it| matches!(last_name(&it.func), Some("suppress" | "raises")));
        match guards.flat_map(|call| &call.arguments.args).map(caught_by).reduce(Caught::and) {
            Some(caught) => {
                let interrupted = self.guarded(&it.body, caught);
                self.frame.state.join(interrupted);
            }
            None => self.visit_body(&it.body),
        }
    }
}

struct ReadNames<'a>(Vec<&'a str>);

impl<'a> Visitor<'a> for ReadNames<'a> {
    fn visit_expr(&mut self, expr: &'a Expr) {
        self.0.extend(expr.as_name_expr().map(|name| name.id.as_str()));
        visitor::walk_expr(self, expr);
    }
}
