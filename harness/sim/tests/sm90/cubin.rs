//! Wraps instructions as a kernel `k`, whose first parameter points to a word for each thread of a block.

use crate::assemble::*;
use scopegen_sim::sm90::{Function, TensorMap};
use scopegen_sim::{Dispatch, Error, Region};

/// The registers that hold the thread's number, the address of its word, and what is stored there at the end.
pub(crate) const THREAD: u32 = 0;
pub(crate) const RESULT: u32 = 1;
pub(crate) const ADDRESS: u32 = 2;
/// The instructions before a body.
pub(crate) const PROLOGUE: i32 = 5;
pub(crate) const SHARED: u32 = 0x400;

pub(crate) const BUFFER: u64 = 1 << 40;
/// Where the numbers from 1 to 128 lie, as words.
pub(crate) const MATRIX: u64 = 2 << 40;
/// That of the second parameter, if there is one.
pub(crate) const MAP_OFFSET: u32 = 0x30;
const KERNEL_SYMBOL: u32 = 1;

#[derive(Clone)]
pub(crate) struct Kernel {
    pub(crate) code: Vec<Inst>,
    pub(crate) chip: u32,
    pub(crate) is_for_sm_90a: bool,
    /// Further ones, each with its id.
    pub(crate) attributes: Vec<(u32, u32)>,
    /// The blocks of the launch, if they are declared as a cluster.
    pub(crate) cluster: Option<u32>,
    pub(crate) map: Option<TensorMap>,
    pub(crate) registers: u32,
    pub(crate) barriers: u64,
    pub(crate) frame_and_stack: [u32; 2],
    pub(crate) parameter_bytes: u32,
    pub(crate) threads: u32,
    pub(crate) dynamic_shared_bytes: u32,
    pub(crate) seed: u64,
}

