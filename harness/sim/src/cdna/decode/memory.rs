//! The memory encodings: SMEM, DS, and FLAT with its global and scratch forms.

use super::Decoder;
use crate::cdna::inst::{Access, Action, Inst, Kind, Operand, Space};
use crate::cdna::operations::{atomic, find};
use crate::cdna::value::{field, flag, signed};

const LOAD: Kind = Kind::Load { signed: false };
const LOAD_SIGNED: Kind = Kind::Load { signed: true };
const STORE: Kind = Kind::Store { upper: false };
const STORE_UPPER: Kind = Kind::Store { upper: true };

/// The scalar base that stands for none.
const OFF: u32 = 0x7f;

/// Opcode, name, kind and bytes.
const FLAT: [(u32, &str, Kind, u32); 16] = [
    (16, "load_ubyte", LOAD, 1),
    (17, "load_sbyte", LOAD_SIGNED, 1),
    (18, "load_ushort", LOAD, 2),
    (19, "load_sshort", LOAD_SIGNED, 2),
    (20, "load_dword", LOAD, 4),
    (21, "load_dwordx2", LOAD, 8),
    (22, "load_dwordx3", LOAD, 12),
    (23, "load_dwordx4", LOAD, 16),
    (24, "store_byte", STORE, 1),
    (25, "store_byte_d16_hi", STORE_UPPER, 1),
    (26, "store_short", STORE, 2),
    (27, "store_short_d16_hi", STORE_UPPER, 2),
    (28, "store_dword", STORE, 4),
    (29, "store_dwordx2", STORE, 8),
    (30, "store_dwordx3", STORE, 12),
    (31, "store_dwordx4", STORE, 16),
];

/// As [`FLAT`]. The last number is for those that make two accesses: the unit of their offsets.
const DS: [(u32, &str, Kind, u32, Option<u32>); 24] = [
    (13, "ds_write_b32", STORE, 4, None),
    (14, "ds_write2_b32", STORE, 4, Some(4)),
    (15, "ds_write2st64_b32", STORE, 4, Some(256)),
    (30, "ds_write_b8", STORE, 1, None),
    (31, "ds_write_b16", STORE, 2, None),
    (54, "ds_read_b32", LOAD, 4, None),
    (55, "ds_read2_b32", LOAD, 4, Some(4)),
    (56, "ds_read2st64_b32", LOAD, 4, Some(256)),
    (57, "ds_read_i8", LOAD_SIGNED, 1, None),
    (58, "ds_read_u8", LOAD, 1, None),
    (59, "ds_read_i16", LOAD_SIGNED, 2, None),
    (60, "ds_read_u16", LOAD, 2, None),
    (77, "ds_write_b64", STORE, 8, None),
    (78, "ds_write2_b64", STORE, 8, Some(8)),
    (79, "ds_write2st64_b64", STORE, 8, Some(512)),
    (84, "ds_write_b8_d16_hi", STORE_UPPER, 1, None),
    (85, "ds_write_b16_d16_hi", STORE_UPPER, 2, None),
    (118, "ds_read_b64", LOAD, 8, None),
    (119, "ds_read2_b64", LOAD, 8, Some(8)),
    (120, "ds_read2st64_b64", LOAD, 8, Some(512)),
    (222, "ds_write_b96", STORE, 12, None),
    (223, "ds_write_b128", STORE, 16, None),
    (254, "ds_read_b96", LOAD, 12, None),
    (255, "ds_read_b128", LOAD, 16, None),
];

