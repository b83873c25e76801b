#ifndef ${NAME}_H_${hash}
#define ${NAME}_H_${hash}

#include <math.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

#define ${NAME}_INPUTS ${inputs}
#define ${NAME}_OUTPUTS ${outputs}

enum {
  ${NAME}_OK = 0,
  ${NAME}_OUT_OF_RANGE = 1, /* An input is outside the trained range. The outputs are still written. */
  ${NAME}_NOT_FINITE = 2, /* An input is NaN or infinite. The outputs are left alone. */
  ${NAME}_OVERFLOW = 3, /* An output came out NaN or infinite. */
  ${NAME}_CHECK_FAILED = 4 /* A test vector gave the wrong outputs. */
};

/* Where each part of a unit's numbers starts. The weights come first: for each node its bias last. */
#define ${NAME}_RANGE_AT ${weights}
#define ${NAME}_TOLERANCE_AT (${NAME}_RANGE_AT + 2 * ${NAME}_INPUTS)
#define ${NAME}_TESTS_AT (${NAME}_TOLERANCE_AT + ${NAME}_OUTPUTS)

/* Fails to compile where ${real} is not ${bits} bits wide. */
typedef char ${name}_size_check[sizeof(${real}) == sizeof(uint${bits}_t) ? 1 : -1];

/* Per layer: its nodes, how many sources each reads, and its activation. */
static const ${index} ${name}_layers[] = {${layers}};
/* The sources of each layer in turn, then the nodes that are outputs. */
static const ${index} ${name}_sources[] = {${sources}};
/* Per input: the offset in two parts, and the scale. */
static const ${real} ${name}_input_scaling[] = {${input_scaling}};
/* Per output: the offset and the scale. */
static const ${real} ${name}_output_scaling[] = {${output_scaling}};

static inline ${real} ${name}_number(const void *numbers, size_t at);

/* By its bits, because -ffast-math removes isfinite. */
static inline int ${name}_is_finite(${real} value) {
  uint${bits}_t bits;
  memcpy(&bits, &value, sizeof bits);
  return (bits & ${exponent}) != ${exponent};
}

static inline ${real} ${name}_activate(${index} activation, ${real} a) {
  switch (activation) {${activations}
  default: return a;
  }
}

static inline int ${name}_evaluate(const void *numbers, const ${real} *inputs, ${real} *outputs) {
  ${real} nodes[${nodes}] = {0};
  const ${index} *layer, *sources = ${name}_sources;
  size_t i, unit, node, weight = 0;
  int status = ${NAME}_OK;
  for (node = 0; node < ${NAME}_INPUTS; node++) {
    const ${real} x = inputs[node], *scaling = ${name}_input_scaling + 3 * node;
    const size_t range = ${NAME}_RANGE_AT + 2 * node;
    if (!${name}_is_finite(x)) return ${NAME}_NOT_FINITE;
    if (x < ${name}_number(numbers, range) || x > ${name}_number(numbers, range + 1)) status = ${NAME}_OUT_OF_RANGE;
    nodes[node] = (x - scaling[0] - scaling[1]) / scaling[2];
  }
  for (layer = ${name}_layers; node < ${nodes}; layer += 3) {
    for (unit = 0; unit < layer[0]; unit++, weight++) {
      ${real} sum = ${name}_number(numbers, weight + layer[1]);
      for (i = 0; i < layer[1]; i++) sum += ${name}_number(numbers, weight++) * nodes[sources[i]];
      nodes[node++] = ${name}_activate(layer[2], sum);
    }
    sources += layer[1];
  }
  for (i = 0; i < ${NAME}_OUTPUTS; i++) outputs[i] = nodes[sources[i]];
${softmax}  for (i = 0; i < ${NAME}_OUTPUTS; i++) {
    outputs[i] = ${name}_output_scaling[2 * i] + ${name}_output_scaling[2 * i + 1] * outputs[i];
    if (!${name}_is_finite(outputs[i])) status = ${NAME}_OVERFLOW;
  }
  return status;
}

static inline int ${name}_run_tests(const void *numbers) {
  ${real} inputs[${NAME}_INPUTS], outputs[${NAME}_OUTPUTS];
  size_t i, test, at = ${NAME}_TESTS_AT;
  for (test = 0; test < ${tests}; test++) {
    for (i = 0; i < ${NAME}_INPUTS; i++) inputs[i] = ${name}_number(numbers, at++);
    if (${name}_evaluate(numbers, inputs, outputs) > ${NAME}_OUT_OF_RANGE) return ${NAME}_CHECK_FAILED;
    for (i = 0; i < ${NAME}_OUTPUTS; i++) {
      const ${real} error = fabs${f}(outputs[i] - ${name}_number(numbers, at++));
      if (!(error <= ${name}_number(numbers, ${NAME}_TOLERANCE_AT + i))) return ${NAME}_CHECK_FAILED;
    }
  }
  return ${NAME}_OK;
}
