// Copying a table as LaTeX, Markdown or CSV. Names arrive already spelt for each format.

const MARKED = {
  latex: {
    bold: (text) => `\\textbf{${text}}`,
    underline: (text) => `\\underline{${text}}`,
    italic: (text) => `\\textit{${text}}`,
  },
  markdown: { bold: (text) => `**${text}**`, underline: (text) => `<ins>${text}</ins>`, italic: (text) => `*${text}*` },
  csv: {},
};

function spelling(cell, format) {
  const text = cell.words[format] ?? textOf(cell.words);
  const marked = MARKED[format][cell.mark]?.(text) ?? text;
  const deviation = format !== "csv" && cell.small?.find((figures) => figures.startsWith("±"));
  return deviation ? `${marked} ${format === "latex" ? deviation.replace("±", "$\\pm$") : deviation}` : marked;
}

// Names carry signs, so a copy carries the notes that explain them.
function withNotes(caption, format) {
  const notes = chosenBoard().legend.map((words) => spelling({ words }, format));
  return [spelling({ words: caption }, format), notes.join(" ")].filter(Boolean).join(". ");
}

const FORMATS = {
  LaTeX(caption, columns, lines) {
    const [header, ...rows] = lines.map((line) => `${line.map((cell) => spelling(cell, "latex")).join(" & ")} \\\\`);
    const alignment = columns.map((column, place) => (place === 0 || column.isWords ? "l" : "r")).join("");
    return [
      "\\begin{table*}",
      "\\centering",
      `\\caption{${withNotes(caption, "latex")}}`,
      `\\begin{tabular}{${alignment}}`,
      "\\toprule",
      header,
      "\\midrule",
      ...rows,
      "\\bottomrule",
      "\\end{tabular}",
      "\\end{table*}",
    ];
  },

  Markdown(caption, columns, lines) {
    const [header, ...rows] = lines.map((line) => line.map((cell) => spelling(cell, "markdown")));
    const rule = columns.map((column, place) => (place === 0 || column.isWords ? "---" : "--:"));
    const table = [header, rule, ...rows].map((row) => `| ${row.join(" | ")} |`);
    return [`**${withNotes(caption, "markdown")}**`, "", ...table];
  },

  CSV(caption, columns, lines) {
    return lines.map((line) => line.map((cell) => (cell.isGap ? "" : spelling(cell, "csv"))).join(","));
  },
};

async function toClipboard(text) {
  try {
    await navigator.clipboard.writeText(text);
    return true;
  } catch {
    // A page that is served over plain HTTP has only the older way.
    const holder = document.body.appendChild(make("textarea", {}, text));
    holder.select();
    const isCopied = document.execCommand("copy");
    holder.remove();
    return isCopied;
  }
}

// `rows` gives all the table's rows as they are sorted now, those on other pages too.
function copyButtons(caption, columns, rows) {
  const status = make("span", { role: "status" });
  const buttons = Object.entries(FORMATS).map(([name, format]) =>
    button(name, async () => {
      const text = `${format(caption, columns, [columns, ...rows()]).join("\n")}\n`;
      status.textContent = (await toClipboard(text)) ? `Copied as ${name}.` : "The browser did not allow copying.";
    }),
  );
  return make("div", { class: "controls minor copying" }, "Copy as", buttons, status);
}
