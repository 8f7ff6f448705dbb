// Sends the form to the server, and keeps what is typed in it.

import { keep, kept } from "./drafts.js";
import { errorText, warningText } from "./errors.js";
import { examples } from "./examples.js";
import { partsOf, save, showParts } from "./results.js";

const $ = (selector) => document.querySelector(selector);
const settings = JSON.parse($("#settings").textContent);
const form = $("#form");
const script = $("#script");
const fields = [...form.querySelectorAll("input")];
const [OWN, LINKED, NONE] = ["My script", "From the link", "None"];
let running; // The AbortController of the request that is awaited.
let chosen; // The name of the script in the editor.

function say(text, failed = false) {
  $("#status").textContent = text;
  $("#status").classList.toggle("failed", failed);
}

function formArguments() {
  const given = [...new FormData(form)].filter(([, value]) => value.trim());
  const values = Object.fromEntries(given.map(([name, value]) => [name, name === "lua_source" ? value : value.trim()]));
  if (values.url && !/^(\w+:\/\/|data:|about:)/.test(values.url)) values.url = `https://${values.url}`;
  return values;
}

// The address is built anew because fetch refuses one with the user name and password of --auth in it.
const addressOf = (endpoint) => new URL(endpoint, location.origin + location.pathname);

function command(endpoint, values, output) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const user = settings.user === null ? "" : ` -u ${quoted(settings.user)}`; // curl asks for the password.
  const data = Object.entries(values).map(([name, value]) => ` \\\n  --data-urlencode ${quoted(`${name}=${value}`)}`);
  return `curl -G ${quoted(addressOf(endpoint).href)}${user}${output ? ` -o ${output}` : ""}${data.join("")}`;
}

function setRunning(controller) {
  running?.abort();
  running = controller;
  $("#cancel").hidden = !running;
  form.ariaBusy = String(Boolean(running));
}

// Returns the reply and its parts, or nothing if the request failed, was cancelled or gave way to a newer one.
async function ask(endpoint, values) {
  const controller = new AbortController();
  setRunning(controller);
  try {
    const reply = await fetch(addressOf(endpoint), {
      method: "POST",
      headers: { "Content-Type": "application/json" },
      body: JSON.stringify(values),
      signal: controller.signal,
    });
    const parts = await partsOf(reply, endpoint === "execute");
    if (running === controller) return { reply, parts };
  } catch (error) {
    if (running === controller) say(`The server did not answer: ${error.message}`, true);
  } finally {
    if (running === controller) setRunning(undefined);
  }
}

async function render(event) {
  event.preventDefault();
  setRunning(undefined);
  $("#result").hidden = true;
  const given = formArguments();
  if (!given.url) return say("Enter an address.", true);
  const wrong = fields.find((field) => !field.validity.valid);
  if (wrong) return say(`${wrong.labels[0].textContent.trim()}: ${wrong.validationMessage}`, true);
  const scripted = Boolean(given.lua_source);
  const [endpoint, values] = scripted ? ["execute", given] : ["render.json", { ...given, html: 1, png: 1, har: 1, history: 1 }];
  const started = performance.now();
  say(scripted ? "Running…" : "Rendering…");
  const { reply, parts } = (await ask(endpoint, values)) ?? {};
  if (!reply) return;
  Object.assign($("#pdf"), { hidden: scripted || !reply.ok, onclick: () => downloadPdf(given) });
  showParts(parts, command(endpoint, values, parts.output));
  if (parts.error) return say(errorText(parts.error, reply.headers, values), true);
  const warning = reply.ok ? warningText(parts) : `The reply has the status ${reply.status}`;
  const count = parts.har?.log.entries.length;
  const seconds = `${((performance.now() - started) / 1000).toFixed(1)} s`;
  const facts = [warning, ...(parts.about ?? []), count && `${count} request${count === 1 ? "" : "s"}`, seconds];
  say(facts.filter(Boolean).join(" · "), Boolean(warning));
}

async function downloadPdf(values) {
  say("Rendering the page again, as a PDF…");
  const { reply, parts } = (await ask("render.pdf", values)) ?? {};
  if (!reply) return;
  if (parts.error) return say(errorText(parts.error, reply.headers, values), true);
  save(parts.output, parts.blob);
  const warning = reply.headers.get("X-Picture-Warning");
  say([parts.value, warning].filter(Boolean).join(" "), Boolean(warning));
}

// A script does its own sizing.
function followScript() {
  const scripted = !script.disabled && Boolean(script.value.trim());
  for (const name of ["viewport", "render_all"]) form.elements[name].disabled = scripted;
  $("#go").textContent = scripted ? "Run" : "Render";
}

// Each script keeps its own edits, so choosing another loses nothing. An example that was emptied comes back.
function chooseScript(name) {
  chosen = name;
  keep("chosen", name);
  script.value = kept(`script:${name}`) || examples[name] || "";
  script.hidden = script.disabled = name === NONE || !settings.lua_enabled;
  for (const button of document.querySelectorAll(".examples button")) button.ariaPressed = String(button.textContent === name);
  followScript();
}

function fillForm() {
  const linked = new URLSearchParams(location.search);
  const values = linked.size ? linked : new URLSearchParams(kept("fields") ?? "");
  for (const field of fields.filter(({ name }) => values.has(name))) {
    if (field.type === "checkbox") field.checked = values.get(field.name) === "1";
    else field.value = values.get(field.name);
  }
  if (linked.has("lua_source")) keep(`script:${LINKED}`, linked.get("lua_source"));
  for (const textContent of [OWN, ...(kept(`script:${LINKED}`) === null ? [] : [LINKED]), ...Object.keys(examples), NONE]) {
    const onclick = () => chooseScript(textContent);
    $(".examples").append(Object.assign(document.createElement("button"), { type: "button", textContent, onclick }));
  }
  if (linked.has("lua_source")) chooseScript(LINKED);
  else chooseScript(linked.size && kept(`script:${OWN}`) ? NONE : (kept("chosen") ?? OWN));
  keepFields();
  // Otherwise a reload would put the link's values over the user's edits.
  history.replaceState(null, "", location.href.split("?")[0]);
  // Other sites may link to `/`, so only /info, which they cannot open, renders without a click.
  if (linked.has("url") && /\/info\/?$/.test(location.pathname)) form.requestSubmit();
}

function keepFields() {
  const pairs = fields.map((field) => [field.name, field.type === "checkbox" ? Number(field.checked) : field.value]);
  keep("fields", String(new URLSearchParams(pairs)));
}

script.addEventListener("input", () => {
  keep(`script:${chosen}`, script.value, { lasting: chosen !== LINKED });
  followScript();
});
form.addEventListener("keydown", (event) => {
  if (event.key !== "Enter" || !(event.ctrlKey || event.metaKey)) return;
  event.preventDefault();
  form.requestSubmit();
});
for (const field of fields) field.addEventListener("input", keepFields);
form.addEventListener("submit", render);
$("#cancel").addEventListener("click", () => {
  setRunning(undefined);
  say("Cancelled.");
});
$("#scripting").hidden = !settings.lua_enabled;
$("#version").textContent = settings.version;
form.elements.wait.max = form.elements.timeout.max = settings.max_timeout;
form.elements.timeout.placeholder = Math.min(30, settings.max_timeout);
fillForm();
