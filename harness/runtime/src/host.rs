//! Launches on the interpreter and the simulators.

use crate::launch::{Shape, put};
use crate::marshal::{self, Given};
use crate::module::Code;
use crate::{Argument, Error, Module, log, report};
use scopegen::ir::ArgumentKind;
use scopegen_sim::sm90::TensorMap;
use scopegen_sim::{Argument as Value, Dispatch, Races, Region, interpreter};
use std::ops::Range;
use std::sync::PoisonError;
use std::sync::atomic::Ordering::Relaxed;
use std::{ptr, slice};

/// More than any kernel asks of an address.
const ALIGNMENT: u64 = 128;

/// Where a kernel on the host finds the region of memory with this number.
///
/// They are too far apart for any index to reach another. Each starts just below a multiple of 4 GiB, so that an
/// address which drops a carry misses it.
pub const fn region_address(region: usize) -> u64 {
    ((region as u64 + 1) << 40) - ALIGNMENT
}

/// The memory of one array, or of several that overlap.
struct Span<'a> {
    name: &'a str,
    bytes: Range<u64>,
    is_written: bool,
}

impl Span<'_> {
    /// Where the kernel finds `address`, if this is the region with that number. It is aligned alike.
    const fn translate(&self, region: usize, address: u64) -> u64 {
        region_address(region) + self.bytes.start % ALIGNMENT + (address - self.bytes.start)
    }

    const fn start(&self) -> *mut u8 {
        if self.len() == 0 {
            ptr::dangling_mut()
        } else {
            ptr::with_exposed_provenance_mut(self.bytes.start as usize)
        }
    }

    const fn len(&self) -> usize {
        (self.bytes.end - self.bytes.start) as usize
    }
}

impl Module {
    /// The arguments have been checked.
    pub(crate) fn launch_on_host(
        &self,
        shape: Shape,
        arguments: &[Argument<'_>],
        lines: &mut String,
    ) -> Result<(), Error> {
        let (spans, span_of) = self.spans(arguments);
        let given = |position| match self.signature.given(arguments, position) {
            Given::Array { address, items, shape, strides } => {
                let region = span_of[position];
                Given::Array {
                    address: spans[region].translate(region, address),
                    items,
                    shape,
                    strides,
                }
            }
            scalar => scalar,
        };
        let spelt =
            marshal::spell_out(&self.kernel(), given, |table| region_address(spans.len() + table));

        // What the kernel only reads may be shared with other threads, or be mapped read-only, so it gets a copy.
        // SAFETY: each array is memory of the host that may be read.
        let read = |span: &Span<'_>| unsafe { slice::from_raw_parts(span.start(), span.len()) };
        let copy = |span: &Span<'_>| (!span.is_written).then(|| read(span).to_vec());
        let mut copies: Vec<_> = spans.iter().map(copy).collect();
        let of_arrays =
            spans.iter().zip(&mut copies).enumerate().map(|(region, (span, copy))| Region {
                name: span.name,
                address: span.translate(region, span.bytes.start),
                // SAFETY: nothing else uses a writable array meanwhile, and the spans are apart.
                bytes: copy.as_deref_mut().unwrap_or_else(|| unsafe {
                    slice::from_raw_parts_mut(span.start(), span.len())
                }),
            });
        let mut tables: Vec<_> = spelt.tables.iter().map(|it| (&it.name, it.to_vec())).collect();
        let of_tables = (spans.len()..).zip(&mut tables).map(|(region, (name, bytes))| Region {
            name,
            address: region_address(region),
            bytes,
        });
        let mut memory: Vec<_> = of_arrays.chain(of_tables).collect();
        let outcome = match self.run(shape, &spelt.values, &mut memory, &mut Races::Fault) {
            Err(Error::Fault(report)) => {
                Err(Error::Fault(format!("`{}` faulted: {report}", self.name)))
            }
            other => other.map(drop),
        };
        let Some(log) = memory.last().filter(|_| self.signature.has_log) else { return outcome };
        *lines += &log::printed(&self.kernel(), log.bytes);
        log::check_asserts(&self.kernel(), log.bytes, outcome)
    }

    /// Also gives the number of each array's span.
    fn spans(&self, arguments: &[Argument<'_>]) -> (Vec<Span<'_>>, Vec<usize>) {
        let arrays = self
            .kernel()
            .parameters()
            .zip(arguments)
            .filter_map(|(it, argument)| Some((it, argument.array()?.bytes())));
        let mut arrays: Vec<_> = arrays.collect();
        arrays.sort_by_key(|(_, bytes)| (bytes.is_empty(), bytes.start));
        let (mut spans, mut span_of) = (Vec::<Span<'_>>::new(), vec![0; arrays.len()]);
        for (parameter, bytes) in arrays {
            let position = usize::from(parameter.position);
            let is_written = self.signature.writes(position);
            match spans.last_mut() {
                Some(last) if !bytes.is_empty() && bytes.start < last.bytes.end => {
                    last.bytes.end = last.bytes.end.max(bytes.end);
                    last.is_written |= is_written;
                }
                _ => spans.push(Span { name: parameter.name, bytes, is_written }),
            }
            span_of[position] = spans.len() - 1;
        }
        (spans, span_of)
    }

    /// Runs it to the end. A simulator gives the instructions that it ran.
    pub(crate) fn run(
        &self,
        shape: Shape,
        values: &[Value],
        memory: &mut [Region<'_>],
        races: &mut Races,
    ) -> Result<u64, Error> {
        self.execute(shape, values, memory, races).map_err(|error| match error {
            Error::Fault(report) => Error::Fault(report::with_quotes(&self.kernel(), report)),
            other => other,
        })
    }

    fn execute(
        &self,
        shape: Shape,
        values: &[Value],
        memory: &mut [Region<'_>],
        races: &mut Races,
    ) -> Result<u64, Error> {
        let (kernel, Shape { grid, shared_items, shared_bytes }) = (self.kernel(), shape);
        if let Code::Interpreted(function) = &self.code {
            function.run(
                &interpreter::Launch { kernel, grid, arguments: values, shared_items },
                memory,
                races,
            )?;
            return Ok(0);
        }
        let mut packed = vec![0; self.signature.argument_bytes()];
        for (place, value) in self.signature.places.iter().zip(values) {
            match (*value, place.kind) {
                (
                    Value::Matrix(matrix),
                    ArgumentKind::TensorMap(map) | ArgumentKind::RankedTensorMap(map),
                ) => {
                    let encoded = TensorMap::new(map, matrix).encode();
                    packed[place.offset as usize..][..encoded.len()].copy_from_slice(&encoded);
                }
                (value, _) => put(&mut packed, place, value),
            }
        }
        let dispatch = Dispatch {
            grid,
            block: kernel.block_size(),
            arguments: &packed,
            seed: self.runs.fetch_add(1, Relaxed),
        };
        Ok(match &self.code {
            Code::Sm90(function) => function.run(&dispatch, shared_bytes, memory),
            Code::Cdna(function) => function.lock().unwrap_or_else(PoisonError::into_inner).run(
                &dispatch,
                shared_bytes,
                memory,
            ),
            Code::Interpreted(_) | Code::Loaded(_) => unreachable!("it is a simulator's"),
        }?)
    }
}
