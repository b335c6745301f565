
// The page of one plan.

const accelerators = data.devices.map((device) => device.name).filter((name) => name !== data.host);
const deviceColour = (name) => (name === data.host ? "var(--host)" : colour(accelerators.indexOf(name)));
const deviceColumn = {key: "device", label: "Device", colour: (row) => deviceColour(row.device)};
const partitionUs = (partition) => partition.launch_us + partition.compute_us + (partition.bodies_us ?? 0);

function trust() {
  const paid = data.subgraphs.flatMap((graph) => graph.ops.map((op) => ({op, us: op.cost_us * graph.runs})));
  const total = sum(paid, (item) => item.us);
  const words = {measurement: "measured", plugin: "from a plugin", fit: "from a fit", formula: "from formulas"};
  const shares = Object.entries(words)
    .map(([source, word]) => [sum(paid, ({op, us}) => (op.cost_source === source ? us : 0)), word])
    .filter(([us]) => us > 0)
    .map(([us, word]) => `${Math.round((100 * us) / total)}% ${word}`);
  const estimated = data.devices.filter((device) => device.estimated).map((device) => device.name);
  return (shares.length ? `The ops' time is ${shares.join(", ")}. ` : "") +
    (estimated.length ? `The costs for ${estimated.join(", ")} are estimates.` : "");
}

function verdict() {
  const names = {host: `${data.host} alone`, greedy: "Greedy", delegate: "LiteRT's delegate rule"};
  const host = data.baselines_us.host;
  const baselines = Object.entries(data.baselines_us).map(([key, us]) => ({
    label: names[key] + (data.baselines_meet_constraints[key] ? "" : " (breaks a limit)"),
    value: us, text: duration(us), colour: "var(--host)",
  }));
  const cost = data.period_us ?? data.total_us;
  const isOverlapped = data.subgraphs.some((graph) => graph.overlaps);
  const scope = `for these costs${data.floor_db === undefined ? "" : ", these formats"} and this op order`;
  const claim = data.optimal ? `Proved optimal ${scope}.`
    : data.serial_optimal && cost === data.serial_us ? `No serial plan is faster ${scope}; overlap could gain ${shown(data.gap, "fraction")} at most.`
    : `Not proved optimal: a plan up to ${shown(data.gap, "fraction")} faster may exist.`;
  const gain = host === cost ? `the same as ${data.host} alone` : `${shown(host / cost, "ratio")} the speed of ${data.host} alone`;
  const what = data.period_us === undefined ? "Predicted latency" : "Predicted period";
  if (cost < data.serial_us) baselines.unshift({label: "Best serial plan", value: data.serial_us, text: duration(data.serial_us), colour: "var(--host)"});
  return html("div", {class: "verdict", id: "verdict"},
    html("div", {},
      html("div", {class: "figure"}, duration(cost)),
      html("p", {}, host && cost ? `${what}, ${gain}.` : `${what}.`),
      data.period_us > 0 ? html("p", {}, `That is ${(1e6 / cost).toFixed(1)} frames a second, and one frame takes ${duration(data.total_us)}.`)
        : isOverlapped && html("p", {}, "Devices work at once."),
      html("p", {}, data.strategy !== "optimal" && `This is the ${data.strategy} baseline. `, claim),
      accuracyLine(),
      faint(trust())),
    bars([{label: "This plan", value: cost, text: duration(cost), colour: "var(--text)"}, ...baselines], 12));
}

// A span with no `start` follows the one before it. Ops too short to see are merged with the next.
function spansOf(graph) {
  const spans = [];
  const opsOf = groupBy(graph.ops.filter((op) => !op.constant), (op) => op.partition);
  const movesBefore = groupBy(graph.transfers, (move) => move.before);
  const addMoves = (index) => (movesBefore.get(index) ?? []).forEach((move) => spans.push({
    kind: "move", lane: null, us: move.cost_us, start: move.start_us,
    title: `${move.tensor}: ${counted(move.bytes, "byte")} from ${move.from} to ${move.to}`,
  }));
  graph.partitions.forEach((partition, index) => {
    const lane = partition.device;
    addMoves(index);
    spans.push({kind: "launch", lane, us: partition.launch_us, start: partition.start_us, title: `Launch of partition ${index}`});
    for (const op of opsOf.get(index) ?? []) {
      const kind = op.conversion ? "conversion" : "compute";
      const last = spans.at(-1);
      if (last.kind === kind && last.us < graph.total_us / 120) {
        last.us += op.cost_us;
        last.title = counted(++last.count, "op");
      } else {
        spans.push({kind, lane, us: op.cost_us, count: 1, title: `${op.custom_code ?? op.op} ${op.name}`});
      }
    }
    spans.push({kind: "compute", lane, us: partition.bodies_us ?? 0, title: "Subgraphs that it calls"});
  });
  addMoves(graph.partitions.length);
  let now = 0;
  for (const span of spans) now = (span.start ??= now) + span.us;
  return spans.filter((span) => span.us > 0);
}

