//! Probes: values that a kernel stores so that they can be checked, each with what it should be.

use super::Answer;
use crate::case::{Buffer, Contents, Expected, poison, show};
use crate::launch::from_image;
use scopegen::ir::{Item, Variable};
use std::sync::Arc;

/// What a probe should hold, given a thread and a component of its vector.
pub(super) trait Oracle: Send + Sync {
    fn answer(&self, thread: u32, component: u32) -> Answer;

    /// Where the value came from, for a failure's message.
    fn describe(&self, thread: u32, component: u32) -> String;
}

/// An oracle with its answers worked out beforehand.
pub(super) struct Listed {
    pub(super) label: String,
    pub(super) width: u32,
    pub(super) answers: Vec<Answer>,
}

impl Oracle for Listed {
    fn answer(&self, thread: u32, component: u32) -> Answer {
        self.answers[(thread * self.width + component) as usize]
    }

    fn describe(&self, _: u32, _: u32) -> String {
        self.label.clone()
    }
}

/// The output that all probes of one type share. Each takes an item per thread.
pub(super) struct Results {
    item: Item,
    pub(super) variable: Variable,
    /// Each with its number of threads.
    probes: Vec<(u32, Box<dyn Oracle>)>,
    length: u32,
}

impl Results {
    pub(super) fn name(item: Item) -> String {
        format!("results_{item}")
    }

    pub(super) fn new(item: Item, variable: Variable) -> Self {
        Self { item, variable, probes: Vec::new(), length: 0 }
    }

    /// Makes room for a probe and returns the index of its first item.
    pub(super) fn reserve(&mut self, threads: u32, oracle: Box<dyn Oracle>) -> u32 {
        self.probes.push((threads, oracle));
        self.length += threads;
        self.length - threads
    }

    pub(super) fn into_buffer(self) -> Buffer {
        Buffer {
            name: Self::name(self.item),
            elem: self.item.elem(),
            before: Contents::poison((self.length * self.item.size()) as usize),
            after: Expected::Satisfying(Arc::new(move |bytes| self.judge(bytes))),
        }
    }

    fn judge(&self, bytes: &[u8]) -> Result<(), String> {
        let (elem, width) = (self.item.elem(), u32::from(self.item.width()));
        let places = self.probes.iter().flat_map(|(threads, oracle)| {
            (0..threads * width).map(move |place| (oracle, place / width, place % width))
        });
        let elements = places.zip(bytes.chunks(elem.size() as usize).map(from_image)).enumerate();
        let mut wrong = elements.filter(|(_, ((oracle, thread, component), actual))| {
            !oracle.answer(*thread, *component).allows(elem, *actual)
        });
        let Some((index, ((oracle, thread, component), actual))) = wrong.next() else {
            return Ok(());
        };
        Err(format!(
            "index {index}: expected {}, actual {}{}, for {} in thread {thread}; {} more wrong",
            oracle.answer(thread, component),
            show(elem, actual),
            if actual == poison(elem) { ", as if never written" } else { "" },
            oracle.describe(thread, component),
            wrong.count(),
        ))
    }
}
