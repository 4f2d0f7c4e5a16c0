//! Bounds on the source, which keep the recursion over its tree within the stack.

use ruff_python_ast::token::TokenKind;
use ruff_python_parser::{Mode, lexer};

/// The longest source that is read.
pub const MAX_BYTES: usize = 2 << 20;
/// How deep blocks, brackets and chains of operators may nest together.
pub const MAX_DEPTH: usize = 400;

/// What stands between a pair of brackets, or on a logical line.
#[derive(Default)]
struct Group {
    /// Since the last comma.
    operators: usize,
    /// A lambda's parameters have commas that do not end it.
    lambdas: usize,
    deepest_child: usize,
    depth: usize,
}

/// It counts tokens, since even dropping a tree that is too deep overflows the stack.
pub(crate) fn is_too_deep(source: &str) -> bool {
    use TokenKind as T;
    let mut lexer = lexer::lex(source, Mode::Module);
    let (mut outer, mut group) = (Vec::<Group>::new(), Group::default());
    let (mut blocks, mut around) = (0_usize, 0);
    loop {
        match lexer.next_token() {
            T::EndOfFile => return false,
            T::Indent => blocks += 4,
            T::Dedent => blocks = blocks.saturating_sub(4),
            T::Lpar | T::Lsqb | T::Lbrace => {
                group.operators += 1;
                around += group.operators + group.lambdas;
                outer.push(std::mem::take(&mut group));
            }
            T::Rpar | T::Rsqb | T::Rbrace => {
                if let Some(parent) = outer.pop() {
                    let depth = std::mem::replace(&mut group, parent).depth;
                    around -= group.operators + group.lambdas;
                    group.deepest_child = group.deepest_child.max(depth);
                }
            }
            T::Comma => (group.operators, group.deepest_child) = (0, 0),
            T::Newline if outer.is_empty() => group = Group::default(),
            T::Lambda => group.lambdas += 1,
            T::Name | T::Int | T::Float | T::String | T::Comment | T::NonLogicalNewline => {}
            T::FStringStart | T::FStringMiddle | T::FStringEnd => {}
            _ => group.operators += 1,
        }
        group.depth = group.depth.max(group.operators + group.lambdas + group.deepest_child);
        if blocks + around + group.depth > MAX_DEPTH {
            return true;
        }
    }
}
