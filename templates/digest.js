// Turns what the reader typed into a test of a story: by whole words, but by any part in Chinese.
const matcherFor = (() => {
  // These scripts leave no space after a word, or join endings to it.
  const UNSPACED = String.raw`[\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}]`;
  const LETTER = String.raw`(?:(?!${UNSPACED})[\p{L}\p{M}])`;
  const LETTER_OR_DIGIT = String.raw`(?:${LETTER}|\d)`;
  const GAP = String.raw`[^\p{L}\p{N}\n]`;
  const pattern = (source, flags = "") => new RegExp(source, `u${flags}`);
  const PIECES = pattern(String.raw`${UNSPACED}|(?:(?!${UNSPACED})[^\s-])+|[\s-]+`, "g");
  const EDGES = /^['(,;:!?、。]+|['),;:!?、。.]+$/g;

  // Full-width letters, accents and curly quotes are typed in many ways.
  const plain = (text) =>
    text
      .replace(/[‘’ʼ´`]/g, "'")
      .normalize("NFKD")
      .replace(/[\u0300-\u036f\u200b\u00ad]/g, "")
      .normalize("NFC")
      .replace(/[“”„«»「」]/g, '"')
      .replace(/[‐–—]/g, "-")
      .toLowerCase();

  function wordPattern(term) {
    const pieces = term.match(PIECES).map((piece) => {
      return /^[\s-]/.test(piece) ? `${GAP}*` : piece.replace(/[\\^$.*+?()[\]{}|/]/g, "\\$&");
    });
    const before = pattern(`^${LETTER_OR_DIGIT}`).test(term) ? `(?<!${LETTER_OR_DIGIT})` : "";
    // "vue" finds Vue3, but "c" does not find C++, nor "5" 50.
    const after = pattern(`${LETTER}$`).test(term) ? `(?!${LETTER}|\\+\\+|#(?!\\w))` : /\d$/.test(term) ? `(?!${LETTER_OR_DIGIT})` : "";
    return pattern(before + pieces.join(" ?") + after);
  }

  return (query) => {
    const found = [...plain(query).matchAll(/"([^"]*)"?|[^\s"]+/g)];
    const terms = found.map(([word, phrase]) => (phrase ?? word).trim().replace(EDGES, "")).filter((term) => /[^\s-]/.test(term));
    // Only a term with a dot is looked for in the link's host, or "github" would find all of GitHub.
    const tests = terms.map((term) => [wordPattern(term), term.includes(".")]);
    if (!tests.length) return null;
    return (story) => {
      story.plain ??= plain(story.text);
      return tests.every(([word, isHost]) => word.test(story.plain) || (isHost && word.test(story.host)));
    };
  };
})();

// Filters the stories, and keeps the filters and folds. The page is whole without this: it only hides stories and opens folds.
(() => {
  const all = (selector, within = document) => [...within.querySelectorAll(selector)];
  const [form] = all(".filters form");
  const [search, source] = form.elements;
  const links = all("[data-filter]");
  const [matches] = all(".matches");
  const [count, clear] = matches.children;
  const folds = all("section > details");
  const NOT_SEARCHED = "b, summary, .meta, .label, .score, .talk, .host";
  let category = "";
  let stories;
  let openBefore = null; // While a filter holds every fold open: which ones the reader had opened.

  const read = (element) => {
    const listings = all("[data-source]", element);
    const texts = listings.map((listing) => listing.title);
    const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
    while (walker.nextNode()) {
      if (!walker.currentNode.parentElement.closest(NOT_SEARCHED)) texts.push(walker.currentNode.data);
    }
    return {
      element,
      sources: listings.map((listing) => listing.dataset.source),
      text: texts.join("\n"),
      host: element.querySelector("h3 a")?.hostname ?? "",
    };
  };

  function apply() {
    const isFound = matcherFor(search.value);
    const filtering = Boolean(isFound || category || source.value);
    if (!filtering && !openBefore) return;
    stories ??= all(".story").map(read);
    const counts = new Map();
    for (const story of stories) {
      const its = story.element.dataset.category;
      const passes = (!source.value || story.sources.includes(source.value)) && (!isFound || isFound(story));
      for (const name of passes ? ["", its] : []) counts.set(name, (counts.get(name) ?? 0) + 1);
      story.element.hidden = !passes || (category !== "" && its !== category);
    }
    for (const section of all("section")) section.hidden = !section.querySelector(".story:not([hidden])");
    openBefore ??= folds.map((fold) => fold.open);
    folds.forEach((fold, at) => (fold.open = filtering || openBefore[at]));
    if (!filtering) openBefore = null;
    for (const link of links) {
      link.ariaCurrent = link.dataset.filter === category ? "true" : null;
      link.lastElementChild.textContent = counts.get(link.dataset.filter) ?? 0;
      link.classList.toggle("none", !counts.has(link.dataset.filter));
    }
    document.body.classList.toggle("filtering", filtering);
    matches.hidden = !filtering;
    const shown = counts.get(category);
    count.textContent = shown ? count.dataset.some.replace("#", shown) : count.dataset.none;
  }

  // The page may be written anew before a reload, so a fold is known by what it belongs to, not by its place.
  const nameOf = (fold) => fold.closest(".story")?.querySelector("h3").textContent ?? fold.parentElement.id;

  // The history entry lasts over a reload and Back, also for a file, and a fresh visit starts without one.
  function remember() {
    const open = all("details[open]").filter((fold) => openBefore?.[folds.indexOf(fold)] ?? true);
    history.replaceState({ query: search.value, source: source.value, category, open: open.map(nameOf) }, "");
  }

  // This runs before the page has loaded, so the browser finds the same layout when it restores the reader's place.
  function restore(state) {
    search.value = state.query;
    source.value = [...source.options].some((option) => option.value === state.source) ? state.source : "";
    category = links.some((link) => link.dataset.filter === state.category) ? state.category : "";
    for (const fold of all("details")) fold.open = state.open.includes(nameOf(fold));
    apply();
  }

  function change() {
    apply();
    const [columns] = all(".columns");
    if (columns.getBoundingClientRect().top < 0) columns.scrollIntoView();
    remember();
  }

  function reset() {
    form.reset();
    category = "";
    change();
  }

  for (const link of links) {
    link.addEventListener("click", (event) => {
      event.preventDefault();
      category = link.dataset.filter === category ? "" : link.dataset.filter;
      change();
    });
  }
  // While Chinese is being typed, the field holds pinyin, which would match nothing.
  form.addEventListener("input", (event) => event.isComposing || change());
  form.addEventListener("compositionend", change);
  form.addEventListener("submit", (event) => event.preventDefault());
  clear.addEventListener("click", reset);
  document.addEventListener("keydown", (event) => {
    if (event.isComposing || event.ctrlKey || event.metaKey) return;
    if (event.key === "Escape") reset();
    if (event.key === "/" && event.target !== search) {
      event.preventDefault();
      search.focus();
    }
  });
  document.addEventListener("toggle", (event) => (openBefore && folds.includes(event.target)) || remember(), true);
  form.hidden = false;
  if (history.state?.open) restore(history.state);
})();
