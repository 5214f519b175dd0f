//! Writes a kernel definition together with a launch of it.

use super::json::{self, operator, parse_data, parse_type, uint};
use crate::case::{Buffer, Case, Contents, Expected, Tolerance};
use crate::cubecl::Definition;
use crate::launch::Binding;
use scopegen::ir::{Constant, Item};
use serde_json::{Value, json};
use std::cell::{Cell, RefCell};

/// Every buffer is launched as a tensor of this rank.
const RANK: usize = 2;

pub(super) struct Draft {
    pub(super) checked: Cell<bool>,
    /// The grid, then the block.
    pub(super) geometry: Cell<[[u32; 3]; 2]>,
    pub(super) tolerance: Cell<Tolerance>,
    /// The inputs, then the outputs.
    tensors: [RefCell<Vec<Tensor>>; 2],
    /// Each array's type and values, in the order of `named`.
    scalars: RefCell<Vec<(String, Vec<Constant>)>>,
    /// The open scopes, outermost first.
    scopes: RefCell<Vec<Value>>,
}

struct Tensor {
    binding: Value,
    item: Item,
    buffer: Buffer,
    /// The shape, then the strides.
    layout: [[u32; RANK]; 2],
}

/// Parameters.
impl Draft {
    /// One thread, with bounds checks and exact results.
    pub(super) fn new() -> Self {
        Self {
            checked: Cell::new(true),
            geometry: Cell::new([[1; 3]; 2]),
            tolerance: Cell::new(Tolerance::Exact),
            tensors: Default::default(),
            scalars: RefCell::default(),
            scopes: RefCell::new(vec![json::scope(0, &Value::Null)]),
        }
    }

    pub(super) fn threads(&self, count: u32) {
        self.geometry.set([[1; 3], [count, 1, 1]]);
    }

    pub(super) fn input(&self, data: &str) -> Value {
        self.tensor(Some(data), None)
    }

    /// An output that starts poisoned and must end as `data`.
    pub(super) fn output(&self, data: &str) -> Value {
        self.tensor(None, Some(data))
    }

    /// An input that the kernel changes.
    pub(super) fn in_place(&self, before: &str, after: &str) -> Value {
        self.tensor(Some(before), Some(after))
    }

    fn tensor(&self, before: Option<&str>, after: Option<&str>) -> Value {
        let data = after.or(before).expect("contents");
        let (ty, values) = parse_data(data);
        let (item, count) = (parse_type(ty), values.len() as u32);
        let contents = |data| parse_data(data).1.into_iter().collect::<Contents>();
        let mut tensors = self.tensors[usize::from(before.is_none())].borrow_mut();
        let kind = if before.is_some() { "GlobalInputArray" } else { "GlobalOutputArray" };
        let variable = json!({ kind: { "id": tensors.len(), "item": json::item(ty) } });
        let buffer = Buffer {
            name: format!("{kind} {}", tensors.len()),
            elem: item.elem(),
            before: before
                .map_or(Contents::poison((count * item.elem().size()) as usize), contents),
            after: after.map_or(Expected::Unchanged, |data| {
                Expected::Values(contents(data), self.tolerance.get())
            }),
        };
        let layout = [[1, count], [count, 1]];
        tensors.push(Tensor { binding: json::binding(ty, None), item, buffer, layout });
        variable
    }

    /// Gives a buffer a shape and strides.
    pub(super) fn shaped(&self, buffer: Value, shape: [u32; RANK], strides: [u32; RANK]) -> Value {
        let (kind, fields) = buffer.as_object().and_then(|it| it.iter().next()).expect("a buffer");
        let id = fields["id"].as_u64().expect("an id") as usize;
        let mut tensors = self.tensors[usize::from(kind == "GlobalOutputArray")].borrow_mut();
        tensors[id].layout = [shape, strides];
        buffer
    }

    /// Adds the array of all the scalars of one type.
    pub(super) fn scalars<const N: usize>(&self, data: &str) -> [Value; N] {
        let (ty, values) = parse_data(data);
        self.scalars.borrow_mut().push((ty.into(), values));
        std::array::from_fn(|id| json!({ "GlobalScalar": { "id": id, "elem": json::elem(ty) } }))
    }
}

/// The body.
impl Draft {
    /// Changes the innermost scope.
    pub(super) fn edit<T>(&self, change: impl FnOnce(&mut Value) -> T) -> T {
        change(self.scopes.borrow_mut().last_mut().expect("the root"))
    }

    /// Appends to one of the innermost scope's lists, and returns the position.
    pub(super) fn push(&self, list: &str, entry: Value) -> usize {
        self.edit(|scope| {
            let list = scope[list].as_array_mut().expect("a list");
            list.push(entry);
            list.len() - 1
        })
    }

