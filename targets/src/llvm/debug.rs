//! Line information, as the metadata from which LLVM makes DWARF's line table.

use super::Printer;
use super::template::Piece::Number;
use crate::lines::{Lines, NO_ORIGIN};
use scopegen_core::ir::{Kernel, Position};

/// The module's flag that says it has such metadata.
pub(super) const FLAG: &str =
    "!llvm.module.flags = !{!1}\n!1 = !{i32 2, !\"Debug Info Version\", i32 3}\n";

/// Follows one function through its source.
pub(super) struct Debug<'s> {
    lines: Lines<'s>,
    position: Position,
}

impl<'s> Debug<'s> {
    pub(super) fn of(kernel: &Kernel<'s>) -> Option<Self> {
        let mut lines = Lines::of(kernel)?;
        lines.step(NO_ORIGIN).map(|position| Self { lines, position })
    }
}

impl Printer<'_, '_> {
    /// The numbers of the metadata for the function, its unit and its file. The module's flags come first.
    fn metadata_numbers(&self) -> [u32; 3] {
        [2, 3, 4].map(|first| first + 3 * self.kernel_number)
    }

    pub(super) fn declare_source(&mut self, kernel: &Kernel<'_>) {
        let [function, unit, file] = self.metadata_numbers();
        let Some(Debug { lines, position }) = &self.debug else { return };
        lines.quote_file(self.out.text("\n!").decimal(file).text(" = !DIFile(filename: "));
        let numbers = [function, unit, file, position.line].map(Number);
        self.expand(
            r#", directory: "")
!llvm.dbg.cu = !{!$1}
!$1 = distinct !DICompileUnit(language: DW_LANG_C, file: !$2, emissionKind: LineTablesOnly)
!$0 = distinct !DISubprogram(file: !$2, line: $3, scopeLine: $3, type: !DISubroutineType(types: !{}),
    spFlags: DISPFlagDefinition, unit: !$1, name: ""#,
            &numbers,
        );
        self.out.text(kernel.name()).text("\")\n");
    }

    /// Ties the function, whose heading is being printed, to its source.
    pub(super) fn name_source(&mut self) {
        if self.debug.is_some() {
            self.expand(" !dbg !$0", &self.metadata_numbers().map(Number));
        }
    }

    /// Ends an instruction of the node at hand with its position.
    #[cold]
    pub(super) fn locate(&mut self) {
        let Some(Debug { lines, position }) = &mut self.debug else { return };
        *position = lines.step(self.function[self.value].origin).unwrap_or(*position);
        // LLVM refuses a larger column.
        let (line, column) = (position.line, position.column.min(u16::MAX.into()));
        let numbers = [line, column, self.metadata_numbers()[0]].map(Number);
        self.expand(", !dbg !DILocation(line: $0, column: $1, scope: !$2)", &numbers);
    }
}
