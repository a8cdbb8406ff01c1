// Figures and times as people read them. No value is a dash, never a zero.

export const NONE = "–";

/** Halves go to the even number, as in the nodes' messages and captions. */
function whole(value) {
  return value % 1 === 0.5 ? 2 * Math.round(value / 2) : Math.round(value);
}

export function mm(size, extrapolated = false) {
  if (size == null) return NONE;
  return (extrapolated ? "~" : "") + (size < 10 ? size.toFixed(1) : whole(size));
}

export function range(pair) {
  return pair ? `${mm(pair[0])}–${mm(pair[1])}` : NONE;
}

export function percent(share) {
  return share == null ? NONE : `${whole(share * 100)}%`;
}

export function duration(seconds) {
  for (const [unit, length] of [["d", 86400], ["h", 3600], ["min", 60]]) {
    if (seconds >= 2 * length) return `${Math.floor(seconds / length)} ${unit}`;
  }
  return `${Math.max(Math.floor(seconds), 0)} s`;
}

export function count(number, noun) {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}

export const CLOCK = { hour: "2-digit", minute: "2-digit" };
export const DAY = { day: "numeric", month: "short" };
export const MOMENT = { ...DAY, year: "numeric", ...CLOCK };

export function when(timeS, parts = MOMENT, timeZone = undefined) {
  return new Date(timeS * 1000).toLocaleString("en-GB", { ...parts, timeZone });
}
