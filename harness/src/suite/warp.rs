//! Every warp operation on every type: in full warps, in a partial last one, and in both arms of a
//! divergent branch.

use super::Test;
use super::kit::number::{self, Number};
use super::kit::{Draft, reference, samples};
use fastrand::Rng;
use scopegen::ir::Builtin::LanePos;
use scopegen::ir::{Constant, Elem, Item, Op, Variable};

const REDUCTIONS: [(Op, Op); 9] = [
    (Op::WarpSum, Op::Add),
    (Op::WarpProd, Op::Mul),
    (Op::WarpMin, Op::Min),
    (Op::WarpMax, Op::Max),
    (Op::WarpAnd, Op::And),
    (Op::WarpOr, Op::Or),
    (Op::WarpXor, Op::Xor),
    (Op::WarpAll, Op::And),
    (Op::WarpAny, Op::Or),
];

/// Each with what a lane gets when its own value is left out and there are no others.
const SCANS: [(Op, Op, Option<u32>); 6] = [
    (Op::WarpInclusiveSum, Op::Add, None),
    (Op::WarpExclusiveSum, Op::Add, Some(0)),
    (Op::WarpInclusiveProd, Op::Mul, None),
    (Op::WarpExclusiveProd, Op::Mul, Some(1)),
    (Op::WarpInclusiveMin, Op::Min, None),
    (Op::WarpInclusiveMax, Op::Max, None),
];

pub(super) fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    let mut add = |name: &str, elem: Elem, block: [u32; 3], write: fn(&Warps<'_, '_>, Elem)| {
        let name = format!("warp::{name}::{elem}::block{}", block.iter().product::<u32>());
        let pair =
            Test::per_warp_size(&name, move |k, lanes| everywhere(k, lanes, |it| write(it, elem)));
        tests.extend(pair.map(|test| test.launched([1; 3], block)));
    };
    for block in [[128, 1, 1], [83, 1, 1]] {
        for &elem in Elem::ALL {
            if !elem.is_fp8() {
                add("reduce", elem, block, reductions);
            }
            if Op::WarpInclusiveSum.signature().types.contains(elem) {
                add("scan", elem, block, scans);
            }
            add("shuffle", elem, block, shuffles);
        }
    }
    for block in [[128, 1, 1], [83, 1, 1], [1, 1, 1], [5, 7, 3]] {
        add("vote", Elem::Bool, block, votes);
    }
    add("reduce", Elem::F32, [5, 1, 1], reductions);
    add("scan", Elem::I32, [1, 1, 1], scans);
    add("shuffle", Elem::U32, [5, 7, 3], shuffles);
    tests
}

/// A place in a kernel, and the threads that reach it.
struct Warps<'a, 'storage> {
    k: &'a Draft<'storage>,
    place: &'a str,
    lanes: u32,
    reaches: &'a dyn Fn(u32) -> bool,
}

fn everywhere(k: &Draft<'_>, lanes: u32, write: impl Fn(&Warps<'_, '_>)) {
    // Scattered lanes without the first, then a whole warp of 32, then a single lane.
    let taken = |t: u32| if t < 32 { 0x9d2c_5686_u32 >> t & 1 != 0 } else { t < 64 || t == 77 };
    write(&Warps { k, place: "outside a branch", lanes, reaches: &|_| true });
    k.if_else(
        k.loaded(Elem::Bool, taken),
        || write(&Warps { k, place: "in a branch", lanes, reaches: &taken }),
        || write(&Warps { k, place: "in its other arm", lanes, reaches: &|t| !taken(t) }),
    );
}

impl Warps<'_, '_> {
    /// The active threads of `thread`'s warp.
    fn active(&self, thread: u32) -> impl Iterator<Item = u32> {
        let first = thread - thread % self.lanes;
        (first..self.k.threads().min(first + self.lanes)).filter(|it| (self.reaches)(*it))
    }

