//! The late passes for folded code, which has no room to grow.
//!
//! Each instruction is made safe alone, as it is written out: an access is waited for at once, and a
//! hazard is padded whatever follows. Two walks before that find where the labels are.

use super::hazards::padding_after;
use super::{Wait, branches, encode, shrink};
use crate::Target;
use crate::amdgpu::machine::{Amd, Code, Encoding, Frame, Inst, Label, Operand, Resources};
use crate::amdgpu::write::Finished;
use crate::machine::allocate::Folding;
use bytemuck::{Pod, Zeroable};
use core::cell::Cell;
use scopegen_core::Error;

/// The most that an instruction becomes, for each unit of its weight.
#[derive(Clone, Copy)]
pub(crate) struct Growth {
    pub(crate) instructions: usize,
    pub(crate) bytes: usize,
}

impl Growth {
    /// In a [near](Frame::stays_near) frame, and in any. The worst is a scalar operation on three pairs.
    pub(crate) const NEAR: Self = Self { instructions: 14, bytes: 84 };
    pub(crate) const FAR: Self = Self { instructions: 38, bytes: 200 };
}

/// A place in the code, in bytes.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Place {
    /// If every branch was long, which decides those that are.
    stretched: i32,
    offset: i32,
}

pub(crate) struct Cautious<'a> {
    folded: &'a [Inst],
    folding: Folding,
    frame: &'a Frame,
    target: Target,
    /// The scalar pair of the long branches.
    address: Operand,
    /// Of each label of the folded code.
    places: &'a [Cell<Place>],
    /// With those that long branches add.
    labels: u32,
}

impl<'a> Cautious<'a> {
    /// The bytes of tables for each label.
    pub(crate) const PER_LABEL: usize = size_of::<Place>();

    #[cold]
    pub(crate) fn new(
        code: &'a mut Code<'_>,
        folding: Folding,
        frame: &'a Frame,
        resources: &mut Resources,
        target: Target,
    ) -> Result<Self, Error> {
        let places = code.take_table(code.labels as usize, Place::zeroed())?;
        let places = Cell::from_mut(places).as_slice_of_cells();
        let (folded, address) = (code.insts(), branches::reserve_address(resources));
        let mut this = Self { folded, folding, frame, target, address, places, labels: 0 };
        for _ in 0..2 {
            let mut count = 0;
            this.labels = this.walk(&mut |inst, here| {
                count += 1;
                let label = inst.marks().and_then(|label| places.get(label.index()));
                label.inspect(|place| place.set(here));
            })?;
            Code::check_len(count)?;
        }
        Ok(this)
    }

    /// Gives `each` every finished instruction with its place, and returns how many labels there are.
    fn walk(&self, each: &mut dyn FnMut(&Inst, Place)) -> Result<u32, Error> {
        let (mut here, mut labels) = (Place::zeroed(), self.places.len() as u32);
        self.folding.unfold(Amd, self.frame, self.folded, |mut inst| {
            let start = here;
            let past_long_branch = Place {
                stretched: start.stretched.wrapping_add(branches::LONG_BYTES as i32),
                offset: start.offset.wrapping_add(branches::LONG_BYTES as i32),
            };
            let place_of =
                |label: u32| self.places.get(label as usize).map_or(past_long_branch, Cell::get);
            let mut emit = |mut inst: Inst| {
                if let Some(label) = branches::named_label(&inst) {
                    inst.immediate = place_of(label.0).offset.wrapping_sub(here.offset);
                }
                each(&inst, here);
                let size = encode::size(&inst) as i32;
                here = Place {
                    stretched: here.stretched.wrapping_add(size),
                    offset: here.offset.wrapping_add(size),
                };
            };
            if let Some(target) = inst.target() {
                let distance = place_of(target.0).stretched.wrapping_sub(start.stretched);
                if branches::is_too_far(distance) {
                    branches::long(inst, distance <= 0, self.address, Label(labels)).for_each(emit);
                    labels += 1;
                } else {
                    emit(inst);
                }
                here.stretched = past_long_branch.stretched;
            } else if inst.marks().is_some() {
                emit(inst);
            } else if inst.row().encoding != Encoding::Pseudo {
                shrink::shorten(&mut inst);
                emit(inst);
                let row = inst.row();
                if row.is_vmem() || matches!(row.encoding, Encoding::Smem | Encoding::Ds) {
                    emit(Inst::wait(Wait::ALL));
                }
                padding_after(&inst, self.target).into_iter().for_each(emit);
            }
        })?;
        Ok(labels)
    }
}

impl Finished for Cautious<'_> {
    fn labels(&self) -> u32 {
        self.labels
    }

    fn each_run(&self, each: &mut dyn FnMut(&[Inst])) {
        // The same walk has succeeded once.
        _ = self.walk(&mut |inst, _| each(core::slice::from_ref(inst)));
    }
}
