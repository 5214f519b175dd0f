//! GNU MPFR, loaded at run time, as the judge of `f64` results. It rounds every function correctly to any
//! precision, and GCC needs it, so most machines that build Rust have it.

use crate::device::DeviceError;
use libloading::Library;
use scopegen::ir::Op;
use std::ffi::{OsString, c_int, c_long, c_void};
use std::{env, ptr};

const VARIABLE: &str = "SCOPEGEN_MPFR";
const FILE_NAME: &str = if cfg!(target_os = "macos") { "libmpfr.6.dylib" } else { "libmpfr.so.6" };

/// In bits. The oracle's own error is then below 2⁻²⁷ ulp.
const PRECISION: c_long = 80;
const TO_NEAREST: c_int = 0;

/// `mpfr_t`.
#[repr(C)]
struct Real {
    precision: c_long,
    sign: c_int,
    exponent: c_long,
    limbs: *mut c_void,
}

type Unary = unsafe extern "C" fn(*mut Real, *const Real, c_int) -> c_int;
type Binary = unsafe extern "C" fn(*mut Real, *const Real, *const Real, c_int) -> c_int;

pub(super) struct Mpfr {
    library: Library,
    init: unsafe extern "C" fn(*mut Real, c_long),
    clear: unsafe extern "C" fn(*mut Real),
    free_cache: unsafe extern "C" fn(),
    set: unsafe extern "C" fn(*mut Real, f64, c_int) -> c_int,
    get: unsafe extern "C" fn(*const Real, c_int) -> f64,
    /// Whether it is neither zero, infinite nor NaN.
    is_regular: unsafe extern "C" fn(*const Real) -> c_int,
    subtract: Binary,
    scale: unsafe extern "C" fn(*mut Real, *const Real, c_long, c_int) -> c_int,
}

/// One function, with the numbers that a thread works in.
pub(super) struct Judge<'a> {
    mpfr: &'a Mpfr,
    op: Op,
    function: Function,
    numbers: [Real; 3],
}

#[derive(Clone, Copy)]
enum Function {
    Unary(Unary),
    Binary(Binary),
}

fn absent(problem: impl std::fmt::Display) -> DeviceError {
    let reason = format!(
        "{problem}. It judges results in f64: install {FILE_NAME}, or put its path in {VARIABLE}"
    );
    DeviceError::Absent { device: "MPFR".into(), reason }
}

/// # Safety
///
/// `T` is the type of that function, and is not used once the library is gone.
unsafe fn symbol<T: Copy>(library: &Library, name: &str) -> Result<T, DeviceError> {
    // SAFETY: by this function's contract.
    let found = unsafe { library.get::<T>(format!("mpfr_{name}").as_bytes()) };
    found.map(|it| *it).map_err(|_| absent(format_args!("the library has no mpfr_{name}")))
}

impl Mpfr {
    pub(super) fn load() -> Result<Self, DeviceError> {
        let name =
            env::var_os(VARIABLE).filter(|it| !it.is_empty()).unwrap_or(OsString::from(FILE_NAME));
        // SAFETY: MPFR does nothing as it is loaded. The types are those of `mpfr.h`, and the functions
        // are kept beside the library.
        unsafe {
            let library = Library::new(name.as_os_str())
                .map_err(|_| absent(format_args!("{} cannot be loaded", name.display())))?;
            if symbol::<unsafe extern "C" fn() -> c_int>(&library, "buildopt_tls_p")?() == 0 {
                return Err(absent("this build of it cannot serve several threads"));
            }
            Ok(Self {
                init: symbol(&library, "init2")?,
                clear: symbol(&library, "clear")?,
                free_cache: symbol(&library, "free_cache")?,
                set: symbol(&library, "set_d")?,
                get: symbol(&library, "get_d")?,
                is_regular: symbol(&library, "regular_p")?,
                subtract: symbol(&library, "sub")?,
                scale: symbol(&library, "mul_2si")?,
                library,
            })
        }
    }

