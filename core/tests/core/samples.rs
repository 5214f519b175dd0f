//! Kernels to round-trip: one for each way of using each row of the operation table, and stored ones.

use crate::support::{Owned, build};
use scopegen_core::ir::*;
use scopegen_core::memory::Access;
use scopegen_core::{Consistency, MemoryScope};

/// A kernel as version 1 stored it. The file never changes.
pub(crate) const TEXT: &str = include_str!("../samples/version_1.sg");

/// The operations of extensions, whose operands have to fit together.
pub(crate) const EXTENSIONS: &str = include_str!("../samples/extensions.sg");

/// A kernel with `index u64`, which is valid without that too.
pub(crate) const WIDE: &str = include_str!("../samples/wide.sg");

#[derive(Clone, Copy)]
struct Use {
    op: Op,
    item: Item,
    constants: bool,
    /// Whether the result goes to an existing local.
    assigns: bool,
}

/// Valid kernels that use `op` on every type, with every setting, and with both kinds of operand.
pub(crate) fn uses_of(op: Op) -> Vec<Owned> {
    let sample = match (op, op.signature().effect) {
        (_, Effect::Extension(_)) => Some(EXTENSIONS),
        (Op::Case | Op::Default | Op::BarrierArrive | Op::BarrierWait, _) => Some(WIDE),
        _ => None,
    };
    if let Some(sample) = sample {
        let kernel = crate::support::parse(sample).unwrap();
        assert!(kernel.kernel().body().operations().any(|it| it.op() == op), "no use of `{op}`");
        return vec![kernel];
    }
    let mut kernels = Vec::new();
    for elem in op.signature().types.iter() {
        let before = kernels.len();
        for (item, constants, assigns) in [
            (elem.into(), false, false),
            (elem.into(), true, false),
            (elem.into(), false, true),
            (elem.x4(), true, true),
            (elem.x8(), false, false),
        ] {
            let usage = Use { op, item, constants, assigns };
            let attempts = settings(op).map(|set| build(|s| usage.record(s, &set)));
            kernels.extend(attempts.flatten());
        }
        let depends_on_role = op.name().starts_with("matrix");
        assert!(kernels.len() > before || depends_on_role, "no use of `{op}` on {elem}");
    }
    assert!(!kernels.is_empty(), "no use of `{op}`");
    kernels
}

/// Some of these are not allowed on `op`, and the verifier weeds those out.
fn settings(op: Op) -> impl Iterator<Item = impl Fn(Operation) -> Operation> {
    let count = match op.signature().modifier {
        Modifier::None => 2,
        Modifier::Access(Access::Load | Access::Store | Access::Fence) => 42,
        _ => 12,
    };
    (0..count).map(|number| {
        move |operation: Operation| {
            let operation = operation
                .with_ordering(Consistency::ALL[number % 6].at(MemoryScope::ALL[number % 7]))
                .with_bounds(Bounds::ALL[number / 2 % 3])
                .with_cache_hint(CacheHint::ALL[number / 6 % 4])
                .with_reading_strategy(ReadingStrategy::ALL[number % 2])
                .with_matrix_layout(MatrixLayout::ALL[number % 2])
                .with_matrix_role(MatrixRole::ALL[number % 3]);
            if number % 2 == 0 {
                operation
            } else {
                operation.unlisted().with_tag(!0 >> (number / 2))
            }
        }
    })
}

impl Use {
    fn record(self, s: &KernelBuilder<'_>, set: &dyn Fn(Operation) -> Operation) {
        let tensor = s.output_tensor("tensor", self.item, 2);
        s.write_global_custom(tensor);
        let signature = self.op.signature();
        let roles = signature.operands.iter().enumerate();
        let operands: Vec<_> = roles.map(|(at, role)| self.operand(s, *role, at, tensor)).collect();
        let result = signature.result.map(|role| match role {
            Role::Flags => self.item.with_elem(Elem::Bool),
            Role::Scalar | Role::Matrix => self.item.elem().into(),
            Role::Index => Elem::U32.into(),
            _ => role.fixed_elem().map_or(self.item, Item::from),
        });
        let existing = match signature.result {
            Some(Role::Matrix) if self.assigns => Some(self.fragment(s, MatrixRole::Accumulator)),
            _ => result.filter(|_| self.assigns).map(|item| s.create_local(item)),
        };
        s.repeat(|| {
            if self.op.closes_scope() {
                s.apply(Op::If, &[true.into()]);
            }
            let operation = set(s.operation(self.op, &operands, result));
            s.register(existing.map_or(operation, |it| operation.writing(it)));
            if self.op == Op::PrintValue {
                s.print("{}", &[]);
            }
            if self.op.opens_scope() {
                s.apply(Op::End, &[]);
            }
        });
    }

    fn operand(self, s: &KernelBuilder<'_>, role: Role, at: usize, tensor: Variable) -> Operand {
        let value = |item: Item, number: u8| match self.constants {
            true => Constant::converted(item.elem(), number).into(),
            false => s.create_local(item).into(),
        };
        let is_product = self.op == Op::MatrixMulAdd;
        match role {
            Role::Array | Role::Buffer | Role::Layout => tensor.into(),
            Role::ScalarParameter => s.scalar("scalar", self.item.elem()).into(),
            Role::Matrix => {
                self.fragment(s, MatrixRole::ALL[if is_product { at } else { 2 }]).into()
            }
            Role::Size | Role::Length => 16.into(),
            Role::Immediate => 2.into(),
            Role::Text => s.text("a \"{{text}}\" // \\ é\t\n").into(),
            Role::Index if self.assigns => value(Elem::I64.into(), 0),
            Role::Index | Role::Word => value(Elem::U32.into(), 0),
            Role::Step => value(self.item.elem().into(), 1),
            Role::Condition => value(Elem::Bool.into(), 1),
            Role::Flags => value(self.item.with_elem(Elem::Bool), 0),
            Role::Counts | Role::Converted => value(self.item.with_elem(Elem::I8), 3),
            Role::Scalar => value(self.item.elem().into(), 5),
            _ => value(self.item, 7),
        }
    }

    fn fragment(self, s: &Scope<'_>, role: MatrixRole) -> Variable {
        let (elem, layout) = (self.item.elem(), MatrixLayout::ColMajor);
        let shape = if elem.size() == 1 || elem == Elem::I32 { [16, 16, 32] } else { [32, 8, 16] };
        s.create_matrix(Matrix::new(role, shape, elem, layout))
    }
}
