//! Bar charts, as SVG.

use crate::file::printable;

/// In pixels: a row, the least room for the names on the left, a bar of length 1, the labels on the right, and a wide letter.
const ROW: usize = 24;
const LEFT: usize = 240;
const FULL: f64 = 400.0;
const RIGHT: f64 = 290.0;
const LETTER: usize = 8;

/// One row of a chart.
#[derive(Debug)]
pub struct Bar {
    /// What stands on its left.
    pub name: String,
    /// About 1 for the longest.
    pub length: f64,
    /// What stands on its right.
    pub label: String,
}

/// Draws `bars`, and a dashed line across them at each length in `rules`.
pub fn draw(title: &str, bars: &[Bar], rules: &[f64]) -> String {
    let left = bars.iter().map(|it| LETTER * it.name.chars().count()).fold(LEFT, usize::max) as f64;
    let width = left + bars.iter().map(|it| it.length).fold(1.0, f64::max) * FULL + RIGHT;
    let height = (bars.len() + 2) * ROW;
    let mut lines = vec![
        format!(
            r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width:.0}" height="{height}" font-family="sans-serif" font-size="13">"#
        ),
        r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
        format!(r#"<text x="8" y="18" font-weight="bold">{}</text>"#, escaped(title)),
    ];
    for (position, bar) in bars.iter().enumerate() {
        let (top, length) = ((position + 1) * ROW + 8, bar.length * FULL);
        let (baseline, name, label) = (top + 13, escaped(&bar.name), escaped(&bar.label));
        let (before, after) = (left - 8.0, left + length.max(FULL) + 8.0);
        lines.extend([
            format!(r#"<text x="{before}" y="{baseline}" text-anchor="end">{name}</text>"#),
            format!(
                r##"<rect x="{left}" y="{top}" width="{length:.1}" height="17" fill="#3b6ea5"/>"##
            ),
            format!(r#"<text x="{after:.1}" y="{baseline}">{label}</text>"#),
        ]);
    }
    lines.extend(rules.iter().map(|length| {
        let (x, bottom) = (left + length * FULL, height - ROW / 2);
        format!(r#"<path d="M{x:.1} {ROW}V{bottom}" stroke="gray" stroke-dasharray="4"/>"#)
    }));
    lines.join("\n") + "\n</svg>\n"
}

fn escaped(text: &str) -> String {
    printable(text).replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}
