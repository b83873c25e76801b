//! A record as a page to print.

use super::html::{document, headings, limits, percent, table};
use super::record::UnitRecord;
use crate::dataset::Dataset;
use crate::error::Result;
use crate::model::Model;
use crate::retrain::{Status, brief};
use maud::{Html, html};

impl UnitRecord {
    /// One self-contained HTML file: the verdict, the errors, every reading, and the checksums.
    pub fn certificate_html(&self) -> Result<String> {
        let (model, previous, report) = (self.model()?, self.previous()?, &self.report);
        let [inputs, targets] = headings(&model, &self.input_units, &self.target_units);
        let is_judged = !self.tolerance.is_empty();
        let (verdict, meaning) = match report.status {
            Status::Ok if is_judged => ("Ok.", "The unit is calibrated, and meets the tolerance at the stated risk."),
            Status::Ok => ("Ok.", "The unit is calibrated. It was not judged against a tolerance."),
            Status::Incomplete => ("Incomplete.", "These readings cannot show that the unit is good. Measure more."),
            Status::Suspect => ("Suspect.", "The unit is calibrated, but a person should look at it."),
            Status::Failed => ("Failed.", "The unit must not be used with this calibration."),
        };
        let readings =
            self.readings()?.map(|unit| self.readings_table(&unit, &model, previous.as_ref(), &inputs, &targets));
        let body = html! {
            div class={ "verdict " (report.status.as_str()) } {
                p { strong { (verdict) } " " (meaning) }
                @if !report.reasons.is_empty() { ul { @for reason in &report.reasons { li { (reason) } } } }
            }
            dl {
                dt { "Serial" } dd { (self.serial) }
                dt { "Time" } dd { (self.time) }
                @if is_judged {
                    dt { "Tolerance" } dd { (limits(&self.tolerance, &targets)) }
                    dt { "Risk" } dd { "At most " (percent(self.risk)) " of passed units may be out of tolerance." }
                }
                dt { "Started from" }
                dd { @if previous.is_some() { "The unit's previous calibration" } @else { "The reference unit's model" } }
            }
            @if let Some(readings) = readings.transpose()? {
                h2 { "Errors" }
                (self.errors_table(previous.is_some(), &targets))
                p.note {
                    "The expected rms error is for points that were not measured, and is the figure to rely on. "
                    "The others are at the readings below, which the model was fitted to. "
                    "None includes the uncertainty of the rig or its standards."
                }
                h2 { "Readings" }
                (readings)
                p.note { "An error is the model's value less the reading." }
            }
            h2 { "Traceability" }
            dl {
                dt { "Software" } dd { "mlp-retrain " (self.tool) }
                dt { "Retrainer" } dd { code { (self.retrainer) } }
                @if let Some(blob) = &self.blob { dt { "Blob, SHA-256" } dd { code { (blob.sha256) } } }
                dt { "Record, SHA-256" } dd { code { (self.checksum) } }
            }
            p.signature { "Checked by, and date" }
        };
        // Only a unit that passed gets a page that could be taken for a certificate.
        let kind = if report.status == Status::Ok { "certificate" } else { "report" };
        Ok(document(&format!("Calibration {kind}: {}", self.serial), body))
    }

    fn errors_table(&self, has_previous: bool, targets: &[String]) -> Html {
        let (report, before) = (&self.report, if has_previous { "as found" } else { "before" });
        let mut columns = vec![
            (format!("Rms {before}"), &report.rms_before),
            (format!("Worst {before}"), &report.worst_before),
            ("Rms as left".into(), &report.rms_after),
            ("Worst as left".into(), &report.worst_error),
            ("Verification rms".into(), &report.verification_rms),
            ("Expected rms".into(), &report.expected_rms),
            ("Tolerance to spare".into(), &report.margin),
        ];
        columns.retain(|(_, figures)| figures.len() == targets.len());
        let names: Vec<&str> = ["Target"].into_iter().chain(columns.iter().map(|(name, _)| name.as_str())).collect();
        let row = |(at, name): (usize, &String)| {
            [name.clone()].into_iter().chain(columns.iter().map(|(_, figures)| brief(figures[at], 3))).collect()
        };
        table(&names, targets.iter().enumerate().map(row))
    }

    fn readings_table(
        &self,
        unit: &Dataset,
        model: &Model,
        previous: Option<&Model>,
        inputs: &[String],
        targets: &[String],
    ) -> Result<Html> {
        let models = [previous.map(|model| ("Error as found", model)), Some(("Error as left", model))];
        let predict = |(name, model): (_, &Model)| Ok((name, model.predict(unit.inputs())?));
        let predictions = models.into_iter().flatten().map(predict).collect::<Result<Vec<_>>>()?;
        let mut names = vec!["Row"];
        names.extend(inputs.iter().map(String::as_str));
        for target in targets {
            names.extend([target.as_str()].into_iter().chain(predictions.iter().map(|(name, _)| *name)));
        }
        names.push("Use");
        let row = |row: usize| {
            let mut cells = vec![row.to_string()];
            cells.extend(unit.inputs().row(row).iter().map(|&input| brief(input, 10)));
            for (at, &reading) in unit.targets().row(row).iter().enumerate() {
                let errors = predictions.iter().map(|(_, all)| brief(all[(row, at)] - reading, 3));
                let figures = [brief(reading, 10)].into_iter().chain(errors);
                cells.extend(figures.map(|figure| if unit.is_measured(row, at) { figure } else { "–".into() }));
            }
            let is_fitted = unit.is_fitted(row) && !self.report.outliers.contains(&row);
            let role = if is_fitted { "fitted" } else { "left out" };
            cells.push(if unit.is_verification_row(row) { "verification" } else { role }.into());
            cells
        };
        Ok(table(&names, (0..unit.rows()).map(row)))
    }
}
