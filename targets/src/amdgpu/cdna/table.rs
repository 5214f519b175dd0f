//! The opcode table. A row drives selection, the encoder, the assembly listing and the MIR.

use crate::amdgpu::machine::{Encoding, Op, Row, Traits, Type};

/// `NAME: encoding number [results] [sources] TRAITS => the opcode with its sources exchanged;`
macro_rules! table {
    ($(
        $name:ident: $encoding:ident $code:literal [$($def:ident)*] [$($use:ident)*]
            $($trait:ident)* $(=> $swapped:ident)?;
    )*) => {
        #[expect(non_camel_case_types, clippy::upper_case_acronyms, reason = "as in the manuals")]
        enum Position {
            $($name,)*
        }

        impl Op {
            $(pub(crate) const $name: Self = Self(Position::$name as u16);)*
        }

        pub(crate) static TABLE: [Row; [$(Position::$name),*].len()] = [$(Row {
            name: stringify!($name),
            encoding: Encoding::$encoding,
            code: $code,
            defs: padded(&[$(Type::$def),*]),
            uses: padded(&[$(Type::$use),*]),
            traits: Traits::empty()$(.union(Traits::$trait))*,
            swapped: [$(Some(Op::$swapped),)? None][0],
        }),*];
    };
}

const fn padded<const N: usize>(types: &[Type]) -> [Type; N] {
    let mut all = [Type::Absent; N];
    all.split_at_mut(types.len()).0.copy_from_slice(types);
    all
}

