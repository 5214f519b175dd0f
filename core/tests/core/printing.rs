//! `print` and `assert`: as they are written, verified and passed their log, and how that is read.

use crate::support::{assert_text_round_trip, build, file_around, parse};
use crate::text_errors::assert_refused;
use scopegen_core::ir::{ArgumentKind, Builtin::ThreadPos, Constant, Elem, Op};
use scopegen_core::log::Log;
use scopegen_core::{ErrorKind, Limit};

fn version_2(body: &str) -> String {
    file_around(body).replacen("scopegen 1", "scopegen 2", 1)
}

#[test]
fn every_spelling_is_what_the_builder_records() {
    let built = build(|s| {
        let x = s.input("x", Elem::F32);
        s.print("{} is \"{:.2}\"\t\\ // {{", &[ThreadPos.into(), s.load(x, 0).into()]);
        s.print("", &[(-1).into(), 0.1.into(), true.into(), (1_u64 << 40).into()]);
        s.print("", &[]);
        s.assert(s.lt(ThreadPos, 4), "", &[]);
        s.assert(false, "at\n{:x}", &[ThreadPos.into()]);
    });
    let listed = r#"
        print "{} is \"{:.2}\"\t\\ // {{", @thread_pos, x[0] // and a comment
        print -1, 0.1, true, 1 << 40
        print
        assert @thread_pos < 4
        assert false, "at\n{:x}", @thread_pos"#;
    let bracketed = r#"
        print("{} is \"{:.2}\"\t\\ // {{",
            @thread_pos, x[0],)
        print(-1, 0.1, true, 1 << 40)
        print()
        assert(@thread_pos
            < 4)
        assert(false, "at\n{:x}", @thread_pos)"#;
    for body in [listed, bracketed] {
        let source = format!("scopegen 2\nkernel test(input x: f32) {{{body}\n}}");
        assert_eq!(parse(&source).unwrap(), *built.as_ref().unwrap());
    }
    assert_text_round_trip(&built.unwrap());
}

#[test]
fn neither_word_is_reserved() {
    let ops = |source: &str| {
        Vec::from_iter(parse(source).unwrap().kernel().body().operations().map(|it| it.op()))
    };
    let names = file_around("let print = neg a\nlet assert = neg print\nprint = neg assert");
    assert_eq!(ops(&names), [Op::Neg; 3]);
    assert_eq!(ops(&version_2("let print = a\nprint += 1\nprint print")).last(), Some(&Op::Print));
    let own = "scopegen 2\nfn print(v) { barrier() }\nkernel k() { print(1) }";
    assert_eq!(ops(own), [Op::Barrier]);
}

