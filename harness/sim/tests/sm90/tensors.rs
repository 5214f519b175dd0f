//! Tensor copies take effect as late as they may.

use crate::assemble::*;
use crate::cubin::*;
use crate::hopper::*;
use scopegen_sim::sm90::TensorMap;

/// Boxes of a word for each lane, in four rows.
const BOXES: TensorMap = TensorMap {
    address: MATRIX,
    element_bytes: 4,
    rank: 2,
    shape: [10, 4, 1, 1, 1],
    strides: [1, 16, 0, 0, 0],
    extents: [8, 4, 1, 1, 1],
    swizzle: 0,
};
const BOX_BYTES: u32 = 128;
/// The same over the threads' words.
const RESULTS: TensorMap =
    TensorMap { address: BUFFER, shape: [8, 4, 1, 1, 1], strides: [1, 8, 0, 0, 0], ..BOXES };

fn copying(map: TensorMap, parts: &[&[Inst]]) -> Kernel {
    let address = [uniform_pair(10, 0x198), uniform_add(10, 10, MAP_OFFSET)];
    Kernel { map: Some(map), ..kernel(&[&address, &parts.concat()]) }
}

/// Its operands are the shared `addresses`, and then `corner`.
fn copy(opcode: u32, addresses: &[u32], corner: &[i32]) -> Vec<Inst> {
    let mut registers = 24..;
    let mut code = Vec::from_iter(
        addresses.iter().zip(&mut registers).map(|(it, to)| uniform_add(to, OWN, *it)),
    );
    code.extend(corner.iter().zip(registers).map(|(it, to)| set_uniform(to, *it as u32)));
    let fields = [(24, 6, 10), (32, 6, 24), (79, 3, corner.len() as u32 - 1), (91, 1, 1)];
    code.push(Inst::new(opcode, &fields).until_read(0));
    code
}

fn load_box(corner: &[i32]) -> Vec<Inst> {
    copy(0x5b4, &[SHARED, MBARRIER], corner)
}

fn store_box(corner: &[i32]) -> Vec<Inst> {
    copy(0x3b5, &[SHARED], corner)
}

/// Commits, and waits for all but `left` groups.
fn await_stores(left: u32) -> [Inst; 2] {
    let wait = Inst::new(0x91a, &[(38, 6, left), (44, 3, 1), (47, 1, 1)]);
    [Inst::new(0x9b7, &[]).until_read(1), wait]
}

/// `meanwhile` comes between a load and the wait for it.
fn loading(map: TensorMap, corner: &[i32], meanwhile: &[Inst]) -> Kernel {
    copying(
        map,
        &[
            &init(1),
            &expect(BOX_BYTES),
            &load_box(corner),
            meanwhile,
            &await_phase(0),
            &read_shared(),
        ],
    )
}

#[test]
fn a_load_gives_zeros_outside_its_tensor() {
    let expected = (0..32).map(|lane| match (lane / 8, 4 + lane % 8) {
        (row @ 1.., column @ ..10) => 16 * (row - 1) + column + 1,
        _ => 0,
    });
    assert_eq!(loading(BOXES, &[4, -1], &[]).run().unwrap(), Vec::from_iter(expected));
}

#[test]
fn coordinates_count_from_the_innermost_of_five() {
    let (shape, strides) = ([4, 2, 2, 2, 3], [1, 4, 8, 16, 32]);
    let map = TensorMap { rank: 5, shape, strides, extents: [4, 2, 1, 2, 2], ..BOXES };
    let expected = (0..32).map(|lane| lane % 8 + 8 + 16 * (lane / 8) + 32 + 1);
    assert_eq!(loading(map, &[0, 0, 1, 0, 1], &[]).run().unwrap(), Vec::from_iter(expected));
}

#[test]
fn a_load_ends_only_when_a_test_has_failed_for_want_of_it() {
    let start = [&init(1)[..], &expect(BOX_BYTES), &load_box(&[0, 0])].concat();
    let tested_once = copying(BOXES, &[&start, &test_phase(0), &[set(RESULT, 1).when(NOT)]]);
    assert_eq!(tested_once.run().unwrap(), [1; 32]);
    copying(BOXES, &[&start, &read_shared(), &await_phase(0)]).fails("before the wait for a copy");
    copying(BOXES, &[&start]).fails("before the wait for a tensor load");
    loading(BOXES, &[0, 0], &fill_shared(1)).fails("its target is written before the wait");
    loading(BOXES, &[0, 0], &load_box(&[0, 0])).fails("its target is written before the wait");
    loading(RESULTS, &[0, 0], &[store(ADDRESS, THREAD)]).fails("stores an undefined value");
}

