// Resolves once the page's list is drawn. See `Wait` in waiting.py for the arguments.
async ({ rows, filled, signs, enough, quiet, patience, action }, flatten) => {
  // Selectors are soupsieve's, which knows more than the browser. One that fails here can't be waited for.
  const all = (selector, root = document) => {
    try { return [...root.querySelectorAll(selector)]; } catch { return null; }
  };
  // Placeholder rows have the markup of real ones and no text.
  const parts = (row) => {
    const found = all(filled, row);
    return !found || (!found.length && row.matches(filled)) ? [row] : found;
  };
  const drawn = (row) => !filled || parts(row).some((part) => part.textContent.trim());
  const listIn = (root) => (rows && all(rows, root)?.filter(drawn)) || [];
  // Rows in shadow roots are found in a copy, and by the clock, since no observer sees into those.
  let flat = null;
  const copy = () => { flat = rows && !listIn(document).length ? flatten() : null; };
  const list = () => listIn(flat ?? document);
  const real = (element) => element?.original ?? element;
  const mark = () => { const found = list(); return `${found.length} ${found.at(-1)?.textContent}`; };

  if (document.readyState === "loading") {
    await new Promise((done) => {
      document.addEventListener("DOMContentLoaded", done);
      // A load that is stopped ends without that event.
      document.addEventListener("readystatechange", () => document.readyState === "complete" && done());
    });
  }
  copy();
  const top = list()[0];
  const topText = top?.textContent;
  const before = action ? mark() : null;
  if (action === "scroll") {
    real(list().at(-1))?.scrollIntoView();
    scrollTo(0, document.documentElement.scrollHeight);
  } else if (action) {
    const button = all(action.click)?.[0] ?? real(all(action.click, flatten())?.[0]);
    if (!button || button.matches(":disabled, [aria-disabled=true]")) patience = 0;
    else button.click();
  }

  const alive = document.querySelector("script:not([type*=json]), meta[http-equiv=refresh i], [onload]");
  if (alive) {
    await new Promise((done) => {
      let count = -1, timer = setTimeout(finish, patience);
      // Placeholders that no script ever fills, or a list that grows for ever, must not hold the page.
      const cap = setTimeout(finish, patience + 10 * quiet);
      const observer = new MutationObserver(look);
      const ticker = setInterval(() => { copy(); if (flat) look(); }, 200);
      function finish() { observer.disconnect(); clearInterval(ticker); clearTimeout(timer); clearTimeout(cap); done(); }
      function look() {
        if (action && mark() === before) return;
        const now = list().length;
        if (enough && now >= enough) return finish();
        if (now === count) return;
        if (now || signs.some((sign) => all(sign)?.length) || (rows && !all(rows))) {
          count = now;
          clearTimeout(timer);
          timer = setTimeout(finish, quiet);
        }
      }
      observer.observe(document, { childList: true, subtree: true, characterData: true, attributes: true });
      look();
    });
  }
  copy();
  const found = list();
  return {
    rows: found.length,
    grew: mark() !== before,
    // False when the page replaced its rows, as a "next" button or a virtual list does.
    kept: real(found[0]) === real(top) && top?.textContent === topText,
  };
}
