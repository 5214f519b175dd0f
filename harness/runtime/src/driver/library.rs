//! Calls a vendor's library through cust's or hip-sys's bindings, without linking to it.
//!
//! The library is opened on first use, so a program starts on a machine that lacks it.

use libloading::Library;

/// Defines `Api`, with a method for each of the bindings. The compiler checks the parameters against the
/// bindings'. Their results are received as integers, since they are declared as the enum `$status`, in which
/// a newer library's codes would be undefined behaviour.
///
/// Where it is used, `sys` must be the bindings' module, and `Api` must have a method `failure`.
macro_rules! calls {
    ($status:ty; $(
        $(#[$attribute:meta])* $method:ident = $binding:ident($($parameter:ident: $type:ty),*);
    )*) => {
        const _: () = {
            $(let _: unsafe extern "C" fn($($type),*) -> $status = sys::$binding;)*
        };

        pub(super) struct Api {
            $($method: unsafe extern "C" fn($($type),*) -> std::ffi::c_int,)*
            library: libloading::Library,
        }

        impl Api {
            fn bind(library: libloading::Library) -> Result<Self, String> {
                let lacks = |name| format!("its library is too old to have {name}");
                // SAFETY: each has the signature of its binding, and `library` is kept with them.
                unsafe {
                    Ok(Self {
                        $($method: *library.get(stringify!($binding)).map_err(|_| lacks(stringify!($binding)))?,)*
                        library,
                    })
                }
            }

            $(
                $(#[$attribute])*
                #[inline]
                pub(super) unsafe fn $method(&self, $($parameter: $type),*) -> $crate::driver::Outcome {
                    // SAFETY: the caller upholds the call's own contract.
                    match unsafe { (self.$method)($($parameter),*) } {
                        0 => Ok(()),
                        code => Err(self.failure(stringify!($binding), code)),
                    }
                }
            )*
        }
    };
}
pub(super) use calls;

/// The one of `names` that the process has loaded, or else the first that loads, or why the very first does not.
pub(super) fn open(names: &[&str]) -> Result<Library, String> {
    // A second copy of a driver would know nothing of the memory and streams of the first.
    #[cfg(target_os = "linux")]
    for name in names {
        use libloading::os::unix;
        const RTLD_NOLOAD: std::ffi::c_int = 4;
        // SAFETY: this loads nothing.
        let loaded = unsafe { unix::Library::open(Some(*name), RTLD_NOLOAD | unix::RTLD_LAZY) };
        if let Ok(loaded) = loaded {
            return Ok(loaded.into());
        }
    }
    // SAFETY: these are the vendors' libraries, whose initialisers ask nothing of us.
    let mut attempts = names.iter().map(|name| unsafe { Library::new(*name) });
    let first = attempts.next().expect("there is a name");
    first.or_else(|error| {
        let cause =
            std::error::Error::source(&error).map_or(error.to_string(), ToString::to_string);
        attempts.find_map(Result::ok).ok_or(format!("no driver is installed: {cause}"))
    })
}

/// What a call writes to its first parameter.
#[inline]
pub(super) fn made<T>(
    mut place: T,
    call: impl FnOnce(*mut T) -> super::Outcome,
) -> super::Outcome<T> {
    call(&raw mut place).map(|()| place)
}

/// The pointer that a [`Handle`](super::Handle) or an address stands for.
#[inline]
pub(super) const fn pointer<T>(handle: usize) -> *mut T {
    std::ptr::without_provenance_mut(handle)
}

/// Both vendors give these codes to a kernel that has faulted, and to memory that has failed.
pub(super) const fn is_fault(code: std::ffi::c_int) -> bool {
    matches!(code, 214 | 226 | 700 | 702 | 710 | 714..=719 | 721)
}

/// What the drivers' clocks give, as a duration.
pub(super) fn of_milliseconds(milliseconds: f32) -> std::time::Duration {
    std::time::Duration::try_from_secs_f64(f64::from(milliseconds) / 1e3).unwrap_or_default()
}
