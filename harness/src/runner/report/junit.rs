//! A report as JUnit XML.

use super::{Outcome, Record, Report};
use crate::file::printable;
use quick_junit::{NonSuccessKind, Property, TestCase, TestCaseStatus, TestSuite};
use std::time::Duration;

pub(super) fn xml(report: &Report<'_>) -> String {
    let (device, time) = (report.device, Duration::from_secs_f64(report.seconds));
    let properties = [
        ("scopegen", Some(report.scopegen.into())),
        ("device", Some(device.name.clone())),
        ("description", Some(device.description.clone())),
        ("chip", device.chip.clone()),
        ("driver", device.driver.clone()),
        ("seed", Some(report.seed.to_string())),
        ("interrupted", Some(report.interrupted.to_string())),
    ];
    let mut suite = TestSuite::new(&device.name);
    for (name, value) in properties {
        suite.add_property(Property::new(name, legal(value.as_deref().unwrap_or("none"))));
    }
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
