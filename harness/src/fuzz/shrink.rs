//! Makes a failing kernel smaller, by leaving out runs of its parts: long ones, then ever shorter.

use super::recipe::Recipe;

/// A recipe that `still_fails`, and no longer does if any one more part is left out. When that gives
/// no answer, the smallest so far.
pub(super) fn shrink(
    mut recipe: Recipe,
    mut still_fails: impl FnMut(&Recipe) -> Option<bool>,
) -> Recipe {
    let mut parts = recipe.generate().parts;
    let mut run = parts.len().div_ceil(2).max(1);
    loop {
        // From the end, since a part's users come after it.
        let (mut end, omitted) = (parts.len(), recipe.omitted.len());
        while end > 0 {
            let start = end.saturating_sub(run);
            let mut smaller = recipe.clone();
            smaller.omitted.extend(&parts[start..end]);
            let Some(fails) = still_fails(&smaller) else { return recipe };
            if fails {
                (parts, recipe) = (smaller.generate().parts, smaller);
            }
            end = start.min(parts.len());
        }
        if run == 1 && recipe.omitted.len() == omitted {
            return recipe;
        }
        run = run.div_ceil(2);
    }
}
