//! A report as a bar chart.

use super::Report;

/// In pixels: a row, the names on the left, and a bar of 100%.
const ROW: usize = 24;
const LEFT: f64 = 170.0;
const FULL: f64 = 400.0;

fn escaped(text: &str) -> String {
    text.replace('&', "&amp;").replace('<', "&lt;").replace('>', "&gt;")
}

impl Report {
    /// An SVG image with a bar for each workload's percentage of its limit.
    pub fn chart(&self) -> String {
        let height = (self.workloads.len() + 2) * ROW;
        let mut lines = vec![
            format!(
                r#"<svg xmlns="http://www.w3.org/2000/svg" width="860" height="{height}" font-family="sans-serif" font-size="13">"#
            ),
            r#"<rect width="100%" height="100%" fill="white"/>"#.into(),
            format!(r#"<text x="8" y="18" font-weight="bold">{}</text>"#, escaped(&self.device)),
        ];
        for (position, row) in self.workloads.iter().enumerate() {
            let (top, percent) = ((position + 1) * ROW + 8, row.percent_of_limit());
            let (baseline, length) = (top + 13, percent.unwrap_or(0.0) * FULL / 100.0);
            let share = percent.map(|it| format!(", {it:.0}% of {}", escaped(&row.limit_name)));
            lines.extend([
                format!(r#"<text x="{}" y="{baseline}" text-anchor="end">{}</text>"#, LEFT - 8.0, escaped(&row.name)),
                format!(r##"<rect x="{LEFT}" y="{top}" width="{length:.1}" height="17" fill="#3b6ea5"/>"##),
                format!(
                    r#"<text x="{:.1}" y="{baseline}">{:.0} {}{}</text>"#,
                    LEFT + length.max(FULL) + 8.0,
                    row.ours.rate,
                    row.unit,
                    share.unwrap_or_default()
                ),
            ]);
        }
        lines.push(format!(
            r#"<path d="M{} {ROW}V{}" stroke="gray" stroke-dasharray="4"/>"#,
            LEFT + FULL,
            height - ROW / 2
        ));
        lines.join("\n") + "\n</svg>\n"
    }
}
