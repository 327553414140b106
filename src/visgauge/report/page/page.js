"use strict";
// Every name reaches the page as a text node or an attribute's value, and never as markup.
const boards = JSON.parse(document.getElementById("data").textContent);
const COLOURS = ["#0072B2", "#D55E00", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#000000"];
const DASHES = ["", "7 3", "2 3", "8 3 2 3", "9 2 2 2 2 2", "13 5"];
const SVG_TAGS = ["svg", "path", "text", "line"];
const CASES = 4;

function make(tag, attributes = {}, ...children) {
  const node = SVG_TAGS.includes(tag) ? document.createElementNS("http://www.w3.org/2000/svg", tag) : document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") node.addEventListener(name, value);
    else if (value !== null) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child !== null));
  return node;
}

function unpacked(packed) {
  if (!packed.values) {
    const bytes = atob(packed.codes), { low, step, width } = packed;
    packed.values = new Float32Array(bytes.length / width).map((_, index) => {
      const code = width === 1 ? bytes.charCodeAt(index) : bytes.charCodeAt(2 * index) + 256 * bytes.charCodeAt(2 * index + 1);
      return code === 256 ** width - 1 ? NaN : low + step * code;
    });
  }
  return packed.values;
}

const arrowed = (heading) => `${heading.label} ${heading.higher_is_better ? "↑" : "↓"}`;
const direction = (heading) => (heading.higher_is_better ? 1 : -1);
const table = (head, rows) => make("div", { class: "scroll" }, make("table", {}, make("thead", {}, make("tr", {}, head)), make("tbody", {}, rows)));

function stroke(method) {
  const dashes = DASHES[Math.floor(method.look / COLOURS.length) % DASHES.length];
  return { stroke: COLOURS[method.look % COLOURS.length], "stroke-dasharray": dashes, "stroke-width": method.own ? 3 : 1.6 };
}

// A part of the page that `draw` fills again whenever one of its menus changes.
function withMenus(menus, draw) {
  const body = make("div");
  const redraw = () => body.replaceChildren(...draw(...selects.map((select) => select.selectedIndex)));
  const selects = menus.map(([label, options, chosen]) => {
    const select = make("select", { "aria-label": label, change: redraw }, options.map((text) => make("option", {}, text)));
    select.selectedIndex = chosen;
    return select;
  });
  redraw();
  return [make("div", { class: "controls" }, selects), body];
}

function leaderboard(board) {
  const holder = make("div"), details = [...new Set(board.methods.flatMap((method) => Object.keys(method.details)))];
  function score(cell, { decimals }) {
    if (!cell) return make("td", {}, "-");
    const [value, place, interval, differs] = cell;
    const bounds = interval && make("small", {}, interval.map((end) => end.toFixed(decimals)).join("–"));
    return make("td", {}, differs ? "† " : "", make("span", { class: `place-${place}` }, value.toFixed(decimals)), bounds);
  }
  function draw(sorted, sign) {
    const column = board.columns[sorted], order = board.methods.map((_, index) => index);
    const merit = (index) => (column.cells[index] ? sign * direction(column) * column.cells[index][0] : -Infinity);
    order.sort(column ? (one, two) => merit(two) - merit(one) : (one, two) => sign * (one - two));
    const head = ["Method", ...board.columns.map(arrowed)].map((label, place) => {
      const isSorted = place - 1 === sorted, falls = column ? sign * direction(column) > 0 : sign < 0;
      const click = () => { draw(place - 1, isSorted ? -sign : 1); holder.querySelectorAll("th button")[place].focus(); };
      return make("th", { "aria-sort": isSorted ? (falls ? "descending" : "ascending") : null }, make("button", { click }, label));
    });
    const rows = order.map((index) => {
      const method = board.methods[index], scores = board.columns.map((each) => score(each.cells[index], each));
      return make("tr", { class: method.own ? "own" : null }, make("td", {}, method.name), scores, details.map((key) => make("td", {}, method.details[key] ?? "-")));
    });
    holder.replaceChildren(table([...head, ...details.map((key) => make("th", {}, key))], rows));
  }
  draw(-1, 1);
  return [make("h2", {}, board.caption), make("p", {}, `${board.legend} Small figures are 95% intervals. Click a heading to sort.`), holder];
}

