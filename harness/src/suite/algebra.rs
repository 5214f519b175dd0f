//! Compound expressions that tempt an optimiser, most of them into a rewrite that is nearly right.

use super::Test;
use super::kit::number::{self, Number};
use super::kit::{Draft, Term, literal, reference, samples};
use fastrand::Rng;
use scopegen::ir::{Effect, Elem, Op, Role};

const ON_NUMBERS: &str = "
    add(add(x, 3), 5); sub(add(x, 100), 100); sub(5, sub(3, x)); mul(mul(x, 3), 5); mul(add(x, 1), 4)
    sub(add(x, y), y); add(sub(x, y), y); sub(x, add(x, y)); add(add(x, y), z); add(x, add(y, z))
    div(mul(x, 4), 4); mul(div(x, 4), 4); div(div(x, 3), 5); div(mul(x, y), y); rem(rem(x, 6), 4)
    add(mul(x, y), z); sub(z, mul(x, y)); sub(mul(x, y), mul(x, y)); add(mul(x, y), mul(x, z))
    add(mul(div(x, y), y), rem(x, y)); sub(x, mul(div(x, y), y))
    neg(neg(x)); neg(sub(x, y)); sub(0, x); add(x, neg(y)); mul(neg(x), neg(y)); div(neg(x), 2)
    abs(neg(x)); abs(abs(x)); abs(mul(x, x)); ge(abs(x), 0); neg(min(neg(x), neg(y)))
    lt(add(x, 1), x); gt(sub(x, y), 0); eq(sub(x, y), 0); lt(neg(x), neg(y)); lt(mul(x, 2), 6)
    not(lt(x, y)); not(le(x, y)); not(gt(x, y)); not(ge(x, y)); not(eq(x, y)); not(ne(x, y))
    or(lt(x, y), ge(x, y)); or(lt(x, y), gt(x, y)); and(le(x, y), ge(x, y)); eq(lt(x, y), false)
    select(lt(x, y), x, y); select(gt(x, y), x, y); select(lt(x, 0), neg(x), x); select(eq(x, 0), 0, x)
    select(eq(x, y), y, x); select(not(lt(x, y)), y, z); select(lt(x, y), 1, 0); select(lt(x, y), -1, 0)
    min(max(x, 3), 2); max(min(x, y), x); min(min(x, 5), 3); clamp(x, 0, 1)
    T(lt(x, y)); bool(T(lt(x, y))); neg(T(bool(x))); T(add(f32(x), f32(y))); T(mul(f64(x), f64(y)))";

const ON_INTEGERS: &str = "
    shr(shl(x, 3), 3); shl(shr(x, 3), 3); shl(shl(x, 5), 5); shr(shr(x, 5), 5); shl(shl(x, -1), 1)
    shr(shr(x, -1), 1); shl(shl(x, y), z); shl(x, and(y, 7)); shl(x, and(y, 63)); shr(x, add(y, BITS))
    or(shl(x, y), shr(x, sub(BITS, y))); or(shl(x, 3), shr(x, -3)); and(shr(x, 4), 15); mul(x, shl(1, y))
    div(x, shl(1, y)); rem(x, shl(1, y)); div(x, or(y, 1)); div(x, max(y, 1)); rem(x, and(y, 3))
    and(and(x, 12), 10); or(and(x, 12), 3); xor(xor(x, y), y); and(x, not(x)); not(not(x)); add(not(x), 1)
    lt(and(x, 7), 8); lt(and(x, 7), 7); lt(rem(x, 8), 8); ge(rem(x, 8), 0); lt(rem(x, y), y); eq(rem(x, 2), 1)
    lt(div(x, 2), MAX); le(shr(x, 1), x); ge(or(x, y), x); lt(count_ones(x), BITS)
    mul(i64(x), i64(y)); mul(u64(x), u64(y)); mul(i32(x), i32(y)); mul(u32(x), u32(y)); i64(mul(x, y))
    mul(i64(i32(x)), i64(u32(y))); mul(u64(u16(x)), u64(i16(y))); mul(i64(x), 3000000000); mul(u64(x), -3)
    fma(i64(x), i64(y), i64(z)); shr(mul(i64(x), i64(y)), 32); u64(add(x, 1)); shl(u64(x), 4); u64(shl(x, 4))
    T(div(i64(x), i64(y))); T(shr(u64(x), 4)); lt(u64(x), u64(y)); lt(i8(x), i8(y)); eq(i64(x), 255)";

