use crate::ir::{Bounds, Constant, Item, Literal, Matrix, Op, Operand, Operation, Scope, Variable};

/// Variables. Each is in scope from here to the end of the scope it is created in.
impl Scope<'_> {
    /// A local. It is zero each time its scope is entered.
    pub fn create_local(&self, item: impl Into<Item>) -> Variable {
        self.register(Operation::bare(Op::Local).declaring(item))
    }

    /// A local that [`process`](Self::process) does not list, such as a loop counter.
    pub fn create_local_undeclared(&self, item: impl Into<Item>) -> Variable {
        self.register(Operation::bare(Op::Local).declaring(item).unlisted())
    }

    /// A local set to zero.
    pub fn zero(&self, item: impl Into<Item>) -> Variable {
        self.create_with_value(0, item)
    }

    /// A local with `value`, converted to its type, in every component.
    pub fn create_with_value(&self, value: impl Into<Literal>, item: impl Into<Item>) -> Variable {
        let item = item.into();
        let local = self.create_local(item);
        self.assign(local, Constant::converted(item.elem(), value));
        local
    }

    /// Gives `local` a new value. A scalar goes to every component.
    pub fn assign(&self, local: Variable, value: impl Into<Operand>) {
        self.apply_to(local, Op::Copy, &[value.into()]);
    }

    /// A constant as a variable, for an [`Operation`] made by hand.
    pub fn constant(&self, constant: Constant) -> Variable {
        self.record(|recorder| Ok(recorder.constant(constant)?))
    }

    /// An array of `length` items per block. It starts undefined.
    pub fn create_shared(&self, item: impl Into<Item>, length: u32) -> Variable {
        self.register(self.operation(Op::Shared, &[length.into()], Some(item.into())))
    }

    /// Like [`create_shared`](Self::create_shared), but [aligned](Operation::aligned) for tensor
    /// copies and group products.
    pub fn create_shared_aligned(&self, item: impl Into<Item>, length: u32) -> Variable {
        self.register(self.operation(Op::Shared, &[length.into()], Some(item.into())).aligned())
    }

    /// An array per block, of as many items as the `u32` scalar parameter `length` says at launch. A kernel may
    /// have one. It starts undefined.
    pub fn create_shared_at_launch(&self, item: impl Into<Item>, length: Variable) -> Variable {
        self.register(self.operation(Op::Shared, &[length.into()], Some(item.into())))
    }

    /// An array of `length` items per thread. It starts undefined.
    pub fn create_local_array(&self, item: impl Into<Item>, length: u32) -> Variable {
        self.register(self.operation(Op::LocalArray, &[length.into()], Some(item.into())))
    }

    /// The part of `array` from `start` up to `end`, as far as `array` reaches. It is empty if reversed, or if
    /// either is negative.
    pub fn create_slice(
        &self,
        array: Variable,
        start: impl Into<Operand>,
        end: impl Into<Operand>,
    ) -> Variable {
        self.slice([array.into(), start.into(), end.into()], Bounds::Default)
    }

    /// Likewise, with a length of `end − start` whatever that of `array`. Checked accesses trust it.
    pub fn create_slice_unchecked(
        &self,
        array: Variable,
        start: impl Into<Operand>,
        end: impl Into<Operand>,
    ) -> Variable {
        self.slice([array.into(), start.into(), end.into()], Bounds::Unchecked)
    }

    fn slice(&self, operands: [Operand; 3], bounds: Bounds) -> Variable {
        self.register(self.operation(Op::Slice, &operands, None).with_bounds(bounds))
    }

    /// The bytes of `array` as items of another type, as many as fit. `array` must start at a multiple of their
    /// [alignment](Item::alignment).
    pub fn create_view(&self, array: Variable, item: impl Into<Item>) -> Variable {
        self.register(self.operation(Op::View, &[array.into()], Some(item.into())))
    }

    /// A matrix-unit fragment, which starts at zero.
    pub fn create_matrix(&self, matrix: Matrix) -> Variable {
        let operation =
            self.operation(Op::Matrix, &matrix.shape.map(Operand::from), Some(matrix.elem.into()));
        self.register(operation.with_matrix_role(matrix.role).with_matrix_layout(matrix.layout))
    }
}
