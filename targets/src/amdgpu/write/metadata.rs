//! What the runtime reads about each kernel: MessagePack in a code object, and YAML in a listing.
//!
//! Keys are sorted and numbers take their shortest form, as in what LLVM writes.

use crate::Target;
use crate::amdgpu::cdna::{Descriptor, wave};
use crate::amdgpu::machine::{Inputs, Resources};
use crate::output::Output;
use scopegen_core::ir::{ArgumentKind, Kernel};

/// What code object version 5 sets aside for hidden arguments, if a kernel uses any.
const HIDDEN_BYTES: u32 = 256;
const GRID: [&str; 3] = ["hidden_block_count_x", "hidden_block_count_y", "hidden_block_count_z"];

/// A way to write maps, lists, numbers and strings.
pub(super) trait Syntax {
    /// The most bytes for a module, a kernel apart from its name, and an argument.
    const MOST_BYTES: [usize; 3];

    fn map(out: &mut Output<'_>, entries: usize);
    fn list(out: &mut Output<'_>, items: usize);
    fn end(out: &mut Output<'_>, bracket: &str);
    fn key(out: &mut Output<'_>, key: &str);
    fn number(out: &mut Output<'_>, number: u32);
    fn string(out: &mut Output<'_>, start: &str, rest: &str);
}

pub(super) struct MessagePack;

impl Syntax for MessagePack {
    const MOST_BYTES: [usize; 3] = [96, 488, 68];

    #[inline]
    fn map(out: &mut Output<'_>, entries: usize) {
        out.array([0x80 | entries as u8]);
    }

    #[inline]
    fn list(out: &mut Output<'_>, items: usize) {
        match u16::try_from(items) {
            Ok(..16) => out.array([0x90 | items as u8]),
            Ok(items) => out.array([0xdc]).array(items.to_be_bytes()),
            Err(_) => out.array([0xdd]).array((items as u32).to_be_bytes()),
        };
    }

    fn end(_: &mut Output<'_>, _: &str) {}

    #[inline(always)]
    fn key(out: &mut Output<'_>, key: &str) {
        Self::string(out, key, "");
    }

    #[inline]
    fn number(out: &mut Output<'_>, number: u32) {
        match number {
            ..0x80 => out.array([number as u8]),
            0x80..0x100 => out.array([0xcc, number as u8]),
            0x100..0x1_0000 => out.array([0xcd]).array((number as u16).to_be_bytes()),
            _ => out.array([0xce]).array(number.to_be_bytes()),
        };
    }

    #[inline(always)]
    fn string(out: &mut Output<'_>, start: &str, rest: &str) {
        let len = start.len() + rest.len();
        match len {
            ..32 => out.array([0xa0 | len as u8]),
            32..0x100 => out.array([0xd9, len as u8]),
            _ => out.array([0xda]).array((len as u16).to_be_bytes()),
        };
        out.text(start).text(rest);
    }
}

/// The flow style, in which a comma may follow the last item.
pub(super) struct Yaml;

impl Syntax for Yaml {
    const MOST_BYTES: [usize; 3] = [160, 704, 104];

    fn map(out: &mut Output<'_>, _: usize) {
        out.text("\n{ ");
    }

    fn list(out: &mut Output<'_>, _: usize) {
        out.text("[ ");
    }

    fn end(out: &mut Output<'_>, bracket: &str) {
        out.text(bracket);
    }

    fn key(out: &mut Output<'_>, key: &str) {
        out.text(key).text(": ");
    }

    fn number(out: &mut Output<'_>, number: u32) {
        out.decimal(number).text(", ");
    }

    /// The tag keeps a kernel called `true` a string.
    fn string(out: &mut Output<'_>, start: &str, rest: &str) {
        out.text("!str ").text(start).text(rest).text(", ");
    }
}

/// The most bytes that the metadata of a module takes.
pub(super) fn bound<S: Syntax>(kernels: &[Kernel<'_>]) -> usize {
    let [module, each, argument] = S::MOST_BYTES;
    let size = |kernel: &Kernel<'_>| {
        each + 2 * kernel.name().len() + argument * kernel.arguments().count()
    };
    kernels.iter().map(size).fold(module, usize::saturating_add)
}

pub(super) fn begin<S: Syntax>(out: &mut Output<'_>, kernels: usize) {
    S::map(out, 3);
    S::key(out, "amdhsa.kernels");
    S::list(out, kernels);
}

pub(super) fn finish<S: Syntax>(out: &mut Output<'_>, target: Target) {
    S::end(out, "], ");
    S::key(out, "amdhsa.target");
    S::string(out, super::TRIPLE, target.name());
    S::key(out, "amdhsa.version");
    numbers::<S>(out, &[1, 2]);
    S::end(out, "}\n");
}

/// Writes a kernel's entry, and returns the descriptor that agrees with it.
pub(super) fn add<S: Syntax>(
    out: &mut Output<'_>,
    kernel: &Kernel<'_>,
    resources: Resources,
) -> Descriptor {
    S::map(out, 12);
    S::key(out, ".args");
    let descriptor = Descriptor::new(resources, arguments::<S>(out, kernel, resources.inputs));
    let block = kernel.block_size();
    entry::<S>(out, ".group_segment_fixed_size", resources.lds_bytes);
    entry::<S>(out, ".kernarg_segment_align", 8);
    entry::<S>(out, ".kernarg_segment_size", descriptor.argument_bytes);
    entry::<S>(out, ".max_flat_workgroup_size", block.iter().product());
    S::key(out, ".name");
    S::string(out, kernel.name(), "");
    entry::<S>(out, ".private_segment_fixed_size", resources.scratch_bytes);
    S::key(out, ".reqd_workgroup_size");
    numbers::<S>(out, &block);
    entry::<S>(out, ".sgpr_count", descriptor.all_sgprs());
    S::key(out, ".symbol");
    S::string(out, kernel.name(), super::DESCRIPTOR_SUFFIX);
    entry::<S>(out, ".vgpr_count", descriptor.resources.vgprs);
    entry::<S>(out, ".wavefront_size", wave::LANES);
    S::end(out, "}, ");
    descriptor
}

/// Lists the arguments, and returns the bytes they take.
fn arguments<S: Syntax>(out: &mut Output<'_>, kernel: &Kernel<'_>, inputs: Inputs) -> u32 {
    let hidden: &[&str] = if inputs.contains(Inputs::GRID) { &GRID } else { &[] };
    S::list(out, kernel.arguments().count() + hidden.len());
    let end = kernel.arguments().fold(0, |_, argument| {
        use ArgumentKind::{Info, Log, Pointer, Scalars};
        let is_pointer = matches!(argument.kind, Pointer { .. } | Info | Scalars(_) | Log);
        S::map(out, 3 + usize::from(is_pointer));
        if is_pointer {
            S::key(out, ".address_space");
            S::string(out, "global", "");
        }
        let kind = if is_pointer { "global_buffer" } else { "by_value" };
        placed::<S>(out, argument.offset, argument.size, kind);
        argument.offset + argument.size
    });
    let first_hidden = end.next_multiple_of(8);
    for (offset, kind) in (first_hidden..).step_by(4).zip(hidden) {
        S::map(out, 3);
        placed::<S>(out, offset, 4, kind);
    }
    S::end(out, "],\n  ");
    if hidden.is_empty() { end.next_multiple_of(4) } else { first_hidden + HIDDEN_BYTES }
}

/// The rest of an argument's map.
#[inline]
fn placed<S: Syntax>(out: &mut Output<'_>, offset: u32, size: u32, kind: &str) {
    entry::<S>(out, ".offset", offset);
    entry::<S>(out, ".size", size);
    S::key(out, ".value_kind");
    S::string(out, kind, "");
    S::end(out, "},");
}

#[inline(always)]
fn entry<S: Syntax>(out: &mut Output<'_>, key: &str, number: u32) {
    S::key(out, key);
    S::number(out, number);
}

fn numbers<S: Syntax>(out: &mut Output<'_>, numbers: &[u32]) {
    S::list(out, numbers.len());
    numbers.iter().for_each(|number| S::number(out, *number));
    S::end(out, "], ");
}
