//! Loads, stores, atomics and fences. LLVM's memory model has every ordering and scope as it is,
//! but for clusters, which widen to the device.

use super::Printer;
use super::control::Label;
use super::pointers::pointer_type;
use super::template::Piece::{self, Number, Shape, Text, Typed};
use super::template::type_name;
use scopegen_core::ir::CacheHint;
use scopegen_core::ssa::{Access, AtomicOp, Node, Opcode, Type, Value, Width};
use scopegen_core::{Consistency, MemoryScope};

/// The registers that an access moves.
#[derive(Clone, Copy)]
struct Data {
    ty: Type,
    count: u32,
    width: Width,
}

impl Data {
    const fn in_registers(self) -> Piece {
        Shape(type_name(self.ty), self.count)
    }

    /// Its type and size in memory.
    const fn in_memory(self) -> (Piece, u32) {
        match self.width {
            Width::Full => (self.in_registers(), self.count * self.ty.bits() / 8),
            Width::U8 | Width::S8 => (Text("i8"), 1),
            Width::U16 | Width::S16 => (Text("i16"), 2),
        }
    }
}

impl Printer<'_, '_> {
    /// A load, store or atomic, in a block of its own if it is guarded.
    pub(super) fn access(&mut self, node: &Node) {
        let (access, guard) = (Access::from_bits(node.immediates[0]), node.arguments[1]);
        let data = self.data(node, access.width);
        let (inside, after) = (Label::then(self.value), Label::end(self.value));
        let skipped_from = (guard != Value::NONE).then(|| self.branch(guard, after));
        let result = Text(if skipped_from.is_some() { "$v.read" } else { "$v" });

        let (in_memory, size) = data.in_memory();
        let (ordering, is_atomic) =
            (access.ordering, access.ordering.consistency != Consistency::Weak);
        let common = [
            result,
            in_memory,
            pointer_type(access.space),
            self.address(node, access.space),
            Text(if is_atomic { scope(ordering.scope) } else { "" }),
            Text(consistency(ordering.consistency)),
            Number(size),
            Text(if is_atomic { " atomic" } else { "" }),
        ];
        match node.opcode() {
            Opcode::Store | Opcode::StoreOrdered => self.store(node, access, data, common),
            Opcode::Atomic => self.atomic(node, access, common),
            _ => self.load(access, common),
        }

        let has_result = !matches!(node.opcode(), Opcode::Store | Opcode::StoreOrdered);
        if let Some(from) = skipped_from {
            self.start(after);
            if has_result {
                let pieces = [data.in_registers(), Piece::Label(inside), Piece::Label(from)];
                self.print_with("$v = phi $0 [$v.read, %$1], [zeroinitializer, %$2]", &pieces);
            }
        }
        if has_result && data.count > 1 {
            self.scatter(data.in_registers());
        }
    }

    fn data(&self, node: &Node, width: Width) -> Data {
        let function = self.function;
        let (first, count) = match (node.opcode(), node.ty()) {
            (Opcode::Store | Opcode::StoreOrdered, _) => {
                first_and_count(function.list(node.arguments[2]))
            }
            (_, Type::None) => first_and_count(function.parts(self.value)),
            _ => (self.value, 1),
        };
        Data { ty: function[first].ty(), count, width }
    }

    fn load(&mut self, access: Access, common: Common) {
        let extend = if matches!(access.width, Width::S8 | Width::S16) { "sext" } else { "zext" };

        let template = if access.width == Width::Full {
            "$0 = load$7 $1, $2 $3$4$5, align $6$8"
        } else {
            "$v.narrow = load$7 $1, $2 $3$4$5, align $6$8
             $0 = $9 $1 $v.narrow to $t"
        };
        self.print_access(template, common, [metadata(access), Text(extend)]);
    }

    fn store(&mut self, node: &Node, access: Access, data: Data, common: Common) {
        let (first, _) = first_and_count(self.function.list(node.arguments[2]));
        let template = if data.count > 1 {
            self.gather("$v.data", node.arguments[2]);
            "store $1 $v.data, $2 $3, align $6$9"
        } else if data.width == Width::Full {
            "store$7 $8, $2 $3$4$5, align $6$9"
        } else {
            "$v.narrow = trunc $8 to $1
             store$7 $1 $v.narrow, $2 $3$4$5, align $6$9"
        };
        self.print_access(template, common, [Typed(first), metadata(access)]);
    }

