function createSeriesSection({ name, boards }, id, titles) {
  const systems = rankSystems(boards);
  const getColor = (system) => COLORS[systems.indexOf(system)] ?? FALLBACK_COLOR;
  const measures = Object.keys(titles).filter((key) => boards.some((board) => board.measures.includes(key)));
  const isPublished = (system) => boards.some((board) => board.rows.some((row) => row.system === system && row.reference));
  const legendItems = systems.slice(0, COLORS.length).map((system) => (
    createElement("span", {}, createSwatch(getColor(system), isPublished(system)), system)
  ));
  const otherCount = systems.length - legendItems.length;
  return createElement(
    "section",
    { id },
    createElement("h2", {}, name),
    createElement("p", { class: "legend" }, legendItems, otherCount ? createElement("span", {}, createSwatch(FALLBACK_COLOR), `${otherCount} more`) : null),
    createElement("div", { class: "plots" }, measures.map((key) => createPlot(boards, key, titles[key], systems, getColor))),
    boards.map((board) => createElement(
      "div",
      { class: "board" },
      createElement("h3", {}, board.batchLabel, createElement("small", {}, board.gold)),
      createScoreTable(board, titles, getColor),
      board.questions.length ? createQuestionView(board.questions) : null,
    )),
  );
}

function createRefusedSection(refused) {
  const items = refused.map(({ file, cause }) => [createElement("dt", {}, file), createElement("dd", {}, cause)]);
  return createElement("section", { id: "refused" }, createElement("h2", {}, "Refused"), createElement("dl", {}, items));
}

{
  const { series, titles, legend, refused } = JSON.parse(document.getElementById("data").textContent);
  const sections = series.map((seriesData, index) => createSeriesSection(seriesData, `series-${index}`, titles));
  if (refused.length) sections.push(createRefusedSection(refused));
  const shadingNote = ` Shaded scores do not differ significantly from the leader's at p < ${SIGNIFICANCE_LEVEL}.`;
  document.querySelector("main").replaceChildren(createElement("p", { class: "muted" }, legend + shadingNote), ...sections);
  document.querySelector("nav").append(...sections.map((section) => (
    createElement("a", { href: `#${section.id}` }, section.firstChild.textContent)
  )));
}
