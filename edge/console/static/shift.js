// One shift of the whole site, made to be printed.

import { h, icon, panel, put, table } from "./dom.js";
import { CLOCK, DAY, MOMENT, NONE, count, mm, percent, range, when } from "./format.js";
import { address, live, nowS, request } from "./live.js";

export function shift({ at_s: atS }) {
  const element = h("div", { class: "shift" }, h("p", { class: "empty" }, "Pooling the shift's pile faces…"));
  request(`api/shift?${new URLSearchParams(atS ? { at_s: atS } : {})}`).then(
    (report) => put(element, sheet(report)),
    (error) => put(element, h("p", { class: "empty" }, `Cannot make the report: ${error.message}.`)),
  );
  return { element };
}

function sheet(report) {
  const local = (timeS, parts = { ...DAY, ...CLOCK }) => when(timeS, parts, report.time_zone);
  const running = report.end_s > nowS();
  const lines = report.lines.sort((a, b) => a.camera.localeCompare(b.camera, "en", { numeric: true }));
  const alarms = lines.flatMap((line) => line.alarms.map((alarm) => ({ ...alarm, line }))).sort((a, b) => a.raised_s - b.raised_s);
  const faces = lines.reduce((sum, line) => sum + (line.pooled?.faces ?? 0), 0);
  const name = (line) => h("a", { href: address("#/point", line) }, line.camera);
  const go = (timeS) => `#/shift?at_s=${timeS}`;
  const pickDay = ({ target }) => target.value >= "1971" && location.assign(go(new Date(`${target.value}T12:00`) / 1000));
  return [
    h("div", { class: "heading" },
      h("h1", {}, "Shift report"),
      h("span", { class: "controls" },
        h("a", { class: "button", href: go(report.previous_s) }, "‹ Previous"),
        h("input", { type: "date", "aria-label": "Day", onchange: pickDay,
          value: new Date(report.start_s * 1000).toLocaleDateString("en-CA", { timeZone: report.time_zone }) }),
        !running && h("a", { class: "button", href: go(report.end_s) }, "Next ›"),
        h("a", { class: "button", href: `api/shift.csv?at_s=${report.start_s}`, download: true }, "CSV"),
        h("button", { class: "primary", onclick: () => print() }, "Print"))),
    h("p", { class: "lead" },
      h("b", {}, `${live.site} · ${local(report.start_s, MOMENT)} to ${local(report.end_s)} (${report.time_zone})`),
      running && ` · still running at ${local(nowS(), CLOCK)}`,
      ` · ${count(lines.length, "draw point")} · ${count(faces, "pile face")} · ${count(alarms.length, "alarm")}`),
    report.missing > 0 && h("p", { class: "banner" }, icon("offline"), `The history still lacks ${report.missing} summaries, which may belong to this shift.`),
    panel("Alarms", alarms.length
      ? table(["Draw point", "Alarm", "Raised", "Ended", "Why"], alarms.map((alarm) =>
        [name(alarm.line), h("strong", { class: "stands" }, icon("alarm"), alarm.title), local(alarm.raised_s),
          alarm.cleared_s ? local(alarm.cleared_s) : NONE, alarm.message]))
      : h("p", { class: "note" }, "None recorded.")),
    panel("Sizes",
      table(["Draw point", "Node", ">Faces", ">P50 mm", ">95%", ">P80 mm", ">95%", ">Largest mm", ">Fines", ">Frames", "Not measured"],
        lines.map((line) => [name(line), line.node, ...sizes(line.pooled), percent(line.fines_share), line.frames, unmeasured(line)])),
      h("p", { class: "note" },
        "Each new pile face counts once, however often it was seen. Sizes are points of the faces' mean passing curve. ",
        "~ is extrapolated below the resolution limit. * is corrected to sieve results; the others are of the visible surface.")),
  ];
}

function sizes(pooled) {
  const size = (name) => mm(pooled?.size_mm[name], pooled?.extrapolated.includes(name)) + (pooled?.calibrated ? "*" : "");
  const within = (name) => h("small", {}, range(pooled?.interval_mm[name]));
  return [pooled?.faces ?? 0, size("p50"), within("p50"), h("b", {}, size("p80")), within("p80"), size("top")];
}

function unmeasured(line) {
  if (!line.frames) return h("b", {}, "No data");
  return Object.entries(line.unmeasured).map(([cause, frames]) => `${frames} ${cause.toLowerCase()}`).join(", ");
}
