// Draws the charts of a report file.

import { figures, passingCurve } from "./curve.js";
import { put } from "./dom.js";
import { sizeKey } from "./size-key.js";

for (const element of document.querySelectorAll("[data-result]")) {
  const result = JSON.parse(element.dataset.result);
  put(element, figures(result), passingCurve(result, Number(element.dataset.height)));
}
for (const element of document.querySelectorAll("[data-size-key]")) put(element, sizeKey());
