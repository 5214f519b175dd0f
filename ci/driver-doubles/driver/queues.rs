//! Streams and events. Work is done as late as it may be, and in an order that shows a missing dependency.
//!
//! A wait for one stream or event runs only what that depends on. In a wait for all, the streams take turns at
//! one piece of work each, and the newest goes first.

use super::{Answer, Code, Driver, Handle, Launch, require};
use std::cmp::Reverse;
use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};
use std::time::Instant;

const NON_BLOCKING: u32 = 1;

/// One recording of an event.
#[derive(Clone)]
pub struct Mark {
    queue: Handle,
    passed: Arc<OnceLock<Instant>>,
}

#[derive(Clone)]
pub enum Work {
    Launch(Launch),
    Write { to: u64, bytes: Vec<u8> },
    Copy { to: u64, from: u64, size: usize },
    Pass(Mark),
    Await(Mark),
}

/// It is never empty.
pub struct Queue {
    pub context: Handle,
    /// Each with its serial number.
    work: VecDeque<(u64, Work)>,
}

impl Driver {
    /// Streams that wait for the default stream would hide mistakes, so there are none.
    pub fn create_stream(&mut self, flags: u32) -> Answer<Handle> {
        require(flags == NON_BLOCKING)?;
        let (context, handle) = (self.context()?, self.new_handle());
        Ok(self.streams.add(context, handle, None))
    }

    /// Its work is still done.
    pub fn destroy_stream(&mut self, stream: Handle) -> Answer {
        self.streams.remove(self.context()?, stream).map(drop)
    }

    pub fn create_event(&mut self) -> Answer<Handle> {
        let (context, handle) = (self.context()?, self.new_handle());
        Ok(self.events.add(context, handle, None))
    }

    pub fn destroy_event(&mut self, event: Handle) -> Answer {
        self.events.remove(self.context()?, event).map(drop)
    }

    pub fn record(&mut self, event: Handle, stream: Handle) -> Answer {
        let mark = Mark { queue: self.queue_of(stream)?, passed: Arc::default() };
        *self.event(event)? = Some(mark.clone());
        self.enqueue(stream, Work::Pass(mark))
    }

    /// Only the event's latest recording counts. Without one there is nothing to wait for.
    pub fn hold_until(&mut self, stream: Handle, event: Handle) -> Answer {
        self.queue_of(stream)?;
        self.event(event)?.clone().map_or(Ok(()), |mark| self.enqueue(stream, Work::Await(mark)))
    }

    pub fn milliseconds_between(&mut self, start: Handle, end: Handle) -> Answer<f32> {
        let mut time = |event| {
            let mark = self.event(event)?.as_ref().ok_or(Code::InvalidHandle)?;
            mark.passed.get().copied().ok_or(Code::NotReady)
        };
        let (start, end) = (time(start)?, time(end)?);
        // One of the two is zero.
        Ok(((end - start).as_secs_f32() - (start - end).as_secs_f32()) * 1e3)
    }

    pub fn wait_for_event(&mut self, event: Handle) -> Answer {
        self.context_without_capture()?;
        self.event(event)?.clone().map_or(Ok(()), |mark| self.reach(&mark))
    }

    pub fn wait_for_stream(&mut self, stream: Handle) -> Answer {
        self.context_without_capture()?;
        let queue = self.queue_of(stream)?;
        while self.queues.contains_key(&queue) {
            self.advance(queue)?;
        }
        Ok(())
    }

    pub fn wait_for_all(&mut self) -> Answer {
        let context = self.context_without_capture()?;
        loop {
            let own = self.queues.iter().filter(|(_, queue)| queue.context == context);
            let mut turns: Vec<_> =
                own.map(|(at, queue)| (Reverse(queue.work[0].0), *at)).collect();
            if turns.is_empty() {
                return Ok(());
            }
            turns.sort();
            turns.into_iter().try_for_each(|(_, queue)| self.advance(queue))?;
        }
    }

    pub(super) fn enqueue(&mut self, stream: Handle, work: Work) -> Answer {
        if let Some(capture) = self.capture(stream)? {
            return capture.add(work);
        }
        let (context, queue, serial) =
            (self.context()?, self.queue_of(stream)?, self.next_serial());
        let queue = self.queues.entry(queue).or_insert(Queue { context, work: VecDeque::new() });
        queue.work.push_back((serial, work));
        Ok(())
    }

    fn queue_of(&mut self, stream: Handle) -> Answer<Handle> {
        let context = self.context()?;
        if stream == 0 { Ok(context) } else { self.streams.get(context, stream).map(|_| stream) }
    }

    fn event(&mut self, event: Handle) -> Answer<&mut Option<Mark>> {
        self.events.get(self.context()?, event)
    }

    fn reach(&mut self, mark: &Mark) -> Answer {
        while mark.passed.get().is_none() {
            self.advance(mark.queue)?;
        }
        Ok(())
    }

    /// Does the next piece of a queue's work, if any is left.
    fn advance(&mut self, handle: Handle) -> Answer {
        let Some(queue) = self.queues.get_mut(&handle) else { return Ok(()) };
        let (context, (_, work)) = (queue.context, queue.work.pop_front().expect("it has work"));
        if queue.work.is_empty() {
            self.queues.remove(&handle);
        }
        self.perform(context, work).inspect_err(|_| self.has_faulted = true)
    }

    fn perform(&mut self, context: Handle, work: Work) -> Answer {
        match work {
            Work::Launch(launch) => self.run(context, &launch)?,
            Work::Write { to, bytes } => {
                self.bytes(context, to, bytes.len())?.copy_from_slice(&bytes)
            }
            Work::Copy { to, from, size } => {
                let bytes = self.bytes(context, from, size)?.to_vec();
                self.perform(context, Work::Write { to, bytes })?;
            }
            Work::Pass(mark) => _ = mark.passed.set(Instant::now()),
            Work::Await(mark) => self.reach(&mark)?,
        }
        Ok(())
    }
}
