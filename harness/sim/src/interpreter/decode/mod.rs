//! Turns a verified kernel into [`Code`].
//!
//! Each operation becomes an instruction for each number of its vectors. Nothing is folded, merged or
//! moved, so what runs is what was built.

mod arrays;
mod control;
mod extensions;
mod indices;
mod matrix;
mod memory;
mod printing;
mod products;
mod registers;
mod values;

use super::action::Action;
use super::code::{ArrayId, Code, FragmentId, Instruction, Label, Register, Source, Uniform};
use control::Open;
use scopegen::ir::{
    Body, Builtin, Effect, Elem, Item, Kernel, Matrix, Op, Operation, Options, Variable,
    VariableKind,
};
use scopegen::{Error, Site};
use std::collections::HashMap;

pub(super) fn decode(kernel: &Kernel<'_>) -> Result<Code, Error> {
    let mut decoder = Decoder::new(kernel);
    let end = decoder.end;
    for (index, operation) in kernel.body().run_order() {
        decoder.site = operation.site(index);
        decoder.operation(&operation)?;
    }
    decoder.place(end);
    decoder.emit(Action::Halt, None, &[]);
    registers::reuse(&mut decoder.code);
    Ok(decoder.code)
}

struct Decoder<'a> {
    body: Body<'a>,
    options: Options,
    index_type: Elem,
    code: Code,
    /// Of the operation being decoded.
    site: Site,
    uniforms: HashMap<Uniform, Source>,
    /// The first register of each local and built-in. Those of a vector are consecutive.
    registers: HashMap<Variable, Register>,
    views: HashMap<Variable, View>,
    /// For each array that has views, the size of the smallest element among them.
    finest_views: HashMap<Variable, u32>,
    fragments: HashMap<Variable, FragmentId>,
    /// The fragments in which tiles are multiplied.
    workbenches: HashMap<Matrix, FragmentId>,
    /// The latest group product with a factor in registers.
    register_product: Option<u32>,
    /// The scopes around the operation being decoded.
    open: Vec<Open>,
    /// Where threads go to return.
    end: Label,
}

/// An array or a slice of one. `start` counts bytes, and `length` items.
#[derive(Clone, Copy)]
struct View {
    array: ArrayId,
    start: Source,
    length: Source,
}

impl<'a> Decoder<'a> {
    fn new(kernel: &Kernel<'a>) -> Self {
        let mut decoder = Self {
            body: *kernel.body(),
            options: kernel.options(),
            index_type: kernel.index_type(),
            code: Code { labels: vec![0], ..Code::default() },
            site: Site::new(0, Op::Block, None),
            uniforms: HashMap::new(),
            registers: HashMap::new(),
            views: HashMap::new(),
            finest_views: arrays::finest_views(kernel.body()),
            fragments: HashMap::new(),
            workbenches: HashMap::new(),
            register_product: None,
            open: Vec::new(),
            end: Label(0),
        };
        assert_eq!([0, 1].map(|bits| decoder.constant(bits)), [Source::ZERO, Source::TRUE]);
        decoder.declare_buffers();
        decoder.read_builtins();
        decoder
    }

    fn read_builtins(&mut self) {
        for variable in self.body.operations().flat_map(|operation| operation.operands()) {
            if let Some(VariableKind::Builtin(builtin)) = self.body.kind(variable)
                && builtin != Builtin::Rank
                && !self.registers.contains_key(&variable)
            {
                let register = self.register(variable, 0);
                self.emit(Action::Builtin(builtin), Some(register), &[]);
            }
        }
    }

    fn operation(&mut self, operation: &Operation) -> Result<(), Error> {
        let operands: Vec<_> = operation.operands().collect();
        let decoded = match operation.op().signature().effect {
            Effect::Declares => self.declaration(operation, &operands),
            Effect::Pure | Effect::Warp => self.calculation(operation, &operands),
            Effect::Memory => self.access(operation, &operands),
            Effect::Deferred => self.deferred(operation, &operands),
            Effect::WholeWarp => self.whole_warp(operation, &operands),
            Effect::Control => self.control(operation, &operands),
            Effect::Extension(_) => self.extension(operation, &operands),
            Effect::Schedule => Some(()),
            Effect::Prints => {
                self.printing(operation.op(), &operands);
                Some(())
            }
            _ => None,
        };
        let unknown = scopegen::ErrorKind::unsupported("this operation", "cpu");
        decoded.ok_or(unknown.at(self.site))
    }

    fn item(&self, variable: Variable) -> Item {
        self.body.item(variable).expect("the verifier has seen every variable")
    }

    /// One number of a value. A scalar gives its only one for every `component`.
    fn source(&mut self, variable: Variable, component: u8) -> Source {
        match self.body.kind(variable) {
            Some(VariableKind::Constant(constant)) => self.constant(constant.bits()),
            Some(VariableKind::Parameter(scalar)) => self.uniform(Uniform::Scalar(scalar.position)),
            Some(VariableKind::Builtin(Builtin::Rank)) => self.uniform(Uniform::Rank),
            _ => Source::Register(self.register(variable, component % self.item(variable).width())),
        }
    }

    fn sources(&mut self, variables: &[Variable], component: u8) -> Vec<Source> {
        variables.iter().map(|&variable| self.source(variable, component)).collect()
    }

    fn register(&mut self, variable: Variable, component: u8) -> Register {
        let width = self.item(variable).width();
        let first = self.registers.entry(variable).or_insert_with(|| {
            self.code.registers += u32::from(width);
            Register(self.code.registers - u32::from(width))
        });
        Register(first.0 + u32::from(component))
    }

    fn constant(&mut self, bits: u64) -> Source {
        self.uniform(Uniform::Constant(bits))
    }

    fn uniform(&mut self, uniform: Uniform) -> Source {
        *self.uniforms.entry(uniform).or_insert_with(|| {
            self.code.uniforms.push(uniform);
            Source::Uniform(self.code.uniforms.len() as u32 - 1)
        })
    }

    fn emit(&mut self, action: Action, result: Option<Register>, sources: &[Source]) {
        let mut operands = [Source::ZERO; _];
        operands[..sources.len()].copy_from_slice(sources);
        self.code.instructions.push(Instruction { action, result, operands, site: self.site });
    }

    /// Emits an instruction whose result goes to one number of `variable`.
    fn assign(&mut self, variable: Variable, component: u8, action: Action, sources: &[Source]) {
        let register = self.register(variable, component);
        self.emit(action, Some(register), sources);
    }

    fn compute(&mut self, op: Op, elem: Elem, sources: &[Source]) -> Source {
        self.temporary(Action::Compute(op, elem), sources)
    }

    /// Emits an instruction whose result goes to a register of its own.
    fn temporary(&mut self, action: Action, sources: &[Source]) -> Source {
        let register = Register(self.code.registers);
        self.code.registers += 1;
        self.emit(action, Some(register), sources);
        Source::Register(register)
    }
}
