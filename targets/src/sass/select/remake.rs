//! Makes again what takes one instruction and was made long before, so that it need not keep a register meanwhile.
//!
//! That is an index at a constant distance from another, and a comparison with a constant. Kernels have many of
//! each for one value, which then stays in place of all.

use super::Selector;
use super::emit::Shared;
use crate::machine::Operand;
use crate::sass::isa::TRUE;
use crate::sass::isa::choices::BOTH;
use scopegen_core::ssa::{Class, Function, Opcode, Type, Value};

/// What the first argument of `reader` is made from, if the reader makes it again.
#[inline(always)]
pub(super) fn source(function: &Function<'_>, reader: Value) -> Option<Value> {
    const NEAR: u32 = 96;
    let reading = &function[reader];
    let made = Some(reading.arguments[0]).filter(|it| reader.index() - it.index() > NEAR)?;
    let (node, [a, b, _]) = (&function[made], function[made].arguments);
    let suits = match reading.opcode() {
        Opcode::LtU | Opcode::MulAddWide => node.is(Opcode::Add),
        Opcode::Select => node.class() == Class::Comparison,
        _ => false,
    };
    let source = if function[a].is(Opcode::Const) { b } else { a };
    let has_constant = function[a].is(Opcode::Const) || function[b].is(Opcode::Const);
    (suits && has_constant && function[source].ty() == Type::I32 && node.region == reading.region)
        .then_some(source)
}

impl Selector<'_, '_> {
    /// The first argument of `reader`, a word or a predicate.
    #[inline]
    pub(super) fn first_argument(&mut self, reader: Value) -> Operand {
        let made = self.function[reader].arguments[0];
        if source(self.function, reader).is_none() {
            self.modified(made)
        } else {
            self.remake(made)
        }
    }

    fn remake(&mut self, value: Value) -> Operand {
        let node = &self.function[value];
        let [a, b, _] = node.arguments.map(|it| self.modified(it));
        self.shared(Shared::Remade(value), None, |this| match node.class() {
            Class::Comparison => this.comparison(node, a, BOTH, TRUE),
            _ => this.add(a, b),
        })
    }
}
