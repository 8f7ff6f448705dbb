// Lists the texts that a document shows, with a function that puts others in their place.
() => {
  const places = [], roots = [document];
  for (const root of roots) {
    const walker = document.createTreeWalker(root, NodeFilter.SHOW_ELEMENT | NodeFilter.SHOW_TEXT);
    for (let node; (node = walker.nextNode()); ) {
      if (node.shadowRoot) roots.push(node.shadowRoot);
      if (node.matches?.("input, textarea")) places.push([node, "value"]);
      else if (node.nodeType === Node.TEXT_NODE && !node.parentElement?.matches("script, style")) places.push([node, "data"]);
    }
  }
  return {
    texts: places.map(([node, key]) => node[key]),
    replace: (changes) => changes.forEach(([at, text]) => { places[at][0][places[at][1]] = text; }),
  };
}
