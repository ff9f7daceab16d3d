// The bar chart and the scatter plot.

const BLUE = "#24589e";

const whole = (number) => number.toLocaleString("en");
const percent = (share) => `${(100 * share).toLocaleString("en", { maximumSignificantDigits: 3 })}%`;
const decimal = (number) => (number && number < 0.01 ? number.toExponential(1) : number.toFixed(2));

// Plotly reads tags and entities in labels, so users' text is escaped first.
const plain = (text) => text.replaceAll("&", "&amp;").replaceAll("<", "&lt;").replaceAll(">", "&gt;");
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);

function describe(row) {
  const list = (items) => plain(shortened(items.join(", "), 120));
  const lines = row.antecedent
    ? [
        `${list(row.antecedent)} → ${list(row.consequent)}`,
        `confidence ${percent(row.confidence)}, lift ${decimal(row.lift)}`,
      ]
    : [list(row.items)];
  lines.push(`count ${whole(row.count)}, support ${percent(row.support)}`);
  return (row.group ? [plain(row.group), ...lines] : lines).join("<br>");
}

function plot(id, traces, layout) {
  const common = {
    margin: { t: 24, r: 12, b: 48, l: 60 },
    font: { family: "system-ui, sans-serif", color: "#1d2733" },
    showlegend: false,
    hovermode: "closest",
    hoverlabel: { bgcolor: "white", align: "left" },
  };
  const buttons = [["zoom2d", "pan2d", "resetScale2d", "toImage"]];
  const config = { responsive: true, displaylogo: false, modeBarButtons: buttons };
  return Plotly.react(id, traces, { ...common, ...layout }, config);
}

function drawSizes(sizes) {
  const bars = {
    type: "bar",
    x: sizes.size,
    y: sizes.itemsets,
    marker: { color: BLUE },
    hovertemplate: "%{y:,} itemsets of size %{x}<extra></extra>",
  };
  return plot("sizes", [bars], {
    xaxis: { title: { text: "items" }, dtick: Math.ceil((sizes.size.at(-1) ?? 1) / 12) },
    yaxis: { title: { text: "itemsets" } },
  });
}

// Grey cells stand for all rules, behind the dots of those that the page lists.
function densityCells(density) {
  const edges = (cells) => {
    const first = Math.min(...cells);
    return Array.from({ length: Math.max(...cells) - first + 2 }, (_, step) => first + step);
  };
  const [xs, ys] = [edges(density.x), edges(density.y)];
  const grid = () => ys.slice(1).map(() => xs.slice(1).fill(null));
  const [z, text] = [grid(), grid()];
  density.rules.forEach((rules, cell) => {
    const [row, column] = [density.y[cell] - ys[0], density.x[cell] - xs[0]];
    z[row][column] = Math.log10(rules);
    text[row][column] = `${whole(rules)} rules here, with a lift of up to ${decimal(density.lift[cell])}`;
  });
  return {
    type: "heatmap",
    x: xs.map((x) => 10 ** (x / density.per_decade)),
    y: ys.map((y) => y / density.per_unit),
    z,
    text,
    colorscale: [[0, "#eef1f4"], [1, "#8793a1"]],
    showscale: false,
    hoverinfo: "text",
    hoverongaps: false,
  };
}

function drawRules(rules, density) {
  const rising = [...rules].sort((a, b) => a.lift - b.lift); // the highest lift is drawn on top
  const dots = {
    type: "scatter",
    mode: "markers",
    x: rising.map((rule) => rule.support),
    y: rising.map((rule) => rule.confidence),
    text: rising.map(describe),
    hoverinfo: "text",
    marker: {
      size: rules.length > 1000 ? 5 : 8,
      opacity: 0.85,
      color: rising.map((rule) => rule.lift),
      colorscale: "Viridis",
      reversescale: true,
      colorbar: { title: { text: "lift" }, thickness: 12, outlinewidth: 0 },
    },
  };
  const least = dots.x.reduce((a, b) => Math.min(a, b), 1);
  const scale = dots.x.some((x) => x > 5 * least) ? { type: "log", dtick: "D2" } : { type: "linear" };
  return plot("scatter", density ? [densityCells(density), dots] : [dots], {
    xaxis: { title: { text: "support" }, tickformat: ".3~p", ...scale },
    yaxis: { title: { text: "confidence" }, tickformat: ".0%", zeroline: false },
  });
}
