// The parts of whole_page.py that run in the page. Nothing here uses a timer, since the page's scripts may be off.
({
  undo: [],
  images: [], // Those that the page had at first. A feed that grows for ever is followed no further than they reach.
  backgrounds: new Map(),
  awaited: [], // The placeholders on the current screen.
  misses: { named: 0, blank: 0 }, // For each kind of placeholder: the screens in a row on which none was replaced.

  *elements(root = document) {
    for (const element of root.querySelectorAll("*")) {
      yield element;
      if (element.shadowRoot) yield* this.elements(element.shadowRoot);
      if (element.localName === "iframe" && element.contentDocument) yield* this.elements(element.contentDocument);
    }
  },

  setAttribute(element, name, value) {
    const before = element.getAttribute(name);
    element.setAttribute(name, value);
    const ours = element.getAttribute(name);
    this.undo.push(() => {
      if (element.getAttribute(name) !== ours) return; // The page has changed it since.
      if (before === null) element.removeAttribute(name);
      else element.setAttribute(name, before);
    });
  },

  // Through `style` itself, because a page's security policy may forbid the attribute.
  setStyle(element, styles) {
    const { style } = element;
    const text = element.getAttribute("style");
    const before = style.cssText;
    const old = Object.keys(styles).map((name) => [name, style.getPropertyValue(name), style.getPropertyPriority(name)]);
    for (const [name, value] of Object.entries(styles)) style.setProperty(name, value, "important");
    this.undo.push(() => {
      for (const property of old) style.setProperty(...property);
      if (element.getAttribute("style") === text || style.cssText !== before) return;
      if (text === null) element.removeAttribute("style");
      else element.setAttribute("style", text);
      if (style.cssText !== before) style.cssText = before;
    });
  },

  height() {
    return (document.scrollingElement ?? document.documentElement)?.scrollHeight ?? 0;
  },

  // Makes the page load and draw what it would put off. Returns whether its scripts run.
  begin(wanted) {
    const [left, top] = [scrollX, scrollY];
    this.undo.push(() => scrollTo({ left, top, behavior: "instant" }));
    for (const element of this.elements()) {
      const style = getComputedStyle(element);
      if (element.localName === "img") this.images.push(element);
      if (element.loading === "lazy") this.setAttribute(element, "loading", "eager");
      if (style.contentVisibility === "auto") this.setStyle(element, { "content-visibility": "visible" });
      for (const url of this.backgroundsOf(style)) this.backgrounds.set(url, null);
    }
    this.panel = this.namedPanel(wanted) ?? this.mainPanel();
    if (this.panel) {
      const top = this.panel.scrollTop;
      this.undo.push(() => this.panel.scrollTo({ top, behavior: "instant" }));
    }
    this.firstHeight = this.panel && !this.isFrame(this.panel) ? this.panel.scrollHeight : this.height();
    if (this.isFrame(this.panel)) {
      this.expand();
      this.firstHeight = this.height();
    }
    return !matchMedia("(scripting: none)").matches;
  },

  backgroundsOf(style) {
    return [...style.backgroundImage.matchAll(/url\("(https?:[^"]+)"\)/g)].map((match) => match[1]);
  },

  isFrame(element) {
    return element?.localName === "iframe";
  },

  hiddenHeight(element) {
    const inner = this.isFrame(element) ? element.contentDocument?.scrollingElement : element;
    return inner ? inner.scrollHeight - inner.clientHeight : 0;
  },

  scrolls(element) {
    if (this.isFrame(element)) return !element.contentDocument || this.hiddenHeight(element) > 1;
    const root = document.documentElement;
    const isViewport = element === root || (element === document.body && getComputedStyle(root).overflow === "visible");
    return !isViewport && /auto|scroll/.test(getComputedStyle(element).overflowY) && this.hiddenHeight(element) > 1;
  },

  namedPanel(selector) {
    try {
      const element = [...document.querySelectorAll(selector)].find((each) => each.checkVisibility());
      return element && this.scrolls(element) ? element : null;
    } catch {
      return null; // It is one of Playwright's own kinds of selector.
    }
  },

  // On a page that hardly scrolls itself, returns the largest box that scrolls in its place.
  mainPanel() {
    if (this.height() > 1.25 * innerHeight) return null;
    const isShown = (element) => {
      const { left, right } = element.getBoundingClientRect();
      return right > 0 && left < innerWidth && element.checkVisibility({ visibilityProperty: true, opacityProperty: true });
    };
    const area = (element) => element.clientWidth * element.clientHeight;
    return [...this.elements()]
      .filter((element) => element.clientHeight >= innerHeight / 2 && element.clientWidth >= innerWidth / 3)
      .filter((element) => element.ownerDocument === document && this.scrolls(element) && isShown(element))
      .sort((one, other) => area(other) - area(one))[0];
  },

  // Makes the panel, and each box around it, taller by what the panel hides.
  expand() {
    const extra = this.hiddenHeight(this.panel);
    if (!extra) return;
    const boxes = (this.expanded = []);
    for (let box = this.panel; box; box = box.assignedSlot ?? box.parentElement ?? box.getRootNode().host) boxes.push(box);
    // Rows that are sized by the panel's height would grow with it.
    const inside = (this.isFrame(this.panel) ? this.panel.contentDocument : this.panel).children;
    const rows = [...inside].filter((row) => row.offsetHeight && row.style);
    const heights = [...rows.map((row) => [row, row.offsetHeight]), ...boxes.map((box) => [box, box.offsetHeight + extra])];
    for (const [box, height] of heights) {
      const size = `${height}px`;
      this.setStyle(box, { height: size, "min-height": size, "max-height": size, "box-sizing": "border-box", transition: "none" });
    }
    for (const box of boxes) {
      if (getComputedStyle(box).position === "fixed") this.setStyle(box, { position: "absolute" });
    }
    this.setStyle(document.documentElement, { "overflow-y": "visible" });
  },

  // Scrolls to a screen, counted from 0, and lets it be drawn. Returns its number of placeholders, or null past the end.
  async show(screen, tallest) {
    this.countMisses();
    if (!this.scroll(screen, tallest)) return null;
    await new Promise(requestAnimationFrame);
    this.awaited = this.images.flatMap((image) => {
      const kind = this.placeholderKind(image);
      const counts = kind && this.misses[kind] < 3 && this.isInView(image);
      return counts ? [{ image, kind, src: image.src }] : [];
    });
    return this.awaited.length;
  },

  scroll(screen, tallest) {
    const panel = this.isFrame(this.panel) ? null : this.panel;
    const top = screen * 0.9 * (panel?.clientHeight ?? innerHeight);
    const at = panel?.scrollTop ?? scrollY;
    const isReached = () => top < this.firstHeight || this.images.some((image) => image.getBoundingClientRect().bottom + at > top);
    if (top > Math.min(tallest, panel?.scrollHeight ?? this.height()) || !isReached()) return false;
    (panel ?? window).scrollTo({ top, behavior: "instant" });
    return true;
  },

  // Observers and scroll handlers run when a frame is drawn.
  drawn() {
    if (matchMedia("(scripting: none)").matches) return false;
    return new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(() => resolve(true))));
  },

  // Tells whether an image seems to wait for a script to give it its address, and whether it names that address.
  placeholderKind(image) {
    const real = image.dataset.src ?? image.dataset.original ?? image.dataset.lazySrc;
    if (real) return image.getAttribute("src") === real ? null : "named";
    if (image.srcset || !/^$|^data:.{0,300}$/.test(image.src)) return null;
    const isIconOrSpacer = image.src && Math.min(image.width, image.height) <= 32 && (image.naturalWidth > 1 || image.hasAttribute("width"));
    return isIconOrSpacer ? null : "blank";
  },

  isInView(image) {
    const { top, bottom, left, right } = image.getBoundingClientRect();
    return bottom >= 0 && top < innerHeight && right >= 0 && left < innerWidth && image.checkVisibility();
  },

  isUnchanged({ image, src }) {
    return image.isConnected && image.src === src && Boolean(this.placeholderKind(image));
  },

  hasPlaceholder() {
    return this.awaited.some((each) => this.isUnchanged(each));
  },

  // Many images only look like placeholders, and a wait for them on every screen would add up to seconds.
  countMisses() {
    for (const kind of new Set(this.awaited.map((each) => each.kind))) {
      const missed = this.awaited.every((each) => each.kind !== kind || this.isUnchanged(each));
      this.misses[kind] = missed ? this.misses[kind] + 1 : 0;
    }
    this.awaited = [];
  },

  // Returns the number of images and fonts on their way.
  pending() {
    let count = document.fonts.status === "loading" ? 1 : 0;
    for (const element of this.elements()) {
      if (element.localName === "img" && !element.complete && element.checkVisibility()) count++;
      // A background tells nobody that it has arrived, but an image with its address does, and shares its request.
      for (const src of this.backgroundsOf(getComputedStyle(element))) {
        if (!this.backgrounds.has(src) && element.checkVisibility()) this.backgrounds.set(src, Object.assign(new Image(), { src }));
      }
    }
    return count + [...this.backgrounds.values()].filter((image) => image && !image.complete).length;
  },

  // Returns the number of images in view that are on their way.
  pendingInView() {
    return [...document.images].filter((image) => {
      const { top, bottom } = image.getBoundingClientRect();
      return !image.complete && image.checkVisibility() && bottom >= 0 && top < innerHeight;
    }).length;
  },

  // Goes back to the top, and returns whether a part of the page still scrolls by itself.
  finish() {
    this.panel?.scrollTo({ top: 0, behavior: "instant" });
    if (this.panel) this.expand();
    scrollTo({ left: 0, top: 0, behavior: "instant" });
    return Boolean(this.panel) && (this.hiddenHeight(this.panel) > 20 || (this.isFrame(this.panel) && !this.panel.contentDocument));
  },

  // Sections that fade in as they are scrolled to would be caught half-way.
  endAnimations() {
    for (const animation of document.getAnimations()) {
      const isTimed = animation.timeline === document.timeline && animation.playState === "running" && animation.playbackRate;
      if (isTimed && animation.effect.getComputedTiming().endTime <= 3000) animation.finish();
    }
  },

  prepareForPdf() {
    // Breaks between sheets push an expanded panel's rows further down.
    for (const box of this.isFrame(this.panel) ? [] : (this.expanded ?? [])) {
      this.setStyle(box, { height: "auto", "max-height": "none", overflow: "visible" });
    }
    // A fixed header would cover the top of every sheet.
    for (const element of this.elements()) {
      if (getComputedStyle(element).position === "fixed") this.setStyle(element, { position: "absolute" });
    }
  },

  noteHeights() {
    const root = document.documentElement;
    this.heights = [];
    for (const element of this.elements()) {
      const styles = element.computedStyleMap();
      for (const name of ["height", "min-height", "max-height", "padding-top", "padding-bottom"]) {
        const { unit, value } = styles.get(name) ?? {};
        if (unit === "px" && value) this.heights.push([element, name, value]);
        if (unit === "percent" && element === root) this.heights.push([element, name, (value * innerHeight) / 100]);
      }
    }
  },

  // If the page has grown with the viewport, gives its boxes their noted heights. An animation leaves the HTML alone.
  keepHeights() {
    if (this.height() <= innerHeight) return;
    const changed = this.heights.filter(([element, name, value]) => element.computedStyleMap().get(name)?.value !== value);
    for (const [element, name, value] of changed) {
      const key = name.replace(/-(.)/, (_, letter) => letter.toUpperCase());
      element.animate({ [key]: [`${value}px`, `${value}px`] }, { fill: "forwards", id: "kept-height" });
    }
  },

  releaseHeights() {
    for (const element of this.elements()) {
      for (const animation of element.getAnimations()) if (animation.id === "kept-height") animation.cancel();
    }
  },

  // An animation leaves the HTML alone.
  hideBrokenImages() {
    for (const element of this.elements()) {
      if (element.localName !== "img" || !element.currentSrc || !element.complete || element.naturalWidth) continue;
      const animation = element.animate({ opacity: [0, 0] }, { fill: "forwards" });
      this.undo.push(() => animation.cancel());
    }
  },

  restore() {
    while (this.undo.length) this.undo.pop()();
  },
})
