//! `.launch.json`: one launch of a CubeCL kernel, and the result it gave.

use super::error::refuse;
use super::{Error, format, read_kernel};
use crate::case::{Buffer, Case, Contents, Expected, Tolerance};
use crate::file;
use crate::launch::{Races, Value};
use scopegen::ir::{Builtin, Effect, Elem, Kernel, Variable};
use scopegen_runtime::heap::OwnedKernel;
use serde::Deserialize;
use std::path::{Path, PathBuf};

/// The lanes of a warp on the chips that CubeCL's CUDA back end runs on.
const RECORDED_WARP_SIZE: u32 = 32;

/// A launch file, with its kernel imported.
#[derive(Clone, Debug)]
pub struct Recorded {
    /// The file that holds the kernel's definition.
    pub kernel_path: PathBuf,
    /// The launch and what must come of it.
    pub case: Case,
}

#[derive(Deserialize)]
#[serde(expecting = "a recorded launch")]
struct Launch {
    kernel: PathBuf,
    checked: bool,
    cube_count: [u32; 3],
    buffers: Vec<Parameter>,
}

/// A misspelt `after` would pass for "unchanged", so unknown keys are refused.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Parameter {
    name: String,
    elem: Elem,
    bytes: usize,
    before: Option<String>,
    after: Option<String>,
    same_as: Option<usize>,
}

/// Reads a launch file and the kernel it names. An error names the file at fault.
pub fn read_launch(path: impl AsRef<Path>) -> Result<Recorded, Error> {
    let path = path.as_ref();
    read(path).map_err(|error| error.in_file(path))
}

fn read(path: &Path) -> Result<Recorded, Error> {
    let mut kernel_path = PathBuf::new();
    let case = parse_launch(&file::read_text(path)?, |name, checked| {
        kernel_path = file::beside(path, name);
        // Reading a device or a pipe might never end.
        if kernel_path.metadata().is_ok_and(|it| !it.is_file()) {
            refuse!("its `kernel`, {}, is not a file", kernel_path.display());
        }
        read_kernel(&kernel_path, checked)
    })?;
    Ok(Recorded { kernel_path, case })
}

/// Reads the text of a launch file. `kernel` is given its `kernel` and `checked`, and imports that.
pub fn parse_launch(
    text: &str,
    kernel: impl FnOnce(&Path, bool) -> Result<OwnedKernel, Error>,
) -> Result<Case, Error> {
    let launch: Launch = format::parse(text)?;
    let owned = kernel(&launch.kernel, launch.checked)?;
    let kernel = owned.kernel();
    let (expected, given) = (kernel.arguments().count(), launch.buffers.len());
    if expected != given {
        refuse!("the kernel takes {expected} buffers, but the launch has {given}");
    }
    let owners = (0..given).map(|position| owner(&launch.buffers, position));
    let owners: Vec<usize> = owners.collect::<Result<_, _>>()?;
    let allocated: Vec<usize> = (0..given).filter(|&it| owners[it] == it).collect();
    let (mut room, on_matrix_unit) =
        (Contents::MOST_IMPLIED, has_effect(&kernel, Effect::WholeWarp));
    let buffers = allocated.iter().map(|&position| {
        let aliases = launch.buffers.iter().zip(&owners).filter(|(_, owner)| **owner == position);
        let aliases: Vec<_> = aliases.map(|(alias, _)| alias).collect();
        launch.buffers[position].allocation(&aliases, on_matrix_unit, &mut room)
    });
    let pointer = |owner: &usize| Value::Pointer(allocated.partition_point(|it| it < owner));
    Ok(Case {
        grid: launch.cube_count,
        buffers: buffers.collect::<Result<_, _>>()?,
        arguments: owners.iter().map(pointer).collect(),
        warp_size: depends_on_warp_size(&kernel).then_some(RECORDED_WARP_SIZE),
        fault: None,
        races: Races::Noted(None),
        kernel: owned,
    })
}

/// The position of the parameter whose allocation the one at `position` uses.
fn owner(parameters: &[Parameter], position: usize) -> Result<usize, Error> {
    let (name, mut owner) = (&parameters[position].name, position);
    for _ in parameters {
        match parameters[owner].same_as {
            None => return Ok(owner),
            Some(other) if other < parameters.len() => owner = other,
            Some(other) => refuse!("buffer `{name}`: `same_as` is {other}, which is past the last"),
        }
    }
    refuse!("buffer `{name}`: `same_as` goes round in a circle")
}

