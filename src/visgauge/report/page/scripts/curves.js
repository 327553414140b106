// The curves, with a key that hides and shows each method.

function unpacked(packed) {
  packed.values ??= new Float64Array(new Uint16Array(bufferOf(packed.codes))).map(
    (code) => packed.low + packed.step * code,
  );
  return packed.values;
}

function curveSeries(board, options, hidden) {
  const drawn = [...board.methods.keys()].filter((method) => options.lines[method] && !hidden.includes(method));
  return drawn.map((index) => {
    const [line, method] = [options.lines[index], board.methods[index]];
    const [x, y] = [options.x ?? unpacked(line.x), unpacked(line.y)];
    const across = (point) => (Number.isInteger(x[point]) ? x[point] : x[point].toFixed(3));
    const describe = (point) =>
      `${textOf(method.name)}: ${options.yLabel} ${y[point].toFixed(3)} at ${options.xLabel} ${across(point)}`;
    return { look: method, x, y, describe };
  });
}

function curveKeys(board) {
  const hidden = choices.indices("hidden", []);
  const drawn = [...board.methods.keys()].filter((method) => board.plots.some((options) => options.lines[method]));
  const keys = drawn.map((index) => {
    const method = board.methods[index];
    const sample = draw(
      "svg",
      { width: 34, height: 10, "aria-hidden": true },
      seriesElement(method, "M0,5H34", ["17,5"]),
    );
    const click = () => choices.set({ hidden: toggled(hidden, index) });
    const attributes = {
      type: "button",
      class: "key",
      "aria-pressed": !hidden.includes(index),
      "data-focus": `key ${index}`,
      click,
    };
    return make("button", attributes, sample, textOf(method.name));
  });
  const all = [
    button("All", () => choices.set({ hidden: null })),
    button("None", () => choices.set({ hidden: drawn })),
  ];
  return [drawn.length > 1 && all, keys];
}

function curves(board) {
  if (!board.plots.length) return [];
  const plots = board.plots.map((options, index) =>
    plot(`plot${index}`, options, () => curveSeries(board, options, choices.indices("hidden", []))),
  );
  return [
    make("h2", {}, "Curves"),
    make("p", {}, "Point at a line, or use the arrow keys, to read it. Drag a box to zoom."),
    part(make("div", { class: "controls" }), () => curveKeys(board)),
    make("div", { class: "plots" }, plots),
  ];
}
