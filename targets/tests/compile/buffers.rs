//! A buffer of any size gives either the whole result or an error that names it.

use crate::{Owned, chip, compile_in, kernel};
use scopegen::ir::{KernelBuf, Position};
use scopegen::{Buffer, Format, Target, size_bound_as};

/// Something of each kind that takes workspace: joins, lane masks, vectors, maths and fragments.
const VARIED: &str = "block 64 {
    let tile: f32 = shared 256; let own: f32 = local_array 4; let sum: f32x4 = local
    for i in @thread_pos..a {
        let value = load v, i; let first = extract value, 0; let big = gt first, 2
        if big { continue } else { sum = add sum, value }
        let total = warp_sum first; store own, i, total
    }
    let left: f16 = matrix.a 16, 16, 16; let right: f16 = matrix.b 16, 16, 16
    let sums: f32 = matrix.accumulator 16, 16, 16
    left = matrix_load h, 16; sums = matrix_mul_add left, right, sums; matrix_store tile, 16, sums
    barrier
    let kept = load own, a; kept = exp kept; let part = extract sum, a; kept = add kept, part
    store y, @absolute_pos, kept; atomic_add.acq_rel.gpu n, 0, a
}";

const EXTENSIONS: &str = "block 128 {
    let tile: f16x8 = shared.aligned 512; let full: u64 = shared 1; let words: f32x4 = shared 128
    copy_async words, @thread_pos, v, a; mbarrier_wait full, a
    let tiles = load_tiles tile, @lane_pos; let product = mma tiles, tiles, 0.0
    let sums = accumulator 16; group_mma sums, tile, tile, true
    let part: f32x8 = read_accumulator sums, 0; part = add part, product
    tiles = cast part; store_tiles tile, @lane_pos, tiles
}";

/// Grows `buffer` a byte at a time, with the other one ample, until it has been enough for a while.
fn grow(kernel: &Owned, form: (Target, Format), buffer: Buffer) {
    let bound = size_bound_as(&[kernel.kernel()], form.0, form.1);
    let (mut workspace, mut output) = (vec![0; bound.workspace], vec![0; bound.output]);
    let whole = compile_in(kernel, form, &mut workspace, &mut output).unwrap();
    let mut successes = 0;
    for size in 0.. {
        let result = match buffer {
            Buffer::Workspace => compile_in(kernel, form, &mut workspace[..size], &mut output),
            _ => compile_in(kernel, form, &mut workspace, &mut output[..size]),
        };
        match result {
            Ok(code) => {
                assert!(code == whole, "{form:?}: other code in {size} bytes");
                successes += 1;
            }
            Err(error) => {
                assert_eq!(error.full_buffer(), Some(buffer), "{form:?} in {size} bytes");
                assert_eq!(successes, 0, "{form:?}: {size} bytes fail where fewer did not");
            }
        }
        if successes == 100 {
            return assert!(size > successes, "{form:?} needs no {buffer:?}");
        }
    }
}

fn grow_each(source: &str, name: &str, format: Format) {
    for buffer in [Buffer::Workspace, Buffer::Output] {
        grow(&kernel(source), (chip(name), format), buffer);
    }
}

#[test]
fn ptx() {
    grow_each(VARIED, "sm_90", Format::Native);
    grow_each(EXTENSIONS, "sm_90a", Format::Native);
}

#[test]
fn cubins() {
    let source = "{ for i in @thread_pos..a { let value = load x, i; value = sqrt value; store y, i, value } }";
    grow_each(source, "sm_90", Format::Cubin);
    grow(&kernel(source), (chip("sm_90"), Format::Sass), Buffer::Output);
}

#[test]
fn llvm_ir() {
    grow_each(
        "{ for i in 0..a { let value = load x, i; store y, i, value } }",
        "gfx942",
        Format::LlvmIr,
    );
}

#[test]
fn line_information() {
    let plain = kernel("{ let value = load x, a; store y, a, value }");
    let positions =
        [(1, 1), (u32::MAX, u32::MAX), (2, 0)].map(|(line, column)| Position::new(line, column));
    let (file, mut storage) = ("folder/".repeat(100) + "k\"é.sg", [0; 2048]);
    let located = plain.kernel().with_source(&file, "", &positions, &mut storage).unwrap();
    let [unasked, asked] =
        [false, true].map(|it| KernelBuf::new(&located.with_line_info(it), vec![0; 2048]).unwrap());
    assert!(unasked == plain && asked != plain);
    for (name, format) in [
        ("sm_90", Format::Native),
        ("sm_90", Format::Cubin),
        ("gfx942", Format::Native),
        ("gfx942", Format::Assembly),
        ("gfx942", Format::LlvmIr),
    ] {
        let code = |kernel| {
            compile_in(kernel, (chip(name), format), &mut [0; 1 << 16], &mut [0; 1 << 14]).unwrap()
        };
        assert!(code(&unasked) == code(&plain) && code(&asked) != code(&plain));
        assert!(code(&asked).starts_with(b"\x7fELF") || code(&asked).is_ascii());
        grow(&asked, (chip(name), format), Buffer::Output);
    }
    let error = plain.kernel().with_source(&file, "", &positions, &mut [0; 512]).unwrap_err();
    assert_eq!(error.full_buffer(), Some(Buffer::Storage));
}

#[test]
fn the_message_names_the_buffer() {
    let message = |workspace: &mut [u8], output: &mut [u8]| {
        compile_in(&kernel("{}"), (chip("sm_75"), Format::Native), workspace, output)
            .unwrap_err()
            .to_string()
    };
    assert!(message(&mut [], &mut [0; 4096]).contains("the workspace is too small"));
    assert!(message(&mut [0; 4096], &mut []).contains("the output buffer is too small"));
}
