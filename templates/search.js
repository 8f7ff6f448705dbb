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
