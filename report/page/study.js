
// The page of a study: its findings, a plot, and its tables.

const MOST_PANELS = 12;
const planned = data.rows.filter((row) => !row.error);

// One for each model, the most expensive first.
function panels(draw) {
  const slowest = (rows) => Math.min(...rows.map((row) => row.total_us));
  const groups = [...groupBy(planned, (row) => row.model)].sort((a, b) => slowest(b[1]) - slowest(a[1]));
  return [groups.length > MOST_PANELS && faint(`The ${MOST_PANELS} slowest of ${groups.length} models. The table has all.`),
    html("div", {class: "panels"}, groups.slice(0, MOST_PANELS).map(([model, rows]) =>
      html("div", {}, html("h3", {title: model}, model.split("/").at(-1)), draw(rows))))];
}

function comparison() {
  const configs = [...new Set(data.rows.map((row) => row.config))];
  const hasStrategies = new Set(data.rows.map((row) => row.strategy)).size > 1;
  const draw = (rows) => bars(rows.map((row) => ({
    label: hasStrategies ? `${row.config}, ${row.strategy}` : row.config,
    value: row.total_us, text: duration(row.total_us), colour: colour(configs.indexOf(row.config)),
  })), 20);
  const hasMean = data.summary[0]?.models > 1;
  return [hasMean && [html("h3", {}, "Geometric mean"), draw(data.summary), html("br")], panels(draw)];
}

function curve(rows) {
  const [WIDTH, HEIGHT, LEFT, BOTTOM, MARGIN] = [520, 200, 62, 24, 22];
  const values = data.rows.map((row) => row.value).sort((a, b) => a - b);
  const [low, high] = [values[0], values.at(-1)];
  const warp = low > 0 && high / low >= 50 ? Math.log : (value) => value;
  const x = (value) => LEFT + ((WIDTH - LEFT - MARGIN) * (warp(value) - warp(low))) / (warp(high) - warp(low) || 1);
  const top = most(rows.map((row) => row.total_us)) * 1.08;
  const y = (us) => (HEIGHT - BOTTOM) * (1 - us / (top || 1));
  let labelled = -Infinity;
  return svg("svg", {viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Latency against the value"},
    ticks(top).map((us) => [svg("line", {class: "rule", x1: LEFT, x2: WIDTH - MARGIN, y1: y(us), y2: y(us)}),
      svg("text", {class: "faint", x: LEFT - 8, y: Math.max(y(us) + 4, 9), "text-anchor": "end"}, tickLabel(us))]),
    values.filter((value) => x(value) - labelled > 52 && (labelled = x(value))).map((value) =>
      svg("text", {class: "faint", x: x(value), y: HEIGHT - 6, "text-anchor": "middle"}, String(Number(value.toPrecision(3))))),
    svg("polyline", {points: rows.map((row) => `${x(row.value)},${y(row.total_us)}`).join(" "), style: `fill:none;stroke:${colour(0)};stroke-width:2`}),
    rows.map((row) => svg("g", {transform: `translate(${x(row.value)} ${y(row.total_us)})`},
      row.ops_moved ? svg("path", {class: "change", d: "M0-7L7 0L0 7L-7 0z", style: `fill:${colour(1)};stroke:var(--text)`})
        : svg("circle", {r: 3, style: `fill:${colour(0)}`}),
      svg("title", {}, `${row.value}: ${duration(row.total_us)}; ${row.placement}`))));
}

function largest(rows, key, unit, label) {
  const kept = rows.filter((row) => Math.abs(row[key]) > 0).sort((a, b) => Math.abs(b[key]) - Math.abs(a[key]));
  return kept.length > 0 && bars(kept.slice(0, 15).map((row) =>
    ({label: label(row), value: Math.abs(row[key]), text: shown(row[key], unit), colour: colour(row[key] > 0 ? 0 : 1)})));
}

const PLOTS = {
  compare: ["Predicted latency", comparison],
  sweep: ["Predicted latency against the value", () => [faint("\u25c6 marks a value at which the plan has changed."), panels(curve)]],
  "what-if": ["Latency gained", () => largest(data.rows, "gain_us", "us", (row) => `${row.device}: ${row.op}, ${row.rule}`)],
  robustness: ["Worst regret", () => largest(planned, "worst_regret", "fraction", (row) => row.model)],
  diff: ["Change in time", () => largest(data.totals, "change_us", "us", (row) => row.part)],
};

document.title = data.title;
const [plotTitle, draw] = PLOTS[data.study];
const plot = draw();
fill(main, {}, [html("h1", {}, data.title),
  html("div", {class: "verdict", id: "verdict"}, html("div", {}, data.notes.map((note) => html("p", {}, note)))),
  plot && section("plot", plotTitle, plot),
  data.tables.filter(({key}) => data[key].length).map(({key, title, columns}) => section(key, title, table(columns, data[key], title)))]);
