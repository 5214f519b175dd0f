//! Arbitrary calls of the builder, driven by the operation table.
//!
//! Every eight bytes of an input decide one call, and the first eight the kernel's heading. Most calls
//! take operands that fit their roles. The others are *wild*: they take any handle, stale and foreign
//! ones too, and pay no heed to types or scopes.

mod operands;

use fastrand::Rng;
use scopegen::ir::*;
use scopegen::{Consistency, Error, MemoryScope};
use scopegen_harness::sg;
use scopegen_runtime::heap::{self, OwnedKernel};
use std::hint::black_box;
use std::sync::LazyLock;

pub(super) const CALL_SIZE: usize = 8;

/// Handles of every kind, from another kernel.
static FOREIGN: LazyLock<Vec<Variable>> = LazyLock::new(|| {
    let sample = sg::read(super::seeds::FILES[0]).expect("a sample parses").kernel;
    let operations = sample.kernel().body().operations().take(10);
    operations.flat_map(|operation| operation.operands().chain(operation.result())).collect()
});

struct Caller<'a> {
    s: KernelBuilder<'a>,
    rng: Rng,
    is_wild: bool,
    /// Of every fragment, so that they can meet in a product.
    shape: [u8; 3],
    /// What is in scope, each with the depth of its scope.
    visible: Vec<(Variable, u8)>,
    /// Every handle that has been seen.
    seen: Vec<Variable>,
}

pub(super) fn build(input: &[u8]) -> Result<OwnedKernel, Error> {
    let mut seeds = input.as_chunks().0.iter().map(|it| Rng::with_seed(u64::from_le_bytes(*it)));
    let mut rng = seeds.next().unwrap_or(Rng::with_seed(0));
    let is_wild = rng.u8(..8) == 0;
    let mut storage = vec![0xa5; if is_wild { rng.usize(..4096) } else { 128 << 10 }];
    let mut sizes = |usual: &[u32]| match is_wild && rng.bool() {
        true => [(); 3].map(|()| pick(&mut rng, &[0, 1, 3, 65536, u32::MAX])),
        false => [pick(&mut rng, usual), pick(&mut rng, &[1, 1, 1, 1, 1, usual[0].min(2)]), 1],
    };
    let s = KernelBuilder::new("built", &mut storage)
        .block_size(sizes(&[128, 128, 256, 384, 1, 33]))
        .cluster_size(sizes(&[1, 1, 1, 1, 1, 1, 1, 2]))
        .options(|it| {
            [it.checked, it.contract, it.fast_math, it.no_alias] = [(); 4].map(|()| rng.bool());
            it.convention = pick(&mut rng, Convention::ALL);
        });
    s.set_index_type(pick(
        &mut rng,
        if is_wild { Elem::ALL } else { &[Elem::U32, Elem::U32, Elem::U64] },
    ));
    let shape = pick(&mut rng, Matrix::SHAPES);
    let mut caller = Caller { s, rng, is_wild, shape, visible: Vec::new(), seen: FOREIGN.clone() };
    for rng in seeds {
        caller.rng = rng;
        caller.call();
    }
    caller.finish(is_wild)
}

fn pick<T: Copy>(rng: &mut Rng, options: &[T]) -> T {
    options[rng.usize(..options.len())]
}

