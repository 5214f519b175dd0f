//! What each operation costs, apart from carrying variables to joins.

use super::arithmetic;
use super::cost::{Cost, FREE, Family, cost};
use crate::ir::{
    Body, Bounds, Builtin, Class, Convention, Effect, Elem, Extension, Item, Op, Operation,
    Options, Origin, ReadingStrategy, Role, Variable,
};
use crate::lower::Capabilities;
use crate::lower::memory::WIDEST;
use crate::lower::warp::combining;
use crate::memory::Consistency;

/// The check of a matrix or tile access, and up to 16 elements moved one by one.
const PARTIAL_ACCESS: Cost = cost(360, 512);
/// From an array and an index, with the parts of an offset that an access cannot add.
const ADDRESS: Cost = cost(7, 8);
/// A row of `info` under CubeCL's convention, and a number from it.
const INFO: Cost = cost(6, 9);
/// An index that is not a `u32`, or is compared with a length that is not.
const OTHER_INDEX: Cost = cost(12, 40);
/// Reaching the up to 16 elements that a lane holds of a fragment, with their places or their twins.
const ELEMENTS: Cost = cost(240, 320);
/// What a fragment adds if its shape is not for 16-bit factors: up to 16 elements, each moved alone, and
/// taken out of a word and put into one.
const OTHER_SHAPE: Cost = cost(400, 400);
/// Putting 16 bytes into words, or taking them out.
const TILE_BYTES: Cost = packing(Elem::I8).times(16);
/// Claiming an entry in the log, and writing what it starts with.
const LOG_ENTRY: Cost = cost(64, 128);
const WORD: Item = Item::scalar(Elem::U32);

pub(super) struct Costs<'k> {
    pub(super) body: &'k Body<'k>,
    pub(super) options: Options,
    pub(super) capabilities: &'k Capabilities,
}

