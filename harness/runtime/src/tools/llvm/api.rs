//! The functions of LLVM's C API that we call.

use libloading::Library;
use std::ffi::{c_char, c_int, c_uint, c_void};

/// Any of LLVM's opaque references.
pub(super) type Handle = *mut c_void;
type Text = *const c_char;
type Message = *mut *mut c_char;

macro_rules! api {
    ($($field:ident = $symbol:literal ($($argument:ty),*) $(-> $result:ty)?;)*) => {
        #[derive(Debug)]
        pub(super) struct Api {
            $(pub(super) $field: unsafe extern "C" fn($($argument),*) $(-> $result)?,)*
            /// Keeps the functions loaded.
            _library: Library,
        }

        impl Api {
            pub(super) fn bind(library: Library) -> Result<Self, String> {
                Ok(Self {
                    // SAFETY: each is bound to the type that its header in llvm-c declares.
                    $($field: *unsafe { library.get($symbol) }
                        .map_err(|_| concat!("it has no ", $symbol))?,)*
                    _library: library,
                })
            }
        }
    };
}

api! {
    version = "LLVMGetVersion" (*mut c_uint, *mut c_uint, *mut c_uint);
    initialise_target_info = "LLVMInitializeAMDGPUTargetInfo" ();
    initialise_target = "LLVMInitializeAMDGPUTarget" ();
    initialise_machine_code = "LLVMInitializeAMDGPUTargetMC" ();
    initialise_printer = "LLVMInitializeAMDGPUAsmPrinter" ();
    free_message = "LLVMDisposeMessage" (*mut c_char);

    new_context = "LLVMContextCreate" () -> Handle;
    free_context = "LLVMContextDispose" (Handle);
    set_diagnostic_handler = "LLVMContextSetDiagnosticHandler"
        (Handle, unsafe extern "C" fn(Handle, *mut c_void), *mut c_void);
    diagnostic_severity = "LLVMGetDiagInfoSeverity" (Handle) -> c_int;
    describe_diagnostic = "LLVMGetDiagInfoDescription" (Handle) -> *mut c_char;

    new_buffer = "LLVMCreateMemoryBufferWithMemoryRangeCopy" (Text, usize, Text) -> Handle;
    buffer_start = "LLVMGetBufferStart" (Handle) -> *const u8;
    buffer_size = "LLVMGetBufferSize" (Handle) -> usize;
    free_buffer = "LLVMDisposeMemoryBuffer" (Handle);
    parse = "LLVMParseIRInContext" (Handle, Handle, *mut Handle, Message) -> c_int;
    verify = "LLVMVerifyModule" (Handle, c_int, Message) -> c_int;

    find_target = "LLVMGetTargetFromTriple" (Text, *mut Handle, Message) -> c_int;
    new_machine = "LLVMCreateTargetMachine" (Handle, Text, Text, Text, c_int, c_int, c_int) -> Handle;
    free_machine = "LLVMDisposeTargetMachine" (Handle);
    new_layout = "LLVMCreateTargetDataLayout" (Handle) -> Handle;
    set_layout = "LLVMSetModuleDataLayout" (Handle, Handle);
    free_layout = "LLVMDisposeTargetData" (Handle);

    new_pass_options = "LLVMCreatePassBuilderOptions" () -> Handle;
    set_slp_vectorisation = "LLVMPassBuilderOptionsSetSLPVectorization" (Handle, c_int);
    free_pass_options = "LLVMDisposePassBuilderOptions" (Handle);
    run_passes = "LLVMRunPasses" (Handle, Text, Handle, Handle) -> Handle;
    take_error_message = "LLVMGetErrorMessage" (Handle) -> *mut c_char;
    free_error_message = "LLVMDisposeErrorMessage" (*mut c_char);
    emit = "LLVMTargetMachineEmitToMemoryBuffer" (Handle, Handle, c_int, Message, *mut Handle) -> c_int;
}
