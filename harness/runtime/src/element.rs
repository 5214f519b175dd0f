//! The Rust types that stand for Scope IR's element types.

use bytemuck::{Pod, Zeroable};
use half::{bf16, f16};
use scopegen::ir::Elem;

/// What a [`Buffer`](crate::Buffer) can hold, and a scalar parameter can take.
pub trait Element: Pod + Send + Sync + sealed::Sealed {
    /// Its type in a kernel.
    const ELEM: Elem;
}

mod sealed {
    pub trait Sealed {}
}

/// A `bool` in a buffer. A kernel takes any byte but zero as true, and may write any through a view.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct Bool(pub u8);

/// The bits of an `f8e4m3`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct F8E4M3(pub u8);

/// The bits of an `f8e5m2`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Pod, Zeroable)]
#[repr(transparent)]
pub struct F8E5M2(pub u8);

macro_rules! elements {
    ($($type:ty => $elem:ident),*) => {$(
        impl sealed::Sealed for $type {}

        impl Element for $type {
            const ELEM: Elem = Elem::$elem;
        }
    )*};
}

elements! {
    u8 => U8, u16 => U16, u32 => U32, u64 => U64, i8 => I8, i16 => I16, i32 => I32, i64 => I64,
    f16 => F16, bf16 => BF16, f32 => F32, f64 => F64, Bool => Bool, F8E4M3 => F8E4M3, F8E5M2 => F8E5M2
}
