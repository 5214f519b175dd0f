//! Phis: each is one register for its whole life, and where it can be, one that is already there.

use super::super::{Selector, width_of};
use super::NEVER;
use crate::amdgpu::cdna::wave;
use crate::amdgpu::machine::{File, Operand};
use scopegen_core::ssa::{Node, Type, Value};

impl Selector<'_, '_> {
    pub(in super::super) fn declare_phi(&mut self, phi: Value, node: &Node) {
        let is_integer = matches!(node.ty(), Type::I32 | Type::I64);
        let is_scalar = node.ty() == Type::Bool || is_integer && self.uniformity.is_uniform(phi);
        let (file, width) =
            (if is_scalar { File::Scalar } else { File::Vector }, width_of(node.ty()));
        let first_write = self.values[phi].next_write;
        // The value that all lanes write before the phi's construct starts, if they do.
        let preset = (self.function.nodes.get(first_write as usize))
            .filter(|write| write.region == node.region)
            .map(|write| write.arguments[1]);

        let home = self.values[phi].home;
        if home != Value::NONE && self.move_in(phi, self.function[home].arguments[0], file, preset)
        {
            return;
        }
        self.values[phi].home = Value::NONE;
        if let Some(preset) = preset.filter(|it| *it < phi) {
            let owner = &self.values[self.values[preset].owner];
            let is_abandoned = owner.is_free != 0
                && owner.held_until <= phi.index()
                && owner.operand == self.values[preset].operand;
            if is_abandoned && self.move_in(phi, preset, file, Some(preset)) {
                return;
            }
        }
        let register = match preset {
            Some(_) => self.fresh(file, width),
            None if node.ty() == Type::Bool => self.copy_to(file, Operand::ZERO, width),
            _ => self.undefined(file, width),
        };
        self.values[phi].is_free = 1;
        self.place_phi(phi, register, phi, first_write);
    }

    /// Gives `phi` the register of `host`, if the values in it die before the phi changes it.
    fn move_in(&mut self, phi: Value, host: Value, file: File, preset: Option<Value>) -> bool {
        let (register, owner) = (self.values[host].operand, self.values[host].owner);
        let mut first_change = self.values[phi].next_write;
        if preset.is_some_and(|preset| self.values[preset].operand == register) {
            first_change = self.values[Value::NONE.offset(first_change)].next_write;
        }
        let is_in_file = if file == File::Vector { register.is_vgpr() } else { register.is_sgpr() };
        let fits =
            is_in_file && register.modifiers == 0 && self.values[owner].busy_until <= first_change;
        if fits {
            self.place_phi(phi, register, owner, first_change);
        }
        fits
    }

    fn place_phi(&mut self, phi: Value, register: Operand, owner: Value, first_change: u32) {
        (self.values[phi].operand, self.values[phi].owner) = (register, owner);
        let (last_mention, lease) = (self.values[phi].last_use, self.lease(phi));
        let owner = &mut self.values[owner];
        owner.held_until = owner.held_until.max(last_mention);
        owner.overwritten_at = first_change.min(lease);
    }

    /// When a phi that lives in another's register hands it back.
    fn lease(&self, phi: Value) -> u32 {
        match self.values[phi].home {
            Value::NONE => NEVER,
            write => write.index(),
        }
    }

    pub(in super::super) fn write_phi(&mut self, write: Value, node: &Node) {
        let [phi, value, _] = node.arguments;
        let (register, owner) = (self.values[phi].operand, self.values[phi].owner);
        self.values[owner].overwritten_at = self.values[write].next_write.min(self.lease(phi));
        let declaration = &self.function[phi];
        if declaration.ty() == Type::Bool
            && declaration.region != node.region
            && !self.uniformity.is_uniform(phi)
        {
            return self.merge_mask(register, value);
        }
        let source = self.plain(value);
        self.copy(register, source);
    }

    /// Changes only the bits of active lanes.
    fn merge_mask(&mut self, register: Operand, value: Value) {
        if self.function[value].constant() == Some(1) {
            return self.scalar_into(register, wave::OR, [register, Operand::EXEC]);
        }
        let set = (self.function[value].constant() != Some(0)).then(|| {
            let mask = self.modified(value);
            self.lanes_of(Operand::EXEC, mask)
        });
        self.scalar_into(register, wave::ANDN2, [register, Operand::EXEC]);
        if let Some(set) = set {
            self.scalar_into(register, wave::OR, [register, set]);
        }
    }
}
