//! The tables in a GPU's memory through which CubeCL's convention passes shapes and scalars.

use crate::launch::Shape;
use crate::marshal::{self, Given};
use crate::module::Function;
use crate::{BadLaunch, Buffer, Error, Event, Module, Stream};
use scopegen::ir::ArgumentKind;
use scopegen_sim::Argument as Value;
use std::sync::PoisonError;

/// What each table's start is a multiple of.
const ALIGNMENT: usize = 16;

/// A module's launches take turns at one buffer.
pub(crate) struct Tables {
    bytes: Vec<u8>,
    /// Of each table in those.
    starts: Vec<usize>,
    buffer: Buffer<u8>,
    /// The end of the latest launch.
    is_free: Event,
}

impl Module {
    /// `value` gives each argument that is not the address of a table.
    pub(crate) fn launch_with_tables<'a>(
        &self,
        function: &Function,
        stream: &Stream,
        shape: Shape,
        given: impl Fn(usize) -> Given<'a> + Copy,
        value: impl Fn(ArgumentKind) -> Option<Value>,
    ) -> Result<(), Error> {
        let (context, kernel) = (&self.context, self.kernel());
        if stream.is_capturing()? {
            let why = "its arguments lie in memory that its next launch overwrites";
            return Err(BadLaunch(format!(
                "no graph can capture `{}`, which has the `cubecl` convention: {why}",
                self.name
            ))
            .into());
        }
        let mut turn = self.tables.lock().unwrap_or_else(PoisonError::into_inner);
        let tables = match &mut *turn {
            Some(tables) => tables,
            none => none.insert(Tables {
                bytes: Vec::new(),
                starts: Vec::new(),
                buffer: context.zeros(0)?,
                is_free: context.new_event()?,
            }),
        };
        let Tables { bytes, starts, buffer, is_free } = tables;

        bytes.clear();
        starts.clear();
        for place in self.signature.places.iter().filter(|it| value(it.kind).is_none()) {
            bytes.resize(bytes.len().next_multiple_of(ALIGNMENT), 0);
            starts.push(bytes.len());
            marshal::write_table(&kernel, place.kind, given, bytes);
        }
        if buffer.len() < bytes.len() {
            *buffer = context.zeros(bytes.len().next_power_of_two())?;
        }
        stream.wait_for(is_free)?;
        // SAFETY: the buffer has room, and a driver takes its copy of pageable memory before it returns.
        context.call(|driver| unsafe { driver.copy_in(buffer.address(), bytes, stream.handle) })?;
        let mut addresses =
            starts.iter().map(|start| Value::Address(buffer.address() + *start as u64));
        let value =
            |_, kind| value(kind).or_else(|| addresses.next()).expect("each table was written");
        // SAFETY: the arguments have been checked.
        let launched = unsafe { self.enqueue(function, stream, shape, value) };
        // Even without the launch, the copy could overwrite the tables of the next.
        launched.and(stream.record(is_free))
    }
}
