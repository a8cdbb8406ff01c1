// The passing curve and the main figures of a summary, or of several pooled.

import { h, svg } from "./dom.js";
import { mm, percent, range } from "./format.js";
import { axes, chart, legend, path, scale } from "./plot.js";

const SHARES = { p10: 0.1, p20: 0.2, p50: 0.5, p80: 0.8, p90: 0.9, top: 1 };

export function figures(result) {
  const size = (name) => mm(result.size_mm?.[name], result.extrapolated?.includes(name));
  const within = (name) => result.interval_mm && `95%: ${range(result.interval_mm[name])}`;
  const unit = result.size_mm && "mm";
  const figure = (name, value, unit, note) =>
    h("div", {}, h("dt", {}, name), h("dd", {}, h("b", {}, value), h("small", {}, unit)), h("dd", {}, note));
  return h("dl", { class: "figures" },
    figure("P80", size("p80"), unit, within("p80")),
    figure("P50", size("p50"), unit, within("p50")),
    figure("Largest", size("top"), unit, result.top_cut && "cut by the edge"),
    figure("Fines", percent(result.fines_share), null, result.resolution_mm && `under ${mm(result.resolution_mm)} mm`));
}

export function passingCurve(result, height = 270) {
  const points = knots(result);
  const limit = result.resolution_mm ?? 0;
  const fit = bestFit(result);
  const [low, high] = [Math.min(points[0][0], 20) / 1.2, Math.max(points.at(-1)[0], 500) * 1.2];
  const guessed = points[0][0] < limit;

  const draw = (area) => {
    const x = scale(low, high, area.left, area.right, Math.log);
    const y = scale(0, 1, area.bottom, area.top);
    const place = ([size, share]) => [x(size), y(share)];
    const measured = points.filter(([size]) => size >= limit);
    const below = [...points.filter(([size]) => size < limit), ...measured.slice(0, 1)];
    const sizes = Array.from({ length: 80 }, (_, i) => low * (high / low) ** (i / 79));
    const edge = x(Math.min(limit, high));
    return [
      guessed && svg("rect", { class: "zone", x: area.left, y: area.top, width: edge - area.left, height: area.bottom - area.top }),
      axes(area, logTicks(low, high).map((size) => [x(size), String(size)]),
        [0, 0.2, 0.4, 0.6, 0.8, 1].map((share) => [y(share), percent(share)])),
      svg("text", { x: (area.left + area.right) / 2, y: area.bottom + 34, "text-anchor": "middle" }, "Size, mm"),
      fit && path("fit", sizes.map((size) => place([size, fit.share(size)]))),
      guessed && path("line guessed", below.map(place)),
      path("line", measured.map(place)),
      ["p50", "p80"].map((name) => {
        const [cx, cy] = place([result.size_mm[name], SHARES[name]]);
        const [from, to] = result.interval_mm?.[name].map(x) ?? [cx, cx];
        return [
          svg("path", { class: "whisker", d: `M${from},${cy - 4}v8m0,-4H${to}m0,-4v8` }),
          svg("circle", { class: "dot", cx, cy, r: 3.5 }),
          svg("text", { class: "label", x: to + 6, y: cy + 12 }, name.toUpperCase()),
        ];
      }),
    ];
  };
  return h("figure", { class: "curve" },
    chart("Share passing against size", height, draw, { bottom: 40 }),
    legend(["line", "Measured"], guessed && ["line guessed", `Extrapolated, under ${mm(limit)} mm`],
      fit && ["fit", `${fit.name} fit`], result.interval_mm && ["whisker", "95% interval"]));
}

function knots(result) {
  const points = [
    ...Object.entries(SHARES).map(([name, share]) => [result.size_mm[name], share]),
    ...result.passing.filter((sieve) => sieve.sieve_mm < result.size_mm.top).map((sieve) => [sieve.sieve_mm, sieve.share]),
  ].sort((a, b) => a[0] - b[0]);
  // A knot at the resolution limit, where the dashes end.
  const above = points.findIndex(([size]) => size >= result.resolution_mm);
  if (above > 0) {
    const [[x0, y0], [x1, y1]] = points.slice(above - 1);
    points.splice(above, 0, [result.resolution_mm, scale(x0, x1, y0, y1, Math.log)(result.resolution_mm)]);
  }
  return points;
}

function bestFit({ swebrec: s, rosin_rammler: r }) {
  if (s && s.xmax_mm > s.x50_mm && !(r && r.rms < s.rms)) {
    const ratio = (size) => Math.max(Math.log(s.xmax_mm / size), 0) / Math.log(s.xmax_mm / s.x50_mm);
    return { name: "Swebrec", share: (size) => 1 / (1 + ratio(size) ** s.b) };
  }
  return r && { name: "Rosin-Rammler", share: (size) => 1 - 2 ** -((size / r.x50_mm) ** r.n) };
}

function logTicks(low, high) {
  const ticks = [];
  for (let power = Math.floor(Math.log10(low)); 10 ** power <= high; power++) {
    for (const step of high / low > 2000 ? [1] : [1, 2, 5]) ticks.push(Number(`${step}e${power}`));
  }
  return ticks.filter((size) => size >= low && size <= high);
}
