//! A notation for terms, so that a table can hold many.
//!
//! `shr(add(x, 1), 2)` applies operations by name, and `i64(x)` casts. Any other word is a leaf, for
//! the caller to make. It has the type of the operand before it, or else the formula's.

use super::number::{self, Number};
use super::{Draft, Term};
use scopegen::ir::{Constant, Elem, Op, Role};

impl Draft<'_> {
    /// Records `formula` on `elem`, which it calls `T`. `leaf` is given a word and a type.
    pub(crate) fn formula(
        &self,
        formula: &str,
        elem: Elem,
        leaf: &mut dyn FnMut(&str, Elem) -> Term,
    ) -> Term {
        let mut words = formula.split(['(', ')', ',', ' ']).filter(|word| !word.is_empty());
        let term = Parser { draft: self, words: &mut words, elem, leaf }.term(elem);
        assert_eq!(words.next(), None, "`{formula}` has too many operands");
        term
    }
}

struct Parser<'a, 'storage, 'text> {
    draft: &'a Draft<'storage>,
    words: &'a mut dyn Iterator<Item = &'text str>,
    elem: Elem,
    leaf: &'a mut dyn FnMut(&str, Elem) -> Term,
}

impl Parser<'_, '_, '_> {
    fn term(&mut self, leaf_elem: Elem) -> Term {
        let word = self.words.next().expect("a formula lacks an operand");
        if let Some(target) = word.parse().ok().or((word == "T").then_some(self.elem)) {
            let source = self.term(self.elem);
            return self.draft.convert(Op::Cast, &source, target);
        }
        let Ok(op) = word.parse::<Op>() else { return (self.leaf)(word, leaf_elem) };
        let (mut operands, mut elem) = (Vec::new(), self.elem);
        for role in op.signature().operands {
            let operand = self.term(role.fixed_elem().unwrap_or(elem));
            if *role == Role::Lanes {
                elem = operand.elem();
            }
            operands.push(operand);
        }
        self.draft.compute(op, &operands)
    }
}

/// A number as Rust reads it, a memory image after `0x`, or an integer type's `MIN`, `MAX` or `BITS`.
pub(crate) fn literal(word: &str, elem: Elem) -> Constant {
    let image = || u64::from_str_radix(word.strip_prefix("0x")?, 16).ok();
    let value = match word {
        "MIN" => Some(number::lowest(elem).to(elem)),
        "MAX" => Some(number::highest(elem).to(elem)),
        "BITS" => Some(elem.bits().to(elem)),
        "true" | "false" => Some((word == "true").to(elem)),
        _ if word.starts_with("0x") => image().map(|bits| Constant::from_bits(elem, bits)),
        _ if elem.is_float() => word.parse::<f64>().ok().map(|value| value.to(elem)),
        _ => word.parse::<i128>().ok().map(|value| value.to(elem)),
    };
    value.unwrap_or_else(|| panic!("`{word}` is not a value of {elem}"))
}
