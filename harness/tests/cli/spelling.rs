//! Numbers and bounds mean one thing, or are refused.

use crate::support::{Folder, assert_has};

fn file(attributes: &str, lines: &str) -> Folder {
    let folder = Folder::new();
    let kernel = format!("kernel k(input x: f32) {attributes} convention cubecl {{}}");
    folder.write("k.sg", format!("scopegen 1\n{kernel}\nlaunch l {{\n{lines}\n}}"));
    folder
}

#[test]
fn a_comma_that_may_mark_thousands_is_refused() {
    for (attributes, lines) in [
        ("block 1,024", "x = [0]"),
        ("block 2, 1,002", "x = [0]"),
        ("cluster 1,002", "x = [0]"),
        ("", "x = [0]\ngrid 2,048"),
        ("", "x = [0]\ngrid 16,384, 2"),
        ("", "x = [0]\ngrid 2,16,384"),
        ("", "x = [1,024]"),
        ("", "x = [1,024,2,048]"),
        ("", "x = [1,500.5, 2]"),
        ("", "x = [0 * 16,384]"),
        ("", "x = [0..16,384]"),
        ("", "x = [0] shape [1,024]"),
        ("", "x = [0] shape [1, 1] strides [1,000]"),
    ] {
        assert_has(&file(attributes, lines).exits(1, "compile k.sg --emit ir").1, &["ambiguous"]);
    }
    for count in ["1,5", "1,0000", "1.000"] {
        assert_has(&Folder::new().exits(2, &format!("fuzz --count {count}")).1, &["decimal"]);
    }
}

#[test]
fn any_other_comma_parts_two_numbers() {
    for (attributes, lines) in [
        ("block 2,128", "x = [0]\ngrid 2,48 // not 2,048"),
        ("block 1, 024", "x = [0]\ngrid 2, 048"),
        ("", "x = [1,100,200] // 1,000, or so\nexpect x = [1, 100, 200]"),
        ("", "x = [0.5,100, 1e-1,200]\nexpect x = [0.5, 100, 0.1, 200]"),
        ("", "x = [0 * 256] shape [2,128] strides [128,1]"),
    ] {
        file(attributes, lines).exits(0, "test --from k.sg");
    }
}

#[test]
fn each_kind_of_bound_stops_where_it_says() {
    for (actual, expected, bound, passes) in [
        ("0", "1e-9", "1e-5", true),
        ("0", "1e-9", "1e-5 absolute", true),
        ("0", "1e-9", "1e-5 relative", false),
        ("1001", "1000", "1e-2", true),
        ("1001", "1000", "1e-2 absolute", false),
        ("1001", "1000", "1e-2 relative", true),
        ("1001", "1000", "1e-4 relative or 2 absolute", true),
        ("1001", "1000", "0.6 absolute or 6e-4 relative", false),
        ("3e38", "inf", "1e300 absolute", false),
    ] {
        let folder = file("", &format!("x = [{actual}]\nexpect x = [{expected}] within {bound}"));
        let (out, _) = folder.exits(if passes { 0 } else { 101 }, "test --from k.sg");
        assert_eq!(out.contains("index 0: expected"), !passes, "{out}");
    }
    for bound in ["1 absolute or 2 absolute", "1 relative or 2", "-1 relative", "1 or 2 relative"] {
        file("", &format!("x = [0]\nexpect x = [0] within {bound}"))
            .exits(1, "compile k.sg --emit ir");
    }
}
