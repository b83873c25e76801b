/** A row-major matrix: the fast way to pass many rows. */
export interface Matrix {
  rows: number;
  columns: number;
  values: Float64Array;
}

/** Rows of numbers, as nested arrays or as a {@link Matrix}. */
export type Rows = number[][] | Matrix;

/** Inputs and the targets measured at them, a row per point. */
export interface Dataset<R extends Rows = Rows> {
  inputs: R;
  targets: R;
  /** A standard deviation per reading, shaped like `targets`. Infinity means "not measured": that cell is ignored. */
  deviations?: R;
  /** How many times each row counts in the error. */
  rowWeights?: ArrayLike<number>;
  /** Rows that are judged and never fitted. */
  verificationRows?: number[];
  /** Where both a dataset and a model have names, they must agree. */
  inputNames?: string[];
  targetNames?: string[];
}
