// The baseline: float64 JavaScript with no library, on typed arrays, with nothing allocated inside a loop.
// Sigmoid hidden layers and linear outputs; weights in the package's order; data as Matrix.

export class PlainNetwork {
  constructor(sizes) {
    let [nodes, weights] = [sizes[0], 0];
    this.layers = sizes.slice(1).map((units, at) => {
      const fanIn = sizes[at];
      const layer = { from: nodes - fanIn, first: nodes, end: nodes + units, weights, isHidden: at < sizes.length - 2 };
      nodes += units;
      weights += units * (fanIn + 1);
      return layer;
    });
    this.inputCount = sizes[0];
    this.outputCount = sizes.at(-1);
    this.firstOutput = nodes - this.outputCount;
    this.weightCount = weights;
    // For each node: z, ∂E/∂z and ∂E/∂a.
    this.values = new Float64Array(nodes);
    this.pulls = new Float64Array(nodes);
    this.errors = new Float64Array(nodes);
    // The changes in z and in ∂E/∂z when one unit's summed input moves.
    this.valueChanges = new Float64Array(nodes);
    this.pullChanges = new Float64Array(nodes);
  }

  #forward(weights, inputs, row) {
    const { layers, values, inputCount } = this;
    for (let i = 0; i < inputCount; i++) values[i] = inputs[row * inputCount + i];
    for (let at = 0, w = 0; at < layers.length; at++) {
      const { from, first, end, isHidden } = layers[at];
      for (let unit = first; unit < end; unit++) {
        let sum = 0;
        for (let source = from; source < first; source++) sum += weights[w++] * values[source];
        sum += weights[w++];
        values[unit] = isHidden ? 1 / (1 + Math.exp(-sum)) : sum;
      }
    }
  }

  /** After the forward pass: adds the row's gradient, and returns its error. */
  #backward(weights, targets, row, gradient) {
    const { layers, values, pulls, errors, firstOutput, outputCount } = this;
    let squares = 0;
    for (let node = 0; node < firstOutput; node++) pulls[node] = 0;
    for (let k = 0; k < outputCount; k++) {
      const residual = values[firstOutput + k] - targets[row * outputCount + k];
      pulls[firstOutput + k] = residual;
      squares += residual * residual;
    }
    for (let at = layers.length - 1; at >= 0; at--) {
      const { from, first, end, isHidden } = layers[at];
      for (let unit = first, w = layers[at].weights; unit < end; unit++) {
        const error = isHidden ? pulls[unit] * values[unit] * (1 - values[unit]) : pulls[unit];
        errors[unit] = error;
        if (at === 0) for (let source = from; source < first; source++) gradient[w++] += error * values[source];
        else {
          for (let source = from; source < first; source++, w++) {
            gradient[w] += error * values[source];
            pulls[source] += error * weights[w];
          }
        }
        gradient[w++] += error;
      }
    }
    return squares / 2;
  }

  /** After the backward pass: the change in the row's gradient, from layer `home` up, by the summed input of `moved`. */
  #differentiate(weights, home, moved, change) {
    const { layers, values, pulls, errors, valueChanges, pullChanges } = this;
    for (let node = layers[home].from; node < values.length; node++) valueChanges[node] = pullChanges[node] = 0;
    valueChanges[moved] = layers[home].isHidden ? values[moved] * (1 - values[moved]) : 1;
    for (let at = home + 1; at < layers.length; at++) {
      const { from, first, end, isHidden } = layers[at];
      for (let unit = first, w = layers[at].weights; unit < end; unit++, w++) {
        let sum = 0;
        for (let source = from; source < first; source++) sum += weights[w++] * valueChanges[source];
        valueChanges[unit] = isHidden ? sum * values[unit] * (1 - values[unit]) : sum;
      }
    }
    for (let at = layers.length - 1; at >= home; at--) {
      const { from, first, end, isHidden } = layers[at];
      for (let unit = first, w = layers[at].weights; unit < end; unit++) {
        const z = values[unit];
        const error = errors[unit];
        const errorChange = isHidden
          ? pullChanges[unit] * z * (1 - z) + pulls[unit] * (1 - 2 * z) * valueChanges[unit]
          : valueChanges[unit];
        for (let source = from; source < first; source++, w++) {
          change[w] = errorChange * values[source] + error * valueChanges[source];
          pullChanges[source] += errorChange * weights[w];
        }
        change[w++] = errorChange;
      }
    }
  }

  predictOne(weights, input) {
    this.#forward(weights, input, 0);
    const outputs = new Array(this.outputCount);
    for (let k = 0; k < outputs.length; k++) outputs[k] = this.values[this.firstOutput + k];
    return outputs;
  }

  predict(weights, inputs) {
    const { values, firstOutput, outputCount } = this;
    const outputs = new Float64Array(inputs.rows * outputCount);
    for (let row = 0; row < inputs.rows; row++) {
      this.#forward(weights, inputs.values, row);
      for (let k = 0; k < outputCount; k++) outputs[row * outputCount + k] = values[firstOutput + k];
    }
    return outputs;
  }

  /** Returns E, and leaves ∇E in `gradient`. */
  error(weights, { inputs, targets }, gradient = new Float64Array(this.weightCount)) {
    let error = 0;
    gradient.fill(0);
    for (let row = 0; row < inputs.rows; row++) {
      this.#forward(weights, inputs.values, row);
      error += this.#backward(weights, targets.values, row, gradient);
    }
    return error;
  }

  gradient(weights, data) {
    const gradient = new Float64Array(this.weightCount);
    this.error(weights, data, gradient);
    return gradient;
  }

  /** ∂y/∂w of one output at one row, which is ∇E where that output's residual is 1 and the others are 0. */
  slopes(weights, inputs, row, output, slopes) {
    this.#forward(weights, inputs.values, row);
    this.seed ??= new Float64Array(this.outputCount);
    for (let k = 0; k < this.outputCount; k++) this.seed[k] = this.values[this.firstOutput + k] - Number(k === output);
    this.#backward(weights, this.seed, 0, slopes.fill(0));
    return slopes;
  }

  /** Bishop's method: one sweep for each unit serves all of its weights. Only one triangle is summed. */
  hessian(weights, { inputs, targets }) {
    const { layers, values, weightCount: size } = this;
    const [hessian, change] = [new Float64Array(size * size), new Float64Array(size)];
    for (let row = 0; row < inputs.rows; row++) {
      this.#forward(weights, inputs.values, row);
      this.#backward(weights, targets.values, row, change);
      for (let at = 0, w = 0; at < layers.length; at++) {
        const { from, first, end } = layers[at];
        for (let unit = first; unit < end; unit++) {
          this.#differentiate(weights, at, unit, change);
          for (let source = from; source <= first; source++, w++) {
            addScaled(hessian, w * size, source < first ? values[source] : 1, change, w);
          }
        }
      }
    }
    for (let i = 1; i < size; i++) for (let j = 0; j < i; j++) hessian[i * size + j] = hessian[j * size + i];
    return hessian;
  }
}

