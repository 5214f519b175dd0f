//! Version 2 of the text form. Each of its forms is held to the statements of version 1 that it stands for.

use crate::samples;
use crate::support::{Owned, assert_read_alike_however_saved, file_around, own, parse};
use crate::text_errors::assert_refused;
use scopegen_core::ir::{Literal, Op};
use scopegen_core::text;

/// `source` has the definitions, then `---`, then the body; or the body alone. A semicolon ends a line.
fn file(source: &str) -> String {
    let (definitions, body) = source.split_once("---").unwrap_or(("", source));
    file_around(body)
        .replace("scopegen 1", &format!("scopegen 2\n{definitions}"))
        .replace(';', "\n")
}

#[track_caller]
fn read(source: &str) -> Owned {
    parse(source).unwrap_or_else(|error| panic!("{error:#}"))
}

#[track_caller]
fn assert_mean(pairs: &[(&str, &str)]) {
    for (new, old) in pairs {
        let [new_text, old_text] = [file(new), file_around(&old.replace(';', "\n"))]
            .map(|it| read(&it).kernel().to_string());
        assert_eq!(new_text, old_text, "{new}");
    }
}

#[test]
fn every_statement_of_version_1_is_still_one() {
    let names = "let w = load v, 0; let sum = sum w; sum = sum w; let len = len x; let max = max -1, a; let neg = neg -2:i8; let %0 = copy a
        let abs = abs %0; abs = abs %0; let local: f32 = local; let block = copy a; let const = copy 1; const = neg const
        let unroll = load.unchecked x,0; if true {} else {}; let i = for 0,len,2 {}; let else = copy a; block {}; else = neg a";
    let names = file_around(&names.replace(';', "\n"));
    let printed =
        Op::ALL.iter().flat_map(|op| samples::uses_of(*op)).map(|it| it.kernel().to_string());
    for old in &Vec::from_iter(
        [samples::TEXT, samples::EXTENSIONS, samples::WIDE, &names]
            .map(String::from)
            .into_iter()
            .chain(printed),
    ) {
        assert!(old.contains("scopegen 1"));
        assert_eq!(read(&old.replace("scopegen 1", "scopegen 2")), read(old));
    }
}

#[test]
fn operators_bind_as_in_rust_and_from_the_left() {
    assert_mean(&[
        ("let b = a + a * 2", "let t = mul a, 2; let b = add a, t"),
        ("let b = (a + a) * 2", "let t = add a, a; let b = mul t, 2"),
        ("let b = a - 1 - a", "let t = sub a, 1; let b = sub t, a"),
        ("let b = a-1-a", "let t = sub a, 1; let b = sub t, a"),
        ("let b = a / 2 % a", "let t = div a, 2; let b = rem t, a"),
        ("let b = a%2%a", "let t = rem a, 2; let b = rem t, a"),
        ("let b = -a * -2", "let t = neg a; let b = mul t, -2"),
        ("let b = a - -x[0]", "let t = load x, 0; let u = neg t; let b = sub a, u"),
        ("let b = 1e-1-a", "let b = sub 0.1, a"),
        ("let b = @rank+0xe+1", "let t = add @rank, 14; let b = add t, 1"),
        ("let b = @rank << 1 + @rank", "let t = add 1, @rank; let b = shl @rank, t"),
        ("let b = @rank & 1 == 0", "let t = and @rank, 1; let b = eq t, 0"),
        (
            "let b = @rank | @rank ^ @rank & @rank >> 1",
            "let t = shr @rank, 1; let u = and @rank, t; let w = xor @rank, u; let b = or @rank, w",
        ),
        ("let b = !(a < 0)", "let t = lt a, 0; let b = not t"),
        ("let b = ~@rank", "let b = not @rank"),
        ("let b = (a <= 0) != (a >= 1)", "let t = le a, 0; let u = ge a, 1; let b = ne t, u"),
        ("let b = a +; 1", "let b = add a, 1"),
        ("let b = (a; > 1;)", "let b = gt a, 1"),
    ]);
}

