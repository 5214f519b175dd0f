//! The worker's side: opens the device, and does jobs until the supervisor goes.

use super::{Message, REPLY};
use crate::device::{self, Device};
use crate::report::Environment;
use crate::runner::RunError;
use crate::sg;
use serde::Serialize;
use serde::de::DeserializeOwned;
use std::io::{self, Write};
use std::sync::mpsc::{self, Receiver};
use std::thread;

/// A launch that any working device gets right.
const PROBE: &str = "scopegen 1
kernel probe(output y: u32) block 1 {
    store y, @absolute_pos, @absolute_pos
}
launch once {
    y = [poison]
    expect y = [0]
}";

/// Where a worker takes its jobs and gives its replies.
pub(crate) struct Desk<'a, Job> {
    pub(crate) device: &'a dyn Device,
    messages: Receiver<Message<Job>>,
}

impl<Job> Desk<'_, Job> {
    /// Makes the worker's offer, and gives its jobs. Each must have one [`reply`](Self::reply).
    pub(crate) fn offer(&self, offer: impl Serialize) -> impl Iterator<Item = Job> {
        reply(&Ok::<_, ()>(offer));
        self.messages.iter().filter_map(|message| match message {
            Message::Job(job) => Some(job),
            Message::Probe => {
                reply(&still_works(self.device));
                None
            }
        })
    }

    pub(crate) fn reply(&self, value: &impl Serialize) {
        reply(value);
    }
}

/// Opens the device with this name for `work`, which may fail only before its offer.
pub(crate) fn serve<Job: DeserializeOwned + Send + 'static>(
    device: &str,
    work: impl FnOnce(&Desk<'_, Job>) -> Result<(), RunError>,
) -> ! {
    let messages = listen();
    let served = device::open(device).map_err(RunError::from).and_then(|device| {
        reply(&Ok::<_, ()>(Environment::of(&*device)));
        work(&Desk { device: &*device, messages })
    });
    if let Err(error) = served {
        reply(&Err::<(), _>(error));
    }
    // The supervisor takes any exit for a crash, so it is left to end this process.
    loop {
        thread::park();
    }
}

/// Reads on a thread of its own, so that the process ends with the supervisor even during a hang.
fn listen<T: DeserializeOwned + Send + 'static>() -> Receiver<T> {
    let (sender, receiver) = mpsc::channel();
    thread::spawn(move || {
        let requests = serde_json::Deserializer::from_reader(io::stdin().lock()).into_iter();
        let _ = requests.map_while(Result::ok).try_for_each(|request| sender.send(request));
        // SAFETY: it has no conditions. `exit` would run the driver's handlers, which wait for the GPU.
        unsafe { libc::_exit(1) }
    });
    receiver
}

fn reply(value: &impl Serialize) {
    // The first newline ends any line that a driver left unfinished.
    let mut line = vec![b'\n', REPLY];
    serde_json::to_writer(&mut line, value).expect("a reply is plain data");
    line.push(b'\n');
    // It fails only if the supervisor has gone, which `listen` is about to see.
    let _ = io::stdout().write_all(&line);
}

fn still_works(device: &dyn Device) -> bool {
    let probe = sg::read(PROBE).expect("the probe is well formed");
    probe.launches.iter().all(|(_, case)| case.run(device).is_ok())
}
