//! Checks on the suite as a whole: above all, that it leaves nothing in the operation table out.

use super::{indices, ordering, tests};
use scopegen::ir::{
    Body, Builtin, CacheHint, Effect, Elem, Item, Modifier, Op, Operation, Role, Variable,
    VariableKind,
};
use scopegen::memory::Access;
use scopegen_runtime::heap::{Compiler, OwnedKernel};
use std::collections::{BTreeSet, HashSet};
use std::fmt::Debug;
use std::hash::Hash;
use std::sync::LazyLock;

const INDEX_TYPES: [Elem; 2] = [Elem::U32, Elem::U64];

/// Those that run on every device with warps of 32.
static KERNELS: LazyLock<Vec<OwnedKernel>> = LazyLock::new(|| {
    let everywhere =
        tests().into_iter().filter(|test| test.undefined.is_none() && test.warp_size != Some(64));
    let cases =
        everywhere.flat_map(|test| test.cases().unwrap_or_else(|it| panic!("{}: {it}", test.name)));
    cases.map(|case| case.kernel).collect()
});

/// Asserts that `facts` finds each of `wanted` in some operation.
fn assert_covers<T: Eq + Hash + Debug, Facts: IntoIterator<Item = T>>(
    wanted: impl IntoIterator<Item = T>,
    facts: impl Fn(&Body<'_>, &Operation) -> Facts,
) {
    let mut seen = HashSet::new();
    for kernel in KERNELS.iter().map(OwnedKernel::kernel) {
        seen.extend(
            kernel.body().operations().flat_map(|operation| facts(kernel.body(), &operation)),
        );
    }
    let missing: Vec<_> = wanted.into_iter().filter(|it| !seen.contains(it)).collect();
    assert!(missing.is_empty(), "no test has {missing:?}");
}

fn roles(op: Op) -> impl Iterator<Item = Role> {
    op.signature().operands.iter().copied().chain(op.signature().result)
}

/// The type that an operation works on, if it works on one.
fn item(body: &Body<'_>, operation: &Operation) -> Option<Item> {
    let operands = operation.operands().zip(operation.op().signature().operands.iter().copied());
    let result = operation.result().zip(operation.op().signature().result);
    body.item(operands.chain(result).find(|(_, role)| role.is_typed())?.0)
}

fn typed_operations() -> impl Iterator<Item = (Op, Elem)> {
    let typed = Op::ALL.iter().copied().filter(|op| roles(*op).any(Role::is_typed));
    typed.flat_map(|op| op.signature().types.iter().map(move |elem| (op, elem)))
}

#[test]
fn every_operation_is_tested() {
    assert_covers(Op::ALL.iter().copied(), |_, operation| [operation.op()]);
}

#[test]
fn every_operation_is_tested_on_every_type() {
    // The verifier narrows this row: factors are never i32.
    let exists = |it: &_| !matches!(it, (Op::MatrixMulAdd, Elem::I32));
    assert_covers(typed_operations().filter(exists), |body, operation| {
        Some((operation.op(), item(body, operation)?.elem()))
    });
}

fn is_pure_and_componentwise(op: Op) -> bool {
    op.signature().effect == Effect::Pure && roles(op).all(Role::is_lanewise)
}

#[test]
fn componentwise_operations_and_accesses_are_tested_at_every_width() {
    let wide = typed_operations().filter(|(op, _)| {
        is_pure_and_componentwise(*op)
            || matches!(
                op,
                Op::Sum
                    | Op::Dot
                    | Op::Extract
                    | Op::Insert
                    | Op::Load
                    | Op::Store
                    | Op::Shared
                    | Op::LocalArray
            )
    });
    let wanted = wide.flat_map(|(op, elem)| elem.items().map(move |item| (op, item)));
    assert_covers(wanted, |body, operation| Some((operation.op(), item(body, operation)?)));
}

#[test]
fn componentwise_operations_are_tested_on_every_mix_of_constants() {
    let mixes = |(op, elem): (Op, Elem)| {
        (0..1 << op.signature().operands.len()).map(move |mix| (op, elem, mix))
    };
    let wanted =
        typed_operations().filter(|(op, _)| is_pure_and_componentwise(*op)).flat_map(mixes);
    assert_covers(wanted, |body, operation| {
        let is_constant = |it| matches!(body.kind(it), Some(VariableKind::Constant(_)));
        let mix = operation.operands().fold(0, |mix, it| mix << 1 | u32::from(is_constant(it)));
        Some((operation.op(), item(body, operation)?.elem(), mix))
    });
}

#[test]
fn every_cast_is_tested() {
    let pairs = Elem::ALL.iter().flat_map(|from| Elem::ALL.iter().map(|to| (*from, *to)));
    assert_covers(pairs, |body, operation| {
        let result = operation.result().filter(|_| operation.op() == Op::Cast)?;
        Some((item(body, operation)?.elem(), body.item(result)?.elem()))
    });
}

#[test]
fn every_ordering_is_tested_in_global_and_shared_memory() {
    let wanted = Op::ALL.iter().flat_map(|op| match op.signature().modifier {
        Modifier::Access(access) => {
            let spaces: &[bool] = if access == Access::Fence { &[false] } else { &[false, true] };
            let in_spaces = |it| spaces.iter().map(move |is_shared| (*op, it, *is_shared));
            ordering::legal(access).into_iter().flat_map(in_spaces).collect()
        }
        _ => Vec::new(),
    });
    assert_covers(wanted, |body, operation| {
        let array = operation.operands().next().and_then(|it| body.kind(it));
        [(operation.op(), operation.ordering(), matches!(array, Some(VariableKind::Shared { .. })))]
    });
}

#[test]
fn every_index_is_tested_in_every_integer_type_and_in_kernels_of_both_index_types() {
    let indices = |op: Op| {
        let roles = op.signature().operands.iter().enumerate();
        roles.filter(|(_, role)| **role == Role::Index).map(move |(position, _)| (op, position))
    };
    let types = || indices::integers().flat_map(|elem| INDEX_TYPES.map(|kernel| (elem, kernel)));
    let places = Op::ALL.iter().copied().flat_map(indices);
    assert_covers(
        places.flat_map(|place| types().map(move |it| (place, it))),
        |body, operation| {
            let typed = |place @ (_, position)| {
                let elem = body.item(operation.operands().nth(position)?)?.elem();
                Some((place, (elem, body.index_type())))
            };
            indices(operation.op()).filter_map(typed).collect::<Vec<_>>()
        },
    );
}

#[test]
fn a_view_of_every_type_is_tested() {
    assert_covers(Elem::ALL.iter().flat_map(|it| it.items()), |body, operation| {
        body.item(operation.result().filter(|_| operation.op() == Op::View)?)
    });
}

#[test]
fn every_cache_hint_is_tested() {
    let wanted = CacheHint::ALL.iter().flat_map(|hint| [(Op::Load, *hint), (Op::Store, *hint)]);
    assert_covers(wanted, |_, operation| [(operation.op(), operation.cache_hint())]);
}

#[test]
fn every_builtin_is_tested_in_both_index_types() {
    let wanted =
        Builtin::ALL.iter().flat_map(|it| INDEX_TYPES.map(|elem| (Variable::from(*it), elem)));
    assert_covers(wanted, |body, operation| {
        operation.operands().map(|it| (it, body.index_type())).collect::<Vec<_>>()
    });
}

#[test]
fn tests_declare_the_extensions_they_use() {
    for test in tests() {
        let cases = test.cases().unwrap();
        let used: BTreeSet<_> =
            cases.iter().flat_map(|it| it.kernel.kernel().extensions()).collect();
        assert_eq!(used, test.extensions.into_iter().collect(), "{}", test.name);
    }
}

#[test]
fn names_are_unique() {
    let mut names = HashSet::new();
    for test in tests() {
        assert!(names.insert(test.name.clone()), "two tests are called {}", test.name);
    }
    for kernel in KERNELS.iter().map(OwnedKernel::kernel) {
        assert!(names.insert(kernel.name().into()), "two kernels are called {}", kernel.name());
    }
}

#[test]
fn a_kernel_that_does_nothing_fails_every_test_but_its_own() {
    let passes_idle = |test: &super::Test| {
        test.cases().unwrap().iter().any(|case| case.check(&case.launch()).is_ok())
    };
    let idle = tests().into_iter().filter(|test| test.undefined.is_none() && passes_idle(test));
    assert_eq!(idle.map(|test| test.name).collect::<Vec<_>>(), ["control::nothing_to_do"]);
}

#[test]
fn kernels_compile_to_the_same_bytes_whatever_came_before() {
    let target = "sm_90a".parse().unwrap();
    let mut used = Compiler::default();
    for kernel in KERNELS.iter().map(OwnedKernel::kernel) {
        let fresh = Compiler::default().compile(&kernel, target);
        assert!(fresh.is_ok(), "{}: {fresh:?}", kernel.name());
        assert!(used.compile(&kernel, target) == fresh, "{} differs", kernel.name());
    }
}
