// The parts of a plan's page about accuracy and size.

function fileSize(bytes) {
  if (bytes >= 1e6) return `${(bytes / 1e6).toFixed(1)} MB`;
  return bytes >= 1e3 ? `${(bytes / 1e3).toFixed(1)} kB` : counted(bytes, "byte");
}

const decibels = (snr) => (snr === undefined ? "exact" : `${snr.toFixed(1)} dB`);

function accuracyLine() {
  const basis = data.noise === "measured" ? "from the noise that calibration measured" : "estimated from ranges and weights alone";
  return html("p", {id: "accuracy"},
    data.expected_snr_db !== undefined && `Expected SNR: ${decibels(data.expected_snr_db)}, ${basis}. `,
    data.file_bytes !== undefined && `File size: ${fileSize(data.file_bytes)}.`);
}

function widenedOps() {
  return [faint(`These ops have a wider format than was asked for, or than would be fastest${
    data.floor_db === undefined ? "" : `, to meet the floor of ${data.floor_db} dB`}. The noisiest come first.`),
  table([{key: "op", label: "Op"}, {key: "name", label: "Name"}, {key: "scheme", label: "Widened to"}, {key: "reason", label: "Why"}],
    data.widened, "widened ops", 10)];
}

// Time runs to the right and SNR upwards. Exact plans have a row of their own at the top.
function frontierChart({points, floor_db: floor}) {
  const [WIDTH, HEIGHT, LEFT, RIGHT, TOP, BOTTOM] = [1080, 300, 60, 110, 44, 24];
  const slowest = 1.05 * most(points.map((point) => point.time_us)) || 1;
  const best = 1.1 * most([floor ?? 0, ...points.map((point) => point.snr_db ?? 0)]) || 1;
  const xOf = (us) => LEFT + (us / slowest) * (WIDTH - LEFT - RIGHT);
  const yOf = (snr) => (snr === undefined ? TOP / 3 : HEIGHT - BOTTOM - (Math.max(snr, 0) / best) * (HEIGHT - BOTTOM - TOP));
  const level = (snr, label, attributes) => [
    svg("line", {x1: LEFT, x2: WIDTH - RIGHT, y1: yOf(snr), y2: yOf(snr), ...attributes}),
    svg("text", {class: "faint", y: yOf(snr) + 4, ...label.place}, label.text)];
  const onLeft = (text) => ({text, place: {x: LEFT - 8, "text-anchor": "end"}});
  const unbeaten = [...points].sort((a, b) => a.time_us - b.time_us || yOf(a.snr_db) - yOf(b.snr_db))
    .filter((point, index, all) => all.slice(0, index).every((faster) => yOf(faster.snr_db) > yOf(point.snr_db)));
  return svg("svg", {viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Accuracy against time", style: "min-width:720px"},
    ticks(slowest).map((us) => svg("text", {class: "faint", x: xOf(us), y: HEIGHT - 6, "text-anchor": "middle"}, tickLabel(us))),
    ticks(best).map((snr) => level(snr, onLeft(`${snr} dB`), {class: "rule"})),
    level(undefined, onLeft("exact"), {class: "rule"}),
    floor !== undefined && level(floor, {text: `Floor, ${floor} dB`, place: {x: WIDTH - RIGHT + 8}}, {class: "edge", "stroke-dasharray": "6 4"}),
    svg("polyline", {class: "edge", points: unbeaten.map((point) => `${xOf(point.time_us)},${yOf(point.snr_db)}`).join(" ")}),
    points.map((point) => svg("g", {class: point.is_chosen ? "point chosen" : "point"},
      svg("circle", {cx: xOf(point.time_us), cy: yOf(point.snr_db), r: point.is_chosen ? 8 : 5, style: `fill:var(${point.is_chosen ? "--c1" : "--c0"})`}),
      point.is_chosen && svg("text", {x: xOf(point.time_us) + 12, y: yOf(point.snr_db) - 6}, "This plan"),
      svg("title", {}, `${duration(point.time_us)}, ${decibels(point.snr_db)}, ${fileSize(point.bytes)}`))));
}

function frontier() {
  const rows = data.frontier.points.map((point) => ({
    ...point, time: point.is_timed ? "measured" : "predicted", snr: decibels(point.snr_db), size: fileSize(point.bytes),
  }));
  return [faint("The plans that were tried, with their SNR on held-out samples."),
    html("div", {class: "scroll"}, frontierChart(data.frontier)),
    table([{key: "time_us", label: "Time", unit: "us"}, {key: "time", label: "From"}, {key: "size", label: "Size"},
      {key: "snr", label: "SNR"}, {key: "is_chosen", label: "Written"}], rows, "plans")];
}
