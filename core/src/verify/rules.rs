//! The rules that the operation table cannot express. Variables are known to be well typed here.

use super::Verifier;
use crate::ir::{
    Class, Effect, Elem, Matrix, MatrixRole, Modifier, Op, Operation, ReadingStrategy, Variable,
};
use crate::memory::{Access, Consistency, Scope};
use crate::{AmdScheduleBarrierMask, ErrorKind, Place};

pub(super) fn require(holds: bool, rule: &'static str) -> Result<(), ErrorKind> {
    if holds { Ok(()) } else { Err(ErrorKind::Invalid(rule)) }
}

impl Verifier<'_> {
    #[inline]
    pub(super) fn check_rules(&self, operation: &Operation) -> Result<(), ErrorKind> {
        match operation.op() {
            Op::Break | Op::Continue => require(self.open_loops > 0, "is not inside a loop"),
            Op::Bitcast => self.check_bitcast(operation),
            Op::Shape | Op::Stride => {
                self.check_dimension(operation.operand(0), operation.operand(1))
            }
            Op::IndexOffset => self.check_layout(operation, operation.operand(4)),
            Op::ReadArray => self.check_read(operation),
            Op::Matrix => self.check_fragment(operation),
            Op::MatrixLoad | Op::MatrixStore => self.check_matrix_access(operation),
            Op::MatrixMulAdd => self.check_product(operation),
            Op::ScheduleBarrier => self.check_mask(operation),
            Op::ScheduleGroupBarrier => self.check_group(operation),
            Op::WaitVm => require(self.immediate(operation, 0)? <= 63, "the count is at most 63"),
            Op::WaitLgkm => require(self.immediate(operation, 0)? <= 15, "the count is at most 15"),
            Op::SetPriority => {
                require(self.immediate(operation, 0)? <= 3, "the priority is at most 3")
            }
            op => match (op.signature().modifier, op.signature().effect) {
                (Modifier::Access(access), _) => self.check_ordering(operation, access),
                (_, Effect::Extension(_)) => self.check_extension(operation),
                _ => Ok(()),
            },
        }
    }

    pub(super) fn immediate(&self, operation: &Operation, position: u8) -> Result<u32, ErrorKind> {
        let constant = self.body.constant(operation.operand(position.into()));
        let wrong =
            ErrorKind::WrongKind { place: Place::Operand(position), expected: "a constant" };
        constant.map(|constant| constant.bits() as u32).ok_or(wrong)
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

    fn is_private(&self, array: Variable) -> bool {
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

    fn fragment(&self, variable: Option<Variable>) -> Result<Matrix, ErrorKind> {
        let matrix = variable.and_then(|variable| self.body.matrix(variable));
        let known = matrix.filter(|matrix| Matrix::SHAPES.contains(&matrix.shape));
        known.ok_or(ErrorKind::Invalid("the shape (m, n, k) must be 16×16×16, 32×8×16 or 8×32×16"))
    }

    fn check_fragment(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let matrix = self.fragment(operation.result())?;
        match matrix.role {
            MatrixRole::Accumulator => {
                require(matrix.elem != Elem::BF16, "an accumulator is f32 or f16")
            }
            MatrixRole::A | MatrixRole::B => {
                require(matrix.elem != Elem::F32, "a factor is f16 or bf16")
            }
        }
    }

    fn check_matrix_access(&self, operation: &Operation) -> Result<(), ErrorKind> {
        require(
            !self.is_private(operation.operand(0)),
            "a matrix lies in global or shared memory",
        )?;
        if operation.op() == Op::MatrixStore {
            self.fragment_as(
                Some(operation.operand(2)),
                MatrixRole::Accumulator,
                Place::Operand(2),
            )?;
        }
        let size = self.body.item(operation.operand(0)).map_or(0, |item| item.elem().size());
        let stride = self.body.constant(operation.operand(1)).map_or(0, |stride| stride.bits());
        require(
            (stride * u64::from(size)).is_multiple_of(16),
            "a matrix's stride is a multiple of 16 bytes",
        )
    }

    fn fragment_as(
        &self,
        variable: Option<Variable>,
        role: MatrixRole,
        place: Place,
    ) -> Result<Matrix, ErrorKind> {
        let expected = match role {
            MatrixRole::A => "an A fragment",
            MatrixRole::B => "a B fragment",
            MatrixRole::Accumulator => "an accumulator",
        };
        Some(self.fragment(variable)?)
            .filter(|it| it.role == role)
            .ok_or(ErrorKind::WrongKind { place, expected })
    }

    fn check_product(&self, operation: &Operation) -> Result<(), ErrorKind> {
        let operand = |position: u8, role| {
            self.fragment_as(
                Some(operation.operand(position.into())),
                role,
                Place::Operand(position),
            )
        };
        let (a, b, c) = (
            operand(0, MatrixRole::A)?,
            operand(1, MatrixRole::B)?,
            operand(2, MatrixRole::Accumulator)?,
        );
        let d = self.fragment_as(operation.result(), MatrixRole::Accumulator, Place::Result)?;
        require(
            [b, c, d].iter().all(|other| other.shape == a.shape),
            "the fragments differ in shape",
        )?;
        require(a.elem == b.elem, "the factors differ in type")?;
        let accumulates_in_f32 = c.elem == Elem::F32 && d.elem == Elem::F32;
        require(a.elem == Elem::F16 || accumulates_in_f32, "bf16 factors need f32 accumulators")
    }
}
