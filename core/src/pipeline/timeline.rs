//! A schedule as a picture, in text and in SVG.

use super::{Entry, Label, Schedule, Unit, members};
use core::fmt::{self, Write};

/// The characters that a round takes in the text.
const COLUMNS: i64 = 40;

/// The layout of the SVG, in pixels.
const LEFT: i64 = 200;
const WIDTH: i64 = 800;
const TOP: i64 = 56;
const ROW: i64 = 22;
/// Neighbouring trips differ in colour. These stay apart for colour-blind readers.
const COLOURS: [&str; 4] = ["#0072b2", "#e69f00", "#009e73", "#cc79a7"];

/// A task as it is drawn. Times are cycles from the start of its trip's first round.
struct Bar {
    label: Label,
    unit: Unit,
    stage: i64,
    start: i64,
    issued: i64,
    finished: i64,
}

impl<K> Schedule<'_, K> {
    /// The timeline as an SVG document: a row to a step and a colour to a trip, over enough rounds
    /// to follow one trip from end to end.
    pub fn svg(&self) -> impl fmt::Display {
        fmt::from_fn(|f| self.write_svg(f))
    }

    fn bar(&self, entry: &Entry) -> Option<Bar> {
        let Entry::Step { step, part, stage } = *entry else { return None };
        let index = self.tasks.find(step, part)?;
        let (task, start) = (&self.tasks[index], i64::from(self.timing.starts[index]));
        Some(Bar {
            label: self.body.label(step, part),
            unit: task.unit,
            stage: stage.into(),
            start,
            issued: start + i64::from(task.duration),
            finished: start + i64::from(task.finish),
        })
    }

    fn write_heading(&self, out: &mut dyn Write) -> fmt::Result {
        let (name, stages) = (self.machine.name, self.stages());
        let (interval, bound) = (self.interval(), self.lower_bound());
        let plural = if stages == 1 { "" } else { "s" };
        write!(out, "{name}: {stages} stage{plural}, a trip every {interval} cycles ")?;
        write!(out, "(lower bound {bound})")
    }

    fn write_slots(&self, out: &mut dyn Write) -> fmt::Result {
        out.write_str("slots:")?;
        members(self.tasks.used).enumerate().try_for_each(|(position, buffer)| {
            let comma = if position == 0 { "" } else { "," };
            write!(out, "{comma} {} ×{}", self.body.buffers[buffer].0, self.slots[buffer])
        })
    }

    fn write_svg(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (width, bottom) = (LEFT + WIDTH + 10, TOP + ROW * self.tasks.len() as i64);
        let (interval, rounds) = (i64::from(self.interval()), i64::from(self.stages()) + 1);
        let x = |cycle: i64| LEFT + cycle.clamp(0, rounds * interval) * WIDTH / (rounds * interval);
        write!(f, r#"<svg xmlns="http://www.w3.org/2000/svg" width="{width}" "#)?;
        writeln!(f, r#"height="{}" font-family="sans-serif" font-size="12">"#, bottom + 30)?;
        writeln!(f, r#"<rect width="100%" height="100%" fill="white"/>"#)?;
        write!(f, r#"<text x="10" y="20" font-weight="bold">"#)?;
        self.write_heading(&mut Escaped(f))?;
        write!(f, "</text>\n<text x=\"10\" y=\"38\">")?;
        self.write_slots(&mut Escaped(f))?;
        writeln!(f, "</text>")?;

        let mut top = TOP;
        for (position, entry) in self.entries().iter().enumerate() {
            let Some(bar) = self.bar(entry) else { continue };
            write!(f, r#"<text x="10" y="{}">"#, top + 14)?;
            write!(Escaped(f), "{} · {}", bar.label, bar.unit)?;
            writeln!(f, "</text>")?;
            for trip in -rounds..rounds {
                let [start, issued, finished] =
                    [bar.start, bar.issued, bar.finished].map(|it| x(it + trip * interval));
                let colour = COLOURS[trip.rem_euclid(COLOURS.len() as i64) as usize];
                // In flight is a thin line, and those of successive trips lie one below another.
                let row = top + 3 + 3 * trip.rem_euclid(4);
                for (from, to, y, height) in
                    [(start, issued, top + 2, 16), (issued, finished, row, 2)]
                {
                    if to > LEFT && from < LEFT + WIDTH {
                        write!(f, r#"<rect x="{from}" y="{y}" width="{}" "#, (to - from).max(1))?;
                        writeln!(f, r#"height="{height}" fill="{colour}"/>"#)?;
                    }
                }
            }
            let before = self.entries()[..position].iter().rev();
            let mut since_last_step = before.take_while(|it| !matches!(it, Entry::Step { .. }));
            if since_last_step.any(|it| *it == Entry::Barrier) {
                for round in 0..rounds {
                    let x = x(bar.start + (round - bar.stage) * interval);
                    write!(f, r#"<path d="M{x} {TOP}V{bottom}" stroke="black" "#)?;
                    writeln!(f, r#"stroke-dasharray="3"><title>barrier</title></path>"#)?;
                }
            }
            top += ROW;
        }
        for cycle in (0..rounds).map(|round| round * interval) {
            writeln!(f, r#"<path d="M{} {bottom}v6" stroke="gray"/>"#, x(cycle))?;
            writeln!(f, r#"<text x="{}" y="{}">{cycle}</text>"#, x(cycle), bottom + 20)?;
        }
        writeln!(f, r#"<text x="10" y="{}">cycles; dashed: barrier</text>"#, bottom + 20)?;
        writeln!(f, "</svg>")
    }
}

/// One round, an entry to a line. `#` is a step holding its unit, and `-` its results in flight.
impl<K> fmt::Display for Schedule<'_, K> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.write_heading(f)?;
        f.write_char('\n')?;
        self.write_slots(f)?;
        writeln!(f, "\ncycle  unit    {:1$}  trip  entry", "", COLUMNS as usize)?;
        let interval = i64::from(self.interval());
        for entry in self.entries() {
            let Some(bar) = self.bar(entry) else {
                writeln!(f, "{:1$}{entry}", "", COLUMNS as usize + 23)?;
                continue;
            };
            write!(f, "{:5}  {:6} |", bar.start - bar.stage * interval, bar.unit)?;
            let first = bar.start * COLUMNS / interval;
            let reach = |cycle: i64| (cycle * COLUMNS / interval - first).max(1);
            for column in 0..COLUMNS {
                f.write_char(match (column - first).rem_euclid(COLUMNS) {
                    since if since < reach(bar.issued) => '#',
                    since if since < reach(bar.finished) => '-',
                    _ => ' ',
                })?;
            }
            match i64::from(self.stages()) - 1 - bar.stage {
                0 => writeln!(f, "| t     {}", bar.label)?,
                ahead => writeln!(f, "| t+{ahead}   {}", bar.label)?,
            }
        }
        Ok(())
    }
}

/// Writes the text of an XML element.
struct Escaped<'a, W>(&'a mut W);

impl<W: Write> Write for Escaped<'_, W> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        text.chars().try_for_each(|character| match character {
            '<' => self.0.write_str("&lt;"),
            '>' => self.0.write_str("&gt;"),
            '&' => self.0.write_str("&amp;"),
            _ if character.is_control() => self.0.write_char(' '),
            _ => self.0.write_char(character),
        })
    }
}
