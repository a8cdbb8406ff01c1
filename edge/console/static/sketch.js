// A snapshot that points can be put on and dragged across.

import { put, svg } from "./dom.js";

/** `onPoint([x, y])` is for a click on the picture; `onGrab` and `onMove` frame a drag. */
export function sketch({ jpeg_base64: jpeg, frame_px: [width, height] }, { onPoint, onGrab, onMove }) {
  const shapes = svg("g");
  const where = (event) => {
    const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform(element.getScreenCTM().inverse());
    return [Math.min(Math.max(x, 0), width), Math.min(Math.max(y, 0), height)];
  };
  let held = null;
  const element = svg("svg", {
    class: "sketch",
    viewBox: `0 0 ${width} ${height}`,
    onpointermove: (event) => {
      if (!held) return;
      held.splice(0, 2, ...where(event));
      onMove();
    },
    onlostpointercapture: () => (held = null),
  }, svg("image", { href: `data:image/jpeg;base64,${jpeg}`, width, height, preserveAspectRatio: "none", onclick: (event) => onPoint(where(event)) }), shapes);

  const outline = (points) => (points.length ? `M${points.join("L")}Z` : "");
  // A stroke of no length keeps its size on the screen at any zoom.
  const handle = (point) => ["rim", "core"].map((kind) => svg("path", {
    class: `handle ${kind}`,
    d: `M${point}h0`,
    onpointerdown: (event) => {
      onGrab();
      held = point;
      element.setPointerCapture(event.pointerId);
    },
  }));

  /** Only the points in `movable` get handles, so that the others do not swallow a click. */
  function draw(drawing, movable) {
    put(shapes,
      drawing.region.length > 2 && svg("path", { class: "outside", d: `M0,0H${width}V${height}H0Z${outline(drawing.region)}` }),
      svg("path", { class: "region", d: outline(drawing.region) }),
      drawing.exclude.map((polygon) => svg("path", { class: "excluded", d: outline(polygon) })),
      drawing.marks.map(({ ends }, index) => [
        svg("path", { class: "mark", d: outline(ends) }),
        svg("text", { x: (ends[0][0] + ends.at(-1)[0]) / 2, y: ends[0][1] - width / 90, "font-size": width / 55 }, index + 1),
      ]),
      movable.map(handle));
  }
  return { element, draw };
}