const ON_FLOATS: &str = "
    mul(x, recip(y)); recip(recip(x)); recip(sqrt(x)); div(1, sqrt(x)); sqrt(mul(x, x)); mul(sqrt(x), sqrt(x))
    div(x, 10); div(x, 0.125); add(mul(x, 2), z); add(mul(x, 1), z); fma(x, y, -0); fma(x, y, mul(x, z))
    floor(ceil(x)); neg(floor(neg(x))); i32(floor(x)); i32(ceil(x)); T(i32(x)); sub(x, floor(x))
    neg(mul(x, y)); neg(fma(x, y, z)); neg(abs(x)); max(x, neg(x)); mul(add(x, 0), -1)";

const ON_BOOLS: &str = "
    not(not(x)); and(x, not(x)); or(x, not(x)); not(and(x, y)); or(and(x, y), and(not(x), z)); xor(xor(x, y), y)
    eq(not(x), y); ne(x, not(y)); select(not(x), y, z); select(x, x, y); select(x, y, x); select(x, select(x, y, z), z)
    not(u8(x)); add(u8(x), u8(y)); bool(sub(i8(x), i8(y))); f16(not(x)); u32(xor(x, true))";

pub(super) fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    for &elem in Elem::ALL {
        let mut add = |name: &str, write: fn(&Draft<'_>, Elem)| {
            tests.push(
                Test::new(format!("algebra::{name}::{elem}"), move |k| write(k, elem))
                    .blocks(2, 256),
            );
        };
        add("random", random_trees);
        if elem.is_fp8() {
            continue;
        }
        add("rewrites", rewrites);
        if elem != Elem::Bool {
            add("branches", branches);
        }
        if elem.is_integer() {
            add("divisors", divisors);
            add("shift_counts", shift_counts);
        }
    }
    tests
}

fn unknowns(k: &Draft<'_>, elems: &[Elem]) -> Vec<Term> {
    k.columns(1, &samples::rows(elems, k.threads(), &mut Rng::with_seed(0)))
}

fn rewrites(k: &Draft<'_>, elem: Elem) {
    let tables: &[&str] = match elem {
        Elem::Bool => &[ON_BOOLS],
        _ if elem.is_float() => &[ON_NUMBERS, ON_FLOATS],
        _ => &[ON_NUMBERS, ON_INTEGERS],
    };
    let unknowns = unknowns(k, &[elem; 3]);
    let mut leaf = |word: &str, elem| match "xyz".find(word) {
        Some(position) => unknowns[position].clone(),
        None => k.known(literal(word, elem)),
    };
    for formula in
        tables.iter().flat_map(|table| table.split([';', '\n'])).filter(|it| !it.is_empty())
    {
        k.check(&k.formula(formula, elem, &mut leaf));
    }
}

fn random_trees(k: &Draft<'_>, elem: Elem) {
    let (unknowns, rng) = (unknowns(k, &[elem; 3]), &mut Rng::with_seed(elem.value().into()));
    k.first_threads(256, || {
        (0..48).for_each(|_| k.check_widened(&tree(k, elem, &unknowns, 3, rng)))
    });
}