/** sums[offset + i] += factor × vector[i], from i = first. */
function addScaled(sums, offset, factor, vector, first) {
  for (let i = first; i < vector.length; i++) sums[offset + i] += factor * vector[i];
}

function dot(values, offset, vector) {
  let sum = 0;
  for (let i = 0; i < vector.length; i++) sum += values[offset + i] * vector[i];
  return sum;
}

/** Dense BFGS with Armijo's backtracking, and one pass over the inverse Hessian for each product and update. */
export function plainBfgs(network, data, start, targetError, deadline) {
  const size = start.length;
  const vector = () => new Float64Array(size);
  const [inverse, direction, step, mapped] = [new Float64Array(size * size), vector(), vector(), vector()];
  let [weights, trial, gradient, trialGradient] = [start.slice(), vector(), vector(), vector()];
  let error = network.error(weights, data, gradient);
  const restart = () => {
    inverse.fill(0);
    for (let i = 0; i < size; i++) {
      inverse[i * size + i] = 1;
      direction[i] = -gradient[i];
    }
  };
  restart();
  while (error > targetError && performance.now() < deadline) {
    const slope = dot(direction, 0, gradient);
    let length = 2;
    let trialError;
    do {
      length /= 2;
      for (let i = 0; i < size; i++) trial[i] = weights[i] + length * direction[i];
      trialError = network.error(trial, data, trialGradient);
    } while (!(trialError <= error + 1e-4 * length * slope) && length > 1e-12);
    if (!(trialError < error)) {
      restart();
      continue;
    }
    // With y the change in gradient, H y = H g' + direction, so one product serves the update and the next direction.
    let curvature = 0;
    let bend = 0;
    for (let i = 0; i < size; i++) {
      const product = dot(inverse, i * size, trialGradient);
      step[i] = length * direction[i];
      mapped[i] = product + direction[i];
      direction[i] = -product;
      curvature += step[i] * (trialGradient[i] - gradient[i]);
      bend += mapped[i] * (trialGradient[i] - gradient[i]);
    }
    if (curvature > 0) {
      const alongStep = dot(step, 0, trialGradient);
      const alongMapped = dot(mapped, 0, trialGradient);
      for (let i = 0; i < size; i++) {
        const byStep = ((1 + bend / curvature) * step[i] - mapped[i]) / curvature;
        const byMapped = -step[i] / curvature;
        for (let j = 0, cell = i * size; j < size; j++, cell++)
          inverse[cell] += byStep * step[j] + byMapped * mapped[j];
        direction[i] -= byStep * alongStep + byMapped * alongMapped;
      }
    }
    [weights, trial, gradient, trialGradient, error] = [trial, weights, trialGradient, gradient, trialError];
  }
  return weights;
}
