//! Tensor copies, of boxes that often hang over the edge of their matrix.

use crate::fuzz::generate::parameters::Fill;
use crate::fuzz::generate::values::{FLAG, INDEX};
use crate::fuzz::generate::{Generator, emit};
use scopegen::ir::{Elem, Extension, Item, Op, ParameterKind};

/// In bytes: what rows and corners are multiples of.
const PIECE: u32 = 16;

/// Boxes in shared memory, one for each sender, and the map of a matrix to copy them from or to.
struct Boxed {
    array: String,
    item: Item,
    /// That of each box.
    length: u32,
    senders: u32,
    map: String,
    rows: u32,
    /// The matrix's width.
    pieces: u32,
}

impl Boxed {
    fn piece_columns(&self) -> u32 {
        PIECE / self.item.elem().size()
    }
}

impl Generator<'_> {
    /// The matrix has nearly a box's rows for each sender.
    fn boxed(&mut self, kind: ParameterKind) -> Option<Boxed> {
        // In CubeCL's convention all tensors have one rank.
        if !self.has_whole_block() || self.theme.is_cubecl && self.theme.rank != 2 {
            return None;
        }
        let elem = self.elem_for(Op::TensorMap).unwrap_or(Elem::U32);
        let item = Some(self.item_of(elem)).filter(|it| it.size() <= PIECE).unwrap_or(elem.into());
        let (swizzle, rows) = (self.pick(&[0, 0, 32, 64, 128]), self.rng.u32(1..=16));
        let row_bytes = if swizzle == 0 { PIECE * self.rng.u32(1..=5) } else { swizzle };
        // The tensor may be several matrices, of which a box spans one or two.
        let planes = if self.theme.is_cubecl { 1 } else { self.pick(&[1, 1, 3]) };
        let extent = self.rng.u32(1..=planes.min(2));
        let length = extent * rows * row_bytes / item.size();
        let can_follow_another = (length * item.size()).is_multiple_of(128);
        let senders = if can_follow_another { self.pick(&[1, 1, 2, 5]) } else { 1 };
        let senders = senders.min(self.theme.block_threads());
        let array = self.scratch("shared.aligned", item, senders * length)?;

        let (pieces, piece) = (self.rng.u32(1..=11), PIECE / elem.size());
        let height = rows * senders * self.theme.blocks() - self.rng.u32(..rows);
        let width = pieces * piece - self.rng.u32(..piece);
        let stride = (pieces + self.rng.u32(..2)) * piece;
        let [matrix, mut map] = ["tensor", "map"].map(|it| self.name(it));
        let index = self.parameter(kind, &matrix, elem.into(), planes * height * stride, Fill::Any);
        let parameter = &mut self.parameters[index];
        (parameter.shape, parameter.strides) =
            (vec![height.into(), width.into()], vec![stride.into(), 1]);
        let columns = row_bytes / elem.size();
        self.prologue
            .push(format!("let {map} = tensor_map {matrix}, {rows}, {columns}, {swizzle}"));
        if planes > 1 {
            let parameter = &mut self.parameters[index];
            parameter.shape.insert(0, planes.into());
            parameter.strides.insert(0, (height * stride).into());
            self.prologue.push(format!("tensor_extent {map}, 0, {extent}"));
            let plane = self.below(planes, false);
            map = self.temporary(elem.into(), &format!("tensor_index {map}, {plane}"));
        }
        Some(Boxed { array, item, length, senders, map, rows, pieces })
    }

    /// The condition of the threads that copy, each one's number, and the line that names its box `own`.
    fn senders(&mut self, Boxed { array, item, length, senders, .. }: &Boxed) -> [String; 3] {
        let [is_sender, number] = self.some_threads(*senders);
        let start = self.temporary(INDEX, &format!("mul {number}, {length}"));
        [
            is_sender,
            number,
            format!("let own: {item} = slice {array}, {start}, {}", senders * length),
        ]
    }

    /// A multiple of `unit`, from −1 of them to just below `count`.
    fn place(&mut self, count: u32, unit: u32) -> String {
        let number = self.below(count + 1, false);
        self.temporary(INDEX, &format!("fma {number}, {unit}, {}", unit.wrapping_neg()))
    }

    pub(super) fn tensor_load(&mut self) {
        let Some(boxed) = self.boxed(ParameterKind::Input) else { return };
        let (mbarrier, Boxed { array, item, length, senders, map, .. }) =
            (self.mbarrier(boxed.senders), &boxed);
        let row = self.place(boxed.rows, 1);
        let column = self.place(boxed.pieces, boxed.piece_columns());
        let operands = format!("own, {map}, {row}, {column}, {}", mbarrier.0);
        let expect = format!("mbarrier_expect {}, {}", mbarrier.0, length * item.size());
        let [is_sender, _, own] = self.senders(&boxed);
        let is_multicast =
            self.rng.bool() && self.has_whole_cluster() && self.has(Extension::Multicast);
        if is_multicast {
            let block = self.rng.u32(..2);
            let is_block = self.temporary(FLAG, &format!("eq @block_pos, {block}"));
            self.line("cluster_barrier");
            emit!(self, "if {is_sender} {{");
            self.line(&own);
            self.line(&expect);
            self.only_if(&is_block, &[format!("tensor_multicast {operands}")]);
            self.line("}");
        } else {
            self.only_if(&is_sender, &[own, expect, format!("tensor_load {operands}")]);
        }
        self.meanwhile();
        self.await_phase(&mbarrier);
        self.read_any(array, *item, senders * length);
        self.line(if is_multicast { "cluster_barrier" } else { "barrier" });
    }

    /// Only once, since a second would race with the first unless the same thread waited for it.
    pub(super) fn tensor_store(&mut self) {
        if self.flow.trips > 1 {
            return;
        }
        let Some(boxed) = self.boxed(ParameterKind::Output) else { return };
        let Boxed { array, item, length, senders, map, rows, .. } = &boxed;
        let value = self.operand(*item, false);
        emit!(self, "for i in @thread_pos..{} step @block_size {{", senders * length);
        emit!(self, "store {array}, i, {value}");
        self.line("}");
        self.line("async_fence");
        self.line("barrier");
        let [is_sender, number, own] = self.senders(&boxed);
        let number = self.temporary(INDEX, &format!("fma @block_pos, {senders}, {number}"));
        let row = self.temporary(INDEX, &format!("mul {number}, {rows}"));
        let piece = self.below(boxed.pieces, false);
        let column = self.temporary(INDEX, &format!("mul {piece}, {}", boxed.piece_columns()));
        self.only_if(&is_sender, &[own, format!("tensor_store own, {map}, {row}, {column}")]);
        let commits = if self.rng.bool() { is_sender } else { "true".into() };
        self.only_if(&commits, &["commit_stores".into()]);
        self.meanwhile();
        self.line("wait_stores 0");
    }
}
