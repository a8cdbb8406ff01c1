// Elements are built from text nodes and attributes alone, so no name can ever become markup.

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (name === "style") Object.assign(element.style, value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return put(element, children);
}

/** Replaces an element's children. Lists are flattened; null, false and "" are left out. */
export function put(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

export function h(tag, attributes = {}, ...children) {
  return fill(document.createElement(tag), attributes, children);
}

export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// Each condition has a shape of its own, so that none depends on colour.
const ICONS = {
  alarm: "M8 1 16 15H0zM7 6v4.6h2V6zm0 5.7v1.8h2v-1.8z",
  offline: "M8 0l8 8-8 8-8-8zM4.5 7v2h7V7z",
  old: "M8 1a7 7 0 1 0 0 14A7 7 0 0 0 8 1zM7 4h1.7v3.7H12v1.7H7z",
  no_size: "M8 1a7 7 0 1 0 0 14A7 7 0 0 0 8 1zm0 1.7a5.3 5.3 0 1 1 0 10.6A5.3 5.3 0 0 1 8 2.7zM5 7.2v1.6h6V7.2z",
  measuring: "M8 4a4 4 0 1 0 0 8 4 4 0 0 0 0-8z",
};

export function icon(name) {
  return svg("svg", { class: `icon ${name}`, viewBox: "0 0 16 16", "aria-hidden": "true" },
    svg("path", { d: ICONS[name], "fill-rule": "evenodd" }));
}

export function panel(title, ...children) {
  return h("section", { class: "panel" }, h("h2", {}, title), children);
}

/** Headings that begin with ">" are of figures, which stand to the right. */
export function table(headings, rows) {
  const align = (index) => ({ class: headings[index].startsWith(">") && "figure" });
  return h("table", {},
    h("thead", {}, h("tr", {}, headings.map((text, i) => h("th", align(i), text.replace(">", ""))))),
    h("tbody", {}, rows.map((cells) => h("tr", {}, cells.map((cell, i) => h("td", align(i), cell))))));
}