function curves(board) {
  if (!board.plots.length) return [];
  const shown = board.methods.map(() => true), paths = board.methods.map(() => []);
  const holder = make("div", { class: "plots" }), tip = make("div", { id: "tip", hidden: "" });
  function hover(chosen) {
    holder.classList.toggle("hovering", chosen !== null);
    paths.forEach((own, index) => own.forEach((path) => path.classList.toggle("hovered", index === chosen)));
  }
  function show(index, isShown) {
    shown[index] = isShown;
    keys[index].setAttribute("aria-pressed", isShown);
    for (const path of paths[index]) path.style.display = isShown ? "" : "none";
  }
  const keys = board.methods.map((method, index) => {
    const events = { click: () => show(index, !shown[index]), mouseenter: () => hover(index), mouseleave: () => hover(null) };
    const sample = make("svg", { width: 26, height: 8 }, make("line", { x1: 0, x2: 26, y1: 4, y2: 4, ...stroke(method) }));
    return make("button", { class: "key", "aria-pressed": true, ...events }, sample, method.name);
  });
  for (const plot of board.plots) {
    const lines = plot.lines.map((line) => line && line.map(unpacked)), scale = plot.is_logarithmic ? Math.log10 : (x) => x;
    const xs = lines.filter(Boolean).flatMap(([x]) => [x[0], x.at(-1)]), isShare = Math.max(...xs) <= 1.001;
    const [low, high] = isShare ? [0, 1] : [Math.min(...xs), Math.max(...xs)];
    const across = (x) => 42 + (266 * (scale(x) - scale(low))) / (scale(high) - scale(low)), down = (y) => 222 - 196 * y;
    const fifths = [0, 0.2, 0.4, 0.6, 0.8, 1];
    const ticks = plot.is_logarithmic ? [100, 1000, 10000] : fifths.map((share) => share * (high > 100 ? 250 : high)).filter((x) => x >= low);
    const label = (text, x, y, more = {}) => make("text", { x, y, "text-anchor": "middle", ...more }, String(text));
    const rule = (x1, y1, x2, y2) => make("line", { x1, y1, x2, y2, stroke: "#e3e6ea" });
    function mousemove(event) {
      const at = new DOMPoint(event.clientX, event.clientY).matrixTransform(picture.getScreenCTM().inverse());
      let nearest = { gap: 30, index: null };
      lines.forEach((line, index) => line && shown[index] && line[0].forEach((x, point) => {
        const y = line[1][point], gap = Math.hypot(across(x) - at.x, down(y) - at.y);
        if (gap < nearest.gap) nearest = { gap, index, x, y };
      }));
      hover(nearest.index);
      tip.hidden = nearest.index === null;
      if (tip.hidden) return;
      tip.textContent = `${board.methods[nearest.index].name}: ${plot.y_label} ${nearest.y.toFixed(3)} at ${Number(nearest.x.toPrecision(3))}`;
      tip.style.left = `${Math.min(event.clientX + 12, innerWidth - tip.offsetWidth - 20)}px`;
      tip.style.top = `${event.clientY + 14}px`;
    }
    const picture = make(
      "svg", { viewBox: "0 0 320 260", role: "img", "aria-label": plot.title, mousemove, mouseleave: () => { hover(null); tip.hidden = true; } },
      fifths.flatMap((y) => [rule(42, down(y), 308, down(y)), label(y.toFixed(1), 29, down(y) + 4)]),
      ticks.flatMap((x) => [rule(across(x), 26, across(x), 222), label(Number(x.toPrecision(3)), across(x), 236)]),
      label(plot.title, 175, 16, { "font-weight": 600 }), label(plot.x_label, 175, 253), label(plot.y_label, -124, 11, { transform: "rotate(-90)" }),
    );
    lines.forEach((line, index) => {
      if (!line) return;
      const points = Array.from(line[0], (x, point) => `${across(x).toFixed(1)},${down(line[1][point]).toFixed(1)}`);
      paths[index].push(picture.appendChild(make("path", { class: "curve", d: `M${points.join("L")}`, ...stroke(board.methods[index]) })));
    });
    holder.append(picture);
  }
  const all = (text, isShown) => make("button", { click: () => keys.forEach((_, index) => show(index, isShown)) }, text);
  return [make("h2", {}, "Curves"), make("div", { class: "controls" }, all("All", true), all("None", false), keys), holder, tip];
}

function itemRow(board, measure, method) {
  return unpacked(board.itemScores[measure]).subarray(method * board.items.length, (method + 1) * board.items.length);
}

