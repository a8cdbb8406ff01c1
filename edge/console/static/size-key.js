// The colours of the outlines. The range and the colours are those of edge/overlay.py.

import { h } from "./dom.js";
import { scale } from "./plot.js";

export function sizeKey() {
  const place = scale(20, 1000, 0, 100, Math.log);
  return h("div", { class: "size-key" }, "Outlines, mm",
    h("div", {}, [20, 50, 100, 200, 500, 1000].map((size) => h("span", { style: { left: `${place(size)}%` } }, size))));
}
