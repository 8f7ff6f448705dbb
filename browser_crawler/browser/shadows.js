// Returns a copy of the document with each open shadow root in its host's place, or null if there is no such root.
// The copy loads and runs nothing. Each of its elements knows its `original`.
() => {
  if (!Array.prototype.some.call(document.querySelectorAll("*"), (element) => element.shadowRoot)) return null;
  const inert = document.implementation.createHTMLDocument();
  const add = (node, parent) => {
    const inShadow = node.nodeType === Node.ELEMENT_NODE && node.getRootNode() !== document;
    if (inShadow && node.localName === "style") return;
    if (inShadow && node.localName === "slot") {
      const assigned = node.assignedNodes();
      for (const child of assigned.length ? assigned : node.childNodes) add(child, parent);
      return;
    }
    const copy = parent.appendChild(inert.importNode(node, node.localName === "template"));
    copy.original = node;
    for (const child of node.shadowRoot?.childNodes ?? []) add(child, copy);
    for (const child of node.childNodes) if (!child.assignedSlot) add(child, copy);
  };
  inert.documentElement.remove();
  add(document.documentElement, inert);
  return inert;
}