struct Section(&'static str, [u32; 3], u64, Vec<u8>);

impl Kernel {
    pub(crate) fn of(body: &[Inst]) -> Self {
        let prologue = [
            thread(THREAD).until_written(5),
            constant_pair(ADDRESS, 0x210).until_written(5),
            uniform_pair(4, 0x208),
            index(ADDRESS, THREAD, ADDRESS).after(5),
            set(RESULT, 0),
        ];
        Self {
            code: [&prologue, body, &[store(ADDRESS, RESULT), exit()]].concat(),
            chip: 90,
            is_for_sm_90a: false,
            attributes: Vec::new(),
            cluster: None,
            map: None,
            registers: 16,
            barriers: 1,
            frame_and_stack: [0, 0],
            parameter_bytes: 8,
            threads: 32,
            dynamic_shared_bytes: 0,
            seed: 0,
        }
    }

    fn sections(&self) -> [Section; 6] {
        let words = |words: &[u32]| Vec::from_iter(words.iter().flat_map(|it| it.to_le_bytes()));
        let record = |id: u32, value: &[u32]| {
            [words(&[4 | id << 8 | (value.len() as u32) << 18]), words(value)].concat()
        };
        let mut code = self.code.clone();
        code.resize(code.len().next_multiple_of(8), nothing());
        let text: Vec<u8> = code.iter().flat_map(|inst| inst.0.to_le_bytes()).collect();
        let symbols = words(&[0, 0, 0, 0, 0, 0, 1, 0x0003_1012, 0, 0, text.len() as u32, 0]);
        let ([frame, stack], map_end) =
            (self.frame_and_stack, MAP_OFFSET + TensorMap::BYTES as u32);
        let (bytes, bank) = self.map.map_or((self.parameter_bytes, 8), |_| (map_end, map_end));
        let general = [(0x2f, self.registers), (0x11, frame), (0x12, stack)];
        let mut own = vec![
            record(0x17, &[0, 0, 8 << 18]),
            words(&[0x1903 | bytes << 16]),
            record(0x0a, &[0, 0x210 | bytes << 16]),
        ];
        own.extend(self.attributes.iter().map(|(id, value)| words(&[3 | id << 8 | value << 16])));
        own.extend(self.cluster.map(|blocks| record(0x3d, &[blocks, 1, 1])));
        own.extend(self.map.map(|_| record(0x17, &[0, MAP_OFFSET << 16 | 1, 128 << 18])));
        [
            Section(".symtab", [2, 1, 1], 0, symbols),
            Section(".text.k", [1, 2, KERNEL_SYMBOL], 6 | self.barriers << 20, text),
            Section(
                ".nv.info",
                [0x7000_0000, 2, 0],
                0,
                general.map(|(id, it)| record(id, &[KERNEL_SYMBOL, it])).concat(),
            ),
            Section(".nv.info.k", [0x7000_0000, 2, 3], 0x40, own.concat()),
            Section(".nv.constant0.k", [1, 0, 3], 0x42, vec![0; 0x210 + bank as usize]),
            Section(".nv.shared.k", [8, 0, 3], 0x43, vec![0; SHARED as usize + 16]),
        ]
    }

    /// As CUDA 12 writes them. Section 1 has the names.
    pub(crate) fn bytes(&self) -> Vec<u8> {
        let sections = self.sections();
        let names = format!(
            "\0k\0.strtab\0{}",
            sections.iter().flat_map(|it| [it.0, "\0"]).collect::<String>()
        );
        let strings = Section(".strtab", [3, 0, 0], 0, names.clone().into());
        let (mut file, mut headers) = (vec![0; 128], vec![0; 8]);
        for Section(name, [kind, link, info], flags, data) in [strings].into_iter().chain(sections)
        {
            let name = names.find(&format!("{name}\0")).unwrap() as u32;
            let pair = |low: u32, high: u32| u64::from(low) | u64::from(high) << 32;
            headers.extend([
                pair(name, kind),
                flags,
                0,
                file.len() as u64,
                data.len() as u64,
                pair(link, info),
                128,
                0,
            ]);
            file.extend(data);
            file.resize(file.len().next_multiple_of(128), 0);
        }
        let (flags, count) =
            (u64::from(self.chip) | u64::from(self.is_for_sm_90a) << 11, headers.len() as u64 / 8);
        let header = [
            0x3301_0102_464c_457f,
            7,
            1 << 32 | 190 << 16 | 2,
            0,
            0,
            file.len() as u64,
            64 << 32 | flags,
            1 << 48 | count << 32 | 64 << 16,
        ];
        file[..64].copy_from_slice(header.map(u64::to_le_bytes).as_flattened());
        file.extend(headers.into_iter().flat_map(u64::to_le_bytes));
        file
    }

    /// Gives each thread's word.
    pub(crate) fn run(&self) -> Result<Vec<u32>, Error> {
        self.run_bytes(&self.bytes())
    }

    pub(crate) fn run_bytes(&self, cubin: &[u8]) -> Result<Vec<u32>, Error> {
        let function = Function::load(cubin, "k")?.with_work_limit(10_000);
        let (mut bytes, mut arguments) =
            (vec![0; 4 * self.threads as usize], BUFFER.to_le_bytes().to_vec());
        if let Some(map) = self.map {
            arguments.resize(MAP_OFFSET as usize, 0);
            arguments.extend(map.encode());
        }
        let (grid, block) = ([self.cluster.unwrap_or(1), 1, 1], [self.threads, 1, 1]);
        let mut matrix = Vec::from_iter((1..=128).flat_map(u32::to_le_bytes));
        function.run(
            &Dispatch { grid, block, arguments: &arguments, seed: self.seed },
            self.dynamic_shared_bytes,
            &mut [
                Region { name: "words", address: BUFFER, bytes: &mut bytes },
                Region { name: "matrix", address: MATRIX, bytes: &mut matrix },
            ],
        )?;
        Ok(bytes.as_chunks().0.iter().copied().map(u32::from_le_bytes).collect())
    }

    #[track_caller]
    pub(crate) fn fails(&self, words: &str) {
        let report = self.run().expect_err("it should have failed").to_string();
        assert!(report.contains(words), "no `{words}` in: {report}");
    }
}

#[track_caller]
pub(crate) fn runs(body: &[Inst]) -> Vec<u32> {
    Kernel::of(body).run().unwrap()
}

#[track_caller]
pub(crate) fn fails(body: &[Inst], words: &str) {
    Kernel::of(body).fails(words);
}
