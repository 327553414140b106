// A plot that can be enlarged, zoomed, and read by pointer or keyboard.
// A series has a `look`, arrays `x` and `y`, and `describe(point)`. With `isScatter`, its points are not joined.

const MARGIN = { left: 50, right: 14, top: 8, bottom: 36 };
const SIZES = { small: [360, 280], tall: [360, 450], large: [1000, 620] };
// In a narrower window, an enlarged plot only grows taller, so that its text stays readable.
const WIDE_WINDOW = 700;
// In the plot's own units: how near the pointer must be to a line, and how far it must be dragged to zoom.
const REACH = 14;
const LEAST_DRAG = 8;
// A curve with more points has a marker on only some of them.
const FEW_POINTS = 20;
const MARKERS_ON_A_CURVE = 5;
const MARKER_SHIFT = 19;
// One step of zooming keeps this share of each axis.
const ZOOM_STEP = 0.6;
// Each marker as a path around its centre, under Matplotlib's names for them.
const MARKER_PATHS = {
  o: "m-3,0a3,3 0 1,0 6,0a3,3 0 1,0 -6,0z",
  s: "m-2.6,-2.6h5.2v5.2h-5.2z",
  D: "m0,-3.6l3.6,3.6l-3.6,3.6l-3.6,-3.6z",
  "^": "m0,-3.6l3.4,6.2h-6.8z",
  v: "m0,3.6l3.4,-6.2h-6.8z",
  "<": "m-3.6,0l6.2,3.4v-6.8z",
  ">": "m3.6,0l-6.2,3.4v-6.8z",
  P: "m-1,-3.6h2v2.6h2.6v2h-2.6v2.6h-2v-2.6h-2.6v-2h2.6z",
  X: "m0,-1.4l2,-2l1.4,1.4l-2,2l2,2l-1.4,1.4l-2,-2l-2,2l-1.4,-1.4l2,-2l-2,-2l1.4,-1.4z",
  ".": "m-1.6,0a1.6,1.6 0 1,0 3.2,0a1.6,1.6 0 1,0 -3.2,0z",
};

function seriesElement(look, line, markedPoints) {
  const width = look.isHighlighted ? 2.4 : 1.4;
  const dashes = look.dashes.map((length) => length * 1.4).join(" ") || null;
  const markers = markedPoints.map((point) => `M${point}${MARKER_PATHS[look.marker]}`).join("");
  return draw(
    "g",
    { class: "series", style: { "--colour": look.colour } },
    line && draw("path", { class: "curve", d: line, "stroke-width": width, "stroke-dasharray": dashes }),
    draw("path", { class: "markers", d: markers }),
  );
}

// As a path spells it. Whole numbers are printed several times faster than fractions.
function inTenths(place) {
  return `${Math.round(10 * place)}e-1`;
}

function scale([low, high], start, stop, isLogarithmic) {
  const [there, back] = isLogarithmic ? [Math.log10, (power) => 10 ** power] : [Number, Number];
  const span = there(high) - there(low) || 1;
  return {
    place: (value) => start + ((stop - start) * (there(value) - there(low))) / span,
    value: (place) => back(there(low) + (span * (place - start)) / (stop - start)),
  };
}

function ticks([low, high], isLogarithmic) {
  const powers = [];
  for (let power = Math.ceil(Math.log10(low)); isLogarithmic && 10 ** power <= high; power++) powers.push(10 ** power);
  if (powers.length > 1) return powers;
  const rough = (high - low || 1) / 6;
  const step = [1, 2, 5, 10].map((each) => each * 10 ** Math.floor(Math.log10(rough))).find((each) => each >= rough);
  const first = Math.ceil(low / step - 1e-6);
  const count = Math.floor(high / step + 1e-6) - first + 1;
  return Array.from({ length: count }, (_, index) => Number(((first + index) * step).toPrecision(10)));
}

// How far a place is from the piece of line between two points, and which of its ends is nearer.
function distanceToPiece(at, x0, y0, x1, y1) {
  const along = ((at.x - x0) * (x1 - x0) + (at.y - y0) * (y1 - y0)) / ((x1 - x0) ** 2 + (y1 - y0) ** 2 || 1);
  const share = Math.min(Math.max(along, 0), 1);
  return [Math.hypot(x0 + share * (x1 - x0) - at.x, y0 + share * (y1 - y0) - at.y), Math.round(share)];
}

