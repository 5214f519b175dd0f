//! Loaded code, and its launches.

use super::queues::Work;
use super::{Answer, Driver, Handle, explain, require};
use crate::{Function, Module};
use scopegen_sim::{Dispatch, Region, from_image};
use std::slice;

pub struct Loaded {
    module: Handle,
    pub function: Function,
    /// The most that a launch may ask for.
    pub dynamic_shared_bytes: u32,
}

#[derive(Clone)]
pub struct Launch {
    pub function: Handle,
    pub grid: [u32; 3],
    pub block: [u32; 3],
    pub shared_bytes: u32,
    pub arguments: Vec<u8>,
}

impl Driver {
    pub fn load(&mut self, read: impl FnOnce() -> Answer<Module>) -> Answer<Handle> {
        let (context, handle) = (self.context()?, self.new_handle());
        Ok(self.modules.add(context, handle, read()?))
    }

    /// Neither driver promises to wait for the module's launches, so those that are queued will fault.
    pub fn unload(&mut self, module: Handle) -> Answer {
        let context = self.context_without_capture()?;
        self.modules.remove(context, module)?;
        self.functions.0.retain(|_, it| it.module != module);
        Ok(())
    }

    pub fn find(
        &mut self,
        module: Handle,
        dynamic_shared_bytes: u32,
        find: impl FnOnce(&Module) -> Answer<Function>,
    ) -> Answer<Handle> {
        let (context, handle) = (self.context()?, self.new_handle());
        let function = find(self.modules.get(context, module)?)?;
        Ok(self.functions.add(context, handle, Loaded { module, function, dynamic_shared_bytes }))
    }

    pub fn function(&mut self, function: Handle) -> Answer<&mut Loaded> {
        self.functions.get(self.context()?, function)
    }

    /// How many of its blocks a multiprocessor holds.
    pub fn occupancy(&mut self, function: Handle, shared_bytes: usize) -> Answer<i32> {
        Ok((shared_bytes <= self.function(function)?.dynamic_shared_bytes as usize).into())
    }

    pub fn launch(&mut self, launch: Launch, stream: Handle) -> Answer {
        require(launch.shared_bytes <= self.function(launch.function)?.dynamic_shared_bytes)?;
        require(!launch.grid.contains(&0) && !launch.block.contains(&0))?;
        self.enqueue(stream, Work::Launch(launch))
    }

    pub(super) fn run(&mut self, context: Handle, launch: &Launch) -> Answer {
        let Launch { function, grid, block, shared_bytes, ref arguments } = *launch;
        let dispatch = Dispatch { grid, block, arguments, seed: self.next_serial() };
        let unloaded = |_| explain(crate::FAULT)("a module was unloaded before its launch had run");
        let function = &self.functions.get(context, function).map_err(unloaded)?.function;
        let region =
            |(address, bytes)| Region { name: "memory", address, bytes: Vec::as_mut(bytes) };
        let mut memory: Vec<_> = self.allocations.of(context).map(region).collect();
        function.run(&dispatch, shared_bytes, &mut memory).map(drop).map_err(explain(crate::FAULT))
    }
}

/// A driver is not told the size of the file, and takes it to end with the last of its tables and sections.
///
/// # Safety
///
/// `image` is a 64-bit ELF file, or a string.
pub unsafe fn elf_file<'a>(image: *const u8) -> Option<&'a [u8]> {
    const HAS_NO_BYTES: usize = 8;
    // SAFETY: the comparison stops at a string's NUL, and the rest lies where the file's header says.
    unsafe {
        let field = |at, size| from_image(slice::from_raw_parts(image.add(at), size)) as usize;
        (0..4).all(|at| image.add(at).read() == b"\x7fELF"[at]).then(|| {
            let (table, sections) = (field(40, 8), field(60, 2));
            let headers = (0..sections).map(|section| table + 64 * section);
            let filled = headers.filter(|at| field(at + 4, 4) != HAS_NO_BYTES);
            let ends = filled.map(|at| field(at + 24, 8) + field(at + 32, 8));
            let tables_end = (table + 64 * sections).max(field(32, 8) + 56 * field(56, 2));
            slice::from_raw_parts(image, ends.fold(tables_end, usize::max))
        })
    }
}
