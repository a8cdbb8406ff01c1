// Every draw point, with those that need attention on top.

import { h, icon, put } from "./dom.js";
import { mm, percent } from "./format.js";
import { address, age, cardOf, isCurrent, live, pictureOf } from "./live.js";
import { sparkline } from "./trend.js";

const GROUPS = { alarm: "In alarm", offline: "No current data", no_size: "Without size", measuring: "Measuring" };
const ROOMY_UP_TO = 16;
const NOTICES_SHOWN = 3;

// Kept while another view is open.
const wanted = { text: "", group: null };

const groupOf = (card) => (card.alarms.length ? "alarm" : isCurrent(card) ? card.condition : "offline");
const sectionOf = (card) => ({ offline: "no_size" })[groupOf(card)] ?? groupOf(card);

export function overview() {
  const tiles = new Map();
  const counters = Object.entries(GROUPS).map(([group, name]) => {
    const toggle = () => {
      wanted.group = wanted.group === group ? null : group;
      arrange();
    };
    const figure = h("b");
    return { group, figure, button: h("button", { class: `counter ${group}`, onclick: toggle }, icon(group), figure, name) };
  });
  const search = h("input", { type: "search", placeholder: "Search draw point, node or alarm", "aria-label": "Search", value: wanted.text,
    oninput: () => {
      wanted.text = search.value;
      arrange();
    } });
  const sections = [["alarm", "Needs attention"], ["no_size", "Not measuring"], ["measuring", "Measuring"]].map(([name, title]) => {
    const grid = h("div", { class: "tiles" });
    return { name, grid, element: h("section", { id: name }, h("h2", {}, title), grid) };
  });
  const notices = h("ul", { class: "notices" });
  const empty = h("p", { class: "empty" });
  const element = h("div", { class: "overview" },
    h("div", { class: "bar" }, counters.map((counter) => counter.button), search),
    sections[0].element, notices, sections.slice(1).map((section) => section.element), empty);

  function arrange() {
    const words = wanted.text.toLowerCase().split(/\s+/);
    const all = live.order.map((id) => tiles.get(id));
    const shown = all.filter(({ card, text }) => words.every((word) => text.includes(word)) && [null, groupOf(card)].includes(wanted.group));
    for (const { group, figure, button } of counters) {
      const number = all.filter(({ card }) => groupOf(card) === group).length;
      put(figure, number);
      button.classList.toggle("some", number > 0);
      button.ariaPressed = wanted.group === group;
    }
    for (const { name, grid, element } of sections) {
      const own = shown.filter(({ card }) => sectionOf(card) === name).map((tile) => tile.element);
      if (own.length !== grid.children.length || own.some((tile, i) => tile !== grid.children[i])) put(grid, own);
      element.hidden = !own.length;
    }
    element.classList.toggle("dense", all.length > ROOMY_UP_TO);
    const hiddenAlarms = all.filter((tile) => tile.card.alarms.length && !shown.includes(tile)).length;
    put(empty, all.length
      ? [!shown.length && "No draw point matches. ", hiddenAlarms > 0 && `The filter hides ${hiddenAlarms} in alarm.`]
      : live.loaded && `No draw point has been heard from yet. Nodes of site ${live.site} appear here as they publish.`);
  }

  let seen = {};
  function update(changed) {
    for (const id of changed) tiles.set(id, tile(cardOf(id), tiles.get(id)));
    if (changed.size || seen.order !== live.order) arrange();
    const said = live.problem ? [] : live.notices;
    if (seen.notices !== said.join()) {
      const more = said.length - NOTICES_SHOWN;
      put(notices, said.slice(0, NOTICES_SHOWN).map((text) => h("li", {}, icon("offline"), text)),
        more > 0 && h("li", {}, h("a", { href: "#/nodes" }, `and ${more} more`)));
    }
    seen = { order: live.order, notices: said.join() };
  }
  return { element, update };
}

/** The link and its picture are reused, so that neither the focus nor the picture is lost. */
function tile(card, before) {
  const element = before?.element ?? h("a", { href: address("#/point", card) });
  const picture = before?.picture ?? h("img", { alt: "", loading: "lazy", decoding: "async" });
  if (card.picture != null && card.picture !== before?.card.picture) picture.src = pictureOf(card);
  const figure = (name, value, unit) => h("span", {}, h("small", {}, name), h("b", {}, value), h("small", {}, unit));
  element.className = `tile ${card.condition}${card.alarms.length ? " alarm" : ""}`;
  element.title = [`${card.camera} on ${card.node}`, card.why].filter(Boolean).join(": ");
  put(element,
    h("div", { class: "picture" }, card.picture != null && picture),
    h("div", { class: "body" },
      h("div", { class: "name" }, h("h3", {}, card.camera), h("small", {}, card.node)),
      card.alarms.map(alarmLine),
      h("div", { class: "values" },
        figure("P80", mm(card.p80_mm, card.p80_extrapolated), card.p80_mm != null && "mm"),
        figure("Fines", percent(card.fines_share)), sparkline(card.recent_p80_mm)),
      h("div", { class: "state" }, chip(card), h("span", { class: "why" }, card.why), card.time_s != null && age(card.time_s))));
  const text = [card.camera, card.node, card.label, ...card.alarms.map((alarm) => alarm.title)].join(" ").toLowerCase();
  return { element, picture, card, text };
}

export function chip(card) {
  return h("span", { class: `chip ${card.condition}` }, icon(card.condition), card.label);
}

export function alarmLine(alarm) {
  return h("p", { class: "raised-alarm" },
    h("strong", {}, icon("alarm"), alarm.title, h("span", {}, "for ", age(alarm.since_s))), h("span", {}, alarm.message));
}
