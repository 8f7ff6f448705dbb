function () {
  // Chromium drops the fraction from a meta refresh's delay, so 0.5 means at once. WebKit waits for all of it.
  if (window !== top || !window.navigation) return;
  addEventListener("load", () => {
    const content = document.querySelector("meta[http-equiv=refresh i]")?.content ?? "";
    const [, delay, address] = /^\s*(\d*\.\d+)\s*[;,]?\s*(?:url\s*=\s*)?['"]?(.*?)['"]?$/is.exec(content.trim()) ?? [];
    if (!delay) return;
    const due = performance.now() + delay * 1000;
    const target = URL.parse(address || location.href, document.baseURI)?.href;
    let timer;
    navigation.addEventListener("navigate", (event) => {
      if (event.defaultPrevented || event.destination.sameDocument) return;
      clearTimeout(timer);
      if (event.destination.url !== target || event.formData || performance.now() >= due) return;
      event.preventDefault();
      timer = setTimeout(() => (address ? location.replace(target) : location.reload()), due - performance.now() + 1);
    });
  });
}
