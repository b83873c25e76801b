//! Train a small neural network on one reference unit, then calibrate every other unit in one linear step.

mod error;
pub mod limits;

mod checksum;
mod dataset;
mod export;
mod fleet;
mod linalg;
mod model;
mod network;
mod optimize;
mod random;
mod retrain;
mod table;
mod train;

#[cfg(target_arch = "wasm32")]
mod wasm;

#[cfg(all(target_arch = "wasm32", feature = "plot"))]
pub mod plot;

pub use dataset::Dataset;
pub use error::{Code, Error, Result};
pub use export::{BlobOptions, COptions, Precision, safe_file_names};
pub use fleet::{
    Calibration, FleetOptions, FleetProgress, FleetStage, FleetSummary, calibrate_fleet, calibrate_fleet_with,
};
pub use linalg::{Eigen, Matrix};
pub use model::{Model, ModelOptions, Scaling};
pub use network::{Activation, DenseLayer, Graph, Layer, Layout, Loss, Network, NetworkOptions, Unit};
pub use optimize::Method;
pub use retrain::{
    Intervals, PlanStep, RejectedPilot, RetrainMethod, RetrainOptions, Retrained, Retrainer, RetrainerInfo,
    RetrainerOptions, Route, Status, Tolerance, UnitReport,
};
pub use table::{
    Cell, Columns, DecimalMark, Delimiter, Role, SkipReason, SkippedLine, Table, TableOptions, UnitColumns,
};
pub use train::{StopReason, TrainOptions, TrainProgress, TrainReport, Trained, Trainer, train};
