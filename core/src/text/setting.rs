//! The words that follow an operation's name, as in `load.acquire.gpu.unchecked`.

use crate::ir::{
    Bounds, CacheHint, MatrixLayout, MatrixRole, Modifier, Op, Operation, ReadingStrategy,
};
use crate::memory::{Access, Consistency, Scope};
use crate::{ErrorKind, UnknownValue};
use core::{fmt, mem::discriminant, str::FromStr};

/// One such word. No two kinds share a spelling but `default`, which means the bounds, so
/// the words may come in any order.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Setting {
    Consistency(Consistency),
    Scope(Scope),
    Bounds(Bounds),
    Cache(CacheHint),
    Strategy(ReadingStrategy),
    Role(MatrixRole),
    Layout(MatrixLayout),
    Unlisted,
    Aligned,
}

/// The settings of one operation.
pub(crate) type Settings = heapless::Vec<Setting, 4>;

const UNLISTED: &str = "unlisted";
const ALIGNED: &str = "aligned";

impl Setting {
    /// What has to be said of `operation`: what it carries, less the defaults.
    pub(crate) fn all_of(operation: &Operation) -> impl Iterator<Item = Self> + use<> {
        let (op, ordering) = (operation.op(), operation.ordering());
        let all = [
            Self::Consistency(ordering.consistency),
            Self::Scope(ordering.scope),
            Self::Bounds(operation.bounds()),
            Self::Cache(operation.cache_hint()),
            Self::Strategy(operation.reading_strategy()),
            Self::Role(operation.matrix_role()),
            Self::Layout(operation.matrix_layout()),
        ];
        let unlisted = operation.is_unlisted().then_some(Self::Unlisted);
        let aligned = operation.is_aligned().then_some(Self::Aligned);
        all.into_iter()
            .chain(unlisted)
            .chain(aligned)
            .filter(move |it| it.suits(op) && !it.is_default())
    }

    /// The spellings of all of them.
    pub(super) fn names() -> impl Iterator<Item = &'static str> {
        (Consistency::ALL.iter().map(|it| it.name()))
            .chain(Scope::ALL.iter().map(|it| it.name()))
            .chain(Bounds::ALL.iter().map(|it| it.name()))
            .chain(CacheHint::ALL.iter().map(|it| it.name()))
            .chain(ReadingStrategy::ALL.iter().map(|it| it.name()))
            .chain(MatrixRole::ALL.iter().map(|it| it.name()))
            .chain(MatrixLayout::ALL.iter().map(|it| it.name()))
            .chain([UNLISTED, ALIGNED])
    }

    /// Adds it to the settings of an `op`.
    pub(crate) fn add_to(self, settings: &mut Settings, op: Op) -> Result<(), &'static str> {
        if !self.suits(op) {
            return Err("the operation has no such setting");
        }
        if settings.iter().any(|earlier| discriminant(earlier) == discriminant(&self)) {
            return Err("the operation already has a setting of this kind");
        }
        settings.push(self).map_err(|_| "the operation has too many settings")
    }

    /// `operation` with `settings`, unless they leave out one that has no default.
    pub(crate) fn apply_all(
        settings: &[Self],
        operation: Operation,
    ) -> Result<Operation, ErrorKind> {
        let has_role = settings.iter().any(|setting| matches!(setting, Self::Role(_)));
        if operation.op().signature().modifier == Modifier::Fragment && !has_role {
            return Err(ErrorKind::Invalid("a fragment needs a role: `a`, `b` or `accumulator`"));
        }
        Ok(settings.iter().fold(operation, |operation, setting| setting.apply(operation)))
    }

    fn apply(self, operation: Operation) -> Operation {
        let ordering = operation.ordering();
        match self {
            Self::Consistency(it) => operation.with_ordering(it.at(ordering.scope)),
            Self::Scope(it) => operation.with_ordering(ordering.consistency.at(it)),
            Self::Bounds(it) => operation.with_bounds(it),
            Self::Cache(it) => operation.with_cache_hint(it),
            Self::Strategy(it) => operation.with_reading_strategy(it),
            Self::Role(it) => operation.with_matrix_role(it),
            Self::Layout(it) => operation.with_matrix_layout(it),
            Self::Unlisted => operation.unlisted(),
            Self::Aligned => operation.aligned(),
        }
    }

    fn suits(self, op: Op) -> bool {
        match (self, op.signature().modifier) {
            (Self::Bounds(_), Modifier::Access(access)) => access != Access::Fence,
            (Self::Consistency(_) | Self::Scope(_), Modifier::Access(_))
            | (Self::Bounds(_), Modifier::Bounds | Modifier::Layout)
            | (Self::Aligned, Modifier::Alignment)
            | (Self::Strategy(_), Modifier::Strategy)
            | (Self::Role(_) | Self::Layout(_), Modifier::Fragment)
            | (Self::Layout(_), Modifier::Layout) => true,
            (Self::Cache(_), _) => matches!(op, Op::Load | Op::Store),
            (Self::Unlisted, _) => op == Op::Local,
            _ => false,
        }
    }

    const fn is_default(self) -> bool {
        matches!(
            self,
            Self::Consistency(Consistency::Weak)
                | Self::Scope(Scope::None)
                | Self::Bounds(Bounds::Default)
                | Self::Cache(CacheHint::Default)
                | Self::Strategy(ReadingStrategy::OutputLayout)
        )
    }
}

impl Operation {
    /// With the settings that `words` spell. For the C ABI.
    #[doc(hidden)]
    pub fn with_settings<'s>(
        self,
        words: impl Iterator<Item = &'s str>,
    ) -> Result<Self, ErrorKind> {
        let mut settings = Settings::new();
        for word in words {
            let setting = word.parse::<Setting>().or(Err("there is no such setting"));
            setting
                .and_then(|it| it.add_to(&mut settings, self.op()))
                .map_err(ErrorKind::Invalid)?;
        }
        Setting::apply_all(&settings, self)
    }
}

impl fmt::Display for Setting {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(match *self {
            Self::Consistency(it) => it.name(),
            Self::Scope(it) => it.name(),
            Self::Bounds(it) => it.name(),
            Self::Cache(it) => it.name(),
            Self::Strategy(it) => it.name(),
            Self::Role(it) => it.name(),
            Self::Layout(it) => it.name(),
            Self::Unlisted => UNLISTED,
            Self::Aligned => ALIGNED,
        })
    }
}

impl FromStr for Setting {
    type Err = UnknownValue;

    fn from_str(word: &str) -> Result<Self, UnknownValue> {
        (word.parse().map(Self::Consistency))
            .or_else(|_| word.parse().map(Self::Scope))
            .or_else(|_| word.parse().map(Self::Bounds))
            .or_else(|_| word.parse().map(Self::Cache))
            .or_else(|_| word.parse().map(Self::Strategy))
            .or_else(|_| word.parse().map(Self::Role))
            .or_else(|_| word.parse().map(Self::Layout))
            .or(match word {
                UNLISTED => Ok(Self::Unlisted),
                ALIGNED => Ok(Self::Aligned),
                _ => Err(UnknownValue("setting")),
            })
    }
}

serde_as_text!(Setting, "setting");
