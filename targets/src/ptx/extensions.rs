//! The instructions of Ampere's and Hopper's asynchronous units, and those that move tiles.

use super::Printer;
use scopegen_core::ir::Extension;
use scopegen_core::ssa::{Node, Opcode, Queue, Value};

/// The first PTX versions with `ldmatrix`, with mbarriers that need no token, and with all that
/// Hopper has, times ten.
const LDMATRIX_VERSION: u8 = 65;
const PARITY_VERSION: u8 = 71;
const HOPPER_VERSION: u8 = 80;
/// The first whose tensor loads can say that they stay in the block, as the chips that need this
/// version expect. Older chips do without, so that older drivers take their code.
const OWN_BLOCK_VERSION: u8 = 86;

impl Printer<'_, '_> {
    pub(super) fn async_fence(&mut self, node: &Node) {
        let space = if node.immediates[0] == 1 { "" } else { ".shared::cta" };
        self.hopper("\tfence.proxy.async").out.text(space).text(";\n");
    }

    pub(super) fn require(&mut self, condition: Value) {
        // ptxas waits for every group product in a kernel that may trap among them. A store to
        // address 0 faults too, and is no branch.
        if self.function.extensions.contains(Extension::GroupProducts) {
            self.out.text("\t{ .reg .b64 %null; mov.b64 %null, 0; @!");
            self.operand(condition).out.text(" st.volatile.global.u32 [%null], 0; }\n");
        } else {
            self.out.text("\t@!");
            self.operand(condition).out.text(" trap;\n");
        }
    }

    pub(super) fn set_registers(&mut self, node: &Node) {
        let [count, is_more] = node.immediates;
        self.out.text(if is_more == 1 { "\tsetmaxnreg.inc" } else { "\tsetmaxnreg.dec" });
        self.out.text(".sync.aligned.u32 ").decimal(count).text(";\n");
    }

    /// Starts an instruction that came with PTX 8.0.
    fn hopper(&mut self, text: &str) -> &mut Self {
        self.version = self.version.max(HOPPER_VERSION);
        self.out.text(text);
        self
    }

    pub(super) fn copy_async(&mut self, node: &Node) {
        let ([_, guard, list], size) = (node.arguments, node.immediates[0]);
        let [source, bytes_read, _] = self.function[list].arguments;
        // Only whole sectors may bypass the first-level cache.
        let caching = if size == 16 { "cp.async.cg" } else { "cp.async.ca" };
        self.predicate(guard).out.text(caching).text(".shared.global ");
        self.address(node).out.text(", [");
        self.operand(source).out.text("], ").decimal(size);
        if bytes_read != Value::NONE {
            self.then(bytes_read);
        }
        self.end();
    }

    pub(super) fn queue(&mut self, node: &Node) {
        let [queue, groups_left] = node.immediates;
        let is_wait = node.opcode() == Opcode::Await;
        let action = if is_wait { ".wait_group" } else { ".commit_group" };
        match Queue::from_value(queue as u8) {
            Some(Queue::Stores) => self.hopper("\tcp.async.bulk").out.text(action),
            Some(Queue::Products) => self.out.text("\twgmma").text(action).text(".sync.aligned"),
            Some(Queue::Copies) | None => self.out.text("\tcp.async").text(action),
        };
        if is_wait {
            self.out.text(" ").decimal(groups_left);
        }
        self.end();
    }

    pub(super) fn move_tiles(&mut self, value: Value, node: &Node) {
        let (function, is_load) = (self.function, node.opcode() == Opcode::LoadTiles);
        self.version = self.version.max(LDMATRIX_VERSION);
        self.out.text(if is_load { "\tld" } else { "\tst" }).text("matrix.sync.aligned.m8n8.x4");
        self.out.text(if node.immediates[0] == 1 { ".trans" } else { "" }).text(".shared.b16 ");
        if is_load {
            self.vector(function.parts(value)).out.text(", ");
            self.address(node);
        } else {
            self.address(node).out.text(", ");
            self.vector(function.list(node.arguments[2]));
        }
        self.end();
    }

