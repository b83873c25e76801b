//! The one statistical model. For each target,
//!
//! ```text
//! a reading = the reference network + the family's mean change + the unit's own change + noise.
//! ```
//!
//! The unit's own change is a Gaussian process, whose kernel holds the pilots' covariance and smoothly varying
//! changes of offset, gain and input. Conditioning it on a unit's rows completes the unit's table on a grid of points.

mod estimate;
mod grid;
mod learn;
mod patch;
mod plan;
mod prior;
mod recentre;
mod reference;
mod replay;
mod response;
mod rows;
mod survey;
mod view;

pub use estimate::{Estimate, Layout};
pub use learn::{MOST_PILOTS, RejectedPilot};
pub use plan::Planner;
pub use recentre::Recentring;
pub use reference::{MOST_SHORT_ROWS, Reference, balance};
pub use replay::scale_of_worst;
pub use response::{Family, Points};
#[cfg(all(target_arch = "wasm32", feature = "js"))]
pub use survey::Survey;
pub use view::{LENGTHS, SCORE_DEVIATION, View};
