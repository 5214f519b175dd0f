//! One module on its way through LLVM.

use super::api::{Api, Handle};
use scopegen::Target;
use std::cell::RefCell;
use std::ffi::{CStr, CString, c_char, c_int, c_void};
use std::{ptr, rc::Rc, slice};

const TRIPLE: &CStr = c"amdgcn-amd-amdhsa";

// From the enumerations of llvm-c.
const CODEGEN_LEVEL_2: c_int = 2;
const POSITION_INDEPENDENT: c_int = 2;
const DEFAULT_CODE_MODEL: c_int = 0;
const RETURN_STATUS: c_int = 2;
const SEVERITY_ERROR: c_int = 0;

/// What LLVM's code generator writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum FileType {
    /// A listing.
    Assembly = 0,
    /// An object file, yet to be linked.
    Object = 1,
}

/// IR that LLVM has read and verified.
#[derive(Debug)]
pub struct Module<'a> {
    api: &'a Api,
    /// Owns `module`.
    context: Handle,
    module: Handle,
    machine: Handle,
    diagnostics: Rc<Diagnostics<'a>>,
}

/// Without a handler, an error in code generation would end the process.
#[derive(Debug)]
struct Diagnostics<'a> {
    api: &'a Api,
    first_error: RefCell<Option<String>>,
}

impl<'a> Module<'a> {
    pub(super) fn parse(api: &'a Api, ir: &[u8], target: Target) -> Result<Self, String> {
        let chip = CString::new(target.name()).expect("a chip's name has no NUL");
        let diagnostics = Rc::new(Diagnostics { api, first_error: RefCell::default() });
        let none = ptr::null_mut();
        // SAFETY: each call gets what llvm-c asks for. `this` owns every handle as soon as it is
        // made, but for the buffer, which parsing takes, and the layout, which is copied.
        unsafe {
            let context = (api.new_context)();
            let mut this = Self { api, context, module: none, machine: none, diagnostics };
            let diagnostics = Rc::as_ptr(&this.diagnostics).cast_mut().cast();
            (api.set_diagnostic_handler)(context, record_diagnostic, diagnostics);

            let buffer = (api.new_buffer)(ir.as_ptr().cast(), ir.len(), c"kernel.ll".as_ptr());
            attempt(api, |message| (api.parse)(context, buffer, &mut this.module, message))?;
            let mut amdgpu = none;
            attempt(api, |message| (api.find_target)(TRIPLE.as_ptr(), &mut amdgpu, message))?;
            this.machine = (api.new_machine)(
                amdgpu,
                TRIPLE.as_ptr(),
                chip.as_ptr(),
                c"".as_ptr(),
                CODEGEN_LEVEL_2,
                POSITION_INDEPENDENT,
                DEFAULT_CODE_MODEL,
            );
            let layout = (api.new_layout)(this.machine);
            (api.set_layout)(this.module, layout);
            (api.free_layout)(layout);
            attempt(api, |message| (api.verify)(this.module, RETURN_STATUS, message))?;
            Ok(this)
        }
    }

    /// Runs the optimiser and the code generator as clang does at `-O2`.
    pub fn compile(&mut self, file_type: FileType) -> Result<Vec<u8>, String> {
        let Self { api, module, machine, .. } = *self;
        // SAFETY: the module and the machine are live, and what each call makes is freed once, after
        // its last use.
        let object = unsafe {
            let options = (api.new_pass_options)();
            (api.set_slp_vectorisation)(options, 1);
            let error = (api.run_passes)(module, c"default<O2>".as_ptr(), machine, options);
            (api.free_pass_options)(options);
            if !error.is_null() {
                return Err(refusal(take((api.take_error_message)(error), api.free_error_message)));
            }
            let mut buffer = ptr::null_mut();
            attempt(api, |message| {
                (api.emit)(machine, module, file_type as c_int, message, &mut buffer)
            })?;
            let size = (api.buffer_size)(buffer);
            let object = slice::from_raw_parts((api.buffer_start)(buffer), size).to_vec();
            (api.free_buffer)(buffer);
            object
        };
        self.diagnostics.first_error.take().map_or(Ok(object), |error| Err(refusal(error)))
    }
}

impl Drop for Module<'_> {
    fn drop(&mut self) {
        // SAFETY: nothing else owns them, and LLVM frees a null machine as C does.
        unsafe {
            (self.api.free_context)(self.context);
            (self.api.free_machine)(self.machine);
        }
    }
}

/// # Safety
///
/// `diagnostics` is a live [`Diagnostics`], and `diagnostic` comes from its library.
unsafe extern "C" fn record_diagnostic(diagnostic: Handle, diagnostics: *mut c_void) {
    // SAFETY: as the caller promises.
    unsafe {
        let Diagnostics { api, first_error } = &*diagnostics.cast();
        if (api.diagnostic_severity)(diagnostic) == SEVERITY_ERROR {
            let text = take((api.describe_diagnostic)(diagnostic), api.free_message);
            first_error.borrow_mut().get_or_insert(text);
        }
    }
}

/// Makes a call that returns non-zero when it fails.
///
/// # Safety
///
/// `call` leaves its argument null, or sets it to a message of `api`'s.
unsafe fn attempt(api: &Api, call: impl FnOnce(&mut *mut c_char) -> c_int) -> Result<(), String> {
    let mut message = ptr::null_mut();
    let status = call(&mut message);
    // SAFETY: as the caller promises.
    let message = unsafe { take(message, api.free_message) };
    if status == 0 { Ok(()) } else { Err(refusal(message)) }
}

/// # Safety
///
/// `text` is null, or ends in NUL and is for `free` to free.
unsafe fn take(text: *mut c_char, free: unsafe extern "C" fn(*mut c_char)) -> String {
    if text.is_null() {
        return String::new();
    }
    // SAFETY: as the caller promises.
    unsafe {
        let copy = CStr::from_ptr(text).to_string_lossy().into_owned();
        free(text);
        copy
    }
}

fn refusal(message: String) -> String {
    format!("LLVM refused it: {}", message.trim_end())
}