    /// The fences let other blocks and the copy engine use it after the next barrier.
    pub(super) fn init(&mut self, node: &Node) {
        self.out.text("\tmbarrier.init.shared.b64 ");
        self.address(node).then(node.arguments[1]);
        if self.function.extensions.contains(Extension::Clusters) {
            self.hopper(";\n\tfence.mbarrier_init.release.cluster");
        }
        if self.function.extensions.contains(Extension::TensorCopies) {
            self.hopper(";\n\tfence.proxy.async.shared::cta");
        }
        self.end();
    }

    pub(super) fn arrive(&mut self, node: &Node) {
        match node.arguments {
            [_, Value::NONE, Value::NONE] => {
                self.version = self.version.max(PARITY_VERSION);
                self.out.text("\tmbarrier.arrive.shared.b64 _, ");
                self.address(node).end();
            }
            [_, bytes, Value::NONE] => {
                self.hopper("\tmbarrier.arrive.expect_tx.shared.b64 _, ")
                    .address(node)
                    .then(bytes)
                    .end();
            }
            [address, _, block] => {
                self.hopper("\t{ .reg .b32 %remote; mapa.shared::cluster.u32 %remote");
                self.then(address).then(block);
                self.out.text("; mbarrier.arrive.shared::cluster.b64 _, [%remote]; }\n");
            }
        }
    }

    /// The clock is read only once a first look has failed. Its upper half counts 4.3 seconds.
    pub(super) fn await_phase(&mut self, node: &Node) {
        self.version = self.version.max(PARITY_VERSION);
        self.out.text("\t{ .reg .pred %over; .reg .b32 %start, %waited;\n");
        self.leave_if_over(node);
        self.out.text("\tmov.u32 %start, %globaltimer_hi;\n$again:\n");
        self.leave_if_over(node);
        self.out.text("\tmov.u32 %waited, %globaltimer_hi;\n\tsub.u32 %waited, %waited, %start;\n");
        self.out
            .text("\tsetp.ge.u32 %over, %waited, 4;\n\t@!%over bra $again;\n\ttrap;\n$done: }\n");
    }

    fn leave_if_over(&mut self, node: &Node) {
        // Hopper can put the thread to sleep for a while, where Ampere only looks.
        let may_sleep = self.target.has_extension(Extension::Clusters);
        self.out.text(if may_sleep { "\tmbarrier.try" } else { "\tmbarrier.test" });
        self.out.text("_wait.parity.shared.b64 %over, ");
        self.address(node).then(node.arguments[1]).out.text(";\n\t@%over bra $done;\n");
    }

    pub(super) fn tensor_copy(&mut self, node: &Node) {
        let ([_, mbarrier, list], blocks) = (node.arguments, node.immediates[0]);
        let rank = self.function.list(list).count() as u32 - 1;
        self.hopper("\tcp.async.bulk.tensor.").out.decimal(rank).text("d");
        if node.opcode() == Opcode::TensorStore {
            self.out.text(".global.shared::cta.bulk_group ");
            self.tensor_position(list).out.text(", ");
            return self.address(node).end();
        }
        let is_own = blocks == 0 && self.target.0.ptx_version >= OWN_BLOCK_VERSION;
        self.out.text(if is_own { ".shared::cta" } else { ".shared::cluster" });
        self.out.text(".global.mbarrier::complete_tx::bytes");
        self.out.text(if blocks == 0 { " " } else { ".multicast::cluster " });
        self.address(node).out.text(", ");
        self.tensor_position(list).out.text(", [");
        self.operand(mbarrier).out.text("]");
        if blocks != 0 {
            self.out.text(", ").decimal(blocks);
        }
        self.end();
    }

    fn tensor_position(&mut self, list: Value) -> &mut Self {
        let function = self.function;
        for (position, value) in function.list(list).enumerate() {
            self.out.text(["[", ", {", ", "][position.min(2)]);
            self.operand(value);
        }
        self.out.text("}]");
        self
    }
}
