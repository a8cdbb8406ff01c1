// Draw a camera's region and scale marks on a snapshot, and push them to its node.

import { h, icon, panel, put } from "./dom.js";
import { blank, fromView, toView, widthPx } from "./drawing.js";
import { address, request } from "./live.js";
import { sketch } from "./sketch.js";

const TOOLS = {
  region: ["Region", "Click the corners of the area to measure, in order. Without a region, the whole picture is measured."],
  exclude: ["Leave out", "Click the corners of an area to leave out, such as a wall or a time stamp."],
  marks: ["Scale marks", "Click the left edge, then the right edge, of an object of known width. Marks near the top and the foot of the pile give its slope."],
};
const OUTCOMES = {
  applied: ({ version }) => `Applied. The node now runs config version ${version}.`,
  rejected: () => "Rejected by the node; nothing has changed.",
  rolled_back: () => "It failed its trial, and the node has gone back to its earlier config.",
  waiting: () => "The node has not answered. The change waits on the broker, and the node will try it when it is back.",
};

export function setup({ node, camera }) {
  const point = { node, camera };
  const body = h("div", {}, h("p", { class: "empty" }, "Asking the node for a snapshot…"));
  request("api/setup/open", { method: "POST", body: point }).then(
    (opened) => put(body, editor(point, opened)),
    (error) => put(body, h("p", { class: "banner" }, icon("offline"), `Cannot set this camera up: ${error.message}.`)),
  );
  return { element: h("div", { class: "setup" },
    h("div", { class: "heading" }, h("h1", {}, `Set up ${camera}`), h("span", { class: "note" }, `on ${node}`),
      h("a", { class: "button", href: address("#/point", point) }, "Back to the draw point")), body) };
}

function editor(point, { base, view, snapshot, signed }) {
  const existing = fromView(view, snapshot.frame_px);
  let drawing = existing ?? blank();
  let tool = "region";
  let zoom = 1;
  const earlier = [];
  const [tools, zooms, steps, scales] = Array.from({ length: 4 }, () => h("div"));
  const outcome = h("p", { id: "outcome", role: "status" });
  const pushButton = h("button", { class: "primary", onclick: push }, signed ? "Sign and push" : "Push unsigned");
  const canvas = sketch(snapshot, { onPoint: (at) => edit(() => addPoint(at)), onGrab: remember, onMove: draw });

  function remember() {
    earlier.push(structuredClone(drawing));
    put(outcome).className = "";
  }

  function edit(action) {
    remember();
    action();
    draw();
  }

  function addPoint(at) {
    const mark = drawing.marks.at(-1);
    if (tool === "region") drawing.region.push(at);
    else if (tool === "exclude" && drawing.exclude.length) drawing.exclude.at(-1).push(at);
    else if (tool === "exclude") drawing.exclude.push([at]);
    else if (mark?.ends.length === 1) mark.ends.push(at);
    else drawing.marks.push({ ends: [at], mm: mark?.mm ?? null });
  }

  function draw() {
    const choice = (name, pressed, choose) => h("button", { "aria-pressed": String(pressed), onclick: () => { choose(); draw(); } }, name);
    const movable = { region: drawing.region, exclude: drawing.exclude.flat(), marks: drawing.marks.flatMap((mark) => mark.ends) };
    canvas.draw(drawing, movable[tool]);
    canvas.element.style.width = `${zoom * 100}%`;
    put(zooms, h("span", { class: "choice" }, [1, 2, 4].map((factor) => choice(`${factor}×`, zoom === factor, () => (zoom = factor)))));
    put(tools, h("span", { class: "choice" }, Object.entries(TOOLS).map(([name, [title]]) => choice(title, tool === name, () => (tool = name)))));
    put(steps, h("p", {}, TOOLS[tool][1], " Drag a point to move it."), h("div", { class: "controls" },
      h("button", { disabled: !earlier.length, onclick: () => { drawing = earlier.pop(); draw(); } }, "Undo"),
      h("button", { onclick: () => edit(() => (drawing[tool] = [])) }, "Clear"),
      tool === "exclude" && h("button", { onclick: () => edit(() => drawing.exclude.push([])) }, "Next area")));
    put(scales, drawing.marks.length ? drawing.marks.map(markRow) : h("label", { class: "mark-row" },
      number("Millimetres per pixel", drawing.mmPerPx, (value) => (drawing.mmPerPx = value)),
      h("span", {}, "mm per pixel, or click scale marks. Without either, there are no millimetres.")));
  }

  function markRow(mark, index) {
    const figure = h("small");
    const showFigure = () => put(figure, mark.ends.length < 2 ? "click its other edge"
      : [`${widthPx(mark).toFixed(1)} px`, mark.mm && ` · ${(mark.mm / widthPx(mark)).toPrecision(3)} mm/px`]);
    showFigure();
    return h("div", { class: "mark-row" }, h("b", {}, index + 1),
      number(`True width of mark ${index + 1}`, mark.mm, (value) => { mark.mm = value; showFigure(); }), "mm", figure,
      h("button", { "aria-label": `Remove mark ${index + 1}`, onclick: () => edit(() => drawing.marks.splice(index, 1)) }, "×"));
  }

  async function push() {
    const say = (kind, ...text) => (put(outcome, kind === "banner" && icon("offline"), h("span", {}, text)).className = kind);
    pushButton.disabled = true;
    try {
      if (scales.querySelector(":invalid")) throw new Error("a scale is not a number above zero, such as 2.5");
      const change = { ...point, base, view: toView(drawing, snapshot.frame_px) };
      say("note", "The node is checking the change and trying it on a frame…");
      const answer = await request("api/setup/push", { method: "POST", body: change });
      base = answer.base ?? base;
      say(answer.status === "applied" ? "done" : "banner", OUTCOMES[answer.status](answer), answer.reason && ` It says: ${answer.reason}`);
    } catch (error) {
      say("banner", `Not confirmed: ${error.message}.`);
    }
    pushButton.disabled = false;
  }

  draw();
  return [
    !existing && h("p", { class: "banner" }, icon("offline"), "The picture has changed its shape since this camera was set up. Draw everything anew."),
    h("div", { class: "columns editor" },
      h("section", { class: "panel" },
        h("div", { class: "heading" }, h("h2", {}, `Snapshot, ${snapshot.frame_px.join(" × ")} px`), zooms),
        h("div", { class: "scroller", style: { aspectRatio: snapshot.frame_px.join(" / ") } }, canvas.element)),
      h("div", {}, panel("1. Draw", tools, steps), panel("2. Scale", scales), panel("3. Send to the node", pushButton, outcome))),
  ];
}

/** Plain text, since a number field silently reads 2,5 as 25 in some browsers. */
function number(label, value, onChange) {
  return h("input", { inputmode: "decimal", pattern: "\\s*(?=.*[1-9])\\d*(\\.\\d+|,\\d{1,2})?\\s*", "aria-label": label, value,
    oninput: ({ target }) => onChange(Number(target.value.replace(",", ".")) || null) });
}
