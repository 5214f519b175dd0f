//! Rewrites the types of what has been recorded.

use super::inferred;
use crate::ErrorKind;
use crate::ir::recorder::Recorder;
use crate::ir::{Constant, Elem, Item, Op, Operation, Scope, Variable};

impl Scope<'_> {
    /// Widens what this scope has recorded so far to `width` components: the buffers, its arrays, the
    /// locals it created, and every result that follows from those. Scalars, positions and what is
    /// computed from them alone stay as they are. An array keeps its size in bytes.
    pub fn vectorize(&self, width: u8) {
        self.record(|recorder| {
            let components =
                Item::new(Elem::U8, width).ok_or(ErrorKind::Invalid(Item::WIDTH_RULE))?;
            widen_buffers(recorder, components);
            for index in recorder.level().opener.wrapping_add(1)..recorder.state.extent.operations {
                let Some(operation) = recorder.body().get(index).filter(|it| it.declares(index))
                else {
                    continue;
                };
                let widened = widened(recorder, operation, components)
                    .map_err(|kind| kind.at(operation.site(index)))?;
                recorder.edit(index, |operation| *operation = widened);
            }
            Ok(Variable::ABSENT)
        });
    }
}

fn widen_buffers(recorder: &mut Recorder<'_>, components: Item) {
    for position in 0.. {
        let next = recorder.body().nameless_parameters().nth(position).filter(|it| it.is_buffer());
        let Some((buffer, elem)) = next.map(|it| (it.variable, it.item.elem())) else { break };
        recorder.edit_parameter(buffer, |entry| entry.item = components.with_elem(elem).to_bits());
    }
}

fn widened(
    recorder: &mut Recorder<'_>,
    mut operation: Operation,
    components: Item,
) -> Result<Operation, ErrorKind> {
    let old = operation.item();
    let wide = components.with_elem(old.elem());
    let source = recorder.body().item(operation.operand(0)).unwrap_or(old);
    match (operation.op(), operation.op().signature().result) {
        (Op::Bitcast, _) if source.elem().size() != old.elem().size() => {
            let refilled = source.refilled(old.elem());
            operation.set_item(refilled.ok_or(ErrorKind::Invalid(Item::WIDTH_RULE))?);
        }
        (Op::Local, _) if operation.is_unlisted() => {}
        (Op::Local, _) => operation.set_item(wide),
        (Op::View, _) => {}
        (Op::Shared | Op::LocalArray, _) => {
            let length = recorder.body().constant(operation.operand(0));
            let length = length
                .ok_or(ErrorKind::Invalid("only an array of a constant length can be widened"))?
                .bits() as u32;
            let (elements, width) =
                (u64::from(length) * u64::from(old.width()), u64::from(wide.width()));
            let length =
                Constant::new(Elem::U32, elements / width).filter(|_| elements % width == 0);
            let length = length
                .ok_or(ErrorKind::Invalid("the array's length is not a whole number of vectors"))?;
            operation.set_operand(0, recorder.constant(length)?);
            operation.set_item(wide);
        }
        (_, Some(role)) => {
            let followed = inferred(&recorder.body(), &operation, role, old.elem());
            // A result that was asked to be wider than its operands is a broadcast, and stays one.
            let broadcasts = followed.width() == 1 && old.width() > 1 && role.is_lanewise();
            operation.set_item(if broadcasts { wide } else { followed });
        }
        (_, None) => {}
    }
    Ok(operation)
}
