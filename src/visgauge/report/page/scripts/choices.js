// The reader's choices live in the address after "#", so they survive switching tabs, reloading and Back.

const choices = {
  values: new URLSearchParams(location.hash.slice(1)),
  // The parts of the page, each with the choices that it read when it was last drawn.
  parts: [],
  reading: null,
  isPrinting: false,

  // Each tab has its own choices. Only the tab and the theme are common to all.
  key(name) {
    return name === "tab" || name === "theme" ? name : `${this.values.get("tab") ?? 0}.${name}`;
  },

  // Reading a choice this way does not make the part that is being drawn depend on it.
  peek(name) {
    if (name === "printing") return this.isPrinting;
    return this.values.get(this.key(name));
  },

  text(name) {
    this.reading?.set(name, this.peek(name));
    return this.peek(name);
  },

  // A position in a list. An address may be old or edited, so anything else gives the usual one.
  index(name, length, usual = 0) {
    const value = Number(this.text(name) || NaN);
    return Number.isInteger(value) && value >= 0 && value < length ? value : usual;
  },

  indices(name, usual) {
    const text = this.text(name);
    return text === null ? usual : text.split("-").filter(Boolean).map(Number);
  },

  // A choice that is made by typing or dragging replaces its last value, so that Back does not retrace every step.
  set(changes, { replaces = false } = {}) {
    for (const [name, value] of Object.entries(changes)) {
      if (value === null) this.values.delete(this.key(name));
      else this.values.set(this.key(name), Array.isArray(value) ? value.join("-") : value);
    }
    try {
      history[replaces ? "replaceState" : "pushState"](null, "", `#${this.values}`);
    } catch {
      // Some browsers limit how often the address may change. The page works all the same.
    }
    this.refresh();
  },

  refresh() {
    const focused = document.activeElement;
    const owner = this.parts.findLast((each) => each.node.contains(focused));
    for (const each of [...this.parts]) {
      if (each.node.isConnected && [...each.read].some(([name, value]) => this.peek(name) !== value)) each.redraw();
    }
    this.parts = this.parts.filter((each) => each.node.isConnected);
    if (owner && !focused.isConnected) {
      const scope = owner.node.isConnected ? owner.node : document;
      const twins = [...scope.querySelectorAll("[data-focus]")];
      twins.find((twin) => twin.dataset.focus === focused.dataset.focus)?.focus({ preventScroll: true });
    }
  },
};

// Fill a node, and fill it again whenever a choice that `content` has read changes.
function part(node, content) {
  const record = {
    node,
    read: new Map(),
    redraw() {
      const outer = choices.reading;
      const scrolled = node.querySelector(".scroll")?.scrollLeft;
      choices.reading = record.read = new Map();
      const children = content();
      choices.reading = outer;
      node.replaceChildren();
      filled(node, {}, [children]);
      if (scrolled) node.querySelector(".scroll")?.scrollTo(scrolled, 0);
    },
  };
  choices.parts.push(record);
  record.redraw();
  return node;
}

function menu(label, name, options, chosen, alsoSets = {}) {
  const change = (event) => choices.set({ [name]: event.target.value, ...alsoSets });
  const items = options.map(([value, words]) =>
    make("option", { value, selected: value === chosen ? "" : null }, textOf(words)),
  );
  return make("label", {}, `${label} `, make("select", { "aria-label": label, "data-focus": name, change }, items));
}

function tickBox(label, isTicked, change) {
  const box = make("input", { type: "checkbox", checked: isTicked ? "" : null, "data-focus": label, change });
  return make("label", {}, box, ` ${label}`);
}

function toggled(indices, index) {
  return indices.includes(index) ? indices.filter((each) => each !== index) : [...indices, index];
}

addEventListener("popstate", () => {
  choices.values = new URLSearchParams(location.hash.slice(1));
  choices.refresh();
});

function setPrinting(isPrinting) {
  choices.isPrinting = isPrinting;
  choices.refresh();
}

addEventListener("beforeprint", () => setPrinting(true));
addEventListener("afterprint", () => setPrinting(false));
matchMedia("print").addEventListener("change", (event) => setPrinting(event.matches));
