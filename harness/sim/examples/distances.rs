//! Prints the least distance that some cubins show for each kind of dependence, beside the checker's.
//!
//! ```sh
//! cargo run -p scopegen-sim --example distances -- *.cubin
//! ```

use object::{Object, ObjectSection};
use scopegen_sim::sm90::Dependence;
use std::collections::BTreeMap;
use std::error::Error;
use std::{env, fs};

fn main() -> Result<(), Box<dyn Error>> {
    let mut least: BTreeMap<String, (Dependence, u32, String)> = BTreeMap::new();
    for path in env::args().skip(1) {
        let cubin = fs::read(&path)?;
        for section in object::File::parse(&*cubin)?.sections() {
            let Some(name) = section.name()?.strip_prefix(".text.") else { continue };
            let found = Dependence::find(&cubin, name, |new| match least.get_mut(&new.kind) {
                Some((old, count, _)) if old.cycles <= new.cycles => {
                    *count += u32::from(old.cycles == new.cycles);
                }
                _ => _ = least.insert(new.kind.clone(), (new, 1, path.clone())),
            });
            found.unwrap_or_else(|error| eprintln!("{path}: {error}"));
        }
    }
    println!("kind\tleast\tneeded\ttimes\tfirst");
    for (kind, (Dependence { cycles, needed, place, .. }, count, path)) in least {
        println!("{kind}\t{cycles}\t{needed}\t{count}\t{path}: {place}");
    }
    Ok(())
}
