//! Instructions from templates, in which `$` and a letter stands for part of the node at hand.
//!
//! | | |
//! |---|---|
//! | `$v`, `$t` | its name and its type. `$v.x` names a temporary |
//! | `$a`, `$b`, `$c` | its arguments |
//! | `$A`, `$B`, `$C` | the same, each after its type |
//! | `$i`, `$j` | its immediates |
//! | `$0` to `$9` | the [`Piece`]s given with the template |

use super::Printer;
use super::control::Label;
use scopegen_core::ssa::{Type, Value};

/// What a template's `$0` to `$9` stand for.
#[derive(Clone, Copy)]
pub(super) enum Piece {
    /// Part of a template, without pieces of its own.
    Text(&'static str),
    Number(u32),
    Name(Value),
    /// A value after its type.
    Typed(Value),
    /// A type, or a vector of it if the count is above one.
    Shape(&'static str, u32),
    Label(Label),
}

/// Nothing computes in bf16, so its bits travel as an integer.
pub(super) const fn type_name(ty: Type) -> &'static str {
    match ty {
        Type::None => "void",
        Type::Bool => "i1",
        Type::BF16 => "i16",
        Type::I32 => "i32",
        Type::I64 => "i64",
        Type::F16 => "half",
        Type::F32 => "float",
        Type::F64 => "double",
    }
}

impl Printer<'_, '_> {
    pub(super) fn print(&mut self, template: &str) {
        self.print_with(template, &[]);
    }

    /// Prints each line of `template` as an instruction.
    pub(super) fn print_with(&mut self, template: &str, pieces: &[Piece]) {
        self.open_block();
        for line in template.lines() {
            self.out.text("  ");
            self.expand(line.trim_ascii_start(), pieces);
            if self.debug.is_some() {
                self.locate();
            }
            self.out.text("\n");
        }
    }

    pub(super) fn expand(&mut self, template: &str, pieces: &[Piece]) {
        let (node, mut rest) = (self.function[self.value], template);
        while let Some((text, tail)) = rest.split_once('$') {
            self.out.text(text);
            let Some((key, tail)) = tail.split_at_checked(1) else { return };
            self.piece(match key.as_bytes()[0] {
                b'v' => Piece::Name(self.value),
                b't' => Piece::Shape(type_name(node.ty()), 1),
                key @ b'a'..=b'c' => Piece::Name(node.arguments[usize::from(key - b'a')]),
                key @ b'A'..=b'C' => Piece::Typed(node.arguments[usize::from(key - b'A')]),
                key @ b'i'..=b'j' => Piece::Number(node.immediates[usize::from(key - b'i')]),
                digit => pieces[usize::from(digit - b'0')],
            });
            rest = tail;
        }
        self.out.text(rest);
    }

    fn piece(&mut self, piece: Piece) {
        match piece {
            Piece::Text(text) => self.expand(text, &[]),
            Piece::Number(number) => _ = self.out.decimal(number),
            Piece::Name(value) => self.name(value),
            Piece::Typed(value) => {
                self.out.text(type_name(self.function[value].ty())).text(" ");
                self.name(value);
            }
            Piece::Shape(element, 1) => _ = self.out.text(element),
            Piece::Shape(element, count) => {
                self.out.text("<").decimal(count).text(" x ").text(element).text(">");
            }
            Piece::Label(label) => _ = self.out.text(label.stem).decimal(label.owner.index()),
        }
    }

    fn name(&mut self, value: Value) {
        let (node, out) = (&self.function[value], &mut *self.out);
        let Some(bits) = node.constant() else {
            out.text("%v").decimal(value.index());
            return;
        };
        let single = f32::from_bits(bits as u32);
        let mut digits = itoa::Buffer::new();
        match node.ty() {
            Type::None | Type::Bool => out.text(if bits == 0 { "false" } else { "true" }),
            Type::BF16 => out.text(digits.format(bits as i16)),
            Type::I32 => out.text(digits.format(bits as i32)),
            Type::I64 => out.text(digits.format(bits as i64)),
            Type::F16 => out.text("bitcast (i16 ").decimal(bits as u32).text(" to half)"),
            // LLVM spells a float as the double of the same value, and widening may change a NaN.
            Type::F32 if single.is_nan() => {
                out.text("bitcast (i32 u0x").hex(bits as u32).text(" to float)")
            }
            Type::F32 | Type::F64 => {
                let bits = if node.ty() == Type::F32 { f64::from(single).to_bits() } else { bits };
                out.text("0x").hex((bits >> 32) as u32).hex(bits as u32)
            }
        };
    }

    /// Builds the two or more values of `list` into the vector `name`, and gives its type.
    pub(super) fn gather(&mut self, name: &'static str, list: Value) -> Piece {
        let values = self.function.list(list);
        let element = values.clone().next().map_or(Type::None, |first| self.function[first].ty());
        let count = values.clone().count() as u32;
        let shape = Piece::Shape(type_name(element), count);
        for (position, value) in (0..).zip(values) {
            let template = match position {
                0 => "$0$4 = insertelement $1 poison, $2, i32 $3",
                _ if position + 1 < count => "$0$4 = insertelement $1 $0$3, $2, i32 $3",
                _ => "$0 = insertelement $1 $0$3, $2, i32 $3",
            };
            let (before, after) = (Piece::Number(position), Piece::Number(position + 1));
            self.print_with(
                template,
                &[Piece::Text(name), shape, Piece::Typed(value), before, after],
            );
        }
        shape
    }

    /// Defines the parts of the node at hand, whose own name is a vector of this shape.
    pub(super) fn scatter(&mut self, shape: Piece) {
        for (position, part) in (0..).zip(self.function.parts(self.value)) {
            let pieces = [Piece::Name(part), shape, Piece::Number(position)];
            self.print_with("$0 = extractelement $1 $v, i32 $2", &pieces);
        }
    }
}
