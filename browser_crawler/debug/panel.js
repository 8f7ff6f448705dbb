// The panel: the verdict, what each selector matched, and the items read.
(make, { proceed, reveal }) => {
  const element = make("aside", "");
  const button = (className, text, hint, action) => {
    const made = make("button", className, text);
    made.title = hint;
    made.addEventListener("click", action);
    return made;
  };
  const title = make("b", ""), body = make("div", "body");
  const onward = button("continue", "Continue", "Go on with the crawl", proceed);
  const move = button("", "⇄", "Move to the other side", () => element.classList.toggle("left"));
  const fold = button("", "–", "Fold or unfold", () => element.classList.toggle("folded"));
  element.append(make("header", "", title, move, fold, onward), body);
  // The page would take a click here for one on its own background.
  for (const type of ["click", "pointerdown", "mousedown"]) element.addEventListener(type, (e) => e.stopPropagation());

  const stepList = (steps) => make("ol", "steps", ...steps.map((step) => make("li", step.state, step.text)));

  // While steps run, their clicks must reach whatever lies under the panel.
  function showSteps(name, steps) {
    title.textContent = name;
    element.classList.add("stepping");
    body.replaceChildren(stepList(steps));
    body.querySelector(".running")?.scrollIntoView({ block: "nearest" });
  }

  function show(view) {
    element.classList.remove("stepping");
    const name = (field) => {
      const made = make("span", "name", field);
      made.style.setProperty("--colour", view.colours[field] ?? "#16a34a");
      return made;
    };
    const count = (each) =>
      make("div", `count ${each.tone}`, name(each.name), make("code", "", each.selector), make("span", "", each.text));
    const item = (each) => {
      const values = each.values.map(([field, value]) => make("div", "value", name(field), make("span", "", value)));
      const made = make("li", "", make("b", "", each.title), ...values);
      if (each.row !== null) made.value = each.row + 1;
      made.addEventListener("click", () => reveal(each.row));
      return made;
    };
    title.textContent = view.title;
    onward.hidden = !view.held;
    body.replaceChildren(
      ...(view.error ? [make("p", "verdict bad", view.error)] : []),
      make("p", `verdict ${view.error ? "stale" : view.tone}`, view.headline),
      ...view.notes.map((note) => make("p", "note", note)),
      ...(view.steps.length ? [stepList(view.steps)] : []),
      make("div", "counts", ...view.counts.map(count)),
      make("ol", "", ...view.items.map(item)),
    );
  }

  return { element, show, showSteps };
}
