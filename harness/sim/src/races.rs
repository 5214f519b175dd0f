//! What becomes of a data race, on a device that looks for them.

/// How a launch treats data races.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub enum Races {
    /// The first ends the launch with a fault.
    #[default]
    Fault,
    /// The launch runs to its end, and the report of the first is left here. This is for kernels
    /// recorded elsewhere, whose result is known and whose code is not ours to change.
    Noted(Option<String>),
    /// None is looked for. Litmus tests race on purpose.
    Ignored,
}

impl Races {
    /// How every [warning](Self::warning) starts.
    pub const WARNING: &str = "warning: the recorded kernel races";

    /// A line about the race that was noted, if one was.
    pub fn warning(&self) -> Option<String> {
        match self {
            Self::Noted(Some(report)) => Some(format!("{}: {report}", Self::WARNING)),
            _ => None,
        }
    }
}
