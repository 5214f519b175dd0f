//! A kernel's life from `scopegen_begin` to `scopegen_finish`, and its settings.

use crate::call::{Call, bad, without_unwinding};
use crate::handle::{Draft, Loan, State};
use crate::{Error, Handle, SCOPEGEN_NONE, Status, Variable};
use core::cell::OnceCell;
use core::ffi::{c_char, c_void};
use core::{mem, ptr};
use scopegen::ir::{Convention, KernelBuilder, Scope};

/// Bits that change what a kernel means.
pub type Options = u32;
/// Accesses do not check their index, unless they say so.
pub const SCOPEGEN_OPTION_UNCHECKED: Options = 1;
/// A multiply and an add may be fused.
pub const SCOPEGEN_OPTION_CONTRACT: Options = 2;
/// Division, square roots and transcendentals may use the chip's approximations.
pub const SCOPEGEN_OPTION_FAST_MATH: Options = 4;
/// No buffer that the kernel writes overlaps another.
pub const SCOPEGEN_OPTION_NO_ALIAS: Options = 8;
/// Arguments arrive by CubeCL's convention.
pub const SCOPEGEN_OPTION_CUBECL: Options = 16;

/// Enough storage for this many operations, with a constant for each operand, and parameters.
#[unsafe(no_mangle)]
pub extern "C" fn scopegen_storage_bound(operations: usize, parameters: usize) -> usize {
    Scope::storage_bound(operations, parameters).saturating_add(Handle::OVERHEAD)
}

/// Starts a kernel in `storage`, with blocks of 256 threads and no options. Returns null on failure.
///
/// The functions that build on it need no checks. It keeps its first error, ignores what follows,
/// and reports it from `scopegen_finish`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_begin(
    name: *const c_char,
    storage: *mut c_void,
    storage_size: usize,
    error: *mut Error,
) -> *mut Handle {
    let mut kernel = ptr::null_mut();
    // SAFETY: by the crate's contract.
    unsafe {
        Call::run(error, |call| {
            let storage = call.buffer("storage", storage, storage_size)?;
            let name = call.string("name", name)?;
            let (vacancy, storage) = Handle::vacate(storage)?;
            let builder = KernelBuilder::new(name, storage);
            check(&builder)?;
            let draft = Draft { builder, operations: 0.into(), tag: SCOPEGEN_NONE.into() };
            kernel = vacancy.fill(State::Building(draft));
            Ok(())
        });
    }
    kernel
}

/// Sets the threads of a block. Every launch uses exactly this size.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_set_block_size(kernel: *mut Handle, x: u32, y: u32, z: u32) {
    // SAFETY: by the crate's contract.
    unsafe { configure(kernel, |builder| Ok(builder.block_size([x, y, z]))) }
}

/// Sets the blocks of a cluster.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_set_cluster_size(kernel: *mut Handle, x: u32, y: u32, z: u32) {
    // SAFETY: by the crate's contract.
    unsafe { configure(kernel, |builder| Ok(builder.cluster_size([x, y, z]))) }
}

/// Sets the type of built-ins, lengths, shapes and strides: "u32", as it starts, or "u64". It must come before the
/// first operation.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_set_index_type(kernel: *mut Handle, r#type: *const c_char) {
    // SAFETY: by the crate's contract.
    unsafe {
        build(kernel, |call, draft| {
            draft.builder.set_index_type(call.word("type", r#type)?);
            Ok(0)
        });
    }
}

/// Sets all the options.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_set_options(kernel: *mut Handle, options: Options) {
    let has = |option| options & option != 0;
    let set = |builder: KernelBuilder<'static>| {
        if options >= SCOPEGEN_OPTION_CUBECL << 1 {
            return Err(bad("options", "has a bit that stands for no option"));
        }
        Ok(builder.options(|it| {
            it.checked = !has(SCOPEGEN_OPTION_UNCHECKED);
            it.contract = has(SCOPEGEN_OPTION_CONTRACT);
            it.fast_math = has(SCOPEGEN_OPTION_FAST_MATH);
            it.no_alias = has(SCOPEGEN_OPTION_NO_ALIAS);
            it.convention =
                if has(SCOPEGEN_OPTION_CUBECL) { Convention::CubeCl } else { Convention::Plain };
        }))
    };
    // SAFETY: by the crate's contract.
    unsafe { configure(kernel, set) }
}

