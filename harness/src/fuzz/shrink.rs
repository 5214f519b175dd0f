//! Makes a failing kernel smaller, by leaving out runs of its parts: long ones, then ever shorter.

use super::generate::Recipe;

/// Keeps a kernel whose every part matters from taking hours.
const MOST_TRIES: u32 = 3000;

/// A recipe that `still_fails`, and no longer does if any one more part is left out.
pub(super) fn shrink(mut recipe: Recipe, mut still_fails: impl FnMut(&Recipe) -> bool) -> Recipe {
    let mut parts = recipe.generate().parts;
    let (mut run, mut tries) = (parts.len().div_ceil(2).max(1), 0);
    loop {
        // From the end, since a part's users come after it.
        let (mut end, omitted) = (parts.len(), recipe.omitted.len());
        while end > 0 && tries < MOST_TRIES {
            let start = end.saturating_sub(run);
            let mut smaller = recipe.clone();
            smaller.omitted.extend(&parts[start..end]);
            if still_fails(&smaller) {
                (parts, recipe) = (smaller.generate().parts, smaller);
            }
            (end, tries) = (start.min(parts.len()), tries + 1);
        }
        if run == 1 && recipe.omitted.len() == omitted {
            return recipe;
        }
        run = run.div_ceil(2);
    }
}
