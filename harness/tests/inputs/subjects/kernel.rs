//! What must hold of a kernel that was accepted, however it came in.

use scopegen::ir::{Kernel, KernelSeed};
use scopegen::{Error, ErrorKind, Format, Target, compile_as, size_bound_as, verify};
use scopegen_harness::sg;
use scopegen_runtime::heap::{self, OwnedKernel};
use serde::de::{DeserializeSeed, Deserializer};
use std::cell::RefCell;

/// The oldest and the fullest PTX, and each of AMD's back ends.
const ROUTES: [(&str, Format); 4] = [
    ("sm_75", Format::Native),
    ("sm_90a", Format::Native),
    ("gfx942", Format::Native),
    ("gfx942", Format::LlvmIr),
];
const FORMATS: [Format; 4] = [Format::Native, Format::Assembly, Format::LlvmIr, Format::Mir];
/// A bound can be gigabytes, which the counting allocator would clear. What fits here fits there too.
const LARGEST_BUFFER: usize = 64 << 20;

thread_local! {
    /// A workspace and an output, left as the last compilation left them.
    static BUFFERS: RefCell<[Vec<u8>; 2]> = RefCell::default();
}

pub(super) fn check(kernel: &Kernel<'_>) {
    verify(kernel).unwrap_or_else(|error| panic!("accepted, but {error}\n{kernel}"));
    let text = kernel.to_string();
    // A panic in the compiler does not show the kernel, and most inputs are hard to read.
    if std::env::var_os("SCOPEGEN_PRINT").is_some() {
        println!("{text}");
    }
    let mut rng = fastrand::Rng::with_seed(text.len() as u64);
    let copy = round_trip(kernel, &text, rng.u8(..3));
    for (chip, format) in ROUTES {
        _ = compile(kernel, chip.parse().expect("a chip in the table"), format);
    }

    // One route of all that there are gets a closer look.
    let target = Target::ALL[rng.usize(..Target::ALL.len())];
    let format = rng.choice(FORMATS).filter(|it| target.has_format(*it)).unwrap_or(Format::LlvmIr);
    let format = if target.has_format(format) { format } else { Format::Native };
    let Some(code) = compile(kernel, target, format) else { return };
    let workspace = size_bound_as(&[*kernel], target, format).workspace;
    let shortened = [workspace >> rng.u8(..12), rng.usize(..2 * code.len())];
    for (sizes, may_be_full) in [([workspace, 2 * code.len()], false), (shortened, true)] {
        match compile_in(&copy.kernel(), target, format, sizes) {
            Ok(again) => assert!(again == code, "{target} {format:?} varies in {sizes:?}\n{text}"),
            Err(error) if may_be_full && error.full_buffer().is_some() => {}
            Err(error) => panic!("{target} {format:?} in {sizes:?}: {error}\n{text}"),
        }
    }
}

/// The kernel after printing, parsing, saving in one of three ways, and loading.
fn round_trip(kernel: &Kernel<'_>, text: &str, way: u8) -> OwnedKernel {
    fn load<'de>(input: impl Deserializer<'de>, like: &Kernel<'_>) -> OwnedKernel {
        let mut storage = vec![0xa5; like.body().storage_size()];
        let loaded = KernelSeed::new(&mut storage).deserialize(input);
        heap::own(&loaded.unwrap_or_else(|error| panic!("not loaded: {error}\n{like}")))
    }
    let parsed =
        sg::read(text).unwrap_or_else(|error| panic!("not parsed: {error}\n{text}")).kernel;
    let parsed = parsed.kernel();
    assert!(parsed == *kernel, "{text}was parsed as\n{parsed}");
    let loaded = match way {
        0 => {
            let json = serde_json::to_vec(&parsed).expect("a kernel saves");
            load(&mut serde_json::Deserializer::from_slice(&json), &parsed)
        }
        // This sorts the keys, which puts the operations before the parameters.
        1 => load(serde_json::to_value(parsed).expect("a kernel saves"), &parsed),
        _ => {
            let bytes = postcard::to_allocvec(&parsed).expect("a kernel saves");
            load(&mut postcard::Deserializer::from_bytes(&bytes), &parsed)
        }
    };
    assert!(loaded.kernel() == *kernel, "{text}was loaded as\n{}", loaded.kernel());
    loaded
}

/// The code, in buffers of just the promised sizes, or `None` after a refusal that names the cause.
fn compile(kernel: &Kernel<'_>, target: Target, format: Format) -> Option<Vec<u8>> {
    let sizes = size_bound_as(&[*kernel], target, format);
    match compile_in(kernel, target, format, [sizes.workspace, sizes.output]) {
        Ok(code) => Some(code),
        Err(error) => match error.kind() {
            ErrorKind::Unsupported { .. } | ErrorKind::ExceedsTarget { .. } => None,
            ErrorKind::Invalid(rule) if rule.contains("reserves the kernel's name") => None,
            _ => panic!("{target} {format:?}: {error}\n{kernel}"),
        },
    }
}

fn compile_in(
    kernel: &Kernel<'_>,
    target: Target,
    format: Format,
    sizes: [usize; 2],
) -> Result<Vec<u8>, Error> {
    let sizes = sizes.map(|size| size.min(LARGEST_BUFFER));
    BUFFERS.with_borrow_mut(|buffers| {
        for (buffer, size) in buffers.iter_mut().zip(sizes).filter(|(it, size)| it.len() < *size) {
            *buffer = vec![0; size.next_power_of_two()];
        }
        let [workspace, output] = buffers;
        let (workspace, output) = (&mut workspace[..sizes[0]], &mut output[..sizes[1]]);
        compile_as(&[*kernel], target, format, workspace, output).map(|it| it.code().to_vec())
    })
}
