// Lives in a closed shadow root of <body>, so the page gains no node or attribute: its HTML, its selectors and its
// observers see nothing. Nothing here parses markup or sets a style attribute, which a page's policy could refuse.
(highlights, panelOf, css) => {
  const make = (tag, className, ...children) => {
    const element = document.createElement(tag);
    element.className = className;
    element.append(...children);
    return element;
  };
  const canvas = make("canvas", "");
  const layer = make("div", "layer", canvas);
  layer.popover = "manual"; // The top layer is above any z-index, and outside the page's transforms.
  const marker = highlights(canvas);
  let host, nodes = new Map(), rows = [], colours = {}, state = "waiting", frame = 0;
  const panel = panelOf(make, {
    proceed: () => { state = "continue"; },
    reveal: (index) => nodes.get(rows[index]?.node)?.scrollIntoView({ block: "center" }),
  });
  layer.append(panel.element);

  const draw = () => { frame = 0; marker.draw(rows, nodes, colours); };
  const redraw = () => { frame ||= requestAnimationFrame(draw); };
  for (const type of ["scroll", "resize"]) addEventListener(type, redraw, { capture: true, passive: true });
  for (const type of ["wheel", "pointerdown", "keydown"]) {
    addEventListener(type, (event) => { if (event.isTrusted && state === "waiting") state = "used"; }, true);
  }

  function attach() {
    if (host !== document.body) {
      const root = document.body.attachShadow({ mode: "closed" });
      const sheet = new CSSStyleSheet();
      sheet.replaceSync(css);
      root.adoptedStyleSheets = [sheet];
      root.append(document.createElement("slot"), layer);
      host = document.body;
    }
    if (!layer.matches(":popover-open")) layer.showPopover();
    if (!layer.checkVisibility()) throw new Error("the page hides its body");
  }

  return {
    // The document's HTML with each element numbered, from a copy that loads and runs nothing.
    numbered(attribute) {
      attach();
      const copy = document.implementation.createHTMLDocument().importNode(document.documentElement, true);
      const all = (root) => [root, ...root.querySelectorAll("*")];
      const originals = all(document.documentElement), key = `raw${Math.random().toString(36).slice(2)}`;
      nodes = new Map(originals.map((element, number) => [`${number}`, element]));
      all(copy).forEach((element, number) => {
        element.setAttribute(attribute, number);
        // The copy, having no scripts, would escape the markup that the page's own <noscript> holds as text.
        if (element.localName === "noscript" && !element.children.length) element.textContent = `${key}-${number}-`;
      });
      const html = copy.outerHTML.replace(new RegExp(`${key}-(\\d+)-`, "g"), (_, number) => originals[number].innerHTML);
      return { url: location.href, html: (document.doctype ? "<!DOCTYPE html>" : "") + html };
    },

    // Only for a blank tab of our own.
    list(title, pieces) {
      const open = [make("pre", "")];
      nodes = new Map();
      for (const piece of pieces) {
        if (piece === null) open.pop();
        else if (typeof piece === "string") open.at(-1).append(piece);
        else {
          open.push(open.at(-1).appendChild(make("span", "")));
          nodes.set(piece[0], open.at(-1));
        }
      }
      document.title = title;
      open[0].style.cssText = "margin: 16px 440px 16px 36px; white-space: pre-wrap; overflow-wrap: anywhere;" +
        "font: 13px/1.5 ui-monospace, Consolas, monospace; color: #1f1c18";
      document.body.replaceChildren(open[0]);
    },

    steps(name, steps) {
      attach();
      panel.showSteps(name, steps);
    },

    show(view) {
      attach();
      ({ rows, colours } = view);
      panel.show(view);
      const first = nodes.get(rows[0]?.node);
      if (first && !marker.shapes(rows, nodes).length) {
        first.scrollIntoView({ block: "start", behavior: "instant" });
        scrollBy({ top: -120, behavior: "instant" });
      }
      draw();
    },

    // The page is laid out for a fixed size, and the window may be smaller.
    poll(width, height) {
      if (host !== document.body || !layer.matches(":popover-open")) return null;
      // A list that its script has drawn anew has other elements than those that were read.
      if (rows.some((row) => nodes.get(row.node)?.isConnected === false)) return null;
      layer.style.setProperty("--width", `${width}px`);
      layer.style.setProperty("--height", `${height - 90}px`);
      draw(); // A page also moves by itself.
      const was = state;
      state = "waiting";
      return was;
    },

    shapes: () => marker.shapes(rows, nodes),

    hide() {
      rows = [];
      if (layer.matches(":popover-open")) layer.hidePopover();
    },
  };
}
