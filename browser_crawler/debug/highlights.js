// Draws the rows' outlines and the fields' labels on a canvas that covers the viewport.
(canvas) => {
  const ROW = "#16a34a", BAD = "#dc2626", HEIGHT = 11, FONT = "600 9px system-ui, sans-serif";
  const pen = canvas.getContext("2d");
  let drawn;

  function boxOf(element) {
    if (!element?.isConnected) return null;
    let box = element.getBoundingClientRect();
    if (!box.width || !box.height) { // `display: contents`, or a box that holds only floats.
      const range = new Range();
      range.selectNodeContents(element);
      box = range.getBoundingClientRect();
    }
    return box.width && box.height ? { x: box.x, y: box.y, width: box.width, height: box.height } : null;
  }
  const inView = (box) => box && box.y < innerHeight && box.y + box.height > 0;
  const shared = (a, b) =>
    Math.max(0, Math.min(a.x + a.width, b.x + b.width) - Math.max(a.x, b.x)) *
    Math.max(0, Math.min(a.y + a.height, b.y + b.height) - Math.max(a.y, b.y));

  function shapes(rows, nodes) {
    const found = [];
    rows.forEach((row, index) => {
      const own = [], box = boxOf(nodes.get(row.node));
      for (const [node, marks] of Map.groupBy(row.marks, (mark) => mark.node)) {
        const field = (marks.find((mark) => mark.name === "title") ?? marks[0]).name;
        const label = marks.map((mark) => (mark.empty ? `${mark.name}: empty` : mark.name)).join(" · ");
        const bad = marks.every((mark) => mark.empty);
        own.push({ box: boxOf(nodes.get(node)), label, field, bad, whole: node === row.node });
      }
      const lacks = row.empty.filter((name) => !row.marks.some((mark) => mark.name === name));
      const named = row.usable ? lacks : lacks.filter((name) => name === "title" || name === "url");
      const note = named.length ? `no ${named.join(", ")}` : "";
      const whole = own.find((shape) => shape.whole)?.label;
      const label = [`${index + 1}`, row.usable ? "" : "unusable", whole].filter(Boolean).join(" · ");
      found.push({ box, label, note, bad: !row.usable }, ...own.filter((shape) => !shape.whole));
    });
    return found.filter((shape) => inView(shape.box));
  }

  // Where the page has text on screen, which labels should leave readable.
  function textBoxes(shown) {
    const boxes = [], range = new Range();
    for (const element of shown) {
      const walker = document.createTreeWalker(element, NodeFilter.SHOW_TEXT);
      while (boxes.length < 1500 && walker.nextNode()) {
        if (!walker.currentNode.data.trim()) continue;
        range.selectNodeContents(walker.currentNode);
        boxes.push(...[...range.getClientRects()].filter(inView));
      }
    }
    return boxes;
  }

  // Takes the place that hides least, and of equals the nearest. A place is [x, y, how far from what it names].
  function tag(text, colour, placesFor, taken) {
    const width = Math.ceil(pen.measureText(text).width) + 5, most = canvas.clientWidth - width;
    const places = placesFor(width).map(([x, y, far]) => ({ x: Math.max(0, Math.min(x, most)), y, width, height: HEIGHT, far }));
    const [top, bottom] = [Math.min, Math.max].map((end) => end(...places.map((place) => place.y)));
    const near = taken.filter((box) => box.y < bottom + HEIGHT && box.y + box.height > top);
    const cost = (place) => near.reduce((sum, box) => sum + shared(place, box) * (box.weight ?? 1), 0);
    const best = places.map((place, at) => [cost(place) + (place.far ?? 12 * at), place]).sort((a, b) => a[0] - b[0])[0][1];
    taken.push({ ...best, x: best.x - 1, width: width + 2, weight: 5 });
    pen.fillStyle = colour;
    pen.fillRect(best.x, best.y, width, HEIGHT);
    pen.fillStyle = "#fff";
    pen.fillText(text, best.x + 2.5, best.y + 8.5);
  }

  function draw(rows, nodes, colours) {
    const shown = shapes(rows, nodes);
    const picture = JSON.stringify([shown, colours, canvas.clientWidth, canvas.clientHeight, devicePixelRatio]);
    if (picture === drawn) return;
    drawn = picture;
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = canvas.clientHeight * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = FONT;
    const colourOf = (shape) => (shape.bad ? BAD : shape.field ? colours[shape.field] : ROW);
    for (const shape of shown) {
      const { x, y, width, height } = shape.box;
      pen.strokeStyle = colourOf(shape);
      pen.fillStyle = `${colourOf(shape)}${shape.field || shape.bad ? "1c" : "08"}`;
      pen.lineWidth = shape.field ? 1 : 1.5;
      pen.setLineDash(shape.bad ? [4, 3] : []);
      pen.fillRect(x, y, width, height);
      pen.strokeRect(x - 0.5, y - 0.5, width + 1, height + 1);
    }
    const marked = rows.flatMap((row) => [row, ...row.marks]).map(({ node }) => nodes.get(node));
    const taken = textBoxes(new Set(marked.filter((element) => inView(boxOf(element)))));
    for (const shape of shown) {
      const { x, y, width, height } = shape.box, right = x + width, below = y + height;
      const level = y + Math.max(0, Math.min(height - HEIGHT, 8) / 2);
      // In a dense list the only room is further along the line, where the colour tells whose label it is.
      const further = Array.from({ length: 40 }, (_, step) => [right + 8 * step + 8, level, 60 + step]);
      const beside = (w) => [[right + 1, level], [x, y - HEIGHT], [x - w - 1, level], [x, below], ...further];
      tag(shape.label, colourOf(shape), shape.field ? beside : (w) => [[x - w, y], [x, y], [x, y - HEIGHT]], taken);
    }
    for (const { box, note, bad } of shown.filter((shape) => shape.note)) {
      const y = Math.min(box.y + box.height, innerHeight) - HEIGHT;
      const along = (w) => [0.4, 0.5, 0.6, 0.7, 0.2, 1].map((part) => [box.x + (box.width - w) * part, y]).concat([[box.x + box.width, y]]);
      tag(note, bad ? BAD : "#78716c", along, taken);
    }
  }

  return { shapes, draw };
}
