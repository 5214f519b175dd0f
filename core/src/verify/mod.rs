//! The verifier. In one pass, and without a workspace, it checks that:
//!
//! - the block and cluster sizes are not zero, and the parameters are numbered without gaps;
//! - no vector of 16 or 32 components takes over 32 bytes;
//! - every scope is closed, and `break` and `continue` are inside a loop;
//! - a `switch` holds only cases, whose labels differ and suit it;
//! - every variable is in scope where it is used;
//! - each operation's variables have the kinds, types and widths its row of the table gives;
//! - orderings suit their access, and ordered accesses touch one number in shared or global memory;
//! - at most one shared array is sized at launch, and named barriers exist;
//! - fragments exist and fit together;
//! - the operations of extensions have the memory, sizes and constants that the hardware takes;
//! - scheduling masks, wait counts and priorities are constants in range;
//! - shapes, strides and layouts are asked only of tensors that have them;
//! - each value to print belongs to a `print` or an `assert`, whose text fits its values.
//!
//! Lowering and the interpreter rely on all of it.

mod extensions;
mod fragments;
mod operands;
mod products;
mod rules;
mod switch;
mod tensors;

use crate::ir::{Body, Convention, Elem, Item, Kernel, Link, Op, Operation, ParameterKind, ROOT};
use crate::{Error, ErrorKind, Limit};

/// Reported only of a body that passes every other check.
pub(crate) const NEVER_CLOSED: ErrorKind = ErrorKind::Invalid("its scope is never closed");

/// Checks that `kernel` means something.
///
/// # Errors
///
/// The first broken rule, with the operation at fault.
pub fn verify(kernel: &Kernel<'_>) -> Result<(), Error> {
    if kernel.block_size().contains(&0) {
        return Err(ErrorKind::Invalid("a block has at least one thread along each axis").into());
    }
    if kernel.cluster_size().contains(&0) {
        return Err(ErrorKind::Invalid("a cluster has at least one block along each axis").into());
    }
    verify_parameters(kernel.body())?;
    let threads = kernel.block_size().into_iter().fold(1, u32::wrapping_mul);
    verify_body(kernel.body(), kernel.options().convention == Convention::Plain, Some(threads))
}

fn verify_parameters(body: &Body<'_>) -> Result<(), ErrorKind> {
    let (mut inputs, mut outputs, mut scalars) = (0, 0, [0; Elem::ALL.len()]);
    for parameter in body.nameless_parameters() {
        let (count, gap) = match parameter.kind {
            ParameterKind::Input => {
                (&mut inputs, "an input is missing: inputs are numbered from 0 without gaps")
            }
            ParameterKind::Output => {
                (&mut outputs, "an output is missing: outputs are numbered from 0 without gaps")
            }
            ParameterKind::Scalar => (
                &mut scalars[parameter.item.elem() as usize],
                "a scalar is missing: those of each type are numbered from 0 without gaps",
            ),
        };
        if !parameter.item.exists() {
            return Err(ErrorKind::Invalid(Item::WIDTH_RULE));
        }
        if parameter.index != *count {
            return Err(ErrorKind::Invalid(gap));
        }
        *count += 1;
    }
    Ok(())
}

/// Checks the operations. Ranks are checked only where they are known before the launch, and the
/// block's `threads` only once there is a kernel around the body.
pub(crate) fn verify_body(
    body: &Body<'_>,
    ranks_are_declared: bool,
    threads: Option<u32>,
) -> Result<(), Error> {
    let mut verifier = Verifier {
        body,
        ranks_are_declared,
        threads,
        index: 0,
        open: heapless::Vec::new(),
        open_loops: 0,
        is_sized_at_launch: false,
    };
    for operation in body.operations() {
        let checked = verifier.check(&operation);
        checked.map_err(|kind| kind.at(body.opener(verifier.index).site(verifier.index)))?;
        verifier.index += 1;
    }
    match verifier.open.last() {
        Some(&index) => Err(NEVER_CLOSED.at(body.opener(index).site(index))),
        None => Ok(()),
    }
}

struct Verifier<'a> {
    body: &'a Body<'a>,
    ranks_are_declared: bool,
    threads: Option<u32>,
    /// Of the operation being checked, or of the one that an error is about.
    index: u32,
    /// The opening operation of each nested scope around it.
    open: heapless::Vec<u32, { Limit::Depth.max() }>,
    open_loops: u32,
    is_sized_at_launch: bool,
}

impl Verifier<'_> {
    fn check(&mut self, operation: &Operation) -> Result<(), ErrorKind> {
        self.check_variables(operation)?;
        self.check_rules(operation)?;
        let (op, is_loop) = (operation.op(), |op| u32::from(matches!(op, Op::Loop | Op::For)));
        if op.closes_scope() {
            self.open.pop();
            self.open_loops -= is_loop(self.body.opener(operation.link(Link::Opener)).op());
        }
        if op.opens_scope() {
            self.open.push(self.index).map_err(|_| ErrorKind::TooMany(Limit::Depth))?;
            self.open_loops += is_loop(op);
        }
        Ok(())
    }

    fn innermost_scope(&self) -> u32 {
        self.open.last().copied().unwrap_or(ROOT)
    }
}
