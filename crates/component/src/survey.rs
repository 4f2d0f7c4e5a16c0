//! What a source does anywhere that puts a fault in doubt.

use std::collections::HashSet;

use ruff_python_ast::visitor::{self, Visitor};
use ruff_python_ast::{Expr, Stmt};

use crate::runtime::has_word;

#[derive(Default)]
pub(crate) struct Survey<'a> {
    /// It may define names that its text does not show.
    pub(crate) makes_names: bool,
    /// It may read variables without naming them.
    pub(crate) reads_locals: bool,
    /// It runs an installer, clones a repository, or extends the import path.
    pub(crate) adds_modules: bool,
    /// The modules whose files it names, as it does to write one, or that it looks for before an import.
    pub(crate) own_modules: HashSet<&'a str>,
    /// It changes the environment by names that its text does not show.
    pub(crate) sets_variables: bool,
    pub(crate) globals: HashSet<&'a str>,
    pub(crate) nonlocals: HashSet<&'a str>,
    pub(crate) read_names: HashSet<&'a str>,
    /// The variables whose class it tests.
    pub(crate) tested_names: HashSet<&'a str>,
    /// The attributes that it sets, and each string that it does more with than look it up.
    pub(crate) mentioned: HashSet<&'a str>,
}

/// The last part of a name or an attribute.
pub(crate) fn last_name(expr: &Expr) -> Option<&str> {
    match expr {
        Expr::Name(name) => Some(name.id.as_str()),
        Expr::Attribute(attribute) => Some(attribute.attr.as_str()),
        _ => None,
    }
}

pub(crate) fn string(expr: &Expr) -> Option<&str> {
    expr.as_string_literal_expr().map(|literal| literal.value.to_str())
}

impl<'a> Survey<'a> {
    pub(crate) fn of(module: &'a [Stmt]) -> Self {
        let mut survey = Self::default();
        survey.visit_body(module);
        survey
    }

    fn add_text(&mut self, text: &'a str) {
        let words = || text.split(|next: char| !next.is_alphanumeric() && !"_-.".contains(next));
        let has = |names| words().any(|word| has_word(names, word));
        // A program stands alone in a list of arguments.
        self.adds_modules |= has("pip pip3 uv conda mamba apt apt-get easy_install git")
            && (text.contains("install") || has("clone") || !text.contains(char::is_whitespace));
        self.own_modules.extend(words().filter_map(|word| word.strip_suffix(".py")));
    }
}

impl<'a> Visitor<'a> for Survey<'a> {
    fn visit_stmt(&mut self, stmt: &'a Stmt) {
        match stmt {
            Stmt::Global(it) => self.globals.extend(it.names.iter().map(|name| name.as_str())),
            Stmt::Nonlocal(it) => self.nonlocals.extend(it.names.iter().map(|name| name.as_str())),
            Stmt::Import(it) => {
                let is_pip = |name: &str| crate::packages::is_within(name, "pip");
                self.adds_modules |= it.names.iter().any(|alias| is_pip(&alias.name));
            }
            Stmt::ImportFrom(it) => {
                let module = it.module.as_ref().map_or("", |module| module.as_str());
                let has = |names| it.names.iter().any(|alias| has_word(names, &alias.name));
                self.makes_names |= has("*") && !has_word("kfp.dsl typing", module);
                self.adds_modules |= module == "sys" && has("path meta_path modules")
                    || crate::packages::is_within(module, "pip");
            }
            // A docstring.
            Stmt::Expr(it) if it.value.is_string_literal_expr() => return,
            _ => {}
        }
        visitor::walk_stmt(self, stmt);
    }

    fn visit_expr(&mut self, expr: &'a Expr) {
        match expr {
            Expr::Name(it) if it.ctx.is_load() => {
                self.read_names.insert(it.id.as_str());
            }
            Expr::Attribute(it) => {
                let owner = last_name(&it.value).unwrap_or_default();
                self.adds_modules |= owner.ends_with("sys")
                    && has_word("path meta_path path_hooks modules", &it.attr);
                self.makes_names |= has_word("builtins __builtins__", owner);
                self.sets_variables |= owner == "environ" && it.attr.as_str() == "update";
                if it.ctx.is_store() {
                    self.mentioned.insert(it.attr.as_str());
                }
            }
            Expr::Call(it) => {
                let (name, is_plain) = (last_name(&it.func).unwrap_or("?"), it.func.is_name_expr());
                self.makes_names |= is_plain && has_word("exec globals", name);
                self.reads_locals |= is_plain && has_word("exec eval locals vars", name);
                self.adds_modules |= has_word("addsitedir chdir", name);
                self.sets_variables |= name == "load_dotenv";
                let first = it.arguments.args.first();
                match name {
                    "isinstance" | "type" => self.tested_names.extend(first.and_then(last_name)),
                    "find_spec" => self.own_modules.extend(first.and_then(string)),
                    _ => {}
                }
            }
            Expr::Subscript(it) if string(&it.slice).is_some() && it.ctx.is_load() => {
                return self.visit_expr(&it.value);
            }
            Expr::Subscript(it) if it.ctx.is_store() && string(&it.slice).is_none() => {
                self.sets_variables |= last_name(&it.value) == Some("environ");
            }
            Expr::StringLiteral(it) => {
                self.mentioned.insert(it.value.to_str());
                self.add_text(it.value.to_str());
            }
            Expr::FString(it) => {
                let literals = it.value.elements().filter_map(|element| element.as_literal());
                literals.for_each(|literal| self.add_text(&literal.value));
            }
            _ => {}
        }
        visitor::walk_expr(self, expr);
    }
}