impl Decoder<'_> {
    pub(super) fn smem(&self) -> Option<Inst> {
        const NAMES: [&str; 5] = [
            "s_load_dword",
            "s_load_dwordx2",
            "s_load_dwordx4",
            "s_load_dwordx8",
            "s_load_dwordx16",
        ];
        let (code, second) = (field(self.first, 18, 8), self.second());
        let name = *NAMES.get(code as usize)?;
        let has_constant = flag(self.first, 17);
        let offset = if has_constant { signed(second.into(), 21) } else { 0 };
        let register = match (flag(self.first, 14), has_constant) {
            (true, _) => self.scalars(field(second, 25, 7), 1),
            (false, false) => self.scalars(field(second, 0, 7), 1),
            (false, true) => Operand::None,
        };
        let result = self.scalars(field(self.first, 6, 7), 1 << code);
        let base = self.scalars(2 * field(self.first, 0, 6), 2);
        Some(Inst::new(name, Action::ScalarLoad { offset }).with(&[result], &[base, register]))
    }

    pub(super) fn ds(&self) -> Option<Inst> {
        let (code, second, offset) = (field(self.first, 17, 8), self.second(), self.first & 0xffff);
        let data =
            |first, count| self.vectors_of(flag(self.first, 25), field(second, first, 8), count);
        let address = self.vectors(field(second, 0, 8), 1);
        self.refuse(flag(self.first, 16), "`gds`");
        let inst = |name: String, kind, bytes, unit: Option<u32>| {
            let scaled = |first| unit.map(|unit| i64::from(field(offset, first, 8) * unit));
            let (offset, second) = (scaled(0).unwrap_or(offset.into()), scaled(8));
            let access = Access { space: Space::Lds, kind, bytes, offset, second, polls: false };
            Inst::new(name, Action::Memory(access))
        };
        if let Some((_, name, kind, bytes, unit)) = DS.into_iter().find(|row| row.0 == code) {
            let (inst, count) = (inst(name.into(), kind, bytes, unit), bytes.div_ceil(4));
            return Some(match (kind, unit) {
                (Kind::Load { .. }, None) => inst.with(&[data(24, count)], &[address]),
                (Kind::Load { .. }, _) => inst.with(&[data(24, 2 * count)], &[address]),
                (_, None) => inst.with(&[], &[address, data(8, count)]),
                _ => inst.with(&[], &[address, data(8, count), data(16, count)]),
            });
        }
        Some(match code {
            // The patterns above rotate or follow a Fourier transform.
            61 if offset < 0xc000 => {
                Inst::new("ds_swizzle_b32", Action::Swizzle { pattern: offset })
                    .with(&[data(24, 1)], &[address])
            }
            63 => Inst::new("ds_bpermute_b32", Action::Gather { offset })
                .with(&[data(24, 1)], &[address, data(8, 1)]),
            _ => {
                let (row, returns) = (find(atomic::LDS, code & !32)?, flag(code, 5));
                let count = row.result?.registers();
                let name = if returns { row.name.replace('_', "_rtn_") } else { row.name.into() };
                let result = if returns { data(24, count) } else { Operand::None };
                let other = if row.sources.len() == 3 { data(16, count) } else { Operand::None };
                inst(format!("ds_{name}"), Kind::Atomic(row), 4 * count, None)
                    .with(&[result], &[address, data(8, count), other])
            }
        })
    }

    pub(super) fn flat(&self) -> Option<Inst> {
        let (code, second) = (field(self.first, 18, 7), self.second());
        let (prefix, space, address, base) = self.flat_address()?;
        let data = |first, count| self.vectors_of(flag(second, 23), field(second, first, 8), count);
        let (none, sc0, sc1) = (Operand::None, flag(self.first, 16), flag(self.first, 25));
        let (name, kind, bytes, result, values) = match FLAT.into_iter().find(|row| row.0 == code) {
            Some((_, name, kind @ Kind::Load { .. }, bytes)) => {
                (name.into(), kind, bytes, data(24, bytes.div_ceil(4)), [none; 2])
            }
            Some((_, name, kind, bytes)) => {
                (name.into(), kind, bytes, none, [data(8, bytes.div_ceil(4)), none])
            }
            None => {
                let row = find(atomic::GLOBAL, code).filter(|_| space != Space::Scratch)?;
                let count = row.result?.registers();
                let values = match row.sources.len() {
                    3 => [0, count].map(|skip| data(8, 2 * count).part(skip, count)),
                    _ => [data(8, count), none],
                };
                let result = if sc0 { data(24, count) } else { none };
                (format!("atomic_{}", row.name), Kind::Atomic(row), 4 * count, result, values)
            }
        };
        let offset = match space {
            Space::Flat => field(self.first, 0, 12).into(),
            _ => signed(self.first.into(), 13),
        };
        let polls = (sc0 || sc1) && result != none;
        let access = Access { space, kind, bytes, offset, second: None, polls };
        let inst = Inst::new(format!("{prefix}_{name}"), Action::Memory(access));
        Some(inst.with(&[result], &[address, values[0], values[1], base]))
    }

    /// The form's name and space, with the vector and scalar parts of the address.
    fn flat_address(&self) -> Option<(&'static str, Space, Operand, Operand)> {
        let (vector, base) = (field(self.second(), 0, 8), field(self.second(), 16, 7));
        let optional = |count| if base == OFF { Operand::None } else { self.scalars(base, count) };
        Some(match (field(self.first, 14, 2), flag(self.first, 13)) {
            (0, false) => ("flat", Space::Flat, self.vectors(vector, 2), Operand::None),
            (1, false) => ("scratch", Space::Scratch, Operand::None, optional(1)),
            (1, true) => ("scratch", Space::Scratch, self.vectors(vector, 1), optional(1)),
            (2, false) => {
                let address = self.vectors(vector, if base == OFF { 2 } else { 1 });
                ("global", Space::Global, address, optional(2))
            }
            _ => return None,
        })
    }

    /// Memory is coherent here, so these have nothing to do.
    pub(super) fn cache_control(&self) -> Option<Inst> {
        self.second();
        match field(self.first, 18, 7) {
            40 => Some(Inst::new("buffer_wbl2", Action::Nothing)),
            41 => Some(Inst::new("buffer_inv", Action::Nothing)),
            _ => None,
        }
    }
}
