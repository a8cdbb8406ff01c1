// What the charts have in common: a frame that follows its box, scales, and axes.

import { h, put, svg } from "./dom.js";

/** `draw(area)` gives the chart's marks, and is called again when the box changes its width. */
export function chart(label, height, draw, margin = {}) {
  const box = h("div", { class: "chart", style: { height: `${height}px` } });
  const { left = 44, right = 14, top = 10, bottom = 26 } = margin;
  new ResizeObserver(() => {
    const width = box.clientWidth;
    if (!width) return;
    const area = { left, right: width - right, top, bottom: height - bottom };
    put(box, svg("svg", { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": label }, draw(area)));
  }).observe(box);
  return box;
}

export function scale(low, high, from, to, warp = (value) => value) {
  return (value) => from + ((to - from) * (warp(value) - warp(low))) / (warp(high) - warp(low));
}

/** Round values from 0 up to the first that is not below `most`. */
export function roundTicks(most) {
  const power = 10 ** Math.floor(Math.log10(most / 5));
  const step = power * [1, 2, 2.5, 5, 10].find((factor) => 5.001 * power * factor >= most);
  return Array.from({ length: Math.ceil(most / step) + 1 }, (_, i) => Number((i * step).toPrecision(6)));
}

/** Ticks are [position, text]. */
export function axes(area, across, up) {
  return [
    up.map(([y, text]) => [
      svg("line", { class: "grid", x1: area.left, x2: area.right, y1: y, y2: y }),
      svg("text", { x: area.left - 7, y: y + 4, "text-anchor": "end" }, text),
    ]),
    across.map(([x, text]) => [
      svg("line", { class: "grid", x1: x, x2: x, y1: area.top, y2: area.bottom }),
      svg("text", { x, y: area.bottom + 17, "text-anchor": "middle" }, text),
    ]),
    svg("line", { class: "axis", x1: area.left, x2: area.right, y1: area.bottom, y2: area.bottom }),
  ];
}

export function path(kind, points) {
  const steps = points.map(([x, y]) => `${x.toFixed(1)},${y.toFixed(1)}`);
  return steps.length > 0 && svg("path", { class: kind, d: `M${steps.join("L")}` });
}

/** Entries are [the class of a mark, its meaning]. */
export function legend(...entries) {
  const sample = (kind) => (/band|strip/.test(kind) ? svg("rect", { class: kind, y: 1, width: 22, height: 8 }) : path(kind, [[0, 5], [22, 5]]));
  return h("ul", { class: "legend" }, entries.filter(Boolean).map(([kind, text]) =>
    h("li", {}, svg("svg", { viewBox: "0 0 22 10" }, sample(kind)), text)));
}
