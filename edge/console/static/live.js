// The server's side: requests, addresses, and a copy of the overview that is kept current.

import { h } from "./dom.js";
import { duration } from "./format.js";

const POLL_MS = 300;
const PATIENCE_MS = 4000;

export const live = {
  site: "",
  cards: new Map(),
  order: [],
  notices: [],
  loaded: false,
  /** Why nothing shown can be trusted, or null. */
  problem: null,
  lastGoodS: null,
  clockOffsetS: 0,
};

export const nowS = () => Date.now() / 1000 + live.clockOffsetS;
export const idOf = ({ node, camera }) => `${node}/${camera}`;
export const address = (start, { node, camera }, more = {}) => `${start}?${new URLSearchParams({ node, camera, ...more })}`;
export const pictureOf = (card) => address("api/picture", card, { tag: card.picture });
export const isCurrent = (card) => !["offline", "old"].includes(card.condition);

export async function request(path, { method = "GET", body, signal } = {}) {
  const headers = method === "GET" ? {} : { "content-type": "application/json" };
  const response = await fetch(path, { method, headers, signal, body: body && JSON.stringify(body) }).catch(() => {
    throw new Error("the console's server does not answer");
  });
  const answer = await response.json().catch(() => null);
  if (response.ok && answer) return answer;
  throw Object.assign(new Error(answer?.error ?? `the server answered ${response.status}`), { status: response.status });
}

/** A card as it may be shown: without a live link, none may look healthy. */
export function cardOf(id) {
  const card = live.cards.get(id);
  return card && live.problem ? { ...card, condition: "offline", label: "Not live", why: null } : card;
}

/** Text that keeps counting by itself. */
export function age(timeS) {
  return h("time", { "data-since": timeS }, duration(nowS() - timeS));
}

/** Calls `onChange` with the ids of changed cards after each poll, and `onRefused` for a login. */
export async function follow(onChange, onRefused) {
  let cursor = "";
  setInterval(() => {
    for (const element of document.querySelectorAll("time[data-since]")) {
      const text = duration(nowS() - element.dataset.since);
      if (element.textContent !== text) element.textContent = text;
    }
  }, 1000);
  for (;;) {
    const wasLive = !live.problem;
    let changed = [];
    try {
      const answer = await request(`api/overview?cursor=${cursor}`, { signal: AbortSignal.timeout(PATIENCE_MS) });
      cursor = answer.cursor;
      changed = absorb(answer);
    } catch (error) {
      live.problem = error.message;
      if (error.status === 401) onRefused();
    }
    try {
      onChange(new Set(wasLive === !live.problem ? changed : live.order));
    } catch (error) {
      // A page that stopped polling would go on saying that it is live.
      reportError(error);
    }
    await new Promise((resolve) => setTimeout(resolve, POLL_MS));
  }
}

function absorb(answer) {
  Object.assign(live, { site: answer.site, notices: answer.notices, problem: answer.link_problem, loaded: true });
  live.clockOffsetS = answer.now_s - Date.now() / 1000;
  if (!live.problem) live.lastGoodS = answer.now_s;
  for (const card of answer.cards) live.cards.set(idOf(card), card);
  if (answer.order) {
    live.order = answer.order.map(([node, camera]) => idOf({ node, camera }));
    live.cards = new Map(live.order.map((id) => [id, live.cards.get(id)]));
  }
  return answer.cards.map(idOf);
}
