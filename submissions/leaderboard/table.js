const SIGNIFICANCE_LEVEL = 0.05;

function createScoreCell(row, key) {
  if (!(key in row.scores)) return createElement("td", { class: "muted" }, "–");
  const value = createElement("span", { class: "value" }, row.scores[key].toFixed(4));
  const comparison = row.comparisons[key];
  if (!comparison) return createElement("td", {}, value);
  const { low, high, leader, p_holm: p } = comparison;
  const testResult = leader ? "leader" : p < 0.001 ? "p < 0.001" : `p = ${p.toFixed(p < 0.1 ? 3 : 2)}`;
  return createElement(
    "td",
    { class: leader ? "leader" : p < SIGNIFICANCE_LEVEL ? "significant" : "not-significant" },
    value,
    createElement("small", {}, `[${low.toFixed(2)}, ${high.toFixed(2)}] ${testResult}`),
  );
}

function createScoreTable(board, titles, getColor) {
  const rowElements = new Map(board.rows.map((row) => [row, createElement(
    "tr",
    { class: row.reference ? "reference" : "" },
    createElement(
      "th",
      { scope: "row", title: row.file },
      createSwatch(getColor(row.system), row.reference),
      row.system,
      row.reference ? createElement("small", {}, "published") : null,
    ),
    board.measures.map((key) => createScoreCell(row, key)),
  )]));
  const body = createElement("tbody", {}, [...rowElements.values()]);

  function sortRows(key, heading) {
    const sortOrder = heading.getAttribute("aria-sort");
    const isAscending = sortOrder ? sortOrder === "descending" : key === null;
    for (const sibling of heading.parentNode.children) sibling.removeAttribute("aria-sort");
    heading.setAttribute("aria-sort", isAscending ? "ascending" : "descending");
    const sign = isAscending ? 1 : -1;
    // A row without the measure goes last in either direction.
    const compareRows = key === null
      ? (a, b) => sign * a.system.localeCompare(b.system, "en", { numeric: true })
      : (a, b) => (key in b.scores) - (key in a.scores) || sign * (a.scores[key] - b.scores[key]) || 0;
    body.replaceChildren(...[...board.rows].sort(compareRows).map((row) => rowElements.get(row)));
  }

  const headings = [null, ...board.measures].map((key) => createElement(
    "th",
    { scope: "col", onclick: (event) => sortRows(key, event.currentTarget) },
    createElement("button", { type: "button" }, key === null ? "System" : titles[key]),
  ));
  const head = createElement("thead", {}, createElement("tr", {}, headings));
  return createElement("div", { class: "scroll" }, createElement("table", { class: "scores" }, head, body));
}
