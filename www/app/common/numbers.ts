import type { Dataset } from "mlp-retrain";

/** `count` evenly spaced values, both ends included. */
export const spaced = (from: number, to: number, count: number) =>
  Array.from({ length: count }, (_, at) => from + ((to - from) * at) / Math.max(count - 1, 1));

export const column = (rows: number[][], at: number) => rows.map((row) => row[at]);

export const asRows = (values: number[]) => values.map((value) => [value]);

/** A row's targets, with NaN for any that was not measured. */
export const measuredAt = ({ targets, deviations }: Dataset<number[][]>, row: number) =>
  targets[row].map((value, at) => (deviations?.[row][at] === Number.POSITIVE_INFINITY ? Number.NaN : value));

/** The places of at most `most` of `count` items, evenly spread. */
export const sampled = (count: number, most: number) => spaced(0, count - 1, Math.min(count, most)).map(Math.round);

/** Inputs for a smooth curve over the range of `values`. */
export function sweep(values: number[]): number[] {
  const sorted = Float64Array.from(values).sort();
  return spaced(sorted[0], sorted[sorted.length - 1], 160);
}

/** Seeded normal deviates, by Box and Muller from Park and Miller's generator. */
export function normals(seed: number): () => number {
  let state = seed;
  const uniform = () => {
    state = (state * 48271) % 0x7fffffff;
    return state / 0x7fffffff;
  };
  return () => Math.sqrt(-2 * Math.log(uniform())) * Math.cos(2 * Math.PI * uniform());
}
