//! What warp groups do: products, in any order that their waits allow, and the reallocation of registers.

use crate::fuzz::generate::matrices::LAYOUTS;
use crate::fuzz::generate::parameters::Fill;
use crate::fuzz::generate::values::{FLAG, INDEX};
use crate::fuzz::generate::{Flow, Generator, emit};
use crate::suite::kit::factors::row_of;
use scopegen::ir::Item;

const GROUP_THREADS: u32 = 128;
/// A block that reallocates has three groups, whose threads start with so many registers.
pub(in crate::fuzz::generate) const REALLOCATING_THREADS: u32 = 3 * GROUP_THREADS;
const FIRST_REGISTERS: u32 = 168;
/// How deep branches and loops go among products.
const MOST_NESTING: u32 = 2;

/// A shared array of so many rows of 128 bytes.
struct Factor {
    name: String,
    row: Item,
    rows: u32,
}

struct Accumulator {
    name: String,
    item: Item,
    factors: [Factor; 2],
}

/// What may be in flight, on any path to a statement.
#[derive(Clone, Default)]
struct Flights {
    /// For each accumulator that may have a product, the commits that are sure to have followed it.
    commits: Vec<Option<u32>>,
    /// Whether a factor in registers may be, which must not last into a loop's next trip.
    holds_registers: bool,
}

impl Flights {
    fn join(&mut self, other: &Self) {
        for (own, other) in self.commits.iter_mut().zip(&other.commits) {
            *own = own.iter().chain(other).copied().min();
        }
        self.holds_registers |= other.holds_registers;
    }
}

/// Where a step among products is.
#[derive(Clone, Copy)]
struct Scene<'a> {
    accumulators: &'a [Accumulator],
    nesting: u32,
    is_in_loop: bool,
}

