//! How large a kernel's machine code is, read in one way from our listings and from LLVM's.

use serde::Serialize;

/// The size of one kernel's machine code.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct CodeSize {
    /// Its instructions, waits and padding included.
    pub instructions: u32,
    /// The vector registers that a lane takes, accumulation registers included.
    pub vgprs: u32,
}

impl CodeSize {
    /// Measures the [`listing`](super::listing) of one kernel.
    pub fn of(listing: &[u8]) -> Option<Self> {
        const UNITS: [&str; 7] = ["s_", "v_", "ds_", "global_", "scratch_", "buffer_", "flat_"];
        let listing = str::from_utf8(listing).ok()?;
        let (code, metadata) = listing.split_once(".amdgpu_metadata")?;
        let words = code.lines().filter_map(|line| line.split_whitespace().next());
        let is_mnemonic =
            |word: &&str| !word.ends_with(':') && UNITS.iter().any(|unit| word.starts_with(unit));
        let (_, count) = metadata.split_once(".vgpr_count:")?;
        let mut digits = count.trim_start().split(|it: char| !it.is_ascii_digit());
        let vgprs = digits.next()?.parse().ok()?;
        Some(Self { instructions: words.filter(is_mnemonic).count() as u32, vgprs })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_instructions_count() {
        let listing = "\t.text\ns_curve: ; @s_curve\n; v_mov_b32 in a comment\n\tv_mov_b32_e32 v0, 0\n\
            .LBB0_1:\n\ts_waitcnt vmcnt(0)\n\tglobal_store_dword v0, v0, s[0:1]\n\ts_endpgm\n\
            \t.fill 256, 4, 3212836864\n\t.amdgpu_metadata\n    .vgpr_count:     12\n";
        assert_eq!(CodeSize::of(listing.as_bytes()), Some(CodeSize { instructions: 4, vgprs: 12 }));
        assert_eq!(CodeSize::of(b".version 7.8"), None);
    }
}
