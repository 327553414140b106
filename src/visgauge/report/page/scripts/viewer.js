// One case, large: a photo with its mask and maps, or two images with their matches.

const OVERLAY = {
  found: { label: "Found", colour: [255, 255, 255] },
  mistaken: { label: "False", colour: [213, 94, 0] },
  missed: { label: "Missed", colour: [0, 140, 220] },
};
// How much of the photo, and how much of those colours, an overlay shows.
const PHOTO_SHARE = 0.35;
const COLOUR_SHARE = 0.75;
const USUAL_THRESHOLD = 128;
const USUAL_TOLERANCE = 3;
const METHODS_AT_FIRST = 3;

function labelled(label, picture, ...more) {
  return make("figure", {}, make("figcaption", {}, make("b", {}, label), ...more), picture);
}

function swatch({ label, colour }) {
  return make("span", {}, make("span", { class: "swatch", style: { background: `rgb(${colour})` } }), label);
}

function slider(label, name, highest, usual, changed) {
  const first = Math.min(Math.max(Number(choices.peek(name) ?? usual) || 0, 0), highest);
  const shown = make("output", {}, String(first));
  const input = make("input", {
    type: "range",
    min: 0,
    max: highest,
    value: first,
    "aria-label": label,
    "data-focus": name,
  });
  input.addEventListener("input", () => {
    shown.textContent = input.value;
    changed(Number(input.value));
  });
  input.addEventListener("change", () => choices.set({ [name]: input.value }, { replaces: true }));
  return { element: make("label", {}, `${label} `, input, " ", shown), value: () => Number(input.value) };
}

async function pixelsOf(source, size) {
  const image = make("img", { src: source });
  await image.decode();
  const [width, height] = size ?? [image.naturalWidth, image.naturalHeight];
  const context = make("canvas", { width, height }).getContext("2d");
  context.drawImage(image, 0, 0, width, height);
  return context.getImageData(0, 0, width, height);
}

// Gives the figure, and a function that paints it for a threshold.
function overlay(name, pictures, method, threshold) {
  const canvas = make("canvas", { role: "img", "aria-label": `False and missed pixels of ${name}` });
  const shares = make("span", { class: "minor" });
  let layers = null;

  function paint() {
    if (!layers) return;
    const { mask, map, photo } = layers;
    const painted = new ImageData(mask.width, mask.height);
    const counts = { found: 0, mistaken: 0, missed: 0 };
    const level = threshold();
    for (let at = 0; at < mask.data.length; at += 4) {
      const [isObject, isChosen] = [mask.data[at] > 127, map.data[at] >= level];
      let kind = null;
      if (isChosen) kind = isObject ? "found" : "mistaken";
      else if (isObject) kind = "missed";
      if (kind) counts[kind]++;
      const behind = photo ? PHOTO_SHARE * photo.data[at + 1] : 0;
      for (let channel = 0; channel < 3; channel++)
        painted.data[at + channel] = behind + (kind ? COLOUR_SHARE * OVERLAY[kind].colour[channel] : 0);
      painted.data[at + 3] = 255;
    }
    canvas.getContext("2d").putImageData(painted, 0, 0);
    const share = (kind) => `${((100 * counts[kind]) / (mask.width * mask.height)).toFixed(1)}%`;
    shares.textContent = ` about ${share("mistaken")} of the image false, ${share("missed")} missed`;
  }

  pixelsOf(pictures.mask).then(async (mask) => {
    const size = [mask.width, mask.height];
    [canvas.width, canvas.height] = size;
    layers = {
      mask,
      map: await pixelsOf(pictures.maps[method], size),
      photo: pictures.photo && (await pixelsOf(pictures.photo, size)),
    };
    paint();
  });
  return { element: labelled(`${name}: errors`, canvas, shares), paint };
}

function mapPictures(board, pictures, methods, scoreOf) {
  const image = (src, alt) => make("img", { src, alt });
  const pair = (...figures) => make("div", { class: "pair" }, figures);
  const control = slider("Threshold", "threshold", 255, USUAL_THRESHOLD, () =>
    overlays.forEach((each) => each.paint()),
  );
  const overlays = methods.map((method) =>
    overlay(textOf(board.methods[method].name), pictures, method, control.value),
  );
  const figures = methods.map((method, place) => {
    const name = textOf(board.methods[method].name);
    const title = [name, board.methods[method].picturedSeed].filter(Boolean).join(", seed ");
    return pair(
      labelled(title, image(pictures.maps[method], `The map of ${name}`), scoreOf(method)),
      overlays[place].element,
    );
  });
  return [
    methods.length > 0 && make("div", { class: "controls" }, control.element, Object.values(OVERLAY).map(swatch)),
    make(
      "div",
      { class: "pictures" },
      pair(
        pictures.photo && labelled("Photo", image(pictures.photo, "The photo")),
        labelled("Mask", image(pictures.mask, "The mask")),
      ),
      figures,
    ),
  ];
}