/// Gives `tag` to the operations from now on, or none if it is `SCOPEGEN_NONE`. Errors repeat it, so
/// that you can point at your own source.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_set_tag(kernel: *mut Handle, tag: u32) {
    // SAFETY: by the crate's contract.
    unsafe {
        build(kernel, |_, draft| {
            draft.tag.set(tag);
            draft.builder.set_tag((tag != SCOPEGEN_NONE).then_some(tag));
            Ok(0)
        });
    }
}

/// Verifies the kernel, or reports the first error in building it. A finished kernel never changes,
/// so threads may share it, and building on it does nothing.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn scopegen_finish(kernel: *mut Handle, error: *mut Error) -> Status {
    // SAFETY: by the crate's contract.
    unsafe {
        Call::run(error, |call| {
            advance(Handle::unfinished(call, kernel)?, |it| {
                Ok(State::Finished(it.builder.finish()?))
            })
        })
    }
}

fn check(scope: &Scope<'_>) -> Result<(), Error> {
    Ok(scope.error().map_or(Ok(()), Err)?)
}

/// Runs one step of building, unless an earlier one failed, and keeps the first error.
pub(crate) unsafe fn build(
    kernel: *mut Handle,
    step: impl FnOnce(&mut Call, &Draft) -> Result<Variable, Error>,
) -> Variable {
    let call = &mut Call::default();
    // SAFETY: by the crate's contract.
    let Ok(state) = (unsafe { Handle::unfinished(call, kernel) }) else { return 0 };
    // SAFETY: `lend` ends a loan before it returns.
    let loan = if let State::Lent(loan) = *state { Some(unsafe { &*loan }) } else { None };
    let draft = match (loan, &*state) {
        (Some(Loan { draft, failure }), _) if failure.get().is_none() => draft,
        (_, State::Building(draft)) => draft,
        _ => return 0,
    };
    // During a loan, the builder may have failed since the last step.
    let result = without_unwinding(|| {
        check(&draft.builder)?;
        step(call, draft).and_then(|it| check(&draft.builder).and(Ok(it)))
    });
    match (result.map_err(|error| draft.locate(error)), loan) {
        (Ok(variable), _) => return variable,
        (Err(error), Some(loan)) => _ = loan.failure.set(error),
        (Err(error), None) => *state = State::Failed(error),
    }
    0
}

/// Likewise, for a step that calls back to C, which may build on the same kernel.
pub(crate) unsafe fn lend(
    kernel: *mut Handle,
    step: impl FnOnce(&mut Call, &Draft) -> Result<Variable, Error>,
) {
    // SAFETY: by the crate's contract. No reference to the state is kept while `step` runs.
    unsafe {
        let state = || Handle::unfinished(&mut Call::default(), kernel);
        let Ok(before) = state() else { return };
        let mut loan = None;
        *before = match mem::replace(before, State::Failed(Error::internal())) {
            State::Building(draft) => {
                State::Lent(loan.insert(Loan { draft, failure: OnceCell::new() }))
            }
            other => other,
        };
        build(kernel, step);
        if let (Some(Loan { mut draft, failure }), Ok(after @ State::Lent(_))) = (loan, state()) {
            draft.operations = (draft.builder.body().operations().len() as u32).into();
            *after = failure.into_inner().map_or(State::Building(draft), State::Failed);
        }
    }
}

/// Runs a step that takes the draft away, and keeps its error.
fn advance(
    state: &mut State,
    step: impl FnOnce(Draft) -> Result<State, Error>,
) -> Result<(), Error> {
    if let State::Lent(loan) = *state {
        // SAFETY: `lend` ends a loan before it returns.
        let Loan { draft, failure } = unsafe { &*loan };
        return Err(*failure.get_or_init(|| draft.locate(bad("kernel", "is being expanded"))));
    }
    // It stays only if `step` panics.
    let interrupted = State::Failed(Error::internal());
    *state = match mem::replace(state, interrupted) {
        State::Building(draft) => step(draft).unwrap_or_else(State::Failed),
        other => other,
    };
    if let State::Failed(error) = state { Err(*error) } else { Ok(()) }
}

unsafe fn configure(
    kernel: *mut Handle,
    change: impl FnOnce(KernelBuilder<'static>) -> Result<KernelBuilder<'static>, Error>,
) {
    let step = |Draft { builder, operations, tag }: Draft| {
        let locate = |error| Error { operation: operations.get(), tag: tag.get(), ..error };
        let builder = change(builder).map_err(locate)?;
        Ok(State::Building(Draft { builder, operations, tag }))
    };
    // SAFETY: by the crate's contract.
    unsafe { Call::run(ptr::null_mut(), |call| advance(Handle::unfinished(call, kernel)?, step)) };
}
