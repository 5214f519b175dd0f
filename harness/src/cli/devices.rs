//! `scopegen devices`.

use super::Error;
use scopegen_harness::device::{self, DeviceError};
use std::io::{self, Write};

pub(super) fn run() -> Result<(), Error> {
    for found in device::survey() {
        let (name, state) = match found {
            Ok(device) => (device.name().to_owned(), device.description().to_owned()),
            Err(DeviceError::Absent { device, reason }) => (device, format!("absent: {reason}")),
            Err(error) => return Err(error.into()),
        };
        writeln!(io::stdout(), "{name:<10} {state}")?;
    }
    Ok(())
}