#[test]
fn logical_operators_run_their_right_side_only_if_they_must() {
    assert_mean(&[
        (
            "let b = a > 0 && x[1] > 0",
            "let t = gt a, 0; let r = copy t; if t {; let u = load x, 1; r = gt u, 0; }; let b = copy r",
        ),
        (
            "let b = a > 0 || a < 0",
            "let t = gt a, 0; let r = copy t; let u = not t; if u {; r = lt a, 0; }; let b = copy r",
        ),
        (
            "const N = 0 --- let b = N != 0 && (8 / N >; 1) && x[0] > 0 || a > 0",
            "let t = gt a, 0; let b = or false, t",
        ),
        ("let b = 1 < 2 || missing(1, 2)", "let b = copy true"),
    ]);
}

#[test]
fn operations_are_called_or_listed() {
    assert_mean(&[
        (
            "let b = sqrt(a) + fma(a, a + 1, 2,)",
            "let t = sqrt a; let u = add a, 1; let w = fma a, u, 2; let b = add t, w",
        ),
        ("let b = load.acquire.gpu(n, 0) + 1", "let t = load.acquire.gpu n, 0; let b = add t, 1"),
        ("store n, @rank + 1, 2 * 3 #7", "let t = add @rank, 1; store n, t, 6 #7"),
        ("atomic_add.relaxed.gpu(n, 0, 1); barrier()", "atomic_add.relaxed.gpu n, 0, 1; barrier"),
        ("let b = f16(a) * 2", "let t: f16 = cast a; let b = mul t, 2"),
        ("n[0] = bitcast.u32(a)", "let t: u32 = bitcast a; store n, 0, t"),
        ("let b: f32 = shared 4 * 8", "let b: f32 = shared 32"),
        ("let b = shared.f32(8)", "let b: f32 = shared 8"),
        ("let b = max(a, nan(0x1))", "let b = max a, nan(0x1)"),
        ("let block = a; y[0] = block", "let b = copy a; store y, 0, b"),
        ("let b = add -a, 1", "let t = neg a; let b = add t, 1"),
        ("if (a < 1) == true {}", "let t = lt a, 1; let u = eq t, true; if u {}"),
    ]);
}

#[test]
fn a_name_may_be_that_of_an_operation() {
    assert_mean(&[(
        "let sum: f32 = 0; sum = sum + 1; sum = sum - a; sum = sum-1; sum = sum; sum = sum(v[0]); sum = sum v[1]",
        "let s: f32 = copy 0; s = add s, 1; s = sub s, a; s = sub s, 1; s = copy s
        let t = load v, 0; s = sum t; let u = load v, 1; s = sum u",
    )]);
}

#[test]
fn indices_read_and_write_arrays_vectors_and_fragments() {
    assert_mean(&[
        ("y[@rank] = x[n[0]]", "let t = load n, 0; let u = load x, t; store y, @rank, u"),
        ("y[1] *= a + 1", "let t = load y, 1; let u = add a, 1; let w = mul t, u; store y, 1, w"),
        ("n[1] <<= 2", "let t = load n, 1; let u = shl t, 2; store n, 1, u"),
        (
            "let w = v[0]; w[1] = v[2][3]",
            "let w = load v, 0; let t = load v, 2; let u = extract t, 3; w = insert w, 1, u",
        ),
        ("let w = v[0]; w -= a", "let w = load v, 0; w = sub w, a"),
        (
            "let m: f32 = matrix.accumulator 16, 16, 16; m[0] += 1",
            "let m: f32 = matrix.accumulator 16, 16, 16; let t = matrix_extract m, 0; let u = add t, 1; m = matrix_insert m, 0, u",
        ),
    ]);
}

