//! Nested control flow, seeded at random, and the lanes that are active within and after it.

use super::Test;
use super::kit::program::Statement::{
    Assign, Break, Continue, Declare, For, If, Loop, Return, Trace,
};
use super::kit::program::{Condition, Expression, GIVEN, Statement, VARYING};
use fastrand::Rng;
use scopegen::ir::Op;
use std::ops::Range;

/// Full warps, or a partial last one.
const BLOCK_SIZES: [u32; 2] = [128, 83];

pub(super) fn tests() -> Vec<Test> {
    let mut tests = Vec::new();
    for seed in 0..48 {
        let name = format!("control::random::{seed}");
        tests.push(Test::new(name, move |k| k.program(&random(seed, false), 32)));
    }
    for seed in 0..32 {
        let pair = Test::per_warp_size(&format!("divergence::random::{seed}"), move |k, lanes| {
            k.program(&random(seed, true), lanes);
        });
        tests.extend(pair.map(|test| test.blocks(1, BLOCK_SIZES[seed as usize % 2])));
    }
    for (name, exit) in [("break", Break), ("continue", Continue), ("return", Return)] {
        for threads in BLOCK_SIZES {
            let (name, exit) = (format!("divergence::{name}::block{threads}"), exit.clone());
            let pair =
                Test::per_warp_size(&name, move |k, lanes| k.program(&leaving(&exit), lanes));
            tests.extend(pair.map(|test| test.blocks(1, threads)));
        }
    }
    for seed in 0..3 {
        let name = format!("control::many_jumps::random::{seed}");
        tests.push(Test::new(name, move |k| k.program(&crowded(random(seed, false)), 32)));
    }
    let voting = [leaving(&Break), leaving(&Continue), random(0, true)];
    for (name, program) in ["break", "continue", "random"].into_iter().zip(voting) {
        let (name, program) = (format!("divergence::many_jumps::{name}"), crowded(program));
        let pair = Test::per_warp_size(&name, move |k, lanes| k.program(&program, lanes));
        tests.extend(pair.map(|test| test.blocks(1, BLOCK_SIZES[1])));
    }
    for seed in 0..12 {
        let name = format!("control::lodgers::random::{seed}");
        tests.push(Test::new(name, move |k| k.program(&with_lodgers(random(seed, false)), 32)));
        let name = format!("divergence::lodgers::random::{seed}");
        let program = with_lodgers(random(seed, true));
        let pair = Test::per_warp_size(&name, move |k, lanes| k.program(&program, lanes));
        tests.extend(pair.map(|test| test.blocks(1, BLOCK_SIZES[1])));
    }
    for seed in 0..4 {
        tests.push(Test::new(format!("control::deep_nest::{seed}"), move |k| {
            k.program(&deep_nest(seed), 32)
        }));
    }
    tests
}

fn never(body: Vec<Statement>) -> Statement {
    If(Condition(Expression::Number(0), 0), body, vec![])
}

/// The same program, with every variable and counter assigned so deep down that lowering keeps it in
/// a phi of its own. None of those assignments runs.
fn with_lodgers(program: Vec<Statement>) -> Vec<Statement> {
    fn buried(variable: usize) -> Statement {
        (0..9).fold(Assign(variable, Expression::Number(0)), |inner, _| never(vec![inner]))
    }
    fn scope(body: Vec<Statement>, new: Range<usize>) -> Vec<Statement> {
        let (mut count, mut changed) = (new.end, new.map(buried).collect::<Vec<_>>());
        for statement in body {
            changed.push(match statement {
                If(condition, then, otherwise) => {
                    If(condition, scope(then, count..count), scope(otherwise, count..count))
                }
                For(trips, body) => For(trips, scope(body, count..count + 1)),
                Loop(trips, body) => Loop(trips, scope(body, count..count + 1)),
                other => other,
            });
            if let Some(Declare) = changed.last() {
                changed.push(buried(count));
                count += 1;
            }
        }
        changed
    }
    scope(program, GIVEN)
}