function mark(kind, fill, box, title) {
  if (kind === "launch") fill = `color-mix(in srgb, ${fill} 45%, var(--page))`;
  return svg("g", {class: kind},
    svg("rect", {...box, style: `fill:${kind === "move" ? "var(--move)" : fill}`}),
    ["launch", "conversion"].includes(kind) && svg("rect", {...box, fill: `url(#${kind})`}),
    title && svg("title", {}, title));
}

function timeline(graph) {
  const [WIDTH, LEFT, RIGHT, ROW] = [1080, 84, 76, 34];
  const lanes = [...data.devices.map((device) => device.name), null];
  const spans = spansOf(graph);
  const scale = (WIDTH - LEFT - RIGHT) / (graph.total_us || 1);
  const bottom = lanes.length * ROW;
  const pattern = (id, shape) => svg("pattern", {id, width: 6, height: 6, patternUnits: "userSpaceOnUse"}, shape);
  const chart = svg("svg", {viewBox: `0 0 ${WIDTH} ${bottom + 20}`, role: "img", "aria-label": "Timeline", style: "min-width:720px"},
    svg("defs", {},
      pattern("launch", svg("path", {d: "M-1 1l2-2M0 6l6-6M5 7l2-2", style: "stroke:var(--text)"})),
      pattern("conversion", svg("circle", {cx: 3, cy: 3, r: 1.4, fill: "#111"}))),
    ticks(graph.total_us).map((us) => [
      svg("line", {class: "rule", x1: LEFT + us * scale, x2: LEFT + us * scale, y2: bottom}),
      svg("text", {class: "faint", x: LEFT + us * scale, y: bottom + 14, "text-anchor": "middle"}, tickLabel(us))]),
    lanes.map((lane, row) => [
      svg("text", {y: row * ROW + 21}, clipped(lane ?? "Moves", 10)),
      svg("text", {class: "faint", x: WIDTH, y: row * ROW + 21, "text-anchor": "end"},
        spans.some((span) => span.lane === lane) ? duration(sum(spans, (span) => (span.lane === lane ? span.us : 0))) : "unused")]),
    spans.map((span) => {
      const width = span.us * scale;
      const box = {x: LEFT + span.start * scale, y: lanes.indexOf(span.lane) * ROW + 5, width: width > 3 && !(span.count > 1) ? width - 0.7 : Math.max(width, 0.7), height: ROW - 10};
      return mark(span.kind, deviceColour(span.lane ?? data.host), box, `${span.title}: ${duration(span.us)}`);
    }));
  const legend = ["compute", "conversion", "launch", "move"].map((kind) =>
    html("span", {}, svg("svg", {width: 18, height: 12}, mark(kind, "var(--host)", {width: 18, height: 12})), kind));
  return [html("div", {class: "scroll"}, chart), html("div", {class: "legend faint"}, legend)];
}

function reasonsFor(op) {
  const lines = data.devices.map(({name}) => name).filter((name) => name !== op.device).map((name) => {
    const reason = [op.unsupported, op.excluded ?? {}].find((reasons) => Object.hasOwn(reasons, name))?.[name];
    const unchosen = data.strategy === "optimal" ? "no faster overall" : "not chosen";
    return reason ? `${name}: ${reason}` : op.device === data.host && !op.constant && `${name}: ${unchosen}`;
  });
  lines.push(op.rewrite && `From ${op.rewritten_from}, by ${op.rewrite}`, op.stays_float && `Stays float: ${op.stays_float}`);
  return lines.filter(Boolean).join("\n");
}

function opTable(ops, name) {
  return table([
    {key: "subgraph", label: "Subgraph", unit: "number"}, {key: "op", label: "Op"}, {key: "name", label: "Name"},
    deviceColumn, {key: "precision", label: "Type"}, {key: "partition", label: "Partition", unit: "number"},
    {key: "cost_us", label: "Cost", unit: "us"}, {key: "cost_source", label: "From"}, {key: "reasons", label: "Why not elsewhere"},
  ], ops.map((op) => ({...op, op: op.custom_code ?? op.op, reasons: reasonsFor(op)})), name);
}