impl Parameter {
    /// Its allocation, whose contents any of the parameters that share it may give. The bytes
    /// that none gives come out of `room`.
    fn allocation(
        &self,
        aliases: &[&Self],
        on_matrix_unit: bool,
        room: &mut u64,
    ) -> Result<Buffer, Error> {
        let Self { name, elem, bytes, .. } = self;
        if !bytes.is_multiple_of(elem.size() as usize) {
            refuse!("buffer `{name}`: {bytes} bytes is not a possible size for an array of {elem}");
        }
        let given = aliases.iter().flat_map(|it| [&it.before, &it.after]).flatten();
        let implied = bytes.saturating_sub(given.map(|hex| hex.len() / 2).max().unwrap_or(0));
        let Some(left) = room.checked_sub(implied as u64) else {
            refuse!(
                "buffer `{name}`: {bytes} bytes is not a possible size, since what is not given \
                 in `before` or `after` is at most {} GiB in all",
                Contents::MOST_IMPLIED >> 30
            );
        };
        *room = left;
        let before =
            self.contents("before", aliases.iter().filter_map(|it| it.before.as_deref()))?;
        let after = self.contents("after", aliases.iter().filter_map(|it| it.after.as_deref()))?;
        // The matrix unit sums in an order of its own.
        let slack = if on_matrix_unit { 10.0 } else { 1.0 };
        let tolerance = match elem {
            Elem::F64 => Tolerance::within(1e-12 * slack),
            Elem::F32 => Tolerance::within(1e-5 * slack),
            Elem::F16 => Tolerance::within(2e-3 * slack),
            Elem::BF16 => Tolerance::within(1.6e-2 * slack),
            _ => Tolerance::Exact,
        };
        Ok(Buffer {
            name: file::printable(name),
            elem: *elem,
            before: before.unwrap_or(Contents::poison(*bytes)),
            after: after.map_or(Expected::Unchanged, |after| Expected::Values(after, tolerance)),
        })
    }

    fn contents<'a>(
        &self,
        key: &str,
        mut given: impl Iterator<Item = &'a str>,
    ) -> Result<Option<Contents>, Error> {
        let (name, Some(text)) = (&self.name, given.next()) else { return Ok(None) };
        if given.any(|other| !other.eq_ignore_ascii_case(text)) {
            refuse!("buffer `{name}`: another parameter on its allocation has a different `{key}`");
        }
        match hex::decode(text) {
            Ok(bytes) if bytes.len() == self.bytes => Ok(Some(bytes.into())),
            Ok(bytes) => {
                refuse!("buffer `{name}`: `{key}` has {} bytes, not {}", bytes.len(), self.bytes)
            }
            Err(error) => refuse!("buffer `{name}`: `{key}` is not bytes in hex: {error}"),
        }
    }
}

fn has_effect(kernel: &Kernel<'_>, effect: Effect) -> bool {
    kernel.body().operations().any(|operation| operation.op().signature().effect == effect)
}

/// Warp operations do. Matrices do if threads can tell their warps apart, or fill no wider warp.
fn depends_on_warp_size(kernel: &Kernel<'_>) -> bool {
    use Builtin::{AbsolutePos, AbsolutePosX, AbsolutePosY, AbsolutePosZ};
    use Builtin::{ThreadPos, ThreadPosX, ThreadPosY, ThreadPosZ, WarpSize};
    let reads = |builtins: &[Builtin]| {
        let mut operands = kernel.body().operations().flat_map(|operation| operation.operands());
        operands.any(|operand| builtins.iter().any(|it| Variable::from(*it) == operand))
    };
    let threads = kernel.block_size().into_iter().fold(1, u32::wrapping_mul);
    let fixes_warps = || {
        !threads.is_multiple_of(2 * RECORDED_WARP_SIZE)
            || reads(&[ThreadPos, ThreadPosX, ThreadPosY, ThreadPosZ])
            || reads(&[AbsolutePos, AbsolutePosX, AbsolutePosY, AbsolutePosZ])
    };
    has_effect(kernel, Effect::Warp)
        || reads(&[WarpSize])
        || has_effect(kernel, Effect::WholeWarp) && fixes_warps()
}
