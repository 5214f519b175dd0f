//! Tensor copies.

use super::{in_first_thread, mbarrier, needing};
use crate::suite::Test;
use crate::suite::kit::{Array, Draft};
use scopegen::ir::Builtin::{BlockPos, ThreadPos};
use scopegen::ir::Elem::{self, U32};
use scopegen::ir::Extension::{Clusters, Mbarriers, Multicast, TensorCopies};
use scopegen::ir::{Op, Variable};

/// A matrix, in 16-byte pieces across. A box has 512 bytes, which is eight for each thread.
const ROWS: u32 = 20;
const PIECES: u32 = 11;
const BOX_BYTES: u32 = 512;
/// Beside a matrix, not in it.
const PADDING: u32 = 111;

pub(super) fn tests() -> Vec<Test> {
    let numbers = || Op::TensorMap.signature().types.iter();
    let mut loads =
        Test::for_each("tensors::load", numbers(), |k, elem| load(k, Boxed::new(elem, 0)));
    loads.extend(Test::for_each("tensors::load::swizzle", [32, 64, 128], |k, swizzle| {
        load(k, Boxed::new(U32, swizzle));
    }));
    loads.push(Test::new("tensors::read_before_the_wait", read_early).faulting("before the wait"));
    loads.extend(named!("tensors", [load_of_what_threads_wrote, load_of_what_was_stored]));
    let mut stores =
        Test::for_each("tensors::store", numbers(), |k, elem| store(k, Boxed::new(elem, 0)));
    stores.extend(Test::for_each("tensors::store::swizzle", [32, 64, 128], |k, swizzle| {
        store(k, Boxed::new(U32, swizzle));
    }));
    stores.push(Test::new("tensors::overwritten", overwritten).faulting("written before the wait"));
    stores.extend(named!("tensors", [read_of_what_was_stored]));
    let abandoned = |k: &Draft<'_>| _ = start_store(k, Boxed::new(U32, 0));
    stores.push(Test::new("tensors::abandoned", abandoned).faulting("returns before the wait"));
    let multicasts = Test::for_each("tensors::multicast", numbers(), multicast);
    let multicasts = multicasts.into_iter().map(|test| test.blocks(4, 64).clusters(2)).collect();
    [
        needing(&[Mbarriers, TensorCopies], loads),
        needing(&[TensorCopies], stores),
        needing(&[Clusters, Mbarriers, TensorCopies, Multicast], multicasts),
    ]
    .concat()
}

/// A matrix's type, and the shape of its boxes.
#[derive(Clone, Copy)]
struct Boxed {
    elem: Elem,
    rows: u32,
    columns: u32,
    swizzle: u32,
}

fn value(row: u32, column: u32) -> u32 {
    (row * 7 + column * 3) % 100 + 1
}

impl Boxed {
    fn new(elem: Elem, swizzle: u32) -> Self {
        let row_bytes = if swizzle == 0 { 64 } else { swizzle };
        Self { elem, rows: BOX_BYTES / row_bytes, columns: row_bytes / elem.size(), swizzle }
    }

    /// The elements of a 16-byte piece.
    fn piece(self) -> u32 {
        16 / self.elem.size()
    }

    /// The matrix's columns end one short of a piece, and its rows are a further piece apart.
    fn shape_and_stride(self) -> ([u32; 2], u32) {
        ([ROWS, PIECES * self.piece() - 1], (PIECES + 1) * self.piece())
    }

    /// A corner from which the box hangs over the bottom and the right.
    fn corner(self) -> [u32; 2] {
        [ROWS - self.rows / 2, (PIECES - 1) * self.piece()]
    }

    fn memory(self, value: impl Fn(u32, u32) -> u32) -> Vec<u32> {
        let ([_, columns], stride) = self.shape_and_stride();
        let at =
            |it: u32| if it % stride < columns { value(it / stride, it % stride) } else { PADDING };
        (0..ROWS * stride).map(at).collect()
    }

    fn map(self, k: &Draft<'_>, array: Array) -> Variable {
        let (shape, stride) = self.shape_and_stride();
        let tensor = k.bind(array.tensor(&shape, &[stride, 1]));
        k.create_tensor_map(tensor, self.rows, self.columns, self.swizzle)
    }

    fn input(self, k: &Draft<'_>) -> Variable {
        self.map(k, Array::input("matrix", self.elem, self.memory(value)))
    }

    fn shared(self, k: &Draft<'_>) -> Variable {
        let item = scopegen::ir::Item::new(self.elem, 8 / self.elem.size() as u8);
        k.create_shared_aligned(item.expect("eight bytes are a vector"), 64)
    }

    /// What a load from `corner` puts at `place` in shared memory.
    fn loaded(self, [top, left]: [u32; 2], place: u32) -> u32 {
        let line = place * self.elem.size() / 128;
        let place = place ^ (line % (self.swizzle / 16).max(1) * self.piece());
        let (row, column) = (top.wrapping_add(place / self.columns), left + place % self.columns);
        let ([rows, columns], _) = self.shape_and_stride();
        if row < rows && column < columns { value(row, column) } else { 0 }
    }
}

fn start_load(k: &Draft<'_>, [shared, map, full]: [Variable; 3], [row, column]: [u32; 2]) {
    in_first_thread(k, || {
        k.mbarrier_expect(full, BOX_BYTES);
        k.tensor_load(shared, map, row, column, full);
    });
}

fn load(k: &Draft<'_>, boxed: Boxed) {
    let all @ [shared, _, full] = [boxed.shared(k), boxed.input(k), mbarrier(k, 1)];
    let corners = [[1, boxed.piece()], boxed.corner(), [2_u32.wrapping_neg(), 0]];
    for (phase, corner) in (0..).zip(corners) {
        start_load(k, all, corner);
        k.mbarrier_wait(full, phase);
        k.expect("the box", k.load(shared, ThreadPos), |place| boxed.loaded(corner, place));
        k.barrier();
    }
}

