// The boxes behind the draw points, and how whole their history is.

import { h, put, table } from "./dom.js";
import { NONE, count, duration } from "./format.js";
import { live, request } from "./live.js";
import { chip } from "./overview.js";

const REFRESH_MS = 2000;

export function nodes() {
  const body = h("section", { class: "panel" });
  let answer = null;
  let askedMs = -Infinity;

  async function update() {
    if (performance.now() < askedMs + REFRESH_MS) return;
    askedMs = performance.now();
    answer = await request("api/nodes").catch(() => answer);
    if (!answer) return;
    put(body,
      table(["Node", "Status", "Problems", ">Draw points", ">Unsent", ">Awaited", ">Lost", ">Disk free", ">Up", "Version"], answer.nodes.map(row)),
      h("p", { class: "note" },
        "Unsent messages wait on the node. Awaited summaries are missing from the history and are being asked for; lost ones the node no longer has. ",
        answer.unreadable > 0 && `${count(answer.unreadable, "message")} could not be read.`));
  }
  return { element: h("div", {}, h("div", { class: "heading" }, h("h1", {}, "Nodes")), body), update };
}

function row({ node, status, health, missing, lost }) {
  const label = live.problem ? "Not live" : status.replace(/^./, (first) => first.toUpperCase());
  return [
    h("b", {}, node),
    chip({ condition: label === "Online" ? "measuring" : "offline", label }),
    health?.problems.slice(0, 20).map((text) => h("div", {}, text)),
    [...live.cards.values()].filter((card) => card.node === node).length,
    health?.outbox.depth ?? NONE,
    missing,
    lost,
    health ? `${(health.disk.free_mb / 1000).toFixed(1)} GB` : NONE,
    health && label === "Online" ? duration(health.uptime_s) : NONE,
    health ? `${health.version}, config ${health.config_version}` : NONE,
  ];
}
