//! Flash attention, against the plain formula in `f64`.

use crate::kernels::attention::Attention;
use crate::suite::Test;
use crate::suite::kit::{Array, Draft, number};
use scopegen::ir::Elem::{BF16, F16};
use scopegen::ir::Extension::*;

pub(super) fn tests() -> Vec<Test> {
    let test = |name, shape: Attention, size @ [batch, heads, queries, _]: [u32; 4]| {
        let mut extensions = vec![TileStores, Mbarriers, TensorCopies, GroupProducts];
        extensions.extend((shape.groups > 1).then_some(RegisterReallocation));
        Test::new(format!("attention::{name}"), move |k| attention(k, shape, size))
            .blocks(shape.blocks([batch, heads, queries]), shape.threads())
            .with(Attention::set_options)
            .needing(&extensions)
    };
    let small = |is_causal| Attention {
        keys: 32,
        groups: 1,
        stages: 3,
        ..Attention::new(F16, 64, is_causal)
    };
    vec![
        test("one_token", Attention::new(BF16, 128, true), [1, 1, 1, 1]),
        test("head_128", Attention::new(F16, 128, false), [1, 1, 70, 2 * 128 + 5]),
        test("head_128_causal", Attention::new(BF16, 128, true), [1, 1, 140, 140]),
        test("head_64", Attention::new(BF16, 64, false), [1, 1, 70, 3 * 128]),
        test("head_64_causal", Attention::new(F16, 64, true), [1, 1, 130, 130]),
        test("three_groups", Attention { keys: 64, groups: 3, ..small(true) }, [1, 1, 200, 200]),
        test(
            "spilling",
            Attention { groups: 3, ..Attention::new(BF16, 64, false) },
            [1, 1, 20, 260],
        ),
        test("batches_and_heads", small(false), [2, 3, 9, 45]),
        test("more_queries_than_keys", small(true), [1, 1, 200, 150]),
        test(
            "without_turns",
            Attention { groups: 2, takes_turns: false, ..small(true) },
            [1, 2, 100, 170],
        ),
    ]
}

/// In memory the heads of a token are adjacent.
fn attention(k: &Draft<'_>, shape: Attention, [batch, heads, queries, keys]: [u32; 4]) {
    let (elem, head, mut random) = (shape.elem, shape.head, fastrand::Rng::with_seed(0));
    // Eighths up to 2, so that scores differ by several units and the greatest keeps changing.
    let [q, key, v] = [queries, keys, keys].map(|tokens| -> Vec<f64> {
        (0..batch * tokens * heads * head).map(|_| f64::from(random.i32(-16..=16)) / 8.0).collect()
    });
    // Each result, and the mean size of the values that make it.
    let mut expected = Vec::new();
    for (row, query) in (0..).zip(q.chunks(head as usize)) {
        let (sample, token) = (row / heads / queries, row / heads % queries);
        let start = |seen: u32| (((sample * keys + seen) * heads + row % heads) * head) as usize;
        let score = |seen| query.iter().zip(&key[start(seen)..]).map(|(a, b)| a * b).sum::<f64>();
        let seen = 0..if shape.is_causal { keys.min(token + 1) } else { keys };
        let weights: Vec<_> = seen.map(|it| (score(it) / f64::from(head).sqrt()).exp()).collect();
        let total: f64 = weights.iter().sum();
        expected.extend((0..head as usize).map(|column| {
            let terms = (0..).zip(&weights).map(|(seen, it)| it / total * v[start(seen) + column]);
            terms.fold((0.0, 0.0), |(sum, size), it| (sum + it, size + it.abs()))
        }));
    }
    // Each weight is rounded to the type, and so is the result.
    let roundoff = number::ulp(elem, 1.0) / 2.0;
    let o = Array::output("o", elem, expected.iter().map(|it| it.0)).judged(move |actual| {
        for (index, (actual, (sum, size))) in actual.into_iter().zip(&expected).enumerate() {
            let error = (number::float(actual) - sum).abs();
            if error.is_nan() || error > roundoff * (size + sum.abs()) + 1e-5 {
                return Err(format!("index {index}: expected {sum}, actual {actual}"));
            }
        }
        Ok(())
    });
    let input = |name, numbers: Vec<f64>| Array::input(name, elem, numbers);
    let tensors =
        [(input("q", q), queries), (input("k", key), keys), (input("v", v), keys), (o, queries)];
    let bind =
        |(array, tokens): (Array, u32)| {
            k.bind(array.tensor(
                &[batch, heads, tokens, head],
                &[tokens * heads * head, head, heads * head, 1],
            ))
        };
    shape.record(k, tensors.map(bind));
}
