use crate::support::{Folder, assert_has};
use npyz::{NpyFile, Order, WriteOptions, WriterBuilder};
use std::fs::File;

const BIAS: &str = "scopegen 1
kernel bias(input x: f32 rank 2, input b: f32 rank 2, output y: f32 rank 2) block 4 {
    let left: f32 = read_array x, @absolute_pos
    let right: f32 = read_array b, @absolute_pos
    let sum = add left, right
    write_global y, @absolute_pos, sum
}";

const MATRIX: [f32; 6] = [1.0, 2.0, 3.0, 4.0, 5.0, 6.0];

fn save<T: npyz::Serialize>(path: &std::path::Path, form: (&str, Order, &[u64]), values: &[T]) {
    let (dtype, order, shape) = form;
    let options = WriteOptions::new().dtype(npyz::DType::Plain(dtype.parse().unwrap()));
    let options = options.order(order).shape(shape).writer(File::create(path).unwrap());
    let mut writer = options.begin_nd().unwrap();
    values.iter().for_each(|value| writer.push(value).unwrap());
    writer.finish().unwrap();
}

fn load(folder: &Folder, name: &str) -> (Vec<u64>, Vec<f32>) {
    let file = NpyFile::new(File::open(folder.path(name)).unwrap()).unwrap();
    (file.shape().to_vec(), file.into_vec().unwrap())
}

fn with_matrix() -> Folder {
    let folder = Folder::new();
    folder.write("bias.sg", BIAS);
    save(&folder.path("x.npy"), ("<f4", Order::C, &[2, 3]), &MATRIX);
    folder
}

#[test]
fn the_output_and_the_grid_follow_from_the_input() {
    let folder = with_matrix();
    let (out, _) = folder.exits(0, "run scale.sg a=-0.5 x=x.npy -o y=y.npy");
    assert_has(&out, &["on cpu", "2x1x1", "y: f32[2, 3] = -0.5 -1.0"]);
    assert_eq!(load(&folder, "y.npy"), (vec![2, 3], MATRIX.map(|x| x * -0.5).to_vec()));
}

#[test]
fn a_shape_a_grid_and_an_outputs_first_contents_can_be_given() {
    let folder = with_matrix();
    folder.exits(0, "run scale.sg a=2 x=x.npy --shape y=5 --grid 1 -o y=y.npy");
    assert_eq!(load(&folder, "y.npy"), (vec![5], vec![2.0, 4.0, 6.0, 8.0, 0.0]));
    folder.exits(0, "run scale.sg a=0 x=x.npy y=x.npy --grid 1 -o y=y.npy");
    assert_eq!(load(&folder, "y.npy").1, [0.0, 0.0, 0.0, 0.0, 5.0, 6.0]);
}

#[test]
fn a_comma_parts_sizes_unless_it_may_mark_thousands() {
    let folder = with_matrix();
    let run = |status, flags| folder.exits(status, &format!("run scale.sg a=2 x=x.npy {flags}"));
    assert_has(&run(0, "--shape y=2,1024 --grid 4,2").0, &["f32[2, 1024]", "4x2x1"]);
    for flags in ["--shape y=1,024", "--shape y=16,384x2", "--grid 1,024"] {
        assert_has(&run(2, flags).1, &["may mark thousands"]);
    }
}

#[test]
fn fortran_order_and_big_endian_read_the_same() {
    let folder = Folder::new();
    let by_columns = [0f32, 6., 2., 8., 4., 10., 1., 7., 3., 9., 5., 11.];
    save(&folder.path("x.npy"), (">f4", Order::Fortran, &[2, 3, 2]), &by_columns);
    folder.exits(0, "run copy.json input_0=x.npy -o output_0=y.npy");
    assert_eq!(load(&folder, "y.npy"), (vec![2, 3, 2], (0..12).map(|it| it as f32).collect()));
}

#[test]
fn tensors_get_their_shapes_and_strides_from_the_arrays() {
    let folder = with_matrix();
    save(&folder.path("b.npy"), ("<f4", Order::C, &[2, 1]), &[10f32, 20.0]);
    folder.exits(0, "run bias.sg x=x.npy b=b.npy -o y=y.npy");
    assert_eq!(load(&folder, "y.npy"), (vec![2, 3], vec![11.0, 12.0, 13.0, 24.0, 25.0, 26.0]));
}

