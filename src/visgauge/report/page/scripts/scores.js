// The tables of scores: the leaderboard, the subsets, and two methods head to head.

const VERDICTS = { significant: 1, onlyTheInterval: 2 };

function methodColumn(board) {
  const name = (method) => board.methods[method].name;
  return {
    words: "Method",
    direction: -1,
    key: (method) => textOf(name(method)),
    cell: (method) => ({ words: name(method) }),
  };
}

function scoreCell(packed) {
  if (!packed) return GAP;
  const [words, mark, signs, ...small] = packed;
  return { words, mark, signs, small };
}

function scoreColumn(words, measure, subset) {
  const cells = measure.cells[subset];
  return {
    words,
    direction: measure.direction || 1,
    key: (method) => Number(cells[method]?.[0]),
    cell: (method) => scoreCell(cells[method]),
  };
}

function methodTable(board, name, caption, columns) {
  const rows = [...board.methods.keys()];
  return table({
    name,
    caption,
    rows,
    columns: [methodColumn(board), ...columns],
    isOwn: (method) => board.methods[method].isHighlighted,
  });
}

function joinedWords(...parts) {
  const spellings = ["text", "latex", "markdown"].map((format) => [
    format,
    parts.map((each) => each[format] ?? textOf(each)).join(", "),
  ]);
  return Object.fromEntries(spellings);
}

function ownMethod(board, among = [...board.methods.keys()]) {
  return among.find((method) => board.methods[method].isHighlighted) ?? among[0];
}

function leaderboard(board) {
  const subset = choices.index("subset", board.subsets.length);
  const measures = board.measures.filter((measure) => measure.cells[subset]);
  const conditions = board.conditions.map((words, place) => {
    const cell = (method) => ({ words: board.methods[method].conditions[place] || "-" });
    return { words, isWords: true, cell, key: (method) => textOf(cell(method).words) };
  });
  const cells = measures.flatMap((measure) => measure.cells[subset].filter(Boolean).map(scoreCell));
  const marks = { bold: "The best is bold", underline: "the second underlined", italic: "the third italic" };
  const marking = Object.keys(marks)
    .filter((mark) => cells.some((cell) => cell.mark === mark))
    .map((mark) => marks[mark]);
  const about = subset === 0 ? board.statistics : null;
  const sentences = [
    marking.length > 0 && `${marking.join(", ")}.`,
    about?.intervals,
    cells.some((cell) => cell.signs.includes("†")) && about?.dagger,
    about?.tooFew,
    cells.some((cell) => cell.small[0]?.startsWith("±")) && "± is the standard deviation over seeds or repeats.",
    ...board.legend.map(textOf),
  ];
  const caption = subset ? joinedWords(board.caption, board.subsets[subset]) : board.caption;
  return [
    make("h2", {}, textOf(board.caption)),
    make("p", {}, board.protocol),
    board.subsets.length > 1 &&
      make("div", { class: "controls" }, menu("Subset", "subset", [...board.subsets.entries()], subset)),
    methodTable(board, "board", caption, [
      ...measures.map((measure) => scoreColumn(measure.name, measure, subset)),
      ...conditions,
    ]),
    make("p", { class: "minor" }, sentences.filter(Boolean).join(" ")),
  ];
}

function subsets(board) {
  const offered = [...board.measures.entries()].filter(([, measure]) => measure.cells.filter(Boolean).length > 1);
  if (!offered.length) return [];
  const [chosen, measure] =
    offered.find(([index]) => index === choices.index("bySubset", board.measures.length, -1)) ?? offered[0];
  const columns = [...board.subsets.entries()]
    .filter(([subset]) => measure.cells[subset])
    .map(([subset, words]) => {
      const column = scoreColumn(words, measure, subset);
      return { ...column, cell: (method) => ({ ...column.cell(method), signs: null, small: [] }) };
    });
  const names = offered.map(([index, each]) => [index, each.name]);
  return [
    make("h2", {}, "By subset"),
    make("div", { class: "controls" }, menu("Measure by subset", "bySubset", names, chosen)),
    methodTable(board, "subsets", joinedWords(board.caption, measure.name), columns),
  ];
}

