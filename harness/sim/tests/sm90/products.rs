//! Nothing touches what a group's product has, from its announcement to the wait for it.

use crate::assemble::*;
use crate::cubin::*;
use crate::hopper::*;

const SUMS: u32 = 24;
const FACTOR: u32 = 32;
const ONES: u32 = 0x3c00_3c00;

fn announce() -> Inst {
    Inst::new(0x9c5, &[])
}

/// Of eight columns, and committed. It discards the sums.
fn product() -> Inst {
    Inst::new(0x9f0, &[(16, 8, SUMS), (24, 6, 16), (64, 8, RZ), (75, 1, 1), (90, 2, 3)])
}

fn adding() -> Inst {
    product().with(64, 8, SUMS).with(90, 1, 0)
}

fn from_registers() -> Inst {
    product().with(0, 12, 0xdf0).with(24, 8, FACTOR).with(32, 6, 16)
}

fn uncommitted(product: Inst) -> Inst {
    product.with(84, 3, 7)
}

fn wait(left: u32) -> Inst {
    Inst::new(0x9c5, &[(47, 1, 1), (72, 3, left), (80, 1, 1)])
}

/// Both factors are made of the same 128 bytes of ones.
fn group_with(fence: &[Inst], body: &[Inst]) -> Kernel {
    let descriptors = [16, 17, 18, 19].map(|it| set_uniform(it, (1 - it % 2) * SHARED / 16));
    let parts: [&[Inst]; 5] = [&fill_shared(ONES), fence, &[barrier()], &descriptors, body];
    Kernel { threads: 128, ..kernel(&parts) }
}

fn group(body: &[Inst]) -> Kernel {
    group_with(&async_fence(false), body)
}

fn read() -> Inst {
    add(RESULT, SUMS, 0)
}

#[test]
fn products_of_one_shape_follow_each_other() {
    let twice = group(&[announce(), uncommitted(product()), adding(), wait(0), read()]);
    twice.each_seed().for_each(|it| assert_eq!(it.run().unwrap(), [32_f32.to_bits(); 128]));
    let wider = product().with(53, 5, 1);
    group(&[announce(), product(), wider, wait(0)]).fails("writes R24 before the wait");
}

#[test]
fn sums_are_touched_only_after_the_wait_for_their_group() {
    let other = product().with(16, 8, 40);
    group(&[announce(), product(), other, wait(1), read(), wait(0)]).run().unwrap();
    for early in [
        &[product(), read()][..],
        &[product(), set(SUMS + 3, 0)],
        &[product(), wait(1), read()],
        &[uncommitted(product()), wait(0), read()],
        &[uncommitted(product()), other, wait(1), read()],
        &[product(), branch(1).when(FIRST_WARP), wait(0), read()],
        &[product(), branch(1).when(FIRST_WARP), other, wait(1), read()],
    ] {
        group(&[&[announce()], early].concat()).fails("before the wait for `HGMMA`");
    }
}

#[test]
fn factors_are_written_only_after_the_wait() {
    let write = set(FACTOR + 3, 0);
    group(&[announce(), from_registers(), wait(0), write]).run().unwrap();
    group(&[announce(), from_registers(), write, wait(0)]).fails("writes R35 before the wait");
    let refill =
        |middle: &[Inst]| group(&[&[announce(), product()], middle, &fill_shared(0)].concat());
    refill(&[wait(0), barrier()]).each_seed().for_each(|it| _ = it.run().unwrap());
    refill(&[wait(1), barrier()]).fails("its source is written before the wait");
    group(&[announce(), product()]).fails("returns before the wait for a product");
    group(&[announce(), product(), shrink(40), wait(0)]).fails("does not wait for `HGMMA`");
    group_with(&[], &[announce(), product(), wait(0)]).fails("no proxy fence");
}

#[test]
fn a_product_is_announced_after_every_other_use_of_its_registers() {
    let then = |before: &[Inst], product| group(&[before, &[product, wait(0)]].concat());
    then(&[], product()).fails("follows no `WARPGROUP.ARRIVE`");
    then(&[branch(1).when(FIRST_WARP), announce()], product())
        .fails("follows no `WARPGROUP.ARRIVE`");
    then(&[announce(), set(SUMS, 0)], adding()).fails("since R24 was used");
    then(&[announce(), add(4, SUMS, 0)], product()).fails("since R24 was used");
    then(&[announce(), set(FACTOR, 0)], from_registers()).fails("since R32 was used");
    let load = load_shared(SUMS, SHARED).until_written(1);
    then(&[load, announce().after(1)], adding()).run().unwrap();
    then(&[load, announce()], adding().after(1)).fails("since R24 was used");
}

#[test]
fn each_distance_is_the_least_in_the_code_of_ptxas() {
    let needs = |cycles: u32, body: &dyn Fn(u32) -> Vec<Inst>| {
        let with = |stall| group(&[&body(stall)[..], &[wait(0)]].concat());
        with(cycles).run().unwrap();
        with(cycles - 1).fails("and needs");
    };
    needs(6, &|it| vec![announce().stall(it), product()]);
    needs(6, &|it| vec![set(SUMS, 0).stall(it), announce().stall(6), adding()]);
    needs(4, &|it| vec![set(FACTOR, 0).stall(it), announce().stall(6), from_registers()]);
    needs(9, &|it| vec![announce(), uniform_add(16, 16, 0).stall(it), product()]);
    let vote = Inst::new(0x886, &[(16, 6, URZ), (87, 4, PT)]);
    needs(5, &|it| vec![announce(), vote.stall(it), adding().with(87, 3, 7)]);
    needs(4, &|it| vec![announce(), product().stall(it), adding()]);
    needs(3, &|it| vec![announce(), product().stall(it)]);
    needs(2, &|it| vec![wait(0).stall(it)]);
}

#[test]
fn the_whole_group_runs_each_product() {
    let first_only = |rest: &[Inst]| {
        group(&[&only_if(FIRST_WARP, &[announce(), product(), wait(0), exit()]), rest].concat())
    };
    first_only(&[]).fails("never finishes: it waits for a product");
    first_only(&[announce(), product(), wait(0)]).fails("where another warp of its group ran");
    let parted = [branch(1).when(FIRST_THREAD), announce(), meet_all()];
    group(&parted).fails("needs all 32 lanes");
    Kernel { threads: 96, ..group(&[announce()]) }.fails("whole warp groups");
    Kernel { is_for_sm_90a: false, ..group(&[announce()]) }.fails("needs a cubin for sm_90a");
}

#[test]
fn each_wrong_operand_is_an_error() {
    let with =
        |before: &[Inst], product| group(&[before, &[announce(), product, wait(0)]].concat());
    with(&[], product().with(16, 8, 12)).fails("below R16");
    with(&[], product().with(16, 8, 26)).fails("cannot have 4 registers start at R26");
    with(&[], adding().with(64, 8, 28)).fails("adds to other registers");
    with(&[], product().with(24, 6, 18)).fails("start at UR18");
    with(&[], product().with(24, 6, 28)).fails("uses an undefined value");
    with(&[set_uniform(17, 1 << 17)], product()).fails("sets bits that are not simulated");
    let second_row = [set_uniform(16, (SHARED + 128) / 16), set_uniform(17, 1 << 30)];
    with(&second_row, product()).fails("first row of its swizzle's pattern");
    with(&[set_uniform(18, 0x3000)], product()).fails("out of range");
}