    /// `expected` is given a thread that reaches this place and a component of the vector.
    fn expect<T: Number>(
        &self,
        what: &str,
        value: Variable,
        expected: impl Fn(u32, u32) -> Option<T>,
    ) {
        let width = self.k.item(value).map_or(1, |item| item.width().into());
        self.k.expect(&format!("{what} {}", self.place), value, |it| {
            (self.reaches)(it / width).then(|| expected(it / width, it % width)).flatten()
        });
    }
}

fn votes(warps: &Warps<'_, '_>, _: Elem) {
    let k = warps.k;
    warps.expect("elect", k.warp_elect(), |t, _| Some(warps.active(t).next() == Some(t)));
    let patterns: [fn(u32) -> bool; 5] =
        [|_| true, |_| false, |t| t % 3 == 0, |t| t % 32 == 31, |t| t != 1];
    let loaded = patterns.map(|holds| (k.loaded(Elem::Bool, holds), holds));
    let constant = [0, 1].map(|it| (k.constant((it == 0).to(Elem::Bool)), patterns[it]));
    for (flag, holds) in loaded.into_iter().chain(constant) {
        let bits =
            |t| warps.active(t).map(|it| u64::from(holds(it)) << (it % warps.lanes)).sum::<u64>();
        warps.expect("ballot", k.ballot(flag), |t, _| Some(bits(t)));
        warps.expect("all", k.warp_all(flag), |t, _| Some(warps.active(t).all(holds)));
        warps.expect("any", k.warp_any(flag), |t, _| Some(warps.active(t).any(holds)));
    }
}

/// Operands whose result is the same in any order, and is changed by a wrong identity or a lane too
/// many.
fn operand(combine: Op, elem: Elem, thread: u32, component: u32, rng: &mut Rng) -> Constant {
    let one_bit = 1_u64 << rng.u32(..elem.bits());
    match (combine, component) {
        (Op::And, _) if elem == Elem::Bool => (thread != 2 + 70 * component).to(elem),
        (Op::Or, _) if elem == Elem::Bool => (thread == 2 + 70 * component).to(elem),
        (Op::And, _) => if thread % 9 == 1 { !one_bit } else { !0 }.to(elem),
        (Op::Or, _) => if thread % 9 == 1 { one_bit } else { 0 }.to(elem),
        (Op::Min, 1) if thread < 64 => rng.i32(5..100).to(elem),
        (Op::Max, 1) if thread < 64 => rng.i32(-100..-5).to(elem),
        (Op::Mul, _) if !elem.is_float() => (rng.u64(..) | 1).to(elem),
        _ if !elem.is_float() => samples::any_bits(elem, rng),
        (Op::Add, 0) => rng.i32(-3..=3).to(elem),
        (Op::Add, _) => (-0.0).to(elem),
        (Op::Mul, _) => [2.0, 0.5, 2.0]
            .get(thread as usize % 16)
            .map_or(if rng.bool() { 1.0 } else { -1.0 }, |it| *it)
            .to(elem),
        (_, 1) => f64::NAN.to(elem),
        _ if thread >= 64 => [0.0, -0.0, f64::NAN][rng.usize(..3)].to(elem),
        _ => samples::random(elem, rng),
    }
}

fn reductions(warps: &Warps<'_, '_>, elem: Elem) {
    let (k, rng) = (warps.k, &mut Rng::with_seed(0));
    for (op, combine) in
        REDUCTIONS.into_iter().filter(|(op, _)| op.signature().types.contains(elem))
    {
        let values: Vec<_> =
            (0..2 * k.threads()).map(|it| operand(combine, elem, it / 2, it % 2, rng)).collect();
        let mut terms = vec![k.unknown(elem.x2(), &values)];
        // The sum of a constant still depends on how many lanes there are.
        if matches!(combine, Op::Add | Op::Xor) {
            terms.push(k.known(1.to(elem)));
        }
        for term in terms {
            let reduced = k.apply(op, &[term.variable.into()]);
            let expected = |t, lane| {
                let values = warps.active(t).map(|it| term.value(it, lane));
                values.reduce(|a, b| reference::exact(combine, &[a, b], elem))
            };
            let seen = if elem.size() < 4 { k.cast(reduced, Elem::F32) } else { reduced };
            warps.expect(op.name(), seen, expected);
        }
    }
    if elem.is_float() {
        inexact_sum(warps, elem, rng);
    }
}

