// The public names, which every entry but the plots exports.
export type { ErrorCode, RetrainError } from "./errors.js";
export { safeFileNames } from "./export.js";
export type {
  Activation,
  BlobOptions,
  COptions,
  DenseLayer,
  Graph,
  Layer,
  Layout,
  Loss,
  Method,
  ModelOptions,
  NetworkOptions,
  Precision,
  SavedModel,
  Scaling,
  StopReason,
  TrainedLayers,
  TrainProgress,
  TrainReport,
  TrainSettings,
  Unit,
} from "./generated/core/mlp_retrain.js";
export { Model } from "./model.js";
export { type Eigen, eigen, Network } from "./network.js";
export type { Cell, Columns, ReadTableOptions, SkippedLine, Table, TableOptions, UnitColumns } from "./table.js";
export { fleetFromTables, readTable, tableFromCells } from "./table.js";
export { type Trained, Trainer, type TrainerOptions, type TrainOptions, train } from "./train.js";
export type { Dataset, Matrix, Rows } from "./types.js";