/// A random expression of type `elem`, which may pass through other types on the way.
fn tree(k: &Draft<'_>, elem: Elem, unknowns: &[Term], depth: u32, rng: &mut Rng) -> Term {
    if depth == 0 || rng.u32(..8) == 0 {
        let leaf = match rng.usize(..5) {
            position @ 0..3 => unknowns[position].clone(),
            _ => k.known(rng.choice(samples::edges(elem)).expect("every type has edges")),
        };
        return if leaf.elem() == elem { leaf } else { k.convert(Op::Cast, &leaf, elem) };
    }
    let own = unknowns[0].elem();
    let fits = |op: &&Op| {
        let signature = op.signature();
        let gives_elem = match signature.result {
            Some(Role::Lanes) => signature.types.contains(elem),
            Some(Role::Flags) => elem == Elem::Bool && signature.types.contains(own),
            _ => **op == Op::Cast,
        };
        let is_exact = signature.effect == Effect::Pure && reference::composes(**op);
        gives_elem && is_exact && signature.operands.iter().all(|role| role.is_lanewise())
    };
    let op =
        *rng.choice(Op::ALL.iter().filter(fits).collect::<Vec<_>>()).expect("a cast always fits");
    if op == Op::Cast {
        let from = Elem::ALL[rng.usize(..Elem::ALL.len())];
        return k.convert(op, &tree(k, from, unknowns, depth - 1, rng), elem);
    }
    let operand_elem = if op.signature().result == Some(Role::Flags) { own } else { elem };
    let operand =
        |role: &Role| tree(k, role.fixed_elem().unwrap_or(operand_elem), unknowns, depth - 1, rng);
    k.compute(op, &op.signature().operands.iter().map(operand).collect::<Vec<_>>())
}

/// A branch over a body inverts its comparison, which must not turn `<` into `≥`.
fn branches(k: &Draft<'_>, elem: Elem) {
    let operands = unknowns(k, &[elem; 2]);
    for op in [Op::Eq, Op::Ne, Op::Lt, Op::Le, Op::Gt, Op::Ge] {
        let compared = k.compute(op, &operands);
        let (holds, path) = (compared.variable, k.create_local(Elem::U32));
        let mark = |bit: u32| k.assign(path, k.or(path, bit));
        k.if_then(holds, || mark(1));
        k.if_else(k.not(holds), || mark(2), || mark(4));
        k.for_range(0, 2, |_| {
            k.break_if(holds);
            mark(8);
        });
        let expected = |thread| if compared.value(thread, 0).bits() != 0 { 1 | 4 } else { 2 | 8 };
        k.expect(&format!("the path taken on {op}"), path, expected);
    }
}

/// Division by multiplication or through a float is off by one next to a multiple of the divisor.
fn divisors(k: &Draft<'_>, elem: Elem) {
    let (rng, top) = (&mut Rng::with_seed(1), number::highest(elem));
    let near_a_multiple = |divisor: i128, rng: &mut Rng| {
        let far = if rng.bool() {
            top - rng.i128(0..64)
        } else {
            number::integer(samples::any_bits(elem, rng))
        };
        (far - far.checked_rem(divisor).unwrap_or(0) + rng.i128(-1..=1)).to(elem)
    };
    let check_all = |operands: &[Term]| {
        for op in [Op::Div, Op::Rem, Op::RemFloor] {
            k.check(&k.compute(op, operands));
        }
    };
    let pairs = (0..k.threads()).map(|_| {
        let divisor = samples::random(elem, rng);
        vec![near_a_multiple(number::integer(divisor), rng), divisor]
    });
    check_all(&k.columns(1, &pairs.collect::<Vec<_>>()));
    k.first_threads(128, || {
        for divisor in [
            3,
            5,
            6,
            7,
            8,
            14,
            19,
            25,
            64,
            127,
            641,
            1000,
            -3,
            -8,
            -10,
            top / 3,
            top / 2 + 2,
            top - 1,
        ] {
            let (divisor, mut dividends) = (divisor.to(elem), samples::edges(elem));
            dividends.resize_with(128, || near_a_multiple(number::integer(divisor), rng));
            check_all(&[k.unknown(elem, &dividends), k.known(divisor)]);
        }
    });
}

fn shift_counts(k: &Draft<'_>, elem: Elem) {
    for count in Op::Shl.signature().types.iter() {
        let operands = unknowns(k, &[elem, count]);
        for op in [Op::Shl, Op::Shr] {
            k.check_widened(&k.compute(op, &operands));
            for constant in [-3, 67, 1 << 32 | 1_i64].map(|it| k.known(it.to(count))) {
                k.check_widened(&k.compute(op, &[operands[0].clone(), constant]));
            }
        }
    }
}
