// Stops or resumes the drawing of a page. A constructed style sheet changes no markup, and no policy forbids it.
(isDrawn) => {
  try {
    const mark = Symbol.for("browser-crawler.undrawn");
    const sheets = document.adoptedStyleSheets.filter((sheet) => !sheet[mark]);
    if (!isDrawn) {
      const sheet = Object.assign(new CSSStyleSheet(), { [mark]: true });
      // The height keeps a script that measures the page from taking it for scrolled to its end.
      sheet.replaceSync(":root { content-visibility: hidden !important; min-height: 100000px !important }");
      sheets.push(sheet);
    }
    document.adoptedStyleSheets = sheets;
  } catch {} // The page has replaced one of these with its own, and is drawn as usual.
}