table! {
    // The late passes drop all of these but labels.
    NOTHING: Pseudo 0 [] [];
    LABEL: Pseudo 0 [] [Target];
    SCHEDULE_BARRIER: Pseudo 0 [] [];
    SCHEDULE_GROUP_BARRIER: Pseudo 0 [] [];
    // Starts a register's life without giving it a value.
    UNDEFINED: Pseudo 0 [B32] [];
    // Of any width and between any files. Allocation turns it into moves.
    COPY: Pseudo 0 [B32] [B32];

    // Scalar arithmetic.
    S_MOV_B32: Sop1 0 [B32] [B32];
    S_BREV_B32: Sop1 8 [B32] [B32];
    S_FLBIT_I32_B32: Sop1 18 [B32] [B32];
    S_MOV_B64: Sop1 1 [B64] [B64];
    S_BREV_B64: Sop1 9 [B64] [B64];
    S_FLBIT_I32_B64: Sop1 19 [B32] [B64];
    S_NOT_B32: Sop1 4 [B32] [B32] SETS_SCC;
    S_BCNT1_I32_B32: Sop1 12 [B32] [B32] SETS_SCC;
    S_ABS_I32: Sop1 48 [B32] [B32] SETS_SCC;
    S_NOT_B64: Sop1 5 [B64] [B64] SETS_SCC;
    S_BCNT1_I32_B64: Sop1 13 [B32] [B64] SETS_SCC;
    S_AND_SAVEEXEC_B64: Sop1 32 [B64] [B64] SETS_SCC SETS_EXEC;
    S_MOVK_I32: Sopk 0 [B32] [];
    S_ADD_U32: Sop2 0 [B32] [B32 B32] SETS_SCC;
    S_SUB_U32: Sop2 1 [B32] [B32 B32] SETS_SCC;
    S_ADD_I32: Sop2 2 [B32] [B32 B32] SETS_SCC;
    S_SUB_I32: Sop2 3 [B32] [B32 B32] SETS_SCC;
    S_MIN_I32: Sop2 6 [B32] [B32 B32] SETS_SCC;
    S_MIN_U32: Sop2 7 [B32] [B32 B32] SETS_SCC;
    S_MAX_I32: Sop2 8 [B32] [B32 B32] SETS_SCC;
    S_MAX_U32: Sop2 9 [B32] [B32 B32] SETS_SCC;
    S_AND_B32: Sop2 12 [B32] [B32 B32] SETS_SCC;
    S_OR_B32: Sop2 14 [B32] [B32 B32] SETS_SCC;
    S_XOR_B32: Sop2 16 [B32] [B32 B32] SETS_SCC;
    S_LSHL_B32: Sop2 28 [B32] [B32 B32] SETS_SCC;
    S_LSHR_B32: Sop2 30 [B32] [B32 B32] SETS_SCC;
    S_ASHR_I32: Sop2 32 [B32] [B32 B32] SETS_SCC;
    S_BFE_U32: Sop2 37 [B32] [B32 B32] SETS_SCC;
    S_BFE_I32: Sop2 38 [B32] [B32 B32] SETS_SCC;
    S_LSHL1_ADD_U32: Sop2 46 [B32] [B32 B32] SETS_SCC;
    S_LSHL2_ADD_U32: Sop2 47 [B32] [B32 B32] SETS_SCC;
    S_LSHL3_ADD_U32: Sop2 48 [B32] [B32 B32] SETS_SCC;
    S_LSHL4_ADD_U32: Sop2 49 [B32] [B32 B32] SETS_SCC;
    S_ADDC_U32: Sop2 4 [B32] [B32 B32] SETS_SCC READS_SCC;
    S_SUBB_U32: Sop2 5 [B32] [B32 B32] SETS_SCC READS_SCC;
    S_MUL_I32: Sop2 36 [B32] [B32 B32];
    S_MUL_HI_U32: Sop2 44 [B32] [B32 B32];
    S_MUL_HI_I32: Sop2 45 [B32] [B32 B32];
    S_PACK_LL_B32_B16: Sop2 50 [B32] [B32 B32];
    S_CSELECT_B32: Sop2 10 [B32] [B32 B32] READS_SCC;
    S_CSELECT_B64: Sop2 11 [B64] [B64 B64] READS_SCC;
    S_AND_B64: Sop2 13 [B64] [B64 B64] SETS_SCC;
    S_OR_B64: Sop2 15 [B64] [B64 B64] SETS_SCC;
    S_XOR_B64: Sop2 17 [B64] [B64 B64] SETS_SCC;
    S_ANDN2_B64: Sop2 19 [B64] [B64 B64] SETS_SCC;
    S_ORN2_B64: Sop2 21 [B64] [B64 B64] SETS_SCC;
    S_NAND_B64: Sop2 23 [B64] [B64 B64] SETS_SCC;
    S_NOR_B64: Sop2 25 [B64] [B64 B64] SETS_SCC;
    S_XNOR_B64: Sop2 27 [B64] [B64 B64] SETS_SCC;
    S_LSHL_B64: Sop2 29 [B64] [B64 B32] SETS_SCC;
    S_LSHR_B64: Sop2 31 [B64] [B64 B32] SETS_SCC;
    S_ASHR_I64: Sop2 33 [B64] [B64 B32] SETS_SCC;
    S_CMP_LT_I32: Sopc 4 [] [B32 B32] SETS_SCC;
    S_CMP_LE_I32: Sopc 5 [] [B32 B32] SETS_SCC;
    S_CMP_EQ_U32: Sopc 6 [] [B32 B32] SETS_SCC;
    S_CMP_LG_U32: Sopc 7 [] [B32 B32] SETS_SCC;
    S_CMP_LT_U32: Sopc 10 [] [B32 B32] SETS_SCC;
    S_CMP_LE_U32: Sopc 11 [] [B32 B32] SETS_SCC;
    S_CMP_EQ_U64: Sopc 18 [] [B64 B64] SETS_SCC;
    S_CMP_LG_U64: Sopc 19 [] [B64 B64] SETS_SCC;

    // Program flow.
    S_NOP: Sopp 0 [] [];
    S_WAITCNT: Sopp 12 [] [];
    S_BARRIER: Sopp 10 [] [];
    S_SETPRIO: Sopp 15 [] [];
    S_ENDPGM: Sopp 1 [] [];
    S_BRANCH: Sopp 2 [] [Target];
    S_CBRANCH_SCC0: Sopp 4 [] [Target] READS_SCC;
    S_CBRANCH_SCC1: Sopp 5 [] [Target] READS_SCC;
    S_CBRANCH_EXECZ: Sopp 8 [] [Target] READS_EXEC;
    S_CBRANCH_EXECNZ: Sopp 9 [] [Target] READS_EXEC;
    S_GETPC_B64: Sop1 28 [B64] [];
    S_SETPC_B64: Sop1 29 [] [B64];

    // Scalar memory: base, and an optional register offset.
    S_LOAD_DWORD: Smem 0 [B32] [B64 B32];
    S_LOAD_DWORDX2: Smem 1 [B64] [B64 B32] EARLY_CLOBBER;
    S_LOAD_DWORDX4: Smem 2 [B128] [B64 B32] EARLY_CLOBBER;
    S_LOAD_DWORDX8: Smem 3 [B256] [B64 B32] EARLY_CLOBBER;

    // Vector integers and bits.
    V_MOV_B32: Vop1 1 [B32] [B32];
    V_NOT_B32: Vop1 43 [B32] [B32];
    V_BFREV_B32: Vop1 44 [B32] [B32];
    V_FFBH_U32: Vop1 45 [B32] [B32];
    V_MOV_B64: Vop1 56 [B64] [B64];
    V_CNDMASK_B32: Vop2 0 [B32] [F32 F32 Mask];
    V_ADD_U32: Vop2 52 [B32] [B32 B32] CLAMPS => V_ADD_U32;
    V_SUB_U32: Vop2 53 [B32] [B32 B32] CLAMPS => V_SUBREV_U32;
    V_SUBREV_U32: Vop2 54 [B32] [B32 B32] CLAMPS => V_SUB_U32;
    V_MUL_U32_U24: Vop2 8 [B32] [B32 B32] CLAMPS => V_MUL_U32_U24;
    V_SUB_CO_U32: Vop2 26 [B32 Mask] [B32 B32] CLAMPS => V_SUBREV_CO_U32;
    V_SUBREV_CO_U32: Vop2 27 [B32 Mask] [B32 B32] CLAMPS => V_SUB_CO_U32;
    V_ADDC_CO_U32: Vop2 28 [B32 Mask] [B32 B32 Mask] CLAMPS => V_ADDC_CO_U32;
    V_SUBB_CO_U32: Vop2 29 [B32 Mask] [B32 B32 Mask] CLAMPS => V_SUBBREV_CO_U32;
    V_SUBBREV_CO_U32: Vop2 30 [B32 Mask] [B32 B32 Mask] CLAMPS => V_SUBB_CO_U32;
    V_MIN_I32: Vop2 12 [B32] [B32 B32] => V_MIN_I32;
    V_MAX_I32: Vop2 13 [B32] [B32 B32] => V_MAX_I32;
    V_MIN_U32: Vop2 14 [B32] [B32 B32] => V_MIN_U32;
    V_MAX_U32: Vop2 15 [B32] [B32 B32] => V_MAX_U32;
    V_AND_B32: Vop2 19 [B32] [B32 B32] => V_AND_B32;
    V_OR_B32: Vop2 20 [B32] [B32 B32] => V_OR_B32;
    V_XOR_B32: Vop2 21 [B32] [B32 B32] => V_XOR_B32;
    V_LSHLREV_B32: Vop2 18 [B32] [B32 B32];
    V_LSHRREV_B32: Vop2 16 [B32] [B32 B32];
    V_ASHRREV_I32: Vop2 17 [B32] [B32 B32];
    V_MUL_LO_U32: Vop3 645 [B32] [B32 B32] SLOW;
    V_MUL_HI_U32: Vop3 646 [B32] [B32 B32] SLOW;
    V_MUL_HI_I32: Vop3 647 [B32] [B32 B32] SLOW;
    V_BCNT_U32_B32: Vop3 651 [B32] [B32 B32];
    V_MBCNT_LO_U32_B32: Vop3 652 [B32] [B32 B32];
    V_MBCNT_HI_U32_B32: Vop3 653 [B32] [B32 B32];
    V_MAD_U32_U24: Vop3 451 [B32] [B32 B32 B32] CLAMPS;
    V_BFE_U32: Vop3 456 [B32] [B32 B32 B32];
    V_BFE_I32: Vop3 457 [B32] [B32 B32 B32];
    V_BFI_B32: Vop3 458 [B32] [B32 B32 B32];
    V_PERM_B32: Vop3 493 [B32] [B32 B32 B32];
    V_DOT4_I32_I8: Vop3p 40 [B32] [B32 B32 B32] DOT;
    V_DOT4_U32_U8: Vop3p 41 [B32] [B32 B32 B32] DOT;
    V_ADD3_U32: Vop3 511 [B32] [B32 B32 B32];
    V_LSHL_ADD_U32: Vop3 509 [B32] [B32 B32 B32];
    V_ADD_LSHL_U32: Vop3 510 [B32] [B32 B32 B32];
    V_LSHL_OR_B32: Vop3 512 [B32] [B32 B32 B32];
    V_AND_OR_B32: Vop3 513 [B32] [B32 B32 B32];
    V_OR3_B32: Vop3 514 [B32] [B32 B32 B32];
    V_XAD_U32: Vop3 499 [B32] [B32 B32 B32];
    V_MAD_U64_U32: Vop3 488 [B64 Mask] [B32 B32 B64] CLAMPS SLOW;
    V_LSHLREV_B64: Vop3 655 [B64] [B32 B64];
    V_LSHRREV_B64: Vop3 656 [B64] [B32 B64];
    V_ASHRREV_I64: Vop3 657 [B64] [B32 B64];
    V_LSHL_ADD_U64: Vop3 520 [B64] [B64 B32 B64];

    // Across lanes. Their scalar operands are marked `Lane`.
    V_READFIRSTLANE_B32: Vop1 2 [Lane] [B32];
    V_READLANE_B32: Vop3 649 [Lane] [B32 Lane];
    V_WRITELANE_B32: Vop3 650 [B32] [Lane Lane B32] TIED;

    // Vector floats.
    V_ADD_F16: Vop2 31 [F16] [F16 F16] => V_ADD_F16;
    V_SUB_F16: Vop2 32 [F16] [F16 F16] => V_SUBREV_F16;
    V_SUBREV_F16: Vop2 33 [F16] [F16 F16] => V_SUB_F16;
    V_MUL_F16: Vop2 34 [F16] [F16 F16] => V_MUL_F16;
    V_ADD_F32: Vop2 1 [F32] [F32 F32] => V_ADD_F32;
    V_SUB_F32: Vop2 2 [F32] [F32 F32] => V_SUBREV_F32;
    V_SUBREV_F32: Vop2 3 [F32] [F32 F32] => V_SUB_F32;
    V_MUL_F32: Vop2 5 [F32] [F32 F32] => V_MUL_F32;
    V_MIN_F32: Vop2 10 [F32] [F32 F32] => V_MIN_F32;
    V_MAX_F32: Vop2 11 [F32] [F32 F32] => V_MAX_F32;
    V_FMA_F16: Vop3 518 [F16] [F16 F16 F16] SELECTS_HALVES;
    V_FMA_F32: Vop3 459 [F32] [F32 F32 F32] => V_FMA_F32;
    V_DIV_FIXUP_F32: Vop3 478 [F32] [F32 F32 F32];
    V_FMAC_F32: Vop2 59 [F32] [F32 F32 F32] TIED => V_FMAC_F32;
    V_FMAMK_F32: Vop2 23 [F32] [F32 F32 F32];
    V_FMAAK_F32: Vop2 24 [F32] [F32 F32 F32];
    V_ADD_F64: Vop3 640 [F64] [F64 F64];
    V_MUL_F64: Vop3 641 [F64] [F64 F64];
    V_MIN_F64: Vop3 642 [F64] [F64 F64];
    V_MAX_F64: Vop3 643 [F64] [F64 F64];
    V_FMA_F64: Vop3 460 [F64] [F64 F64 F64];
    V_DIV_FIXUP_F64: Vop3 479 [F64] [F64 F64 F64];
    V_DIV_SCALE_F32: Vop3 480 [F32 Mask] [F32 F32 F32];
    V_DIV_FMAS_F32: Vop3 482 [F32] [F32 F32 F32] READS_VCC;
    V_LDEXP_F32: Vop3 648 [F32] [F32 B32];
    V_TRUNC_F32: Vop1 28 [F32] [F32];
    V_CEIL_F32: Vop1 29 [F32] [F32];
    V_RNDNE_F32: Vop1 30 [F32] [F32];
    V_FLOOR_F32: Vop1 31 [F32] [F32];
    V_RCP_F32: Vop1 34 [F32] [F32] TRANS;
    V_RSQ_F32: Vop1 36 [F32] [F32] TRANS;
    V_SQRT_F32: Vop1 39 [F32] [F32] TRANS;
    V_DIV_SCALE_F64: Vop3 481 [F64 Mask] [F64 F64 F64];
    V_DIV_FMAS_F64: Vop3 483 [F64] [F64 F64 F64] READS_VCC;
    V_LDEXP_F64: Vop3 644 [F64] [F64 B32];
    V_TRUNC_F64: Vop1 23 [F64] [F64];
    V_CEIL_F64: Vop1 24 [F64] [F64];
    V_RNDNE_F64: Vop1 25 [F64] [F64];
    V_FLOOR_F64: Vop1 26 [F64] [F64];
    V_RCP_F64: Vop1 37 [F64] [F64] TRANS;
    V_RSQ_F64: Vop1 38 [F64] [F64] TRANS;
    V_EXP_F32: Vop1 32 [F32] [F32] TRANS;
    V_LOG_F32: Vop1 33 [F32] [F32] TRANS;
    V_SIN_F32: Vop1 41 [F32] [F32] TRANS;
    V_COS_F32: Vop1 42 [F32] [F32] TRANS;
    V_RCP_IFLAG_F32: Vop1 35 [F32] [F32] TRANS;
    V_PK_ADD_F16: Vop3p 15 [F16] [F16 F16];
    V_PK_MUL_F16: Vop3p 16 [F16] [F16 F16];
    V_PK_FMA_F16: Vop3p 14 [F16] [F16 F16 F16];
    V_PK_MIN_F16: Vop3p 17 [F16] [F16 F16];
    V_PK_MAX_F16: Vop3p 18 [F16] [F16 F16];
    V_PK_ADD_F32: Vop3p 50 [F32x2] [F32x2 F32x2];
    V_PK_MUL_F32: Vop3p 49 [F32x2] [F32x2 F32x2];
    V_PK_FMA_F32: Vop3p 48 [F32x2] [F32x2 F32x2 F32x2];

    // Conversions.
    V_CVT_F32_I32: Vop1 5 [F32] [B32];
    V_CVT_F32_U32: Vop1 6 [F32] [B32];
    V_CVT_I32_F32: Vop1 8 [B32] [F32];
    V_CVT_U32_F32: Vop1 7 [B32] [F32];
    V_CVT_F64_I32: Vop1 4 [F64] [B32];
    V_CVT_F64_U32: Vop1 22 [F64] [B32];
    V_CVT_I32_F64: Vop1 3 [B32] [F64];
    V_CVT_U32_F64: Vop1 21 [B32] [F64];
    V_CVT_F16_F32: Vop1 10 [F16] [F32];
    V_CVT_F32_F16: Vop1 11 [F32] [F16];
    V_CVT_F32_F64: Vop1 15 [F32] [F64];
    V_CVT_F64_F32: Vop1 16 [F64] [F32];

    // Comparisons.
    V_CMP_LT_F32: Vopc 65 [Mask] [F32 F32] => V_CMP_GT_F32;
    V_CMP_EQ_F32: Vopc 66 [Mask] [F32 F32] => V_CMP_EQ_F32;
    V_CMP_LE_F32: Vopc 67 [Mask] [F32 F32] => V_CMP_GE_F32;
    V_CMP_GT_F32: Vopc 68 [Mask] [F32 F32] => V_CMP_LT_F32;
    V_CMP_GE_F32: Vopc 70 [Mask] [F32 F32] => V_CMP_LE_F32;
    V_CMP_NEQ_F32: Vopc 77 [Mask] [F32 F32] => V_CMP_NEQ_F32;
    V_CMP_CLASS_F32: Vopc 16 [Mask] [F32 B32];
    V_CMP_LT_F64: Vopc 97 [Mask] [F64 F64] => V_CMP_GT_F64;
    V_CMP_EQ_F64: Vopc 98 [Mask] [F64 F64] => V_CMP_EQ_F64;
    V_CMP_LE_F64: Vopc 99 [Mask] [F64 F64] => V_CMP_GE_F64;
    V_CMP_GT_F64: Vopc 100 [Mask] [F64 F64] => V_CMP_LT_F64;
    V_CMP_GE_F64: Vopc 102 [Mask] [F64 F64] => V_CMP_LE_F64;
    V_CMP_NEQ_F64: Vopc 109 [Mask] [F64 F64] => V_CMP_NEQ_F64;
    V_CMP_CLASS_F64: Vopc 18 [Mask] [F64 B32];
    V_CMP_LT_I32: Vopc 193 [Mask] [B32 B32] => V_CMP_GT_I32;
    V_CMP_LE_I32: Vopc 195 [Mask] [B32 B32] => V_CMP_GE_I32;
    V_CMP_GT_I32: Vopc 196 [Mask] [B32 B32] => V_CMP_LT_I32;
    V_CMP_GE_I32: Vopc 198 [Mask] [B32 B32] => V_CMP_LE_I32;
    V_CMP_LT_U32: Vopc 201 [Mask] [B32 B32] => V_CMP_GT_U32;
    V_CMP_EQ_U32: Vopc 202 [Mask] [B32 B32] => V_CMP_EQ_U32;
    V_CMP_LE_U32: Vopc 203 [Mask] [B32 B32] => V_CMP_GE_U32;
    V_CMP_GT_U32: Vopc 204 [Mask] [B32 B32] => V_CMP_LT_U32;
    V_CMP_NE_U32: Vopc 205 [Mask] [B32 B32] => V_CMP_NE_U32;
    V_CMP_GE_U32: Vopc 206 [Mask] [B32 B32] => V_CMP_LE_U32;
    V_CMP_LT_I64: Vopc 225 [Mask] [B64 B64] => V_CMP_GT_I64;
    V_CMP_LE_I64: Vopc 227 [Mask] [B64 B64] => V_CMP_GE_I64;
    V_CMP_GT_I64: Vopc 228 [Mask] [B64 B64] => V_CMP_LT_I64;
    V_CMP_GE_I64: Vopc 230 [Mask] [B64 B64] => V_CMP_LE_I64;
    V_CMP_LT_U64: Vopc 233 [Mask] [B64 B64] => V_CMP_GT_U64;
    V_CMP_EQ_U64: Vopc 234 [Mask] [B64 B64] => V_CMP_EQ_U64;
    V_CMP_LE_U64: Vopc 235 [Mask] [B64 B64] => V_CMP_GE_U64;
    V_CMP_GT_U64: Vopc 236 [Mask] [B64 B64] => V_CMP_LT_U64;
    V_CMP_NE_U64: Vopc 237 [Mask] [B64 B64] => V_CMP_NE_U64;
    V_CMP_GE_U64: Vopc 238 [Mask] [B64 B64] => V_CMP_LE_U64;

    // Matrix products: A, B and the accumulator.
    V_MFMA_F32_16X16X16_F16: Mfma 77 [B128] [B64 B64 B128];
    V_MFMA_F32_16X16X16_BF16: Mfma 97 [B128] [B64 B64 B128];
    V_MFMA_F32_16X16X8_XF32: Mfma 62 [B128] [B64 B64 B128];
    V_MFMA_I32_16X16X32_I8: Mfma 87 [B128] [B64 B64 B128];
    V_MFMA_F32_16X16X32_BF8_BF8: Mfma 112 [B128] [B64 B64 B128];
    V_MFMA_F32_16X16X32_BF8_FP8: Mfma 113 [B128] [B64 B64 B128];
    V_MFMA_F32_16X16X32_FP8_BF8: Mfma 114 [B128] [B64 B64 B128];
    V_MFMA_F32_16X16X32_FP8_FP8: Mfma 115 [B128] [B64 B64 B128];

    // LDS: address and up to two values.
    DS_READ_U8: Ds 58 [B32] [B32] LOADS;
    DS_READ_I8: Ds 57 [B32] [B32] LOADS;
    DS_READ_U16: Ds 60 [B32] [B32] LOADS;
    DS_READ_I16: Ds 59 [B32] [B32] LOADS;
    DS_WRITE_B8: Ds 30 [] [B32 B32] STORES;
    DS_WRITE_B16: Ds 31 [] [B32 B32] STORES;
    DS_READ_B32: Ds 54 [B32] [B32] LOADS;
    DS_WRITE_B32: Ds 13 [] [B32 B32] STORES;
    DS_READ_B64: Ds 118 [B64] [B32] LOADS;
    DS_WRITE_B64: Ds 77 [] [B32 B64] STORES;
    DS_READ_B128: Ds 255 [B128] [B32] LOADS;
    DS_WRITE_B128: Ds 223 [] [B32 B128] STORES;
    DS_ADD_U32: Ds 0 [] [B32 B32] ATOMIC;
    DS_ADD_RTN_U32: Ds 32 [B32] [B32 B32] ATOMIC;
    DS_MIN_I32: Ds 5 [] [B32 B32] ATOMIC;
    DS_MIN_RTN_I32: Ds 37 [B32] [B32 B32] ATOMIC;
    DS_MAX_I32: Ds 6 [] [B32 B32] ATOMIC;
    DS_MAX_RTN_I32: Ds 38 [B32] [B32 B32] ATOMIC;
    DS_MIN_U32: Ds 7 [] [B32 B32] ATOMIC;
    DS_MIN_RTN_U32: Ds 39 [B32] [B32 B32] ATOMIC;
    DS_MAX_U32: Ds 8 [] [B32 B32] ATOMIC;
    DS_MAX_RTN_U32: Ds 40 [B32] [B32 B32] ATOMIC;
    DS_AND_B32: Ds 9 [] [B32 B32] ATOMIC;
    DS_AND_RTN_B32: Ds 41 [B32] [B32 B32] ATOMIC;
    DS_OR_B32: Ds 10 [] [B32 B32] ATOMIC;
    DS_OR_RTN_B32: Ds 42 [B32] [B32 B32] ATOMIC;
    DS_XOR_B32: Ds 11 [] [B32 B32] ATOMIC;
    DS_XOR_RTN_B32: Ds 43 [B32] [B32 B32] ATOMIC;
    DS_CMPST_B32: Ds 16 [] [B32 B32 B32] ATOMIC;
    DS_ADD_F32: Ds 21 [] [B32 B32] ATOMIC;
    DS_ADD_RTN_F32: Ds 53 [B32] [B32 B32] ATOMIC;
    DS_WRXCHG_RTN_B32: Ds 45 [B32] [B32 B32] ATOMIC;
    DS_CMPST_RTN_B32: Ds 48 [B32] [B32 B32 B32] ATOMIC;
    DS_ADD_U64: Ds 64 [] [B32 B64] ATOMIC;
    DS_ADD_RTN_U64: Ds 96 [B64] [B32 B64] ATOMIC;
    DS_MIN_I64: Ds 69 [] [B32 B64] ATOMIC;
    DS_MIN_RTN_I64: Ds 101 [B64] [B32 B64] ATOMIC;
    DS_MAX_I64: Ds 70 [] [B32 B64] ATOMIC;
    DS_MAX_RTN_I64: Ds 102 [B64] [B32 B64] ATOMIC;
    DS_MIN_U64: Ds 71 [] [B32 B64] ATOMIC;
    DS_MIN_RTN_U64: Ds 103 [B64] [B32 B64] ATOMIC;
    DS_MAX_U64: Ds 72 [] [B32 B64] ATOMIC;
    DS_MAX_RTN_U64: Ds 104 [B64] [B32 B64] ATOMIC;
    DS_AND_B64: Ds 73 [] [B32 B64] ATOMIC;
    DS_AND_RTN_B64: Ds 105 [B64] [B32 B64] ATOMIC;
    DS_OR_B64: Ds 74 [] [B32 B64] ATOMIC;
    DS_OR_RTN_B64: Ds 106 [B64] [B32 B64] ATOMIC;
    DS_XOR_B64: Ds 75 [] [B32 B64] ATOMIC;
    DS_XOR_RTN_B64: Ds 107 [B64] [B32 B64] ATOMIC;
    DS_CMPST_B64: Ds 80 [] [B32 B64 B64] ATOMIC;
    DS_ADD_F64: Ds 92 [] [B32 B64] ATOMIC;
    DS_ADD_RTN_F64: Ds 124 [B64] [B32 B64] ATOMIC;
    DS_WRXCHG_RTN_B64: Ds 109 [B64] [B32 B64] ATOMIC;
    DS_CMPST_RTN_B64: Ds 112 [B64] [B32 B64 B64] ATOMIC;
    DS_BPERMUTE_B32: Ds 63 [B32] [B32 B32];
    DS_SWIZZLE_B32: Ds 61 [B32] [B32];

    // Global memory: vector address, value and scalar address.
    GLOBAL_LOAD_UBYTE: Global 16 [B32] [B64 Absent B64] LOADS;
    GLOBAL_LOAD_SBYTE: Global 17 [B32] [B64 Absent B64] LOADS;
    GLOBAL_LOAD_USHORT: Global 18 [B32] [B64 Absent B64] LOADS;
    GLOBAL_LOAD_SSHORT: Global 19 [B32] [B64 Absent B64] LOADS;
    GLOBAL_LOAD_DWORD: Global 20 [B32] [B64 Absent B64] LOADS;
    GLOBAL_LOAD_DWORDX2: Global 21 [B64] [B64 Absent B64] LOADS;
    GLOBAL_LOAD_DWORDX4: Global 23 [B128] [B64 Absent B64] LOADS;
    GLOBAL_STORE_BYTE: Global 24 [] [B64 B32 B64] STORES;
    GLOBAL_STORE_SHORT: Global 26 [] [B64 B32 B64] STORES;
    GLOBAL_STORE_DWORD: Global 28 [] [B64 B32 B64] STORES;
    GLOBAL_STORE_DWORDX2: Global 29 [] [B64 B64 B64] STORES;
    GLOBAL_STORE_DWORDX4: Global 31 [] [B64 B128 B64] STORES;

    // Scratch memory: vector address, value and scalar address.
    SCRATCH_LOAD_UBYTE: Scratch 16 [B32] [B32 Absent B32] LOADS;
    SCRATCH_LOAD_SBYTE: Scratch 17 [B32] [B32 Absent B32] LOADS;
    SCRATCH_LOAD_USHORT: Scratch 18 [B32] [B32 Absent B32] LOADS;
    SCRATCH_LOAD_SSHORT: Scratch 19 [B32] [B32 Absent B32] LOADS;
    SCRATCH_LOAD_DWORD: Scratch 20 [B32] [B32 Absent B32] LOADS;
    SCRATCH_LOAD_DWORDX2: Scratch 21 [B64] [B32 Absent B32] LOADS;
    SCRATCH_LOAD_DWORDX3: Scratch 22 [B96] [B32 Absent B32] LOADS;
    SCRATCH_LOAD_DWORDX4: Scratch 23 [B128] [B32 Absent B32] LOADS;
    SCRATCH_STORE_BYTE: Scratch 24 [] [B32 B32 B32] STORES;
    SCRATCH_STORE_SHORT: Scratch 26 [] [B32 B32 B32] STORES;
    SCRATCH_STORE_DWORD: Scratch 28 [] [B32 B32 B32] STORES;
    SCRATCH_STORE_DWORDX2: Scratch 29 [] [B32 B64 B32] STORES;
    SCRATCH_STORE_DWORDX3: Scratch 30 [] [B32 B96 B32] STORES;
    SCRATCH_STORE_DWORDX4: Scratch 31 [] [B32 B128 B32] STORES;

    // Global atomics, which return the old value if they are given a result.
    GLOBAL_ATOMIC_SWAP: Global 64 [B32] [B64 B32 B64] ATOMIC;
    GLOBAL_ATOMIC_ADD: Global 66 [B32] [B64 B32 B64] ATOMIC;
    GLOBAL_ATOMIC_SMIN: Global 68 [B32] [B64 B32 B64] ATOMIC;
    GLOBAL_ATOMIC_UMIN: Global 69 [B32] [B64 B32 B64] ATOMIC;
    GLOBAL_ATOMIC_SMAX: Global 70 [B32] [B64 B32 B64] ATOMIC;
    GLOBAL_ATOMIC_UMAX: Global 71 [B32] [B64 B32 B64] ATOMIC;
    GLOBAL_ATOMIC_AND: Global 72 [B32] [B64 B32 B64] ATOMIC;
    GLOBAL_ATOMIC_OR: Global 73 [B32] [B64 B32 B64] ATOMIC;
    GLOBAL_ATOMIC_XOR: Global 74 [B32] [B64 B32 B64] ATOMIC;
    GLOBAL_ATOMIC_CMPSWAP: Global 65 [B32] [B64 B64 B64] ATOMIC;
    GLOBAL_ATOMIC_ADD_F32: Global 77 [B32] [B64 B32 B64] ATOMIC;
    GLOBAL_ATOMIC_SWAP_X2: Global 96 [B64] [B64 B64 B64] ATOMIC;
    GLOBAL_ATOMIC_ADD_X2: Global 98 [B64] [B64 B64 B64] ATOMIC;
    GLOBAL_ATOMIC_SMIN_X2: Global 100 [B64] [B64 B64 B64] ATOMIC;
    GLOBAL_ATOMIC_UMIN_X2: Global 101 [B64] [B64 B64 B64] ATOMIC;
    GLOBAL_ATOMIC_SMAX_X2: Global 102 [B64] [B64 B64 B64] ATOMIC;
    GLOBAL_ATOMIC_UMAX_X2: Global 103 [B64] [B64 B64 B64] ATOMIC;
    GLOBAL_ATOMIC_AND_X2: Global 104 [B64] [B64 B64 B64] ATOMIC;
    GLOBAL_ATOMIC_OR_X2: Global 105 [B64] [B64 B64 B64] ATOMIC;
    GLOBAL_ATOMIC_XOR_X2: Global 106 [B64] [B64 B64 B64] ATOMIC;
    GLOBAL_ATOMIC_CMPSWAP_X2: Global 97 [B64] [B64 B128 B64] ATOMIC;
    GLOBAL_ATOMIC_ADD_F64: Global 79 [B64] [B64 B64 B64] ATOMIC;

    // Caches.
    BUFFER_WBL2: Cache 40 [] [];
    BUFFER_INV: Cache 41 [] [];
}