function matchPictures(board, pictures, methods, scoreOf) {
  const [[firstWidth, firstHeight], [secondWidth, secondHeight]] = pictures.sizes;
  const offset = 1.02 * firstWidth;
  const colours = { right: OVERLAY.missed.colour, wrong: OVERLAY.mistaken.colour };
  const control = slider("Largest error (px)", "tolerance", 15, USUAL_TOLERANCE, () =>
    drawings.forEach((each) => each.paint()),
  );
  const drawings = methods.map((method) => {
    const matches = pictures.matches[method];
    const style = { "stroke-width": 1.2, "vector-effect": "non-scaling-stroke" };
    const lines = matches.map(([x1, y1, x2, y2]) => draw("line", { x1, y1, x2: x2 + offset, y2, ...style }));
    const tally = make("span", { class: "minor" });
    function paint() {
      const areRight = matches.map((match) => match[4] <= control.value());
      lines.forEach((line, index) =>
        filled(
          line,
          {
            stroke: `rgb(${areRight[index] ? colours.right : colours.wrong})`,
            "stroke-dasharray": areRight[index] ? "none" : "5 3",
          },
          [],
        ),
      );
      tally.textContent = matches.length
        ? `; ${areRight.filter(Boolean).length} of the ${matches.length} matches shown are right`
        : "; no matches";
    }
    paint();
    const name = textOf(board.methods[method].name);
    const picture = draw(
      "svg",
      {
        viewBox: `0 0 ${offset + secondWidth} ${Math.max(firstHeight, secondHeight)}`,
        role: "img",
        "aria-label": `The matches of ${name}`,
      },
      draw("image", { href: pictures.images[0], width: firstWidth, height: firstHeight }),
      draw("image", { href: pictures.images[1], x: offset, width: secondWidth, height: secondHeight }),
      lines,
    );
    return { element: labelled(name, picture, scoreOf(method), tally), paint };
  });
  const swatches = [
    swatch({ label: "Right", colour: colours.right }),
    swatch({ label: "Wrong (dashed)", colour: colours.wrong }),
  ];
  return [
    make("div", { class: "controls" }, control.element, swatches),
    make(
      "div",
      { class: "pictures" },
      drawings.map((each) => each.element),
    ),
  ];
}

function caseContent(board, item) {
  const pictures = board.cases?.[item];
  const measure = chosenItemMeasure(board);
  const scoreOf = (method) =>
    measure.codes[method] && ` ${textOf(measure.name)} ${itemCell(measure, method, item).words}`;
  if (!pictures) {
    const advice = board.areCasesLimited ? " A larger --picture-megabytes makes room for more." : "";
    const scores = board.itemScores.map((each) => ({
      words: each.name,
      direction: each.direction,
      key: (method) => itemValues(each, method)?.[item] ?? NaN,
      cell: (method) => itemCell(each, method, item),
    }));
    return [
      hasPictures(board) && make("p", {}, `This file holds no pictures of this ${board.itemName}.${advice}`),
      methodTable(board, "case", board.items[item], scores),
    ];
  }
  const offered = [...board.methods.keys()].filter((method) => (pictures.maps ?? pictures.matches)[method]);
  const usual = [...new Set([...chosenPair(board), ...offered])]
    .filter((method) => offered.includes(method))
    .slice(0, METHODS_AT_FIRST);
  const methods = choices.indices("shown", usual).filter((method) => offered.includes(method));
  const boxes = offered.map((method) =>
    tickBox(textOf(board.methods[method].name), methods.includes(method), () =>
      choices.set({ shown: toggled(methods, method) }, { replaces: true }),
    ),
  );
  return [
    make("div", { class: "controls" }, boxes),
    (pictures.maps ? mapPictures : matchPictures)(board, pictures, methods, scoreOf),
  ];
}

function viewer(board, dialog) {
  const item = board.itemScores.length ? choices.index("case", board.items.length, -1) : -1;
  if (item < 0) {
    dialog.close();
    return [];
  }
  if (!dialog.open) queueMicrotask(() => dialog.showModal());
  const embedded = Object.keys(board.cases ?? {}).map(Number);
  const step = (label, other) =>
    button(label, () => choices.set({ case: other }, { replaces: true }), {
      disabled: other === undefined ? "" : null,
    });
  const steps = embedded.length > 1 && [
    step(
      "Previous",
      embedded.findLast((each) => each < item),
    ),
    step(
      "Next",
      embedded.find((each) => each > item),
    ),
  ];
  const top = [
    make("h2", { id: "viewer-title" }, textOf(board.items[item])),
    steps,
    button("Close", () => choices.set({ case: null })),
  ];
  return [make("div", { class: "controls" }, top), caseContent(board, item)];
}
