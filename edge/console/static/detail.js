// One draw point.

import { figures, passingCurve } from "./curve.js";
import { h, icon, panel, put } from "./dom.js";
import { count, duration, mm, percent, when } from "./format.js";
import { address, age, cardOf, idOf, isCurrent, live, pictureOf, request } from "./live.js";
import { alarmLine, chip } from "./overview.js";
import { sizeKey } from "./size-key.js";
import { trendCharts } from "./trend.js";

const SPANS_S = { Hour: 3600, Day: 86400, Week: 7 * 86400, Month: 30 * 86400, Year: 365 * 86400 };

// Kept from one draw point to the next.
let chosenSpanS = SPANS_S.Day;

export function detail(point) {
  const id = idOf(point);
  const [head, banners, result, colours, trends, spans, alarmList, caption] = Array.from({ length: 8 }, () => h("div"));
  const picture = h("img", { class: "frame", alt: "The last picture, with each rock outlined" });
  const present = h("div", { class: "columns present" },
    panel("Last picture", picture, caption), panel("Sizes", result));
  const element = h("div", { class: "detail" }, head, banners, present,
    h("section", { class: "panel trends" }, h("div", { class: "heading" }, h("h2", {}, "Trend"), spans), trends),
    h("div", { class: "columns" }, panel("Alarm history", alarmList), panel("Colour classes", colours)));
  let alarms = [];
  let turn = 0;

  async function load() {
    const own = ++turn;
    try {
      const [answer, trend] = await Promise.all([request(address("api/point", point)), request(address("api/trend", point, { span_s: chosenSpanS }))]);
      if (own !== turn) return;
      alarms = answer.alarms;
      showSummary(answer.summary);
      put(alarmList, alarmHistory(alarms, cardOf(id)));
      put(trends, trendCharts(trend, alarms));
      put(spans, spanButtons());
    } catch (error) {
      if (own === turn && !live.problem) put(result, h("p", { class: "empty" }, `Cannot load this draw point: ${error.message}.`));
    }
  }

  function showSummary(summary) {
    const card = cardOf(id);
    put(result, summary && figures(summary), summary?.size_mm
      ? [passingCurve(summary), h("p", { class: "note" }, facts(summary))]
      : h("p", { class: "empty" }, `No size. ${summary?.reason ?? card?.why ?? ""}`));
    put(colours, colourClasses(summary?.colour_classes));
    put(caption, card?.picture == null ? h("p", { class: "empty" }, "There is no picture.") : summary?.size_mm && sizeKey());
  }

  function spanButtons() {
    const choose = (lengthS) => () => {
      chosenSpanS = lengthS;
      load();
    };
    return [
      h("span", { class: "choice" }, Object.entries(SPANS_S).map(([name, lengthS]) =>
        h("button", { "aria-pressed": String(lengthS === chosenSpanS), onclick: choose(lengthS) }, name))),
      h("a", { class: "button", href: address("api/frames.csv", point, { span_s: chosenSpanS }), download: true }, "CSV"),
    ];
  }

  let missing = false;
  let again;
  function update(changed) {
    const card = cardOf(id);
    if (!card && live.loaded && !missing) {
      put(head, h("h1", {}, point.camera));
      put(banners, h("p", { class: "banner" }, icon("offline"), "There is no such draw point now."));
    }
    missing = !card && live.loaded;
    present.hidden = !card;
    if (!changed.has(id)) return;
    put(head, h("div", { class: "heading" },
      h("h1", {}, card.camera), chip(card),
      h("span", { class: "note" }, `on ${card.node}`, card.time_s != null && [` · ${when(card.time_s)} · `, age(card.time_s), " ago"]),
      h("a", { class: "button", href: address("#/setup", card) }, "Set up")));
    put(banners, card.alarms.map(alarmLine),
      !isCurrent(card) && card.why && h("p", { class: "banner" }, icon(card.condition), `${card.why}. These are the last known values.`));
    present.classList.toggle("stale", !isCurrent(card));
    picture.hidden = card.picture == null;
    if (card.picture != null && picture.getAttribute("src") !== pictureOf(card)) picture.src = pictureOf(card);
    load();
    // The history is written a moment after the card changes, and an alarm's picture later still.
    clearTimeout(again);
    again = setTimeout(() => element.isConnected && load(), 2000);
  }
  return { element, update };
}

function facts(summary) {
  return [
    summary.fragments != null && count(summary.fragments, "fragment"),
    summary.calibrated ? "corrected to sieve results" : "visible surface, not corrected to sieve results",
    summary.repeat && "the same pile face as before",
    summary.texture_class && `texture looks ${summary.texture_class}`,
  ].filter(Boolean).join(" · ");
}

function colourClasses(classes) {
  if (!classes?.length) return h("p", { class: "empty" }, "None in the last summary.");
  return h("ul", { class: "colours" }, classes.map((group) => {
    const background = `rgb(${group.rgb.join()})`;
    return h("li", {},
      h("i", { style: { background } }), `Class ${group.id}`,
      h("span", { class: "share" }, h("i", { style: { background, width: percent(group.share) } })),
      h("b", {}, percent(group.share)), h("small", {}, group.p50_mm && `P50 ${mm(group.p50_mm)} mm`));
  }));
}

function alarmHistory(alarms, card) {
  if (!alarms.length) return h("p", { class: "empty" }, "No alarm has been raised.");
  return h("ul", { class: "history" }, alarms.map((alarm) => {
    const stands = card?.alarms.some((raised) => raised.title === alarm.title && Math.abs(raised.since_s - alarm.raised_s) < 0.01);
    const end = alarm.cleared_s ? `ended after ${duration(alarm.cleared_s - alarm.raised_s)}` : "its end was not recorded";
    const evidence = `api/evidence/${alarm.evidence}`;
    return h("li", {},
      alarm.evidence
        ? h("a", { href: evidence, target: "_blank" }, h("img", { src: evidence, loading: "lazy", alt: "The picture that raised it" }))
        : h("span", { class: "picture" }),
      h("div", {},
        h("strong", { class: stands && "stands" }, stands && icon("alarm"), alarm.title),
        h("small", {}, `${when(alarm.raised_s)} · ${stands ? "still raised" : end}`), h("p", {}, alarm.message)));
  }));
}
