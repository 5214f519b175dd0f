//! Enums whose variants each have a fixed number and a fixed spelling.

/// Declares such an enum with its conversions. `$what` names it in errors.
macro_rules! named_enum {
    (
        $(#[$attribute:meta])*
        $visibility:vis enum $name:ident as $what:literal {
            $($(#[doc = $doc:literal])* $variant:ident = $text:literal,)*
        }
    ) => {
        $(#[$attribute])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[repr(u8)]
        $visibility enum $name {
            $($(#[doc = $doc])* $variant,)*
        }

        impl $name {
            /// Every variant, in order of value.
            $visibility const ALL: &'static [Self] = &[$(Self::$variant),*];

            /// The spelling that `Display` prints and `FromStr` reads.
            $visibility const fn name(self) -> &'static str {
                match self {
                    $(Self::$variant => $text,)*
                }
            }

            /// The lines of its documentation, for the reference page.
            #[doc(hidden)]
            #[allow(dead_code, reason = "the page does not list private enums")]
            $visibility const fn description(self) -> &'static [&'static str] {
                match self {
                    $(Self::$variant => &[$($doc),*],)*
                }
            }

            /// The variant's number.
            #[inline]
            $visibility const fn value(self) -> u8 {
                self as u8
            }

            /// The variant with this number, if there is one.
            #[inline]
            $visibility const fn from_value(value: u8) -> Option<Self> {
                match value {
                    $(_ if value == Self::$variant as u8 => Some(Self::$variant),)*
                    _ => None,
                }
            }
        }

        impl core::fmt::Display for $name {
            fn fmt(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
                f.pad(self.name())
            }
        }

        impl core::str::FromStr for $name {
            type Err = $crate::UnknownValue;

            fn from_str(text: &str) -> Result<Self, Self::Err> {
                const NAMES: &[&str] = &[$($text),*];
                static PLACES: [u8; 2 * NAMES.len() + 1] = $crate::named::places(NAMES);
                let position = $crate::named::find(text, NAMES, &PLACES);
                position.map(|it| Self::ALL[it]).ok_or($crate::UnknownValue($what))
            }
        }

        impl TryFrom<u8> for $name {
            type Error = $crate::UnknownValue;

            fn try_from(value: u8) -> Result<Self, $crate::UnknownValue> {
                Self::from_value(value).ok_or($crate::UnknownValue($what))
            }
        }

        impl From<$name> for u8 {
            fn from(variant: $name) -> u8 {
                variant.value()
            }
        }

        serde_as_text!($name, $what);
    };
}

/// A hash table of one more than each name's position. A `match` on the names would take several kilobytes of code.
pub(crate) const fn places<const N: usize>(names: &[&str]) -> [u8; N] {
    assert!(names.len() < 256 && names.len() < N);
    let (mut places, mut position) = ([0; N], 0);
    while position < names.len() {
        let mut place = home(names[position], N);
        while places[place] != 0 {
            place = (place + 1) % N;
        }
        position += 1;
        places[place] = position as u8;
    }
    places
}

/// The position of `text` among the `names` that `places` is the table of.
pub(crate) fn find(text: &str, names: &[&str], places: &[u8]) -> Option<usize> {
    let (before, from_home) = places.split_at(home(text, places.len()));
    let mut taken = from_home.iter().chain(before).map_while(|it| usize::from(*it).checked_sub(1));
    taken.find(|position| names[*position] == text)
}

const fn home(name: &str, places: usize) -> usize {
    let (mut rest, mut hash) = (name.as_bytes(), 0_u32);
    while let [byte, others @ ..] = rest {
        (rest, hash) = (others, (hash.rotate_left(5) ^ *byte as u32).wrapping_mul(0x9e37_79b9));
    }
    ((hash as u64 * places as u64) >> 32) as usize
}

/// Serialises a type as its `Display` text and reads it back through `FromStr`.
macro_rules! serde_as_text {
    ($name:ty, $what:literal) => {
        #[cfg(feature = "serde")]
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serializer.collect_str(self)
            }
        }

        #[cfg(feature = "serde")]
        impl<'de> serde::Deserialize<'de> for $name {
            fn deserialize<D: serde::Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
                $crate::named::deserialize_text(input, $what)
            }
        }
    };
}

#[cfg(feature = "serde")]
pub(crate) fn deserialize_text<'de, T: core::str::FromStr, D: serde::Deserializer<'de>>(
    input: D,
    what: &'static str,
) -> Result<T, D::Error> {
    input.deserialize_str(Text::new(what))
}

/// Visits a string that spells a `T`.
#[cfg(feature = "serde")]
pub(crate) struct Text<T>(&'static str, core::marker::PhantomData<T>);

#[cfg(feature = "serde")]
impl<T> Text<T> {
    pub(crate) const fn new(what: &'static str) -> Self {
        Self(what, core::marker::PhantomData)
    }
}

#[cfg(feature = "serde")]
impl<T: core::str::FromStr> serde::de::Visitor<'_> for Text<T> {
    type Value = T;

    fn expecting(&self, f: &mut core::fmt::Formatter<'_>) -> core::fmt::Result {
        write!(f, "a known {}", self.0)
    }

    fn visit_str<E: serde::de::Error>(self, text: &str) -> Result<T, E> {
        text.parse().map_err(|_| E::invalid_value(serde::de::Unexpected::Str(text), &self))
    }
}
