//! The programs of the built-in family.

/// A program whose condition the memory model guarantees if its scope spans its threads.
pub(super) struct Shape {
    pub(super) name: &'static str,
    pub(super) initial: &'static str,
    /// Instructions are separated by `;`, and `$` stands for the scope.
    pub(super) threads: &'static [&'static str],
    pub(super) condition: &'static str,
    /// Replacements in the code that take the guarantee away.
    pub(super) weakening: &'static [(&'static str, &'static str)],
    /// How many to complete on hardware.
    pub(super) instances: u64,
}

const TO_RELAXED: &[(&str, &str)] =
    &[("acquire", "relaxed"), ("release", "relaxed"), ("weak", "relaxed.$")];
const TO_RELEASE_ACQUIRE: &[(&str, &str)] = &[("st.sc", "st.release"), ("ld.sc", "ld.acquire")];
const TO_WEAK: &[(&str, &str)] = &[("relaxed.$", "weak")];

const BASE: Shape = Shape {
    name: "",
    initial: "",
    threads: &[],
    condition: "",
    weakening: TO_RELAXED,
    instances: 100_000_000,
};

const STALE_MESSAGE: &str = r"~exists (P1:r0 == 1 /\ P1:r1 == 0)";
const BOTH_READ_ZERO: &str = r"~exists (P0:r0 == 0 /\ P1:r0 == 0)";
const READS_X_TWICE: &str = "ld.relaxed.$ r0, x; ld.relaxed.$ r1, x";

/// Three times, adds 1 to `count` under the lock.
const LOCKER: &str = "ld r2, 3;
    LC0:; atom.acquire.$.cas r0, lock, 0, 1; bne r0, 0, LC0;
    ld.weak r1, count; add r1, r1, 1; st.weak count, r1;
    st.release.$ lock, 0;
    sub r2, r2, 1; bne r2, 0, LC0";

/// Twice, takes a ticket, waits for its turn at one of two slots, and sends the ticket plus 1.
const PRODUCER: &str = "ld r3, 2;
    LC0:; atom.relaxed.$.add r0, tail, 1; add r1, r0, 1; and r2, r0, 1; bne r2, 0, LC2;
    LC1:; ld.acquire.$ r2, turn0; bne r2, r0, LC1; st.weak slot0, r1; st.release.$ turn0, r1;
    goto LC3;
    LC2:; ld.acquire.$ r2, turn1; bne r2, r0, LC2; st.weak slot1, r1; st.release.$ turn1, r1;
    LC3:; sub r3, r3, 1; bne r3, 0, LC0";

/// Twice, takes a ticket, reads that message, hands its slot on, and counts the message if right.
const CONSUMER: &str = "ld r3, 2;
    LC0:; atom.relaxed.$.add r0, head, 1; add r1, r0, 1; add r4, r0, 2; and r2, r0, 1;
    bne r2, 0, LC2;
    LC1:; ld.acquire.$ r2, turn0; bne r2, r1, LC1; ld.weak r5, slot0; st.release.$ turn0, r4;
    goto LC3;
    LC2:; ld.acquire.$ r2, turn1; bne r2, r1, LC2; ld.weak r5, slot1; st.release.$ turn1, r4;
    LC3:; bne r5, r1, LC4; red.relaxed.gpu.add delivered, 1;
    LC4:; sub r3, r3, 1; bne r3, 0, LC0";

