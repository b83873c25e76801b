//! Calibrates every unit in a fleet's CSV, and prints each one's rms error before and after.
//!
//! ```sh
//! cargo run --release --example calibrate_fleet -- fleet.csv serial raw,temp kPa
//! ```

use mlp_retrain::{Columns, Table, calibrate_fleet};
use std::error::Error;
use std::process::ExitCode;

fn run(arguments: &[String]) -> Result<(), Box<dyn Error>> {
    let [file, unit, inputs, targets] = arguments else {
        return Err("usage: calibrate_fleet FILE UNIT_COLUMN INPUT,... TARGET,...".into());
    };
    let text = std::fs::read_to_string(file).map_err(|error| format!("{file}: {error}"))?;
    let [inputs, targets] = [inputs, targets].map(|names| names.split(',').collect::<Vec<_>>());
    let fleet = Table::parse(&text)?.fleet(unit, &Columns::new(&inputs, &targets))?;

    let calibration = calibrate_fleet(&fleet, &Default::default())?;
    println!("Trained on {}.", calibration.reference);
    for (serial, unit) in &calibration.units {
        let report = &unit.report;
        println!("{serial}: {}, {}", report.status.as_str(), report.route.as_str());
        for ((target, before), after) in targets.iter().zip(&report.rms_before).zip(&report.rms_after) {
            println!("  {target}: {before:.2e} -> {after:.2e}");
        }
        report.reasons.iter().for_each(|reason| println!("  {reason}"));
    }
    Ok(())
}

fn main() -> ExitCode {
    let outcome = run(&std::env::args().skip(1).collect::<Vec<_>>());
    outcome.inspect_err(|error| eprintln!("{error}")).map_or(ExitCode::FAILURE, |()| ExitCode::SUCCESS)
}
