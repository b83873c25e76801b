// The JavaScript peers. Each has a method for each job that it can do, which takes the problem and gives `{ run, read }`.
// A library is imported only when its turn comes. `run` takes the data from JavaScript and brings the answer back, except
// that tfjs and jax-js may keep a dataset in their own memory, as they would in training.
import { range } from "../../tests/support/simulated.mjs";
import { nested, unpacked } from "../problems.mjs";
import { denseLayers, flatWeights, placesOf } from "./layers.mjs";
import { onnxFloat64 } from "./onnx-float64.mjs";
import { PlainNetwork, plainBfgs } from "./plain.mjs";

/** A job that fits from each of the problem's starts, within one cap. */
const fromEachStart = ({ starts, capMs }, fit) => ({
  run() {
    const deadline = performance.now() + capMs;
    return starts.map((start) => fit(start, deadline));
  },
});

function plainJob(work) {
  return (problem) => {
    const network = new PlainNetwork(problem.sizes);
    return { run: work(network, problem) };
  };
}

const plain = {
  name: "plain JS",
  isPureJs: true,
  predict: plainJob(
    (network, { weights, data }) =>
      () =>
        network.predict(weights, data.inputs),
  ),
  predictOne: plainJob(
    (network, { weights, row }) =>
      () =>
        network.predictOne(weights, row),
  ),
  gradient: plainJob(
    (network, { weights, data }) =>
      () =>
        network.gradient(weights, data),
  ),
  hessian: plainJob(
    (network, { weights, data }) =>
      () =>
        network.hessian(weights, data),
  ),
  fit(problem) {
    const { sizes, data, targetError } = problem;
    const network = new PlainNetwork(sizes);
    return fromEachStart(problem, (start, deadline) => plainBfgs(network, data, start, targetError, deadline));
  },
};

const mlLevenbergMarquardt = {
  name: "ml-levenberg-marquardt",
  isPureJs: true,
  async fit(problem) {
    const { levenbergMarquardt } = await import("ml-levenberg-marquardt");
    const { sizes, data, targetError } = problem;
    const [network, outputs] = [new PlainNetwork(sizes), sizes.at(-1)];
    const slopes = new Float64Array(network.weightCount);
    // It fits curves of one variable, so that variable is the number of a reading.
    const readings = { x: range(data.targets.values.length), y: data.targets.values };
    return fromEachStart(problem, (start, deadline) => {
      // Its result can be an earlier iterate than the one that met the tolerance.
      let latest = start;
      const curve = (parameters) => {
        latest = Float64Array.from(parameters);
        const predicted = network.predict(latest, data.inputs);
        return (reading) => predicted[reading];
      };
      const jacobianFunction = () => (reading) =>
        network.slopes(latest, data.inputs, Math.floor(reading / outputs), reading % outputs, slopes);
      const timeout = Math.max(deadline - performance.now(), 1) / 1000;
      const stop = { errorTolerance: 2 * targetError, maxIterations: 1e6, timeout };
      try {
        levenbergMarquardt(readings, curve, { initialValues: start, damping: 1e-3, jacobianFunction, ...stop });
      } catch (error) {
        if (!error.message.includes("execution time")) throw error;
      }
      return latest;
    });
  },
};

const mlMatrix = {
  name: "ml-matrix",
  isPureJs: true,
  async eigen({ hessian }) {
    const { EigenvalueDecomposition, Matrix } = await import("ml-matrix");
    const matrix = new Matrix(nested(hessian));
    return {
      run: () => new EigenvalueDecomposition(matrix, { assumeSymmetric: true }),
      read: (found) => ({ values: found.realEigenvalues, vectors: found.eigenvectorMatrix.transpose().to1DArray() }),
    };
  },
};

async function brainNetwork(sizes, weights) {
  const { NeuralNetwork } = (await import("brain.js")).default;
  const network = new NeuralNetwork({ hiddenLayers: sizes.slice(1, -1) });
  network.sizes = sizes;
  network.initialize();
  denseLayers(sizes, weights).forEach(({ fanIn, units, kernel, biases }, at) => {
    network.biases[at + 1].set(biases);
    for (const unit of range(units))
      network.weights[at + 1][unit].set(range(fanIn).map((i) => kernel[i * units + unit]));
  });
  return network;
}

