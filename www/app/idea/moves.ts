// The visitor's Δx and Δt, as the text that the address holds: "point_Δx_Δt", separated by spaces.
import type { Point } from "mlp-retrain/plot";
import { type Points, truth, XS } from "./problem.js";

/** Points stay where they can be seen, and reached again. */
export const BOUNDS = { x: { min: -0.04, max: 1.04 }, y: { min: -0.1, max: 1.1 } };

const within = (value: number, { min, max }: typeof BOUNDS.x) => Math.max(min, Math.min(value, max));

function parse(moves: string): Map<number, number[]> {
  const triples = moves.split(" ").map((move) => move.split("_").map(Number));
  const sound = triples.filter((triple) => triple.length === 3 && triple.every(Number.isFinite));
  return new Map(sound.map(([index, ...shift]) => [index, shift]));
}

export function movedPoints(lambda: number, moves: string): Points {
  const shifts = parse(moves);
  return {
    inputs: XS.map((x, at) => [within(x + (shifts.get(at)?.[0] ?? 0), BOUNDS.x)]),
    targets: XS.map((x, at) => [within(truth(x, lambda) + (shifts.get(at)?.[1] ?? 0), BOUNDS.y)]),
  };
}

export function withMove(moves: string, lambda: number, index: number, to: Point): string {
  const shift = [within(to.x, BOUNDS.x) - XS[index], within(to.y, BOUNDS.y) - truth(XS[index], lambda)];
  const rounded = shift.map((value) => Number(value.toFixed(4)));
  return Array.from(parse(moves).set(index, rounded), (move) => move.flat().join("_")).join(" ");
}