#[test]
fn numbers_take_the_type_of_what_they_meet() {
    assert_mean(&[
        ("let b: u64 = 1 << 40", "let b: u64 = copy 0x10000000000"),
        ("let b: f32x4 = 0", "let b: f32x4 = copy 0"),
        ("let b = a * (1.0 / 4 + 6 / 3)", "let b = mul a, 2.25"),
        ("let b = @rank & ~3", "let b = and @rank, 0xfffffffc"),
        ("let b = -7 / 2 + -7 % 4 + max(1, 2) * min(3, 4)", "let b = copy 0"),
        ("let b = f32(7 / 2)", "let b: f32 = cast 3"),
        (
            "h[0] = select(a < 0, 1, 0)",
            "let t = lt a, 0; let u: f16 = select t, 1, 0; store h, 0, u",
        ),
        ("let b = a * select(true, 1, 0)", "let u: f32 = select true, 1, 0; let b = mul a, u"),
        // Through an f64 it would be rounded to 1.
        ("const C = 1.00000005960464477540 --- y[0] = C", "store y, 0, 1.0000001"),
    ]);
}

#[test]
fn branches_and_loops() {
    assert_mean(&[
        (
            "if a < 0 { y[0] = 0 } else if a < 1 { y[1] = 1 }; else { y[2] = 2 }; barrier",
            "let t = lt a, 0; if t { store y, 0, 0 } else {; let u = lt a, 1; if u { store y, 1, 1 } else { store y, 2, 2 }; }; barrier",
        ),
        (
            "while x[0] > 0 { continue }",
            "loop {; let t = load x, 0; let u = gt t, 0; let w = not u; if w { break }; continue; }",
        ),
        (
            "const N = 4 --- for i in N - 1..len(x) step N {}",
            "let t = len x; for i in 3..t step 4 {}",
        ),
        (
            "switch @rank { unroll for k in 0..2 { case k + 1 {} } }",
            "switch @rank { case 1 {}; case 2 {} }",
        ),
    ]);
}

#[test]
fn constants_choose_between_arms() {
    let chain = "if N == 0 { y[0] = 0 } else if N == 1 { y[1] = 1 } else if a > 0 { y[2] = 2 } else if N == 2 { y[3] = 3 }; barrier";
    for (n, old) in [
        (0, "store y, 0, 0; barrier"),
        (1, "store y, 1, 1; barrier"),
        (2, "let t = gt a, 0; if t { store y, 2, 2 } else { store y, 3, 3 }; barrier"),
        (3, "let t = gt a, 0; if t { store y, 2, 2 } else {}; barrier"),
    ] {
        assert_mean(&[(&format!("const N = {n} --- {chain}"), old)]);
    }
    assert_mean(&[("const ON = false --- if ON { nonsense { } } else { barrier }", "barrier")]);
}

#[test]
fn an_unrolled_loop_is_its_trips() {
    assert_mean(&[
        (
            "unroll for i in 0..2 { unroll for j in i..2 {; const at = 10 * i + j; let b = x[at]; } }",
            "let b = load x, 0; let c = load x, 1; let d = load x, 11",
        ),
        (
            "unroll for i in 3..-2 step -2 { y[0] = i }",
            "store y, 0, 3; store y, 0, 1; store y, 0, -1",
        ),
        ("unroll for i in 2..2 { nonsense }; barrier", "barrier"),
        ("unroll for i in 0..1 { loop { break } }", "loop { break }"),
    ]);
}

#[test]
fn a_function_is_its_body() {
    assert_mean(&[
        (
            "fn twice(b) { return b + b }; fn both(x, a) { return twice(x) * a } --- let b = both(a, x[0]) + 1",
            "let t = load x, 0; let u = add a, a; let w = mul u, t; let b = add w, 1",
        ),
        (
            "fn up(a, b) { return (a + b - 1) / b }; const N = up(9, 4) --- n[0] = N",
            "store n, 0, 3",
        ),
        (
            "fn bump(mut b, by: f32) { b += by } --- let c = a; bump(c, 2)",
            "let c = copy a; c = add c, 2",
        ),
        (
            "fn put(to, i) { to[i] = 1; return; nonsense } --- put(y, 2); put(n, 3)",
            "store y, 2, 1; store n, 3, 1",
        ),
        (
            "fn power(b, k) {; if k == 1 { return b }; return b * power(b, k - 1); } --- let c = power(a, 3)",
            "let t = mul a, a; let c = mul a, t",
        ),
        (
            "fn same(b) { return b } --- let c = a; let d = same(c); d += 1",
            "let c = copy a; let d = copy c; d = add d, 1",
        ),
    ]);
}

