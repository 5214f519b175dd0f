//! A warp's share of its group's products: 16 of the 64 rows.
//!
//! The checker has shown that nothing touches a product's registers before the wait for it, so they
//! are written at once. Its factors in shared memory are held until that wait.

use super::{Turn, whole_warp};
use crate::fault::Cause;
use crate::sm90::elements::{DEPTH, Element, Line};
use crate::sm90::groups::WARPS_PER_GROUP;
use crate::sm90::hopper::{Factor, GroupProduct, SharedFactor};
use crate::sm90::inst::Tuple;
use crate::sm90::tensor_map::{PIECE, swizzled};
use crate::sm90::warp::Multiplication;
use crate::value::{Word, ones};
use std::ops::Range;

const ROWS_PER_WARP: u32 = 16;
/// Products have one scoreboard, which is their own.
const BOARD: u8 = 1;

/// Where a factor lies. It is made of blocks of eight rows, each as long as the swizzle's span.
struct Descriptor {
    start: u32,
    /// The distances between blocks that PTX calls the leading and the stride dimension's.
    leading: u32,
    stride: u32,
    span: u32,
}

impl Descriptor {
    fn new(bits: u64) -> Result<Self, Cause> {
        let [start, leading, stride] = [0, 16, 32].map(|it| (bits >> it & ones(14)) as u32 * PIECE);
        let span = [PIECE, 128, 64, 32][(bits >> 62) as usize];
        let problem = match bits & 0x3fff_c000_c000_c000 {
            1.. => "sets bits that are not simulated",
            0 if span > PIECE && start % (8 * span) >= span => {
                "does not start in the first row of its swizzle's pattern"
            }
            0 => return Ok(Self { start, leading, stride, span }),
        };
        Err(Cause::Invalid(format!("has the descriptor {bits:#018x}, which {problem}")))
    }

    /// The address of a byte of a row. A transposed factor's rows go along the sum, and others across it.
    fn address(&self, row: u32, byte: u32, is_transposed: bool) -> u32 {
        let (down, across) = if is_transposed && self.span == PIECE {
            (self.leading, self.stride)
        } else {
            (self.stride, self.leading)
        };
        let within = row % 8 * self.span + byte % self.span;
        swizzled(self.start + row / 8 * down + byte / self.span * across + within, self.span)
    }
}

impl Turn<'_, '_, '_> {
    pub(super) fn start_product(
        &mut self,
        product: &GroupProduct,
        lanes: u32,
    ) -> Result<(), Cause> {
        let (position, mut sources) = (self.run_with_group(lanes)?, Vec::new());
        self.accesses_left -= 1;
        if product.sums.count > 0 {
            let [left, right] = product.arithmetic.factors;
            let first = (self.warp.number() % WARPS_PER_GROUP) as u32 * ROWS_PER_WARP;
            let rows = match product.a {
                Factor::Registers(tuple) => self.rows(tuple, left).into(),
                Factor::Shared(a) => {
                    self.lines(a, left, first..first + ROWS_PER_WARP, &mut sources)?
                }
            };
            let columns = self.lines(product.b, right, 0..product.columns, &mut sources)?;
            let keeps =
                self.warp.own.registers.predicate(product.keeps_sums).moved(|it| it & 1).any();
            let keeps = keeps.ok_or(Cause::PoisonUsed("the condition of a product"))?;
            let start = if keeps { product.sums } else { Tuple::default() };
            self.accumulate([product.sums, start], &rows, &columns, product.arithmetic);
            self.warp.products.start(Multiplication { position, sources });
        }
        if product.commits {
            self.warp.products.commit(BOARD);
        }
        Ok(())
    }

    fn lines(
        &mut self,
        factor: SharedFactor,
        element: Element,
        numbers: Range<u32>,
        held: &mut Vec<u32>,
    ) -> Result<Vec<Line>, Cause> {
        let descriptor = Descriptor::new(self.defined(factor.descriptor, 0)?)?;
        let line = |number: u32| {
            let mut words = [Word::new(0); DEPTH];
            for (word, place) in words.iter_mut().zip(0..) {
                if !factor.is_transposed {
                    *word = self.borrow(descriptor.address(number, 4 * place, false), held)?;
                    continue;
                }
                for half in 0..2 {
                    let address = descriptor.address(2 * place + half, 2 * number, true);
                    let pair = self.borrow(address & !3, held)?;
                    *word = word
                        .join(pair.moved(|it| (it >> (address % 4 * 8) & 0xffff) << (16 * half)));
                }
            }
            Ok(element.line(words))
        };
        numbers.map(line).collect()
    }

    /// Says whether they could end, which they cannot before the whole group has started them.
    pub(super) fn finish_products(&mut self, left: usize, lanes: u32) -> Result<bool, Cause> {
        whole_warp(lanes)?;
        let started = self.shared.groups.run_by_all(self.warp.number());
        if self.warp.products.last_due(BOARD, left).is_some_and(|it| it.position > started) {
            self.delay("a product that another warp of its group does not start");
            return Ok(false);
        }
        for product in self.warp.products.finish(BOARD, left) {
            self.shared.release(&product.sources);
        }
        Ok(true)
    }
}
