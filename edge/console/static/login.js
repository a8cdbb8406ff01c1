import { h, panel, put } from "./dom.js";
import { request } from "./live.js";

export function login(session, onSignedIn) {
  if (!session.has_logins) {
    return { element: h("div", { class: "login" }, panel("This console is read-only",
      h("p", {}, "Changes need a login, and none is set. On the console's machine, run:"),
      h("code", {}, "drawpoint console password NAME --config FILE"))) };
  }
  const problem = h("p", { class: "problem", role: "alert" });
  async function submit(event) {
    event.preventDefault();
    try {
      await request("api/session", { method: "POST", body: Object.fromEntries(new FormData(event.target)) });
      await onSignedIn();
    } catch (error) {
      put(problem, `Not signed in: ${error.message}.`);
    }
  }
  return { element: h("form", { class: "login", onsubmit: submit }, panel(session.user ? "Sign in again to make changes" : "Sign in",
    h("label", {}, "Name", h("input", { name: "name", autocomplete: "username", autocapitalize: "off", required: true, autofocus: true })),
    h("label", {}, "Password", h("input", { name: "password", type: "password", autocomplete: "current-password", required: true })),
    problem, h("button", { class: "primary" }, "Sign in"))) };
}
