// Okabe and Ito's palette, which is safe for color-blind readers.
const COLORS = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#8c6d31"];
const FALLBACK_COLOR = "#9aa3ad";
const PLOT_LAYOUT = { width: 330, height: 190, left: 34, right: 6, top: 8, bottom: 24 };

function createSwatch(color, isHollow) {
  return createElement("i", { class: isHollow ? "swatch hollow" : "swatch", style: `color: ${color}` });
}

// Best first, by mean rank over the batches.
function rankSystems(boards) {
  const ranks = new Map();
  for (const board of boards) {
    board.rows.forEach((row, rank) => {
      ranks.set(row.system, [...(ranks.get(row.system) ?? []), rank]);
    });
  }
  return [...ranks.keys()].sort((a, b) => computeMean(ranks.get(a)) - computeMean(ranks.get(b)));
}

function createPlot(boards, key, title, systems, getColor) {
  const { width, height, left, right, top, bottom } = PLOT_LAYOUT;
  const maxValue = Math.max(...boards.flatMap((board) => board.rows.map(
    (row) => row.comparisons[key]?.high ?? row.scores[key] ?? 0,
  )));
  const tickStep = maxValue > 0.5 ? 0.2 : maxValue > 0.2 ? 0.1 : 0.05;
  const tickCount = Math.max(1, Math.ceil(maxValue / tickStep - 1e-9));
  const scaleY = (value) => height - bottom - (value / (tickCount * tickStep)) * (height - top - bottom);
  const bandWidth = (width - left - right) / boards.length;
  const systemSpacing = Math.min(12, (0.6 * bandWidth) / systems.length);
  const scaleX = (batchIndex, offset = 0) => left + bandWidth * (batchIndex + 0.5) + offset * systemSpacing;

  const grid = Array.from({ length: tickCount + 1 }, (_, tick) => [
    createSvgElement("line", { class: "grid", x1: left, x2: width - right, y1: scaleY(tick * tickStep), y2: scaleY(tick * tickStep) }),
    createSvgElement("text", { x: left - 5, y: scaleY(tick * tickStep) + 4, "text-anchor": "end" }, +(tick * tickStep).toFixed(2)),
  ]);
  const labels = boards.map((board, batchIndex) => (
    createSvgElement("text", { x: scaleX(batchIndex), y: height - 6, "text-anchor": "middle" }, board.batchLabel)
  ));
  const traces = systems.map((system, systemIndex) => {
    const offset = systemIndex - (systems.length - 1) / 2;
    const points = boards.flatMap((board, batchIndex) => board.rows
      .filter((row) => row.system === system && key in row.scores)
      .map((row) => ({ row, batchLabel: board.batchLabel, cx: scaleX(batchIndex, offset), cy: scaleY(row.scores[key]) })));
    const marks = points.map(({ row, batchLabel, cx, cy }) => {
      const interval = systemIndex < COLORS.length ? row.comparisons[key] : null;
      return [
        interval ? createSvgElement("line", { class: "interval", x1: cx, x2: cx, y1: scaleY(interval.low), y2: scaleY(interval.high) }) : null,
        createSvgElement(
          "circle",
          { cx, cy, r: systemIndex < COLORS.length ? 3.2 : 1.8, class: row.reference ? "hollow" : "" },
          createSvgElement("title", {}, `${system}, ${batchLabel}: ${row.scores[key].toFixed(4)}`),
        ),
      ];
    });
    const path = createSvgElement("polyline", { points: points.map(({ cx, cy }) => `${cx},${cy}`).join(" ") });
    return createSvgElement("g", { style: `color: ${getColor(system)}` }, systemIndex < COLORS.length ? path : null, marks);
  });
  return createElement(
    "figure",
    {},
    createElement("figcaption", {}, title),
    createSvgElement(
      "svg",
      { viewBox: `0 0 ${width} ${height}`, role: "img", "aria-label": `${title} by batch` },
      grid, labels, traces.reverse(),
    ),
  );
}
