// The search dialog, which the button of loader.js opens over the page.

import { Box } from "./box.js";
import { button, element } from "./elements.js";
import { followTheme, isolate, mainText } from "./isolation.js";

/** @import {Setting} from "../ui.js" */

const VARIABLES = "accent background text muted border mark radius font font-size".split(" ");

/** By the element of their button. @type {WeakMap<HTMLElement, ReturnType<typeof makeDialog>>} */
const dialogs = new WeakMap();

/** @param {Setting} setting @param {() => string} typedAhead */
export async function openDialog(setting, typedAhead) {
  const made = dialogs.get(setting.root) ?? makeDialog(setting);
  dialogs.set(setting.root, made);
  const { host, dialog, box } = await made;
  if (!host.isConnected) document.body.append(host); // some themes replace the body's content
  // The dialog stands outside the button's element, so it does not inherit what is set there.
  const style = getComputedStyle(setting.root);
  for (const name of VARIABLES.map((name) => `--homecrawl-${name}`)) {
    host.style.setProperty(name, style.getPropertyValue(name));
  }
  if (!dialog.open) dialog.showModal();
  box.input.focus();
  box.input.select();
  if (typedAhead()) box.searchFor(typedAhead());
}

/** It goes at the end of the body, since a header may be hidden or clip it.
 * @param {Setting} setting */
async function makeDialog(setting) {
  const { strings, searcher, stylesheet } = setting;
  searcher.open().catch(() => {}); // the first search reports a failure
  const box = new Box(setting, { isCompact: true });
  const dialog = element("dialog", "dialog", { "aria-label": box.input.placeholder }, box.element);
  const close = () => {
    box.input.blur(); // WebKit would leave the focus there, and `/` would be typed into it
    dialog.close();
  };
  box.form.append(button("close", close, strings.get("close")));
  box.onOpen = close;
  dialog.onclose = () => box.events.flush();
  dialog.onpointerdown = (event) => void (event.target === dialog && close()); // on the backdrop
  dialog.onkeydown = (event) => {
    if (event.key !== "Escape" || event.isComposing) return;
    event.preventDefault(); // or the input would only be cleared
    close();
  };
  const host = document.createElement("homecrawl-dialog");
  document.body.append(host);
  await isolate(host, dialog, stylesheet);
  followTheme(box.element, mainText);
  return { host, dialog, box };
}
