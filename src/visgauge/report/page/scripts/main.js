// The page: its tabs, its theme, and the sections of the chosen dataset.

const titles = JSON.parse(document.getElementById("titles").textContent);
const boards = [];

function chosenBoard() {
  const tab = choices.index("tab", titles.length);
  boards[tab] ??= JSON.parse(document.querySelectorAll("script.board")[tab].textContent);
  return boards[tab];
}

function notes(board) {
  const list = (heading, texts) =>
    texts.length > 0 && [
      make("h2", {}, heading),
      make(
        "ul",
        {},
        texts.map((text) => make("li", {}, text)),
      ),
    ];
  const facts = Object.entries(board.facts).map(([name, value]) => [make("dt", {}, name), make("dd", {}, value)]);
  return [
    list("Notes", board.notes),
    list("References to cite", board.references),
    facts.length > 0 && make("details", {}, make("summary", {}, "Versions"), make("dl", {}, facts)),
  ];
}

const prefersDark = matchMedia("(prefers-color-scheme: dark)");
const themeButton = document.getElementById("theme");

function applyTheme() {
  const chosen = choices.text("theme");
  const isDark = chosen ? chosen === "dark" : prefersDark.matches;
  document.documentElement.classList.toggle("dark", isDark);
  return isDark ? "Light theme" : "Dark theme";
}

part(themeButton, applyTheme);
prefersDark.addEventListener("change", () => (themeButton.textContent = applyTheme()));
themeButton.addEventListener("click", () =>
  choices.set({ theme: document.documentElement.classList.contains("dark") ? "light" : "dark" }),
);

part(document.querySelector("nav"), () => {
  const chosen = choices.index("tab", titles.length);
  return titles.map((title, tab) => button(title, () => choices.set({ tab }), { "aria-pressed": tab === chosen }));
});

part(document.querySelector("main"), () => {
  const board = chosenBoard();
  const sections = [leaderboard, subsets, curves, headToHead, explorer, notes];
  return sections.map((content) => part(make("section", { id: content.name }), () => content(board)));
});

const dialog = document.getElementById("viewer");
part(dialog, () => viewer(chosenBoard(), dialog));
dialog.addEventListener("close", () => choices.peek("case") !== null && !dialog.open && choices.set({ case: null }));