#[test]
fn a_function_takes_a_text_and_skipped_arms_may_have_any() {
    let source = "scopegen 2\nfn show(text, v) { print(text, v) }\nkernel k() {
        if 1 > 2 { print \"}\" }\nshow(\"it is {}\", 3)\n}";
    assert_eq!(parse(source).unwrap().kernel().body().printed_text(1), Some("it is {}"));
}

#[test]
fn errors_point_at_the_fault() {
    let (long, many) = ("é".repeat(128), ["a"; 17].join(", "));
    for (marked, cause) in [
        ("print «\"open, a»", "a closing `\"`"),
        ("print «\"open\\\"»", "a closing `\"`"),
        ("print «\"\\e\"»", "after each `\\`"),
        ("print «\"\u{1b}[2J\"»", "no control characters"),
        (&format!("print «\"{long}\"»"), "more than 255 bytes in a text"),
        (&format!("«print» {many}"), "more than 16 values"),
        (&format!("«print» {many}, {many}"), "more than 16 values"),
        ("«print» \"{} {}\", a", "more places than there are values"),
        ("«print» \"{a}\", a", "a value's place is"),
        ("«print» \"}\"", "a brace is written twice"),
        ("print \"{}\", «x»", "must be a value"),
        ("print a, «\"late\"»", "must be a value"),
        ("print \"a\" «a»", "the end of the line"),
        ("print(a) «+» 1", "the end of the line"),
        ("«assert»()", "a condition"),
        ("assert(«a»)", "is f32, but must be bool"),
        ("assert(«\"text\"»)", "must be a value"),
        ("let b = «print»(\"a\")", "has no result"),
        ("y[0] = «\"a\"»", "must be a value"),
        ("const T = «\"a\"»", "a constant is made of numbers"),
        ("«print_value» a\nbarrier", "may follow it"),
    ] {
        assert_refused(&version_2(marked), cause);
    }
}

#[test]
fn repeated_texts_stay_within_the_storage_bound() {
    let text = format!("\"{}\"", "a".repeat(Limit::TextLength.max()));
    let repeated = |body: &str| {
        format!(
            "scopegen 2\nfn f(t) {{}}\nkernel k() {{ unroll for i in 0..1 << 20 {{ {body} }} }}"
        )
    };
    for body in [format!("print {text}"), format!("f({text})"), "f(\"\")".into(), "print".into()] {
        let source = repeated(&body);
        assert!(parse(&source).unwrap_err().to_string().contains("unrolled and inlined"));
    }
    parse(&file_around(&"print 1,1,1\nprint\nassert true\n".repeat(100))).unwrap();
}

#[test]
fn the_builder_refuses_what_a_terminal_would_act_on() {
    for text in ["\u{1}", "\r", "\u{9b}"] {
        assert!(matches!(build(|s| s.print(text, &[])).unwrap_err().kind(), ErrorKind::Invalid(_)));
    }
}

#[test]
fn the_log_is_the_last_argument_of_only_a_kernel_that_needs_it() {
    for heading in ["{", "convention cubecl {"] {
        let arguments = |body| {
            let kernel = parse(&file_around(body).replacen('{', heading, 1)).unwrap();
            Vec::from_iter(kernel.kernel().arguments().map(|it| it.kind))
        };
        let expected = [arguments(""), vec![ArgumentKind::Log]].concat();
        assert!(!arguments("").contains(&ArgumentKind::Log));
        assert_eq!(
            [arguments("print"), arguments("assert true")],
            [(); 2].map(|()| expected.clone())
        );
    }
}

/// The numbers are those of `docs/debugging.md`, on which launchers in other languages rely.
#[test]
fn a_log_is_read_as_its_layout_is_documented() {
    let owned = build(|s| {
        let byte = Constant::converted(Elem::I8, 0).into();
        s.print("{} {:x} {:.1}", &[byte, byte, s.create_local(Elem::F32.x4()).into(), 0.0.into()]);
        s.assert(false, "no", &[]);
    });
    let (owned, mut bytes) = (owned.unwrap(), vec![0; 1 << 16]);
    bytes[..48].copy_from_slice(&Log::header(1 << 16));
    let mut put = |offset: usize, words: &[u32]| {
        let image = Vec::from_iter(words.iter().flat_map(|it| it.to_le_bytes()));
        bytes[offset..][..image.len()].copy_from_slice(&image);
    };
    put(0, &[32, 0, 7, 0, 64, 0, 9, 0]);
    put(48, &[6, 32, 1, 2, 3, 4]);
    put(32768, &[5, 64, 31, 0, 0, 0, 0xfe_fd]);
    put(32768 + 32, &[0.26, -1.0, f32::INFINITY, f32::NAN].map(f32::to_bits));
    put(32768 + 48, &[0, 0x3ff8_0000]);
    let log = Log::new(&owned.kernel(), &bytes);
    let lines = Vec::from_iter(log.lines().map(|it| (it.thread, it.to_string())));
    assert_eq!(lines, [(31, "-3 fe [0.3, -1.0, inf, nan] 1.5".into())]);
    let failures = Vec::from_iter(log.failures().map(|it| (it.site.index, it.thread, it.block)));
    assert_eq!(failures, [(6, 1, [2, 3, 4])]);
    assert_eq!((log.dropped_failures(), log.dropped_lines(), log.used_size()), (7, 9, 32832));

    for length in [0, 47, 60, 32800] {
        assert_eq!(Log::new(&owned.kernel(), &bytes[..length]).lines().count(), 0);
    }
    bytes.fill(0xff);
    let damaged = Log::new(&owned.kernel(), &bytes);
    assert_eq!(damaged.lines().chain(damaged.failures()).count(), 0);
}
