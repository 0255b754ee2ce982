const ROW_HEIGHT = 22;
const NARROWEST_CELL = 0.002;

function humanSize(bytes) {
  const units = ["B", "KiB", "MiB", "GiB", "TiB"];
  const unit = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${Number((bytes / 1024 ** unit).toFixed(1))} ${units[unit]}`;
}

// Each node is "parent value count growth label"; they come largest first, and the first is the root.
function readNodes(figure) {
  const nodes = [];
  for (const line of figure.querySelector("template").content.textContent.split("\n").filter(Boolean)) {
    const words = line.split(" ");
    const [parent, value, count, growth] = words.splice(0, 4).map(Number);
    const node = { parent: nodes[parent], value, count, growth, label: words.join(" "), children: [] };
    node.parent?.children.push(node);
    nodes.push(node);
  }
  return nodes;
}

function makeIcicle(figure) {
  const nodes = readNodes(figure);
  const [root] = nodes;
  if (!root) return;
  const title = figure.querySelector("figcaption").textContent;
  const add = (tag, properties) => figure.appendChild(Object.assign(document.createElement(tag), properties));
  const input = add("input", { type: "search", placeholder: "Search", ariaLabel: `Search ${title}` });
  const found = add("span", { className: "matches d", role: "status" });
  const chart = add("div", { className: "cells", role: "tree", ariaLabel: title });
  const details = add("p", { className: "details", role: "status" });
  const hasGrowth = "growth" in figure.dataset;
  const colours = hasGrowth ? "Red grew, green shrank. " : "";
  add("p", { className: "d", textContent: `${colours}Click or Enter zooms in, Escape out; arrow keys move; / searches.` });
  const amount = "bytes" in figure.dataset ? humanSize : (value) => value.toLocaleString("en");
  const share = (value) => `${amount(value)} (${((100 * value) / root.value).toFixed(1)}%)`;
  let zoomed = root;
  let current = root;
  let matches = [];

  function describe(node) {
    const count = node.count > 1 ? `, ${node.count.toLocaleString("en")} objects` : "";
    const growth = node.growth ? `, ${node.growth > 0 ? "+" : "-"}${amount(Math.abs(node.growth))}` : "";
    return `${node.label}: ${share(node.value)}${count}${growth}`;
  }

  function colourOf(node) {
    if (!hasGrowth) return `hsl(${[...node.label].reduce((sum, c) => sum + c.codePointAt(0), 0) % 70 + 170} 55% 78%)`;
    const strength = Math.min(Math.abs(node.growth) / node.value, 1);
    return `hsl(${node.growth > 0 ? 4 : 135} ${Math.round(85 * Math.sqrt(strength))}% ${86 - 12 * strength}%)`;
  }

  function drawCell(node, depth, left, width) {
    const cell = document.createElement("div");
    const text = describe(node);
    Object.assign(cell, { role: "treeitem", ariaLevel: depth + 1, ariaLabel: text, title: text });
    cell.textContent = `${node.label} ${amount(node.value)}`;
    cell.tabIndex = node === current ? 0 : -1;
    cell.className = node.matches ? "match" : input.value && !node.leadsToMatch ? "faded" : "";
    cell.style.cssText = `left:${100 * left}%;width:${100 * width}%;top:${depth * ROW_HEIGHT}px`;
    cell.style.background = colourOf(node);
    cell.onclick = () => zoom(node);
    cell.onmouseenter = cell.onfocus = () => (details.textContent = text);
    node.cell = chart.appendChild(cell);
  }

  // Gives the depth below the deepest cell.
  function drawTree(node, depth, left) {
    drawCell(node, depth, left, node.value / zoomed.value);
    let bottom = depth + 1;
    for (const child of node.children) {
      if (child.value < zoomed.value * NARROWEST_CELL) break;
      bottom = Math.max(bottom, drawTree(child, depth + 1, left));
      left += child.value / zoomed.value;
    }
    return bottom;
  }

  function draw() {
    chart.replaceChildren();
    const above = [];
    for (let node = zoomed.parent; node; node = node.parent) above.unshift(node);
    above.forEach((node, depth) => drawCell(node, depth, 0, 1));
    chart.style.height = `${drawTree(zoomed, above.length, 0) * ROW_HEIGHT}px`;
    details.textContent = describe(current);
  }

  function zoom(node) {
    zoomed = current = node;
    draw();
    node.cell.focus();
  }

  // A node that is too narrow to have a cell, or lies beside the zoomed one, is zoomed to.
  function moveTo(node) {
    if (!node) return;
    if (!node.cell?.isConnected) return zoom(node);
    current.cell.tabIndex = -1;
    current = node;
    node.cell.tabIndex = 0;
    node.cell.focus();
  }

  const sibling = (step) => current.parent?.children[current.parent.children.indexOf(current) + step];
  const keys = {
    ArrowDown: () => moveTo(current.children[0]),
    ArrowUp: () => moveTo(current.parent),
    ArrowLeft: () => moveTo(sibling(-1)),
    ArrowRight: () => moveTo(sibling(1)),
    Enter: () => zoom(current),
    " ": () => zoom(current),
    Escape: () => zoom(zoomed.parent ?? root),
    Home: () => zoom(root),
    "/": () => input.focus(),
  };
  chart.onkeydown = (event) => {
    if (!(event.key in keys) || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    keys[event.key]();
  };

  input.oninput = () => {
    const wanted = input.value.toLowerCase();
    let total = 0;
    for (const node of nodes) {
      node.matches = node.leadsToMatch = wanted !== "" && node.label.toLowerCase().includes(wanted);
      node.withinMatch = node.parent?.matches || node.parent?.withinMatch;
      if (node.matches && !node.withinMatch) total += node.value;
    }
    for (const node of nodes.toReversed()) if (node.leadsToMatch && node.parent) node.parent.leadsToMatch = true;
    matches = nodes.filter((node) => node.matches);
    found.textContent = wanted ? ` ${matches.length} found, ${share(total)}; Enter zooms to the next` : "";
    draw();
  };
  input.onkeydown = (event) => {
    if (event.key !== "Enter" || matches.length === 0) return;
    zoomed = current = matches[(matches.indexOf(zoomed) + 1) % matches.length];
    draw();
  };

  figure.hidden = false;
  draw();
}

document.querySelectorAll("figure.icicle").forEach(makeIcicle);
