//! Turns addresses, which in SSA are integers, back into pointers, so that LLVM can tell accesses
//! apart and choose addressing modes as it does for C.
//!
//! A pointer's name is `$v.p`. It has the plain name too only if something computes with its bits.

use super::Printer;
use super::template::Piece::{self, Name, Text, Typed};
use bytemuck::{Pod, Zeroable};
use scopegen_core::Error;
use scopegen_core::arena::Arena;
use scopegen_core::ssa::{Function, Node, Opcode, Space, Table, Value};

#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(4))]
struct Facts {
    /// Zero, or one more than the [`Space`] that it points into.
    space: u16,
    is_used_as_integer: u16,
}

/// Which live values are pointers.
pub(super) struct Pointers<'w>(Table<'w, Facts>);

impl<'w> Pointers<'w> {
    pub(super) const fn workspace_size(nodes: usize) -> usize {
        Table::<Facts>::workspace_size(nodes)
    }

    pub(super) fn find(function: &Function<'_>, arena: &mut Arena<'w>) -> Result<Self, Error> {
        let mut this = Self(Table::new(function, arena)?);
        for (value, node) in function.iter().filter(|(_, node)| node.is_live()) {
            let base = this.base(node);
            let space = match (node.opcode(), base) {
                (Opcode::Pointer, _) => Some(Space::Global),
                (Opcode::SharedAddress, _) => Some(Space::Shared),
                (Opcode::PrivateAddress, _) => Some(Space::Private),
                (Opcode::Add | Opcode::MulAdd | Opcode::MulAddWide, Some(base)) => {
                    this.space(node.arguments[base])
                }
                _ => None,
            };
            this.0[value] =
                Facts { space: space.map_or(0, |it| it as u16 + 1), is_used_as_integer: 0 };
            for other in (0..node.arguments.len()).filter(|it| Some(*it) != base) {
                this.0[node.arguments[other]].is_used_as_integer = 1;
            }
        }
        Ok(this)
    }

    /// Which argument is a pointer that the node advances or accesses.
    fn base(&self, node: &Node) -> Option<usize> {
        use Opcode::*;
        let mut candidates = match node.opcode() {
            Add => 0..2,
            MulAdd | MulAddWide => 2..3,
            Load | LoadInvariant | LoadOrdered | Store | StoreOrdered | Atomic => 0..1,
            _ => return None,
        };
        candidates.find(|it| self.space(node.arguments[*it]).is_some())
    }

    /// Where `value` points, if it is a pointer.
    pub(super) fn space(&self, value: Value) -> Option<Space> {
        Space::from_value((self.0[value].space as u8).checked_sub(1)?)
    }
}

pub(super) const fn pointer_type(space: Space) -> Piece {
    Text(match space {
        Space::Global => "ptr addrspace(1)",
        Space::Shared => "ptr addrspace(3)",
        Space::Private => "ptr addrspace(5)",
    })
}

impl Printer<'_, '_> {
    pub(super) fn derived_pointer(&mut self, node: &Node) {
        let (Some(space), Some(base)) = (self.pointers.space(self.value), self.pointers.base(node))
        else {
            return;
        };
        let template = match node.opcode() {
            Opcode::Add => "$v.p = getelementptr i8, $0 $1.p, $2",
            Opcode::MulAdd => {
                "$v.bytes = mul $A, $b
                 $v.p = getelementptr i8, $0 $1.p, $t $v.bytes"
            }
            _ => {
                "$v.a = zext $A to i64
                 $v.b = zext $B to i64
                 $v.bytes = mul i64 $v.a, $v.b
                 $v.p = getelementptr i8, $0 $1.p, i64 $v.bytes"
            }
        };
        let addend = node.arguments[usize::from(base == 0)];
        self.print_with(
            template,
            &[pointer_type(space), Name(node.arguments[base]), Typed(addend)],
        );
        self.pointer_as_integer();
    }

    pub(super) fn pointer_as_integer(&mut self) {
        let is_needed = self.pointers.0[self.value].is_used_as_integer != 0;
        if let Some(space) = self.pointers.space(self.value).filter(|_| is_needed) {
            self.print_with("$v = ptrtoint $0 $v.p to $t", &[pointer_type(space)]);
        }
    }

    /// The pointer that an access into `within` uses.
    pub(super) fn address(&mut self, node: &Node, within: Space) -> Piece {
        let pointer = pointer_type(within);
        let base = if self.pointers.space(node.arguments[0]).is_some() {
            Text("$a.p")
        } else {
            self.print_with("$v.base = inttoptr $A to $0", &[pointer]);
            Text("$v.base")
        };
        if node.immediates[1] == 0 {
            return base;
        }
        self.print_with("$v.at = getelementptr i8, $0 $1, i32 $j", &[pointer, base]);
        Text("$v.at")
    }
}
