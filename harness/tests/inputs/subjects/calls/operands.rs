//! Finds a variable for each role, and declares one where none fits.

use super::Caller;
use scopegen::ir::*;

const SIZES: &[u32] = &[16, 16, 16, 16, 1, 3, 8, 32, 64, 256, 1000, 30_000, 1 << 31, u32::MAX];
const IMMEDIATES: &[u32] = &[0, 0, 0, 1, 2, 15, 16, 24, 63, 128, 256, 65_535, u32::MAX];

impl Caller<'_> {
    /// Often that of a recent variable, so that calls feed each other.
    pub(super) fn item_for(&mut self, op: Op) -> Item {
        let types = op.signature().types;
        let allowed: Vec<_> = Elem::ALL.iter().filter(|it| types.contains(**it)).collect();
        let elem = if self.is_wild { self.pick(Elem::ALL) } else { *self.pick(&allowed) };
        if matches!(op.signature().effect, Effect::Extension(_)) && !self.one_in(4) {
            return Item::new(elem, (16 / elem.size()) as u8).unwrap_or(elem.x8());
        }
        let recent =
            self.find(|_, item| types.contains(item.elem())).and_then(|it| self.s.item(it));
        let width = self.pick(&[1, 1, 1, 1, 1, 2, 2, 4, 4, 8, 16, 32]);
        recent.or(Item::new(elem, width)).unwrap_or(elem.into())
    }

    pub(super) fn any_handle(&mut self) -> Variable {
        super::pick(&mut self.rng, &self.seen)
    }

    /// Now and then it finds nothing, even if something fits.
    fn find(&mut self, fits: impl Fn(VariableKind<'_>, Item) -> bool) -> Option<Variable> {
        let body = self.s.body();
        let visible = self.visible.iter().rev().map(|(variable, _)| *variable);
        let mut fitting = visible
            .filter(|it| body.kind(*it).zip(body.item(*it)).is_some_and(|it| fits(it.0, it.1)));
        fitting.find(|_| self.rng.u8(..3) > 0)
    }

    pub(super) fn operand(&mut self, op: Op, at: usize, role: Role, item: Item) -> Operand {
        if self.is_wild && self.rng.bool() {
            let (elem, handle) = (self.pick(Elem::ALL), self.any_handle().into());
            let constant = self.constant(elem);
            return self.pick(&[handle, handle, constant, (-1).into(), 0.5.into(), true.into()]);
        }
        let elem = role.fixed_elem().unwrap_or(item.elem());
        let needs_shared = matches!(op.signature().effect, Effect::Extension(_));
        match role {
            Role::Length if self.one_in(4) => self.s.scalar_argument(0, elem).into(),
            Role::Size | Role::Length => self.pick(SIZES).into(),
            Role::Label => self.rng.i32(-1..20).into(),
            Role::Index => {
                let integers: Vec<_> = Elem::ALL.iter().filter(|it| it.is_integer()).collect();
                let (any, own) = (*self.pick(&integers), self.s.body().index_type());
                let elem = self.pick(&[any, own]);
                self.value(elem.into())
            }
            Role::Immediate => self.pick(IMMEDIATES).into(),
            Role::Array if op == Op::CopyAsync && at == 2 => self.buffer(item).into(),
            Role::Array if needs_shared => self.shared(item).into(),
            Role::Array => self.array(item).into(),
            Role::Buffer | Role::Layout => self.buffer(item).into(),
            Role::ScalarParameter => self.s.scalar_argument(0, elem).into(),
            Role::Mbarrier => self.shared(elem.into()).into(),
            Role::Matrix if op == Op::MatrixMulAdd => self.matrix(MatrixRole::ALL[at], elem).into(),
            Role::Matrix => self.matrix(MatrixRole::Accumulator, elem).into(),
            Role::Map => {
                let (tensor, swizzle) = (self.buffer(item), self.pick(&[0, 128]));
                self.s.create_tensor_map(tensor, 8, 128 / elem.size(), swizzle).into()
            }
            Role::Accumulator => {
                let found = self.find(|kind, _| matches!(kind, VariableKind::Accumulator { .. }));
                let columns = self.pick(&[16, 64, 256]);
                found
                    .unwrap_or_else(|| {
                        self.keep(self.s.create_accumulator_of(elem.sums(), columns))
                    })
                    .into()
            }
            Role::Factor if op == Op::GroupMma && (at == 2 || self.rng.bool()) => {
                let found = self.find(|kind, _| matches!(kind, VariableKind::Factor(_)));
                found.unwrap_or_else(|| self.shared(item)).into()
            }
            Role::Factor => self.value(item),
            Role::Sums => self.value(elem.sums().x8()),
            Role::Counts | Role::Converted => {
                let elem = self.pick(Elem::ALL);
                self.value(item.with_elem(elem))
            }
            _ if role.is_lanewise() && !self.one_in(8) => self.value(item.with_elem(elem)),
            _ => self.value(elem.into()),
        }
    }

    /// The type to ask for, and perhaps an existing variable to write.
    pub(super) fn result(&mut self, op: Op, item: Item) -> (Option<Item>, Option<Variable>) {
        if self.is_wild && self.one_in(3) {
            return (self.rng.bool().then_some(item), self.rng.bool().then(|| self.any_handle()));
        }
        let Some(role) = op.signature().result else { return (None, None) };
        let elem = match role {
            Role::Converted | Role::View => self.pick(Elem::ALL),
            Role::Index => self.s.body().index_type(),
            Role::Sums => return (Some(item.elem().sums().x8()), None),
            Role::Accumulator => item.elem().sums(),
            _ => role.fixed_elem().unwrap_or(item.elem()),
        };
        let has_components = role.is_lanewise() || matches!(role, Role::Array | Role::View);
        let item = if has_components { item.with_elem(elem) } else { elem.into() };
        let existing = match (op.signature().effect, role) {
            (Effect::Declares | Effect::Deferred, _)
            | (_, Role::Map | Role::Accumulator | Role::Factor) => None,
            (_, Role::Matrix) => {
                let role = if op.signature().operands.contains(&Role::Matrix) {
                    2
                } else {
                    self.rng.usize(..3)
                };
                Some(self.matrix(MatrixRole::ALL[role], elem))
            }
            _ if self.rng.bool() => self.find(|kind, it| kind == VariableKind::Local && it == item),
            _ => None,
        };
        (Some(item), existing)
    }

    fn constant(&mut self, elem: Elem) -> Operand {
        let (sign, random) = (1 << (elem.bits() - 1), self.rng.u64(..));
        let whole = Constant::converted(elem, self.pick(&[-1, 1, 2, 16, 32, 64, 4096])).bits();
        let bits = self.pick(&[0, 0, 1, whole, whole, whole, sign, sign - 1, !0, random]);
        Constant::from_bits(elem, bits).into()
    }

    fn value(&mut self, item: Item) -> Operand {
        match self.rng.u8(..8) {
            0 | 1 => return self.constant(item.elem()),
            2 | 3 if item == self.s.body().index_type().into() => {
                return self.pick(Builtin::ALL).into();
            }
            2 => return self.s.scalar_argument(0, item.elem()).into(),
            _ => {}
        }
        let found = self.find(|kind, it| kind == VariableKind::Local && it == item);
        let loaded = found.unwrap_or_else(|| {
            let (buffer, index) = (self.buffer(item), self.pick(Builtin::ALL));
            self.keep(self.s.load(buffer, index))
        });
        loaded.into()
    }

    pub(super) fn buffer(&mut self, item: Item) -> Variable {
        let fits = |it: &Parameter<'_>| it.is_buffer() && it.item == item;
        let found = self.s.body().parameters().find(fits).map(|it| it.variable);
        found.unwrap_or_else(|| {
            let (name, kind) = (format!("b{}", self.seen.len()), self.rng.usize(..2));
            let rank = self.pick(&[2, 2, 2, 2, 0, 8]);
            let buffer = self.s.parameter(ParameterKind::ALL[kind], &name, item, rank);
            self.seen.push(buffer);
            buffer
        })
    }

    fn shared(&mut self, item: Item) -> Variable {
        let found = self.find(|kind, it| matches!(kind, VariableKind::Shared { .. }) && it == item);
        found.unwrap_or_else(|| self.keep(self.s.create_shared_aligned(item, 64)))
    }

    fn array(&mut self, item: Item) -> Variable {
        use VariableKind::{LocalArray, Shared, Slice};
        let is_array = |kind: VariableKind<'_>| {
            matches!(kind, Shared { .. } | LocalArray { .. } | Slice { .. })
        };
        let found = self.find(|kind, it| is_array(kind) && it == item);
        found.unwrap_or_else(|| match self.pick(&[0, 0, 0, 1, 1, 2, 3, 40]) {
            0 => self.buffer(item),
            1 => self.shared(item),
            length => self.keep(self.s.create_local_array(item, length)),
        })
    }

    fn matrix(&mut self, role: MatrixRole, elem: Elem) -> Variable {
        let depth = u32::from(self.shape[2]);
        let elem = match (role, elem) {
            (MatrixRole::Accumulator, Elem::BF16) if self.rng.bool() => Elem::F32,
            (MatrixRole::Accumulator, _) if elem.size() == 2 => elem,
            (MatrixRole::Accumulator, _) if depth == 32 => elem.sums(),
            (MatrixRole::Accumulator, _) => Elem::F32,
            _ if elem.size() * depth == 32 && elem != Elem::I32 => elem,
            _ => [Elem::F32, Elem::F16, Elem::I8][depth as usize / 16],
        };
        let matrix = Matrix::new(role, self.shape, elem, self.pick(MatrixLayout::ALL));
        let found = self.find(|kind, _| kind == VariableKind::Matrix(matrix));
        found.unwrap_or_else(|| self.keep(self.s.create_matrix(matrix)))
    }
}