function chosenPair(board) {
  const own = ownMethod(board);
  // The strongest rival is the one worth looking at first, unless it is quoted and so has no single scores.
  const [measure] = board.measures;
  const rivals = [...board.methods.keys()].filter((method) => method !== own);
  const ranked = sortedRows(rivals, measure.cells[0] && scoreColumn("", measure, 0), -measure.direction);
  const rival = ranked.find((method) => board.itemScores[0]?.codes[method]) ?? ranked[0];
  return [
    choices.index("first", board.methods.length, own),
    choices.index("second", board.methods.length, rival ?? own),
  ];
}

function negated(figure) {
  if (Number(figure) === 0) return figure;
  return figure.startsWith("-") ? figure.slice(1) : `-${figure}`;
}

// The page holds each pair once, as the earlier method less the later one.
function comparison(board, measure, one, two) {
  const [early, late] = [Math.min(one, two), Math.max(one, two)];
  const pair = measure.pairs[early * board.methods.length - (early * (early + 1)) / 2 + late - early - 1];
  if (!pair) return null;
  const [difference, low, high, p, code] = pair.split(" ");
  const verdict = Math.abs(Number(code));
  const winner = Number(code) * measure.direction > 0 ? early : late;
  if (one < two) return { measure, difference, low, high, p, verdict, winner };
  return {
    measure,
    difference: negated(difference),
    low: high && negated(high),
    high: low && negated(low),
    p,
    verdict,
    winner,
  };
}

function verdictWords(board, { p, verdict, winner }) {
  if (!p) return "Not tested";
  if (verdict === VERDICTS.significant) return board.methods[winner].victory;
  return verdict === VERDICTS.onlyTheInterval ? "Not shown to differ (see below)" : "Not shown to differ";
}

function headToHead(board) {
  if (board.methods.length < 2) return [];
  const [one, two] = chosenPair(board);
  const names = board.methods.map((method, index) => [index, method.name]);
  const top = [
    make("h2", {}, "Head to head"),
    make(
      "div",
      { class: "controls" },
      menu("First method", "first", names, one),
      menu("Second method", "second", names, two),
    ),
  ];
  if (one === two) return [top, make("p", {}, "Choose two different methods.")];

  const rows = board.measures
    .filter((measure) => measure.direction)
    .map((measure) => comparison(board, measure, one, two))
    .filter(Boolean);
  if (!rows.length) return [top, make("p", {}, "These two have no score in common.")];
  const isTested = rows.some((row) => row.p);
  const column = (words, text, more = {}) => ({
    words,
    cell: (row) => (text(row) ? { words: text(row) } : GAP),
    ...more,
  });
  const pValue = ({ p }) => p && (p.startsWith("<") ? { text: p, latex: `$<$${p.slice(1)}`, markdown: `\\${p}` } : p);
  // The verdict comes early, so that a narrow screen shows it.
  const columns = [
    column("Measure", (row) => row.measure.name),
    isTested && column("Verdict", (row) => verdictWords(board, row), { isWords: true }),
    ...[one, two].map((method) =>
      column(board.methods[method].name, (row) => scoreCell(row.measure.cells[0][method]).words),
    ),
    column("Difference", (row) => row.difference),
    isTested && column("Interval from", (row) => row.low),
    isTested && column("to", (row) => row.high),
    isTested && column("Corrected p", pValue),
  ];
  const about = isTested ? board.statistics : null;
  const sentences = [
    about && `The interval is the ${about.level} interval of the difference.`,
    about?.tooFew,
    rows.some((row) => row.verdict === VERDICTS.onlyTheInterval) && about.disagreement,
  ];
  return [
    top,
    table({ name: "pair", caption: board.caption, columns: columns.filter(Boolean), rows }),
    isTested && make("p", { class: "minor" }, sentences.filter(Boolean).join(" ")),
    scatter(board, one, two),
  ];
}
