// Sizes and fines over time.

import { h, put, svg } from "./dom.js";
import { CLOCK, DAY, count, duration, mm, percent, range, when } from "./format.js";
import { axes, chart, legend, path, roundTicks, scale } from "./plot.js";

const [MINUTE, HOUR, DAY_S] = [60, 3600, 86400];
const TICK_STEPS_S = [MINUTE, 2 * MINUTE, 5 * MINUTE, 10 * MINUTE, 30 * MINUTE, HOUR, 2 * HOUR, 3 * HOUR, 6 * HOUR, DAY_S, 2 * DAY_S, 7 * DAY_S];

/** `trend` is the answer of /api/trend; `alarms` are marked where they were raised. */
export function trendCharts(trend, alarms) {
  const { steps } = trend;
  if (!steps.length) return h("p", { class: "empty" }, "No new pile face in this time.");
  const raised = alarms.filter((alarm) => alarm.raised_s >= trend.start_s && alarm.raised_s <= trend.end_s);
  const readout = h("p", { class: "readout" }, describe(steps.at(-1), trend));
  const most = (key) => Math.max(...steps.map((step) => step[key] ?? 0));

  const frame = (label, height, ticks, write, marks) => chart(label, height, (area) => {
    const x = scale(trend.start_s, trend.end_s, area.left, area.right);
    const y = scale(0, ticks.at(-1), area.bottom, area.top, (value) => Math.min(value, ticks.at(-1)));
    const at = (step) => Math.min(Math.max(x(step.time_s), area.left), area.right);
    const cursor = svg("line", { class: "cursor", y1: area.top, y2: area.bottom, visibility: "hidden" });
    const point = (event) => {
      const away = (step) => Math.abs(at(step) - event.offsetX);
      const nearest = steps.reduce((best, step) => (away(step) < away(best) ? step : best));
      for (const name of ["x1", "x2"]) cursor.setAttribute(name, at(nearest));
      cursor.removeAttribute("visibility");
      put(readout, describe(nearest, trend));
    };
    return [
      axes(area, timeTicks(trend, (area.right - area.left) / 80).map(([timeS, text]) => [x(timeS), text]),
        ticks.map((value) => [y(value), write(value)])),
      svg("text", { class: "label", x: area.left, y: area.top - 10 }, label),
      marks(at, y, area),
      raised.map((alarm) => svg("path", { class: "raised", d: `M${x(alarm.raised_s)},${area.bottom}V${area.top}m0,-8l5,9h-10z` })),
      cursor,
      svg("rect", { class: "sensor", x: 0, y: 0, width: "100%", height: "100%", onpointermove: point, onpointerdown: point,
        onpointerleave: () => cursor.setAttribute("visibility", "hidden") }),
    ];
  }, { top: 28, right: 22 });

  const series = (key, kind, at, y) => runs(trend, key).map((run) => {
    const edge = (name) => run.map((step) => [at(step), y(step[name])]);
    const [low, high] = ["low", "high"].map((end) => key.replace("_mm", `_${end}_mm`));
    return [
      low !== key && path("band", [...edge(high), ...edge(low).reverse()]),
      path(`line ${kind}`, edge(key)),
      (steps.length <= 80 || run.length === 1) && edge(key).map(([cx, cy]) => svg("circle", { class: `dot ${kind}`, cx, cy, r: 2.2 })),
    ];
  });
  const unsized = steps.filter((step) => step.unsized_share > 0);

  return [
    readout,
    // One wide interval must not flatten the line.
    frame("Size, mm", 220, roundTicks(Math.min(most("p80_high_mm"), 1.4 * most("p80_mm")) || 500), String,
      (at, y) => [series("p50_mm", "second", at, y), series("p80_mm", "", at, y)]),
    frame("Fines", 150, roundTicks(Math.max(most("fines_share"), 0.2)), percent, (at, y, area) => [
      series("fines_share", "", at, y),
      unsized.map((step) => svg("rect", { class: "strip", x: at(step) - 1.5, y: area.bottom - 7, width: 3, height: 7, opacity: step.unsized_share })),
    ]),
    legend(["line", "P80, and fines"], ["line second", "P50"], ["band", trend.step_s ? "Mean 95% interval of a face" : "95% interval"],
      unsized.length > 0 && ["strip", "Frames without size"], raised.length > 0 && ["raised", "Alarm raised"]),
  ];
}

/** The last faces' P80. Its height spans a factor of two at least, so that noise stays flat. */
export function sparkline(sizes) {
  if (sizes.length < 2) return null;
  const [least, most] = [Math.min(...sizes), Math.max(...sizes)];
  const room = Math.sqrt(Math.max((2 * least) / most, 1));
  const y = scale(least / room, most * room, 22, 2, Math.log);
  const points = sizes.map((size, i) => [(i * 100) / (sizes.length - 1), y(size)]);
  return svg("svg", { class: "spark", viewBox: "0 0 100 24", preserveAspectRatio: "none", "aria-hidden": "true" }, path("line", points));
}

/** A line is not drawn across a stretch without data. */
function runs(trend, key) {
  const steps = trend.steps.filter((step) => step[key] != null);
  const gaps = steps.slice(1).map((step, i) => step.time_s - steps[i].time_s);
  const longestS = 4 * [...gaps].sort((a, b) => a - b)[gaps.length >> 1];
  const found = [];
  steps.forEach((step, i) => (i && gaps[i - 1] <= longestS ? found.at(-1).push(step) : found.push([step])));
  return found;
}

function describe(step, trend) {
  const size = (name) => `${name.toUpperCase()} ${mm(step[`${name}_mm`])} mm (${range([step[`${name}_low_mm`], step[`${name}_high_mm`]])})`;
  return [
    when(step.time_s - trend.step_s / 2),
    trend.step_s > 0 && `mean of ${count(step.faces, "face")} in ${duration(trend.step_s)}`,
    ...(step.faces ? [size("p80"), size("p50"), `largest ${mm(step.top_mm)} mm`] : ["no size"]),
    `fines ${percent(step.fines_share)}`,
  ].filter(Boolean).join(" · ");
}

function timeTicks({ start_s: startS, end_s: endS }, atMost) {
  const stepS = TICK_STEPS_S.find((length) => (endS - startS) / length <= atMost);
  const ticks = [];
  if (stepS) {
    const offsetS = new Date(endS * 1000).getTimezoneOffset() * 60;
    for (let local = Math.ceil((startS - offsetS) / stepS) * stepS; local + offsetS <= endS; local += stepS) {
      ticks.push([local + offsetS, when(local, local % DAY_S ? CLOCK : DAY, "UTC")]);
    }
    return ticks;
  }
  const months = Math.ceil((endS - startS) / (31 * DAY_S) / atMost);
  const day = new Date(startS * 1000);
  for (let month = day.getMonth() + 1; ; month += months) {
    const timeS = new Date(day.getFullYear(), month) / 1000;
    if (timeS > endS) return ticks;
    ticks.push([timeS, when(timeS, { month: "short", year: "numeric" })]);
  }
}
