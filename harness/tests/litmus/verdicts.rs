//! No row of an `expected.tsv` is dropped.

use crate::support::{FIRST, file};
use scopegen_harness::litmus::{Files, Verdict};
use std::fs;

/// The verdict on `name`, in a folder with this table.
fn verdict(table: &str, name: &str) -> Result<Verdict, String> {
    let folder = tempfile::tempdir().unwrap();
    fs::create_dir(folder.path().join("deep")).unwrap();
    for (name, ending) in [
        ("exists.litmus", "exists 0 = 0"),
        ("forall.litmus", "forall 0 = 0"),
        ("silent.litmus", ""),
        ("#1.litmus", "exists 0 = 0"),
        ("deep/exists.litmus", "exists 0 = 0"),
    ] {
        fs::write(folder.path().join(name), file("", &[(FIRST, "")], ending)).unwrap();
    }
    fs::write(folder.path().join("expected.tsv"), table).unwrap();
    let test = Files::at(folder.path()).read(&folder.path().join(name));
    test.map(|test| test.verdict).map_err(|error| error.to_string())
}

#[test]
fn a_table_beside_the_file_overrides_its_quantifier() {
    assert_eq!(verdict("file\toutcome\n", "exists.litmus"), Ok(Verdict::Allowed));
    assert_eq!(verdict("file\toutcome\n", "forall.litmus"), Ok(Verdict::Forbidden));
    let table = "file\tquantifier\toutcome\tnote\r\n# A comment\r\n\
        ./exists.litmus\texists\tforbidden\t\"two\nlines\"\r\nEXISTS.litmus\texists\tForbidden\r\n\
        forall.litmus\t\tallowed\r\n#1.litmus\texists\tforbidden\r\n";
    assert_eq!(verdict(table, "exists.litmus"), Ok(Verdict::Forbidden));
    assert_eq!(verdict(table, "#1.litmus"), Ok(Verdict::Forbidden));
    assert_eq!(verdict(table, "forall.litmus"), Ok(Verdict::Allowed));
    assert_eq!(verdict(table, "deep/exists.litmus"), Ok(Verdict::Allowed));
}

#[test]
fn a_row_that_is_unused_malformed_or_in_conflict_fails_the_tests_it_may_be_meant_for() {
    for (rows, cause) in [
        ("exsits.litmus\tforbidden", ":3: `exsits.litmus` is not a .litmus file"),
        ("exists\tforbidden", ":3: `exists` is not"),
        ("exists.litmus forbidden", ":3: `exists.litmus forbidden` is not"),
        ("\tforbidden", ":3: `` is not"),
        ("deep/exists.litmus\tforbidden", "in this table's own folder"),
        ("forall.litmus\tnever", ":3: expected `allowed` or `forbidden`, but found `never`"),
        ("forall.litmus\tallowed\t\tforbidden", ":3: the verdict `forbidden` is under no heading"),
        ("forall.litmus", ":3: expected `allowed`"),
        ("forall.litmus\tallowed\n./FORALL.litmus\tforbidden", ":4: line 3 gives"),
        ("forall.litmus\tallowed\t\"note\nexists.litmus\tforbidden", ":3: a quotation mark"),
    ] {
        for name in ["exists.litmus", "deep/exists.litmus"] {
            let error = verdict(&format!("file\toutcome\n\n{rows}\n"), name).unwrap_err();
            assert!(error.contains("expected.tsv:") && error.contains(cause), "{error}");
        }
    }
}

#[test]
fn a_table_must_fit_its_tests() {
    for (table, name, cause) in [
        ("file\tresult\n", "exists", ":1: there is no column `outcome`"),
        ("file\toutcome\tOutcome\n", "exists", ":1: there are two columns `outcome`"),
        ("file\toutcome\nsilent.litmus\tforbidden", "silent", ":2: silent.litmus has no condition"),
        ("file\tquantifier\toutcome\nforall.litmus\texists\tallowed", "forall", "is for `exists`"),
    ] {
        let error = verdict(table, &format!("{name}.litmus")).unwrap_err();
        assert!(error.contains(cause), "{error}");
    }
}
