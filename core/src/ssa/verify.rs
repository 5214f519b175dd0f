//! Checks that a function is well formed, so that a pass that breaks it is caught at once.
//!
//! Of each live node it checks that:
//!
//! - its arguments and its value are what its [`Row`](super::Row) says;
//! - each argument is live, comes before it, and is defined in a region that is still open;
//! - it says that it is in the region that is open, and regions close in order;
//! - a jump leaves a construct that it is in, and only a loop is continued;
//! - parts follow their whole, and a write is in the chain of its phi's writes.

use super::{Class, Function, Node, Opcode, Takes, Type, Value};
use core::fmt;

const NONE: Value = Value::NONE;

/// A rule that a node breaks.
#[derive(Clone, Copy, Debug)]
pub struct Flaw {
    /// The node.
    pub value: Value,
    /// What is wrong with it.
    pub problem: &'static str,
}

impl fmt::Display for Flaw {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "{:?} {}", self.value, self.problem)
    }
}

/// Checks the live nodes.
///
/// # Errors
///
/// The first flaw.
pub fn verify(function: &Function<'_>) -> Result<(), Flaw> {
    let mut region = NONE;
    for (value, node) in function.iter().skip(1).filter(|(_, node)| node.is_live()) {
        check(function, value, node, &mut region).map_err(|problem| Flaw { value, problem })?;
    }
    if region == NONE { Ok(()) } else { Err(Flaw { value: region, problem: "is never closed" }) }
}

fn require(holds: bool, problem: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(problem) }
}

fn check(
    function: &Function<'_>,
    value: Value,
    node: &Node,
    region: &mut Value,
) -> Result<(), &'static str> {
    let (row, [a, _, c]) = (node.opcode().row(), node.arguments);
    let exists = |it: &Value| (it.index() as usize) < function.nodes.len();
    require(node.arguments.iter().all(exists), "has an argument that does not exist")?;
    if let Opcode::Else | Opcode::End = node.opcode() {
        require(
            *region != NONE && construct_of(function, *region) == a,
            "closes what is not open",
        )?;
        *region = function[a].region;
    }
    let expected_region = if row.class == Class::Leaf { NONE } else { *region };
    require(node.region == expected_region, "is not in the region that it says")?;
    require(has_type(node.ty(), row.result, function, node), "has a value of the wrong type")?;
    for (argument, takes) in node.arguments.into_iter().zip(row.operands) {
        require(suits(function, argument, takes, node), "has an argument of the wrong kind")?;
        if argument != NONE && takes != Takes::Link {
            require(
                argument < value && function[argument].is_live(),
                "uses what is dead or comes later",
            )?;
            let defined_in =
                if takes == Takes::Region { argument } else { function[argument].region };
            let is_open = |it: Value| {
                it == defined_in || takes == Takes::Region && construct_of(function, it) == argument
            };
            require(
                regions_around(function, *region).any(is_open),
                "uses what is in a closed region",
            )?;
        }
    }
    match node.opcode() {
        Opcode::Block | Opcode::If | Opcode::Else | Opcode::Loop => *region = value,
        Opcode::Continue => {
            require(function[a].opcode() == Opcode::Loop, "continues what is no loop")?
        }
        Opcode::Part => {
            let before = &function.nodes[value.index() as usize - 1];
            let follows =
                value == a.offset(1) || before.opcode() == Opcode::Part && before.arguments[0] == a;
            require(follows, "does not follow its whole")?;
        }
        Opcode::Write => {
            let is_chained = c < value && function[a].arguments[0] >= value;
            require(
                is_chained && (c == NONE || function[c].arguments[0] == a),
                "is not among its phi's writes",
            )?;
        }
        _ => {}
    }
    Ok(())
}

/// `region`, and each around it out to the entry.
fn regions_around(function: &Function<'_>, region: Value) -> impl Iterator<Item = Value> {
    core::iter::successors(Some(region), |it| (*it != NONE).then(|| function[*it].region))
}

/// The `If` of an `Else`, or else the region itself.
fn construct_of(function: &Function<'_>, region: Value) -> Value {
    if function[region].opcode() == Opcode::Else { function[region].arguments[0] } else { region }
}

