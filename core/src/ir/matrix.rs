use super::Elem;

named_enum! {
    /// A fragment's place in `D = A × B + C`.
    #[derive(Debug)]
    #[non_exhaustive]
    pub enum MatrixRole as "matrix role" {
        /// The left factor, `m` rows by `k` columns.
        A = "a",
        /// The right factor, `k` by `n`.
        B = "b",
        /// `C` or `D`, `m` by `n`.
        Accumulator = "accumulator",
    }
}

named_enum! {
    /// How a matrix lies in memory.
    #[derive(Debug)]
    #[allow(clippy::exhaustive_enums, reason = "a matrix has two axes")]
    pub enum MatrixLayout as "matrix layout" {
        /// The elements of a row are adjacent.
        RowMajor = "row_major",
        /// The elements of a column are adjacent.
        ColMajor = "col_major",
    }
}

/// The type of a matrix-unit fragment, which the lanes of a warp hold together.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub struct Matrix {
    /// Its place in the product.
    pub role: MatrixRole,
    /// `[m, n, k]` of the product, one of [`SHAPES`](Self::SHAPES).
    pub shape: [u8; 3],
    /// For a factor, a type of which `k` elements take 32 bytes. A product's accumulator is `f32`, or `i32`
    /// with integer factors, or may be `f16` with `f16` factors. Others are for casting and storing.
    pub elem: Elem,
    /// The layout of the memory it is loaded from.
    pub layout: MatrixLayout,
}

impl Matrix {
    /// The shapes of product that exist.
    pub const SHAPES: &'static [[u8; 3]] =
        &[[16, 16, 16], [32, 8, 16], [8, 32, 16], [16, 16, 32], [16, 16, 8]];

    /// A type with these fields.
    pub const fn new(role: MatrixRole, shape: [u8; 3], elem: Elem, layout: MatrixLayout) -> Self {
        Self { role, shape, elem, layout }
    }

    /// Whether its shape is for factors of 16 bits.
    pub(crate) const fn is_for_halves(self) -> bool {
        self.shape[2] == 16
    }

    /// Its rows and columns.
    pub const fn dimensions(self) -> [u32; 2] {
        let [m, n, k] = self.shape;
        let [rows, columns] = match self.role {
            MatrixRole::A => [m, k],
            MatrixRole::B => [k, n],
            MatrixRole::Accumulator => [m, n],
        };
        [rows as u32, columns as u32]
    }
}