    /// A new `Local` or `Slice` that the scope does not list.
    pub(super) fn undeclared(&self, kind: &str, ty: &str) -> Value {
        self.edit(|scope| {
            let id = scope["undeclared"].as_u64().expect("a count");
            scope["undeclared"] = json!(id + 1);
            json!({ kind: { "id": id, "item": json::item(ty), "depth": scope["depth"] } })
        })
    }

    pub(super) fn local(&self, ty: &str) -> Value {
        let local = self.undeclared("Local", ty);
        self.push("locals", local.clone());
        local
    }

    /// Records an operation that is not an operator.
    pub(super) fn raw(&self, family: &str, operation: Value) -> usize {
        self.push("operations", json!({ family: operation }))
    }

    pub(super) fn op(&self, name: &str, operands: &[&Value], out: &Value) {
        self.push("operations", operator(name, operands, out));
    }

    /// Records an operator with a new local as its result.
    pub(super) fn eval(&self, name: &str, operands: &[&Value], ty: &str) -> Value {
        let out = self.local(ty);
        self.op(name, operands, &out);
        out
    }

    /// A local that holds `data`, loaded from a buffer so that nothing folds.
    pub(super) fn given(&self, data: &str) -> Value {
        let ty = parse_data(data).0;
        self.eval("Index", &[&self.input(&data.replace("bool", "u32")), &uint(0)], ty)
    }

    /// Stores `value` in an output of its own, which must end as `data`.
    pub(super) fn expect(&self, value: &Value, data: &str) {
        self.op("IndexAssign", &[&uint(0), value], &self.output(&data.replace("bool", "u32")));
    }

    /// The scope that `write` fills, a level deeper.
    pub(super) fn child(&self, write: impl FnOnce()) -> Value {
        let layout_ref = self.edit(|parent| parent["layout_ref"].clone());
        let scope = json::scope(self.scopes.borrow().len(), &layout_ref);
        self.scopes.borrow_mut().push(scope);
        write();
        self.scopes.borrow_mut().pop().expect("the scope just opened")
    }

    pub(super) fn when(&self, condition: &Value, write: impl FnOnce()) {
        // Built by hand, since `json!` would copy the scope at every level.
        let mut branch = json!({ "Branch": { "If": { "cond": condition } } });
        branch["Branch"]["If"]["scope"] = self.child(write);
        self.push("operations", branch);
    }

    /// A range loop over `start`, `end` and perhaps a step.
    pub(super) fn range(&self, bounds: &[&Value], write: impl FnOnce(&Value)) {
        let mut i = Value::Null;
        let scope = self.child(|| {
            i = self.undeclared("Local", "u32");
            write(&i);
        });
        let (start, end, step) = (bounds[0], bounds[1], bounds.get(2));
        let range = json!({ "i": i, "start": start, "end": end, "step": step, "scope": scope });
        self.raw("Branch", json!({ "RangeLoop": range }));
    }
}

/// The results.
impl Draft {
    pub(super) fn to_json(&self) -> String {
        let [inputs, outputs] = self.tensors.each_ref().map(|tensors| {
            tensors.borrow().iter().map(|tensor| tensor.binding.clone()).collect::<Vec<_>>()
        });
        let mut named = vec![json!(["info", json::binding("u32", None)])];
        named.extend(self.scalars.borrow().iter().map(|(ty, values)| {
            let name = format!("scalars_{}", ty.replace("u32", "uint"));
            json!([name, json::binding(ty, Some(values.len()))])
        }));
        let [_, [x, y, z]] = self.geometry.get();
        let mut definition = json!({
            "inputs": inputs, "outputs": outputs, "named": named, "cube_dim": { "x": x, "y": y, "z": z },
        });
        definition["body"] = self.edit(Value::take);
        definition.to_string()
    }

    pub(super) fn case(self, name: &str) -> Result<Case, String> {
        let definition = Definition::from_json(&self.to_json());
        let kernel = definition.and_then(|it| it.import_owned(name, self.checked.get()));
        let kernel = kernel.map_err(|error| error.to_string())?;
        let (mut buffers, mut bindings) = (Vec::new(), Vec::new());
        for Tensor { item, buffer, layout, .. } in
            self.tensors.into_iter().flat_map(RefCell::into_inner)
        {
            let [shape, strides] = layout.map(|it| Vec::from_iter(it.into_iter().map(u64::from)));
            let length = buffer.before.size() as u64 / u64::from(item.size());
            bindings.push(Binding::Buffer { allocation: buffers.len(), length, shape, strides });
            buffers.push(buffer);
        }
        let scalars = self.scalars.into_inner().into_iter().flat_map(|(_, values)| values);
        bindings.extend(scalars.map(Binding::Scalar));
        Case::new(kernel, self.geometry.get()[0], buffers, &bindings)
            .map_err(|error| error.to_string())
    }
}
