//! Building, parsing and checking with storage from the heap.

use scopegen_core::Error;
use scopegen_core::ir::{Kernel, KernelBuf, KernelBuilder};
use scopegen_core::text::{self, ParseError};

pub(crate) type Owned = KernelBuf<Vec<u8>>;

/// More than any test's kernel takes, unless the test is about size.
pub(crate) const STORAGE: usize = 32 << 10;

pub(crate) fn own(kernel: &Kernel<'_>) -> Owned {
    KernelBuf::new(kernel, vec![0; kernel.body().storage_size()]).unwrap()
}

pub(crate) fn build(fill: impl FnOnce(&mut KernelBuilder<'_>)) -> Result<Owned, Error> {
    let mut storage = vec![0; STORAGE];
    let mut builder = KernelBuilder::new("test", &mut storage);
    fill(&mut builder);
    builder.finish().map(|kernel| own(&kernel))
}

/// Parses in dirty buffers of just the promised sizes, which therefore must be enough.
pub(crate) fn parse(source: &str) -> Result<Owned, ParseError<'_>> {
    let mut storage = vec![0xa5; text::storage_bound(source)];
    let mut workspace = vec![0xa5; text::workspace_bound(source)];
    let parsed = text::parse(source, &mut storage, &mut workspace);
    assert_eq!(parsed.err().and_then(|error| error.full_buffer()), None, "{source}");
    parsed.map(|kernel| own(&kernel))
}

/// A file whose line 3 is the first of `body`.
pub(crate) fn file_around(body: &str) -> String {
    let parameters = "input x: f32, input v: f32x4, input t: f32 rank 2, input h: f16, \
        output n: u32, output y: f32 rank 3, scalar a: f32";
    format!("scopegen 1\nkernel test({parameters}) {{\n{body}\n}}\n")
}

pub(crate) fn assert_text_round_trip(kernel: &Owned) {
    let printed = kernel.kernel().to_string();
    let parsed = parse(&printed).unwrap_or_else(|error| panic!("{error}\n{printed}"));
    assert_eq!(&parsed, kernel, "{printed}");
    assert_eq!(parsed.kernel().to_string(), printed);
}

pub(crate) fn assert_read_alike_however_saved(clean: &str) {
    for variant in [
        format!("\u{feff}{clean}"),
        format!("\n// Déjà vu\n{clean}\n\n// fin"),
        clean.replace('\n', "\r\n"),
        clean.replace('\n', "\r"),
        clean.replace('\n', " \t// naïve { ( \n\n"),
        clean.replace(' ', "\t"),
        clean.replace(' ', "\u{a0}"),
        clean.replace(", ", ",").replace(" = ", "="),
        clean.trim_end().into(),
    ] {
        assert_eq!(parse(&variant).unwrap(), parse(clean).unwrap(), "{variant:?}");
    }
}