// Its outputs are always sigmoid, which reading undoes.
const logits = (outputs) => Array.from(outputs, (y) => Math.log(y / (1 - y)));

const brain = {
  name: "brain.js",
  isPureJs: true,
  float32: true,
  async predictOne({ sizes, weights, row }) {
    const network = await brainNetwork(sizes, weights);
    return { run: () => network.run(row), read: logits };
  },
  async predict({ sizes, weights, data }) {
    const [network, rows] = [await brainNetwork(sizes, weights), nested(data.inputs)];
    return { run: () => rows.map((row) => network.run(row)), read: (outputs) => outputs.flatMap(logits) };
  },
  async train({ sizes, starts, data, targetError, capMs }) {
    const { inputs, targets } = unpacked(data);
    const samples = inputs.map((input, row) => ({ input, output: targets[row] }));
    const options = { errorThresh: (2 * targetError) / data.targets.values.length, iterations: 1e9 };
    const trained = async (start) => {
      const network = await brainNetwork(sizes, start);
      network.train(samples, { ...options, timeout: capMs / starts.length });
      return { outputs: inputs.flatMap((input) => Array.from(network.run(input))) };
    };
    return { run: () => Promise.all(starts.map(trained)) };
  },
};

async function loadTfjs() {
  const [tf] = [await import("@tensorflow/tfjs"), await import("@tensorflow/tfjs-backend-wasm")];
  tf.enableProdMode();
  if (!(await tf.setBackend("wasm"))) throw new Error("tfjs has no wasm backend here");
  const tensor = ({ rows, columns, values }) => tf.tensor2d(Float32Array.from(values), [rows, columns]);
  const parameters = (sizes, weights) =>
    denseLayers(sizes, weights).flatMap((layer) => [
      tf.tensor2d(layer.kernel, [layer.fanIn, layer.units]),
      tf.tensor1d(layer.biases),
    ]);
  // The fused layer is the faster, but has no gradient with a sigmoid.
  const fused = (a, b, bias, isHidden) => tf.fused.matMul({ a, b, bias, activation: isHidden ? "sigmoid" : "linear" });
  const unfused = (a, b, bias, isHidden) => (isHidden ? a.matMul(b).add(bias).sigmoid() : a.matMul(b).add(bias));
  const forward = (layer, held, inputs) =>
    range(held.length / 2).reduce(
      (z, at) => layer(z, held[2 * at], held[2 * at + 1], 2 * at + 2 < held.length),
      inputs,
    );
  const errorOn = (data) => {
    const [inputs, targets] = [tensor(data.inputs), tensor(data.targets)];
    return (...held) => forward(unfused, held, inputs).sub(targets).square().sum().mul(0.5);
  };
  return { tf, parameters, errorOn, predict: (held, inputs) => forward(fused, held, inputs) };
}

const tfjs = {
  name: "tfjs wasm",
  float32: true,
  async predict({ sizes, weights, data: { inputs } }) {
    const { tf, parameters, predict } = await loadTfjs();
    const [held, values] = [parameters(sizes, weights), Float32Array.from(inputs.values)];
    return { run: () => tf.tidy(() => predict(held, tf.tensor2d(values, [inputs.rows, inputs.columns])).dataSync()) };
  },
  async gradient({ sizes, weights, data }) {
    const { tf, parameters, errorOn } = await loadTfjs();
    const [held, gradients] = [parameters(sizes, weights), tf.grads(errorOn(data))];
    return {
      run: () => tf.tidy(() => gradients(held).map((gradient) => gradient.dataSync())),
      read: (arrays) => flatWeights(sizes, arrays),
    };
  },
  async fit(problem) {
    const { tf, parameters, errorOn } = await loadTfjs();
    const { sizes, data, targetError } = problem;
    const error = errorOn(data);
    return fromEachStart(problem, (start, deadline) => {
      const held = parameters(sizes, start).map((tensor) => tf.variable(tensor));
      const adam = tf.train.adam(0.01);
      const current = () => tf.tidy(() => error(...held).dataSync()[0]);
      while (current() > targetError && performance.now() < deadline) adam.minimize(() => error(...held), false, held);
      const arrays = held.map((variable) => variable.dataSync());
      return flatWeights(sizes, arrays);
    });
  },
};

