//! Compiling kernels into a module.

use crate::call::{Call, bad};
use crate::handle::{overhead, split};
use crate::{Entry, Error, Handle, Status, target};
use core::ffi::{c_char, c_void};
use core::slice;
use scopegen::Buffer;
use scopegen::ir::Kernel;

/// The form of the code. All but code objects and cubins are ASCII text, followed by a NUL.
pub type Format = u32;
/// What the driver loads: PTX for NVIDIA, a code object for AMD.
pub const SCOPEGEN_FORMAT_NATIVE: Format = 0;
/// The same code as text: PTX again, or a listing that `llvm-mc` assembles.
pub const SCOPEGEN_FORMAT_ASSEMBLY: Format = 1;
/// For AMD, LLVM IR.
pub const SCOPEGEN_FORMAT_LLVM_IR: Format = 2;
/// For AMD, the native code as LLVM's machine IR. Its text follows LLVM's, now version 22.
pub const SCOPEGEN_FORMAT_MIR: Format = 3;
/// For sm_90 and sm_90a, machine code, which the driver loads without compiling anything.
pub const SCOPEGEN_FORMAT_CUBIN: Format = 4;
/// The code of a cubin, as `nvdisasm` lists it.
pub const SCOPEGEN_FORMAT_SASS: Format = 5;

/// Gives sizes with which `scopegen_compile` is sure not to run out.
///
/// They are several times what most kernels take, and for AMD's machine code far more than that.
/// Where memory is short, start smaller and grow the buffer that the status names.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_compile_bound(
    kernels: *const *mut Handle,
    count: usize,
    target: *const c_char,
    format: Format,
    workspace_size: *mut usize,
    output_size: *mut usize,
    error: *mut Error,
) -> Status {
    // SAFETY: by the crate's contract.
    unsafe {
        Call::run(error, |call| {
            let workspace_size = call.result("workspace_size", workspace_size)?;
            let output_size = call.result("output_size", output_size)?;
            let (kernels, target, format) = request(call, kernels, count, target, format)?;
            if !target.has_format(format) {
                // It says what is missing before it looks at anything else.
                scopegen::compile_as(&[], target, format, &mut [], &mut [])?;
            }
            // There is nowhere to list the kernels yet. They share the workspace, and add up in the output.
            let (mut workspace, mut output) = (0, 0_usize);
            for &kernel in kernels {
                let kernel = slice::from_ref(Handle::finished(call, kernel)?);
                let own = scopegen::size_bound_as(kernel, target, format);
                (workspace, output) =
                    (own.workspace.max(workspace), output.saturating_add(own.output));
            }
            // The list, and the positions that are sorted to find a repeated name.
            workspace_size.write(overhead::<(Kernel<'_>, u32)>(count).saturating_add(workspace));
            output_size.write(output);
            Ok(())
        })
    }
}

/// Compiles `count` finished kernels into one module of `code_size` bytes at the start of `output`.
///
/// `entries`, unless it is null, gets how to launch each of them. What the buffers held does not
/// affect the result, and the workspace is free again afterwards.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_compile(
    kernels: *const *mut Handle,
    count: usize,
    target: *const c_char,
    format: Format,
    workspace: *mut c_void,
    workspace_size: usize,
    output: *mut c_void,
    output_size: usize,
    code_size: *mut usize,
    entries: *mut Entry,
    error: *mut Error,
) -> Status {
    // SAFETY: by the crate's contract. `listed` is read once the loop has filled it.
    unsafe {
        Call::run(error, |call| {
            let workspace = call.buffer("workspace", workspace, workspace_size)?;
            let output = call.buffer("output", output, output_size)?;
            let code_size = call.result("code_size", code_size)?;
            let entries =
                call.array_mut("entries", entries, if entries.is_null() { 0 } else { count })?;
            let (kernels, target, format) = request(call, kernels, count, target, format)?;

            let (listed, workspace) = split(workspace, count).ok_or(Buffer::Workspace)?;
            for (place, &kernel) in listed.iter_mut().zip(kernels) {
                place.write(*Handle::finished(call, kernel)?);
            }
            let module =
                scopegen::compile_as(listed.assume_init_ref(), target, format, workspace, output)?;
            code_size.write(module.code().len());
            for (place, entry) in entries.iter_mut().zip(module.entries()) {
                place.write(Entry::of(&entry));
            }
            kernels.iter().try_for_each(|&kernel| Handle::note_target(kernel, target))
        })
    }
}

/// Checks what is asked for, before anything is written.
unsafe fn request<'a>(
    call: &mut Call,
    kernels: *const *mut Handle,
    count: usize,
    target: *const c_char,
    format: Format,
) -> Result<(&'a [*mut Handle], scopegen::Target, scopegen::Format), Error> {
    // SAFETY: by the crate's contract.
    let (kernels, target) =
        unsafe { (call.array("kernels", kernels, count)?, call.string("target", target)?) };
    if count == 0 {
        return Err(bad("count", "is 0"));
    }
    for (position, &kernel) in (0..).zip(kernels) {
        let among_several =
            |error| if count > 1 { Error { kernel: position, ..error } } else { error };
        // SAFETY: likewise.
        unsafe { Handle::finished(call, kernel) }.map_err(among_several)?;
    }
    let format = match format {
        SCOPEGEN_FORMAT_NATIVE => scopegen::Format::Native,
        SCOPEGEN_FORMAT_ASSEMBLY => scopegen::Format::Assembly,
        SCOPEGEN_FORMAT_LLVM_IR => scopegen::Format::LlvmIr,
        SCOPEGEN_FORMAT_MIR => scopegen::Format::Mir,
        SCOPEGEN_FORMAT_CUBIN => scopegen::Format::Cubin,
        SCOPEGEN_FORMAT_SASS => scopegen::Format::Sass,
        _ => return Err(bad("format", "stands for no format")),
    };
    Ok((kernels, target::named(target)?, format))
}
