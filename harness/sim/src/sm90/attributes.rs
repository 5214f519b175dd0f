//! The records of a cubin's `.nv.info` and `.nv.compat` sections.

pub(super) const PARAMETER_BANK: u8 = 0x0a;
pub(super) const REQUIRED_BLOCK: u8 = 0x10;
pub(super) const FRAME_BYTES: u8 = 0x11;
pub(super) const STACK_BYTES: u8 = 0x12;
pub(super) const PARAMETER: u8 = 0x17;
pub(super) const PARAMETER_BYTES: u8 = 0x19;
pub(super) const MOST_REGISTERS: u8 = 0x1b;
pub(super) const REGISTERS: u8 = 0x2f;
pub(super) const MBARRIERS: u8 = 0x38;
pub(super) const CLUSTER_SIZE: u8 = 0x3d;
pub(super) const EXPLICIT_CLUSTER: u8 = 0x3e;
/// What stands for `PARAMETER` when they take more than 4 KiB.
pub(super) const FAR_PARAMETER: u8 = 0x45;
pub(super) const BARRIERS: u8 = 0x4c;
/// In `.nv.compat`.
pub(super) const IS_FOR_ONE_CHIP: u8 = 0x09;

/// Each record's id, and its value as words.
#[derive(Default)]
pub(super) struct Attributes(Vec<(u8, Vec<u32>)>);

impl Attributes {
    /// A record is a format, an id and 16 bits: the value itself, or in format 4 the length of one.
    pub(super) fn parse(mut bytes: &[u8]) -> Result<Self, &'static str> {
        const CUT: &str = "an attribute is cut short";
        let mut records = Vec::new();
        while !bytes.is_empty() {
            let (&[format, id, low, high], rest) = bytes.split_first_chunk().ok_or(CUT)?;
            let short = u16::from_le_bytes([low, high]);
            let (words, length) = match format {
                1..=3 => (vec![short.into()], 0),
                4 => {
                    let words = rest.get(..short.into()).ok_or(CUT)?.as_chunks().0;
                    (words.iter().copied().map(u32::from_le_bytes).collect(), short.into())
                }
                _ => return Err("an attribute has an unknown format"),
            };
            records.push((id, words));
            bytes = &rest[length..];
        }
        Ok(Self(records))
    }

    pub(super) fn all(&self, id: u8) -> impl Iterator<Item = &[u32]> {
        self.0.iter().filter(move |record| record.0 == id).map(|record| &record.1[..])
    }

    /// The first with this id, if it has `N` words.
    pub(super) fn get<const N: usize>(&self, id: u8) -> Option<[u32; N]> {
        self.all(id).next()?.try_into().ok()
    }

    /// The value of a record that names this symbol.
    pub(super) fn of_symbol(&self, id: u8, symbol: usize) -> Option<u32> {
        self.all(id).find(|words| words.len() == 2 && words[0] as usize == symbol).map(|it| it[1])
    }
}
