//! A report as JUnit XML.

use super::{Environment, Finished, Outcome, Record};
use crate::file::printable;
use quick_junit::{NonSuccessKind, Property, TestCase, TestCaseStatus, TestSuite};
use std::time::Duration;

pub(super) fn xml(Finished { command, seconds, report, .. }: &Finished) -> String {
    let Environment { scopegen, date, device, gpu, clocks } = &report.environment;
    let (time, clocks) = (Duration::from_secs_f64(*seconds), clocks.unwrap_or_default());
    let number = |megahertz: Option<u32>| megahertz.map(|it| it.to_string());
    let properties = [
        ("scopegen", Some(scopegen.clone())),
        ("command", Some(command.to_string())),
        ("date", Some(date.clone())),
        ("device", Some(device.name.clone())),
        ("description", Some(device.description.clone())),
        ("chip", device.chip.clone()),
        ("route", device.route.clone()),
        ("driver", device.driver.clone()),
        ("gpu", gpu.as_ref().map(|it| it.model.clone())),
        ("pci_address", gpu.as_ref().and_then(|it| it.pci_address.clone())),
        ("driver_release", gpu.as_ref().and_then(|it| it.driver_release.clone())),
        ("sm_mhz", number(clocks.sm_mhz)),
        ("max_sm_mhz", number(clocks.max_sm_mhz)),
        ("memory_mhz", number(clocks.memory_mhz)),
        ("max_memory_mhz", number(clocks.max_memory_mhz)),
        ("seed", report.seed.map(|it| it.to_string())),
        ("interrupted", Some(report.interrupted.to_string())),
    ];
    let mut suite = TestSuite::new(&device.name);
    for (name, value) in properties {
        suite.add_property(Property::new(name, legal(value.as_deref().unwrap_or("none"))));
    }
    suite.timestamp = date.parse().ok();
    suite.set_time(time).add_test_cases(report.tests.iter().map(|test| case(test, &device.name)));
    // Without it, a run that tested little or nothing would show as green.
    if let Some(error) = &report.error {
        let mut status = TestCaseStatus::non_success(NonSuccessKind::Error);
        status.set_message(legal(error));
        suite.add_test_case(TestCase::new("the run", status));
    }
    let mut junit = quick_junit::Report::new("scopegen");
    junit.set_time(time).add_test_suite(suite);
    junit.to_string().expect("writing to memory cannot fail").trim_end().into()
}

fn case(test: &Record, class: &str) -> TestCase {
    let message = test.message.as_deref().unwrap_or_default();
    let (mut status, headline) = match test.outcome {
        Outcome::Passed => (TestCaseStatus::success(), ""),
        Outcome::Failed => (TestCaseStatus::non_success(NonSuccessKind::Failure), message),
        Outcome::Ignored => (TestCaseStatus::skipped(), message),
        Outcome::Started => (TestCaseStatus::skipped(), "interrupted"),
        Outcome::NotRun => (TestCaseStatus::skipped(), "not run"),
    };
    status.set_message(legal(headline.lines().next().unwrap_or_default()));
    if test.outcome == Outcome::Failed {
        status.set_description(legal(&test.account()));
    }
    let mut case = TestCase::new(legal(&test.name), status);
    case.set_classname(class).set_time(Duration::from_secs_f64(test.seconds));
    if test.outcome == Outcome::Passed && !test.output.is_empty() {
        case.set_system_out(legal(&test.output));
    }
    case
}

/// Spells out the characters that XML cannot hold. quick-junit drops some, which could make two
/// names the same, and lets others through.
fn legal(text: &str) -> String {
    text.split('\n').map(printable).collect::<Vec<_>>().join("\n")
}
