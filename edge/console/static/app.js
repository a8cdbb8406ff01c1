// The frame around the views: routing, the header, and the warning that the page is not live.

import { detail } from "./detail.js";
import { h, icon, put } from "./dom.js";
import { CLOCK, when } from "./format.js";
import { follow, live, nowS, request } from "./live.js";
import { login } from "./login.js";
import { nodes } from "./nodes.js";
import { overview } from "./overview.js";
import { setup } from "./setup.js";
import { shift } from "./shift.js";

// A view takes the address's parameters and gives {element, update(changed ids)?}.
const VIEWS = new Map(Object.entries({ "": overview, point: detail, setup, shift, nodes }));
const SECONDS = { ...CLOCK, second: "2-digit" };
const part = (id) => document.getElementById(id);

let session = { may_view: true };
let view = {};

function show() {
  const [name, query] = location.hash.replace(/^#\/?/, "").split("?");
  const needsLogin = !session.may_view || name === "login" || (name === "setup" && !session.may_change);
  view = needsLogin ? login(session, signedIn) : (VIEWS.get(name) ?? overview)(Object.fromEntries(new URLSearchParams(query)));
  put(document.querySelector("main"), view.element);
  view.update?.(new Set(live.order));
  for (const link of document.querySelectorAll("nav a")) link.ariaCurrent = link.hash === `#/${name}` ? "page" : null;
  scrollTo(0, 0);
}

async function readSession() {
  session = await request("api/session").catch(() => session);
  put(part("account"), session.user ? `Sign out ${session.user}` : "Sign in").hidden = !session.has_logins;
  show();
}

function signedIn() {
  if (location.hash === "#/login") history.replaceState(null, "", "#/");
  return readSession();
}

function change(id, key, ...content) {
  if (part(id).dataset.shows !== key) put(part(id), content).dataset.shows = key;
}

function updateFrame() {
  const alarms = [...live.cards.values()].filter((card) => card.alarms.length).length;
  const since = live.lastGoodS ? ` since ${when(live.lastGoodS, SECONDS)}` : "";
  const lost = `Not live${since}: ${live.problem}. What you see may be out of date.`;
  const pulse = live.problem ? "Not live" : `Live ${when(nowS(), SECONDS)}`;
  change("site", live.site, live.site);
  change("pulse", pulse, icon(live.problem ? "offline" : "measuring"), pulse);
  change("alarms", String(alarms), icon("alarm"), `${alarms} in alarm`);
  change("lost", lost, icon("offline"), h("span", {}, lost));
  part("alarms").hidden = !alarms;
  part("lost").hidden = !live.problem || !session.may_view;
  const title = [live.problem && "NOT LIVE", alarms && `${alarms} in alarm`, live.site, "drawpoint"].filter(Boolean).join(" · ");
  if (document.title !== title) document.title = title;
}

part("account").addEventListener("click", async () => {
  if (!session.user) return location.assign("#/login");
  await request("api/session", { method: "DELETE" });
  location.reload();
});
addEventListener("hashchange", () => (location.hash.startsWith("#/setup") ? readSession() : show()));

await readSession();
follow(
  (changed) => {
    updateFrame();
    view.update?.(changed);
  },
  () => session.may_view && readSession(),
);
