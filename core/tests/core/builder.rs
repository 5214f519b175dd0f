//! How building fails.

use crate::support::build;
use scopegen_core::ir::{Builtin, Elem, Kernel, KernelBuilder, Op, Operation, Scope};
use scopegen_core::{Buffer, Error, ErrorKind, Limit};

#[test]
fn an_operation_takes_32_bytes() {
    assert_eq!(size_of::<Operation>(), 32);
}

#[test]
fn the_first_error_is_kept() {
    let error = build(|s| {
        let byte = s.create_local(Elem::U8);
        s.set_tag(Some(7));
        let failed = s.add(byte, 256);
        s.set_tag(Some(8));
        s.apply(Op::End, &[failed.into()]);
        s.input("not a name", Elem::F32);
        assert_eq!(s.operations().count(), 1);
    });
    let expected = "`add` (operation 1, tag 7): a literal is not a value of u8";
    assert_eq!(error.unwrap_err().to_string(), expected);
}

fn sample(storage: &mut [u8]) -> Result<Kernel<'_>, Error> {
    let mut s = KernelBuilder::new("a_name_that_takes_several_rows", storage);
    let (y, gain) = (s.output_tensor("y", Elem::F32, 1), s.scalar("gain", Elem::F32));
    let (x, tile) =
        (s.read_array(0, Elem::F32, Builtin::AbsolutePos), s.create_shared(Elem::F32, 8));
    s.for_range(0, 2, |i| s.if_else(s.eq(i, 1), || s.store(tile, i, x), || s.barrier()));
    s.child().assign(x, gain);
    s.write_global(x, y, Builtin::AbsolutePos);
    s.vectorize(2);
    s.finish()
}

#[test]
fn storage_too_small_at_any_size_is_named() {
    let mut plenty = vec![0; Scope::storage_bound(13, 3)];
    let expected = sample(&mut plenty).unwrap();
    let needed = expected.body().storage_size();
    for size in 0..needed {
        let error = sample(&mut vec![0xff; size]).unwrap_err();
        assert_eq!(error.full_buffer(), Some(Buffer::Storage), "{size}");
        assert!(error.to_string().ends_with("the IR storage is too small"));
        assert!(expected.clone_into(&mut vec![0; size]).is_err());
    }
    for size in needed..needed + 40 {
        assert_eq!(sample(&mut vec![0xff; size + 1][1..]), Ok(expected));
    }
}

#[test]
fn each_limit_can_be_reached_but_not_passed() {
    let attempt = |limit, count: usize| {
        let mut storage = vec![0; Scope::storage_bound(2 * count, count)];
        let s = KernelBuilder::new("test", &mut storage);
        match limit {
            Limit::Depth => [Op::Loop, Op::End]
                .iter()
                .for_each(|op| (0..count).for_each(|_| _ = s.apply(*op, &[]))),
            Limit::Parameters => (0..count).for_each(|at| _ = s.input(&format!("x{at}"), Elem::U8)),
            Limit::Rank => _ = s.input_tensor("x", Elem::U8, count as u8),
            _ => _ = s.input(&"x".repeat(count), Elem::U8),
        }
        s.finish().err().map(|error| error.kind())
    };
    for limit in [Limit::Depth, Limit::Parameters, Limit::Rank, Limit::NameLength] {
        assert_eq!(attempt(limit, limit.max()), None);
        assert_eq!(attempt(limit, limit.max() + 1), Some(ErrorKind::TooMany(limit)));
    }
}

#[test]
fn misuse_is_explained() {
    type Misuse = fn(&KernelBuilder<'_>);
    let cases: [(Misuse, &str); 6] = [
        (|s| _ = s.apply(Op::End, &[]), "there is no scope to close"),
        (|s| _ = s.apply(Op::Neg, &[1.into(), 2.into()]), "takes 1 operand"),
        (|s| _ = s.input("", Elem::U8), "a name is ASCII"),
        (|s| s.bind(s.create_local(Elem::U8), "x", 0), "only a parameter"),
        (|s| _ = [Elem::U8, Elem::I8].map(|it| s.input_array(0, it)), "two different types"),
        (|s| (s.create_shared(Elem::U8, 6), s.vectorize(4)).1, "whole number of vectors"),
    ];
    for (misuse, cause) in cases {
        let error = build(|s| misuse(s)).unwrap_err().to_string();
        assert!(error.contains(cause), "{error}");
    }
}
