//! Seeded property tests: no input panics, and whatever is accepted round-trips.

use crate::samples;
use crate::support::*;
use proptest::prelude::*;
use proptest::sample::Index;
use proptest::test_runner::RngSeed;
use scopegen_core::ir::*;
use scopegen_core::{Consistency, Error, MemoryScope};

pub(crate) fn config(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

fn assert_round_trips(kernel: &Owned) {
    assert_text_round_trip(kernel);
    assert_serde_round_trip(kernel);
}

/// Where to edit, where to copy from, and how.
type Edit = (Index, Index, u8);

fn edits() -> impl Strategy<Value = Vec<Edit>> {
    prop::collection::vec(any::<Edit>(), 1..4)
}

/// Deletes, repeats, swaps and replaces pieces, or cuts the list short.
fn mutated<T: Clone>(mut pieces: Vec<T>, edits: &[Edit], strangers: &[T]) -> Vec<T> {
    for (at, from, how) in edits {
        let (at, other) = (at.index(pieces.len()), from.index(pieces.len()));
        match how % 16 {
            0 => pieces.truncate(at + 1),
            1..4 if pieces.len() > 1 => _ = pieces.remove(at),
            4..6 => pieces.insert(at, pieces[other].clone()),
            6..8 => pieces.swap(at, other),
            8..12 => pieces[at] = pieces[other].clone(),
            _ => pieces[at] = from.get(strangers).clone(),
        }
    }
    pieces
}

/// `text` mutated line by line, and word by word.
fn mutations(text: &str, edits: &[Edit]) -> [String; 2] {
    let strangers = [
        "0",
        "1",
        "-1",
        "65535",
        "4294967296",
        "1e999",
        "nan(0x",
        "é",
        "\u{feff}",
        "\0",
        "\r",
        "%",
        "@",
        "#",
        "-",
        "..",
        "//",
        "null",
        "[",
        "{",
        "}",
        "else",
        "bool",
        "f64x8",
    ];
    let is_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    let words = text.as_bytes().chunk_by(|left, right| is_word(left) && is_word(right));
    let words = words.map(|word| str::from_utf8(word).unwrap()).collect();
    [text.split_inclusive('\n').collect(), words].map(|it| mutated(it, edits, &strangers).concat())
}

/// The choices that make up one call of the builder.
type Call = [u16; 12];

fn pick<T: Copy>(options: &[T], choice: u16) -> T {
    options[usize::from(choice) % options.len()]
}

/// Makes one call, on any of `known`, which the result joins.
fn call(s: &mut KernelBuilder<'_>, known: &mut Vec<Variable>, choices: Call) {
    let [method, op, elem, width, result, mode, operands @ ..] = choices;
    let (op, elem) = (pick(Op::ALL, op), pick(&[Elem::U32, pick(Elem::ALL, elem / 2)], elem));
    let item = Item::new(elem, pick(&[1, 1, 1, 2, 4, 8], width)).unwrap();
    let (variable, number) = (pick(known, result), mode % 3);
    let operands = operands.map(|choice| match choice % 8 {
        0 => pick(&[0, 1, 16, -1], choice / 8).into(),
        1 => Constant::from_bits(elem, (!u64::from(choice)).rotate_left(mode.into())).into(),
        _ => Operand::from(pick(known, choice / 8)),
    });
    let count =
        pick(&[op.signature().operands.len(), usize::from(mode % 7)], u16::from(width % 8 == 0));
    let made = match method % 32 {
        0 => s.parameter(
            pick(ParameterKind::ALL, mode),
            &format!("p{result}"),
            item,
            (width % 3) as u8,
        ),
        1 => s.read_array(number, item, operands[0]),
        2 => s.read_scalar(number, elem),
        3 => s.output_array(number, item),
        4 => s.create_with_value(f64::from(mode) - 9.5, item),
        5 => s.create_shared(item, (mode % 17).into()),
        6 => s.apply(pick(&[Op::Loop, Op::Else, Op::End], mode), &[]),
        7 => s.apply(Op::If, &[true.into()]),
        8 => s.process().variables().last().unwrap_or(variable),
        9 => return s.write_global(operands[0], variable, operands[1]),
        10 => return s.vectorize((width % 9) as u8),
        11 => return s.bind(variable, "renamed", (width % 10) as u8),
        12 => return s.set_tag((number > 0).then_some(result.into())),
        13 => match s.operations().nth(number.into()) {
            Some(recorded) => s.register(recorded),
            None => return,
        },
        _ => {
            let operation = s
                .operation(op, &operands[..count], (method % 4 == 0).then_some(item))
                .with_ordering(pick(Consistency::ALL, mode).at(pick(MemoryScope::ALL, mode)))
                .with_bounds(pick(Bounds::ALL, result))
                .with_reading_strategy(pick(ReadingStrategy::ALL, mode))
                .with_matrix_role(pick(MatrixRole::ALL, mode));
            s.register(if method % 4 == 1 { operation.writing(variable) } else { operation })
        }
    };
    known.push(made);
}

/// Makes the calls, reads the scope in every way, and closes what is open.
fn replay(calls: &[Call], foreign: &[Variable]) -> Result<Owned, Error> {
    build(|s| {
        let mut known = [&[Builtin::ThreadPos.into()], foreign].concat();
        calls.iter().for_each(|choices| call(s, &mut known, *choices));
        let listed =
            (s.last_local_index(), s.read_globals().count(), s.process().operations().count());
        let saved = postcard::to_allocvec(&**s);
        let body = s.body();
        let kinds = known.iter().filter_map(|variable| body.kind(*variable));
        std::hint::black_box((listed, saved.is_ok(), kinds.count(), body.run_order().count()));
        (0..s.depth()).for_each(|_| _ = s.apply(Op::End, &[]));
    })
}

/// Handles of every kind from the stored sample.
fn foreign_variables() -> Vec<Variable> {
    let sample = parse(samples::TEXT).unwrap();
    let operations = sample.kernel().body().operations().take(10);
    operations.flat_map(|operation| operation.operands().chain(operation.result())).collect()
}

proptest! {
    #![proptest_config(config(4000))]

    #[test]
    fn mutated_text_is_refused_in_place_or_round_trips(edits in edits()) {
        for source in mutations(samples::TEXT, &edits) {
            match parse(&source) {
                Ok(kernel) => assert_round_trips(&kernel),
                Err(error) => {
                    let line = source.split_inclusive(['\n', '\r']).nth(error.location().line - 1);
                    let is_placed = line.unwrap_or_default().contains(error.text());
                    assert!(is_placed || source.contains("\r\n"), "{error}\n{source}");
                }
            }
        }
    }

    #[test]
    fn mutated_serialised_kernels_are_refused_or_round_trip(edits in edits()) {
        let from_json = mutations(samples::JSON, &edits).map(|json| load_json(&json).ok());
        let bytes = mutated(samples::POSTCARD.to_vec(), &edits, &[0, 1, 2, 3, 0x7f, 0x80, 0xff]);
        let loaded = from_json.into_iter().chain([load_postcard(&bytes).ok()]);
        loaded.flatten().for_each(|kernel| assert_round_trips(&kernel));
    }

    #[test]
    fn arbitrary_calls_are_refused_or_round_trip(calls in prop::collection::vec(any::<Call>(), 0..12)) {
        if let Ok(kernel) = replay(&calls, &foreign_variables()) {
            assert_round_trips(&kernel);
        }
    }
}

proptest! {
    #![proptest_config(config(48))]

    /// Dropping each call that spoils the kernel reaches states that blind calls never would.
    #[test]
    fn kernels_grown_from_arbitrary_calls_round_trip(calls in prop::collection::vec(any::<Call>(), 300)) {
        let (foreign, mut kept) = (foreign_variables(), Vec::new());
        for call in calls {
            kept.push(call);
            if replay(&kept, &foreign).is_err() {
                kept.pop();
            }
        }
        assert!(kept.len() > 30, "only {} calls were valid", kept.len());
        assert_round_trips(&replay(&kept, &foreign).unwrap());
    }
}
