//! Refuses a comma that may mark thousands, where it would be read as parting two numbers.

use super::Fault;
use crate::thousands::is_grouped;

/// In a grid, `16,384` is as likely one number as two.
pub(super) fn check_grid(text: &str) -> Result<(), Fault<'_>> {
    runs(text).find(|run| run.pairs().next().is_some()).map_or(Ok(()), Run::refuse)
}

/// A list such as `[1,100,200]` is taken as it stands, unless something else points to thousands: a
/// group led by a zero, spaces after its other commas, or a place as a count or in a range.
pub(super) fn check_list(text: &str) -> Result<(), Fault<'_>> {
    let is_spaced = code(text).any(|line| line.trim_end().contains(", "));
    let is_doubtful = |run: &Run<'_>| {
        let Run { before, text, after } = run;
        let is_extent =
            before.trim_end().ends_with('*') || before.ends_with("..") || after.starts_with("..");
        run.pairs().any(|pair| pair.contains(",0"))
            || is_grouped(text, ',') && (is_spaced || is_extent)
    };
    runs(text).find(is_doubtful).map_or(Ok(()), Run::refuse)
}

/// Numbers with only commas between them, and the rest of their line.
struct Run<'s> {
    before: &'s str,
    text: &'s str,
    after: &'s str,
}

impl<'s> Run<'s> {
    /// The neighbours that could be one number.
    fn pairs(&self) -> impl Iterator<Item = String> {
        let pairs = self.text.split(',').zip(self.text.split(',').skip(1));
        let pairs = pairs.filter(|(_, right)| right.len() == 3);
        pairs.map(|(left, right)| format!("{left},{right}")).filter(|pair| is_grouped(pair, ','))
    }

    fn refuse(self) -> Result<(), Fault<'s>> {
        let fix = "leave it out if it marks thousands, or else put a space after it";
        Err(Fault::new(self.text, format!("a comma here is ambiguous: {fix}")))
    }
}

fn runs(text: &str) -> impl Iterator<Item = Run<'_>> {
    code(text).flat_map(|line| {
        let texts = line.split(|it: char| !it.is_alphanumeric() && !matches!(it, ',' | '_'));
        texts.map(|text| text.trim_end_matches(',')).filter_map(move |text| {
            let (before, rest) = line.split_at(text.as_ptr().addr() - line.as_ptr().addr());
            let ends_a_float = !before.ends_with("..")
                && [".", "e-", "e+", "E-", "E+"].iter().any(|it| before.ends_with(it));
            let after = &rest[text.len()..];
            let text = if ends_a_float { text.split_once(',')?.1 } else { text };
            Some(Run { before, text, after })
        })
    })
}

fn code(text: &str) -> impl Iterator<Item = &str> {
    text.split(['\n', '\r']).map(|line| line.split_once("//").map_or(line, |(code, _)| code))
}
