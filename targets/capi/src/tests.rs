//! What C cannot check. The rest is in `tests/`.

use crate::*;
use core::ptr::{null, null_mut};
use scopegen::ir::{
    Bounds, Builtin, CacheHint, Elem, MatrixLayout, MatrixRole, Op, ReadingStrategy,
};
use scopegen::{Consistency, MemoryScope, Target};
use std::ffi::CString;
use std::vec::Vec;

#[test]
fn the_version_is_the_packages() {
    let parts = env!("CARGO_PKG_VERSION").split(['.', '-']).take(3);
    let version = parts.fold(0, |version, part| version * 1000 + part.parse::<u32>().unwrap());
    assert_eq!(scopegen_version(), version);
}

/// Names are the ABI's numbers. The file may gain some, but never lose one.
#[test]
fn snapshot_of_the_names() {
    macro_rules! names {
        ($($kind:ty),*) => { [$(<$kind>::ALL.iter().map(|it| it.name()).collect::<Vec<_>>().join("\n")),*] };
    }
    let known = names!(
        Op,
        Elem,
        Builtin,
        Target,
        Consistency,
        MemoryScope,
        Bounds,
        ReadingStrategy,
        MatrixRole,
        MatrixLayout,
        CacheHint
    );
    snapbox::assert_data_eq!(known.join("\n\n") + "\n", snapbox::file!["../tests/names.txt"].raw());
}

/// Types are the verifier's business, so one variable does for every operand.
#[test]
fn every_operation_can_be_recorded() {
    let mut storage = [0_u8; 4096];
    for op in Op::ALL {
        let role = if *op == Op::Matrix { ".a" } else { "" };
        let spelling = CString::new(std::format!("{op}{role}")).unwrap();
        let (signature, size) = (op.signature(), storage.len());
        let item = signature.result.map_or(null(), |_| c"u32".as_ptr());
        // SAFETY: each pointer is to what its size says.
        unsafe {
            let k = scopegen_begin(c"k".as_ptr(), storage.as_mut_ptr().cast(), size, null_mut());
            let operands = [scopegen_constant(k, c"u32".as_ptr(), 1.0); 5];
            scopegen_emit(k, c"if".as_ptr(), null(), operands.as_ptr(), 1);
            scopegen_emit(k, spelling.as_ptr(), item, operands.as_ptr(), signature.operands.len());
            assert_ne!(scopegen_builtin(k, c"rank".as_ptr()), 0, "`{op}` made building fail");
        }
    }
}