function partitionGraph(graph) {
  const [WIDTH, HEIGHT, STEP, ROW, TOP] = [124, 42, 156, 58, 22];
  const lanes = data.devices.map(({name}) => name).filter((name) => graph.partitions.some((p) => p.device === name));
  const topOf = (index) => TOP + lanes.indexOf(graph.partitions[index].device) * ROW;
  const opened = html("div", {id: "opened"});
  const edges = graph.partitions.flatMap((partition, to) => partition.reads.map((from) => {
    const [x1, y1, x2, y2] = [from * STEP + WIDTH, topOf(from) + HEIGHT / 2, to * STEP, topOf(to) + HEIGHT / 2];
    // An edge arches over partitions of its own row.
    const isBlocked = graph.partitions.slice(from + 1, to).some((_, index) => topOf(from + 1 + index) === topOf(from));
    const lift = isBlocked ? 36 : 0;
    return svg("path", {class: "edge", "marker-end": "url(#arrow)", d: `M${x1} ${y1}C${x1 + 18} ${y1 - lift} ${x2 - 22} ${y2 - lift} ${x2} ${y2}`});
  }));
  const nodes = graph.partitions.map((partition, index) => {
    const toggle = () => {
      const wasOpen = nodes[index].getAttribute("aria-pressed") === "true";
      nodes.forEach((node, other) => node.setAttribute("aria-pressed", other === index && !wasOpen));
      opened.replaceChildren(...(wasOpen ? [] : [html("h3", {}, `Partition ${index}, on ${partition.device}`),
        opTable(graph.ops.filter((op) => op.partition === index), "this partition")]));
    };
    return svg("g", {
      class: "node", tabindex: 0, role: "button", transform: `translate(${index * STEP + 1} ${topOf(index)})`,
      onclick: toggle, onkeydown: (event) => event.key === "Enter" && toggle(),
    },
    svg("rect", {width: WIDTH, height: HEIGHT, rx: 6, style: `fill:${deviceColour(partition.device)}`}),
    svg("text", {class: "on-colour", x: 8, y: 17, "font-weight": 650}, `${index}  ${clipped(partition.device, 10)}`),
    svg("text", {class: "on-colour", x: 8, y: 33, style: "font-size:11px"}, `${counted(partition.ops, "op")}, ${duration(partitionUs(partition))}`));
  });
  const arrow = svg("marker", {id: "arrow", viewBox: "0 0 8 8", refX: 8, refY: 4, markerWidth: 7, markerHeight: 7, orient: "auto"},
    svg("path", {d: "M0 0L8 4L0 8z", style: "fill:var(--faint)"}));
  return [faint(`${counted(nodes.length, "partition")}, in the order of the file. Select one to see its ops.`),
    html("div", {class: "scroll"}, svg("svg", {width: nodes.length * STEP, height: TOP + lanes.length * ROW}, svg("defs", {}, arrow), edges, nodes)),
    opened];
}

function subgraphViews() {
  const views = html("div");
  const show = (graph) => views.replaceChildren(
    section("timeline", "Timeline", timeline(graph)), section("memory", "Memory", memoryView(graph)),
    section("partitions", "Partitions", partitionGraph(graph)));
  show(data.subgraphs[0]);
  const options = data.subgraphs.map((graph, index) => html("option", {}, `Subgraph ${index} ${graph.name}, ${counted(graph.runs, "run")}`));
  const picker = html("select", {"aria-label": "Subgraph", style: "margin-top:20px", onchange: () => show(data.subgraphs[picker.selectedIndex])}, options);
  return [options.length > 1 && picker, views];
}

function fallbacks() {
  if (!data.fallbacks?.length) return html("p", {}, `No rule keeps an op on ${data.host}.`);
  return [faint("Each rule is lifted alone, and the optimal plan is found again. The gain counts the ops that would follow."),
    table([
      {key: "gain_us", label: "Gain if lifted", unit: "us"}, {...deviceColumn, label: "Refused by"}, {key: "op", label: "Op"},
      {key: "ops", label: "Count", unit: "number"}, {key: "ops_us", label: "Their time", unit: "us"}, {key: "reason", label: "Reason"},
    ], data.fallbacks, "fallbacks", 10)];
}

document.title = `${data.model} on ${data.config}`;
const allOps = data.subgraphs.flatMap((graph, index) =>
  graph.ops.map((op) => (data.subgraphs.length > 1 ? {...op, subgraph: index} : op)));
fill(main, {}, [html("h1", {}, document.title), verdict(),
  data.frontier && section("frontier", "Speed against accuracy", frontier()), subgraphViews(),
  data.widened && section("widened", "Widened for accuracy", widenedOps()),
  section("fallbacks", "Fallbacks", fallbacks()), section("ops", "Ops", opTable(allOps, "ops"))]);
