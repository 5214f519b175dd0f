//! Tables that are worked out while this crate compiles, for what is looked up in every operation.

/// An array with the expression's value at each index: `core::array::from_fn` for constants.
#[doc(hidden)]
#[macro_export]
macro_rules! table {
    (|$index:ident| $entry:expr) => {{
        let mut $index: usize = 0;
        let mut table = [$entry; _];
        while $index < <[_]>::len(&table) {
            table[$index] = $entry;
            $index += 1;
        }
        table
    }};
}

/// The expression's value for the opcode of an SSA node, as one look-up that needs no bounds check.
#[doc(hidden)]
#[macro_export]
macro_rules! by_opcode {
    ($node:expr, |$opcode:ident| -> $ty:ty $entry:block) => {{
        const TABLE: &[$ty; 256] = &$crate::table!(|number| {
            let $opcode = match $crate::ssa::Opcode::from_value(number as u8) {
                Some(opcode) => opcode,
                None => $crate::ssa::Opcode::Entry,
            };
            $entry
        });
        TABLE[$node.opcode_number() as usize]
    }};
}
