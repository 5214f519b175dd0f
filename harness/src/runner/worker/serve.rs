//! The worker's side: opens the device, and answers requests until the supervisor goes.

use super::{Identity, REPLY, Request, Verdict, save};
use crate::device::Device;
use crate::runner::{self, RunError, Settings, Test};
use crate::sg;
use serde::Serialize;
use std::collections::HashMap;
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

pub(in crate::runner) fn serve(settings: &Settings) -> ! {
    let requests = listen();
    if let Err(error) = answer(settings, &requests) {
        reply(&Err::<(), _>(error));
    }
    // The supervisor takes any exit for a crash, so it is left to end this process.
    loop {
        thread::park();
    }
}

/// Reads on a thread of its own, so that the process ends with the supervisor even during a hang.
fn listen() -> Receiver<Request> {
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

fn answer(settings: &Settings, requests: &Receiver<Request>) -> Result<(), RunError> {
    let device = &*settings.open_device()?;
    reply(&Ok::<_, ()>(Identity {
        name: device.name().into(),
        description: device.description().into(),
        hardware: device.is_hardware(),
        chip: device.target().map(|target| target.name().into()),
        driver: device.driver().map(Into::into),
    }));
    let tests = runner::tests(&settings.from)?;
    reply(&Ok::<Vec<_>, ()>(tests.iter().map(|test| &test.name).collect()));

    let tests: HashMap<_, _> = tests.iter().map(|test| (test.name.as_str(), test)).collect();
    let find = |name: &str| match tests.get(name) {
        Some(&test) => test.clone(),
        None => Test::ready(name.into(), Err("its file has changed since the run began".into())),
    };
    for request in requests {
        match request {
            Request::Screen(name) => reply(&find(&name).reason_to_skip(device)),
            Request::Run(name) => reply(&run(&find(&name), device, settings.seed)),
            Request::Probe => reply(&still_works(device)),
            Request::Save(name) => {
                let root = settings.save_failures.as_deref().expect("saving was asked for");
                reply(&save::save(&find(&name), device, root));
            }
        }
    }
    Ok(())
}

fn run(test: &Test, device: &dyn Device, seed: u64) -> Verdict {
    match test.reason_to_skip(device) {
        Some(reason) => Verdict::Skipped(reason),
        None => test.run(device, seed).map_or_else(Verdict::Failed, Verdict::Passed),
    }
}

fn still_works(device: &dyn Device) -> bool {
    let probe = sg::read(PROBE).expect("the probe is well formed");
    probe.launches.iter().all(|(_, case)| case.run(device).is_ok())
}