// The items with the highest merit, each with the pictures that the page holds of it.
function cases(board, merits, measure, methods) {
  const order = Array.from(merits.keys()).filter((item) => !Number.isNaN(merits[item]));
  order.sort((one, two) => merits[two] - merits[one]);
  const figures = order.slice(0, CASES).map((item) => {
    const tiles = board.hasTiles ? [...(board.hasPhotos ? ["photo"] : []), "mask", ...methods] : [];
    const pictures = tiles.map((column) => {
      const content = board.tiles[`${item}/${column}`], name = board.methods[column]?.name ?? column;
      return content ? make("img", { src: `data:image/webp;base64,${content}`, alt: name, title: name }) : make("span", { class: "absent" }, "not in this file");
    });
    const values = methods.map((method) => `${board.methods[method].name} ${itemRow(board, measure, method)[item].toFixed(2)}`);
    return make("figure", {}, pictures, make("figcaption", {}, make("b", {}, board.items[item]), `: ${values.join(", ")}`));
  });
  return make("div", { class: "cases" }, figures.length ? figures : "None.");
}

function headToHead(board) {
  const count = board.methods.length, names = board.methods.map((method) => method.name);
  if (count < 2 || !board.itemScores.length) return [];
  function draw(one, two, measure) {
    if (one === two) return [make("p", {}, "Choose two different methods.")];
    const [early, late] = [Math.min(one, two), Math.max(one, two)], pair = early * count - (early * (early + 1)) / 2 + late - early - 1;
    const rows = board.columns.filter((column) => column.cells[one] && column.cells[two]).map((column) => {
      const [first, second] = [one, two].map((index) => column.cells[index][0]), [low, high, p] = column.pairs?.[pair] ?? [];
      const fixed = (value) => value.toFixed(column.decimals), bounds = one < two ? [low, high] : [-high, -low];
      const verdict = p < 0.05 ? `${names[direction(column) * (first - second) > 0 ? one : two]} is better` : "Not shown to differ";
      const tested = column.pairs ? [bounds.map(fixed).join(" to "), p < 0.001 ? "< 0.001" : p.toFixed(3), verdict] : ["-", "-", "-"];
      return make("tr", {}, [arrowed(column), ...[first, second, first - second].map(fixed), ...tested].map((text) => make("td", {}, text)));
    });
    const head = ["Measure", names[one], names[two], "Difference", "95% interval", "Corrected p", ""].map((text) => make("th", {}, text));
    const sides = [[one, two], [two, one]].flatMap(([winner, loser]) => {
      const other = itemRow(board, measure, loser), sign = direction(board.itemScores[measure]);
      const leads = itemRow(board, measure, winner).map((value, item) => sign * (value - other[item])).map((lead) => (lead > 0 ? lead : NaN));
      const wins = `${leads.filter((lead) => lead > 0).length} of ${board.items.length} ${board.itemName}s`;
      return [make("h3", {}, `${names[winner]} leads on ${wins}, most on these`), cases(board, leads, measure, [one, two])];
    });
    return [table(head, rows), ...sides];
  }
  const own = Math.max(board.methods.findIndex((method) => method.own), 0);
  const menus = [["First method", names, own], ["Second method", names, own ? 0 : 1], ["Measure", board.itemScores.map(arrowed), 0]];
  return [make("h2", {}, "Head to head"), ...withMenus(menus, draw)];
}

function worstCases(board) {
  if (!board.itemScores.length) return [];
  const own = Math.max(board.methods.findIndex((method) => method.own), 0);
  const menus = [["Method", board.methods.map((method) => method.name), own], ["Measure of the worst cases", board.itemScores.map(arrowed), 0]];
  const draw = (method, measure) => {
    const faults = itemRow(board, measure, method).map((value) => -direction(board.itemScores[measure]) * value);
    return [make("p"), cases(board, faults, measure, [method])];
  };
  return [make("h2", {}, "Worst cases"), ...withMenus(menus, draw)];
}

function notes(board) {
  const facts = Object.entries(board.facts).flatMap(([name, value]) => [make("dt", {}, name), make("dd", {}, typeof value === "string" ? value : JSON.stringify(value))]);
  return [make("h2", {}, "Notes and protocol"), make("ul", {}, board.notes.map((note) => make("li", {}, note))), make("dl", {}, facts)];
}

function open(chosen) {
  const board = boards[chosen], keys = Object.keys(board.tiles);
  Object.assign(board, { hasTiles: keys.length > 0, hasPhotos: keys.some((key) => key.endsWith("photo")) });
  tabs.forEach((tab, index) => tab.setAttribute("aria-pressed", index === chosen));
  const sections = [leaderboard, curves, headToHead, worstCases, notes].map((part) => make("section", { id: part.name }, part(board)));
  document.querySelector("main").replaceChildren(...sections);
}

const tabs = boards.map((board, index) => make("button", { click: () => open(index) }, board.title));
document.querySelector("nav").append(...tabs);
open(0);
