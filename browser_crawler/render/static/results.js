// Reads a reply, and shows its parts in the tabs.

const $ = (selector) => document.querySelector(selector);
const make = (tag, properties) => Object.assign(document.createElement(tag), properties);
const tabs = [...document.querySelectorAll("[role=tab]")];
const panelOf = (tab) => tab.getAttribute("aria-controls");
const pretty = (value) => JSON.stringify(value, null, 2);
let files = {}; // By panel: the name and content that Copy and Download give.
let preferred; // The tab that the user clicked last.

function pictureKind(value) {
  if (typeof value !== "string" || !/^(iVBORw0KGgo|\/9j\/)[\w+/=]{40}/.test(value)) return undefined;
  return value.startsWith("/") ? "jpeg" : "png";
}

// Returns the value with a short note in place of each picture, and adds the pictures to the list.
function withoutPictures(value, pictures, path) {
  const kind = pictureKind(value);
  if (kind) {
    pictures.push({ name: path.join("."), kind, address: `data:image/${kind};base64,${value}` });
    return "(a picture: see Screenshot)";
  }
  if (value === null || typeof value !== "object") return value;
  const members = Object.entries(value).map(([key, each]) => [key, withoutPictures(each, pictures, [...path, key])]);
  return Array.isArray(value) ? members.map(([, each]) => each) : Object.fromEntries(members);
}

function dataAddress(blob) {
  return new Promise((resolve) => Object.assign(new FileReader(), { onload: (event) => resolve(event.target.result) }).readAsDataURL(blob));
}

// A script's result can be anything. Its pictures, HAR and HTML get the tabs that a render's have.
export async function partsOf(reply, scripted) {
  const blob = await reply.blob();
  const kind = /^image\/(png|jpeg)/.exec(blob.type)?.[1];
  if (kind) return { pictures: [{ name: "", kind, address: await dataAddress(blob) }], output: `result.${kind}` };
  if (blob.type.startsWith("application/pdf")) return { value: `A PDF of ${size(blob.size)}.`, blob, output: "page.pdf" };
  const text = await blob.text();
  let result;
  try {
    if (blob.type.startsWith("application/json")) result = JSON.parse(text);
  } catch {
    // A script may give any text this content type.
  }
  if (!result || typeof result !== "object") return { value: text, blob, output: "result.txt" };
  if (!reply.ok && result.description && result.info) return { error: result };
  const parts = { pictures: [], blob, output: "result.json" };
  const rest = withoutPictures(result, parts.pictures, []);
  for (const [key, value] of Array.isArray(result) ? [] : Object.entries(result)) {
    if (key === "html" && typeof value === "string") parts.html = value;
    else if (!parts.har && Array.isArray(value?.log?.entries)) parts.har = value;
    else if (!pictureKind(value)) continue;
    delete rest[key];
  }
  if (Array.isArray(result.log?.entries)) parts.har = result;
  if (scripted && (Object.keys(rest).length || !Object.keys(result).length)) parts.value = pretty(rest);
  if (!scripted) parts.about = [result.title, result.url];
  const first = parts.har?.log.entries.find((entry) => !entry.response.redirectURL);
  parts.page = (scripted ? first : result.history?.at(-1))?.response;
  return parts;
}

function size(bytes) {
  if (bytes < 1024) return `${bytes} B`;
  return bytes < 1024 ** 2 ? `${(bytes / 1024).toFixed(1)} KB` : `${(bytes / 1024 ** 2).toFixed(1)} MB`;
}

// Returns a request's style and status. Only what the site or the network did wrong is a failure.
function outcome({ response, comment = "", _splash_processing_state: state }) {
  const { status, statusText, ok } = response;
  if (status >= 400) return ["failed", `${status} ${statusText}`];
  if (statusText === "unknown_protocol" || comment.includes("--allow-network")) return ["unfinished", "blocked"];
  // A worker's request may end where the server does not see it.
  if (state !== "finished" || comment.includes("ERR_ABORTED")) return ["unfinished", status ? `${status}, unfinished` : "no reply seen"];
  if (ok) return ["", `${status} ${statusText}`];
  return ["failed", status ? `${status}, cut off` : statusText.replaceAll("_", " ")];
}