class Plot {
  constructor(name, options, series) {
    Object.assign(this, { name, options, series });
    this.isLarge = choices.text(`${name}Large`) !== null;
    const zoom = (choices.text(`${name}Zoom`) ?? "").split("_").map(Number);
    const isRange = zoom.length === 4 && zoom[0] < zoom[1] && zoom[2] < zoom[3] && zoom.every(Number.isFinite);
    this.isZoomed = isRange && (!options.isLogarithmic || zoom[0] > 0);
    [this.xRange, this.yRange] = this.isZoomed ? [zoom.slice(0, 2), zoom.slice(2)] : [options.xRange, options.yRange];
    const enlarged = innerWidth > WIDE_WINDOW ? SIZES.large : SIZES.tall;
    [this.width, this.height] = this.isLarge ? enlarged : SIZES.small;
    this.across = scale(this.xRange, MARGIN.left, this.width - MARGIN.right, options.isLogarithmic);
    this.down = scale(this.yRange, this.height - MARGIN.bottom, MARGIN.top, false);
    this.places = series.map(({ x, y }) => ({ x: x.map(this.across.place), y: y.map(this.down.place) }));
    this.pointed = null;
    this.dragStart = null;
  }

  element() {
    const { title } = this.options;
    this.drawn = this.series.map((_, index) => this.drawSeries(index));
    this.cursor = draw("circle", { class: "cursor", r: 5, visibility: "hidden" });
    this.selection = draw("rect", { class: "selection" });
    this.readout = make("output", { "aria-live": "polite" });
    const frame = {
      x: MARGIN.left - 4,
      y: MARGIN.top - 4,
      width: this.width - MARGIN.left - MARGIN.right + 8,
      height: this.height - MARGIN.top - MARGIN.bottom + 8,
    };
    const inside = draw(
      "svg",
      { ...frame, viewBox: Object.values(frame).join(" ") },
      this.drawn,
      this.cursor,
      this.selection,
    );
    const description = `${title}. The arrow keys move along a line, and to another line.`;
    this.picture = draw(
      "svg",
      {
        viewBox: `0 0 ${this.width} ${this.height}`,
        tabindex: 0,
        role: "application",
        "aria-label": description,
        "data-focus": this.name,
        ...this.events(),
      },
      this.axes(),
      inside,
    );
    const caption = make("figcaption", { class: "minor" }, make("b", {}, title), this.buttons());
    return [caption, this.picture, this.readout];
  }

  buttons() {
    const named = (label, text, click) => button(text, click, { "aria-label": `${label} ${this.options.title}` });
    return [
      this.isZoomed && named("Reset the zoom of", "Reset", () => choices.set({ [`${this.name}Zoom`]: null })),
      named("Zoom into", "+", () => this.zoomBy(ZOOM_STEP)),
      named("Zoom out of", "−", () => this.zoomBy(1 / ZOOM_STEP)),
      button(
        this.isLarge ? "Shrink" : "Enlarge",
        () => choices.set({ [`${this.name}Large`]: this.isLarge ? null : 1 }),
        { "data-focus": "size" },
      ),
    ];
  }

  axes() {
    const { left, top } = MARGIN;
    const right = this.width - MARGIN.right;
    const bottom = this.height - MARGIN.bottom;
    const label = (text, x, y, more = {}) => draw("text", { x, y, "text-anchor": "middle", ...more }, String(text));
    const rule = (x1, y1, x2, y2, kind = "rule") => draw("line", { class: kind, x1, y1, x2, y2 });
    const [low, high] = [Math.max(this.xRange[0], this.yRange[0]), Math.min(this.xRange[1], this.yRange[1])];
    return [
      ticks(this.xRange, this.options.isLogarithmic).map((value) => {
        const x = this.across.place(value);
        return [rule(x, top, x, bottom), label(value, x, bottom + 15)];
      }),
      ticks(this.yRange).map((value) => {
        const y = this.down.place(value);
        return [rule(left, y, right, y), label(value, left - 6, y + 4, { "text-anchor": "end" })];
      }),
      this.options.isScatter &&
        low < high &&
        rule(this.across.place(low), this.down.place(low), this.across.place(high), this.down.place(high), "diagonal"),
      label(this.options.xLabel, (left + right) / 2, this.height - 5),
      label(this.options.yLabel, -(top + bottom) / 2, 11, { transform: "rotate(-90)" }),
    ];
  }

  drawSeries(index) {
    const { x, y } = this.places[index];
    const points = [];
    for (let point = 0; point < x.length; point++) points.push(`${inTenths(x[point])},${inTenths(y[point])}`);
    if (this.options.isScatter) return seriesElement(this.series[index].look, null, points);
    const step = points.length > FEW_POINTS ? Math.floor(points.length / MARKERS_ON_A_CURVE) : 1;
    // Each method's markers start elsewhere, so that those of close curves do not cover each other.
    const marked = points.filter((_, point) => (point + MARKER_SHIFT * index) % step === 0);
    return seriesElement(this.series[index].look, `M${points.join("L")}`, marked);
  }

