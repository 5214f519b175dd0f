//! The compiler's tables, from which Python makes the names that kernels use.

use crate::errors::spelt;
use pyo3::prelude::*;
use pyo3::types::{PyBool, PyFloat};
use scopegen::ir::{Bounds, Builtin, CacheHint, Constant, Elem, Literal, MatrixLayout, Op};
use scopegen::{Consistency, MemoryScope};

/// Its name, its operands' roles, its result's role, its effect, whether it takes integers, and its meaning.
type Row = (&'static str, Vec<String>, Option<String>, String, bool, String);

/// A row for each operation.
#[pyfunction]
pub(crate) fn operations() -> Vec<Row> {
    let row = |op: &Op| {
        let signature = op.signature();
        (
            op.name(),
            signature.operands.iter().map(|role| format!("{role:?}")).collect(),
            signature.result.map(|role| format!("{role:?}")),
            format!("{:?}", signature.effect),
            signature.types.iter().any(|elem| !elem.is_float()),
            op.description().concat().trim().into(),
        )
    };
    Op::ALL.iter().map(row).collect()
}

/// The name of each built-in.
#[pyfunction]
pub(crate) fn builtins() -> Vec<&'static str> {
    Builtin::ALL.iter().map(|it| it.name()).collect()
}

/// Each element type's name, its bits, and the widths of its vectors.
#[pyfunction]
pub(crate) fn types() -> Vec<(&'static str, u32, Vec<u32>)> {
    let widths = |elem: Elem| elem.items().map(|item| item.width().into()).collect();
    Elem::ALL.iter().map(|elem| (elem.name(), elem.bits(), widths(*elem))).collect()
}

/// Each keyword that gives an operation a setting, with the words that it takes.
#[pyfunction]
pub(crate) fn settings() -> Vec<(&'static str, Vec<String>)> {
    fn words(all: &[impl ToString]) -> Vec<String> {
        all.iter().map(ToString::to_string).filter(|word| word != "default").collect()
    }
    vec![
        ("consistency", words(Consistency::ALL)),
        ("scope", words(MemoryScope::ALL)),
        ("bounds", words(Bounds::ALL)),
        ("cache", words(CacheHint::ALL)),
        ("layout", words(MatrixLayout::ALL)),
    ]
}

/// Whether `number` is a value of the type, or rounds to one if that is a float.
#[pyfunction]
pub(crate) fn holds(elem: &str, number: &Bound<'_, PyAny>) -> PyResult<bool> {
    Ok(constant(spelt(elem)?, number).is_some())
}

/// A `bool`, an `int` or a `float` as a value of `elem`. As in Python, a `bool` is also an integer.
pub(crate) fn constant(elem: Elem, number: &Bound<'_, PyAny>) -> Option<Constant> {
    let literal = if let Ok(float) = number.cast::<PyFloat>() {
        elem.is_float().then(|| Literal::Float(float.value()))?
    } else if elem == Elem::Bool {
        Literal::Bool(number.cast::<PyBool>().ok()?.is_true())
    } else if let Ok(small) = number.extract::<i64>() {
        small.into()
    } else if let Ok(large) = number.extract::<u64>() {
        large.into()
    } else {
        Literal::Float(number.extract().ok().filter(|_| elem.is_float())?)
    };
    Constant::new(elem, literal)
}