impl Generator<'_> {
    pub(super) fn group_products(&mut self) {
        let threads = self.theme.block_threads();
        let has_groups = self.has_whole_warps() && threads.is_multiple_of(GROUP_THREADS);
        // Further accumulators might not fit in the registers. Nor can ptxas always fit these beside a reallocation.
        if !has_groups || self.flow.trips > 2 || self.is_accumulating || self.theme.reallocates {
            return;
        }
        let count = self.rng.u32(1..=3);
        let (mut accumulators, flights) = (Vec::new(), &mut Flights::default());
        self.is_accumulating = true;
        for _ in 0..count {
            let Some(accumulator) = self.accumulator(256 / count) else { break };
            accumulators.push(accumulator);
            flights.commits.push(None);
            self.steps(
                Scene { accumulators: &accumulators, nesting: 0, is_in_loop: false },
                flights,
            );
        }
        self.is_accumulating = false;
        for (number, accumulator) in accumulators.iter().enumerate() {
            self.settle(number, flights);
            for _ in 0..2 {
                self.optional(|it| it.read_sums(accumulator));
            }
        }
        // A compiler that cannot tell that all have ended keeps their registers, and runs out of them.
        self.commit_products(flights);
        self.await_products(0, flights);
    }

    fn accumulator(&mut self, most_columns: u32) -> Option<Accumulator> {
        let widths = [8, 16, 24, 32, 48, 64, 128, 256];
        let columns = self.pick(&widths[..widths.partition_point(|it| *it <= most_columns)]);
        let (types, sizes) = (self.factor_types(false), [64, columns]);
        self.reserve(sizes.iter().map(|rows| rows * 128 + 1024).sum()).then(|| {
            let factors = [0, 1].map(|it| {
                let (name, row, rows) = (self.name("factor"), row_of(types[it]), sizes[it]);
                self.fill_shared("shared.aligned", &name, row, rows * 8, Fill::Small);
                Factor { name, row, rows }
            });
            self.prologue.push("async_fence".into());
            let (name, item) = (self.name("sums"), types[0].sums().x8());
            emit!(self, "let {name}: {} = accumulator {columns}", item.elem());
            Accumulator { name, item, factors }
        })
    }

    fn steps(&mut self, scene: Scene<'_>, flights: &mut Flights) {
        for _ in 0..self.rng.u32(2..=4) {
            self.optional(|it| it.step(scene, flights));
        }
    }

    fn step(&mut self, scene: Scene<'_>, flights: &mut Flights) {
        let number = self.rng.usize(..scene.accumulators.len());
        let (accumulator, may_nest) = (&scene.accumulators[number], scene.nesting < MOST_NESTING);
        match self.rng.u32(..16) {
            0 | 1 => self.commit_products(flights),
            2 => {
                let left = self.pick(&[0, 1, 1, 2, 9]);
                self.await_products(left, flights);
            }
            3 => {
                self.settle(number, flights);
                self.read_sums(accumulator);
            }
            4 | 5 => {
                self.settle(number, flights);
                self.write_sums(accumulator);
            }
            6 | 7 => self.meanwhile(),
            8 | 9 if may_nest => self.branch_among_products(scene, flights),
            10 | 11 if may_nest && !scene.is_in_loop => self.loop_among_products(scene, flights),
            _ => {
                for _ in 0..self.rng.u32(1..=2) {
                    flights.holds_registers |= self.start_product(accumulator);
                }
                flights.commits[number] = Some(0);
                if self.rng.bool() {
                    self.commit_products(flights);
                }
            }
        }
    }

    fn commit_products(&mut self, flights: &mut Flights) {
        self.line("commit_products");
        flights.commits.iter_mut().flatten().for_each(|commits| *commits += 1);
    }

    fn await_products(&mut self, left: u32, flights: &mut Flights) {
        emit!(self, "wait_products {left}");
        flights.commits.iter_mut().for_each(|it| _ = it.take_if(|commits| *commits > left));
        flights.holds_registers &= flights.commits.iter().any(Option::is_some);
    }

    /// Waits for no more than it takes to end the products of the accumulator with this number.
    fn settle(&mut self, number: usize, flights: &mut Flights) {
        if flights.commits[number] == Some(0) {
            self.commit_products(flights);
        }
        if let Some(commits) = flights.commits[number] {
            self.await_products(commits - 1, flights);
        }
    }

    /// The steps of a scope that runs up to `trips` times.
    fn nested_steps(&mut self, scene: Scene<'_>, trips: u32, flights: &mut Flights) {
        let flow = Flow { trips: self.flow.trips * trips, ..self.flow };
        let scene = Scene { nesting: scene.nesting + 1, ..scene };
        self.within(flow, |it| it.steps(scene, flights), |_| ());
    }

    fn branch_among_products(&mut self, scene: Scene<'_>, flights: &mut Flights) {
        let (condition, mut otherwise) = (self.condition(true), flights.clone());
        emit!(self, "if {condition} {{");
        self.nested_steps(scene, 1, flights);
        if self.rng.bool() {
            self.line("} else {");
            self.nested_steps(scene, 1, &mut otherwise);
        }
        self.line("}");
        flights.join(&otherwise);
    }

    /// Any accumulator's products may last from one trip to the next, and past the end.
    fn loop_among_products(&mut self, scene: Scene<'_>, flights: &mut Flights) {
        const TRIPS: u32 = 3;
        let trips = if self.rng.bool() { TRIPS.to_string() } else { self.below(TRIPS + 1, true) };
        let scene = Scene { is_in_loop: true, ..scene };
        flights.commits.fill(Some(0));
        let mut within = Flights { holds_registers: false, ..flights.clone() };
        emit!(self, "for i in 0..{trips} {{");
        self.nested_steps(scene, TRIPS, &mut within);
        // A `break` may go by the end of the trip, where the checker cannot tell it from a `continue`.
        if self.rng.bool() && !within.holds_registers {
            let (jump, condition) = (self.pick(&["break", "continue"]), self.condition(true));
            self.only_if(&condition, &[jump.into()]);
            self.nested_steps(scene, TRIPS, &mut within);
        }
        if within.holds_registers {
            self.commit_products(&mut within);
            self.await_products(0, &mut within);
        }
        self.line("}");
    }

    fn any_column(&mut self, accumulator: &Accumulator) -> u32 {
        16 * self.rng.u32(..accumulator.factors[1].rows.div_ceil(16))
    }

    fn read_sums(&mut self, accumulator: &Accumulator) {
        let (Accumulator { name, item, .. }, column) = (accumulator, self.any_column(accumulator));
        self.define(*item, false, &format!("read_accumulator {name}, {column}"));
    }

    /// Replaces some, or adds to those that are there or beside them.
    fn write_sums(&mut self, accumulator: &Accumulator) {
        let (Accumulator { name, item, .. }, column) = (accumulator, self.any_column(accumulator));
        let mut sums = self.small_whole(*item, false);
        if self.rng.bool() {
            let from = if self.one_in(3) { self.any_column(accumulator) } else { column };
            let old = self.temporary(*item, &format!("read_accumulator {name}, {from}"));
            sums = self.temporary(*item, &format!("add {old}, {sums}"));
        }
        emit!(self, "write_accumulator {name}, {column}, {sums}");
    }

    /// Says whether its first factor is in registers.
    fn start_product(&mut self, accumulator: &Accumulator) -> bool {
        let (Accumulator { name, factors: [first, second], .. }, is_in_registers) =
            (accumulator, self.one_in(3));
        let a = if is_in_registers {
            self.small_tiles(first.row.elem())
        } else {
            self.shared_factor(first)
        };
        let b = self.shared_factor(second);
        let keeps = match self.rng.u32(..8) {
            0 => "false".into(),
            1..4 => self.condition(true),
            _ => "true".into(),
        };
        emit!(self, "group_mma {name}, {a}, {b}, {keeps}");
        is_in_registers
    }

    /// The first group gives registers to the other two, and each then goes its own way.
    pub(in crate::fuzz::generate) fn reallocate(&mut self) {
        if self.theme.block_threads() != REALLOCATING_THREADS {
            return;
        }
        let kept = self.pick(&[40, 56, 88, 120]);
        let is_poor = self.temporary(FLAG, &format!("lt @thread_pos, {GROUP_THREADS}"));
        let flow = Flow { is_uniform: false, ..self.flow };
        emit!(self, "if {is_poor} {{");
        emit!(self, "shrink_registers {kept}");
        self.optional(|it| it.scope(flow, 8));
        self.line("} else {");
        emit!(self, "grow_registers {}", FIRST_REGISTERS + (FIRST_REGISTERS - kept) / 2);
        self.optional(|it| it.scope(flow, 8));
        self.line("}");
    }

    /// Any part of the array, in any layout that fits.
    fn shared_factor(&mut self, Factor { name, row, rows }: &Factor) -> String {
        let swizzle = self.pick(&[32, 64, 128, 128]);
        let is_transposed =
            self.layout_of(*row) == LAYOUTS[1] && (2 * rows).is_multiple_of(swizzle);
        let (steps, items) = if is_transposed { (4, swizzle) } else { (swizzle / 32, 2) };
        let step = self.below(steps, true);
        let start = self.temporary(INDEX, &format!("mul {step}, {items}"));
        let rest = self.temporary(*row, &format!("slice {name}, {start}, {}", rows * 8));
        let described = match (is_transposed, swizzle) {
            (true, _) => format!("group_factor.col_major {rest}, {swizzle}, {}", 64 * swizzle),
            (false, 128) => return rest,
            (false, _) => format!("group_factor.row_major {rest}, {swizzle}, 0"),
        };
        self.temporary(row.elem().into(), &described)
    }
}
