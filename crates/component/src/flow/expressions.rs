//! The names, attributes and calls in an expression.

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{
    Comprehension, Expr, ExprAttribute, ExprCall, ExprName, ExprSubscript, Operator,
};
use ruff_text_size::Ranged;

use super::state::{Caught, Local};
use super::{ScopeKind, Walker};
use crate::fault::{FaultKind, VariableRead};
use crate::packages;
use crate::runtime::{has_word, is_standard};
use crate::scope::Bindings;
use crate::survey::string;

impl<'a> Walker<'a> {
    pub(super) fn expression(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Name(it) if it.ctx.is_store() => self.set(&it.id, Local::Bound),
            Expr::Name(it) => {
                self.read(it);
                if it.ctx.is_del() {
                    self.set(&it.id, Local::Unbound);
                }
            }
            Expr::BoolOp(it) => {
                let Some((first, rest)) = it.values.split_first() else { return };
                self.expression(first);
                self.conditionally(|walker| rest.iter().for_each(|value| walker.expression(value)));
            }
            Expr::If(it) => {
                self.expression(&it.test);
                self.conditionally(|walker| walker.expression(&it.body));
                self.conditionally(|walker| walker.expression(&it.orelse));
            }
            Expr::Lambda(it) => {
                let mut bindings = Bindings::default();
                bindings.visit_expr(&it.body);
                it.parameters.iter().for_each(|parameters| self.visit_parameters(parameters));
                self.body(bindings, it.parameters.as_deref(), |walker| walker.expression(&it.body));
            }
            Expr::ListComp(it) => self.comprehension(&it.generators, None, &it.elt),
            Expr::SetComp(it) => self.comprehension(&it.generators, None, &it.elt),
            Expr::Generator(it) => self.comprehension(&it.generators, None, &it.elt),
            Expr::DictComp(it) => self.comprehension(&it.generators, it.key.as_deref(), &it.value),
            _ => visitor::walk_expr(self, expr),
        }
        match expr {
            Expr::Call(it) => self.call(it),
            Expr::Attribute(it) if it.ctx.is_load() => self.attribute(expr, it),
            Expr::Subscript(it) if it.ctx.is_load() => self.subscript(it),
            Expr::BinOp(it) if self.is_in_annotation && it.op == Operator::BitOr => {
                self.needs_python(10, expr);
            }
            _ => {}
        }
    }

    /// Walks a part of an expression that a condition guards, which may be what makes it safe.
    pub(super) fn conditionally(&mut self, walk: impl FnOnce(&mut Self)) {
        let mut from = self.frame.state.clone();
        let is_live = from.is_live;
        from.assume_all_bound();
        self.frame.state = self.branch(from, walk);
        self.frame.state.is_live = is_live;
    }

    fn comprehension(&mut self, loops: &'a [Comprehension], key: Option<&'a Expr>, item: &'a Expr) {
        let Some(first) = loops.first() else { return };
        self.expression(&first.iter);
        let (mut targets, mut assigned) = (Bindings::default(), Bindings::default());
        loops.iter().for_each(|it| targets.visit_expr(&it.target));
        let tests = loops.iter().flat_map(|it| &it.ifs);
        let parts = loops[1..].iter().map(|it| &it.iter).chain(tests).chain(key).chain([item]);
        parts.clone().for_each(|part| assigned.visit_expr(part));
        assigned.names.keys().for_each(|name| self.set(name, Local::Bound));
        self.enter(ScopeKind::Inline, targets);
        self.conditionally(|walker| parts.for_each(|part| walker.expression(part)));
        self.scopes.pop();
    }

    pub(super) fn read(&mut self, it: &ExprName) {
        let name = it.id.as_str();
        if let Some(index) = self.local(name) {
            let local = self.frame.state.get(index);
            if local != Local::Bound && self.frame.state.is_live {
                let is_bound_on_some_paths = local == Local::OnSomePaths;
                let kind = FaultKind::UnboundLocal { name: name.into(), is_bound_on_some_paths };
                self.report(kind, it.range, Caught::NAME, !is_bound_on_some_paths);
                self.frame.state.set(index, Local::Bound);
            }
            return;
        }
        let is_in_class = || self.scopes.iter().any(|scope| scope.kind == ScopeKind::Class);
        if self.resolve(name).is_some()
            || self.runtime.defines(name)
            || self.survey.globals.contains(name)
            || has_word("__class__ __module__ __qualname__", name) && is_in_class()
        {
            return;
        }
        let kind = if self.runtime.lacks(&format!("kfp.dsl.{name}")) && self.is_in_signature {
            FaultKind::AuthoringName { name: name.into() }
        } else {
            let is_module = is_standard(name) || packages::provider(name).is_some();
            let is_in_signature = self.is_in_signature;
            FaultKind::UndefinedName { name: name.into(), is_in_signature, is_module }
        };
        self.report(kind, it.range, Caught::NAME, self.is_in_signature || !self.survey.makes_names);
    }

    /// The dotted name of something imported or built in, up to a few attributes long.
    pub(super) fn qualified(&self, mut expr: &Expr) -> Option<String> {
        let mut rest = String::new();
        for _ in 0..4 {
            let Expr::Attribute(it) = expr else { break };
            rest = format!(".{}{rest}", it.attr);
            expr = &it.value;
        }
        let name = expr.as_name_expr()?.id.as_str();
        let start = self.resolve(name).map_or(Some(name), |(_, it)| it.import.as_deref())?;
        Some(format!("{start}{rest}"))
    }

    fn call(&mut self, call: &ExprCall) {
        let exits =
            "sys.exit exit quit os._exit os.abort os.execv os.execvp os.execve os.execl os.execlp";
        let (mut may_exit, mut never_returns) = (false, false);
        if self.qualified(&call.func).is_some_and(|name| has_word(exits, &name)) {
            (may_exit, never_returns) = (true, true);
        } else if let Expr::Name(name) = &*call.func
            && let Some((depth, binding)) = self.resolve(&name.id)
            && binding.count == 1
            && let Some(&callee) = self.scopes[depth].callable.get(name.id.as_str())
        {
            if self.always_runs() && self.frame.caught == Caught::NOTHING {
                self.bodies[self.frame.body].calls.push(callee);
            }
            let callee = &mut self.bodies[callee];
            callee.caught = callee.caught.and(self.frame.caught);
            (may_exit, never_returns) = (callee.may_exit, callee.never_returns);
        }
        self.bodies[self.frame.body].may_exit |= may_exit;
        self.frame.has_way_out |= may_exit;
        self.frame.state.is_live &= !never_returns;
    }

    fn attribute(&mut self, expr: &Expr, it: &'a ExprAttribute) {
        if let Some(name) = self.qualified(expr).filter(|name| self.runtime.lacks(name)) {
            let is_certain = !self.survey.mentioned.contains("_KFP_RUNTIME");
            self.report(FaultKind::AuthoringName { name }, it.range, Caught::ATTRIBUTE, is_certain);
        } else if let Expr::Name(name) = &*it.value
            && self.is_in_entry
            && !self.frame.caught.has(Caught::ATTRIBUTE)
            && let Some((depth, binding)) = self.resolve(&name.id)
            && binding.count == 1
            && self.scopes.iter().position(|it| it.kind == ScopeKind::Function) == Some(depth)
        {
            self.attributes.push((it, self.always_runs() && self.frame.scope == depth));
        }
    }

    fn subscript(&mut self, it: &ExprSubscript) {
        match (self.qualified(&it.value).as_deref(), string(&it.slice)) {
            (Some("os.environ"), Some(name)) => {
                let is_guarded = self.frame.caught.has(Caught::KEY)
                    || self.survey.sets_variables
                    || self.survey.mentioned.contains(name);
                if !is_guarded {
                    self.variables.push(VariableRead { name: name.into(), span: it.range.into() });
                }
            }
            (Some("list" | "dict" | "tuple" | "set" | "frozenset" | "type"), _) => {
                self.needs_python(9, it);
            }
            _ => {}
        }
    }

    fn needs_python(&mut self, since: u8, node: impl Ranged) {
        if let Some(python) = self.runtime.python.filter(|python| *python < since) {
            let kind = FaultKind::NewerAnnotation { python, since };
            self.report(kind, node.range(), Caught::TYPE, true);
        }
    }
}
