//! A recorded launch's tensors, repeated along their first dimension.

use crate::case::{Case, Expected};
use crate::launch::{Allocation, Launch, Value};
use scopegen::ir::ArgumentKind;

/// The tensors that are repeated: all whose first dimension is as long as that of the first result.
#[derive(Clone, Debug)]
pub(super) struct Tensors<'a> {
    pub(super) case: &'a Case,
    info: Info,
    repeated: Vec<Tensor>,
    /// The items of the first result.
    pub(super) result_items: u64,
}

#[derive(Clone, Copy, Debug)]
struct Tensor {
    position: usize,
    allocation: usize,
    /// The elements that its first dimension spans. Each run of so many is repeated in place.
    span: u32,
}

/// CubeCL's table of the rank, each tensor's strides and shape, and then each one's length.
#[derive(Clone, Debug)]
struct Info {
    allocation: usize,
    words: Vec<u32>,
    rank: usize,
    tensors: usize,
}

impl Info {
    fn read(case: &Case, allocation: usize, tensors: usize) -> Option<Self> {
        let bytes = case.buffers[allocation].before.to_vec();
        let words: Vec<_> = bytes.as_chunks().0.iter().map(|it| u32::from_le_bytes(*it)).collect();
        let info = Self { allocation, rank: *words.first()? as usize, words, tensors };
        (info.rank > 0 && info.length(tensors) <= info.words.len()).then_some(info)
    }

    const fn strides(&self, tensor: usize) -> usize {
        1 + 2 * self.rank * tensor
    }

    const fn shape(&self, tensor: usize) -> usize {
        self.strides(tensor) + self.rank
    }

    const fn length(&self, tensor: usize) -> usize {
        self.strides(self.tensors) + tensor
    }
}

impl<'a> Tensors<'a> {
    pub(super) fn of(case: &'a Case) -> Result<Self, &'static str> {
        let kernel = case.kernel.kernel();
        let allocations = |is_wanted: fn(ArgumentKind) -> bool| {
            let arguments = kernel.arguments().zip(&case.arguments);
            arguments.filter_map(move |(argument, value)| match value {
                Value::Pointer(allocation) if is_wanted(argument.kind) => Some(*allocation),
                _ => None,
            })
        };
        let buffers: Vec<_> =
            allocations(|it| matches!(it, ArgumentKind::Pointer { .. })).collect();
        let info = allocations(|it| matches!(it, ArgumentKind::Info)).next();
        let info = info.and_then(|info| Info::read(case, info, buffers.len()));
        let info = info.ok_or("it has no table of shapes in CubeCL's convention")?;

        let is_written =
            |buffer: &usize| !matches!(case.buffers[*buffer].after, Expected::Unchanged);
        let result = buffers.iter().position(is_written).ok_or("it writes nothing")?;
        let outermost = |position| info.words[info.shape(position)];
        let tensors = buffers.iter().enumerate().map(|(position, &allocation)| {
            let span = outermost(position).saturating_mul(info.words[info.strides(position)]);
            Tensor { position, allocation, span }
        });
        let repeated = tensors.filter(|it| outermost(it.position) == outermost(result)).collect();
        let item = kernel.parameters().nth(result).map_or(1, |it| it.item.size());
        let result_items = case.buffers[buffers[result]].before.size() as u64 / u64::from(item);
        let tensors = Self { case, info, repeated, result_items };

        let fits = |allocation: &usize| match (
            case.buffers[*allocation].before.size(),
            tensors.run(*allocation),
        ) {
            (size, Some(run)) => size > 0 && size.is_multiple_of(run),
            (_, None) => !is_written(allocation),
        };
        if buffers.iter().all(fits) && result_items > 0 {
            Ok(tensors)
        } else {
            Err("its tensors cannot be repeated along their first dimension")
        }
    }

    /// The bytes that are repeated at a time, if the allocation is.
    fn run(&self, allocation: usize) -> Option<usize> {
        let tensor = self.repeated.iter().find(|it| it.allocation == allocation)?;
        Some(tensor.span as usize * self.case.buffers[allocation].elem.size() as usize)
    }

    fn sizes(&self, copies: u32) -> impl Iterator<Item = usize> {
        self.case.buffers.iter().enumerate().map(move |(allocation, buffer)| {
            buffer.before.size() * self.run(allocation).map_or(1, |_| copies as usize)
        })
    }

    pub(super) fn bytes(&self, copies: u32) -> u64 {
        self.sizes(copies).sum::<usize>() as u64
    }

    pub(super) fn launch(&self, copies: u32, grid: [u32; 3]) -> Launch {
        let buffers = self.case.buffers.iter().zip(self.sizes(copies));
        let allocations = buffers.map(|(it, size)| Allocation::zeroed(&it.name, size)).collect();
        let (arguments, races) = (self.case.arguments.clone(), self.case.races.clone());
        let mut launch = Launch { grid, allocations, arguments, races };
        self.fill(copies, &mut launch);
        launch
    }

    pub(super) fn fill(&self, copies: u32, launch: &mut Launch) {
        for (number, allocation) in launch.allocations.iter_mut().enumerate() {
            let (before, bytes) =
                (self.case.buffers[number].before.to_vec(), allocation.bytes_mut());
            match self.run(number) {
                Some(run) => {
                    let runs =
                        before.chunks(run).flat_map(|it| std::iter::repeat_n(it, copies as usize));
                    bytes.chunks_mut(run).zip(runs).for_each(|(to, from)| to.copy_from_slice(from));
                }
                None => bytes.copy_from_slice(&before),
            }
        }
        let table = launch.allocations[self.info.allocation].bytes_mut().as_chunks_mut().0;
        table.iter_mut().zip(self.info(copies)).for_each(|(to, word)| *to = word.to_le_bytes());
    }

    fn info(&self, copies: u32) -> Vec<u32> {
        let (info, mut words) = (&self.info, self.info.words.clone());
        for &Tensor { position, span, .. } in &self.repeated {
            let others = info.strides(position) + 1..info.shape(position);
            let outer = others.filter(|stride| info.words[*stride] >= span);
            for word in outer.chain([info.shape(position), info.length(position)]) {
                words[word] = words[word].saturating_mul(copies);
            }
        }
        words
    }

    /// A launch that has run, at the recorded size again. Its copies must all have come out alike.
    pub(super) fn one_copy(&self, copies: u32, launch: &Launch) -> Result<Launch, String> {
        let mut small = self.case.launch();
        for (number, (large, small)) in
            launch.allocations.iter().zip(&mut small.allocations).enumerate()
        {
            if let Some(offset) = large.damaged_guard() {
                return Err(format!(
                    "buffer `{}` was written outside, at byte {offset}",
                    large.name
                ));
            }
            if number == self.info.allocation {
                continue;
            }
            let Some(run) = self.run(number) else {
                small.bytes_mut().copy_from_slice(large.bytes());
                continue;
            };
            let groups = large.bytes().chunks(run * copies as usize);
            for (group, first) in groups.zip(small.bytes_mut().chunks_mut(run)) {
                first.copy_from_slice(&group[..run]);
                if let Some(copy) = group.chunks(run).position(|it| it != first) {
                    return Err(format!(
                        "buffer `{}`: copy {copy} differs from the first",
                        large.name
                    ));
                }
            }
        }
        Ok(small)
    }
}