    fn atomic(&mut self, node: &Node, access: Access, common: Common) {
        let [first, second, _] = self.function[node.arguments[2]].arguments;
        let mut template = "$0 = atomicrmw $8 $2 $3, $9$4$5, align $6";
        let operation = match access.atomic {
            AtomicOp::Swap => "xchg",
            AtomicOp::Add if matches!(node.ty(), Type::F32 | Type::F64) => {
                template =
                    "$0 = atomicrmw $8 $2 $3, $9$4$5, align $6, !amdgpu.ignore.denormal.mode !{}";
                "fadd"
            }
            AtomicOp::Add => "add",
            AtomicOp::MinS => "min",
            AtomicOp::MinU => "umin",
            AtomicOp::MaxS => "max",
            AtomicOp::MaxU => "umax",
            AtomicOp::And => "and",
            AtomicOp::Or => "or",
            AtomicOp::Xor => "xor",
            AtomicOp::CompareAndSwap => {
                return self.compare_and_swap(node, access, common, [first, second]);
            }
        };
        self.print_access(template, common, [Text(operation), Typed(first)]);
    }

    /// LLVM compares only integers.
    fn compare_and_swap(
        &mut self,
        node: &Node,
        access: Access,
        common: Common,
        values: [Value; 2],
    ) {
        let integer = Text(if node.ty().bits() == 64 { "i64" } else { "i32" });
        self.print_with(
            "$v.expected = bitcast $1 to $0
             $v.new = bitcast $2 to $0",
            &[integer, Typed(values[0]), Typed(values[1])],
        );
        let on_failure = match access.ordering.consistency {
            Consistency::Release => Consistency::Relaxed,
            Consistency::AcqRel => Consistency::Acquire,
            other => other,
        };
        self.print_access(
            "$v.pair = cmpxchg $2 $3, $8 $v.expected, $8 $v.new$4$5$9, align $6
             $v.old = extractvalue {$8, i1} $v.pair, 0
             $0 = bitcast $8 $v.old to $t",
            common,
            [integer, Text(consistency(on_failure))],
        );
    }

    fn print_access(&mut self, template: &str, common: Common, own: [Piece; 2]) {
        let pieces: [Piece; 10] =
            core::array::from_fn(|it| common.get(it).copied().unwrap_or(own[it % 2]));
        self.print_with(template, &pieces);
    }

    pub(super) fn fence(&mut self, node: &Node) {
        let ordering = Access::from_bits(node.immediates[0]).ordering;
        let pieces = [scope(ordering.scope), consistency(ordering.consistency)];
        self.print_with("fence$0$1", &pieces.map(Text));
    }
}

/// `$0` to `$7` of any access: its result, its type in memory, its pointer's type, its pointer, its
/// scope, its consistency, its alignment, and ` atomic` if it is. `$8` and `$9` are its own.
type Common = [Piece; 8];

fn first_and_count(mut values: impl Iterator<Item = Value>) -> (Value, u32) {
    (values.next().unwrap_or(Value::NONE), values.count() as u32 + 1)
}

fn metadata(access: Access) -> Piece {
    Text(match (access.read_only, access.hint == CacheHint::Streaming) {
        (false, false) => "",
        (true, false) => ", !invariant.load !{}",
        (false, true) => ", !nontemporal !{i32 1}",
        (true, true) => ", !invariant.load !{}, !nontemporal !{i32 1}",
    })
}

const fn scope(scope: MemoryScope) -> &'static str {
    match scope {
        MemoryScope::None | MemoryScope::Thread => r#" syncscope("singlethread")"#,
        MemoryScope::Warp => r#" syncscope("wavefront")"#,
        MemoryScope::Block => r#" syncscope("workgroup")"#,
        MemoryScope::Cluster | MemoryScope::Gpu => r#" syncscope("agent")"#,
        MemoryScope::System => "",
    }
}

const fn consistency(consistency: Consistency) -> &'static str {
    match consistency {
        Consistency::Weak => "",
        Consistency::Relaxed => " monotonic",
        Consistency::Acquire => " acquire",
        Consistency::Release => " release",
        Consistency::AcqRel => " acq_rel",
        Consistency::SeqCst => " seq_cst",
    }
}
