// A layered network as a float64 ONNX model, since the package exports only float32. Field numbers are onnx.proto's.

const DOUBLE = 11;
const varint = (value) => (value < 128 ? [value] : [(value % 128) + 128, ...varint(value >> 7)]);
const integer = (field, value) => [...varint(field << 3), ...varint(value)];
const message = (field, ...parts) => [...varint((field << 3) | 2), ...varint(parts.flat().length), ...parts.flat()];
const text = (field, value) => message(field, [...new TextEncoder().encode(value)]);

function tensor(name, dimensions, values) {
  const bytes = [...new Uint8Array(Float64Array.from(values).buffer)];
  const shape = dimensions.flatMap((size) => integer(1, size));
  return message(5, shape, integer(2, DOUBLE), text(8, name), message(9, bytes));
}

function node(operator, inputs, output) {
  const sources = inputs.flatMap((name) => text(1, name));
  return message(1, sources, text(2, output), text(4, operator));
}

function port(field, name, columns) {
  const shape = message(2, message(1, text(2, "rows")), message(1, integer(1, columns)));
  return message(field, text(1, name), message(2, message(1, integer(1, DOUBLE), shape)));
}

/** From the input "z0" to the output "y". `layers` are those of `denseLayers`. */
export function onnxFloat64(layers) {
  const steps = layers.flatMap(({ fanIn, units, kernel, biases }, at) => {
    const isLast = at === layers.length - 1;
    return [
      tensor(`w${at}`, [fanIn, units], kernel),
      tensor(`b${at}`, [units], biases),
      node("Gemm", [`z${at}`, `w${at}`, `b${at}`], isLast ? "y" : `a${at}`),
      isLast ? [] : node("Sigmoid", [`a${at}`], `z${at + 1}`),
    ];
  });
  const ports = [port(11, "z0", layers[0].fanIn), port(12, "y", layers.at(-1).units)];
  return Uint8Array.from([
    ...integer(1, 8),
    ...message(8, integer(2, 13)),
    ...message(7, text(2, "network"), ...steps, ...ports),
  ]);
}
