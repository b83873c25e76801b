// Between the package's flat weights and the kernels and biases that other libraries keep.
import { range } from "../../tests/support/simulated.mjs";

/** Each layer's `kernel` is [fanIn, units], row by row. */
export function denseLayers(sizes, weights) {
  let first = 0;
  return sizes.slice(1).map((units, at) => {
    const fanIn = sizes[at];
    const row = (source) => range(units).map((unit) => weights[first + unit * (fanIn + 1) + source]);
    const layer = { fanIn, units, kernel: range(fanIn).flatMap(row), biases: row(fanIn) };
    first += units * (fanIn + 1);
    return layer;
  });
}

/** For each flat weight, its place in the list of the first kernel, the first biases, the second kernel and so on. */
export function placesOf(sizes) {
  const total = sizes.slice(1).reduce((sum, units, at) => sum + units * (sizes[at] + 1), 0);
  const order = denseLayers(sizes, range(total)).flatMap(({ kernel, biases }) => [...kernel, ...biases]);
  return range(total).sort((a, b) => order[a] - order[b]);
}

/** The flat weights, from kernels and biases in that order. */
export function flatWeights(sizes, arrays) {
  const values = arrays.flatMap((array) => Array.from(array));
  return placesOf(sizes).map((place) => values[place]);
}
