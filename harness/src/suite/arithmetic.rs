//! Every component-wise operation on every type it is defined on, straight from the operation table.

use super::Test;
use super::kit::{Draft, Term, reference, samples};
use fastrand::Rng;
use scopegen::ir::{Effect, Elem, Op, Role};

pub(super) fn componentwise_ops() -> impl Iterator<Item = Op> {
    let is_componentwise = |op: &Op| {
        let signature = op.signature();
        signature.effect == Effect::Pure
            && signature.operands.iter().all(|role| role.is_lanewise())
            && matches!(signature.result, Some(Role::Lanes | Role::Flags))
    };
    Op::ALL.iter().copied().filter(is_componentwise)
}

/// The type of each operand when `op` works on `elem`.
pub(super) fn operand_types(op: Op, elem: Elem) -> Vec<Elem> {
    op.signature().operands.iter().map(|role| role.fixed_elem().unwrap_or(elem)).collect()
}

pub(super) fn tests() -> Vec<Test> {
    let test = |op, elem| {
        Test::new(format!("arithmetic::{op}::{elem}"), move |k| Subject::new(k, op, elem).write())
    };
    componentwise_ops()
        .flat_map(|op| op.signature().types.iter().map(move |elem| test(op, elem).blocks(4, 256)))
        .collect()
}

/// One operation on one type.
struct Subject<'a, 'storage> {
    k: &'a Draft<'storage>,
    op: Op,
    /// The type of each operand.
    elems: Vec<Elem>,
    /// Whether the result has one answer. If not, its code is long too, so it gets fewer copies.
    is_exact: bool,
}

impl<'a, 'storage> Subject<'a, 'storage> {
    fn new(k: &'a Draft<'storage>, op: Op, elem: Elem) -> Self {
        Self {
            k,
            op,
            elems: operand_types(op, elem),
            is_exact: reference::transcendental(op).is_none(),
        }
    }

    fn write(&self) {
        let rng = &mut Rng::with_seed(self.op.value().into());
        self.loaded(rng);
        self.k.first_threads(1, || self.constant(rng));
        self.k.first_threads(64, || {
            for constants in 1..(1 << self.elems.len()) - 1 {
                self.mixed(constants, 1, rng);
            }
        });
        if self.is_exact && self.elems.iter().all(|it| matches!(it, Elem::F16 | Elem::BF16)) {
            // Two halves of a register have instructions of their own.
            self.k.first_threads(384, || self.mixed(0, 2, rng));
            self.k.first_threads(32, || {
                (1..(1 << self.elems.len()) - 1).for_each(|it| self.mixed(it, 2, rng))
            });
        }
        self.k.first_threads(32, || self.vectors(rng));
    }

    fn check_widened(&self, operands: &[Term]) {
        let result = self.k.compute(self.op, operands);
        if self.is_exact { self.k.check_widened(&result) } else { self.k.check(&result) }
    }

    fn loaded(&self, rng: &mut Rng) {
        let (k, op) = (self.k, self.op);
        let operands = k.columns(1, &samples::rows(&self.elems, k.threads(), rng));
        let result = k.compute(op, &operands);
        if self.is_exact {
            k.check_with_uses(&result)
        } else {
            k.check(&result)
        }

        // Value numbering must keep these apart, and `x − x` is not always zero.
        if let [front @ .., a, b] = &operands[..] {
            for last in [[b, a], [a, a]] {
                self.check_widened(&[front, &last.map(Term::clone)].concat());
            }
        }
        for (position, operand) in
            operands.iter().enumerate().filter(|(_, it)| it.item == result.item)
        {
            let mut operands = operands.clone();
            operands[position].variable = k.copy(operand.variable);
            k.check(&k.compute_into(operands[position].variable, op, &operands));
        }
    }

    fn constant(&self, rng: &mut Rng) {
        let count = if self.is_exact && self.elems.len() > 1 { 168 } else { 32 };
        let mut rows = samples::rows(&self.elems, count, rng);
        if self.elems.iter().all(|elem| *elem == Elem::Bool) {
            rows.truncate(1 << self.elems.len());
        }
        for row in rows {
            self.check_widened(&row.into_iter().map(|it| self.k.known(it)).collect::<Vec<_>>());
        }
    }

    /// `constants` has a bit for each operand that is one. The rest are loaded.
    fn mixed(&self, constants: u32, width: u8, rng: &mut Rng) {
        let is_constant = |position: usize| constants >> position & 1 != 0;
        let elems = |wanted| {
            let all = self.elems.iter().enumerate();
            all.filter(|(at, _)| is_constant(*at) == wanted).map(|(_, it)| *it).collect::<Vec<_>>()
        };
        let loaded = self.k.columns(
            width,
            &samples::rows(&elems(false), self.k.threads() * u32::from(width), rng),
        );
        let each = match (self.elems.len(), constants.count_ones()) {
            (_, 2) => 4,
            (2, _) if self.is_exact && width == 1 => usize::MAX,
            _ => 9,
        };
        for row in samples::combinations(&elems(true), each) {
            let (mut known, mut loaded) =
                (row.iter().map(|it| self.k.known(*it)), loaded.iter().cloned());
            let operand = |at| if is_constant(at) { known.next() } else { loaded.next() };
            self.check_widened(&(0..self.elems.len()).filter_map(operand).collect::<Vec<_>>());
        }
    }

    fn vectors(&self, rng: &mut Rng) {
        let (k, op) = (self.k, self.op);
        let mut columns = |width: u8| {
            let mut rows = samples::rows(&self.elems, k.threads() * u32::from(width), rng);
            rng.shuffle(&mut rows);
            k.columns(width, &rows)
        };
        let [scalars, pairs] = [1, 2].map(&mut columns);
        for item in self.elems[self.elems.len() - 1].items().skip(1) {
            k.check(&k.compute(op, &columns(item.width())));
        }
        // Each scalar operand is broadcast, and so is a scalar result.
        for (position, scalar) in scalars.iter().enumerate().filter(|_| scalars.len() > 1) {
            let mut operands = pairs.clone();
            operands[position] = scalar.clone();
            k.check(&k.compute(op, &operands));
        }
        let elem = k.compute(op, &scalars).elem();
        k.check(&k.compute_into(k.create_local(elem.x4()), op, &scalars));
    }
}
