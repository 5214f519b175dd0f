//! Streams that capture their work as a graph, in the drivers' strictest mode. Events are not captured.

use super::queues::Work;
use super::{Answer, Code, Driver, Handle, require};

const GLOBAL_MODE: u32 = 0;

#[derive(Default)]
pub struct Capture {
    work: Vec<Work>,
    is_invalid: bool,
}

impl Capture {
    pub(super) fn add(&mut self, work: Work) -> Answer {
        self.is_invalid |= matches!(work, Work::Pass(_) | Work::Await(_));
        self.work.push(work);
        if self.is_invalid { Err(Code::CaptureInvalidated) } else { Ok(()) }
    }
}

impl Driver {
    pub fn begin_capture(&mut self, stream: Handle, mode: u32) -> Answer {
        let capture = self.streams.get(self.context()?, stream)?;
        require(mode == GLOBAL_MODE && capture.is_none())?;
        *capture = Some(Capture::default());
        Ok(())
    }

    /// It is 0 without a capture, 1 with one, and 2 once that has been spoilt.
    pub fn capture_status(&mut self, stream: Handle) -> Answer<u32> {
        Ok(self.capture(stream)?.map_or(0, |it| 1 + u32::from(it.is_invalid)))
    }

    pub fn end_capture(&mut self, stream: Handle) -> Answer<Handle> {
        let capture =
            self.streams.get(self.context()?, stream)?.take().ok_or(Code::InvalidValue)?;
        if capture.is_invalid {
            Err(Code::CaptureInvalidated)
        } else {
            self.add_graph(capture.work)
        }
    }

    pub fn instantiate(&mut self, graph: Handle) -> Answer<Handle> {
        let work = self.graphs.get(self.context()?, graph)?.clone();
        self.add_graph(work)
    }

    pub fn replay(&mut self, graph: Handle, stream: Handle) -> Answer {
        let work = self.graphs.get(self.context()?, graph)?.clone();
        work.into_iter().try_for_each(|work| self.enqueue(stream, work))
    }

    pub fn destroy_graph(&mut self, graph: Handle) -> Answer {
        self.graphs.remove(self.context()?, graph).map(drop)
    }

    pub(super) fn capture(&mut self, stream: Handle) -> Answer<Option<&mut Capture>> {
        let context = self.context()?;
        Ok(if stream == 0 { None } else { self.streams.get(context, stream)?.as_mut() })
    }

    /// The context of a call that waits, allocates or frees. Such a call spoils every capture there.
    pub(super) fn context_without_capture(&mut self) -> Answer<Handle> {
        let mut answer = self.context();
        for capture in self.streams.of(answer?).filter_map(|(_, it)| it.as_mut()) {
            capture.is_invalid = true;
            answer = Err(Code::CaptureUnsupported);
        }
        answer
    }

    fn add_graph(&mut self, work: Vec<Work>) -> Answer<Handle> {
        let (context, handle) = (self.context()?, self.new_handle());
        Ok(self.graphs.add(context, handle, work))
    }
}
