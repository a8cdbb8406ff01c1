// What is drawn on a snapshot, and the camera's settings that it stands for. All in frame pixels.

const round = (value, digits) => Number(value.toFixed(digits));

/** A mark is held as the two ends of its width. Null if the settings are of another picture. */
export function fromView(view, [width, height]) {
  const [oldWidth, oldHeight] = view.frame_px ?? [width, height];
  if (Math.abs((width * oldHeight) / (height * oldWidth) - 1) > 0.01) return null;
  const zoom = width / oldWidth;
  const moved = (point) => point.map((value) => value * zoom);
  return {
    region: (view.region ?? []).map(moved),
    exclude: view.exclude.map((polygon) => polygon.map(moved)),
    marks: (view.scale?.marks ?? []).map(({ at: [x, y], px, mm }) => ({ ends: [[x - px / 2, y], [x + px / 2, y]].map(moved), mm })),
    mmPerPx: view.scale?.mm_per_px ? view.scale.mm_per_px / zoom : null,
  };
}

export const blank = () => ({ region: [], exclude: [], marks: [], mmPerPx: null });

export function widthPx({ ends: [a, b] }) {
  return Math.hypot(a[0] - b[0], a[1] - b[1]);
}

/** Throws an Error that says what is unfinished. */
export function toView(drawing, framePx) {
  const exclude = drawing.exclude.filter((polygon) => polygon.length);
  if (drawing.region.length && drawing.region.length < 3) throw new Error("the region needs three corners or more");
  if (exclude.some((polygon) => polygon.length < 3)) throw new Error("an area to leave out needs three corners or more");
  const marks = drawing.marks.map((mark, index) => {
    if (mark.ends.length < 2) throw new Error(`mark ${index + 1} needs its second edge`);
    if (!(mark.mm >= 1)) throw new Error(`mark ${index + 1} needs its true width`);
    const [a, b] = mark.ends;
    return { at: [round((a[0] + b[0]) / 2, 2), round((a[1] + b[1]) / 2, 2)], px: round(widthPx(mark), 2), mm: mark.mm };
  });
  const corners = (polygon) => polygon.map((point) => point.map((value) => round(value, 1)));
  return {
    frame_px: framePx,
    region: drawing.region.length ? corners(drawing.region) : null,
    exclude: exclude.map(corners),
    scale: marks.length ? { marks } : drawing.mmPerPx ? { mm_per_px: drawing.mmPerPx } : null,
  };
}
