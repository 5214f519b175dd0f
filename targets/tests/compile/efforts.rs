//! A kernel whose best code does not fit in its bound gets the best that does, in any workspace.

use crate::{Owned, chip, compile_in, kernel};
use scopegen::inspect::{Effort, compile_with_effort};
use scopegen::{Buffer, Format, size_bound, size_bound_as};

/// The effort that `compile` makes, given the bound or more.
fn effort_of(kernel: &Owned) -> Effort {
    let (kernels, form) = ([kernel.kernel()], (chip("gfx942"), Format::Native));
    let bound = size_bound(&kernels, form.0);
    let (mut workspace, mut output) = (vec![0; 8 * bound.workspace], vec![0; bound.output]);
    let mut within = |size| compile_in(kernel, form, &mut workspace[..size], &mut output);
    let (code, short) = (within(bound.workspace).unwrap(), within(bound.workspace - 1));
    assert!(within(8 * bound.workspace).unwrap() == code);
    assert!(short.map_or_else(|it| it.full_buffer() == Some(Buffer::Workspace), |it| it == code));
    let gives_it = |effort: &Effort| {
        compile_with_effort(&kernels, (form.0, form.1, *effort), &mut workspace, &mut output)
            .is_ok_and(|module| module.code() == code)
    };
    Effort::ALL.into_iter().find(gives_it).unwrap()
}

fn each(count: usize, line: impl Fn(usize) -> String) -> String {
    (0..count).map(|it| line(it) + ";").collect()
}

#[test]
fn a_loop_stays_rolled_if_its_copies_do_not_fit() {
    let looping = |steps| {
        let body = each(steps, |_| "w = mul w, v; v = mul v, w".into());
        kernel(&format!(
            "{{ let own: i64 = local_array 16; let w: i64 = cast @thread_pos; let v: i64 = cast a
            for i in 0..16 {{ {body} store own, i, w }}
            w = load own, 3; v = load own, 15; w = xor w, v; let p: u32 = cast w; store n, 0, p }}"
        ))
    };
    let efforts = [1, 32, 48, 64, 80].map(|steps| effort_of(&looping(steps)));
    assert_eq!(efforts[0], Effort::Full);
    assert!(efforts.contains(&Effort::Rolled) && !efforts.contains(&Effort::Plain), "{efforts:?}");
}

#[test]
fn spill_code_that_does_not_fit_is_made_as_it_is_written() {
    const SCALARS: usize = 6000;
    let scalars = each(SCALARS, |it| format!("let v{it} = xor a, {it}"));
    let step =
        |it| format!("v{} = xor v{}, v{}", it % SCALARS, it * 7 % SCALARS, (it * 13 + 1) % SCALARS);
    let sum = each(SCALARS, |it| format!("p = xor p, v{it}"));
    let source =
        format!("{{ let p = copy a; {scalars} {} {sum} store n, 0, p }}", each(5 * SCALARS, step));
    assert_eq!(effort_of(&kernel(&source)), Effort::Plain);
}

#[test]
fn unrolled_code_fits_the_output_bound() {
    let bodies =
        [("f32", "v = fma v, v, v;"), ("i64", "v = mul_high v, v;"), ("f32", "v = div v, w;")];
    for form in [
        (chip("gfx942"), Format::Native),
        (chip("sm_90"), Format::Cubin),
        (chip("sm_90"), Format::Sass),
    ] {
        for ((ty, step), steps) in
            bodies.into_iter().flat_map(|it| [1, 2, 7, 14, 20].map(|steps| (it, steps)))
        {
            let body = step.repeat(steps);
            let kernel = kernel(&format!(
                "{{ let own: {ty} = local_array 1; let v: {ty} = cast @thread_pos; let w: {ty} = cast a
                for i in 0..128 {{ {body} store own, 0, v }}; let p: u32 = cast v; store n, 0, p }}"
            ));
            let bound = size_bound_as(&[kernel.kernel()], form.0, form.1);
            let outcome = compile_in(
                &kernel,
                form,
                &mut vec![0; bound.workspace],
                &mut vec![0; bound.output],
            );
            assert!(outcome.is_ok(), "{form:?}, {steps} times {step} {outcome:?}");
        }
    }
}
