// The graph of associations: rings are items, and each dot joins the items of one association.

const MOST_ASSOCIATIONS = 60;
const MOST_ITEMS = 40;
const LABEL_PIXELS = { letter: 7.5, line: 36 };

// The first rows that show something new: another item, or a pair that is not joined yet.
function chooseAssociations(rows) {
  const [chosen, items] = [[], new Set()];
  for (const row of rows.filter((row) => row.items.length > 1)) {
    const added = row.items.filter((item) => !items.has(item));
    const joins = (other) => row.items.every((item) => other.items.includes(item));
    if (chosen.length && items.size + added.length > MOST_ITEMS) continue;
    if (!added.length && (row.items.length > 2 || chosen.some(joins))) continue;
    added.forEach((item) => items.add(item));
    if (chosen.push(row) === MOST_ASSOCIATIONS) break;
  }
  return chosen;
}

// Fruchterman and Reingold: nodes repel, edges attract, and the steps cool down.
function layOut(nodes, edges) {
  nodes.forEach((node, place) => {
    node.x = Math.sqrt(place + 1) * Math.cos(place * 2.4);
    node.y = Math.sqrt(place + 1) * Math.sin(place * 2.4);
  });
  const push = (a, b, strength) => {
    const [x, y] = [a.x - b.x, a.y - b.y];
    const factor = strength(Math.hypot(x, y) + 0.01);
    [a.dx, a.dy] = [a.dx + x * factor, a.dy + y * factor];
    [b.dx, b.dy] = [b.dx - x * factor, b.dy - y * factor];
  };
  for (let heat = 2; heat > 0.01; heat *= 0.98) {
    // A pull to the centre keeps unconnected parts in view, in a shape wider than tall.
    for (const node of nodes) [node.dx, node.dy] = [-0.3 * node.x, -0.6 * node.y];
    nodes.forEach((a, place) => {
      for (const b of nodes.slice(0, place)) push(a, b, (far) => (a.mass * b.mass) / far ** 2);
    });
    for (const [a, b] of edges) push(a, b, (far) => -far / (1 + Math.max(a.degree, b.degree)));
    for (const node of nodes) {
      const step = Math.min(1, heat / (Math.hypot(node.dx, node.dy) || 1));
      [node.x, node.y] = [node.x + node.dx * step, node.y + node.dy * step];
    }
  }
}

// Stretches the nodes over so many pixels, and moves those whose labels overlap apart.
function spread(nodes, width, height) {
  for (const [axis, pixels] of [["x", width - 100], ["y", height - 60]]) {
    const places = nodes.map((node) => node[axis]);
    const [least, most] = [Math.min(...places), Math.max(...places)];
    for (const node of nodes) node[axis] = ((node[axis] - least) / (most - least || 1)) * pixels;
  }
  for (let round = 0; round < 200; round++) {
    nodes.forEach((a, place) => {
      for (const b of nodes.slice(0, place)) {
        const wide = ((a.label.length + b.label.length) / 2 + 2) * LABEL_PIXELS.letter;
        const [x, y] = [wide - Math.abs(a.x - b.x), LABEL_PIXELS.line - Math.abs(a.y - b.y)];
        if (x <= 0 || y <= 0) continue;
        const [axis, overlap] = x < 2 * y ? ["x", x] : ["y", y];
        const step = (a[axis] < b[axis] ? -overlap : overlap) / 2;
        [a[axis], b[axis]] = [a[axis] + step, b[axis] - step];
      }
    });
  }
}

function drawGraph(associations) {
  const names = [...new Set(associations.flatMap((row) => row.items))];
  const items = new Map(names.map((name) => [name, { label: shortened(name, 36), mass: 1.3, degree: 0 }]));
  const rings = [...items.values()];
  const joints = associations.map((row) => ({ row, mass: 0.3, degree: 0 }));
  const edges = joints.flatMap((joint) => joint.row.items.map((name) => [joint, items.get(name)]));
  for (const node of edges.flat()) node.degree += 1;
  layOut([...rings, ...joints], edges);
  const { clientWidth, clientHeight } = document.getElementById("graph");
  spread(rings, Math.max(clientWidth - 250, 400), clientHeight - 32);
  for (const joint of joints) {
    const ends = joint.row.items.map((name) => items.get(name));
    for (const axis of "xy") joint[axis] = ends.reduce((sum, end) => sum + end[axis], 0) / ends.length;
  }

  const at = (nodes) => ({ x: nodes.map((node) => node.x), y: nodes.map((node) => node.y) });
  const lines = {
    ...at(edges.flatMap((edge) => [...edge, { x: null, y: null }])),
    mode: "lines",
    line: { color: "#c3ccd7", width: 1 },
    hoverinfo: "skip",
  };
  const strength = associations[0]?.antecedent ? "lift" : "count";
  const dots = {
    ...at(joints),
    mode: "markers",
    text: associations.map(describe),
    hoverinfo: "text",
    marker: {
      size: 8,
      color: associations.map((row) => row[strength]),
      colorscale: "Viridis",
      reversescale: true,
      colorbar: { title: { text: strength }, thickness: 12, outlinewidth: 0, len: 0.6, x: 1.09 },
    },
  };
  const labels = {
    ...at(rings),
    mode: "markers+text",
    text: rings.map((ring) => plain(ring.label)),
    hovertext: names.map(plain),
    hoverinfo: "text",
    textposition: "top center",
    textfont: { size: 11 },
    cliponaxis: false,
    marker: { size: 12, color: "white", line: { color: BLUE, width: 2.5 } },
  };
  return plot("graph", [lines, dots, labels], {
    xaxis: { visible: false },
    yaxis: { visible: false },
    margin: { t: 24, r: 150, b: 8, l: 100 },
  });
}
