// Tables that sort, turn pages and can be copied.
// A column has `words`, `cell(row)` and, if it sorts, `key(row)` and the `direction` in which its values get better.
// A cell has `words`, and may have a `mark`, `signs`, `small` figures, and something to do on a `click`.

const GAP = { words: "-", isGap: true };
const COLUMNS_ON_PAPER = 6;
const byName = new Intl.Collator("en", { numeric: true }).compare;

function sortedRows(rows, column, sign) {
  if (!column?.key) return rows;
  const keyed = rows.map((row) => [column.key(row), row]);
  // Rows without a value come last either way.
  const known = keyed.filter(([key]) => !Number.isNaN(key));
  known.sort(([one], [two]) => sign * (typeof one === "string" ? byName(one, two) : one - two));
  return [...known, ...keyed.filter(([key]) => Number.isNaN(key))].map(([, row]) => row);
}

function cellElement(cell, column) {
  const text = textOf(cell.words);
  const content = cell.click ? button(text, cell.click) : make("span", { class: cell.mark || null }, text);
  const small = (cell.small ?? []).map((figures) => make("small", {}, figures));
  return make("td", { class: column.isWords ? "words" : null }, cell.signs ? `${cell.signs} ` : null, content, small);
}

function pageTurner(name, page, size, count) {
  const turn = (label, to) =>
    button(label, () => choices.set({ [`${name}Page`]: to }), { disabled: to < 0 || to * size >= count ? "" : null });
  const shown = `${page * size + 1} to ${Math.min((page + 1) * size, count)} of ${count.toLocaleString("en")}`;
  return make("div", { class: "controls minor paging" }, turn("Previous", page - 1), shown, turn("Next", page + 1));
}

// On paper nothing scrolls, so a wide table becomes several, each with the first column.
function blocksOf(columns) {
  const places = [...columns.keys()];
  if (!choices.text("printing")) return [places];
  const count = Math.ceil((columns.length - 1) / COLUMNS_ON_PAPER) || 1;
  const size = Math.ceil((columns.length - 1) / count);
  return Array.from({ length: count }, (_, block) => [0, ...places.slice(1 + block * size, 1 + (block + 1) * size)]);
}

// `usual` is the column that sorts the rows, and its sign, until the reader chooses another.
function table({ name, caption, columns, rows, isOwn = () => false, pageSize = Infinity, usual = [-1, 1] }) {
  return part(make("div", { class: "table" }), () => {
    const sorted = choices.index(`${name}Sort`, columns.length, usual[0]);
    const sign = choices.index(`${name}Falls`, 2, usual[1] < 0 ? 1 : 0) ? -1 : 1;
    const ordered = sortedRows(rows, columns[sorted], sign);
    const pages = Math.ceil(rows.length / pageSize);
    const page = pages > 1 ? choices.index(`${name}Page`, pages) : 0;

    function heading(place) {
      const column = columns[place];
      const attributes = { scope: "col", class: column.isWords ? "words" : null };
      if (!column.key) return make("th", attributes, textOf(column.words));
      const falls = place === sorted ? sign > 0 : column.direction > 0;
      const sort = () =>
        choices.set({ [`${name}Sort`]: place, [`${name}Falls`]: Number(falls), [`${name}Page`]: null });
      if (place === sorted) attributes["aria-sort"] = sign < 0 ? "descending" : "ascending";
      return make("th", attributes, button(textOf(column.words), sort));
    }
    const shown = pages > 1 ? ordered.slice(page * pageSize, (page + 1) * pageSize) : ordered;
    function grid(places) {
      const lines = shown.map((row) => {
        const cells = places.map((place) => cellElement(columns[place].cell(row), columns[place]));
        return make("tr", { class: isOwn(row) ? "own" : null }, cells);
      });
      const head = make("thead", {}, make("tr", {}, places.map(heading)));
      const attributes = { class: "scroll", tabindex: 0, role: "region", "aria-label": textOf(caption) };
      return make("div", attributes, make("table", {}, head, make("tbody", {}, lines)));
    }
    return [
      blocksOf(columns).map(grid),
      pages > 1 && pageTurner(name, page, pageSize, rows.length),
      copyButtons(caption, columns, () => ordered.map((row) => columns.map((column) => column.cell(row)))),
    ];
  });
}