#[test]
fn given_constants_replace_the_files() {
    let source =
        "scopegen 2; const N = 2; const M = N * 2; const S = 1.0; const T = 1:u8; fn f(; kernel; ) {}; const B = true
        kernel k(output y: f32) block M, N {; y[T] = S / 2; }"
            .replace(';', "\n");
    let with = |given: &[(&str, Literal)]| {
        let (mut storage, mut workspace) = ([0; 256], [0; 512]);
        let kernel = text::parse_with(&source, given, &mut storage, &mut workspace);
        kernel.map(|it| own(&it).kernel().to_string()).map_err(|it| it.to_string())
    };
    assert!(text::constant_names(&source).eq(["N", "M", "S", "T", "B"]));
    let printed =
        with(&[("N", Literal::Int(8)), ("S", Literal::Int(3)), ("T", Literal::Int(5))]).unwrap();
    assert!(printed.contains("block 16, 8") && printed.contains("store y, 5:u8, 1.5"), "{printed}");
    for (given, cause) in [
        (("n", Literal::Int(1)), "no such constant; did you mean `N`?"),
        (("N", Literal::Bool(true)), "must be set to a number"),
        (("B", Literal::Int(1)), "`true` or `false`"),
        (("T", Literal::Int(256)), "not a value of u8"),
        (("N", Literal::Float(1.25)), "a number of threads"),
    ] {
        let error = with(&[given]).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}

#[test]
fn what_could_be_misread_is_refused() {
    for (marked, cause) in [
        ("let b = sqrt a «+» 1", "write the operation with brackets"),
        ("let sum = a; let b = «sum» -1", "both a name and an operation"),
        ("let b = 0 < a «<» 1", "do not chain"),
        ("let local = a; let b: f32 = «local»", "both a name and an operation"),
        ("fn abs(b) { return b } --- let b = «abs» a", "called with brackets"),
        ("store.«f64» n, 0, 1", "expected a setting"),
        ("let b = 1 > 2 && (a > 1; y[0] «=» 1", "a closing bracket"),
        ("let b = 1 > 2 &&; y[0] «=» 1", "expected an operator"),
        ("block { let b = 1 > 2 && «}»", "expected an operand"),
        ("if 1 < 2 {} else «y»[0] = 2; block {}", "expected `{`"),
        ("if 1 < 2 {} else if a > 0; «barrier»; block {}", "expected `{`"),
        ("unroll for i in 0..2 {} «barrier»", "the end of the line"),
        ("fn f(mut b) { b += 1 } --- let c = a; f(«c»; + 1)", "the name of a local"),
        ("n[0] = «340282366920938463463374607431768211455» % 10", "not a value of u32"),
        ("let b = (1 << 64) «/» 3", "at most 64 bits"),
        ("let b = «+a»", "expected an operand"),
        ("let b = a * «(1 / 2)»", "dropped a remainder"),
        ("let b = 1 / 2 «*» 3.0", "dropped a remainder"),
        ("let b = @rank & ~0 «>>» 1", "how many bits"),
        ("let b = «!»@rank", "takes a `bool`"),
        ("let b = «@rank» && true", "one `bool` on each side"),
        ("let b = «a»[0]", "takes an index"),
        ("loop { unroll for i in 0..2 { «break» } }", "runs all its trips"),
        ("fn f() { «break» } --- loop { f() }", "loop of this function"),
        ("fn f(c) { if c { «return» } } --- f(a > 0)", "only constants may decide"),
        ("fn f(b) { «b» = 1 } --- let c = a; f(c)", "put `mut` before it"),
        ("fn f(mut b, c) {} --- let c = a; f(«c», c)", "no other parameter"),
        ("fn f(mut b) {} --- f(«a + 1»)", "the name of a local"),
        ("fn f(mut b) { return «b» } --- let c = a; let d = c + f(c)", "cannot return a value"),
        ("fn f() { return «a» } --- let b = f()", "pass this one to it"),
        ("const N = 1 --- let «N» = 2", "a constant or a function of the file"),
    ] {
        assert_refused(&file(marked), cause);
    }
}

#[test]
fn mistakes_are_shown_where_they_are() {
    for (marked, cause) in [
        ("block { let b = (a + 1; «}»", "expected `)`"),
        ("block { let b = a +«}»", "expected an operand"),
        ("let b = a «a»", "expected an operator"),
        ("let b = max(a «a»)", "expected `,` or `)`"),
        ("let b = «max»(a)", "takes 2 operands"),
        ("let b = 1 «/» 0", "the divisor is zero"),
        ("let b = 1 << 100 «<<» 100", "128 bits"),
        ("let b = @rank * «0.5»", "not a value of u32"),
        ("let b = a + «n[0] * 2»", "operand 2 is u32, but must be f32"),
        ("let «b»: f32 = f16(a)", "the result is f32, but must be f16"),
        ("unroll for i in 0..3 { if i == 2 { n[0] = «a» } }", "operand 3 is f32"),
        ("let b = «cast(a)» + 1", "`cast.f32(a)`"),
        ("let b = 1 + «barrier»()", "has no result"),
        ("«sqrt»(a)", "needs a place"),
        ("const N = «a»", "a constant is made of"),
        ("const N = 1 --- «N» = 2", "cannot be assigned"),
        ("unroll for i in 0..«@rank» {}", "a constant is made of"),
        ("unroll for i in 0..«1.5» {}", "a whole number"),
        ("unroll for i in 0..1 step «0» {}", "step by zero"),
        ("fn f(b) {} --- «f»()", "takes more arguments"),
        ("fn f() {} --- f(«1»)", "no parameter for this"),
        ("fn f(b, «b») {} --- f(1, 2)", "has this name already"),
        ("fn f() {} --- let b = «f()»", "returns nothing"),
        ("fn f(b: f16) {} --- f(«a»)", "it is f32, but the function takes f16"),
        ("fn f() «x» {} ---", "expected `{`"),
    ] {
        assert_refused(&file(marked), cause);
    }
    assert_refused("scopegen 1\n«const» N = 1", "need `scopegen 2`");
}

#[test]
fn the_nearest_name_is_suggested() {
    for (body, nearest) in [
        ("let total = a; let b = totla + 1", Some("total")),
        ("const WIDTH = 1 --- let b = width", Some("WIDTH")),
        ("let b = sqrtt(a)", Some("sqrt")),
        ("let b = laod x, 0", Some("load")),
        ("fn soften(b) {} --- softn(a)", Some("soften")),
        ("let b = @thread_pso", Some("thread_pos")),
        ("fence.aquire.gpu", Some("acquire")),
        ("block { let total = a }; let b = totla", None),
        ("let b = c", None),
    ] {
        let message = parse(&file(body)).unwrap_err().to_string();
        let suggested =
            message.split_once("; did you mean `").and_then(|it| it.1.strip_suffix("`?"));
        assert_eq!(suggested, nearest, "{message}");
    }
}

#[test]
fn the_line_is_shown_with_carets_and_nothing_for_a_terminal_to_act_on() {
    let shown = |body: &str| {
        let message = format!("{:#}", parse(&file(body)).unwrap_err());
        message.lines().skip(1).map(String::from).collect::<Vec<_>>()
    };
    assert_eq!(
        shown("\t\tlet é\t= a + oops // \x1b[2J\r"),
        ["    let é = a + oops // \u{fffd}[2J", "                ^^^^"]
    );
    let long = shown(&format!("let b = {}oops{}", "a + ".repeat(1000), " + a".repeat(1000)));
    assert_eq!((long[0].len(), long[0].find("oops")), (164, long[1].find("^^^^")));
}

#[test]
fn files_as_people_save_them_read_the_same() {
    let clean = file(
        "const N = 2; fn f(; b,; c; ) {; return b +; c; } --- unroll for i in 0..N {; if i == 0 {; y[i] = f(a, 1); }; else {; y[i] = -a; }; }",
    );
    assert_read_alike_however_saved(&clean);
}

#[test]
fn growth_past_the_limits_is_refused() {
    let doubling: String = (1..8)
        .map(|it| format!("fn f{it}() {{ {} }};", format!("f{}();", it - 1).repeat(30)))
        .collect();
    for (source, cause) in [
        ("unroll for i in 0..1 << 60 {}", "16 MiB of text"),
        (
            "unroll for i in 0..1000 { unroll for j in 0..1000 { barrier; barrier } }",
            "250,000 operations",
        ),
        (&format!("fn f0() {{}}; {doubling} --- f7()"), "16 MiB of text"),
        ("fn f() { f() } --- f()", "nest too deeply"),
        (&(0..129).map(|it| format!("const C{it} = 1;")).collect::<String>(), "128 constants"),
    ] {
        let message = parse(&file(source)).unwrap_err().to_string();
        assert!(message.contains(cause), "{message}");
    }
}

#[test]
fn the_size_bounds_hold_for_the_densest_text() {
    let parameters: Vec<_> =
        ('b'..='g').chain('i'..='m').chain('o'..='s').map(String::from).collect();
    let call = |name| format!("{name}({})", parameters.join(","));
    for source in [
        format!("let b=a<1{}", "||a<1".repeat(200)),
        format!("let b=a<1;let c=b{}", "||b".repeat(200)),
        format!("let b=a<1;{}", "while b{};".repeat(200)),
        format!("fn f(k){{if k>0{{{}f(k-1)}};}}---f(6)", "let b=1;".repeat(100)),
        format!(
            "fn {}{{}};fn {}{{{}}}---z({})",
            call("w"),
            call("z"),
            call("w"),
            ["a"; 16].join(",")
        ),
    ] {
        read(&file(&source));
    }
}

#[test]
fn the_stated_depths_are_read() {
    let chain: String =
        (1..7).map(|it| format!("fn f{it}(b) {{ return f{}(b) }};", it - 1)).collect();
    read(&file(&format!("fn f0(b) {{ return b }}; {chain} --- let b = f6(a)")));
    for (opening, depth) in [("(", 30), ("abs(", 15), ("1 + a * (", 15)] {
        read(&file(&format!("let b = {}a{}", opening.repeat(depth), ")".repeat(depth))));
    }
}

#[test]
fn the_deepest_expressions_need_little_stack() {
    let nested = |opening: &str, closing: &str| {
        format!("let b = {}a{}", opening.repeat(100), closing.repeat(100))
    };
    let through_functions = "fn f(a) {; let b = 0.0; b += f(a); } --- f(a)".into();
    let within_functions = format!(
        "fn f(a, k) {{; if k > 0 {{; let b = 0.0; b += f(a, k - 1); }}; {}; }} --- f(a, 4)",
        nested("abs(", ")")
    );
    let small_stack = std::thread::Builder::new().stack_size(64 << 10);
    let sources = [
        nested("(", ")"),
        nested("- ", ""),
        nested("abs(", ")"),
        nested("x[", "]"),
        nested("a > 0 && (", ")"),
        nested("a + a * (", ")"),
        nested("a > 0 || a > 0 && a == a | a ^ a & a << a + a * (", ")"),
        through_functions,
        within_functions,
        "fn f(a) {; print(a, f(a)); } --- f(a)".into(),
        format!(
            "fn f(a, k) {{; if k > 0 {{; print f(a, k - 1); }}; {}; }} --- f(a, 3)",
            nested("abs(", ")")
        ),
    ];
    let refusals =
        small_stack.spawn(move || sources.map(|it| parse(&file(&it)).unwrap_err().to_string()));
    for message in refusals.unwrap().join().unwrap() {
        assert!(message.contains("deep"), "{message}");
    }
}

#[test]
fn a_text_of_version_1_never_needs_room_to_grow() {
    let source = "scopegen 1\nkernel fn(output unroll: u32) {\n    print \"once\"\n}";
    assert!(scopegen_core::text::storage_bound(source) < 4096);
}
