// Returns the document's address and HTML. Shadow roots are written out only if they hold something that is wanted:
// many a page keeps icons or a second spelling of a date in them, which would get into its fields.
(flatten, rows, parts) => {
  const all = (root, selector) => {
    try { return [...root.querySelectorAll(selector)]; } catch { return []; }
  };
  const richness = (root, selector) => {
    const found = all(root, selector);
    return found.some((element) => element.textContent.trim()) ? 2 : Math.min(found.length, 1);
  };
  const flat = flatten(), sought = rows ?? "a[href]", plain = flat && all(document, sought).length;
  const flattened = Boolean(flat) && (
    !plain || all(flat, sought).length > plain || parts.some((part) => richness(flat, part) > richness(document, part))
  );
  let html = (flattened ? flat : document).documentElement?.outerHTML ?? "";
  if (html.includes("data-bc-secret")) {
    // Some pages copy what is typed into the attribute, and one digit of a code is too short to be recognised later.
    html = html.replace(/<input [^<>]*>/g, (tag) => tag.includes("data-bc-secret") ? tag.replace(/ value="[^"]*"/, "") : tag);
  }
  return {
    url: location.protocol === "about:" ? document.baseURI : location.href,
    html: (document.doctype ? "<!DOCTYPE html>" : "") + html,
    flattened,
  };
}
