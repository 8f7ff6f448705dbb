function (loaded, forNow) {
  // WebKit starts a script's redirect from a timer, so a page with nothing else to load finishes first, and is the
  // one that Splash captures. Chromium would leave at once.
  if (window !== top || !window.navigation) return;
  const BLOCKED_MS = 1000;
  const LOADS_MORE = "[src], [srcset], object[data], link[rel~=stylesheet i]";
  // Not readyState: submitting a form completes the document, which then never gets its load event.
  addEventListener("load", () => (loaded = true));
  let leaving = false;
  let leave;
  let free = false;
  globalThis.forgetDeparture = () => void (leave = undefined);
  globalThis.letGo = () => {
    free = true;
    if (!leaving) leave?.();
  };
  navigation.addEventListener("navigate", (event) => {
    // A posted form could not be sent again later.
    if (event.destination.sameDocument || (!loaded && (leaving || event.formData))) return;
    if (free || (forNow && (event.formData || event.navigationType === "traverse"))) return;
    event.preventDefault();
    const how = { push: "assign", reload: "reload" }[event.navigationType] ?? "replace";
    leave = () => location[how](event.destination.url);
    const later = (delay) =>
      setTimeout(() => {
        if (loaded || leaving) return;
        leaving = true;
        leave?.();
      }, delay);
    // Even with nothing to load, a timer can come before the load event.
    const parsed = () => later(document.querySelector(LOADS_MORE) ? 0 : BLOCKED_MS);
    if (document.readyState !== "loading") return parsed();
    document.addEventListener("DOMContentLoaded", parsed);
    later(BLOCKED_MS);
  });
}
