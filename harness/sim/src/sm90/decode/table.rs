//! Every instruction that is simulated.

use super::asynchronous::unguarded;
use super::fields::{F32, Fields, WORD};
use super::{asynchronous, bits, convert, exchange, float, flow, group, half, integer, memory};
use crate::float::Format;
use crate::sm90::hopper::{self, Hopper};
use crate::sm90::inst::Action;
use crate::sm90::inst::Space::{Global as G, Private, Shared as S};
use crate::sm90::inst::Unit::{self, *};
use Bank::{Implicit as I, Uniform as U, Vector as V};
use std::sync::LazyLock;

pub(super) struct Row {
    pub(super) name: &'static str,
    /// The lowest nine bits.
    opcode: usize,
    /// The values that the three above may have.
    forms: &'static [usize],
    pub(super) bank: Bank,
    pub(super) unit: Unit,
    pub(super) decode: fn(&mut Fields) -> Action,
}

/// The registers and predicates that an instruction has, unless it says otherwise.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Bank {
    Vector,
    Uniform,
    /// The uniform ones, without the bit that says so.
    Implicit,
}

/// B is a register, an immediate or a uniform register.
const B: &[usize] = &[1, 4, 6];
/// C is.
const C: &[usize] = &[1, 2, 7];
const BC: &[usize] = &[1, 2, 4, 6, 7];
/// The same for uniform instructions.
const UB: &[usize] = &[1, 4];
const UBC: &[usize] = &[1, 2, 4];

const fn row(
    name: &'static str,
    opcode: usize,
    forms: &'static [usize],
    (bank, unit): (Bank, Unit),
    decode: fn(&mut Fields) -> Action,
) -> Row {
    Row { name, opcode, forms, bank, unit, decode }
}

