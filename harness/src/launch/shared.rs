//! The shared memory that a launch sizes.

use super::{BadLaunch, Launch, Value, from_image};
use scopegen::ir::{ArgumentKind, Elem, Kernel};

impl Launch {
    /// The items that a checked launch asks for in the kernel's launch-sized array; 0 if there is none.
    pub(crate) fn shared_items(&self, kernel: &Kernel<'_>) -> Result<u32, BadLaunch> {
        let Some(shared) = kernel.launch_shared().filter(|_| !self.is_empty()) else {
            return Ok(0);
        };
        let words = kernel.parameters().filter(|it| !it.is_buffer() && it.item.elem() == Elem::U32);
        let words_before = words.take_while(|it| it.position != shared.parameter).count();
        let found = kernel.arguments().zip(&self.arguments).find_map(|(argument, value)| {
            match (argument.kind, value) {
                (ArgumentKind::Scalar { parameter, .. }, Value::Number(items))
                    if parameter == shared.parameter =>
                {
                    Some(items.bits())
                }
                (ArgumentKind::Scalars(Elem::U32), &Value::Pointer(table)) => self.allocations
                    [table]
                    .bytes()
                    .chunks_exact(4)
                    .nth(words_before)
                    .map(from_image),
                _ => None,
            }
        });
        let missing =
            || BadLaunch("the launch lacks the scalar that sizes its shared memory".into());
        found.map(|items| items as u32).ok_or_else(missing)
    }
}