/// Many locals, which are assigned at every level of a nest of branches and loops, and traced after it.
fn deep_nest(seed: u64) -> Vec<Statement> {
    const LEVELS: u32 = 40;
    let (locals, mut rng) = (GIVEN.end..GIVEN.end + 48, Rng::with_seed(seed));
    let mut nest: Vec<_> = locals.clone().map(|it| mixed(it, it - 1)).collect();
    for level in 0..LEVELS {
        let bits = binary(Op::Shr, Expression::Variable(VARYING), Expression::Number(level % 30));
        let few = Condition(
            binary(Op::Or, bits.clone(), binary(Op::Shr, bits, Expression::Number(2))),
            1,
        );
        let [before, after, other] =
            [(); 3].map(|()| mixed(rng.usize(locals.clone()), rng.usize(..locals.end)));
        let trips = Expression::Number(if level % 10 == 0 { 2 } else { 1 });
        let leaving = |exit| {
            [nest.clone(), vec![If(few.clone(), vec![exit], vec![]), other.clone()]].concat()
        };
        let construct = match rng.u32(..4) {
            0 => For(trips, leaving(Break)),
            1 => Loop(trips, leaving(Continue)),
            2 => If(few, vec![other], nest),
            _ => If(few, vec![], nest),
        };
        nest = vec![before, construct, after];
    }
    let traces = locals.clone().map(|it| Trace(Expression::Variable(it)));
    locals.map(|_| Declare).chain(nest).chain(traces).collect()
}

fn mixed(target: usize, source: usize) -> Statement {
    let scaled = binary(Op::Mul, Expression::Variable(target), Expression::Number(5));
    let addend = binary(Op::Xor, Expression::Variable(source), Expression::Variable(VARYING));
    Assign(target, binary(Op::Add, scaled, addend))
}

/// The same program, with so many jumps in each loop that lowering cannot carry all of its variables
/// along them. None of the new ones is taken.
fn crowded(program: Vec<Statement>) -> Vec<Statement> {
    let fill = |body| [crowded(body), vec![never(vec![Break; 300])]].concat();
    let each = |statement| match statement {
        If(condition, then, otherwise) => If(condition, crowded(then), crowded(otherwise)),
        For(trips, body) => For(trips, fill(body)),
        Loop(trips, body) => Loop(trips, fill(body)),
        other => other,
    };
    program.into_iter().map(each).collect()
}

fn binary(op: Op, a: Expression, b: Expression) -> Expression {
    Expression::Binary(op, Box::new([a, b]))
}

/// Some lanes take `exit` from each place that it can stand in, and the rest must learn of it.
fn leaving(exit: &Statement) -> Vec<Statement> {
    let bits = |from| binary(Op::Shr, Expression::Variable(VARYING), Expression::Number(from));
    let on_this_trip = |from| binary(Op::Add, bits(from), Expression::Variable(GIVEN.end));
    let half = |from| Condition(bits(from), 2);
    let vote = || Trace(Expression::Ballot);
    let leave = |from| If(Condition(on_this_trip(from), 1), vec![vote(), exit.clone()], vec![]);
    let two = || Expression::Number(2);
    let arm = |from| vec![leave(from), vote()];
    let loops = [
        For(two(), vec![vote(), If(half(0), arm(2), vec![vote()]), vote()]),
        Loop(bits(4), vec![vote(), If(half(6), vec![vote()], arm(8)), vote()]),
        For(bits(10), vec![If(half(12), vec![If(half(14), arm(16), arm(18))], vec![]), vote()]),
        Loop(
            two(),
            vec![vote(), If(half(20), vec![For(bits(22), arm(24)), vote()], vec![]), vote()],
        ),
        If(half(26), vec![For(bits(28), arm(1)), vote()], vec![vote()]),
        For(two(), vec![vote(), leave(3)]),
    ];
    loops.into_iter().flat_map(|it| [it, vote()]).collect()
}