const onnxRuntime = {
  name: "onnxruntime-web",
  async predict({ sizes, weights, data: { inputs } }) {
    const { env, InferenceSession, Tensor } = await import("onnxruntime-web/wasm");
    env.wasm.numThreads = 1;
    const session = await InferenceSession.create(onnxFloat64(denseLayers(sizes, weights)));
    return {
      run: () => session.run({ z0: new Tensor("float64", inputs.values, [inputs.rows, inputs.columns]) }),
      read: ({ y }) => y.data,
    };
  },
};

function jaxJs(name, Floats, dtype) {
  async function load({ sizes, weights, data }) {
    // It tests for this class, which Node has only from release 24.
    globalThis.Float16Array ??= class {};
    const jax = await import("@jax-js/jax");
    await jax.init("wasm");
    jax.defaultDevice("wasm");
    const array = (values, ...shape) =>
      jax.numpy.array(values instanceof Floats ? values : Floats.from(values), { dtype, shape });
    const layers = denseLayers(sizes, weights);
    const values = layers.flatMap(({ kernel, biases }) => [...kernel, ...biases]);
    const held = layers.flatMap(({ fanIn, units, kernel, biases }) => [
      array(kernel, fanIn, units),
      array(biases, units),
    ]);
    const forward = (parameters, inputs) =>
      layers.reduce((z, _, at) => {
        const sums = jax.numpy.matmul(z, parameters[2 * at]).add(parameters[2 * at + 1]);
        return at < layers.length - 1 ? jax.nn.sigmoid(sums) : sums;
      }, inputs);
    const error = (parameters, inputs, targets) =>
      jax.numpy.square(forward(parameters, inputs).sub(targets)).sum().mul(0.5);
    const dataset = [data.inputs, data.targets].map(({ values, rows, columns }) => array(values, rows, columns));
    // A call consumes its arguments, unless they are lent.
    const lend = (arrays) => arrays.map((kept) => kept.ref);
    return { jax, array, values, held, forward, error, dataset, lend };
  }
  return {
    name,
    float32: dtype === "float32",
    compiles: true,
    async predict(problem) {
      const { jax, array, held, forward, lend } = await load(problem);
      const { rows, columns, values } = problem.data.inputs;
      const [compiled, inputs] = [jax.jit(forward), Floats.from(values)];
      return { run: () => compiled(lend(held), array(inputs, rows, columns)).dataSync() };
    },
    async gradient(problem) {
      const { jax, held, error, dataset, lend } = await load(problem);
      const compiled = jax.jit(jax.grad(error));
      return {
        run: () => compiled(lend(held), ...lend(dataset)).map((gradient) => gradient.dataSync()),
        read: (arrays) => flatWeights(problem.sizes, arrays),
      };
    },
    async hessian(problem) {
      const { jax, array, values, held, error, dataset, lend } = await load(problem);
      const split = (flat) => {
        let end = 0;
        const parts = held.map(({ size, shape }) => {
          end += size;
          return flat.ref.slice([end - size, end]).reshape(shape);
        });
        flat.dispose();
        return parts;
      };
      const compiled = jax.jit(jax.hessian((flat) => error(split(flat), ...lend(dataset))));
      const [flat, places] = [array(values, values.length), placesOf(problem.sizes)];
      return {
        run: () => compiled(flat.ref).dataSync(),
        read: (hessian) => places.flatMap((row) => places.map((column) => hessian[row * places.length + column])),
      };
    },
  };
}

export const LIBRARIES = [
  plain,
  mlLevenbergMarquardt,
  mlMatrix,
  brain,
  tfjs,
  onnxRuntime,
  jaxJs("jax-js", Float64Array, "float64"),
  jaxJs("jax-js", Float32Array, "float32"),
];