  events() {
    const placeOf = (event) =>
      new DOMPoint(event.clientX, event.clientY).matrixTransform(this.picture.getScreenCTM().inverse());
    const forget = () => {
      this.dragStart = null;
      this.selection.removeAttribute("width");
      this.pointAt(null);
    };
    return {
      pointerdown: (event) => {
        this.dragStart = placeOf(event);
        this.pointAt(this.nearest(this.dragStart));
      },
      pointermove: (event) => {
        const at = placeOf(event);
        if (!this.dragStart || event.pointerType === "touch") return this.pointAt(this.nearest(at));
        const { x, y } = this.dragStart;
        filled(
          this.selection,
          { x: Math.min(x, at.x), y: Math.min(y, at.y), width: Math.abs(x - at.x), height: Math.abs(y - at.y) },
          [],
        );
      },
      pointerup: (event) => {
        const [start, at, pointed] = [this.dragStart, placeOf(event), this.pointed];
        this.dragStart = null;
        this.selection.removeAttribute("width");
        if (!start) return;
        const [wide, tall] = [Math.abs(start.x - at.x), Math.abs(start.y - at.y)];
        if (Math.min(wide, tall) > LEAST_DRAG && event.pointerType !== "touch") this.zoomTo(start, at);
        else if (Math.max(wide, tall) <= LEAST_DRAG && pointed) this.series[pointed.series].open?.(pointed.point);
      },
      // A finger leaves as soon as it is lifted, so its reading stays until the plot loses the focus.
      pointerleave: (event) => event.pointerType !== "touch" && forget(),
      pointercancel: forget,
      blur: forget,
      keydown: (event) => this.onKey(event),
    };
  }

  nearest(at) {
    let best = null;
    let least = REACH;
    this.places.forEach(({ x, y }, series) => {
      for (let point = 0; point < x.length; point++) {
        const next = this.options.isScatter ? point : Math.min(point + 1, x.length - 1);
        const [distance, end] = distanceToPiece(at, x[point], y[point], x[next], y[next]);
        // Of lines that coincide, the later one is drawn on top.
        if (distance <= least) [least, best] = [distance, { series, point: end ? next : point }];
      }
    });
    return best;
  }

  pointAt(pointed) {
    this.drawn[this.pointed?.series]?.classList.remove("pointed");
    this.pointed = pointed;
    this.readout.textContent = pointed ? this.series[pointed.series].describe(pointed.point) : "";
    this.cursor.setAttribute("visibility", pointed ? "visible" : "hidden");
    if (!pointed) return;
    this.drawn[pointed.series].classList.add("pointed");
    const { x, y } = this.places[pointed.series];
    filled(this.cursor, { cx: x[pointed.point], cy: y[pointed.point] }, []);
  }

  onKey(event) {
    if (event.key === "Enter" && this.pointed) this.series[this.pointed.series].open?.(this.pointed.point);
    else if (event.key === "+" || event.key === "-") this.zoomBy(event.key === "+" ? ZOOM_STEP : 1 / ZOOM_STEP);
    else if (event.key.startsWith("Arrow") && this.series.length)
      this.pointAt(this.moved(event.key, event.shiftKey ? 10 : 1));
    else return;
    event.preventDefault();
  }

  moved(key, steps) {
    if (!this.pointed) return { series: 0, point: this.series[0].x.length >> 1 };
    const { series, point } = this.pointed;
    if (key === "ArrowLeft" || key === "ArrowRight") {
      const { x } = this.series[series];
      // Some curves, such as precision against recall, run from right to left.
      const forwards = x[0] <= x.at(-1) ? "ArrowRight" : "ArrowLeft";
      const way = key === forwards ? 1 : -1;
      return { series, point: Math.min(Math.max(point + way * steps, 0), x.length - 1) };
    }
    const other = (series + (key === "ArrowDown" ? 1 : this.series.length - 1)) % this.series.length;
    const gaps = Array.from(this.series[other].x, (each) => Math.abs(each - this.series[series].x[point]));
    return { series: other, point: gaps.indexOf(gaps.reduce((one, two) => Math.min(one, two))) };
  }

  // Around the point that is being read, or else the middle.
  zoomBy(factor) {
    const [wide, tall] = [this.width - MARGIN.left - MARGIN.right, this.height - MARGIN.top - MARGIN.bottom];
    const { x, y } = this.places[this.pointed?.series] ?? {};
    const centre = this.pointed
      ? { x: x[this.pointed.point], y: y[this.pointed.point] }
      : { x: MARGIN.left + wide / 2, y: MARGIN.top + tall / 2 };
    const corner = (way) => ({ x: centre.x + (way * factor * wide) / 2, y: centre.y + (way * factor * tall) / 2 });
    this.zoomTo(corner(-1), corner(1));
  }

  zoomTo(one, two) {
    const rising = (values) =>
      values.sort((first, second) => first - second).map((value) => Number(value.toPrecision(6)));
    const ends = [...rising([one.x, two.x].map(this.across.value)), ...rising([one.y, two.y].map(this.down.value))];
    choices.set({ [`${this.name}Zoom`]: ends.join("_") });
  }
}

// `series` is called each time that the plot is drawn, so it may read choices.
function plot(name, options, series) {
  const node = make("figure", { class: "plot" });
  return part(node, () => {
    const made = new Plot(name, options, series());
    node.classList.toggle("large", made.isLarge);
    return made.element();
  });
}