// The end of an address tells requests apart, so it comes first.
function addressParts(address) {
  const [, folder, name] = /^https?:\/\/([^?#]*\/)([^/?#]+\/?(?:[?#].*)?)$/.exec(address) ?? [, "", address];
  return [make("b", { textContent: name }), " ", make("small", { textContent: folder })];
}

function showRequests(entries) {
  const start = (entry) => Date.parse(entry.startedDateTime);
  const first = Math.min(...entries.map(start));
  const span = Math.max(1, ...entries.map((entry) => start(entry) + entry.time - first));
  const share = (milliseconds) => `${(98 * milliseconds) / span}%`;
  const rows = $("#requests tbody");
  rows.replaceChildren();
  for (const entry of entries) {
    const { request, response, timings } = entry;
    const [className, status] = outcome(entry);
    const row = Object.assign(rows.insertRow(), { className });
    Object.assign(row.insertCell(), { textContent: status, title: entry.comment ?? status });
    Object.assign(row.insertCell(), { title: request.url }).append(...addressParts(request.url));
    row.insertCell().textContent = response.status ? size(response.content.size) : "";
    row.insertCell().textContent = `${entry.time} ms`;
    const [waiting, receiving] = [timings.wait, timings.receive].map((milliseconds) => {
      const bar = make("span");
      bar.style.width = share(milliseconds);
      return bar;
    });
    waiting.style.marginLeft = share(start(entry) - first);
    row.insertCell().append(waiting, receiving);
  }
}

function figure({ name, kind, address }, _, all) {
  const label = name === kind ? "page" : name || "result";
  const caption = make("figcaption");
  caption.append(make("a", { href: address, download: `${label}.${kind}`, textContent: `Download ${label}.${kind}` }));
  caption.hidden = all.length === 1; // The button beside the tabs does it.
  const shown = make("figure");
  shown.append(caption, make("img", { src: address, alt: `The picture “${label}”` }));
  return shown;
}

function choose(chosen) {
  for (const tab of tabs) {
    tab.setAttribute("aria-selected", tab === chosen);
    $(`#${panelOf(tab)}`).hidden = tab !== chosen;
  }
  const panel = panelOf(chosen);
  Object.assign($("#copy"), { textContent: "Copy", hidden: panel === "screenshot", onclick: () => copy(files[panel].text) });
  $("#download").hidden = panel === "command";
  $("#download").onclick = () => {
    if (panel === "screenshot") for (const link of document.querySelectorAll("figcaption a")) link.click();
    else save(files[panel].name, files[panel].blob ?? files[panel].text);
  };
}

// navigator.clipboard is missing when the server is reached over plain HTTP from another machine.
function copy(text) {
  document.oncopy = (event) => {
    event.clipboardData.setData("text/plain", text);
    event.preventDefault();
  };
  $("#copy").textContent = document.execCommand("copy") ? "Copied" : "Not copied";
  document.oncopy = null;
}

export function save(name, content) {
  // With its own type, a site's HTML could be opened as a page of this server.
  const href = URL.createObjectURL(new Blob([content], { type: "application/octet-stream" }));
  make("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 60_000);
}

export function showParts({ value, blob, output, pictures = [], har, html }, command) {
  files = {
    value: value !== undefined && { name: output, text: value, blob },
    screenshot: pictures.length > 0,
    requests: har && { name: "page.har", text: pretty(har) },
    html: html !== undefined && { name: "page.html", text: html },
    command: { text: command },
  };
  for (const panel of ["value", "html", "command"]) $(`#${panel}`).textContent = files[panel].text ?? "";
  $("#screenshot").replaceChildren(...pictures.map(figure));
  showRequests(har?.log.entries ?? []);
  for (const tab of tabs) tab.hidden = !files[panelOf(tab)];
  choose(preferred && !preferred.hidden ? preferred : tabs.find((tab) => !tab.hidden));
  $("#result").hidden = false;
}

for (const tab of tabs) {
  tab.addEventListener("click", () => {
    if (panelOf(tab) !== "command") preferred = tab;
    choose(tab);
  });
}