impl Caller<'_> {
    fn pick<T: Copy>(&mut self, options: &[T]) -> T {
        pick(&mut self.rng, options)
    }

    fn one_in(&mut self, count: u8) -> bool {
        self.rng.u8(..count) == 0
    }

    fn keep(&mut self, variable: Variable) -> Variable {
        self.visible.push((variable, self.s.depth()));
        self.seen.push(variable);
        variable
    }

    fn call(&mut self) {
        use Op::{Break, Continue, Else, End, For, If, Loop, Return};
        self.is_wild = self.one_in(5);
        let op = match self.rng.u8(..16) {
            0 => return self.method(),
            1..5 => {
                self.pick(&[If, If, If, Else, For, Loop, End, End, End, Break, Continue, Return])
            }
            // Any extension leaves few chips to compile for.
            5..7 => self.pick(Op::ALL),
            7 => return self.switch(),
            8 | 9 => self.pick(&Op::ALL[Op::Rsqrt as usize..]),
            _ => self.pick(&Op::ALL[..Op::CopyAsync as usize]),
        };
        if !op.closes_scope() || self.s.depth() > 0 || self.is_wild {
            self.operation(op);
        }
    }

    /// One that is well formed but for its labels, which single calls would seldom make.
    fn switch(&mut self) {
        self.operation(Op::Switch);
        let arms = vec![Op::Case; self.rng.usize(..4)]
            .into_iter()
            .chain(self.rng.bool().then_some(Op::Default));
        for arm in arms {
            let statement = self.pick(&[Op::Add, Op::Load, Op::Store, Op::WarpSum, Op::Return]);
            [arm, statement, Op::End].into_iter().for_each(|op| self.operation(op));
        }
        self.operation(Op::End);
    }

    fn operation(&mut self, op: Op) {
        if op.closes_scope() {
            self.leave_scope();
        }
        let (signature, item) = (op.signature(), self.item_for(op));
        let roles = signature.operands.iter().enumerate();
        let mut operands: Vec<_> =
            roles.map(|(at, role)| self.operand(op, at, *role, item)).collect();
        if self.is_wild && self.one_in(4) {
            operands.resize(self.rng.usize(..7), 1.into());
        }
        let (result, existing) = self.result(op, item);
        let ordering = match self.rng.bool() && op != Op::Fence {
            true => scopegen::memory::Ordering::PLAIN,
            false => self.pick(Consistency::ALL).at(self.pick(MemoryScope::ALL)),
        };
        let mut operation = (self.s.operation(op, &operands, result).with_ordering(ordering))
            .with_bounds(self.pick(Bounds::ALL))
            .with_reading_strategy(self.pick(ReadingStrategy::ALL))
            .with_matrix_layout(self.pick(MatrixLayout::ALL))
            .with_matrix_role(self.pick(MatrixRole::ALL));
        if self.one_in(4) {
            operation = operation.aligned().unlisted().with_cache_hint(self.pick(CacheHint::ALL));
        }
        let made = self.s.register(existing.map_or(operation, |it| operation.writing(it)));
        if existing.is_none() {
            self.keep(made);
        }
    }

    /// The methods that do more than record one operation.
    fn method(&mut self) {
        let (item, number) = (self.item_for(Op::Copy), self.rng.u16(..3));
        let (variable, small) = (self.any_handle(), self.rng.u8(..10));
        let name = self.pick(&["renamed", "inf", "input0", "step", "_", "", "a b", "é"]);
        let made = match self.rng.u8(..10) {
            0 => self.s.parameter(ParameterKind::ALL[usize::from(number)], name, item, small / 3),
            1 => self.s.read_array(number, item, Builtin::AbsolutePos),
            2 => self.s.read_scalar(number, item.elem()),
            3 => self.s.output_array(number, item),
            4 => self.s.create_with_value(f64::from(small) - 4.5, item),
            5 => self.s.process().variables().last().unwrap_or(variable),
            6 => return self.s.vectorize(small),
            7 => return self.s.bind(variable, name, small),
            8 => return self.s.set_tag((number > 0).then(|| self.rng.u32(..))),
            _ => match self.s.operations().nth(small.into()) {
                Some(recorded) => self.s.register(recorded),
                None => return,
            },
        };
        self.keep(made);
    }

    /// Stores most of the scope's locals, or nothing of it would reach a back end.
    fn leave_scope(&mut self) {
        let depth = self.s.depth();
        let own: Vec<_> = self.visible.extract_if(.., |(_, it)| *it >= depth).collect();
        for (variable, _) in own {
            let is_local = self.s.body().kind(variable) == Some(VariableKind::Local);
            if let Some(item) = self.s.item(variable).filter(|_| is_local && !self.one_in(3)) {
                let output = self.buffer(item);
                self.s.store(output, Builtin::AbsolutePos, variable);
            }
        }
    }

    /// Reads the scope in every way, and closes what is open.
    fn finish(mut self, leaves_open: bool) -> Result<OwnedKernel, Error> {
        self.is_wild = false;
        black_box((self.s.last_local_index(), self.s.read_globals().count()));
        black_box((self.s.process().operations().count(), postcard::to_allocvec(&*self.s).is_ok()));
        let body = self.s.body();
        black_box((
            self.seen.iter().filter_map(|it| body.kind(*it)).count(),
            body.run_order().count(),
        ));
        for _ in u8::from(leaves_open)..self.s.depth() {
            self.operation(Op::End);
        }
        self.leave_scope();
        self.s.finish().map(|kernel| heap::own(&kernel))
    }
}