fn random(seed: u64, with_warps: bool) -> Vec<Statement> {
    let mut generator = Generator { rng: Rng::with_seed(seed), with_warps, budget: 70 };
    let root =
        Place { depth: 0, in_loop: false, variables: GIVEN.len(), assignable: GIVEN.collect() };
    let mut program = Vec::new();
    while generator.budget > 0 {
        program.push(generator.compound(&root));
        program.push(generator.trace(&root));
    }
    program
}

struct Generator {
    rng: Rng,
    with_warps: bool,
    /// Statements left to make.
    budget: i32,
}

/// What is in scope.
#[derive(Clone)]
struct Place {
    depth: u32,
    in_loop: bool,
    variables: usize,
    /// All but the counters, so that every loop ends.
    assignable: Vec<usize>,
}

impl Generator {
    fn body(&mut self, mut place: Place) -> Vec<Statement> {
        place.depth += 1;
        (0..self.rng.u32(1..5)).map(|_| self.statement(&mut place)).collect()
    }

    fn statement(&mut self, place: &mut Place) -> Statement {
        self.budget -= 1;
        let mut target = || place.assignable[self.rng.usize(..place.assignable.len())];
        let (a, b) = (target(), target());
        match self.rng.u32(..20) {
            0..6 if place.depth < 5 && self.budget > 0 => self.compound(place),
            6 => {
                place.assignable.push(place.variables);
                place.variables += 1;
                Statement::Declare
            }
            7 => Statement::Swap(a, b),
            // Overwriting the trace would hide what came before.
            8..12 if a > VARYING => Statement::Assign(a, self.expression(place, 2)),
            12..15 if place.in_loop => self.exit(place),
            _ => self.trace(place),
        }
    }

    fn compound(&mut self, place: &Place) -> Statement {
        if self.rng.bool() {
            let (condition, then) = (self.condition(place), self.body(place.clone()));
            return If(
                condition,
                then,
                if self.rng.bool() { self.body(place.clone()) } else { vec![] },
            );
        }
        let inside = Place { in_loop: true, variables: place.variables + 1, ..place.clone() };
        let kind = if self.rng.bool() { For } else { Loop };
        kind(self.expression(place, 1), self.body(inside))
    }

    /// Mostly under a condition, since nothing after it runs otherwise. Few threads return, so that
    /// most see the whole program.
    fn exit(&mut self, place: &Place) -> Statement {
        let exit = if self.rng.bool() { Break } else { Continue };
        match self.rng.u32(..8) {
            0 => exit,
            1 => {
                let bits = binary(
                    Op::Shr,
                    Expression::Variable(VARYING),
                    Expression::Number(self.rng.u32(..30)),
                );
                If(Condition(bits, 1), vec![Return], vec![])
            }
            2 => If(self.condition(place), vec![self.trace(place)], vec![exit]),
            _ => If(self.condition(place), vec![exit], vec![]),
        }
    }

    fn trace(&mut self, place: &Place) -> Statement {
        let votes = self.with_warps && self.rng.bool();
        Trace(if votes { Expression::Ballot } else { self.expression(place, 2) })
    }

    fn condition(&mut self, place: &Place) -> Condition {
        Condition(self.expression(place, 1), self.rng.u32(1..4))
    }

    fn expression(&mut self, place: &Place, depth: u32) -> Expression {
        const OPS: [Op; 6] = [Op::Add, Op::Sub, Op::Mul, Op::Xor, Op::Shr, Op::Max];
        match self.rng.u32(..16) {
            0..10 if depth > 0 => {
                let op = OPS[self.rng.usize(..OPS.len())];
                binary(op, self.expression(place, depth - 1), self.expression(place, depth - 1))
            }
            10 if self.with_warps && depth > 0 => {
                Expression::WarpSum(Box::new(self.expression(place, 0)))
            }
            11 if self.with_warps => Expression::Elect,
            12..15 => Expression::Number(self.rng.u32(1..8)),
            _ => Expression::Variable(self.rng.usize(..place.variables)),
        }
    }
}
