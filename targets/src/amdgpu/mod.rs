//! The AMD back end: SSA to a finished code object.
//!
//! Its two halves meet at [`machine::Code`]. The upper half selects instructions and allocates their
//! registers. It hands over:
//!
//! - physical registers only, and no `COPY`. Vector operations are in their general form, with masks
//!   and carries as explicit operands, and each ALU instruction passes [`cdna::is_encodable`];
//! - labels and branches in any arrangement, with `S_ENDPGM` on every way out. `scc` is not live
//!   across a branch, since a long one overwrites it;
//! - no padding, and only those waits that the kernel or the memory model asks for;
//! - the kernel's [`machine::Resources`].
//!
//! The lower half is `finish(&mut code, &mut resources, target)`, which shrinks, waits, pads and
//! relaxes branches in the spare part of the code's buffer, and then
//! `Module::add(kernel, &mut code, &resources)`, which encodes or prints. A `Module` starts with
//! `Module::begin(kernels, target, format, output)` and ends with `finish()`.

#![allow(dead_code, unused_imports, reason = "the halves of the back end are not joined yet")]

mod allocate;
mod cdna;
mod machine;
mod schedule;
#[cfg(test)]
mod tests;
mod write;

use crate::Target;
use machine::{Code, Resources};
use scopegen_core::Error;

fn finish(code: &mut Code<'_>, resources: &mut Resources, target: Target) -> Result<(), Error> {
    cdna::shrink(code)?;
    cdna::insert_waits(code, resources.vgprs)?;
    cdna::pad_hazards(code, target)?;
    cdna::resolve_branches(code, resources)
}
mod select;
