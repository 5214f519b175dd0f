//! Checks a launch, and hands it to a GPU.

use crate::driver::{self, Gpu, Outcome};
use crate::module::{Code, Function};
use crate::{Argument, Error, Module, Stream, marshal};
use scopegen::ir::{self, ArgumentKind};
use scopegen_sim::Argument as Value;
use std::ffi::c_void;

/// The bytes and the number of arguments that a small frame on the stack holds. Few kernels have more.
const FEW: [usize; 2] = [1024, 128];
/// No kernel has more: each of its 1,024 parameters is a scalar or has a pointer, and the rest are at least words.
const MOST: [usize; 2] = [32 << 10, 9 << 10];

/// A launch that has been checked, apart from its arguments.
#[derive(Clone, Copy)]
pub(crate) struct Shape {
    pub(crate) grid: [u32; 3],
    pub(crate) shared_items: u32,
    pub(crate) shared_bytes: u32,
}

impl Module {
    /// What the kernel prints is added to `lines`.
    pub(crate) fn launch(
        &self,
        stream: &Stream,
        grid: [u32; 3],
        arguments: &[Argument<'_>],
        lines: &mut String,
    ) -> Result<(), Error> {
        self.context.check_owns("the stream", &stream.context)?;
        self.signature.check_arguments(
            &self.kernel,
            &self.context,
            arguments,
            grid.contains(&0),
        )?;
        let shared_items = match self.shared.parameter.map(|it| &arguments[it]) {
            Some(Argument::Scalar(items)) => items.bits() as u32,
            _ => 0,
        };
        let Some(shape) = self.check_shape(grid, shared_items)? else { return Ok(()) };
        let Code::Loaded(function) = &self.code else {
            return self.launch_on_host(shape, arguments, lines);
        };
        let given = |position| self.signature.given(arguments, position);
        if self.signature.has_log {
            return self.launch_with_log((function, stream, shape), given, lines);
        }
        let index_type = self.signature.index_type;
        if self.signature.has_tables() {
            let value = |kind| marshal::value(kind, index_type, given);
            return self.launch_with_tables(function, stream, shape, given, value);
        }

        // SAFETY: the arguments have been checked, and each array is of this device.
        unsafe {
            self.enqueue(
                function,
                stream,
                shape,
                #[inline(always)]
                |_, kind| marshal::value(kind, index_type, given).expect("it has no tables"),
            )
        }
    }

    /// Gives nothing if there are no blocks.
    #[inline]
    pub(crate) fn check_shape(
        &self,
        grid: [u32; 3],
        shared_items: u32,
    ) -> Result<Option<Shape>, Error> {
        self.signature.check_grid(&self.context, grid)?;
        if grid.contains(&0) {
            return Ok(None);
        }
        Ok(Some(Shape { grid, shared_items, shared_bytes: self.shared_bytes(shared_items)? }))
    }

    /// `value` must give what the kernel takes for the argument with each number and kind.
    #[inline]
    pub(crate) unsafe fn enqueue(
        &self,
        function: &Function,
        stream: &Stream,
        shape: Shape,
        value: impl FnMut(usize, ArgumentKind) -> Value,
    ) -> Result<(), Error> {
        let gpu = self.context.gpu().expect("only a GPU has such code");
        function.allow_shared(shape.shared_bytes)?;
        let launch = driver::Launch {
            function: function.handle,
            grid: shape.grid,
            block: self.signature.block,
            shared_bytes: shape.shared_bytes,
            stream: stream.handle,
            packed: &[],
            each: &mut [],
        };
        let (places, bytes) = (&*self.signature.places, self.signature.argument_bytes());
        // SAFETY: the caller vouches for the values.
        self.context.call(|_| unsafe {
            if bytes <= FEW[0] && places.len() <= FEW[1] {
                pack_and_launch::<{ FEW[0] }, { FEW[1] }>(gpu, launch, places, value)
            } else {
                pack_and_launch::<{ MOST[0] }, { MOST[1] }>(gpu, launch, places, value)
            }
        })?;
        self.context.0.faults.note_launch(&self.name, stream.handle);
        Ok(())
    }
}

#[inline(never)]
unsafe fn pack_and_launch<const BYTES: usize, const COUNT: usize>(
    gpu: &dyn Gpu,
    launch: driver::Launch<'_>,
    places: &[ir::Argument],
    mut value: impl FnMut(usize, ArgumentKind) -> Value,
) -> Outcome {
    let mut packed = heapless::Vec::<u8, BYTES>::new();
    let size = places.last().map_or(0, |last| last.offset + last.size);
    packed.resize(size as usize, 0).expect("no chip takes more");
    for (number, place) in places.iter().enumerate() {
        match (value(number, place.kind), place.kind) {
            (
                Value::Matrix(matrix),
                ArgumentKind::TensorMap(map) | ArgumentKind::RankedTensorMap(map),
            ) => {
                let encoded = gpu.encode(map, matrix)?;
                packed[place.offset as usize..][..encoded.len()].copy_from_slice(&encoded);
            }
            (value, _) => put(&mut packed, place, value),
        }
    }
    let (start, mut each) =
        (packed.as_ptr().cast_mut(), heapless::Vec::<*mut c_void, COUNT>::new());
    each.extend(places.iter().map(|it| start.wrapping_add(it.offset as usize).cast()));
    // SAFETY: the driver only reads the arguments, and before it returns.
    unsafe { gpu.launch(driver::Launch { packed: &packed, each: &mut each, ..launch }) }
}

/// Writes an address or a number at its place in a block of arguments.
#[inline(always)]
pub(crate) fn put(packed: &mut [u8], place: &ir::Argument, value: Value) {
    let image = match value {
        Value::Address(address) => address.to_le_bytes(),
        Value::Number(number) => number.bits().to_le_bytes(),
        Value::Matrix(_) => {
            unreachable!("only a tensor map takes a matrix, and no simulator has those")
        }
    };
    let to = &mut packed[place.offset as usize..];
    // A copy of a known size is one instruction.
    match place.size {
        8 => to[..8].copy_from_slice(&image),
        4 => to[..4].copy_from_slice(&image[..4]),
        2 => to[..2].copy_from_slice(&image[..2]),
        _ => to[0] = image[0],
    }
}

#[cfg(test)]
mod tests {
    use super::MOST;
    use scopegen::{Limit, Target};

    #[test]
    fn the_large_frame_holds_the_arguments_of_any_kernel() {
        for chip in Target::ALL {
            let bytes = chip.limits().argument_bytes as usize;
            assert!(bytes <= MOST[0] && Limit::Parameters.max() + bytes / 4 <= MOST[1], "{chip}");
        }
    }
}
