// Keeps what the user typed. A browser may refuse storage, and then it is kept only until the page is left.

const memory = new Map();

function withStorage(name, use) {
  try {
    return use(window[name]);
  } catch {
    return null;
  }
}

// This tab's own copy comes first, so that another tab does not replace it.
export function kept(key) {
  const read = (storage) => storage.getItem(key);
  return memory.get(key) ?? withStorage("sessionStorage", read) ?? withStorage("localStorage", read);
}

export function keep(key, text, { lasting = false } = {}) {
  const write = (storage) => storage.setItem(key, text);
  memory.set(key, text);
  withStorage("sessionStorage", write);
  if (lasting) withStorage("localStorage", write);
}