#[test]
fn a_phase_expects_just_the_bytes_of_its_loads() {
    for bytes in [BOX_BYTES - 16, BOX_BYTES + 16] {
        copying(BOXES, &[&init(1), &expect(bytes), &load_box(&[0, 0]), &await_phase(0)])
            .fails("never finishes");
    }
}

#[test]
fn each_wrong_operand_is_an_error() {
    loading(BOXES, &[1, 0], &[]).fails("not a multiple of 16 bytes");
    loading(BOXES, &[0], &[]).fails("another rank");
    loading(TensorMap { swizzle: 64, ..BOXES }, &[0, 0], &[]).fails("is not given a tensor map");
    loading(TensorMap { extents: [8, 256, 1, 1, 1], ..BOXES }, &[0, 0], &[]).fails("out of range");
    let to = |address| copying(BOXES, &[&init(1), &copy(0x5b4, &[address, MBARRIER], &[0, 0])]);
    to(SHARED + 64).fails("not aligned to its 128 bytes");
    to(SHARED + (1 << 24)).fails("not of its own block");
    copying(BOXES, &[&load_box(&[0, 0])]).fails("has not been initialised");
    copying(BOXES, &[&store_box(&[0, -1])]).fails("starts before its tensor");
    copying(BOXES, &[&[uniform_add(10, 10, 16)], &store_box(&[0, 0])])
        .fails("not aligned to its 64");
    let rewritten = [&store_box(&[0, 0])[..], &[set_uniform(25, 0)]].concat();
    exact_kernel(&rewritten).fails("writes UR25 before waiting for `UTMASTG`");
}

#[test]
fn a_multicast_fills_each_block_of_its_mask() {
    let pair = |mask: u32| {
        let mut load = [&[set_uniform(9, mask)], &load_box(&[0, 0])[..]].concat();
        let plain = load.pop().unwrap();
        load.push(plain.with(0, 12, 0x3b4).with(64, 6, 9).with(75, 1, 1));
        let start = [&init(1)[..], &expect(BOX_BYTES), &cluster_barrier()].concat();
        let parts: [&[Inst]; 4] = [&start, &in_block(1, &load), &await_phase(0), &read_shared()];
        Kernel { cluster: Some(2), ..copying(BOXES, &parts) }
    };
    assert_eq!(pair(3 << 16).run().unwrap()[7..9], [8, 17]);
    pair(2 << 16).fails("never finishes");
    pair(7 << 16).fails("has no such block");
    pair(3).fails("has no mask of blocks");
}

#[test]
fn a_store_ends_at_the_wait_for_its_group() {
    let storing = |parts: &[&[Inst]]| {
        copying(
            RESULTS,
            &[&fill_shared(7), &async_fence(false), &store_box(&[0, 0]), &parts.concat()],
        )
    };
    let read = [load(RESULT, ADDRESS).until_written(0)];
    assert_eq!(storing(&[&await_stores(0), &fill_shared(1), &read]).run().unwrap(), [7; 32]);
    storing(&[&await_stores(1), &await_stores(1), &read]).run().unwrap();
    storing(&[&read, &await_stores(0)]).fails("before the wait for a copy");
    storing(&[&await_stores(1), &fill_shared(1)]).fails("its source is written before the wait");
    storing(&[]).fails("its target is written before the wait");
    storing(&[&await_stores(1), &[exit()]]).fails("returns before the wait for a tensor store");
    storing(&[&await_stores(0)[1..], &[exit()]])
        .fails("returns before the wait for a tensor store");
}

#[test]
fn what_threads_wrote_needs_both_fences_for_its_memory() {
    let stored = |fence: &[Inst]| {
        copying(RESULTS, &[&fill_shared(7), fence, &store_box(&[0, 0]), &await_stores(0)])
    };
    let [ordinary, proxy] = async_fence(false);
    for fence in [&[][..], &[ordinary], &[proxy], &[proxy, ordinary]] {
        stored(fence).fails("shared memory whose writer has run no proxy fence");
    }
    let loaded = |write: &[Inst], fence: &[Inst]| {
        let load = [&init(1)[..], &expect(BOX_BYTES), &load_box(&[0, 0]), &await_phase(0)];
        copying(RESULTS, &[write, fence, &load.concat(), &read_shared()])
    };
    let write = [store(ADDRESS, THREAD)];
    assert_eq!(loaded(&write, &async_fence(true)).run().unwrap(), Vec::from_iter(0..32));
    loaded(&write, &async_fence(false)).fails("global memory whose writer has run no proxy fence");
    loaded(&fill_shared(7), &[]).fails("shared memory whose writer has run no proxy fence");
}