fn read_early(k: &Draft<'_>) {
    let boxed = Boxed::new(U32, 0);
    let all @ [shared, ..] = [boxed.shared(k), boxed.input(k), mbarrier(k, 1)];
    start_load(k, all, [0, 0]);
    k.barrier();
    k.expect("the box", k.load(shared, ThreadPos), |place| boxed.loaded([0, 0], place));
}

/// One block of each pair loads for both.
fn multicast(k: &Draft<'_>, elem: Elem) {
    let boxed = Boxed::new(elem, 0);
    let (shared, map, full) = (boxed.shared(k), boxed.input(k), mbarrier(k, 1));
    k.cluster_barrier();
    in_first_thread(k, || {
        k.mbarrier_expect(full, BOX_BYTES);
        k.if_then(k.eq(k.rem(BlockPos, 2), 1), || {
            k.tensor_multicast(shared, map, BlockPos, 0, full)
        });
    });
    k.mbarrier_wait(full, 0);
    let length = boxed.rows * boxed.columns;
    k.expect("the box", k.load(shared, ThreadPos), |it| {
        boxed.loaded([(it / length) | 1, 0], it % length)
    });
    k.cluster_barrier();
}

/// Gives the array that is being stored.
fn start_store(k: &Draft<'_>, boxed: Boxed) -> Variable {
    let (shared, corner @ [top, left]) = (boxed.shared(k), boxed.corner());
    let mut after = boxed
        .memory(|row, column| if row >= top && column >= left { value(row, column) } else { 0 });
    // The last piece of a row is written whole, and the box has a zero there.
    let ([_, columns], stride) = boxed.shape_and_stride();
    (top..ROWS).for_each(|row| after[(row * stride + columns) as usize] = 0);
    let before = Array::input("matrix", boxed.elem, boxed.memory(|_, _| 0));
    let map = boxed.map(k, before.becoming(after));
    let item = k.item(shared).unwrap_or(boxed.elem.into());
    k.store(shared, ThreadPos, k.loaded(item, |place| boxed.loaded(corner, place)));
    k.async_fence();
    k.barrier();
    in_first_thread(k, || {
        k.tensor_store(shared, map, top, left);
        k.commit_stores();
    });
    shared
}

fn store(k: &Draft<'_>, boxed: Boxed) {
    start_store(k, boxed);
    k.wait_stores(0);
}

/// The times that a matrix is rewritten, each of which could show a stale value.
const ROUNDS: u32 = 20;

/// A matrix that is one box, with an element for each thread. Gives it, its map and room for the box.
fn one_box(k: &Draft<'_>) -> [Variable; 3] {
    let last = (0..64).map(|thread| ROUNDS * 100 + thread);
    let matrix = k.bind(Array::output("matrix", U32, last).tensor(&[4, 16], &[16, 1]));
    [matrix, k.create_tensor_map(matrix, 4, 16, 0), k.create_shared_aligned(U32, 64)]
}

/// In each round, `pass_on` gets a number from each thread and gives it to the opposite one.
fn in_rounds(k: &Draft<'_>, pass_on: impl FnOnce(Variable, Variable, Variable) -> Variable) {
    let (sum, opposite) = (k.zero(U32), k.sub(63, ThreadPos));
    k.for_range(0, ROUNDS, |round| {
        let number = k.fma(k.add(round, 1), 100, ThreadPos);
        k.assign(sum, k.add(sum, pass_on(round, number, opposite)));
        k.barrier();
    });
    k.expect("the sum", sum, |thread| (1..=ROUNDS).map(|it| it * 100 + 63 - thread).sum::<u32>());
}

fn load_box(k: &Draft<'_>, [shared, map, full]: [Variable; 3], round: Variable) {
    in_first_thread(k, || {
        k.mbarrier_expect(full, 64 * 4);
        k.tensor_load(shared, map, 0, 0, full);
    });
    k.mbarrier_wait(full, round);
}

fn store_box(k: &Draft<'_>, shared: Variable, map: Variable, number: Variable) {
    k.store(shared, ThreadPos, number);
    k.async_fence();
    k.barrier();
    in_first_thread(k, || {
        k.tensor_store(shared, map, 0, 0);
        k.commit_stores();
        k.wait_stores(0);
    });
}

/// The fence covers global memory too.
fn load_of_what_threads_wrote(k: &Draft<'_>) {
    let ([matrix, map, shared], full) = (one_box(k), mbarrier(k, 1));
    in_rounds(k, |round, number, opposite| {
        k.store(matrix, ThreadPos, number);
        k.async_fence();
        k.barrier();
        load_box(k, [shared, map, full], round);
        k.load(shared, opposite)
    });
}

/// The wait is for the store's writes, and not only for its reads.
fn read_of_what_was_stored(k: &Draft<'_>) {
    let [matrix, map, shared] = one_box(k);
    in_rounds(k, |_, number, opposite| {
        store_box(k, shared, map, number);
        k.barrier();
        k.load(matrix, opposite)
    });
}

fn load_of_what_was_stored(k: &Draft<'_>) {
    let ([_, map, outgoing], full) = (one_box(k), mbarrier(k, 1));
    let incoming = k.create_shared_aligned(U32, 64);
    in_rounds(k, |round, number, opposite| {
        store_box(k, outgoing, map, number);
        load_box(k, [incoming, map, full], round);
        k.load(incoming, opposite)
    });
}

fn overwritten(k: &Draft<'_>) {
    k.store(start_store(k, Boxed::new(U32, 0)), ThreadPos, 1234);
    k.wait_stores(0);
}
