//! Prints a kernel. A local is named after the operation that declares it, as in error messages.

use super::header::FLAGS;
use super::number::{self, Bare};
use super::printing;
use super::setting::Setting;
use crate::ir::{
    self, Body, Constant, Convention, Elem, Kernel, Op, Operation, Role, Variable, VariableKind,
};
use core::fmt::{self, Formatter};

/// Prints a whole `.sg` file, which [`parse`](super::parse) reads back as an equal kernel.
impl fmt::Display for Kernel<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        header(self, f)?;
        let mut depth = 1_usize;
        for (index, operation) in (0..).zip(self.body().operations()) {
            depth -= usize::from(operation.op().closes_scope());
            write!(f, "{:indent$}", "", indent = 4 * depth)?;
            Line { body: self.body(), index, operation }.print(f)?;
            depth += usize::from(operation.op().opens_scope());
        }
        f.write_str("}\n")
    }
}

fn header(kernel: &Kernel<'_>, f: &mut Formatter<'_>) -> fmt::Result {
    // It needs nothing of a later version, so every release can read it.
    writeln!(f, "scopegen 1\n\nkernel {}(", kernel.name())?;
    for parameter in kernel.parameters() {
        write!(f, "    {} {}: {}", parameter.kind, Name(parameter.name), parameter.item)?;
        if parameter.rank > 0 {
            write!(f, " rank {}", parameter.rank)?;
        }
        f.write_str(",\n")?;
    }
    write!(f, ") block {}", size(kernel.block_size()))?;
    if kernel.cluster_size() != [1; 3] {
        write!(f, " cluster {}", size(kernel.cluster_size()))?;
    }
    if kernel.index_type() != Elem::U32 {
        write!(f, " index {}", kernel.index_type())?;
    }
    let mut options = kernel.options();
    if options.convention != Convention::Plain {
        write!(f, " convention {}", options.convention)?;
    }
    for (word, option, value) in FLAGS {
        if *option(&mut options) == value {
            write!(f, " {word}")?;
        }
    }
    f.write_str(" {\n")
}

fn size(size: [u32; 3]) -> impl fmt::Display {
    fmt::from_fn(move |f| match size {
        [x, 1, 1] => write!(f, "{x}"),
        [x, y, 1] => write!(f, "{x}, {y}"),
        [x, y, z] => write!(f, "{x}, {y}, {z}"),
    })
}

/// A parameter's name, marked if it would read as a literal.
struct Name<'a>(&'a str);

impl fmt::Display for Name<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        write!(f, "{}{}", if number::is_literal_word(self.0) { "%" } else { "" }, self.0)
    }
}

struct Line<'a> {
    body: &'a Body<'a>,
    index: u32,
    operation: Operation,
}

impl Line<'_> {
    fn print(&self, f: &mut Formatter<'_>) -> fmt::Result {
        match self.operation.op() {
            Op::End => f.write_str("}"),
            Op::Else => f.write_str("} else"),
            Op::For if self.operation.declares(self.index) => self.range_loop(f),
            _ => self.general(f),
        }?;
        if self.operation.op().opens_scope() {
            f.write_str(" {")?;
        }
        match self.operation.tag() {
            Some(tag) => writeln!(f, " #{tag}"),
            None => writeln!(f),
        }
    }

    fn range_loop(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let [start, end, step] = [0, 1, 2].map(|position| self.operation.operand(position));
        let [counter, step_elem] = [start, step].map(|it| self.body.item(it).map(|it| it.elem()));
        // Literals alone would be read back in their natural type.
        let are_typed = [start, end].iter().all(|it| self.body.constant(*it).is_some())
            && [counter, step_elem] != [Some(Elem::U32); 2];
        let bound = |variable| {
            fmt::from_fn(move |f| match self.body.constant(variable).filter(|_| are_typed) {
                Some(constant) => write!(f, "{constant}"),
                None => write!(f, "{}", self.term(variable, Role::Scalar)),
            })
        };
        write!(f, "for %{} in {}..{}", self.index, bound(start), bound(end))?;
        if step_elem == counter && self.body.constant(step).map(Constant::bits) == Some(1) {
            return Ok(());
        }
        write!(f, " step {}", self.term(step, Role::Step))
    }

    fn general(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let operation = &self.operation;
        if operation.declares(self.index) {
            write!(f, "let %{}: {} = ", self.index, operation.item())?;
        } else if let Some(existing) = operation.result().and_then(Variable::declaration) {
            write!(f, "%{existing} = ")?;
        }
        f.write_str(operation.op().name())?;
        Setting::all_of(operation).try_for_each(|setting| write!(f, ".{setting}"))?;
        self.operands().enumerate().try_for_each(|(position, (variable, role))| {
            write!(f, "{}{}", if position == 0 { " " } else { ", " }, self.term(variable, role))
        })
    }

    fn operands(&self) -> impl Iterator<Item = (Variable, Role)> {
        self.operation.operands().zip(self.operation.op().signature().operands.iter().copied())
    }

    fn term(&self, variable: Variable, role: Role) -> impl fmt::Display {
        fmt::from_fn(move |f| match self.body.kind(variable) {
            Some(VariableKind::Builtin(builtin)) => write!(f, "@{builtin}"),
            Some(VariableKind::Parameter(parameter)) => write!(f, "{}", Name(parameter.name)),
            Some(VariableKind::Constant(constant)) if self.implies_type(role, constant) => {
                write!(f, "{}", Bare(constant))
            }
            Some(VariableKind::Constant(constant)) => write!(f, "{constant}"),
            Some(VariableKind::Text(text)) => printing::quote(text, f),
            _ => write!(f, "%{}", variable.declaration().unwrap_or_default()),
        })
    }

    /// Whether a bare number in `role` is sure to be read back as this constant.
    fn implies_type(&self, role: Role, constant: Constant) -> bool {
        if !role.is_typed() {
            let holds = |elem| Constant::new(elem, constant.to_literal()).is_some();
            let own = self.body.item(self.operation.operand(0)).map_or(Elem::U32, |it| it.elem());
            return role != Role::Converted
                && ir::literal_elem(role, own, holds) == constant.elem();
        }
        let sets_type = |(it, role): (_, Role)| role.is_typed() && self.body.constant(it).is_none();
        self.operation.op().signature().result.is_some_and(Role::is_typed)
            || self.operands().any(sets_type)
    }
}