#[test]
fn what_does_not_fit_is_refused_by_name_and_nothing_is_saved() {
    let folder = with_matrix();
    folder.write("wide.sg", "scopegen 1\nkernel wide(input x: f32x4) block 1 {\n}");
    save(&folder.path("double.npy"), ("<f8", Order::C, &[1]), &[1f64]);
    save(&folder.path("flat.npy"), ("<f4", Order::C, &[6]), &MATRIX);
    let whole = std::fs::read(folder.path("x.npy")).unwrap();
    folder.write("short.npy", &whole[..whole.len() - 4]);
    for (line, parts) in [
        ("scale.sg a=1 x=double.npy", ["`x`", "holds f64, but must hold f32"]),
        ("scale.sg a=1 x=short.npy", ["`x`", "20 bytes of data"]),
        ("scale.sg a=1 x=scale.sg", ["`x`", "not a .npy file"]),
        ("scale.sg a=one x=x.npy", ["`a`", "not a value of f32"]),
        ("scale.sg x=x.npy", ["`a` has no value", "scalar a: f32"]),
        ("scale.sg a=1 a=2 x=x.npy", ["`a`", "twice"]),
        ("scale.sg a=1 x=x.npy z=1", ["`z`", "not a parameter"]),
        ("scale.sg a=1 x=x.npy -o a=a.npy", ["`a`", "not a buffer"]),
        ("scale.sg a=1 x=x.npy y=new.npy", ["`y`", "-o y=new.npy"]),
        ("scale.sg a=1 x=x.npy --shape y=65536x65536", ["`y`", "2^32"]),
        ("scale.sg a=1 x=x.npy --unchecked", ["`y`", "`store`"]),
        ("bias.sg x=x.npy b=flat.npy", ["`y`", "--shape"]),
        ("bias.sg x=x.npy b=flat.npy --shape y=2x3", ["`b`", "its rank is 2"]),
        ("wide.sg x=x.npy", ["`x`", "whole number of f32x4"]),
    ] {
        assert_has(&folder.exits(1, &format!("run {line} -o x=saved.npy")).1, &parts);
        assert!(!folder.path("saved.npy").exists(), "{line}");
    }
}

/// A `.npy` file with this major version, header and data.
fn npy(version: u8, header: &str, data: &[u8]) -> Vec<u8> {
    let length = &(header.len() as u32).to_le_bytes()[..if version == 1 { 2 } else { 4 }];
    [b"\x93NUMPY", &[version, 0][..], length, header.as_bytes(), data].concat()
}

#[test]
fn headers_read_the_same_whichever_library_wrote_them() {
    let (folder, data) = (Folder::new(), MATRIX.map(f32::to_le_bytes));
    for (version, header) in [
        (1, "{'descr':'<f4','fortran_order':False,'shape':(2,3)}\n"),
        (2, "{\"shape\": (2, 3,), \"fortran_order\": False, \"descr\": \"<f4\", }   \n"),
        (3, "{'descr': '<f4', 'fortran_order': False, 'shape': (2, 3), }\n"),
    ] {
        folder.write("É.NPY", npy(version, header, data.as_flattened()));
        folder.exits(0, "run scale.sg a=1 x=É.NPY -o y=Y.NPY");
        assert_eq!(load(&folder, "Y.NPY"), (vec![2, 3], MATRIX.into()), "{header}");
    }
}

#[test]
fn elements_of_every_size_are_read_in_either_byte_order() {
    let folder = Folder::new();
    for (elem, dtype, big_endian, value) in [
        ("u8", "u1", &[1][..], "1"),
        ("i16", "i2", &[0xff, 0xfe], "-2"),
        ("f16", "f2", &[0x3e, 0], "1.5"),
        ("u32", "u4", &[0, 0, 1, 2], "258"),
        ("f64", "f8", &2.5_f64.to_be_bytes(), "2.5"),
    ] {
        folder.write("k.sg", format!("scopegen 1\nkernel k(output y: {elem}) {{}}"));
        let little_endian: Vec<u8> = big_endian.iter().rev().copied().collect();
        for (order, data) in [
            (">", big_endian),
            ("<", &little_endian),
            ("=", &little_endian),
            ("|", &little_endian),
            ("", &little_endian),
        ] {
            let header =
                format!("{{'descr': '{order}{dtype}', 'fortran_order': False, 'shape': (2,)}}\n");
            folder.write("y.npy", npy(1, &header, &data.repeat(2)));
            assert_has(&folder.exits(0, "run k.sg y=y.npy").0, &[&format!("= {value} {value}\n")]);
        }
    }
}

#[test]
fn a_header_that_does_not_describe_its_data_is_refused_by_name() {
    let folder = Folder::new();
    for (dtype, shape, cause) in [
        ("'<i4'", "(2,)", "holds i32, but must hold f32"),
        ("'<c8'", "(1,)", "holds '<c8'"),
        ("[('a', '<f4')]", "(2,)", "but must hold f32"),
        ("'<f4'", "(1,)", "has 8 bytes of data, but its shape needs 4"),
        ("'<f4'", "(4294967296, 4294967296)", "too many elements to count"),
        ("'<f4'", &"[".repeat(50), "too many brackets"),
        (&format!("'{}'", "]".repeat(50)), &"[".repeat(50), "too many brackets"),
        ("'<f4'", &format!("({},)", "9".repeat(20_000)), "too long"),
    ] {
        let header = format!("{{'descr': {dtype}, 'fortran_order': True, 'shape': {shape}}}\n");
        folder.write("x.npy", npy(1, &header, &[0; 8]));
        assert_has(&folder.exits(1, "run scale.sg a=1 x=x.npy").1, &["`x`: x.npy", cause]);
    }
}
