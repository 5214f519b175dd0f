//! `test --stats`.

use crate::support::{Folder, assert_has};
use serde_json::Value;

const WAVES: &str = "scopegen 1
kernel idle(output y: u32) block 64 {
    store.unchecked y, 0, 1
}
launch one {
    expect y = [1]
}
launch three {
    grid 3
    expect y = [1]
}";

#[test]
fn each_launch_has_a_line_with_the_instructions_of_all_its_waves() {
    let folder = Folder::new();
    folder.write("waves.sg", WAVES);
    let (_, stats) = folder.exits(0, "compile waves.sg -t gfx942 --stats -o waves.hsaco");
    let length = serde_json::from_str::<Value>(&stats).unwrap()["instructions"].as_u64().unwrap();

    let (_, err) = folder.exits(0, "test --device sim:gfx942 --from waves.sg --stats");
    let mut lines: Vec<Value> =
        err.lines().filter_map(|it| serde_json::from_str(it).ok()).collect();
    lines.sort_by_key(|line| line["executed"].as_u64());
    assert_eq!(lines.len(), 2, "{err}");
    for (line, (launch, waves)) in lines.iter().zip([("one", 1), ("three", 3)]) {
        assert_has(line["test"].as_str().unwrap(), &["sim:gfx942::waves.sg", launch]);
        assert_eq!(line["executed"], waves * length);
    }
}

#[test]
fn only_a_simulator_counts() {
    assert_has(&Folder::new().exits(2, "test --device cpu --stats").1, &["needs a simulator"]);
}
