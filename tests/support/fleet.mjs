// A simulated fleet of pressure sensors, from + − × ÷ alone, so that every engine makes the same bits.

/** A Map from serial to dataset: `raw` and `temp` in, `kPa` out, with noise of about 0.015 kPa. */
export function simulatedFleet(count = 6) {
  let seed = 1;
  const random = () => {
    seed = (seed * 16807) % 2147483647;
    return seed / 2147483647 - 0.5;
  };
  const fleet = new Map();
  for (let unit = 1; unit <= count; unit++) {
    const [gain, offset, drift] = [100 + 6 * random(), 3 * random(), 0.05 + 0.02 * random()];
    const inputs = [0, 20, 40, 60].flatMap((temp) => Array.from({ length: 12 }, (_, step) => [step / 4, temp]));
    const targets = inputs.map(([raw, temp]) => [
      offset + (gain * raw) / (1 + 0.1 * raw) + drift * temp + 0.05 * random(),
    ]);
    fleet.set(`S${unit}`, { inputs, targets, inputNames: ["raw", "temp"], targetNames: ["kPa"] });
  }
  return fleet;
}

/** One unit's table. */
export function unitCsv({ inputs, targets }) {
  return `raw,temp,kPa\n${inputs.map((input, row) => `${input},${targets[row]}\n`).join("")}`;
}

/** The long table of a fleet. */
export function fleetCsv(fleet) {
  const lines = [...fleet].flatMap(([serial, { inputs, targets }]) =>
    inputs.map((input, row) => `${serial},${input},${targets[row]}\n`),
  );
  return `serial,raw,temp,kPa\n${lines.join("")}`;
}
