//! `scopegen test` while its workers fault, crash, hang and are killed, and while it is killed itself.
#![cfg(target_os = "linux")]

use crate::support::{Folder, SCALE, assert_has};
use serde_json::Value;
use std::fs;
use std::io::{BufRead, BufReader};
use std::os::unix::process::{CommandExt, ExitStatusExt};
use std::process::{Child, Output, Stdio};
use std::thread;
use std::time::{Duration, Instant};

const IN_ORDER: &str = "test --from fault --test-threads 1 --json out.json --junit out.xml";

/// With a pass, an illegal access and a pass in `fault`.
fn folder() -> Folder {
    let folder = Folder::new();
    let samples = concat!(env!("CARGO_MANIFEST_DIR"), "/tests/fault");
    std::os::unix::fs::symlink(samples, folder.path("fault")).unwrap();
    folder
}

fn column(folder: &Folder, field: &str) -> Vec<Value> {
    let report = folder.json("out.json");
    report["tests"].as_array().unwrap().iter().map(|test| test[field].clone()).collect()
}

/// An orphan that has died stays a zombie until someone reaps it.
fn is_running(process: i32) -> bool {
    fs::read_to_string(format!("/proc/{process}/stat")).is_ok_and(|stat| !stat.contains(") Z "))
}

fn send(process: i32, signal: i32) {
    // SAFETY: it touches no memory.
    assert_eq!(unsafe { libc::kill(process, signal) }, 0);
}

#[track_caller]
fn assert_only_the_second_failed(folder: &Folder, out: &str, cause: &[&str]) {
    assert_has(out, &["2 passed; 1 failed", "2_illegal_access.sg::faults ----"]);
    assert_has(out, cause);
    assert_eq!(column(folder, "outcome"), ["passed", "failed", "passed"]);
    let workers = column(folder, "worker");
    assert!(workers[0] == workers[1] && workers[1] != workers[2], "{workers:?}");
    assert!(!workers.iter().any(|worker| is_running(worker.as_i64().unwrap() as i32)));
}

/// A run, in a process group of its own, whose second test has hung.
struct Hung {
    supervisor: Child,
    worker: i32,
}

impl Hung {
    fn start(folder: &Folder) -> Self {
        let mut command = folder.command(&format!("{IN_ORDER} --device faulty:hang --nocapture"));
        command.stdout(Stdio::piped()).stderr(Stdio::piped()).process_group(0);
        let mut supervisor = command.spawn().unwrap();
        let mut lines = BufReader::new(supervisor.stderr.as_mut().unwrap()).lines();
        let worker = lines.find_map(|line| {
            line.ok()?.strip_prefix("injected hang in process ")?.split(':').next()?.parse().ok()
        });
        Self { worker: worker.unwrap(), supervisor }
    }

    fn finish(self) -> (std::process::ExitStatus, String) {
        let Output { status, stdout, stderr } = self.supervisor.wait_with_output().unwrap();
        (status, String::from_utf8([stdout, stderr].concat()).unwrap())
    }
}

#[test]
fn a_fault_fails_one_test() {
    let folder = folder();
    let (out, _) = folder.exits(101, &format!("{IN_ORDER} --device faulty"));
    assert_only_the_second_failed(&folder, &out, &["injected fault: ", "index 4000000000"]);
}

#[test]
fn a_crash_fails_one_test_with_the_workers_last_words() {
    let folder = folder();
    let (out, _) =
        folder.exits(101, &format!("{IN_ORDER} --device faulty:crash --save-failures s"));
    assert_only_the_second_failed(&folder, &out, &["SIGABRT", "injected crash: ", "saved in: s/"]);
}

#[test]
fn a_hang_fails_one_test() {
    let folder = folder();
    let (out, _) = folder.exits(101, &format!("{IN_ORDER} --device faulty:hang --timeout 3"));
    assert_only_the_second_failed(&folder, &out, &["timed out after 3 s", "--timeout 3"]);
}

#[test]
fn a_killed_worker_fails_one_test() {
    let folder = folder();
    let hung = Hung::start(&folder);
    send(hung.worker, libc::SIGKILL);
    let (status, out) = hung.finish();
    assert_eq!(status.code(), Some(101));
    assert_only_the_second_failed(&folder, &out, &["SIGKILL"]);
}

#[test]
fn the_rest_fail_if_no_fresh_worker_starts() {
    let folder = folder();
    let hung = Hung::start(&folder);
    fs::remove_file(folder.path("fault")).unwrap();
    send(hung.worker, libc::SIGKILL);
    assert_has(&hung.finish().1, &["1 passed; 2 failed", "no worker process could start: fault"]);
}

#[test]
fn a_wrong_result_costs_no_worker() {
    let folder = Folder::new();
    folder.write("a_wrong.sg", SCALE.replace("[2, 4, 6]", "[2, 5, 6]"));
    folder.exits(101, "test --from . --test-threads 1 --device faulty --json out.json");
    assert_eq!(column(&folder, "outcome"), ["failed", "passed"]);
    let workers = column(&folder, "worker");
    assert!(workers[0].is_u64() && workers[0] == workers[1]);
}

#[test]
fn an_interrupt_leaves_the_results_so_far_and_no_worker() {
    for signal in [libc::SIGINT, libc::SIGTERM] {
        let folder = folder();
        let hung = Hung::start(&folder);
        let worker = hung.worker;
        send(-(hung.supervisor.id() as i32), signal);
        let (status, out) = hung.finish();
        assert_eq!(status.signal(), Some(signal));
        assert!(!is_running(worker));
        assert_has(&out, &["interrupted: 1 passed; 0 failed; 0 ignored; 2 unfinished"]);
        assert!(!out.contains("test result"), "{out}");
        assert_eq!(column(&folder, "outcome"), ["passed", "started", "not_run"]);
        assert_eq!(folder.json("out.json")["interrupted"], true);
        let junit = fs::read_to_string(folder.path("out.xml")).unwrap();
        assert_has(
            &junit,
            &[r#"name="interrupted" value="true""#, r#"skipped="2""#, r#"errors="1""#],
        );
    }
}

#[test]
fn a_hung_worker_does_not_outlive_a_killed_supervisor() {
    let folder = folder();
    folder.write("out.json", "earlier");
    let mut hung = Hung::start(&folder);
    let (worker, killed) = (hung.worker, Instant::now());
    hung.supervisor.kill().unwrap();
    hung.finish();
    while is_running(worker) {
        assert!(killed.elapsed() < Duration::from_secs(60), "process {worker} lives on");
        thread::sleep(Duration::from_millis(10));
    }
    assert!(!folder.path("out.json").exists());
}

#[test]
fn only_a_terminal_gets_a_progress_bar() {
    let (folder, line) = (folder(), format!("{IN_ORDER} --device faulty:hang --timeout 3"));
    let shown = folder.exits_on_a_terminal(101, &line);
    let parts = ["] 1/3 0 failed", "test faulty:hang::fault/3_after.sg", "2 passed; 1 failed"];
    assert_has(&shown, &parts);

    let (out, err) = folder.exits(101, &format!("{IN_ORDER} --device faulty"));
    assert!(!(out + &err).contains(['\r', '\x1b']));
}
