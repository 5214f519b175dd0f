//! Which operation an instruction comes from, for the simulators' reports.

use gimli::{DebugLine, DebugLineOffset, LittleEndian};
use object::{Object, ObjectSection, ObjectSymbol};
use std::sync::Arc;

/// Names what the instruction at an offset from the kernel's entry was made of, if that is known.
pub type Origins = Arc<dyn Fn(u64) -> Option<String> + Send + Sync>;

/// What follows the name of the instruction at `offset` in a report.
pub(crate) fn provenance(origins: Option<&Origins>, offset: u64) -> String {
    origins.and_then(|name| name(offset)).map(|it| format!(" of {it}")).unwrap_or_default()
}

/// DWARF's line table of a cubin or a code object with one kernel.
#[derive(Debug)]
pub struct LineTable {
    /// From each offset on, in order, the line of the code if it has one.
    rows: Vec<(u64, Option<u64>)>,
}

impl LineTable {
    /// That of the kernel with this `name`, if `module` has one and its instructions are those of `running`.
    pub fn of(module: &[u8], running: &[u8], name: &str) -> Option<Self> {
        let [module, running] = [module, running].map(|it| object::File::parse(it).ok());
        let (module, running) = (module?, running?);
        let (entry, code) = kernel(&module, name)?;
        if code != kernel(&running, name)?.1 {
            return None;
        }
        let table =
            DebugLine::new(module.section_by_name(".debug_line")?.data().ok()?, LittleEndian);
        let (mut program, mut rows) =
            (table.program(DebugLineOffset(0), 8, None, None).ok()?.rows(), Vec::new());
        while let Some((_, row)) = program.next_row().ok()? {
            let line = row.line().filter(|_| !row.end_sequence());
            rows.push((row.address().checked_sub(entry)?, line.map(u64::from)));
        }
        rows.sort_by_key(|(offset, _)| *offset);
        Some(Self { rows })
    }

    /// The line of the instruction at this offset from the entry.
    pub fn line(&self, offset: u64) -> Option<u64> {
        self.rows[..self.rows.partition_point(|(start, _)| *start <= offset)].last()?.1
    }
}

/// Its address and its instructions.
fn kernel<'a>(module: &object::File<'a>, name: &str) -> Option<(u64, &'a [u8])> {
    let symbol = module.symbol_by_name(name)?;
    let section = module.section_by_index(symbol.section_index()?).ok()?;
    Some((symbol.address(), section.data_range(symbol.address(), symbol.size()).ok()??))
}
