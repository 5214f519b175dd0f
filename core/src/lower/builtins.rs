//! Positions and sizes, from the hardware's registers and the kernel's fixed block size.

use super::Lowerer;
use super::indices::{resize, shortest};
use crate::ir::Builtin::{self, *};
use crate::ssa::{Opcode, Special, Type, Value};

/// A position as a number in mixed radix: its highest digit, and then each other's radix and that digit.
type Digits = (Builtin, &'static [(Builtin, Builtin)]);

const fn digits(position: Builtin) -> Option<Digits> {
    Some(match position {
        AbsolutePosX => (BlockPosX, &[(BlockSizeX, ThreadPosX)]),
        AbsolutePosY => (BlockPosY, &[(BlockSizeY, ThreadPosY)]),
        AbsolutePosZ => (BlockPosZ, &[(BlockSizeZ, ThreadPosZ)]),
        ThreadPos => (ThreadPosZ, &[(BlockSizeY, ThreadPosY), (BlockSizeX, ThreadPosX)]),
        BlockPos => (BlockPosZ, &[(GridSizeY, BlockPosY), (GridSizeX, BlockPosX)]),
        AbsolutePos => (
            AbsolutePosZ,
            &[
                (GridSizeY, BlockPosY),
                (BlockSizeY, ThreadPosY),
                (GridSizeX, BlockPosX),
                (BlockSizeX, ThreadPosX),
            ],
        ),
        _ => return None,
    })
}

impl Lowerer<'_, '_> {
    /// In 32 bits, whatever the kernel's index type.
    #[inline]
    pub(super) fn builtin(&mut self, builtin: Builtin) -> Value {
        let known = self.builtins[builtin as usize];
        if known == Value::NONE || !self.e.is_available(known) {
            self.builtins[builtin as usize] = self.compute_builtin(builtin);
        }
        self.builtins[builtin as usize]
    }

    #[inline(never)]
    fn compute_builtin(&mut self, builtin: Builtin) -> Value {
        let [x, y, z] = self.block_size;
        let special = match builtin {
            ThreadPosX if x > 1 => Special::ThreadX,
            ThreadPosY if y > 1 => Special::ThreadY,
            ThreadPosZ if z > 1 => Special::ThreadZ,
            BlockPosX => Special::BlockX,
            BlockPosY => Special::BlockY,
            BlockPosZ => Special::BlockZ,
            GridSizeX => Special::GridX,
            GridSizeY => Special::GridY,
            GridSizeZ => Special::GridZ,
            LanePos => Special::Lane,
            ThreadPosX | ThreadPosY | ThreadPosZ => return self.e.i32(0),
            BlockSizeX => return self.e.i32(x),
            BlockSizeY => return self.e.i32(y),
            BlockSizeZ => return self.e.i32(z),
            BlockSize => return self.e.i32(x.wrapping_mul(y).wrapping_mul(z)),
            WarpSize => return self.e.i32(self.capabilities.warp_size),
            Rank => return self.rank(),
            AbsolutePosX | AbsolutePosY | AbsolutePosZ | ThreadPos | BlockPos | AbsolutePos => {
                return digits(builtin).map_or(Value::NONE, |digits| self.linearise(digits));
            }
            GridSize => {
                let [x, y, z] = [GridSizeX, GridSizeY, GridSizeZ].map(|size| self.builtin(size));
                let plane = self.e.mul(x, y);
                return self.e.mul(plane, z);
            }
        };
        self.e.leaf(Opcode::Special, Type::I32, [special.value().into(), 0])
    }

    fn linearise(&mut self, (highest, others): Digits) -> Value {
        others.iter().fold(self.builtin(highest), |high, &(radix, digit)| {
            let (radix, digit) = (self.builtin(radix), self.builtin(digit));
            self.e.mul_add(high, radix, digit)
        })
    }

    /// In 64 bits. Only those that count across the grid can need over 32.
    #[cold]
    pub(super) fn wide_builtin(&mut self, builtin: Builtin) -> Value {
        let wide = match (builtin, digits(builtin)) {
            (GridSize, _) => {
                let (x, zero) = (self.builtin(GridSizeX), self.e.i32(0));
                [GridSizeY, GridSizeZ]
                    .into_iter()
                    .fold(x, |size, axis| self.wide_digit(size, axis, zero))
            }
            // A chip has too few blocks along z for the highest digit to wrap.
            (_, Some((highest, others))) if builtin != ThreadPos => {
                others.iter().fold(self.builtin(highest), |high, &(radix, digit)| {
                    let digit = self.builtin(digit);
                    self.wide_digit(high, radix, digit)
                })
            }
            _ => self.builtin(builtin),
        };
        resize(&mut self.e, wide, Type::I64)
    }

    /// `high × radix + digit`, where `digit` is a word below `radix`.
    fn wide_digit(&mut self, high: Value, radix: Builtin, digit: Value) -> Value {
        let (high, radix) = (shortest(&mut self.e, high), self.builtin(radix));
        if self.e.bits(radix) == Some(1) {
            return high;
        }
        let digit = resize(&mut self.e, digit, Type::I64);
        if self.e.ty(high) == Type::I32 {
            return self.e.ternary(Opcode::MulAddWide, high, radix, digit);
        }
        let radix = resize(&mut self.e, radix, Type::I64);
        self.e.mul_add(high, radix, digit)
    }
}
