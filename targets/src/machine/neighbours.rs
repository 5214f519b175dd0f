//! Finds accesses to neighbouring items that one instruction can make.

use scopegen_core::ssa::{Access, Class, Function, Node, Opcode, Space, Value, Width};

/// How many nodes on a neighbour is looked for.
const LOOKAHEAD: usize = 32;
const MOST_BYTES: u32 = 16;
/// The longest run, of 16-bit items, and so the farthest neighbour on either side.
const MOST: usize = 8;
/// How many operations back an address's alignment is worked out from.
const DEEPEST: u32 = 6;

/// In the order of their addresses.
pub(crate) type Run = heapless::Vec<Value, MOST>;

/// The longest run of the unguarded load or store `value` and those like it that soon follow, if each
/// `is_free`. Loads may all be made at the first, and stores at the last. A run in shared memory is aligned to
/// its size. The items are words, or for stores 16 bits too.
pub(crate) fn run(
    function: &Function<'_>,
    value: Value,
    is_free: impl Fn(Value) -> bool,
) -> Option<Run> {
    let node = &function[value];
    let access = Access::from_bits(node.immediates[0]);
    let size = item_size(function, node, access).filter(|_| node.arguments[1] == Value::NONE)?;
    let is_shared = access.space == Space::Shared;
    let zeros = if is_shared { alignment(function, node.arguments[0], DEEPEST) } else { u32::BITS };
    if zeros <= size.ilog2() {
        return None;
    }
    let (items, own) = (around(function, value, size, is_free), MOST - 1);
    if items[own - 1] == Value::NONE && items[own + 1] == Value::NONE {
        return None;
    }
    let is_whole = |run: &&[Value]| {
        let bytes = size * run.len() as u32;
        !run.contains(&Value::NONE)
            && (!is_shared
                || zeros >= bytes.ilog2() && function[run[0]].immediates[1].is_multiple_of(bytes))
    };
    let lengths = [MOST, 4, 2].into_iter().filter(|length| *length as u32 * size <= MOST_BYTES);
    let mut runs =
        lengths.flat_map(|length| (own + 1 - length..=own).map(move |first| first..first + length));
    Run::from_slice(runs.find_map(|run| Some(&items[run]).filter(is_whole))?).ok()
}

/// The run that [`run`] once gave, from its latest access and a test for the others.
#[cfg(feature = "cubin")]
pub(crate) fn ending_at(
    function: &Function<'_>,
    last: Value,
    is_member: impl Fn(Value) -> bool,
) -> Run {
    let before = (0..=last.index()).rev().take(LOOKAHEAD).map(|it| Value::NONE.offset(it));
    let mut run: Run = before.filter(|it| is_member(*it)).take(MOST).collect();
    run.sort_unstable_by_key(|it| function[*it].immediates[1]);
    run
}

fn item_size(function: &Function<'_>, node: &Node, access: Access) -> Option<u32> {
    let [only, more, _] = function[node.arguments[2]].arguments;
    let ty = if node.is(Opcode::Store) { function[only].ty() } else { node.ty() };
    match access.width {
        _ if ty.bits() != 32 || node.is(Opcode::Store) && more != Value::NONE => None,
        Width::Full => Some(4),
        Width::U16 | Width::S16 => node.is(Opcode::Store).then_some(2),
        Width::U8 | Width::S8 => None,
    }
}

/// The accesses to the items around that of `value`, which is in the middle.
fn around(
    function: &Function<'_>,
    value: Value,
    size: u32,
    is_free: impl Fn(Value) -> bool,
) -> [Value; 2 * MOST - 1] {
    let (mut items, node) = ([Value::NONE; _], &function[value]);
    let access = Access::from_bits(node.immediates[0]);
    let form =
        |it: &Node| (it.opcode(), it.arguments[0], it.arguments[1], it.immediates[0], it.region);
    for (distance, other) in (0..).zip(&function.nodes[value.index() as usize..]).take(LOOKAHEAD) {
        let later = value.offset(distance);
        if form(other) == form(node)
            && other.is_live()
            && item_size(function, other, access) == Some(size)
        {
            let bytes = other.immediates[1]
                .wrapping_sub(node.immediates[1])
                .wrapping_add((MOST as u32 - 1) * size);
            match items.get_mut((bytes / size) as usize).filter(|_| bytes.is_multiple_of(size)) {
                Some(item) if *item == Value::NONE && is_free(later) => *item = later,
                // A store that is put off must not land on top of a later one.
                Some(_) if node.is(Opcode::Store) => break,
                _ => {}
            }
        } else if !access.is_always_valid && other.is_live() && stands_between(other, node) {
            break;
        }
    }
    items
}

/// Whether the plain access `moved` may not happen after `node`, or may find or leave something else.
fn stands_between(node: &Node, moved: &Node) -> bool {
    let access = Access::from_bits(moved.immediates[0]);
    let may_overlap = || Access::from_bits(node.immediates[0]).space == access.space;
    match node.class() {
        Class::Write => !access.read_only && may_overlap(),
        Class::Read => moved.is(Opcode::Store) && (!node.is(Opcode::Load) || may_overlap()),
        class => class == Class::Region || class > Class::Write,
    }
}

/// How many low bits of the word `value` are known to be zero.
fn alignment(function: &Function<'_>, value: Value, depth: u32) -> u32 {
    let node = &function[value];
    let [a, b, c] = node.arguments;
    let of = |operand| depth.checked_sub(1).map_or(0, |depth| alignment(function, operand, depth));
    match node.opcode() {
        Opcode::Const | Opcode::SharedAddress => node.immediates[0].trailing_zeros(),
        Opcode::Add | Opcode::Sub => of(a).min(of(b)),
        Opcode::Mul => of(a) + of(b),
        Opcode::MulAdd => (of(a) + of(b)).min(of(c)),
        Opcode::Shl => of(a) + function[b].constant().map_or(0, |count| count as u32),
        // A counter, whose phi is written with a start and then only with itself and a step.
        Opcode::Read => {
            let last = &function[function[a].arguments[0]];
            let (sum, first) = (&function[last.arguments[1]], &function[last.arguments[2]]);
            let steps = sum.is(Opcode::Add) && sum.arguments[..2].contains(&value);
            if !(steps && first.is(Opcode::Write) && first.arguments[2] == Value::NONE) {
                return 0;
            }
            of(first.arguments[1]).min(of(sum.arguments[usize::from(sum.arguments[0] == value)]))
        }
        _ => 0,
    }
}
