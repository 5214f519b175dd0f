//! Records a definition as Scope IR: one operation for each of CubeCL's, and the casts that C++ would
//! add unasked. Nothing is lowered or folded here.

mod arithmetic;
mod control;
mod matrices;
mod memory;
mod names;
mod procedures;
mod prologue;
mod values;

use super::Error;
use super::error::refuse;
use super::format::{self, Binding, Call, Key, Meaning, Operation, Synchronization, Variable};
use names::{Entity, Names};
use rustc_hash::FxHashMap;
use scopegen::ir::{self, Convention, Elem, Item, Kernel, KernelBuilder};
use scopegen::{Consistency, MemoryScope};

type Result<T = ()> = std::result::Result<T, Error>;

struct Importer<'s, 'a> {
    s: &'s ir::Scope<'a>,
    names: Names,
    /// The root's `layout_ref`, which serves scopes that were opened before it was set.
    root_layout: Option<Variable>,
    /// How many of CubeCL's operations have been met.
    count: u32,
}

pub(super) fn import<'a>(
    definition: &format::Definition,
    name: &str,
    checked: bool,
    storage: &'a mut [u8],
) -> Result<Kernel<'a>> {
    let format::CubeDim { x, y, z } = definition.cube_dim;
    let builder = KernelBuilder::new(name, storage).block_size([x, y, z]).options(|options| {
        options.checked = checked;
        options.convention = Convention::CubeCl;
    });
    let (names, root_layout) = (Names::default(), definition.body.layout_ref);
    let mut importer = Importer { s: &builder, names, root_layout, count: 0 };
    importer.declare_buffers(definition, &builder);
    let imported = importer.declare_scalars(&definition.named).and_then(|()| {
        importer.declare_arrays(&definition.body);
        importer.scope(&definition.body)
    });
    // A builder that has failed no longer counts scopes, so what was refused after that may be sound.
    if builder.error().is_none() {
        imported?;
    }
    Ok(builder.finish()?)
}

/// A bool is a `u32` in global memory.
fn stored(binding: &Binding) -> Item {
    let item = binding.item.components;
    if item.elem() == Elem::Bool { item.with_elem(Elem::U32) } else { item }
}

impl Importer<'_, '_> {
    fn declare_buffers(&mut self, definition: &format::Definition, builder: &KernelBuilder<'_>) {
        for (id, item) in (0..=u16::MAX).zip(definition.inputs.iter().map(stored)) {
            let input = builder.input(&format!("input_{id}"), item);
            self.names.bind(Key::Input(id), Entity::Array(input, item));
        }
        for (id, item) in (0..=u16::MAX).zip(definition.outputs.iter().map(stored)) {
            let output = builder.output(&format!("output_{id}"), item);
            self.names.bind(Key::Output(id), Entity::Array(output, item));
        }
    }

    /// Scalars are mentioned in the order of `named`, which makes it the order of their arrays.
    fn declare_scalars(&mut self, named: &[(String, Binding)]) -> Result {
        let Some((_, arrays)) = named.split_first().filter(|((name, _), _)| name == "info") else {
            refuse!("`named` must start with `info`");
        };
        for (name, binding) in arrays {
            let (elem, Some(size @ 1..)) = (stored(binding).elem(), binding.size) else {
                refuse!("`{name}` in `named` needs a size, as an array of scalars has");
            };
            if self.names.get(Key::Scalar(0, elem)).is_some() {
                refuse!("`{name}` in `named` is a second array of {elem} scalars");
            }
            for id in (0..size).take_while(|_| self.s.error().is_none()) {
                let scalar = self.s.scalar_argument(id, elem);
                self.names.bind(Key::Scalar(id, elem), Entity::Value(scalar, elem.into()));
            }
        }
        Ok(())
    }

    /// Shared and local arrays last for the whole kernel, and their first mention types them.
    fn declare_arrays(&mut self, body: &format::Scope) {
        let (mut arrays, mut longest) = (Vec::new(), FxHashMap::default());
        body.visit_arrays(&mut |mention| {
            if let Variable::SharedMemory { length, .. } | Variable::LocalArray { length, .. } =
                *mention
                && let Some(key) = mention.key()
            {
                let longest = longest.entry(key).or_insert_with(|| {
                    arrays.push((key, mention.item()));
                    length
                });
                *longest = length.max(*longest);
            }
        });
        for (key, item) in arrays {
            let array = match key {
                Key::Shared(_) => self.s.create_shared(item, longest[&key]),
                _ => self.s.create_local_array(item, longest[&key]),
            };
            self.names.bind(key, Entity::Array(array, item));
        }
    }

    /// Records a scope's contents in the IR scope that is open.
    fn scope(&mut self, scope: &format::Scope) -> Result {
        let outer = self.names.enter();
        self.start_scope(scope)?;
        for (position, operation) in scope.operations.iter().enumerate() {
            let number = self.count;
            self.count += 1;
            self.s.set_tag(Some(number));
            self.operation(operation, scope, position)
                .map_err(|error| error.at(number, operation.name()))?;
        }
        self.s.set_tag(None);
        scope.writes_global.iter().try_for_each(|write| self.write_at_end(write))?;
        self.names.leave(outer);
        Ok(())
    }

    fn operation(
        &mut self,
        operation: &Operation,
        scope: &format::Scope,
        position: usize,
    ) -> Result {
        match (operation.call(), operation) {
            (Some(call), _) => self.call(&call)?,
            (_, Operation::Procedure(procedure)) => self.procedure(procedure, scope, position)?,
            (_, Operation::Metadata(metadata)) => self.metadata(metadata)?,
            (_, Operation::Branch(branch)) => self.branch(branch)?,
            (_, Operation::CoopMma(operation)) => self.matrix_operation(operation)?,
            (_, Operation::Synchronization(Synchronization::SyncUnits)) => self.s.barrier(),
            // `__threadfence` is a sequentially consistent fence.
            (_, Operation::Synchronization(Synchronization::SyncStorage)) => {
                self.s.fence(Consistency::SeqCst.at(MemoryScope::Gpu));
            }
            (None, Operation::Operator(_) | Operation::Subcube(_)) => {
                unreachable!("every operator is a call")
            }
        }
        Ok(())
    }

    fn call(&mut self, Call { meaning, operands, out, .. }: &Call<'_>) -> Result {
        match *meaning {
            Meaning::Arithmetic(op) => self.arithmetic(op, operands, out),
            Meaning::Function(op) => self.function(op, operands, out),
            Meaning::Shift(op) => self.shift(op, operands, out),
            Meaning::Comparison(op) => self.comparison(op, operands, out),
            Meaning::Logic(op) => self.logic(op, operands, out),
            Meaning::Select => self.select(operands, out),
            Meaning::Warp(op) => self.warp(op, operands, out),
            Meaning::Bitcast => self.bitcast(operands[0], out),
            Meaning::Assign if out.is_reference() => self.refer(out, self.place(operands[0])?),
            Meaning::Assign => {
                self.assign(self.local(out)?, self.operand(operands[0], out.elem())?)
            }
            Meaning::Slice => self.slice(operands[0], operands[1], operands[2], out),
            Meaning::Index(bounds) => self.index(operands[0], operands[1], out, bounds),
            Meaning::IndexAssign(bounds) => {
                self.index_assign(out, operands[0], operands[1], bounds)
            }
            Meaning::Atomic(op) => self.atomic(op, operands[0], &operands[1..], out),
            Meaning::AtomicStore => self.atomic_store(out, operands[0]),
        }
    }
}
