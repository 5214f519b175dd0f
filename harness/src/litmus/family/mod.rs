//! The built-in tests: each shape at each scope, and its controls.

mod shapes;

use super::{Test, Verdict};
use scopegen::MemoryScope::{self, Block, Cluster, Gpu, System};
use shapes::Shape;

/// The blocks of the one cluster that a test at cluster scope is spread over.
const CLUSTER_BLOCKS: usize = 4;

/// The built-in tests, each followed by its [controls](Verdict::Control).
pub fn family() -> Vec<Test> {
    let mut tests = Vec::new();
    for shape in &shapes::ALL {
        for spread in [Block, Cluster, Gpu, System] {
            let name = format!("litmus::{}::{spread}", shape.name);
            let test = |name: String, scope, weakening, verdict| {
                let source = source(&name, shape, spread, scope, weakening);
                let test = Test::parse(name, &source).expect("a built-in test is well formed");
                Test { verdict, hardware_instances: shape.instances, ..test }
            };
            let weakened = format!("{name}::weakened");
            let mut controls = vec![test(weakened, spread, shape.weakening, Verdict::Control)];
            // On one GPU, no scope is too narrow for `System` that is not so for `Gpu`.
            for scope in [Block, Cluster].into_iter().filter(|it| *it < spread && spread != System)
            {
                let name = format!("{name}::at_{scope}_scope");
                controls.push(test(name, scope, &[], Verdict::Control));
            }
            let whole = test(name.clone(), spread, &[], Verdict::Forbidden);
            tests.push(Test { controls: controls.clone(), ..whole });
            tests.extend(controls);
        }
    }
    tests
}

/// A `.litmus` file in which threads as far apart as `spread` allows use `scope`.
fn source(
    name: &str,
    shape: &Shape,
    spread: MemoryScope,
    scope: MemoryScope,
    weakening: &[(&str, &str)],
) -> String {
    let column = |(thread, code): (usize, &&str)| {
        let place = match spread {
            Block => "cta 0".into(),
            Cluster => format!("cta {},cluster 0", thread % CLUSTER_BLOCKS),
            _ => format!("cta {thread}"),
        };
        let code = weakening.iter().fold((*code).to_owned(), |it, (from, to)| it.replace(from, to));
        let code = code.replace('$', scope.mnemonic());
        let heading = format!("P{thread}@{place},gpu 0");
        [heading].into_iter().chain(code.split(';').map(|it| it.trim().into())).collect()
    };
    let columns: Vec<Vec<String>> = shape.threads.iter().enumerate().map(column).collect();
    let width = columns.iter().flatten().map(String::len).max().unwrap_or(0);
    let row = |row: usize| {
        let cell =
            |column: &Vec<String>| format!(" {:width$} ", column.get(row).map_or("", |it| it));
        columns.iter().map(cell).collect::<Vec<_>>().join("|") + ";\n"
    };
    let rows: String = (0..columns.iter().map(Vec::len).max().unwrap_or(0)).map(row).collect();
    // A control's outcome is allowed, so its file only counts it.
    let condition = match shape.condition.split_once(' ') {
        _ if scope == spread && weakening.is_empty() => shape.condition.into(),
        Some(("forall", formula)) => format!("exists ~{formula}"),
        _ => shape.condition.replace("~exists", "exists"),
    };
    format!("PTX {name}\n{{{}}}\n{rows}{condition}\n", shape.initial)
}
