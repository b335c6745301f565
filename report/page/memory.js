// The part of a plan's page about memory.

const bytes = (count) => `${count.toLocaleString("en")} bytes`;

// Each op is a step, as wide as its share of the time. Steps too thin to see merge into the highest.
function memoryChart(graph) {
  const [WIDTH, HEIGHT, LEFT, RIGHT, TOP] = [1080, 170, 84, 76, 16];
  const limit = data.memory.limit_bytes;
  const highest = most(graph.ops.map((op) => op.live_bytes));
  const top = 1.05 * Math.max(highest, limit < 4 * highest ? limit : 0) || 1;
  const yOf = (count) => HEIGHT - 4 - (count / top) * (HEIGHT - 4 - TOP);
  const least = (sum(graph.ops, (op) => op.cost_us) || 1) / graph.ops.length / 10;
  const scale = (WIDTH - LEFT - RIGHT) / sum(graph.ops, (op) => op.cost_us + least);
  const steps = [];
  for (const op of graph.ops) {
    const [last, width] = [steps.at(-1), (op.cost_us + least) * scale];
    if (last?.width < 3) Object.assign(last, {width: last.width + width, op: op.live_bytes > last.op.live_bytes ? op : last.op});
    else steps.push({x: last ? last.x + last.width : LEFT, width, op});
  }
  const level = (count, attributes) => svg("line", {x1: LEFT, x2: WIDTH - RIGHT, y1: yOf(count), y2: yOf(count), ...attributes});
  return svg("svg", {viewBox: `0 0 ${WIDTH} ${HEIGHT}`, role: "img", "aria-label": "Live memory over time", style: "min-width:720px"},
    ticks(top).filter(Number.isInteger).map((count) => [level(count, {class: "rule"}),
      svg("text", {class: "faint", x: LEFT - 8, y: yOf(count) + 4, "text-anchor": "end"}, fileSize(count))]),
    steps.map(({x, width, op}) => {
      const isPeak = op.live_bytes === highest;
      const box = {x, width, y: yOf(op.live_bytes), height: yOf(0) - yOf(op.live_bytes)};
      return svg("rect", {...box, class: isPeak ? "live peak" : "live", "shape-rendering": "crispEdges", style: `fill:var(${isPeak ? "--c1" : "--host"})`},
        svg("title", {}, `${op.custom_code ?? op.op} ${op.name}: ${bytes(op.live_bytes)}`));
    }),
    limit <= top && [level(limit, {class: "edge", "stroke-dasharray": "6 4"}),
      svg("text", {class: "faint", x: WIDTH - RIGHT + 8, y: yOf(limit) + 4}, "Limit")]);
}

function memoryView(graph) {
  const {arena_bytes: arena, tensors_at_peak: tensors, tiled_stages: stages = []} = data.memory;
  return [html("p", {}, `The peak is ${bytes(data.peak_bytes)}. `, arena !== undefined && `An arena of ${bytes(arena)} suffices. `,
    stages.map((stage) => `${counted(stage.ops, "op")} run on a grid of ${stage.rows} by ${stage.columns}. `)),
  html("div", {class: "scroll"}, memoryChart(graph)), faint("These tensors make the model's peak."),
  table([{key: "name", label: "Tensor"}, {key: "bytes", label: "Bytes", unit: "number"}],
    tensors.map((tensor) => (tensor.scratch ? {...tensor, name: "A kernel's scratch"} : tensor)), "tensors at the peak", 10)];
}
