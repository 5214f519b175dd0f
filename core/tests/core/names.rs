//! The names and numbers that stored kernels and programs rely on, and each operation's signature.

use scopegen_core::ir::*;
use scopegen_core::memory::Access;
use scopegen_core::pipeline::Unit;
use snapbox::{assert_data_eq, file};

macro_rules! rows {
    ($($type:ident),*) => {
        [$(Vec::from_iter($type::ALL.iter().map(|it| {
            format!("{} {} {it}", stringify!($type), it.value())
        }))),*].concat()
    };
}

fn rows() -> Vec<String> {
    let mut rows = rows!(Access, Bounds, Builtin, Convention, Elem, Extension);
    rows.extend(rows!(MatrixLayout, MatrixRole, ParameterKind, ReadingStrategy, Unit, CacheHint));
    rows.extend(Op::ALL.iter().map(|op| {
        let Signature { operands, result, types, .. } = op.signature();
        let result = result.map(|role| format!(" -> {role:?}")).unwrap_or_default();
        let types = Vec::from_iter(types.iter().map(Elem::name)).join(" ");
        format!("Op {} {op} {operands:?}{result} on {types}", op.value())
    }));
    rows
}

/// Names may be added at the end of a list, and types to an operation. Stored kernels need the rest.
#[test]
fn snapshot_of_the_numbers_and_signatures() {
    assert_data_eq!(rows().join("\n") + "\n", file!["../samples/names.txt"].raw());
}
