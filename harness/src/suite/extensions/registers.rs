//! Registers that pass from one warp group to another.

use crate::suite::Test;
use crate::suite::kit::Draft;
use scopegen::ir::Builtin::ThreadPos;
use scopegen::ir::Elem;
use scopegen::ir::Extension::RegisterReallocation;

pub(super) fn tests() -> Vec<Test> {
    let registers = |name, write: fn(&Draft<'_>)| {
        Test::new(format!("registers::{name}"), write)
            .blocks(1, 384)
            .needing(&[RegisterReallocation])
    };
    vec![
        registers("handed_over", handed_over),
        registers("never_given_up", |k| k.grow_registers(232)).faulting("never finishes"),
    ]
}

fn handed_over(k: &Draft<'_>) {
    let role = k.zero(Elem::U32);
    let shrink = || {
        k.shrink_registers(40);
        k.assign(role, 1);
    };
    let grow = || {
        k.grow_registers(232);
        k.assign(role, 2);
    };
    k.if_else(k.ge(ThreadPos, 256), shrink, grow);
    k.expect("the role", role, |thread| if thread < 256 { 2 } else { 1 });
}