fn suits(function: &Function<'_>, argument: Value, takes: Takes, user: &Node) -> bool {
    let (opcode, ty) = (function[argument].opcode(), function[argument].ty());
    match takes {
        Takes::Nothing => argument == NONE,
        Takes::Guard | Takes::MaybeWord | Takes::MaybeAny | Takes::MaybeList | Takes::Link
            if argument == NONE =>
        {
            true
        }
        Takes::List | Takes::MaybeList => opcode == Opcode::List,
        Takes::Phi => opcode == Opcode::Phi,
        Takes::Link => opcode == Opcode::Write,
        Takes::Region => matches!(opcode, Opcode::Block | Opcode::If | Opcode::Loop),
        Takes::Node => argument != NONE && ty == Type::None,
        _ => opcode != Opcode::Phi && ty != Type::None && has_type(ty, takes, function, user),
    }
}

fn has_type(ty: Type, takes: Takes, function: &Function<'_>, node: &Node) -> bool {
    match takes {
        Takes::Same => ty == node.ty(),
        Takes::First => ty == function[node.arguments[0]].ty(),
        Takes::Flag | Takes::Guard => ty == Type::Bool,
        Takes::Word | Takes::MaybeWord => ty == Type::I32,
        Takes::Wide => ty == Type::I64,
        Takes::Int => matches!(ty, Type::I32 | Type::I64),
        Takes::Bits => matches!(ty, Type::Bool | Type::I32 | Type::I64),
        Takes::Float => matches!(ty, Type::F16 | Type::BF16 | Type::F32 | Type::F64),
        Takes::Any | Takes::MaybeAny => ty != Type::None,
        Takes::AnyOrParts => true,
        Takes::Nothing
        | Takes::List
        | Takes::MaybeList
        | Takes::Phi
        | Takes::Region
        | Takes::Node
        | Takes::Link => ty == Type::None,
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::arena::Arena;
    use crate::lower::Extensions;
    use crate::ssa::{Emitter, remove_dead_code};

    /// The nodes of `if a < 1 { require a + a < a }; require a < 1` that the tests spoil.
    struct Parts {
        test: Value,
        branch: Value,
        sum: Value,
        inner_test: Value,
        end: Value,
        last: Value,
    }

    fn problem(spoil: impl FnOnce(&mut [Node], &Parts)) -> Option<&'static str> {
        let mut workspace = [0; 2048];
        let mut e = Emitter::new(&mut Arena::new(&mut workspace), 16).unwrap();
        let a = e.leaf(Opcode::Argument, Type::I32, [0; 2]);
        let test = e.with_constant(Opcode::LtU, a, 1);
        let branch = e.open(Opcode::If, test);
        let sum = e.add(a, a);
        let inner_test = e.lt_u(sum, a);
        e.push(Opcode::Require, Type::None, [inner_test, NONE, NONE], [0; 2]);
        let end = e.next_value();
        e.close(branch);
        let last = e.push(Opcode::Require, Type::None, [test, NONE, NONE], [0; 2]);
        let (nodes, spare) = e.finish().unwrap();
        let extensions = Extensions::NONE;
        let mut function = Function {
            nodes,
            block_size: [1; 3],
            shared_bytes: 0,
            is_sized_at_launch: false,
            private_bytes: 0,
            extensions,
            spare,
        };
        remove_dead_code(&mut function);
        spoil(function.nodes, &Parts { test, branch, sum, inner_test, end, last });
        verify(&function).err().map(|flaw| flaw.problem)
    }

    fn at(nodes: &mut [Node], value: Value) -> &mut Node {
        &mut nodes[value.index() as usize]
    }

    #[test]
    fn each_rule_can_object() {
        type Spoil = fn(&mut [Node], &Parts);
        let flaws: [(Spoil, &str); 7] = [
            (|nodes, it| at(nodes, it.sum).arguments[1] = Value(99), "does not exist"),
            (|nodes, it| at(nodes, it.sum).arguments[1] = it.test, "of the wrong kind"),
            (|nodes, it| at(nodes, it.sum).arguments[1] = it.sum, "comes later"),
            (|nodes, it| at(nodes, it.sum).live = 0, "is dead"),
            (|nodes, it| at(nodes, it.last).arguments[0] = it.inner_test, "in a closed region"),
            (|nodes, it| at(nodes, it.last).region = it.branch, "not in the region"),
            (|nodes, it| at(nodes, it.end).arguments[0] = it.last, "closes what is not open"),
        ];
        assert_eq!(problem(|_, _| ()), None);
        for (spoil, expected) in flaws {
            let found = problem(spoil);
            assert!(found.is_some_and(|it| it.contains(expected)), "{found:?}, not {expected}");
        }
    }
}
