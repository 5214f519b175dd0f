//! The names that a kernel cannot have: another's in its module, or a reserved one.
//!
//! A name is an identifier, and whatever a back end names has a `$`, `%` or `.` in it, so the two
//! never meet. Parameters' names reach no output. That leaves what the vendors' tools take.

use crate::Vendor;
use scopegen_core::arena::Arena;
use scopegen_core::ir::Kernel;
use scopegen_core::{Error, ErrorKind};

pub(crate) fn check_differ(kernels: &[Kernel<'_>], workspace: &mut [u8]) -> Result<(), Error> {
    if kernels.len() == 1 {
        return Ok(());
    }
    let name = |position: u32| kernels[position as usize].name();
    let sorted: &mut [u32] = Arena::new(workspace).take(kernels.len())?;
    (0..).zip(&mut *sorted).for_each(|(position, place)| *place = position);
    heap_sort(sorted, |position| (name(position), position));
    let repeats = sorted.array_windows().filter(|[earlier, later]| name(*earlier) == name(*later));
    let repeated = ErrorKind::Invalid("an earlier kernel of the module has the same name");
    match repeats.map(|[_, later]| *later).min() {
        Some(position) => Err(Error::from(repeated).in_kernel(position)),
        None => Ok(()),
    }
}

/// The standard library's sort takes ten times the code.
fn heap_sort<Key: Ord>(items: &mut [u32], key: impl Fn(u32) -> Key) {
    let sift_down = |heap: &mut [u32], mut parent: usize| {
        while let Some(&left) = heap.get(2 * parent + 1) {
            let right_is_greater = heap.get(2 * parent + 2).is_some_and(|it| key(*it) > key(left));
            let child = 2 * parent + 1 + usize::from(right_is_greater);
            if key(heap[child]) <= key(heap[parent]) {
                return;
            }
            heap.swap(parent, child);
            parent = child;
        }
    };
    (0..items.len() / 2).rev().for_each(|parent| sift_down(items, parent));
    for end in (1..items.len()).rev() {
        items.swap(0, end);
        sift_down(&mut items[..end], 0);
    }
}

pub(crate) fn check_is_free(name: &str, vendor: Vendor) -> Result<(), ErrorKind> {
    let refusal = match (vendor, name) {
        (Vendor::Nvidia, _) if is_taken_by_ptxas(name) => {
            "PTX reserves the kernel's name: choose another"
        }
        // A linker hides the first, refuses the second, and marks the others to run at load and unload.
        (Vendor::Amd, "_DYNAMIC" | "_GLOBAL_OFFSET_TABLE_" | "_init" | "_fini") => {
            "ELF reserves the kernel's name: choose another"
        }
        _ => return Ok(()),
    };
    Err(ErrorKind::Invalid(refusal))
}

/// Each release adds symbols that start with `__`, and a kernel called as one is can crash it.
fn is_taken_by_ptxas(name: &str) -> bool {
    matches!(name, "_" | "A7" | "WARP_SZ" | "function_name" | "inlined_at")
        || name.starts_with("__")
}