impl Costs<'_> {
    /// `result` is the type of what it writes.
    #[inline]
    pub(super) fn of(&self, operation: &Operation, result: Item) -> Cost {
        let operands = operation.operands().filter(|it| it.declaration().is_none());
        let own = self.own(operation, result) + self.indices(operation);
        operands.fold(own, |sum, it| sum + self.mention(it))
    }

    /// What it adds if its indices, or the lengths that it reads, are not `u32`.
    #[inline]
    fn indices(&self, operation: &Operation) -> Cost {
        /// For each operation, a bit for each operand that is an index.
        const INDICES: &[u8; Op::ALL.len()] = &table!(|number| {
            let (roles, mut bits, mut position) = (Op::ALL[number].signature().operands, 0, 0);
            while position < roles.len() {
                bits |= (matches!(roles[position], Role::Index) as u8) << position;
                position += 1;
            }
            bits
        });
        let (mut rest, mut sum) = (INDICES[operation.op() as usize], FREE);
        while rest != 0 {
            let index = operation.operand(rest.trailing_zeros() as usize % Operation::MAX_OPERANDS);
            sum += OTHER_INDEX.when(self.is_wide() || self.item(index) != WORD);
            rest &= rest - 1;
        }
        sum
    }

    #[inline]
    fn is_wide(&self) -> bool {
        self.body.index_type() == Elem::U64
    }

    /// Making an operand that no operation declares.
    #[inline]
    pub(super) fn mention(&self, variable: Variable) -> Cost {
        use Builtin::*;
        let widening = cost(1, 2).when(self.is_wide());
        let step = arithmetic::of(Op::Fma, self.body.index_type()) + widening.times(3);
        match (variable.origin(), self.body.classify(variable)) {
            (_, Some((Class::Constant, _))) => cost(1, 0),
            (_, Some((Class::Scalar, item))) => cost(1, 2) + packing(item.elem()),
            (Origin::Builtin(AbsolutePos), _) => step.times(5),
            (Origin::Builtin(ThreadPos | BlockPos | GridSize), _) => step.times(2),
            (Origin::Builtin(AbsolutePosX | AbsolutePosY | AbsolutePosZ), _) => step,
            (Origin::Builtin(Rank), _) => cost(1, 2) + widening,
            (Origin::Builtin(_), _) => widening,
            _ => FREE,
        }
    }

    #[inline]
    fn own(&self, operation: &Operation, result: Item) -> Cost {
        let (op, width) = (operation.op(), u64::from(result.width()));
        let item = |position| self.item(operation.operand(position));
        match op {
            Op::Local | Op::Copy | Op::ReadScalar | Op::WriteGlobalCustom | Op::Block => FREE,
            Op::Shared | Op::LocalArray | Op::Matrix => cost(1, 0),
            Op::Slice => ADDRESS + cost(5, 6) + self.length(operation.operand(0)),
            Op::View => cost(2, 8) + self.length(operation.operand(0)),
            Op::Eq | Op::Ne | Op::Lt | Op::Le | Op::Gt | Op::Ge | Op::IsNan | Op::IsInf => {
                arithmetic::of(op, item(0).elem()).times(width)
            }
            Op::Div | Op::Rem
                if result.elem() == Elem::U32 && self.is_power_of_two(operation.operand(1)) =>
            {
                cost(3, 2).times(width)
            }
            Op::Cast => arithmetic::cast(item(0).elem(), result.elem()).times(width),
            Op::Bitcast if item(0).elem().size() != result.elem().size() => {
                let side = |item: Item| {
                    (packing(item.elem()) + cost(8, 10).when(item.elem().size() >= 4))
                        .times(item.width().into())
                };
                side(item(0)) + side(result) + cost(2, 2)
            }
            Op::Sum | Op::Dot => {
                arithmetic::sum(op, result.elem(), item(0).width().max(item(1).width()))
            }
            Op::Extract | Op::Insert => {
                let each = cost(1, 2) + arithmetic::select(Family::of(result.elem()));
                let components = width.max(item(0).width().into());
                each.times(components).when(!self.is_constant(operation.operand(1)))
            }

            Op::Len => self.length(operation.operand(0)) + cost(1, 2).when(self.is_wide()),
            Op::Shape | Op::Stride => {
                self.extent(operation.operand(0), self.is_constant(operation.operand(1)))
            }
            Op::IndexOffset => self.offset(operation.operand(0)),
            Op::ReadArray => {
                let is_strided = operation.reading_strategy() == ReadingStrategy::OutputLayout;
                self.offset(operation.operand(0)).when(is_strided)
                    + self.access(operation, false)
                    + arithmetic::cast(item(0).elem(), result.elem()).times(width)
            }
            Op::WriteGlobal => {
                self.access(operation, true)
                    + arithmetic::cast(item(2).elem(), item(0).elem()).times(item(0).width().into())
            }
            Op::Load | Op::Store => self.access(operation, op == Op::Store),
            Op::Fence | Op::Barrier | Op::WarpBarrier => cost(1, 6),

            Op::BarrierArrive | Op::BarrierWait => cost(40, 96),
            Op::If | Op::Default => cost(2, 9),
            Op::Switch => cost(1, 0),
            Op::Case => cost(7, 24),
            Op::Else | Op::Break | Op::Continue | Op::Return => cost(2, 5),
            Op::Loop => cost(3, 10),
            Op::For => cost(8, 16),
            Op::End => FREE,
            Op::EarlyReturn => cost(4, 8) + self.length(operation.operand(0)),

            Op::Print | Op::Assert => LOG_ENTRY,
            Op::PrintValue => {
                let (elem, pieces) = (item(0).elem(), item(0).size().div_ceil(WIDEST));
                let component = packing(elem) + Family::of(elem).placing() + cost(2, 2);
                ADDRESS.times(pieces.into()) + component.times(item(0).width().into())
            }

            Op::MatrixLen => cost(1, 0),
            _ => match op.signature().effect {
                // An atomic may become a loop, and one that is narrow takes a word apart in it.
                Effect::Memory => {
                    let update = [Op::Add, Op::Min].map(|it| arithmetic::of(it, result.elem()));
                    self.access(operation, true).times(2)
                        + cost(16, 32)
                        + update[0].at_least(update[1]).when(result.elem().is_float())
                        + cost(48, 64).when(result.size() < 4)
                }
                Effect::Warp => self.warp(op, result.elem()).times(width),
                Effect::Schedule => cost(1, 1),
                Effect::WholeWarp => self.fragment(operation, result),
                Effect::Extension(extension) => self.extension(extension, operation),
                _ => arithmetic::of(op, result.elem()).times(width),
            },
        }
    }

    fn fragment(&self, operation: &Operation, result: Item) -> Cost {
        let first = operation.operand(0);
        let subject = self
            .body
            .matrix(first)
            .or_else(|| self.body.matrix(operation.result().unwrap_or(operation.operand(2))));
        let other_shape = OTHER_SHAPE.when(subject.is_some_and(|it| !it.is_for_halves()));
        let whole = self.capabilities.matrix_unit.cost_bound();
        other_shape
            + match operation.op() {
                Op::MatrixFill => cost(1, 6),
                Op::MatrixCast => {
                    ELEMENTS + arithmetic::cast(self.item(first).elem(), result.elem()).times(16)
                }
                Op::MatrixMulAdd => whole,
                Op::MatrixLoad | Op::MatrixStore => {
                    whole + (PARTIAL_ACCESS + other_shape).when(self.is_checked(operation))
                }
                _ => ELEMENTS,
            }
    }

    fn extension(&self, extension: Extension, operation: &Operation) -> Cost {
        let packed = |position, times| {
            TILE_BYTES.times(times).when(self.item(operation.operand(position)).elem().size() != 2)
        };
        match extension {
            Extension::TileLoads | Extension::TileStores => PARTIAL_ACCESS + packed(0, 3),
            Extension::TileProducts => cost(104, 96) + packed(0, 2),
            // A back end spells out each of an accumulator's registers.
            Extension::GroupProducts => {
                cost(112, 128) + packed(1, (operation.op() == Op::GroupMma).into())
            }
            _ => cost(104, 96),
        }
    }

    #[inline]
    fn item(&self, variable: Variable) -> Item {
        self.body.item(variable).unwrap_or(WORD)
    }

    fn is_constant(&self, variable: Variable) -> bool {
        self.body.constant(variable).is_some()
    }

    fn is_power_of_two(&self, variable: Variable) -> bool {
        self.body.constant(variable).is_some_and(|it| it.bits().is_power_of_two())
    }

    fn is_checked(&self, operation: &Operation) -> bool {
        let bounds = operation.bounds();
        bounds == Bounds::Checked || bounds == Bounds::Default && self.options.checked
    }

    fn has_info(&self) -> bool {
        self.options.convention == Convention::CubeCl
    }

    fn length(&self, array: Variable) -> Cost {
        self.info().when(self.has_info() && array.declaration().is_none())
    }

    fn info(&self) -> Cost {
        INFO + cost(0, 6).when(self.is_wide())
    }

    fn rank(&self, tensor: Variable) -> u64 {
        self.body.nameless_parameter(tensor).map_or(0, |it| it.rank.into())
    }

    fn extent(&self, tensor: Variable, is_dimension_known: bool) -> Cost {
        match (self.has_info(), is_dimension_known) {
            (true, true) => self.info() + cost(4, 3),
            (true, false) => self.info().times(2),
            (false, true) => FREE,
            (false, false) => cost(2, 6).times(self.rank(tensor) << u8::from(self.is_wide())),
        }
    }

    /// From a position in one tensor's layout to an index in this one.
    fn offset(&self, tensor: Variable) -> Cost {
        let dimension = arithmetic::of(Op::Div, self.body.index_type()).times(2)
            + cost(8, 14)
            + cost(2, 64).when(self.is_wide());
        cost(6, 6)
            + if self.has_info() {
                dimension + self.extent(tensor, false).times(3) + cost(20, 28)
            } else {
                dimension.times(self.rank(tensor))
            }
    }

    /// To the array that is the first operand.
    #[inline]
    fn access(&self, operation: &Operation, stores: bool) -> Cost {
        let array = operation.operand(0);
        let (item, is_checked) = (self.item(array), self.is_checked(operation));
        let words = u64::from(item.size().div_ceil(4));
        let piece = ADDRESS
            + cost(1, 1)
            + cost(0, 4).when(is_checked)
            + cost(0, 8).when(operation.ordering().consistency != Consistency::Weak);
        let component =
            packing(item.elem()) + Family::of(item.elem()).placing().when(stores) + cost(1, 0);
        // Where it may not happen, a load's registers are first named and cleared.
        let registers = cost(0, words / 2) + cost(0, words).when(is_checked && !stores);
        piece.times(item.size().div_ceil(WIDEST).into())
            + component.times(item.width().into())
            + registers
            + (cost(1, 2) + self.length(array)).when(is_checked)
    }

    /// Of one component.
    fn warp(&self, op: Op, elem: Elem) -> Cost {
        let shuffle = if elem.size() == 8 { cost(18, 40) } else { cost(6, 16) };
        let Some(combining) = combining(op) else { return shuffle + cost(8, 12) };
        let step = shuffle + arithmetic::of(combining, elem);
        // A step for each bit of a lane's position in a whole warp, and two visits of single lanes in one with gaps.
        let steps = u64::from(self.capabilities.warp_size.ilog2()) + 2;
        // A scan's steps leave some lanes out, and it may end with one more.
        let scanning =
            (cost(2, 2) + arithmetic::select(Family::of(elem))).times(steps) + step + cost(16, 48);
        step.times(steps) + cost(48, 96) + scanning.when(op >= Op::WarpInclusiveSum)
    }
}

/// Moving a component into a word with others, or out of one.
const fn packing(elem: Elem) -> Cost {
    match Family::of(elem) {
        Family::Flag => cost(10, 8),
        Family::Narrow => cost(7, 4),
        Family::F16 | Family::BF16 => cost(2, 1),
        Family::Word | Family::Wide | Family::F32 | Family::F64 => FREE,
    }
}