const ROWS: &[Row] = &[
    row("MOV", 0x002, B, (V, Alu), bits::copy),
    row("P2R", 0x003, &[4], (V, Alu), bits::pack_flags),
    row("R2P", 0x004, &[4], (V, Alu), bits::unpack_flags),
    row("CS2R", 0x005, &[4], (V, Clear), bits::clear),
    row("VOTE", 0x006, &[4], (V, Vote), |f| exchange::vote(f, false)),
    row("SEL", 0x007, B, (V, Alu), |f| bits::select(f, WORD)),
    row("FSEL", 0x008, B, (V, Alu), |f| bits::select(f, F32)),
    row("FMNMX", 0x009, B, (V, Alu), float::extreme),
    row("FSET", 0x00a, B, (V, Alu), float::compare_to_number),
    row("FSETP", 0x00b, B, (V, Alu), float::compare),
    row("ISETP", 0x00c, B, (V, Alu), integer::compare),
    row("VIMNMX3", 0x00f, B, (V, Alu), integer::extreme_of_three),
    row("IADD3", 0x010, B, (V, Alu), integer::add_three),
    row("LEA", 0x011, &[1, 2, 4, 6], (V, Alu), integer::shift_add),
    row("LOP3", 0x012, B, (V, Alu), bits::logic),
    row("IABS", 0x013, B, (V, Alu), integer::absolute),
    row("PRMT", 0x016, BC, (V, Alu), bits::permute),
    row("SHF", 0x019, BC, (V, Alu), bits::shift),
    row("SGXT", 0x01a, B, (V, Alu), bits::extend),
    row("BMSK", 0x01b, B, (V, Alu), bits::mask),
    row("PLOP3", 0x01c, &[4], (V, Alu), bits::flag_logic),
    row("FMUL", 0x020, B, (V, Fma), float::multiply),
    row("FADD", 0x021, C, (V, Fma), float::add),
    row("FFMA", 0x023, BC, (V, Fma), float::multiply_add),
    row("IMAD", 0x024, BC, (V, Fma), integer::multiply_add),
    row("IMAD.WIDE", 0x025, &[1, 4, 6, 7], (V, Wide), |f| integer::multiply_wide(f, 2)),
    row("IDP", 0x026, &[1, 6], (V, Fma), integer::dot_product),
    row("IMAD.HI", 0x027, &[1, 4, 6, 7], (V, Wide), |f| integer::multiply_wide(f, 1)),
    row("DMUL", 0x028, B, (V, Double), float::multiply_double),
    row("DADD", 0x029, C, (V, Double), float::add_double),
    row("DSETP", 0x02a, C, (V, Double), float::compare_double),
    row("DFMA", 0x02b, BC, (V, Double), float::multiply_add_double),
    row("ELECT", 0x02f, &[4], (V, ToUniform), exchange::elect),
    row("HADD2", 0x030, C, (V, Half), half::add),
    row("HFMA2", 0x031, BC, (V, Half), half::multiply_add),
    row("HMUL2", 0x032, B, (V, Half), half::multiply),
    row("HSETP2", 0x034, C, (V, HalfCompare), half::compare),
    row("HFMA2.MMA", 0x035, BC, (V, HalfOnTensor), half::multiply_add_pairs),
    row("VIADD", 0x036, B, (V, Fma), integer::add),
    row("IMMA", 0x037, &[1], (V, Tensor), exchange::product_of_integers),
    row("MOVM", 0x03a, &[1], (V, Shared), exchange::transpose),
    row("LDSM", 0x03b, &[4], (V, Shared), |f| memory::tiles(f, false)),
    row("HMMA", 0x03c, &[1], (V, Tensor), exchange::product_of_floats),
    row("F2FP", 0x03e, B, (V, Alu), convert::pack),
    row("HMNMX2", 0x040, B, (V, HalfCompare), half::extreme),
    row("STSM", 0x044, &[4], (V, Shared), |f| memory::tiles(f, true)),
    row("I2FP", 0x045, B, (V, Alu), convert::word_to_single),
    row("VIADDMNMX", 0x046, BC, (V, Alu), integer::extreme_of_sum),
    row("VHMNMX", 0x047, B, (V, Alu), half::extreme_of_three),
    row("VIMNMX", 0x048, B, (V, Alu), integer::extreme),
    row("UMOV", 0x082, &[4, 6], (I, UniformMove), bits::copy),
    row("UP2UR", 0x083, &[4], (U, Uniform), bits::pack_flags),
    row("VOTEU", 0x086, &[4], (V, UniformVote), |f| exchange::vote(f, true)),
    row("USEL", 0x087, UB, (U, Uniform), |f| bits::select(f, WORD)),
    row("UISETP", 0x08c, UB, (U, Uniform), integer::compare),
    row("UIADD3", 0x090, UB, (U, Uniform), integer::add_three),
    row("ULEA", 0x091, UBC, (U, Uniform), integer::shift_add),
    row("ULOP3", 0x092, UB, (U, Uniform), bits::logic),
    row("UPRMT", 0x096, UB, (U, Uniform), bits::permute),
    row("USHF", 0x099, UBC, (U, Uniform), bits::shift),
    row("USGXT", 0x09a, UB, (U, Uniform), bits::extend),
    row("UBMSK", 0x09b, UB, (U, Uniform), bits::mask),
    row("UPLOP3", 0x09c, &[4], (I, Uniform), bits::flag_logic),
    row("UIMAD", 0x0a4, UBC, (U, Uniform), integer::multiply_add),
    row("UIMAD.WIDE", 0x0a5, UB, (U, Uniform), |f| integer::multiply_wide(f, 2)),
    row("ULDC", 0x0b9, &[5], (I, UniformLoad), memory::constant),
    row("UFLO", 0x0bd, UB, (U, Uniform), bits::highest),
    row("UBREV", 0x0be, UB, (U, Uniform), bits::reverse),
    row("UPOPC", 0x0bf, UB, (U, Uniform), bits::count),
    row("R2UR", 0x0ca, &[1], (V, ToUniform), exchange::to_uniform),
    row("FLO", 0x100, B, (V, Slow), bits::highest),
    row("BREV", 0x101, B, (V, Slow), bits::reverse),
    row("FCHK", 0x102, B, (V, Slow), float::check_division),
    row("F2F", 0x104, B, (V, Slow), |f| convert::float_to_float(f, Format::F32)),
    row("F2I", 0x105, B, (V, Slow), |f| convert::float_to_integer(f, Format::F32)),
    row("I2F", 0x106, B, (V, Slow), |f| convert::integer_to_float(f, Format::F32)),
    row("FRND", 0x107, B, (V, Slow), |f| convert::round(f, Format::F32)),
    row("MUFU", 0x108, B, (V, Slow), float::approximate),
    row("POPC", 0x109, B, (V, Slow), bits::count),
    row("F2F.64", 0x110, B, (V, SlowDouble), |f| convert::float_to_float(f, Format::F64)),
    row("F2I.64", 0x111, B, (V, SlowDouble), |f| convert::float_to_integer(f, Format::F64)),
    row("I2F.64", 0x112, B, (V, SlowDouble), |f| convert::integer_to_float(f, Format::F64)),
    row("FRND.64", 0x113, B, (V, SlowDouble), |f| convert::round(f, Format::F64)),
    row("NOP", 0x118, &[4], (V, Branch), |_| Action::Nothing),
    row("S2R", 0x119, &[4], (V, Special), exchange::special),
    row("DEPBAR", 0x11a, &[4], (V, Branch), memory::wait),
    row("ENDCOLLECTIVE", 0x11b, &[4], (V, Branch), flow::end_collective),
    row("BAR", 0x11d, &[1, 5], (V, BarrierMove), flow::barrier),
    row("BSYNC", 0x141, &[4], (V, Branch), flow::converge),
    row("BREAK", 0x142, &[4], (V, Branch), flow::leave),
    row("CALL", 0x144, &[4], (V, Branch), flow::call),
    row("BSSY", 0x145, &[4], (V, Branch), flow::enter),
    row("YIELD", 0x146, &[4], (V, Branch), flow::give_way),
    row("BRA", 0x147, &[4], (V, Branch), flow::branch),
    row("WARPSYNC", 0x148, &[1, 4], (V, Branch), flow::meet),
    row("EXIT", 0x14d, &[4], (V, Branch), flow::exit),
    row("RET", 0x150, &[4], (V, Branch), flow::go_back),
    row("BMOV", 0x155, &[1], (V, BarrierMove), flow::save_barrier),
    row("BMOV", 0x156, &[1], (V, BarrierMove), flow::restore_barrier),
    row("BPT", 0x15c, &[4], (V, Branch), flow::trap),
    row("NANOSLEEP", 0x15d, B, (V, Branch), flow::sleep),
    row("LDG", 0x181, &[4], (V, Global), |f| memory::load(f, G)),
    row("LDC", 0x182, &[5], (V, Constant), memory::constant),
    row("LDL", 0x183, &[4], (V, Global), |f| memory::load(f, Private)),
    row("LDS", 0x184, &[4], (V, Shared), |f| memory::load(f, S)),
    row("STG", 0x186, &[4], (V, GlobalWrite), |f| memory::store(f, G)),
    row("STL", 0x187, &[1, 4], (V, GlobalWrite), |f| memory::store(f, Private)),
    row("STS", 0x188, &[1, 4], (V, Shared), |f| memory::store(f, S)),
    row("SHFL", 0x189, &[1, 2, 4, 7], (V, Shared), exchange::shuffle),
    row("ATOMS", 0x18c, &[1, 4, 7], (V, Shared), memory::shared_atomic),
    row("ATOMS.CAS", 0x18d, &[1], (V, Shared), |f| memory::compare_exchange(f, S)),
    row("REDG", 0x18e, &[4], (V, GlobalWrite), |f| memory::reduction(f, memory::integer_update)),
    row("CCTL", 0x18f, &[4], (V, Branch), memory::invalidate),
    row("MEMBAR", 0x192, &[4], (V, Fence), memory::fence),
    row("MATCH", 0x1a1, &[1], (V, Match), exchange::matching),
    row("ATOMG", 0x1a3, &[4], (V, GlobalWrite), |f| memory::atomic(f, memory::float_update)),
    row("REDG", 0x1a6, &[4], (V, GlobalWrite), |f| memory::reduction(f, memory::float_update)),
    row("SYNCS.PHASECHK", 0x1a7, &[2], (V, Mbarrier), asynchronous::test),
    row("SYNCS.ARRIVE", 0x1a7, &[4], (V, Mbarrier), asynchronous::arrive),
    row("ATOMG", 0x1a8, &[4], (V, GlobalWrite), |f| memory::atomic(f, memory::integer_update)),
    row("ATOMG.CAS", 0x1a9, &[1], (V, GlobalWrite), |f| memory::compare_exchange(f, G)),
    row("CGAERRBAR", 0x1ab, &[2], (V, Branch), |_| Action::Nothing),
    row("ERRBAR", 0x1ab, &[4], (V, Branch), |_| Action::Nothing),
    row("LDGSTS", 0x1ae, &[7], (V, Global), memory::copy),
    row("LDGDEPBAR", 0x1af, &[4], (V, Global), |_| Action::Commit),
    row("SYNCS.EXCH", 0x1b2, &[2], (U, MbarrierInit), asynchronous::init),
    row("UTMALDG", 0x1b4, &[1, 2], (U, TensorCopy), |f| asynchronous::tensor_copy(f, false)),
    row("UTMASTG", 0x1b5, &[1], (U, TensorCopy), |f| asynchronous::tensor_copy(f, true)),
    row("UTMACMDFLUSH", 0x1b7, &[4], (I, TensorCopy), |_| Action::Hopper(Hopper::CommitStores)),
    row("S2UR", 0x1c3, &[4], (I, UniformSpecial), exchange::special),
    row("REDUX", 0x1c4, &[1], (V, Reduce), exchange::reduce),
    row("WARPGROUP.DEPBAR", 0x1c5, &[4], (V, Branch), group::fence_or_wait),
    row("FENCE", 0x1c6, &[1], (V, ProxyFence), |_| Action::Fence(hopper::Fence::Proxy)),
    row("UCGABAR_ARV", 0x1c7, &[4], (U, Branch), |f| unguarded(f, Hopper::ClusterArrive)),
    row("UCGABAR_WAIT", 0x1c7, &[6], (U, Branch), |f| unguarded(f, Hopper::ClusterWait)),
    row("USETMAXREG", 0x1c8, &[4], (U, Reallocation), group::reallocate),
    row("HGMMA", 0x1f0, &[4, 6], (V, GroupProduct), group::product_of_floats),
    row("IGMMA", 0x1f1, &[4, 6], (V, GroupProduct), group::product_of_integers),
    row("QGMMA", 0x1f3, &[4, 6], (V, GroupProduct), group::product_of_fp8),
];

/// The row for all twelve bits of an opcode.
pub(super) fn find(opcode: usize) -> Option<&'static Row> {
    static INDEX: LazyLock<Vec<Option<&Row>>> = LazyLock::new(|| {
        let mut index = vec![None; 1 << 12];
        for row in ROWS {
            row.forms.iter().for_each(|form| index[form << 9 | row.opcode] = Some(row));
        }
        index
    });
    INDEX[opcode]
}
