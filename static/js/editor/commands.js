// What the editor's buttons and keys do. A button names one with data-command.

import { agreed, dialogNamed, show } from "../dialog.js";
import { request } from "../htmx.js";
import { choose } from "./chooser.js";
import { addedBy, enqueue, flush, lockPanel, refresh, send, sendOnce, view } from "./outbox.js";
import { around, editor, focus, graph, isCramped, linkAt, state } from "./page.js";
import { mark, selectedNodes, selectedSteps } from "./selection.js";
import { forget, report, unmade } from "./unmade.js";

export const currentNode = [".node-card[aria-current=true]", "[data-selected] > .node-card", ".node-card"];

/** @param {Record<string, string>} where A link or its start, and perhaps a place. */
export async function addStep(where) {
  const type = await choose("palette");
  if (!type) return;
  // Keys that come before the new step's form does are meant for its name.
  const early = /** @type {HTMLInputElement} */ (document.getElementById("type-ahead"));
  early.value = "";
  early.focus({ preventScroll: true });
  lockPanel();
  const { key } = enqueue({ op: "add", text: type, ...where });
  if (isCramped()) view({ test: "" });
  const address = editor.querySelector("#choice-sequential") ? "label" : "name";
  early.oninput = () => {
    const naming = { op: "set", address, text: early.value, typing: key, control: `set-${address}`, label: "The new step's name" };
    send({ ...naming, after: key, steps: addedBy(key) });
  };
  await flush();
  if (document.activeElement !== early) return;
  const fields = early.value ? [`#set-${address}`] : ["#set-ref", "#set-name", "#set-label"];
  focus(...(addedBy(key) ? fields : []), ...currentNode);
  const name = document.activeElement;
  if (early.value && name instanceof HTMLInputElement) name.setSelectionRange(name.value.length, name.value.length);
}

/** The free exit, or else the first, of the one selected node. With none selected, that of the last step. */
function nextExit() {
  const selected = selectedNodes();
  const node = selected.length === 1 ? selected[0] : graph()?.nodes.at(-1);
  const free = node?.querySelector(".port:not(.used, [data-exit=onError])");
  return selected.length === 1 || free ? linkAt(free ?? node?.querySelector(".port") ?? null) : {};
}

/** @param {string} op */
async function withSteps(op, steps = selectedSteps()) {
  if (!steps) return;
  lockPanel();
  await send({ op, steps });
  focus(...currentNode);
}

let [saving, testing, copied] = [false, false, ""];

async function save() {
  if (saving) return;
  if (unmade.some((edit) => edit.control)) {
    forget((edit) => !edit.control);
    report({ label: "Save" }, "First use or dismiss each change that was not made.");
    return focus("#unmade button");
  }
  saving = true;
  const secret = editor.querySelector("[name=secret]");
  await send({ op: "save", secret: secret instanceof HTMLInputElement ? secret.value : "" });
  saving = false;
  focus("[aria-invalid=true]");
  if (editor.querySelector("#wizard-notices [role=alert]:not(#unmade)") && !editor.querySelector("[aria-invalid=true], #overtaken"))
    focus("#problems .menu-item");
}

/** @param {string} steps One step, or "" for all. */
async function test(steps) {
  if (testing) return;
  testing = true;
  const form = editor.querySelector("form[data-tests]");
  const typed =
    form instanceof HTMLFormElement
      ? { inputs: "1", ...Object.fromEntries([...new FormData(form)].map(([name, text]) => [name, `${text}`])) }
      : {};
  await sendOnce({ op: "test", steps, ...typed });
  testing = false;
}

/** @type {Record<string, (source: EventTarget | null) => unknown>} */
export const commands = {
  add: () => addStep(nextExit()),
  splice: (source) => addStep(linkAt(source)),
  cut: (source) => send({ op: "disconnect", ...linkAt(source) }),
  connect: async (source) => {
    const target = around(source, "[data-exit]")?.querySelector("select");
    if (!target?.value) return target?.focus();
    await send({ op: "connect", ...linkAt(source), to: target.value });
    target.value = "";
  },
  delete: () => withSteps("delete"),
  duplicate: () => withSteps("duplicate"),
  copy: () => {
    copied = selectedSteps();
  },
  paste: () => withSteps("duplicate", copied),
  undo: () => send({ op: "undo" }),
  redo: () => send({ op: "redo" }),
  arrange: () => {
    graph()?.command("arrange");
    return send({ op: "arrange" });
  },
  shortcuts: () => show(dialogNamed("shortcuts")),
  save,
  discard: async () => {
    if (!(await agreed("Discard this draft? Everything since the last save is lost.", "Discard draft"))) return;
    mark([]);
    forget(() => true);
    await send({ op: "discard" });
  },
  probe: async (button) => {
    around(button, "button")?.setAttribute("aria-busy", "true");
    await sendOnce({ op: "test" });
    around(button, "button")?.removeAttribute("aria-busy");
  },
  "test-step": () => test(state().step),
  "open-test": async () => {
    await view({ test: "1" });
    focus(".test-form :is(.control, button)", "[data-sends]");
  },
};

editor.addEventListener("click", async (event) => {
  const button = around(event.target, "button");
  commands[button?.dataset.command ?? ""]?.(button);
  if (button?.dataset.posts) {
    await request(button.dataset.posts, { method: "POST" });
    refresh();
  }
});

// The form of a test is sent without leaving the page.
editor.addEventListener("submit", async (event) => {
  if (!around(event.target, "form[data-tests]")) return;
  event.preventDefault();
  await test("");
  focus("[data-sends]");
});

editor.addEventListener("submit", async (event) => {
  const form = event.target;
  if (!(form instanceof HTMLFormElement) || form.id !== "wish-form") return;
  event.preventDefault();
  const button = form.querySelector("#generate");
  if (button?.hasAttribute("aria-busy")) return;
  button?.setAttribute("aria-busy", "true");
  await sendOnce({ op: "generate", wish: `${new FormData(form).get("wish")}` });
  button?.removeAttribute("aria-busy");
  if (editor.querySelector("#proposal")) graph()?.command("fit");
  focus("#accept", "#wish");
});
