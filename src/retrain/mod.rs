//! Retraining. `docs/method.md` has the mathematics. Each group of modules imports only from itself and those before it.

// Shared by all.
pub(crate) mod geometry;
mod legend;
pub(crate) mod readings;
pub(crate) mod statistics;

// Regression in the linearised network, and with a Gaussian process.
mod linear;
pub(crate) mod process;

// The statistical model, the network's weights, and the verdict.
mod family;

mod step;

mod judge;

// The public face.
mod options;

mod retrainer;
mod study;

mod planning;

mod evidence;
mod saved;
mod summary;

pub use evidence::{Evidence, EvidenceStep};
pub use family::RejectedPilot;
#[cfg(all(target_arch = "wasm32", feature = "js"))]
pub(crate) use family::Survey;
pub(crate) use family::{MOST_PILOTS, MOST_SHORT_ROWS, balance};
pub use judge::{Finding, FindingCode, Intervals, Retrained, Status, Tolerance, UnitReport};
pub(crate) use judge::{Specification, brief};
#[cfg(all(target_arch = "wasm32", feature = "js-exports"))]
pub(crate) use legend::Legend;
pub use options::{PlanOptions, RetrainMethod, RetrainOptions, RetrainerInfo, RetrainerOptions};
pub use planning::{PlanStep, ReferencePoint};
pub use retrainer::Retrainer;
pub use step::Route;
pub use summary::{FleetSummary, SharedFinding};
