// Builders for both pages. Text from a model only ever becomes a text node.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const main = document.querySelector("main");

function fill(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else node.setAttribute(name, value);
  }
  for (const child of children.flat(Infinity)) if (child || child === 0) node.append(child);
  return node;
}
const html = (tag, attributes = {}, ...children) => fill(document.createElement(tag), attributes, children);
const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

const faint = (text) => html("p", {class: "faint"}, text);
const section = (id, title, ...children) => html("section", {id}, html("h2", {}, title), children);
const sum = (items, amount) => items.reduce((total, item) => total + amount(item), 0);
const most = (numbers) => numbers.reduce((a, b) => Math.max(a, b), 0);
const counted = (count, noun) => `${count.toLocaleString("en")} ${noun}${count === 1 ? "" : "s"}`;
const clipped = (text, length) => (text.length > length ? text.slice(0, length - 1) + "\u2026" : text);
const colour = (index) => `var(--c${index % 6})`;

function groupBy(items, keyOf) {
  const groups = new Map();
  for (const item of items) {
    if (!groups.has(keyOf(item))) groups.set(keyOf(item), []);
    groups.get(keyOf(item)).push(item);
  }
  return groups;
}

function duration(us) {
  const size = Math.abs(us);
  if (size >= 1e6) return `${(us / 1e6).toFixed(2)} s`;
  return size >= 1e3 ? `${(us / 1e3).toFixed(2)} ms` : `${us.toFixed(1)} \u00b5s`;
}

function shown(value, unit) {
  if (value === null || value === undefined) return "";
  if (typeof value === "boolean") return value ? "yes" : "no";
  if (unit === "us") return duration(value);
  if (unit === "fraction") return `${(value * 100).toFixed(1)}%`;
  return unit === "ratio" ? `${value.toFixed(2)}\u00d7` : String(value);
}

// Round values from 0 up to `limit`.
function ticks(limit) {
  if (!(limit > 0)) return [0];
  const power = 10 ** Math.floor(Math.log10(limit / 4));
  const step = power * [1, 2, 5, 10].find((factor) => limit / (power * factor) <= 7);
  return Array.from({length: Math.floor(limit / step) + 1}, (_, index) => index * step);
}
const tickLabel = (us) => (us ? duration(us).replace(/\.?0+ /, " ") : "0");

// Each item has a label, a value, its text and a colour. A bar over `reach` times the shortest fades
// off the scale, or it would flatten the others.
function bars(items, reach = Infinity) {
  const values = items.map((item) => item.value).filter((value) => value > 0);
  const onScale = values.filter((value) => value <= reach * Math.min(...values));
  const longest = most(onScale) * (onScale.length < values.length ? 1.5 : 1) || 1;
  const bar = ({value, colour}) => html("div", {
    class: value > longest ? "bar beyond" : "bar",
    style: `width:${Math.min((100 * value) / longest, 100)}%;background:${colour}`,
  });
  return html("div", {class: "bars"}, items.map((item) => [
    html("span", {title: item.label}, item.label),
    html("div", {}, bar(item)),
    html("span", {}, item.text),
  ]));
}

// It sorts and searches all rows, and shows only a page of them, to stay quick.
function table(allColumns, rows, name, pageSize = 100) {
  const columns = allColumns.filter(({key}) => rows.some((row) => (row[key] ?? "") !== ""));
  const isLong = columns.map(({key}) => rows.some((row) => String(row[key]).length > 28));
  const isNumber = columns.map(({unit}) => (unit ?? "text") !== "text");
  const texts = new Map(rows.map((row) => [row, columns.map(({key}) => row[key] ?? "").join(" ").toLowerCase()]));
  let ordered = rows;
  let limit = pageSize;

  function cell(row, column, index) {
    const text = shown(row[column.key], column.unit);
    // Converters join the names of fused ops, and the end tells them apart.
    const isCut = column.key === "name" && text.length > 64;
    return html("td", {class: isNumber[index] ? "number" : isLong[index] ? "long" : "", ...(isCut && {title: text})},
      column.colour && html("span", {class: "swatch", style: `background:${column.colour(row)}`}),
      isCut ? "\u2026\u2060" + text.slice(-63) : text);
  }

  const body = html("tbody");
  const count = html("span", {class: "faint count", role: "status"});
  const more = html("button", {class: "more", onclick: () => render(limit + 5 * pageSize)}, "Show more");
  const search = html("input", {type: "search", placeholder: "Search", "aria-label": `Search ${name}`, oninput: () => render(pageSize)});

  function render(newLimit) {
    limit = newLimit;
    const words = search.value.toLowerCase().split(/\s+/);
    const found = ordered.filter((row) => words.every((word) => texts.get(row).includes(word)));
    body.replaceChildren(...found.slice(0, limit).map((row) => html("tr", {}, columns.map((column, index) => cell(row, column, index)))));
    count.textContent = `${Math.min(limit, found.length)} of ${counted(found.length, "row")}`;
    more.hidden = found.length <= limit;
  }

  function sort(index) {
    const was = headers[index].getAttribute("aria-sort");
    const isDescending = was ? was === "ascending" : isNumber[index];
    headers.forEach((header) => header.removeAttribute("aria-sort"));
    headers[index].setAttribute("aria-sort", isDescending ? "descending" : "ascending");
    const valueOf = (row) => row[columns[index].key] ?? (isNumber[index] ? -Infinity : "");
    const sign = isDescending ? -1 : 1;
    ordered = [...rows].sort((a, b) => sign * ((valueOf(a) > valueOf(b)) - (valueOf(a) < valueOf(b))));
    render(pageSize);
  }

  const headers = columns.map((column, index) =>
    html("th", {class: isNumber[index] ? "number" : ""}, html("button", {onclick: () => sort(index)}, column.label)));
  render(pageSize);
  return html("div", {}, rows.length > Math.min(12, pageSize) && [search, count],
    html("div", {class: "scroll"}, html("table", {}, html("thead", {}, html("tr", {}, headers)), body)), more);
}
