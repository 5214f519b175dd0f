//! Takes the place of `gpu/` in a build without the `cuda` feature.

use super::run_time::{Enlarged, Lap};
use super::{CudaSource, Error, Nvrtc, Row};
use crate::case::Case;
use crate::device::{DeviceError, Program, select};
use crate::route::Via;
use scopegen::Target;
use scopegen::ir::Kernel;

#[derive(Debug)]
pub(super) enum Gpu {}

impl Gpu {
    pub(super) fn open(ordinal: u32, via: Via) -> Result<Self, DeviceError> {
        Err(select::cuda_not_built(ordinal, via))
    }

    pub(super) fn target(&self) -> Target {
        match *self {}
    }

    pub(super) fn load<'a>(
        &'a self,
        _: Kernel<'a>,
        _: &[u8],
    ) -> Result<Box<dyn Program + 'a>, Error> {
        match *self {}
    }

    pub(super) fn description(&self) -> String {
        match *self {}
    }

    pub(super) fn measure(
        &self,
        _: &Case,
        _: Option<(&Nvrtc, &CudaSource)>,
        _: &mut Row,
    ) -> Result<(), Error> {
        match *self {}
    }

    pub(super) fn race(
        &self,
        _: &Enlarged<'_>,
        _: (&[u8], &str),
        _: &[Via],
    ) -> Result<Vec<Lap>, Error> {
        match *self {}
    }
}
