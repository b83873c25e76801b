// The races against the peers, in Node and in Chromium, each in a fresh process or page.
import { fileURLToPath } from "node:url";
import { say } from "../../scripts/shell.mjs";
import { inFreshNode, openChromium } from "../harness/hosts.mjs";
import { duration, label, table, times } from "../harness/report.mjs";
import { RACES } from "../races.mjs";

const MODULE = new URL("../races.mjs", import.meta.url);
/** The step of Chromium's clock. A first call is timed once, so a smaller difference means nothing. */
const CLOCK_STEP_MS = 0.1;

const fastest = (peers, key = "ms") => peers.filter((peer) => peer[key] >= 0).sort((a, b) => a[key] - b[key])[0];
const isIn = (group) => (peer) => ["all", peer.name, peer.float32 ? "float32" : "float64"].includes(group);

async function raceAll(host, run, findings, { races }) {
  const [verdicts, details] = [[], []];
  const firstCall = (ms) => (ms > 0 ? duration(ms) : "under 100 µs");
  const cell = (result) =>
    result.note ?? duration(result.ms) + (result.first >= 0 ? ` (${firstCall(result.first)})` : "");
  for (const name of races) {
    for (const [shape, targets] of Object.entries(RACES[name].targets)) {
      const job = `${RACES[name].title}, ${shape}`;
      say(`${host}: ${job}`);
      const { ours, peers, capMs } = await run(name, shape);
      const lead = (peer) => peer.ms / ours.ms;
      const judged = Object.entries(targets).map(([group, goal]) => {
        const rival = fastest(peers.filter(isIn(group)));
        const bound = capMs / ours.ms;
        if (!rival && bound >= goal) return `${times(goal)} ${group}: met, over ${times(bound)}`;
        if (!rival) return `${times(goal)} ${group}: undecided, as no such peer finished`;
        const verdict = findings.target(
          lead(rival) / goal,
          `${job}, ${host}: ${times(lead(rival))} ${label(rival)}, for ${times(goal)}`,
        );
        return `${times(goal)} ${group}: ${verdict}, ${times(lead(rival))}`;
      });
      const [best, quickest] = [fastest(peers), fastest(peers, "first")];
      if (best && lead(best) < 1) {
        findings.lose(
          1 / lead(best),
          `Slower: ${job}, ${host}: ${duration(ours.ms)} against ${duration(best.ms)} for ${label(best)}`,
        );
      }
      if (quickest && ours.first > quickest.first + 2 * CLOCK_STEP_MS) {
        const against = `${duration(ours.first)} against ${firstCall(quickest.first)} for ${label(quickest)}`;
        findings.lose(ours.first / (quickest.first || CLOCK_STEP_MS), `Slower first call: ${job}, ${host}: ${against}`);
      }
      const rival = best ? [`${label(best)}, ${duration(best.ms)}`, times(lead(best))] : ["none finished", ""];
      verdicts.push([job, duration(ours.ms), ...rival, judged.join("; ")]);
      details.push([job, cell(ours), peers.map((peer) => `${label(peer)}: ${cell(peer)}`).join("<br>")]);
    }
  }
  return [
    table(["Job", "mlp-retrain", "Fastest peer", "Lead", "Targets"], verdicts),
    table(["Job", "mlp-retrain: warm (first call)", "Peers: warm (first call)"], details),
  ].join("\n\n");
}

export const node = (findings, options) =>
  raceAll("Node", (...race) => inFreshNode(MODULE.href, "runRace", ...race), findings, options);

export async function chromium(findings, options) {
  const browser = await openChromium(fileURLToPath(MODULE));
  try {
    const tables = await raceAll("Chromium", (...race) => browser.call("runRace", ...race), findings, options);
    return `Chromium ${browser.version}.\n\n${tables}`;
  } finally {
    await browser.close();
  }
}
