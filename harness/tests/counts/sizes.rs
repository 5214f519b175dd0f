//! The size of each bundled kernel's code, and its registers.

use crate::Outcome;
use scopegen::ir::Kernel;
use scopegen::{Format, Target, Vendor};
use scopegen_harness::amd::CodeSize;
use scopegen_harness::kernels;
use scopegen_runtime::heap::Compiler;
use snapbox::{assert_data_eq, file};

#[test]
fn snapshot_of_the_table() -> Outcome {
    let mut table = String::from("kernel\tchip\tbytes\tinstructions\tregisters\n");
    for bundled in kernels::ALL {
        let kernel = bundled.case().kernel;
        for &chip in Target::ALL.iter().filter(|chip| chip.has_format(Format::Native)) {
            let [bytes, instructions, registers] = measure(&kernel.kernel(), chip)?;
            table += &format!("{}\t{chip}\t{bytes}\t{instructions}\t{registers}\n", bundled.name);
        }
    }
    assert_data_eq!(table, file!["sizes.tsv": Text].raw());
    Ok(())
}

/// Bytes, instructions and registers: vector registers for AMD, and virtual ones in PTX.
fn measure(kernel: &Kernel<'_>, chip: Target) -> Outcome<[usize; 3]> {
    let bytes = Compiler::default().compile(kernel, chip)?.len();
    let listing = String::from_utf8(Compiler::new(Format::Assembly).compile(kernel, chip)?)?;
    if chip.vendor() == Vendor::Amd {
        let size = CodeSize::of(listing.as_bytes()).ok_or("the listing has no register count")?;
        return Ok([bytes, size.instructions as usize, size.vgprs as usize]);
    }
    let is_instruction = |line: &&str| line.starts_with('\t') && !line.starts_with("\t.");
    let declared = |line: &str| line.strip_suffix(">;")?.split_once('<')?.1.parse::<usize>().ok();
    let lines = listing.lines();
    Ok([bytes, lines.clone().filter(is_instruction).count(), lines.filter_map(declared).sum()])
}
