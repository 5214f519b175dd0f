//! Products on the matrix unit, and what else is done with fragments. No result depends on which lane has
//! which element.

use super::parameters::Fill;
use super::values::INDEX;
use super::{Generator, emit};
use crate::suite::kit::factors;
use scopegen::ir::{Elem, Matrix, ParameterKind};

pub(super) const LAYOUTS: [&str; 2] = ["row_major", "col_major"];

impl Generator<'_> {
    /// Those of the two factors of a product, for which the chip may need an extension.
    pub(super) fn factor_types(&mut self, needs_extension: bool) -> [Elem; 2] {
        let exists = |[elem, _]: &[Elem; 2]| !needs_extension || self.multiplies(*elem);
        let pairs: Vec<_> = factors::PAIRS.into_iter().filter(exists).collect();
        let pairs = if self.rng.bool() { &pairs[..2] } else { &pairs };
        self.pick(pairs)
    }

    fn multiplies(&self, elem: Elem) -> bool {
        factors::extension(elem).is_none_or(|it| self.recipe.extensions.contains(&it))
    }

    /// A product of small whole numbers, which is exact in any order, into the warp's own results.
    pub(super) fn matrix_product(&mut self) {
        if !self.has_whole_warps() || self.flow.trips > 4 {
            return;
        }
        let [first, second] = self.factor_types(true);
        let shapes = Matrix::SHAPES.iter().map(|it| it.map(u32::from));
        let shape = self.pick(&Vec::from_iter(shapes.filter(|it| it[2] == factors::depth(first))));
        let sum = if self.rng.bool() && first == Elem::F16 { Elem::F16 } else { first.sums() };
        let [a, b, c] = [("a", first), ("b", second), ("accumulator", sum)]
            .map(|(role, elem)| self.fragment(role, elem, shape));
        self.statements(2);
        let trips = self.below(4, true);
        emit!(self, "{c} = matrix_mul_add {a}, {b}, {c}");
        self.optional(|it| {
            emit!(it, "for i in 0..{trips} {{");
            emit!(it, "{c} = matrix_mul_add {a}, {b}, {c}");
            it.line("}");
        });
        self.optional(|it| it.line("warp_barrier"));

        let ([m, n, k], mut c, mut sum) = (shape, c, sum);
        if self.one_in(3) {
            sum = self.pick(&[Elem::F16, Elem::BF16, Elem::F32]);
            c = self.cast_fragment(&c, sum, &format!("matrix.accumulator {m}, {n}, {k}"));
        }
        if self.one_in(3) {
            self.optional(|it| it.touch_elements(&c, sum));
        }

        // A buffer of its own keeps the matrix aligned.
        let name = self.name("product");
        let length = self.theme.threads() / 32 * m * n;
        self.parameter(ParameterKind::Output, &name, sum.into(), length, Fill::Poison);
        let thread = self.temporary(INDEX, "fma @block_pos, @block_size, @thread_pos");
        let warp = self.temporary(INDEX, &format!("div {thread}, @warp_size"));
        let start = self.temporary(INDEX, &format!("mul {warp}, {}", m * n));
        let own = self.temporary(sum.into(), &format!("slice {name}, {start}, {length}"));
        let (layout, stride) = self.pick(&[(LAYOUTS[0], n), (LAYOUTS[1], m)]);
        emit!(self, "matrix_store.{layout} {own}, {stride}, {c}");
    }

    fn fragment(&mut self, role: &str, wanted: Elem, [m, n, k]: [u32; 3]) -> String {
        let declaration = format!("matrix.{role}.{} {m}, {n}, {k}", self.pick(&LAYOUTS));
        let other = match wanted {
            _ if role == "accumulator" || k == 16 => self.pick(&[Elem::F16, Elem::BF16]),
            Elem::I8 => Elem::U8,
            Elem::U8 => Elem::F8E4M3,
            Elem::F8E4M3 => Elem::F8E5M2,
            Elem::F8E5M2 => Elem::I8,
            _ => wanted,
        };
        let elem = self.pick(&[wanted, wanted, other]);
        let name = self.temporary(elem.into(), &declaration);
        if self.one_in(4) {
            // Above zero, since the sign of a sum of zeros depends on how it starts.
            emit!(self, "{name} = matrix_fill {}", self.rng.u32(1..=2));
        } else {
            let input = format!("matrix_{elem}");
            self.parameter(ParameterKind::Input, &input, elem.into(), 32 * 48, Fill::Small);
            emit!(
                self,
                "{name} = matrix_load {input}, {}",
                self.pick(&[32, if k == 32 { 48 } else { 40 }])
            );
        }
        if self.one_in(6) {
            self.optional(|it| it.touch_elements(&name, elem));
        }
        if elem == wanted { name } else { self.cast_fragment(&name, wanted, &declaration) }
    }

    /// Adds 0 or 1 to each element, by its row and column.
    fn touch_elements(&mut self, fragment: &str, elem: Elem) {
        let (length, counter) =
            (self.temporary(INDEX, &format!("matrix_len {fragment}")), self.name("i"));
        let kind = self.rng.u32(..3);
        // No lane has more than 16 elements, and what lies past its last is left alone.
        emit!(self, "for {counter} in 0..{} {{", if kind == 0 { "16" } else { &length });
        let mut index = counter;
        if kind == 1 {
            let staggered = self.temporary(INDEX, &format!("add {index}, @lane_pos"));
            index = self.temporary(INDEX, &format!("rem {staggered}, {length}"));
        }
        let index = self.retyped(index, 16);
        let [row, column] = ["row", "column"]
            .map(|it| self.temporary(INDEX, &format!("matrix_{it} {fragment}, {index}")));
        let pattern = self.rng.u32(..);
        let place = self.temporary(INDEX, &format!("fma {row}, 5, {column}"));
        let shifted = self.temporary(INDEX, &format!("shr {pattern}:u32, {place}"));
        let bit = self.temporary(INDEX, &format!("and {shifted}, 1"));
        // The 8-bit floats have no arithmetic.
        let wide = if elem.is_fp8() { Elem::F32 } else { elem };
        let old = self.temporary(elem.into(), &format!("matrix_extract {fragment}, {index}"));
        let [old, addend] = [old, bit].map(|it| self.temporary(wide.into(), &format!("cast {it}")));
        let sum = self.temporary(wide.into(), &format!("add {old}, {addend}"));
        let new = self.temporary(elem.into(), &format!("cast {sum}"));
        emit!(self, "{fragment} = matrix_insert {fragment}, {index}, {new}");
        self.line("}");
    }

    /// A new fragment that is declared by `declaration`, with the elements of `source`.
    fn cast_fragment(&mut self, source: &str, elem: Elem, declaration: &str) -> String {
        let name = self.temporary(elem.into(), declaration);
        emit!(self, "{name} = matrix_cast {source}");
        name
    }
}