fn scans(warps: &Warps<'_, '_>, elem: Elem) {
    let (k, rng) = (warps.k, &mut Rng::with_seed(0));
    for (op, combine, of_none) in SCANS {
        let values: Vec<_> =
            (0..2 * k.threads()).map(|it| operand(combine, elem, it / 2, it % 2, rng)).collect();
        let mut terms = vec![k.unknown(elem.x2(), &values)];
        // The scan of a constant differs between lanes too.
        if matches!(combine, Op::Add | Op::Mul) {
            terms.push(k.known((-1).to(elem)));
        }
        for term in terms {
            let scanned = k.apply(op, &[term.variable.into()]);
            let expected = |t, component| {
                let counted = warps.active(t).filter(|it| *it < t + u32::from(of_none.is_none()));
                let values = counted.map(|it| term.value(it, component));
                let combined = values.reduce(|a, b| reference::exact(combine, &[a, b], elem));
                combined.or(of_none.map(|it| it.to(elem)))
            };
            let seen = if elem.size() < 4 { k.cast(scanned, Elem::F32) } else { scanned };
            warps.expect(op.name(), seen, expected);
        }
    }
}

/// The order of a float sum is free, but all lanes get the same result.
fn inexact_sum(warps: &Warps<'_, '_>, elem: Elem, rng: &mut Rng) {
    let k = warps.k;
    let spread = number::precision(elem).min(12);
    let sum = k.warp_sum(k.loaded(elem, |_| libm::scalbn(rng.f64() - 0.5, -rng.i32(0..spread))));
    let first = k.loaded(Elem::U32, |t| warps.active(t).next().unwrap_or(0));
    warps.expect("whether lanes agree on a sum", k.eq(sum, k.shuffle(sum, first)), |_, _| {
        Some(true)
    });
}

fn shuffles(warps: &Warps<'_, '_>, elem: Elem) {
    let k = warps.k;
    let varying = |t: u32| if t % 8 == 7 { u32::MAX - t % 5 } else { t * 7 % 71 };
    for op in [Op::Shuffle, Op::ShuffleXor, Op::ShuffleUp, Op::ShuffleDown] {
        for amount in [0, 1, 33, u32::MAX] {
            shuffle(warps, op, elem.into(), k.constant(amount.to(Elem::U32)), &|_| amount);
        }
        shuffle(warps, op, elem.x2(), k.loaded(Elem::U32, varying), &varying);
    }
    warps.expect("a shuffled constant", k.shuffle(1.to(elem), LanePos), |_, _| Some(1));
}

fn shuffle(
    warps: &Warps<'_, '_>,
    op: Op,
    item: Item,
    amount: Variable,
    amount_of: &dyn Fn(u32) -> u32,
) {
    let (k, lanes) = (warps.k, warps.lanes);
    let source = |t: u32| {
        let (lane, amount) = (t % lanes, amount_of(t));
        let source = match op {
            Op::Shuffle => amount % lanes,
            Op::ShuffleXor => (lane ^ amount) % lanes,
            Op::ShuffleUp => lane.checked_sub(amount).unwrap_or(lane),
            _ => lane.checked_add(amount).filter(|it| *it < lanes).unwrap_or(lane),
        };
        warps.active(t).find(|it| it % lanes == source)
    };
    let rng = &mut Rng::with_seed(op.value().into());
    let values =
        k.unknown(item, &(0..256).map(|_| samples::any_bits(item.elem(), rng)).collect::<Vec<_>>());
    let shuffled = k.apply(op, &[values.variable.into(), amount.into()]);
    let seen = if item.elem().size() < 4 { k.cast(shuffled, Elem::F32) } else { shuffled };
    // What comes from an inactive lane is unspecified.
    k.if_then(k.loaded(Elem::Bool, |t| source(t).is_some()), || {
        let label = format!("{op} by {} in thread 0", amount_of(0));
        warps.expect(&label, seen, |t, lane| Some(values.value(source(t)?, lane)));
    });
}
