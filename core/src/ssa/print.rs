//! Prints the live nodes of a function, for people to read. Nothing parses it.

use super::{Access, Class, Function, Node, Opcode, Special, Takes, Type, Value, Width, fold};
use crate::Consistency;
use crate::ir::CacheHint;
use core::fmt::{self, Formatter};

/// One node to a line, indented by its depth. Constants and lists are written where they are used.
impl fmt::Display for Function<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> fmt::Result {
        let mut depth = 1_usize;
        for (value, node) in self.iter().skip(1).filter(|(_, node)| node.is_live()) {
            let opcode = node.opcode();
            if let Opcode::Const | Opcode::List = opcode {
                continue;
            }
            depth = depth.saturating_sub(matches!(opcode, Opcode::Else | Opcode::End).into());
            write!(f, "{:indent$}", "", indent = 4 * depth)?;
            depth += usize::from(opcode.class() == Class::Region && opcode != Opcode::End);
            match opcode {
                Opcode::End => f.write_str("}")?,
                Opcode::Else => f.write_str("} else {")?,
                _ => self.statement(f, value, node)?,
            }
            writeln!(f)?;
        }
        Ok(())
    }
}

impl Function<'_> {
    fn statement(&self, f: &mut Formatter<'_>, value: Value, node: &Node) -> fmt::Result {
        let (row, is_region) = (node.opcode().row(), node.class() == Class::Region);
        if node.ty() != Type::None {
            write!(f, "{value:?}: {} = ", node.ty())?;
        } else if is_region
            || self.parts(value).next().is_some()
            || node.opcode() == Opcode::Accumulator
        {
            write!(f, "{value:?} = ")?;
        }
        f.write_str(node.opcode().name())?;
        settings(f, node)?;
        let arguments = node.arguments.into_iter().zip(row.operands);
        let given =
            arguments.filter(|(argument, takes)| *argument != Value::NONE && *takes != Takes::Link);
        for (position, (argument, takes)) in given.enumerate() {
            f.write_str(if position == 0 { " " } else { ", " })?;
            f.write_str(if takes == Takes::Guard { "if " } else { "" })?;
            self.operand(f, argument)?;
        }
        f.write_str(if is_region { " {" } else { "" })
    }

    fn operand(&self, f: &mut Formatter<'_>, value: Value) -> fmt::Result {
        let node = &self[value];
        match (node.constant(), node.ty()) {
            (Some(bits), Type::Bool) => write!(f, "{}", bits != 0),
            (Some(bits), ty @ (Type::I32 | Type::I64)) => write!(f, "{}", fold::signed(ty, bits)),
            (Some(bits), ty) => write!(f, "{:?}", fold::float(ty, bits)),
            (None, _) if node.opcode() == Opcode::List => {
                for (position, element) in self.list(value).enumerate() {
                    f.write_str(if position == 0 { "[" } else { ", " })?;
                    self.operand(f, element)?;
                }
                f.write_str("]")
            }
            (None, _) => write!(f, "{value:?}"),
        }
    }
}

/// What the immediates say.
fn settings(f: &mut Formatter<'_>, node: &Node) -> fmt::Result {
    use Opcode::*;
    let [i, j] = node.immediates;
    match node.opcode() {
        Load | LoadInvariant | LoadOrdered | Store | StoreOrdered | Atomic | Fence => {
            access(f, node)
        }
        Special => write!(f, ".{}", self::Special::from_value(i as u8).map_or("?", |it| it.name())),
        Argument | Pointer | TensorMap | SharedAddress | PrivateAddress | Half => {
            write!(f, "[{i}]")
        }
        // An `If` has its `Else` there.
        _ if node.class() == Class::Region || [i, j] == [0; 2] => Ok(()),
        _ => write!(f, "[{i:#x}, {j:#x}]"),
    }
}

fn access(f: &mut Formatter<'_>, node: &Node) -> fmt::Result {
    let access = Access::from_bits(node.immediates[0]);
    if access.ordering.consistency != Consistency::Weak {
        write!(f, ".{}.{}", access.ordering.consistency.name(), access.ordering.scope.name())?;
    }
    match node.opcode() {
        Opcode::Fence => return Ok(()),
        Opcode::Atomic => write!(f, ".{}", access.atomic)?,
        _ if access.width != Width::Full => write!(f, ".{}", access.width)?,
        _ => {}
    }
    if access.hint != CacheHint::Default {
        write!(f, ".{}", access.hint)?;
    }
    let class = fmt::from_fn(|f| match access.read_only {
        true => f.write_str("read only"),
        false => write!(f, "class {}", access.alias_class),
    });
    write!(f, ".{}[{class}, +{}]", access.space, node.immediates[1])
}