    /// For a transcendental operation.
    pub(super) fn judge(&self, op: Op) -> Result<Judge<'_>, DeviceError> {
        let name = if op == Op::Rsqrt { "rec_sqrt" } else { op.name() };
        let blank = || Real { precision: 0, sign: 0, exponent: 0, limbs: ptr::null_mut() };
        let mut numbers = [blank(), blank(), blank()];
        // SAFETY: each function has the type of its number of operands, and the judge borrows the library.
        unsafe {
            let function = match op.signature().operands.len() {
                1 => Function::Unary(symbol(&self.library, name)?),
                _ => Function::Binary(symbol(&self.library, name)?),
            };
            numbers.iter_mut().for_each(|it| (self.init)(it, PRECISION));
            Ok(Judge { mpfr: self, op, function, numbers })
        }
    }
}

impl Judge<'_> {
    /// As [`error_in_ulps`](crate::suite::kit::number::error_in_ulps) has it for narrower types.
    pub(super) fn error_in_ulps(&mut self, arguments: [f64; 2], result: f64) -> f64 {
        let (mpfr, [x, y, exact]) = (self.mpfr, self.numbers.each_mut().map(ptr::from_mut));
        // SAFETY: the three numbers are initialised, and MPFR lets a result be an operand too.
        unsafe {
            (mpfr.set)(x, arguments[0], TO_NEAREST);
            (mpfr.set)(y, arguments[1], TO_NEAREST);
            match self.function {
                Function::Unary(function) => function(exact, x, TO_NEAREST),
                Function::Binary(function) => function(exact, x, y, TO_NEAREST),
            };
            let nearest = match (mpfr.get)(exact, TO_NEAREST) {
                // MPFR gives +∞ for −0, where IEEE 754 and C have −∞.
                nearest if self.op == Op::Rsqrt => nearest.copysign(arguments[0]),
                nearest => nearest,
            };
            if nearest.is_nan() || result.is_nan() {
                return if nearest.is_nan() && result.is_nan() { 0.0 } else { f64::INFINITY };
            }
            let must_match = (mpfr.is_regular)(exact) == 0;
            if nearest.is_sign_negative() != result.is_sign_negative()
                || must_match && nearest != result
            {
                return f64::INFINITY;
            }
            if must_match || nearest.is_infinite() && result.is_infinite() {
                return 0.0;
            }
            // An infinity stands for one step past the greatest finite value.
            (mpfr.set)(x, result.clamp(f64::MIN, f64::MAX), TO_NEAREST);
            let binade =
                ((*exact).exponent - 1).clamp((f64::MIN_EXP - 1).into(), (f64::MAX_EXP - 1).into());
            (mpfr.subtract)(x, x, exact, TO_NEAREST);
            (mpfr.scale)(x, x, f64::MANTISSA_DIGITS as c_long - 1 - binade, TO_NEAREST);
            (mpfr.get)(x, TO_NEAREST).abs() + f64::from(result.is_infinite())
        }
    }
}

impl Drop for Judge<'_> {
    fn drop(&mut self) {
        // SAFETY: the numbers are initialised, and are not used again. The cache is this thread's own.
        unsafe {
            self.numbers.iter_mut().for_each(|it| (self.mpfr.clear)(it));
            (self.mpfr.free_cache)();
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    #[ignore = "needs MPFR"]
    fn errors_are_in_last_places_and_special_values_must_match() {
        let (mpfr, tiny, infinity) = (Mpfr::load().unwrap(), f64::from_bits(1), f64::INFINITY);
        for (op, arguments, result, error) in [
            (Op::Exp2, [3.0, 0.0], 8_f64.next_up(), 1.0),
            (Op::Exp2, [-1076.0, 0.0], tiny, 0.75),
            (Op::Exp2, [1024.0, 0.0], f64::MAX, 1.0),
            (Op::Exp2, [1024.0, 0.0], infinity, 0.0),
            (Op::Hypot, [f64::MAX, 0.0], infinity, 1.0),
            (Op::Pow, [3.0, 34.0], 16677181699666568.0, 0.5),
            (Op::Rsqrt, [-0.0, 0.0], -infinity, 0.0),
            (Op::Log, [-1.0, 0.0], f64::NAN, 0.0),
            (Op::Log, [-1.0, 0.0], 0.0, infinity),
            (Op::Log, [1.0, 0.0], tiny, infinity),
            (Op::Sin, [-0.0, 0.0], 0.0, infinity),
        ] {
            assert_eq!(
                mpfr.judge(op).unwrap().error_in_ulps(arguments, result),
                error,
                "{op}{arguments:?}"
            );
        }
    }
}
