// Says in plain words what went wrong with a render.

function timeOut(seconds, awaited, values) {
  const start = `Timed out after ${seconds} s`;
  if (awaited === "browser") return `${start}, waiting for a free browser tab. The server is busy.`;
  if (awaited === "site") return `${start}, waiting for the site. The page had not finished loading.`;
  if (awaited?.startsWith("selector ")) {
    return `${start}, waiting for the selector ${decodeURIComponent(awaited.slice(9))}. The page had loaded, but nothing matched.`;
  }
  return `${start}. The site was not being awaited: ${values.lua_source ? "the script was still running" : "the wait or the picture took too long"}.`;
}

export function errorText({ type, description, info }, headers, values) {
  if (type === "GlobalTimeoutError") return timeOut(info.timeout, headers.get("X-Waiting-For"), values);
  if (!info.line_number) return `${description}: ${info.text ?? info.description ?? info.hint ?? info.message ?? (typeof info === "string" ? info : JSON.stringify(info))}`;
  const status = /^http(\d{3})$/.exec(info.error)?.[1];
  const cause = status ? `The site answered ${status}` : info.hint;
  const line = values.lua_source.split("\n")[info.line_number - 1]?.trim() ?? "";
  return `Line ${info.line_number}: ${cause ? `${cause} (${info.error})` : info.error}\n${line}`.trim();
}

function isBlank(html) {
  const { body } = new DOMParser().parseFromString(html, "text/html");
  for (const unseen of body.querySelectorAll("script, style, noscript")) unseen.remove();
  return !body.textContent.trim() && !body.querySelector("img, svg, canvas, video, iframe, frame, embed, object, input");
}

// The API answers 200 whenever it has rendered something, even a site's error page.
export function warningText({ page, html }) {
  if (page?.status >= 400) return `The site answered ${page.status} ${page.statusText}`.trim();
  if (html !== undefined && isBlank(html)) return "The page has no text or pictures. If a script draws it, fill in “Wait for”";
}
