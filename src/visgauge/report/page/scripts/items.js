// Single images, sequences or pairs: the list of them all, and one method's scores against another's.

const NO_SCORE = -32768;
const ITEMS_ON_A_PAGE = 15;

// Each score comes in units of its last digit.
function itemValues(measure, method) {
  if (!measure.codes[method]) return null;
  measure.values ??= [];
  measure.values[method] ??= new Float64Array(new Int16Array(bufferOf(measure.codes[method]))).map((code) =>
    code === NO_SCORE ? NaN : code / 10 ** measure.decimals,
  );
  return measure.values[method];
}

function itemCell(measure, method, item) {
  const value = itemValues(measure, method)?.[item] ?? NaN;
  return Number.isNaN(value) ? GAP : { words: value.toFixed(Math.max(measure.decimals, 0)) };
}

function chosenItemMeasure(board) {
  return board.itemScores[choices.index("measure", board.itemScores.length)];
}

function itemMeasureMenu(board, label) {
  const names = board.itemScores.map((measure, index) => [index, measure.name]);
  return names.length > 1
    ? menu(label, "measure", names, board.itemScores.indexOf(chosenItemMeasure(board)))
    : textOf(names[0][1]);
}

function hasPictures(board) {
  return Object.keys(board.cases ?? {}).length > 0;
}

function scatter(board, one, two) {
  const measure = board.itemScores.length > 0 && chosenItemMeasure(board);
  if (!measure || !measure.codes[one] || !measure.codes[two]) return [];
  const [own, other] = [one, two].map((method) => itemValues(measure, method));
  const [ownName, otherName] = [one, two].map((method) => textOf(board.methods[method].name));
  const items = [...board.items.keys()].filter((item) => !Number.isNaN(own[item] + other[item]));
  if (!items.length) return [];
  items.sort((first, second) => other[first] - other[second]);

  function series(members, look) {
    function describe(point) {
      const item = members[point];
      const [ownScore, otherScore] = [one, two].map((method) => itemCell(measure, method, item).words);
      return `${textOf(board.items[item])}: ${ownName} ${ownScore}, ${otherName} ${otherScore}`;
    }
    return {
      look: { ...look, dashes: [] },
      x: members.map((item) => other[item]),
      y: members.map((item) => own[item]),
      describe,
      open: (point) => choices.set({ case: members[point], shown: [one, two] }),
    };
  }
  const groups = [
    series(
      items.filter((item) => !board.cases?.[item]),
      { colour: "#777777", marker: hasPictures(board) ? "." : "o" },
    ),
    series(
      items.filter((item) => board.cases?.[item]),
      { colour: board.methods[one].colour, marker: "o" },
    ),
  ];
  const values = items.flatMap((item) => [own[item], other[item]]);
  const [low, high] = [Math.min, Math.max].map((extreme) => values.reduce((first, second) => extreme(first, second)));
  const range = low < high ? [low, high] : [low - 1, high + 1];
  const options = {
    title: textOf(measure.name),
    xLabel: otherName,
    yLabel: ownName,
    xRange: range,
    yRange: range,
    isScatter: true,
  };

  const leads = (ahead, behind) =>
    items.filter((item) => measure.direction * (ahead[item] - behind[item]) > 0).length.toLocaleString("en");
  const among = counted(items.length, board.itemName);
  const sentences = [
    `Of ${among}, ${ownName} leads on ${leads(own, other)} and ${otherName} on ${leads(other, own)}.`,
    "Click a dot to open it.",
    groups.every((group) => group.x.length) && "The large dots have pictures.",
  ];
  return [
    make("h3", {}, `Each ${board.itemName}`),
    make("p", {}, sentences.filter(Boolean).join(" ")),
    board.itemScores.length > 1 && make("div", { class: "controls" }, itemMeasureMenu(board, "Measure of the dots")),
    make(
      "div",
      { class: "scatter" },
      plot(`scatter${one}_${two}_${board.itemScores.indexOf(measure)}`, options, () =>
        groups.filter((group) => group.x.length),
      ),
    ),
  ];
}

function itemList(board) {
  const measure = chosenItemMeasure(board);
  const sought = (choices.text("search") ?? "").toLowerCase();
  const needsPictures = choices.text("pictured") !== null;
  const name = (item) => textOf(board.items[item]);
  const rows = [...board.items.keys()].filter(
    (item) => name(item).toLowerCase().includes(sought) && (!needsPictures || board.cases?.[item]),
  );
  if (!rows.length) return make("p", {}, `No ${board.itemName} fits.`);

  const scored = [...board.methods.keys()].filter((method) => measure.codes[method]);
  const own = ownMethod(board, scored);
  const columns = [
    {
      words: capitalised(board.itemName),
      direction: -1,
      key: name,
      cell: (item) => ({ words: board.items[item], click: () => choices.set({ case: item }) }),
    },
    ...[own, ...scored.filter((method) => method !== own)].map((method) => ({
      words: board.methods[method].name,
      // The worst come first.
      direction: -measure.direction,
      key: (item) => itemValues(measure, method)[item],
      cell: (item) => itemCell(measure, method, item),
    })),
  ];
  if (hasPictures(board)) {
    const isPictured = (item) => Number(item in board.cases);
    columns.splice(1, 0, {
      words: "Pictures",
      isWords: true,
      direction: 1,
      key: isPictured,
      cell: (item) => ({ words: isPictured(item) ? "yes" : "" }),
    });
  }
  const usual = [hasPictures(board) ? 2 : 1, measure.direction];
  return table({
    name: "items",
    caption: joinedWords(board.caption, measure.name),
    columns,
    rows,
    pageSize: ITEMS_ON_A_PAGE,
    usual,
  });
}

function explorer(board) {
  if (!board.itemScores.length) return [];
  const pictured = Object.keys(board.cases ?? {}).length;
  const input = (event) => choices.set({ search: event.target.value || null, itemsPage: null }, { replaces: true });
  const search = make("input", {
    type: "search",
    placeholder: "Search by name",
    "aria-label": "Search by name",
    input,
  });
  const controls = part(make("span", { class: "controls" }), () => {
    search.value = choices.text("search") ?? "";
    const isTicked = choices.text("pictured") !== null;
    const change = () => choices.set({ pictured: isTicked ? null : 1, itemsPage: null });
    return [
      itemMeasureMenu(board, "Measure"),
      pictured > 0 && pictured < board.items.length && tickBox("Only those with pictures", isTicked, change),
    ];
  });
  return [
    make("h2", {}, `All ${counted(board.items.length, board.itemName)}`),
    make(
      "p",
      {},
      `Click a name to open it.${pictured ? ` This file holds the pictures of ${pictured.toLocaleString("en")}.` : ""}`,
    ),
    make("div", { class: "controls" }, search, controls),
    part(make("div"), () => itemList(board)),
  ];
}
