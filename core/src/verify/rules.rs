//! The rules that the operation table cannot express. Variables are known to be well typed here.

use super::Verifier;
use crate::ir::{
    CacheHint, Class, Effect, Elem, Modifier, NAMED_BARRIERS, Op, Operation, ReadingStrategy,
    Variable,
};
use crate::memory::{Access, Consistency, Scope};
use crate::{AmdScheduleBarrierMask, ErrorKind, Place};

pub(super) fn require(holds: bool, rule: &'static str) -> Result<(), ErrorKind> {
    if holds { Ok(()) } else { Err(ErrorKind::Invalid(rule)) }
}

impl Verifier<'_> {
    #[inline]
    pub(super) fn check_rules(&mut self, operation: &Operation) -> Result<(), ErrorKind> {
        match operation.op() {
            Op::Break | Op::Continue => require(self.open_loops > 0, "is not inside a loop"),
            Op::For => self.check_step(operation),
            Op::Switch => self.check_switch(operation),
            Op::Case | Op::Default => require(
                self.body.opener(self.innermost_scope()).op() == Op::Switch,
                "is not directly inside a `switch`",
            ),
            Op::Shared => self.check_length(operation.operand(0)),
            Op::BarrierArrive | Op::BarrierWait => self.check_named_barrier(operation),
            Op::Bitcast => self.check_bitcast(operation),
            Op::Shape | Op::Stride => {
                self.check_dimension(operation.operand(0), operation.operand(1))
            }
            Op::IndexOffset => self.check_layout(operation, operation.operand(4)),
            Op::ReadArray => self.check_read(operation),
            Op::Matrix => self.check_fragment(operation),
            Op::MatrixLoad | Op::MatrixStore => self.check_matrix_access(operation),
            Op::MatrixMulAdd => self.check_product(operation),
            Op::MatrixCast | Op::MatrixInsert => self.check_same_form(operation),
            Op::ScheduleBarrier => self.check_mask(operation),
            Op::ScheduleGroupBarrier => self.check_group(operation),
            Op::WaitVm => require(self.immediate(operation, 0)? <= 63, "the count is at most 63"),
            Op::WaitLgkm => require(self.immediate(operation, 0)? <= 15, "the count is at most 15"),
            Op::SetPriority => {
                require(self.immediate(operation, 0)? <= 3, "the priority is at most 3")
            }
            Op::PrintValue => require(
                self.body.opener(self.index + 1).op().signature().effect == Effect::Prints,
                "only `print`, `assert` or another value may follow it",
            ),
            Op::Print | Op::Assert => self.body.check_format(self.index),
            op => match (op.signature().modifier, op.signature().effect) {
                (Modifier::Access(access), _) => self.check_ordering(operation, access),
                (_, Effect::Extension(_)) => self.check_extension(operation),
                _ => Ok(()),
            },
        }
    }

    pub(super) fn immediate(&self, operation: &Operation, position: u8) -> Result<u32, ErrorKind> {
        let wrong =
            ErrorKind::WrongKind { place: Place::Operand(position), expected: "a constant" };
        self.body.number(operation, position.into()).ok_or(wrong)
    }

    fn check_step(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let [Some(expected), Some(found)] = [0, 2].map(|it| self.body.item(operation.operand(it)))
        else {
            return Ok(());
        };
        if found == expected || found.elem() == expected.elem().signed() {
            return Ok(());
        }
        Err(ErrorKind::WrongType { place: Place::Operand(2), expected, found })
    }

    fn check_length(&mut self, length: Variable) -> Result<(), ErrorKind> {
        match (self.body.constant(length), self.body.classify(length)) {
            (Some(length), _) if length.bits() > 0 => Ok(()),
            (_, Some((Class::Scalar, _))) => require(
                !core::mem::replace(&mut self.is_sized_at_launch, true),
                "only one shared array may be sized at launch: divide it with slices and views",
            ),
            _ => Err(ErrorKind::WrongKind {
                place: Place::Operand(0),
                expected: "a constant above zero, or a scalar parameter",
            }),
        }
    }

    fn check_named_barrier(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let (number, threads) = (self.immediate(operation, 0)?, self.immediate(operation, 1)?);
        require((1..NAMED_BARRIERS).contains(&number), "a named barrier's number is 1 to 15")?;
        require(
            threads > 0 && threads.is_multiple_of(32),
            "a named barrier waits for a multiple of 32 threads, above 0",
        )?;
        require(
            self.threads.is_none_or(|block| threads <= block),
            "it waits for more threads than a block has",
        )
    }

    fn check_mask(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let mask = AmdScheduleBarrierMask::from_bits(self.immediate(operation, 0)?);
        require(mask.is_some(), "the mask has a bit that names no class of instruction")
    }

    fn check_group(&self, operation: &Operation) -> Result<(), ErrorKind> {
        self.check_mask(operation)?;
        let size = self.immediate(operation, 1)?;
        self.immediate(operation, 2)?;
        require(size <= u16::MAX.into(), "a group has at most 65535 instructions")
    }

    fn check_bitcast(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let item = |variable: Option<Variable>| self.body.item(variable?);
        let Some((from, to)) = item(Some(operation.operand(0))).zip(item(operation.result()))
        else {
            return Ok(());
        };
        if to.elem() == Elem::Bool {
            return Err(ErrorKind::NotDefinedOn(Elem::Bool));
        }
        let broadcasts = from.width() == 1 && from.size() == to.elem().size();
        require(from.size() == to.size() || broadcasts, "the two types differ in size")
    }

    fn check_ordering(&self, operation: &Operation, access: Access) -> Result<(), ErrorKind> {
        let ordering = operation.ordering();
        if !ordering.consistency.is_allowed_on(access) {
            return Err(ErrorKind::ConsistencyNotAllowed(ordering.consistency, access));
        }
        if ordering.consistency == Consistency::Weak {
            return Ok(());
        }
        require(
            operation.cache_hint() == CacheHint::Default,
            "only a weak access takes a cache hint",
        )?;
        require(
            ordering.scope != Scope::None,
            "an ordering above `weak` needs a scope other than `none`",
        )?;
        if access == Access::Fence {
            return Ok(());
        }
        let array = operation.operand(0);
        require(!self.is_private(array), "an ordered access needs global or shared memory")?;
        let is_scalar = self.body.item(array).is_some_and(|item| item.width() == 1);
        require(
            is_scalar,
            "an ordered access needs an array of scalars, since vectors are not atomic",
        )
    }

    pub(super) fn is_private(&self, array: Variable) -> bool {
        matches!(self.body.classify(self.body.root_array(array)), Some((Class::LocalArray, _)))
    }

    pub(super) fn rank(&self, tensor: Variable) -> u8 {
        self.body.nameless_parameter(tensor).map_or(0, |parameter| parameter.rank)
    }

    fn check_dimension(&self, tensor: Variable, dimension: Variable) -> Result<(), ErrorKind> {
        if !self.ranks_are_declared {
            return Ok(());
        }
        let rank = self.rank(tensor);
        require(rank > 0, "the buffer is flat: declare it as a tensor, with a rank")?;
        let in_range =
            self.body.constant(dimension).is_none_or(|dimension| dimension.bits() < rank.into());
        require(in_range, "the dimension is past the tensor's rank")
    }

    fn check_read(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let declaration = operation.operand(1).declaration();
        let is_loop_counter = declaration == Some(self.innermost_scope());
        let computed_here =
            declaration.and_then(|index| self.body.get(index)).is_some_and(|declaration| {
                usize::from(declaration.0.depth) == self.open.len() && !is_loop_counter
            });
        require(
            !computed_here,
            "it runs at the scope's start, before its position is computed: use `load`",
        )?;
        match operation.reading_strategy() {
            ReadingStrategy::OutputLayout => self.check_layout(operation, operation.operand(2)),
            ReadingStrategy::Plain => Ok(()),
        }
    }

    fn check_layout(&self, operation: &Operation, given: Variable) -> Result<(), ErrorKind> {
        let layout = if given == Variable::ABSENT {
            self.body.layout_of(self.innermost_scope())
        } else {
            given
        };
        let is_buffer = matches!(self.body.classify(layout), Some((Class::Buffer, _)));
        require(
            is_buffer,
            "there is no output layout: name one with `write_global` or `write_global_custom`",
        )?;
        let rank = self.rank(operation.operand(0));
        // A flat input has no strides to follow, so it is read as it lies.
        let flat_read = rank == 0 && operation.op() == Op::ReadArray;
        let agree = rank == self.rank(layout) && rank > 0;
        require(
            !self.ranks_are_declared || flat_read || agree,
            "the tensor and the layout need the same rank, above 0",
        )
    }
}
