//! Turns addresses, which in SSA are integers, back into pointers, so that LLVM can tell accesses
//! apart and choose addressing modes as it does for C.
//!
//! A pointer's name is `$v.p`. It has the plain name too only if something computes with its bits.

use super::Printer;
use super::template::Piece::{self, Name, Text, Typed};
use scopegen_core::ssa::{Function, Node, Opcode, Space};

/// In a node's `scratch`: zero, or one more than the [`Space`] that it points into.
const SPACE: u32 = 3;
const USED_AS_INTEGER: u32 = 4;

pub(super) fn find(function: &mut Function<'_>) {
    function.nodes.iter_mut().for_each(|node| node.scratch = 0);
    for position in 0..function.nodes.len() {
        let node = function.nodes[position];
        if !node.is_live() {
            continue;
        }
        let base = base(function, &node);
        function.nodes[position].scratch |= match (node.opcode(), base) {
            (Opcode::Pointer, _) => Space::Global as u32 + 1,
            (Opcode::SharedAddress, _) => Space::Shared as u32 + 1,
            (Opcode::PrivateAddress, _) => Space::Private as u32 + 1,
            (Opcode::Add | Opcode::MulAdd | Opcode::MulAddWide, Some(base)) => {
                function[node.arguments[base]].scratch & SPACE
            }
            _ => 0,
        };
        for other in (0..node.arguments.len()).filter(|it| Some(*it) != base) {
            function.nodes[node.arguments[other].index() as usize].scratch |= USED_AS_INTEGER;
        }
    }
}

/// Which argument is a pointer that the node advances or accesses.
fn base(function: &Function<'_>, node: &Node) -> Option<usize> {
    use Opcode::*;
    let mut candidates = match node.opcode() {
        Add => 0..2,
        MulAdd | MulAddWide => 2..3,
        Load | LoadInvariant | LoadOrdered | Store | Atomic => 0..1,
        _ => return None,
    };
    candidates.find(|it| space(&function[node.arguments[*it]]).is_some())
}

/// Where the node points, if it is a pointer.
pub(super) fn space(node: &Node) -> Option<Space> {
    Space::from_value(((node.scratch & SPACE) as u8).checked_sub(1)?)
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
        let (Some(space), Some(base)) = (space(node), base(self.function, node)) else { return };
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
        self.pointer_as_integer(node);
    }

    pub(super) fn pointer_as_integer(&mut self, node: &Node) {
        if let Some(space) = space(node).filter(|_| node.scratch & USED_AS_INTEGER != 0) {
            self.print_with("$v = ptrtoint $0 $v.p to $t", &[pointer_type(space)]);
        }
    }

    /// The pointer that an access into `within` uses.
    pub(super) fn address(&mut self, node: &Node, within: Space) -> Piece {
        let pointer = pointer_type(within);
        let base = if space(&self.function[node.arguments[0]]).is_some() {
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
