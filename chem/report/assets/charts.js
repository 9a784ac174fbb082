// The mirror plot, and the curves of an evaluation.

// `x` and `y` each have a range, ticks and a title. `plot` gets the two scales.
function chart([width, height], x, y, plot) {
  const scale = ([low, high], from, to) => (value) => from + ((value - low) / (high - low)) * (to - from);
  const [sx, sy] = [scale(x.range, 46, width - 16), scale(y.range, height - 32, 16)];
  const label = (axis, tick) => (axis.label ? axis.label(tick) : String(tick));
  return svg(
    "svg",
    { class: "chart", role: "img", viewBox: `0 0 ${width} ${height}` },
    y.ticks.map((tick) => [
      svg("path", { class: "grid", d: `M${sx(x.range[0])},${sy(tick)}H${sx(x.range[1])}` }),
      svg("text", { class: "left", x: 42, y: sy(tick) + 4 }, label(y, tick)),
    ]),
    x.ticks.map((tick) => svg("text", { x: sx(tick), y: height - 18 }, label(x, tick))),
    svg("text", { x: (width + 30) / 2, y: height - 3 }, x.title),
    svg("text", { transform: `translate(10 ${(height - 16) / 2}) rotate(-90)` }, y.title),
    plot(sx, sy),
  );
}

const SHARES = { range: [0, 1], ticks: [0, 0.25, 0.5, 0.75, 1], label: percent };

function curve(points, sx, sy) {
  return [
    svg("path", { class: "curve", d: `M${points.map(({ x, y }) => [sx(x), sy(y)]).join("L")}` }),
    points.map(({ x, y, r, tip }) => svg("circle", { cx: sx(x), cy: sy(y), r }, svg("title", {}, tip))),
  ];
}

function evaluationCharts({ curve: shares, calibration, queries }) {
  const figure = (id, caption, ...settings) =>
    html("figure", { id }, html("figcaption", {}, caption), chart([250, 190], ...settings));
  const ranks = shares.map((y, k) => ({ x: k + 1, y, r: 2, tip: `Top-${k + 1}: ${percent(y)}` }));
  const bins = (calibration ?? []).map((bin) => ({
    x: bin.confidence,
    y: bin.accuracy,
    r: 2 + 5 * Math.sqrt(bin.queries / queries),
    tip: `${bin.queries} queries, ${percent(bin.accuracy)} right`,
  }));
  return [
    figure(
      "top-k",
      "Truth among the first k",
      { range: [1, shares.length], ticks: [1, 5, 10, 15, 20], title: "k" },
      { ...SHARES, title: "queries" },
      (sx, sy) => curve(ranks, sx, sy),
    ),
    calibration &&
      figure(
        "calibration",
        "Calibration",
        { ...SHARES, title: "confidence" },
        { ...SHARES, title: "right" },
        (sx, sy) => [
          svg("path", { class: "guide", d: `M${sx(0)},${sy(0)}L${sx(1)},${sy(1)}` }),
          curve(bins, sx, sy),
        ],
      ),
  ];
}

function massAxis(peaks) {
  const masses = peaks.map(([mz]) => mz);
  const range = [Math.max(0, Math.min(...masses) - 10), Math.max(...masses) + 10];
  const step = [5, 10, 20, 50, 100, 200, 500].find((size) => (range[1] - range[0]) / size < 9);
  const size = step ?? 10 ** Math.ceil(Math.log10(range[1] / 9));
  const ticks = [];
  for (let tick = Math.ceil(range[0] / size) * size; tick <= range[1]; tick += size) ticks.push(tick);
  return { range, ticks, title: "m/z" };
}

// The query points up and the library's spectrum down. `point` is told which fragment is meant.
function mirrorPlot(peaks, fragments, library, point) {
  const y = {
    range: [library.length ? -100 : 0, 100],
    ticks: library.length ? [-100, -50, 0, 50, 100] : [0, 50, 100],
    label: (tick) => `${Math.abs(tick)}%`,
    title: library.length ? "library · query" : "intensity",
  };
  return chart([540, 310], massAxis([...peaks, ...fragments, ...library]), y, (sx, sy) => {
    const stick = (name, mz, height, more = {}, tip = "") => {
      const length = Math.sign(height || 1) * Math.max(2, Math.abs(sy(0) - sy(height)));
      const d = `M${sx(mz)},${sy(0)}v${-length}`;
      return svg("path", { class: name, d, ...more }, svg("title", {}, `${mz} ${tip}`));
    };
    const labelled = [];
    for (const peak of [...peaks].sort((a, b) => b[1] - a[1]).slice(0, 10)) {
      const apart = ([mz, height]) => Math.abs(sx(mz) - sx(peak[0])) > 44 || height < peak[1];
      if (labelled.every(apart)) labelled.push(peak);
    }
    return [
      library.map(([mz, height]) => stick("peak library", mz, -height || -0.1)),
      peaks.map(([mz, height]) => stick("peak", mz, height)),
      fragments.map(([mz, height]) => stick("peak explained", mz, height)),
      fragments.map(([mz, height, formula], k) =>
        stick("reach", mz, Math.max(height, 12), { mouseenter: () => point(k) }, formula)),
      labelled.map(([mz, height]) => svg("text", { x: sx(mz), y: sy(height) - 4 }, mz.toFixed(3))),
    ];
  });
}

