//! `.launch.json` files, replayed on the interpreter.

use crate::support::{Folder, assert_fails, launch};
use scopegen_harness::cubecl;
use scopegen_harness::device::Host;
use serde_json::{Value, json};

impl Folder {
    /// The result on `cpu` of the example launch with a change, or why it could not be read.
    fn run(&self, change: impl FnOnce(&mut Value)) -> Result<(), String> {
        let mut launch = launch();
        change(&mut launch);
        let recorded = cubecl::read_launch(self.write("add.launch.json", launch.to_string()));
        let case = recorded.map_err(|error| error.to_string())?.case;
        case.run(&Host::cpu(32)).map_err(|failure| failure.to_string())
    }
}

#[test]
fn a_launch_is_held_to_its_tolerance() {
    let expecting = |sum: f32| {
        Folder::new()
            .run(|launch| launch["buffers"][2]["after"] = json!(hex::encode(sum.to_le_bytes())))
    };
    assert_eq!(expecting(2.0), Ok(()));
    assert_eq!(expecting(2.000_019), Ok(()));
    assert_fails(expecting(2.000_021), "buffer `output_0`, index 0");
    assert_fails(expecting(f32::NAN), "expected NaN");
}

#[test]
fn a_launch_is_replayed_as_recorded() {
    let folder = Folder::new();
    assert_fails(
        folder.run(|launch| launch["buffers"][2]["after"] = Value::Null),
        "(0x5a5a5a5a), actual 2.0",
    );
    // With the output's length given as 0, the early return leaves it as it was.
    let empty = folder.run(|launch| launch["buffers"][3]["before"] = json!("00000000".repeat(4)));
    assert_fails(empty, "as if never written");
    let in_place = folder.run(|launch| launch["buffers"][2]["same_as"] = json!(1));
    assert_eq!(in_place, Ok(()));
}

#[test]
fn a_malformed_launch_is_explained() {
    let changes = [
        (
            0,
            "before",
            json!("0000"),
            "add.launch.json: buffer `input_0`: `before` has 2 bytes, not 4",
        ),
        (0, "before", json!("0000803g"), "not bytes in hex"),
        (1, "before", json!("00000000"), "has a different `before`"),
        (0, "same_as", json!(1), "goes round in a circle"),
        (1, "same_as", json!(4), "past the last"),
        (2, "bytes", json!(5), "5 bytes is not a possible size"),
        (2, "bytes", json!(1_u64 << 60), "not a possible size"),
        (2, "elem", json!("float"), "element type"),
        (2, "afer", json!("00000040"), "unknown field `afer`"),
    ];
    let folder = Folder::new();
    for (buffer, key, value, message) in changes {
        assert_fails(folder.run(|launch| launch["buffers"][buffer][key] = value), message);
    }
    assert_fails(folder.run(|launch| launch["kernel"] = json!("gone.json")), "gone.json: ");
    assert_fails(
        folder.run(|launch| launch["buffers"] = json!([])),
        "takes 4 buffers, but the launch has 0",
    );
}
