//! Tensor copies at every rank but 2.

use super::{in_first_thread, mbarrier, needing};
use crate::suite::Test;
use crate::suite::kit::{Array, Draft};
use scopegen::ir::Builtin::ThreadPos;
use scopegen::ir::Elem::{self, U32};
use scopegen::ir::Extension::{Mbarriers, TensorCopies};
use scopegen::ir::{Op, Variable};

/// A box has an element for each thread.
const THREADS: u32 = 64;
/// Beside a tensor, not in it.
const PADDING: u32 = 7777;

pub(super) fn tests() -> Vec<Test> {
    let ranks = [1, 3, 4, 5];
    let mut loads = Test::for_each("tensors::load::rank", ranks, load);
    loads.extend(Test::for_each(
        "tensors::load::planes",
        Op::TensorIndex.signature().types.iter(),
        planes,
    ));
    let stores = Test::for_each("tensors::store::rank", ranks, store);
    [needing(&[Mbarriers, TensorCopies], loads), needing(&[TensorCopies], stores)].concat()
}

/// A tensor of `u32` with gaps along every dimension, and its boxes. All is outermost first.
struct Tensor {
    shape: Vec<u32>,
    strides: Vec<u32>,
    sides: Vec<u32>,
}

impl Tensor {
    fn of_rank(rank: usize) -> Self {
        let (shape, sides) = match rank {
            1 => (vec![100], vec![64]),
            3 => (vec![5, 3, 12], vec![4, 2, 8]),
            4 => (vec![3, 6, 4, 8], vec![1, 4, 4, 4]),
            _ => (vec![3, 2, 5, 4, 8], vec![2, 1, 4, 2, 4]),
        };
        let mut strides = vec![1; rank];
        (1..rank).rev().for_each(|it| strides[it - 1] = strides[it] * shape[it] + 4);
        Self { shape, strides, sides }
    }

    fn size(&self) -> usize {
        (self.shape[0] * self.strides[0]) as usize
    }

    /// Where the element at `place` in the box from `corner` lies, if the tensor has it.
    fn index(&self, corner: &[u32], place: u32) -> Option<u32> {
        let term = |it: usize| {
            let within = place / self.sides[it + 1..].iter().product::<u32>() % self.sides[it];
            let coordinate = corner[it].wrapping_add(within);
            (coordinate < self.shape[it]).then(|| coordinate * self.strides[it])
        };
        (0..self.shape.len()).map(term).sum()
    }

    /// A corner from which the box hangs over the end of each dimension along which it is long enough.
    fn far_corner(&self) -> Vec<u32> {
        let mut corner: Vec<_> = self.shape.iter().map(|size| size - 1).collect();
        corner[self.shape.len() - 1] -= 3;
        corner
    }

    /// A corner with another coordinate along each outer dimension.
    fn near_corner(&self) -> Vec<u32> {
        [1, 0, 2, 1][..self.shape.len() - 1].iter().copied().chain([4]).collect()
    }

    fn map(&self, k: &Draft<'_>, array: Array) -> Variable {
        let (tensor, rank) = (k.bind(array.tensor(&self.shape, &self.strides)), self.shape.len());
        let rows = rank.checked_sub(2).map_or(1, |it| self.sides[it]);
        let map = k.create_tensor_map(tensor, rows, self.sides[rank - 1], 0);
        for (dimension, &side) in (0_u32..).zip(&self.sides[..rank.saturating_sub(2)]) {
            if side > 1 {
                k.tensor_extent(map, dimension, side);
            }
        }
        map
    }
}

/// The map, the row and the column that a copy from `corner` takes.
fn located(k: &Draft<'_>, map: Variable, corner: &[u32]) -> (Variable, u32, u32) {
    match *corner {
        [ref outer @ .., row, column] => {
            (outer.iter().fold(map, |map, it| k.tensor_index(map, k.scalar(U32, *it))), row, column)
        }
        _ => (map, 0, corner[0]),
    }
}

fn load(k: &Draft<'_>, rank: usize) {
    let tensor = Tensor::of_rank(rank);
    let map = tensor.map(k, Array::input("tensor", U32, 1..=tensor.size() as u32));
    let (shared, full) = (k.create_shared_aligned(U32, THREADS), mbarrier(k, 1));
    let mut before_the_start = vec![0; rank];
    before_the_start[0] = if rank == 1 { -8_i32 } else { -1 }.cast_unsigned();
    for (phase, corner) in (0..).zip([tensor.near_corner(), tensor.far_corner(), before_the_start])
    {
        let (map, row, column) = located(k, map, &corner);
        in_first_thread(k, || {
            k.mbarrier_expect(full, THREADS * 4);
            k.tensor_load(shared, map, row, column, full);
        });
        k.mbarrier_wait(full, phase);
        k.expect("the box", k.load(shared, ThreadPos), |it| {
            tensor.index(&corner, it).map_or(0, |it| it + 1)
        });
        k.barrier();
    }
}

/// Two planes of four, each of 16 rows of 16 bytes.
fn planes(k: &Draft<'_>, elem: Elem) {
    let (columns, value) = (16 / elem.size(), |place: u32| place % 101);
    let plane = 16 * columns;
    let tensor = Array::input("tensor", elem, (0..4 * plane).map(value));
    let map = k.create_tensor_map(
        k.bind(tensor.tensor(&[4, 16, columns], &[plane, columns, 1])),
        16,
        columns,
        0,
    );
    k.tensor_extent(map, 0, 2);
    let (shared, full) = (k.create_shared_aligned(super::row_of(elem), 32), mbarrier(k, 1));
    in_first_thread(k, || {
        k.mbarrier_expect(full, 32 * 16);
        k.tensor_load(shared, k.tensor_index(map, 1), 0, 0, full);
    });
    k.mbarrier_wait(full, 0);
    k.expect("the box", k.load(shared, k.rem(ThreadPos, 32)), |it| value(plane + it % (2 * plane)));
}

fn store(k: &Draft<'_>, rank: usize) {
    let tensor = Tensor::of_rank(rank);
    let (before, corners) =
        (vec![PADDING; tensor.size()], [tensor.near_corner(), tensor.far_corner()]);
    let mut after = before.clone();
    for (corner, place) in corners.iter().flat_map(|it| (0..THREADS).map(move |place| (it, place)))
    {
        tensor.index(corner, place).into_iter().for_each(|it| after[it as usize] = place);
    }
    let map = tensor.map(k, Array::input("tensor", U32, before).becoming(after));
    let shared = k.create_shared_aligned(U32, THREADS);
    k.store(shared, ThreadPos, ThreadPos);
    k.async_fence();
    k.barrier();
    for corner in corners {
        let (map, row, column) = located(k, map, &corner);
        in_first_thread(k, || {
            k.tensor_store(shared, map, row, column);
            k.commit_stores();
            k.wait_stores(0);
        });
    }
}
