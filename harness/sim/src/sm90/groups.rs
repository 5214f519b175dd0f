//! A block's warp groups, whose four warps must run the same products and reallocations.

pub(super) const WARPS_PER_GROUP: usize = 4;

#[derive(Debug)]
pub(super) struct Groups {
    /// For each group, those instructions in the order in which its first warp to get there ran them.
    order: Vec<Vec<usize>>,
    /// How many of them each warp has run.
    done: Vec<usize>,
    /// The registers that warps have given up, counted for one lane.
    pub(super) spare_registers: u32,
}

impl Groups {
    pub(super) fn new(warps: usize) -> Self {
        let order = vec![Vec::new(); warps.div_ceil(WARPS_PER_GROUP)];
        Self { order, done: vec![0; warps], spare_registers: 0 }
    }

    /// Gives how many the warp has now run, or else the instruction that others ran in place of `at`.
    pub(super) fn run(&mut self, warp: usize, at: usize) -> Result<usize, usize> {
        let order = &mut self.order[warp / WARPS_PER_GROUP];
        match order.get(self.done[warp]) {
            Some(&other) if other != at => return Err(other),
            Some(_) => {}
            None => order.push(at),
        }
        self.done[warp] += 1;
        Ok(self.done[warp])
    }

    /// How many all warps of this one's group have run.
    pub(super) fn run_by_all(&self, warp: usize) -> usize {
        let group = &self.done[warp - warp % WARPS_PER_GROUP..];
        group.iter().take(WARPS_PER_GROUP).copied().min().unwrap_or(0)
    }

    /// An instruction that only some warps of a group have run.
    pub(super) fn unmatched(&self) -> Option<usize> {
        let mut groups = self.order.iter().zip((0..).step_by(WARPS_PER_GROUP));
        groups.find_map(|(order, first)| order.get(self.run_by_all(first)).copied())
    }
}
