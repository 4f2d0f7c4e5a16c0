//! The names that a block of Python binds.

use std::collections::HashMap;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Comprehension, ExceptHandler, Expr, Parameters, Pattern, Stmt};

#[derive(Default)]
pub(crate) struct Binding<'a> {
    /// Its position among the block's names.
    pub(crate) index: usize,
    /// How many places bind it.
    pub(crate) count: usize,
    /// How many of those need its earlier value, or give it none.
    pub(crate) updates: usize,
    /// The dotted name that is imported as it.
    pub(crate) import: Option<String>,
    /// What is assigned to it.
    pub(crate) value: Option<&'a Expr>,
}

/// The names of one scope, without those of the scopes in it.
#[derive(Default)]
pub(crate) struct Bindings<'a> {
    pub(crate) names: HashMap<&'a str, Binding<'a>>,
    /// Those declared `global` or `nonlocal`.
    pub(crate) foreign: Vec<&'a str>,
    pub(crate) is_generator: bool,
}

impl<'a> Bindings<'a> {
    pub(crate) fn of(body: &'a [Stmt]) -> Self {
        let mut bindings = Self::default();
        bindings.visit_body(body);
        bindings
    }

    pub(crate) fn add(&mut self, name: &'a str) -> &mut Binding<'a> {
        let index = self.names.len();
        let binding = self.names.entry(name).or_insert(Binding { index, ..Binding::default() });
        binding.count += 1;
        binding
    }

    pub(crate) fn add_parameters(&mut self, parameters: &'a Parameters) {
        for parameter in parameters {
            self.add(parameter.name().as_str());
        }
    }

    /// The value of a name that is bound once.
    pub(crate) fn value(&self, expr: &Expr) -> Option<&'a Expr> {
        self.names.get(expr.as_name_expr()?.id.as_str()).filter(|it| it.count == 1)?.value
    }
}

/// The name that a pattern itself captures.
pub(crate) fn captured(pattern: &Pattern) -> Option<&str> {
    let name = match pattern {
        Pattern::MatchAs(it) => &it.name,
        Pattern::MatchStar(it) => &it.name,
        Pattern::MatchMapping(it) => &it.rest,
        _ => return None,
    };
    name.as_ref().map(|name| name.as_str())
}

/// Each name that an import binds, and the dotted name that it stands for.
pub(crate) fn imported(stmt: &Stmt) -> Vec<(&str, String)> {
    let (aliases, module) = match stmt {
        Stmt::Import(it) => (&it.names, None),
        Stmt::ImportFrom(it) => (&it.names, Some(it.module.as_ref().map_or("", |it| it.as_str()))),
        _ => return Vec::new(),
    };
    let names = aliases.iter().map(|alias| {
        let (name, own) = (alias.name.as_str(), alias.asname.as_ref().map(|it| it.as_str()));
        let top = name.split('.').next().unwrap_or(name);
        match (module, own) {
            (Some(module), _) => (own.unwrap_or(name), format!("{module}.{name}")),
            (None, Some(own)) => (own, name.to_owned()),
            (None, None) => (top, top.to_owned()),
        }
    });
    names.collect()
}

impl<'a> Visitor<'a> for Bindings<'a> {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::FunctionDef(it) => _ = self.add(it.name.as_str()),
            Stmt::ClassDef(it) => _ = self.add(it.name.as_str()),
            Stmt::Global(it) => self.foreign.extend(it.names.iter().map(|name| name.as_str())),
            Stmt::Nonlocal(it) => self.foreign.extend(it.names.iter().map(|name| name.as_str())),
            Stmt::Import(_) | Stmt::ImportFrom(_) => {
                for (name, path) in imported(stmt) {
                    self.add(name).import = Some(path);
                }
            }
            _ => visitor::walk_stmt(self, stmt),
        }
        let (target, value) = match stmt {
            Stmt::Assign(it) if it.targets.len() == 1 => (&it.targets[0], Some(&*it.value)),
            Stmt::AnnAssign(it) => (&*it.target, it.value.as_deref()),
            Stmt::AugAssign(it) => (&*it.target, None),
            _ => return,
        };
        let Expr::Name(name) = target else { return };
        let Some(binding) = self.names.get_mut(name.id.as_str()) else { return };
        let left = value.and_then(|value| value.as_bin_op_expr()?.left.as_name_expr());
        binding.updates += usize::from(value.is_none() || left.is_some_and(|it| it.id == name.id));
        binding.value = value;
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        self.is_generator |= matches!(expr, Expr::Yield(_) | Expr::YieldFrom(_));
        match expr {
            Expr::Name(it) if !it.ctx.is_load() => _ = self.add(it.id.as_str()),
            Expr::Lambda(_) => {}
            _ => visitor::walk_expr(self, expr),
        }
    }

    // Its target is its own, but a `:=` in it binds in the block.
    fn visit_comprehension(&mut self, comprehension: &'a Comprehension) {
        comprehension.ifs.iter().for_each(|test| self.visit_expr(test));
    }

    fn visit_except_handler(&mut self, handler: &'a ExceptHandler) {
        let ExceptHandler::ExceptHandler(it) = handler;
        it.name.iter().for_each(|name| _ = self.add(name.as_str()));
        visitor::walk_except_handler(self, handler);
    }

    fn visit_pattern(&mut self, pattern: &'a Pattern) {
        captured(pattern).into_iter().for_each(|name| _ = self.add(name));
        visitor::walk_pattern(self, pattern);
    }
}
