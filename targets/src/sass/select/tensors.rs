//! Tensor copies, and the fence between ordinary accesses and the asynchronous units.

use super::Selector;
use crate::sass::isa::choices::{ACQUIRE_RELEASE, GPU};
use crate::sass::isa::*;
use scopegen_core::ssa::{Node, Value};

impl Selector<'_, '_> {
    pub(super) fn copy_tensor(&mut self, node: &Node) {
        let ([shared, mbarrier, list], blocks) = (node.arguments, node.immediates[0]);
        let coordinates = self.function.list(list).skip(1);
        let rank = coordinates.clone().count() as u8;
        let places = [shared, mbarrier].into_iter().filter(|it| *it != Value::NONE);
        let words: heapless::Vec<_, 8> =
            places.chain(coordinates).map(|it| self.plain(it)).collect();
        let map = self.words(self.function[list].arguments[0]);
        let [map_at, words_at, mask_at] =
            [STAGE.part(8, 2), STAGE.part(0, words.len() as u8), STAGE.part(10, 1)];
        self.for_each_lane(node, |this, chosen| {
            this.stage(words_at, &words, chosen);
            this.stage(map_at, &map, chosen);
            let (op, mask) = match blocks {
                _ if mbarrier == Value::NONE => (Op::UTMASTG, NONE),
                0 => (Op::UTMALDG, NONE),
                _ => {
                    this.stage(mask_at, &[literal(blocks << 16)], chosen);
                    (Op::UTMALDG_MULTICAST, mask_at)
                }
            };
            this.push_and_await(Inst::new(op, NONE, [map_at, words_at, mask]).choosing([rank - 1]));
        });
    }

    /// Waits until the block can see the thread's accesses.
    pub(super) fn finish_accesses(&mut self) {
        self.push(Inst::bare(Op::MEMBAR_BLOCK).choosing([ACQUIRE_RELEASE]));
        self.push(Inst::bare(Op::DRAIN));
    }

    pub(super) fn async_fence(&mut self, is_global_too: bool) {
        self.finish_accesses();
        if is_global_too {
            self.push(Inst::bare(Op::MEMBAR).choosing([ACQUIRE_RELEASE, GPU]));
        }
        self.push_and_await(Inst::bare(Op::FENCE_ASYNC));
    }
}