pub(super) const ALL: [Shape; 14] = [
    Shape {
        name: "message_passing",
        threads: &[
            "st.weak data, 1; st.release.$ flag, 1",
            "ld.acquire.$ r0, flag; ld.weak r1, data",
        ],
        condition: STALE_MESSAGE,
        instances: 1_000_000_000,
        ..BASE
    },
    Shape {
        name: "message_passing_fenced",
        threads: &[
            "st.weak data, 1; fence.acq_rel.$; st.relaxed.$ flag, 1",
            "ld.relaxed.$ r0, flag; fence.acq_rel.$; ld.weak r1, data",
        ],
        condition: STALE_MESSAGE,
        weakening: &[("fence.acq_rel.$; st", "st")],
        ..BASE
    },
    Shape {
        name: "message_passing_one_sided",
        threads: &[
            "st.weak data, 1; fence.release.$; st.relaxed.$ flag, 1",
            "ld.relaxed.$ r0, flag; fence.acquire.$; ld.weak r1, data",
        ],
        condition: STALE_MESSAGE,
        weakening: &[("fence.acquire.$;", "")],
        ..BASE
    },
    Shape {
        name: "store_buffering",
        threads: &["st.sc.$ x, 1; ld.sc.$ r0, y", "st.sc.$ y, 1; ld.sc.$ r0, x"],
        condition: BOTH_READ_ZERO,
        weakening: TO_RELEASE_ACQUIRE,
        ..BASE
    },
    Shape {
        name: "store_buffering_fenced",
        threads: &[
            "st.relaxed.$ x, 1; fence.sc.$; ld.relaxed.$ r0, y",
            "st.relaxed.$ y, 1; fence.sc.$; ld.relaxed.$ r0, x",
        ],
        condition: BOTH_READ_ZERO,
        weakening: &[("fence.sc.$;", "")],
        ..BASE
    },
    Shape {
        name: "load_buffering",
        threads: &[
            "ld.acquire.$ r0, x; st.release.$ y, 1",
            "ld.acquire.$ r0, y; st.release.$ x, 1",
        ],
        condition: r"~exists (P0:r0 == 1 /\ P1:r0 == 1)",
        ..BASE
    },
    Shape {
        name: "iriw",
        threads: &[
            "st.sc.$ x, 1",
            "st.sc.$ y, 1",
            "ld.sc.$ r0, x; ld.sc.$ r1, y",
            "ld.sc.$ r0, y; ld.sc.$ r1, x",
        ],
        condition: r"~exists (P2:r0 == 1 /\ P2:r1 == 0 /\ P3:r0 == 1 /\ P3:r1 == 0)",
        weakening: &[(".sc.", ".relaxed.")],
        ..BASE
    },
    Shape {
        name: "coherence_of_reads",
        threads: &["st.relaxed.$ x, 1; st.relaxed.$ x, 2", READS_X_TWICE],
        condition: "~exists (P1:r0 > P1:r1)",
        weakening: TO_WEAK,
        ..BASE
    },
    Shape {
        name: "coherence_of_writes",
        threads: &["st.relaxed.$ x, 1", "st.relaxed.$ x, 2", READS_X_TWICE, READS_X_TWICE],
        condition: r"~exists (P2:r0 == 1 /\ P2:r1 == 2 /\ P3:r0 == 2 /\ P3:r1 == 1)",
        weakening: TO_WEAK,
        ..BASE
    },
    Shape {
        name: "atomic_add",
        threads: &["atom.relaxed.$.add r0, x, 1"; 4],
        condition: "forall (x == 4)",
        weakening: &[(
            "atom.relaxed.$.add r0, x, 1",
            "ld.relaxed.$ r0, x; add r0, r0, 1; st.relaxed.$ x, r0",
        )],
        ..BASE
    },
    Shape {
        name: "atomic_swap",
        threads: &["atom.relaxed.$.exch r0, x, 1"; 2],
        condition: "forall (P0:r0 != P1:r0)",
        weakening: &[("atom.relaxed.$.exch r0, x, 1", "ld.relaxed.$ r0, x; st.relaxed.$ x, 1")],
        ..BASE
    },
    Shape {
        name: "atomic_cas",
        threads: &["atom.relaxed.$.cas r0, x, 0, 1"; 2],
        condition: "forall (P0:r0 != P1:r0)",
        weakening: &[(
            "atom.relaxed.$.cas r0, x, 0, 1",
            "ld.relaxed.$ r0, x; bne r0, 0, LC0; st.relaxed.$ x, 1; LC0:",
        )],
        ..BASE
    },
    Shape {
        name: "lock",
        threads: &[LOCKER; 6],
        condition: r"forall (count == 18 /\ lock == 0)",
        instances: 1_000_000,
        ..BASE
    },
    Shape {
        name: "queue",
        initial: "turn1 = 1;",
        threads: &[PRODUCER, PRODUCER, PRODUCER, CONSUMER, CONSUMER, CONSUMER],
        condition: "forall (delivered == 6)",
        instances: 1_000_000,
        ..BASE
    },
];
