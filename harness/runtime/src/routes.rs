//! Which route a kernel takes.

use crate::{Error, Via};
use scopegen::{ErrorKind, Target};

/// Those to try, in order, when none is named.
const USUAL: &[Via] = &[Via::Cubin, Via::Ptx];

/// The routes to try for NVIDIA's `target`. There is none if the one that is named does not lead there.
pub(crate) fn to(target: Target, via: Via) -> Vec<Via> {
    let wanted = if via == Via::Native { USUAL } else { &[via] };
    wanted.iter().copied().filter(|via| target.has_format(via.format())).collect()
}

/// Why a route gave nothing.
pub(crate) enum Setback {
    /// Another may do: this one lacks what the kernel uses, or the driver does not take its code.
    Closed(Error),
    Failed(Error),
}

impl From<scopegen::Error> for Setback {
    fn from(error: scopegen::Error) -> Self {
        let is_lacking = matches!(error.kind(), ErrorKind::Unsupported { .. });
        if is_lacking { Self::Closed(error.into()) } else { Self::Failed(error.into()) }
    }
}

/// Takes the first of `routes` that is open. If that is not the first, it gives the reason too.
pub(crate) fn first_open<T>(
    routes: &[Via],
    mut attempt: impl FnMut(Via) -> Result<T, Setback>,
) -> Result<(T, Via, Option<Error>), Error> {
    match (attempt(routes[0]), &routes[1..]) {
        (Ok(loaded), _) => Ok((loaded, routes[0], None)),
        (Err(Setback::Closed(why)), rest @ [_, ..]) => {
            first_open(rest, attempt).map(|(loaded, via, _)| (loaded, via, Some(why)))
        }
        (Err(Setback::Closed(error) | Setback::Failed(error)), _) => Err(error),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_closed_route_gives_way_and_only_to_one_that_was_offered() {
        let take = |routes: &[Via], setback: fn(Error) -> Setback| {
            let refused = || setback(Error::Driver("no".into()));
            first_open(routes, |via| if via == Via::Ptx { Ok(()) } else { Err(refused()) })
                .ok()
                .map(|((), via, _)| via)
        };
        assert_eq!(take(&[Via::Cubin, Via::Ptx], Setback::Closed), Some(Via::Ptx));
        assert_eq!(take(&[Via::Cubin, Via::Ptx], Setback::Failed), None);
        assert_eq!(take(&[Via::Cubin], Setback::Closed), None);
    }

    #[test]
    fn a_named_route_stands_alone() {
        let [older, hopper] = ["sm_80", "sm_90a"].map(|chip| chip.parse().unwrap());
        assert_eq!((to(older, Via::Cubin), to(hopper, Via::Cubin)), (vec![], vec![Via::Cubin]));
        assert_eq!(to(older, Via::Native), [Via::Ptx]);
        assert_eq!(to(hopper, Via::Native), [Via::Cubin, Via::Ptx]);
    }
}
