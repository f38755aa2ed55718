function createDocumentLink(id) {
  const url = `https://pubmed.ncbi.nlm.nih.gov/${id}/`;
  return /^\d+$/.test(id) ? createElement("a", { href: url, rel: "noreferrer" }, id) : id;
}

// One row per gold item and one column per system. `getMatches` returns each rank's gold index.
function createMatchTable(heading, gold, results, getPredictions, getMatches) {
  const matches = results.map(getMatches);
  const countHits = (goldIndex) => matches.filter((indexes) => indexes.includes(goldIndex)).length;
  const goldIndexes = [...gold.keys()].sort((a, b) => countHits(b) - countHits(a));
  const rows = goldIndexes.map((goldIndex) => createElement(
    "tr",
    {},
    createElement("th", { scope: "row" }, gold[goldIndex]),
    matches.map((indexes) => (indexes.includes(goldIndex)
      ? createElement("td", { class: "hit" }, `✓ rank ${indexes.indexOf(goldIndex) + 1}`)
      : createElement("td", { class: "miss" }, "missed"))),
  ));
  const falsePositiveCells = results.map((result, systemIndex) => createElement(
    "td",
    { class: "false-positive" },
    getPredictions(result)
      .filter((_, rank) => matches[systemIndex][rank] === null)
      .map((item) => createElement("div", {}, item)),
  ));
  const falsePositiveRow = createElement("tr", {}, createElement("th", { scope: "row" }, "Not credited"), falsePositiveCells);
  return createSystemTable(heading, results, [rows, falsePositiveCells.some((cell) => cell.firstChild) ? falsePositiveRow : null]);
}

function createSystemTable(heading, results, rows) {
  const names = [heading, ...results.map((result) => result.system)];
  const head = createElement("tr", {}, names.map((name) => createElement("th", { scope: "col" }, name)));
  const table = createElement("table", { class: "matrix" }, createElement("thead", {}, head), createElement("tbody", {}, rows));
  return createElement("div", { class: "scroll" }, table);
}

function createQuestionDetail({ id, body, type, documents, entities, ideal, results }) {
  const labels = [...new Set(results.flatMap((result) => Object.keys(result.scores)))];
  const parts = [
    createElement("h4", {}, body),
    createElement("p", { class: "muted" }, `${type} · ${id}`),
    createSystemTable("Score", results, labels.map((label) => createElement(
      "tr",
      {},
      createElement("th", { scope: "row" }, label),
      results.map((result) => createElement("td", {}, result.scores[label]?.toFixed(2) ?? "–")),
    ))),
  ];
  if (documents.length) {
    parts.push(createMatchTable(
      `Gold documents (${documents.length})`,
      documents.map(createDocumentLink),
      results,
      (result) => result.documents.map(createDocumentLink),
      (result) => result.documents.map((docId) => (documents.includes(docId) ? documents.indexOf(docId) : null)),
    ));
  }
  if (entities.length) {
    parts.push(createMatchTable(
      "Gold answer",
      entities.map((synonyms) => synonyms.join(" / ")),
      results,
      (result) => result.entries,
      (result) => result.matches,
    ));
  }
  if (ideal.length) {
    const texts = [["A gold ideal answer", ideal[0]], ...results.map((result) => [result.system, result.ideal])];
    parts.push(createElement("dl", {}, texts.map(([name, text]) => [
      createElement("dt", {}, name),
      createElement("dd", {}, text || "(none)"),
    ])));
  }
  return parts;
}

function createQuestionView(questions) {
  const detail = createElement("article");
  const getPrimaryScores = (question) => question.results.map((result) => Object.values(result.scores)[0] ?? 0);
  const computeRange = (scores) => Math.max(...scores) - Math.min(...scores);
  const sortKeys = {
    "In the file's order": () => 0,
    "Hardest first": (question) => computeMean(getPrimaryScores(question)),
    "Most disagreement first": (question) => -computeRange(getPrimaryScores(question)),
  };
  const buttons = new Map(questions.map((question) => [question, createElement(
    "button",
    { type: "button", onclick: () => showQuestion(question) },
    createElement("span", {}, question.body || question.id),
    createElement("small", { title: "Mean score of the systems" }, computeMean(getPrimaryScores(question)).toFixed(2)),
  )]));
  const list = createElement("div", { class: "list" }, [...buttons.values()]);
  const searchInput = createElement("input", { type: "search", placeholder: "Filter by text, type or id", "aria-label": "Filter questions", oninput: updateList });
  const sortSelect = createElement(
    "select",
    { "aria-label": "Order of the questions", onchange: updateList },
    Object.keys(sortKeys).map((name) => createElement("option", {}, name)),
  );

  function showQuestion(question) {
    for (const [buttonQuestion, button] of buttons) button.setAttribute("aria-pressed", buttonQuestion === question);
    detail.replaceChildren(...createQuestionDetail(question));
  }

  function updateList() {
    const query = searchInput.value.trim().toLowerCase();
    const getSortKey = sortKeys[sortSelect.value];
    list.replaceChildren(...questions
      .filter(({ id, type, body }) => `${id} ${type} ${body}`.toLowerCase().includes(query))
      .sort((a, b) => getSortKey(a) - getSortKey(b))
      .map((question) => buttons.get(question)));
  }

  showQuestion(questions[0]);
  return createElement(
    "details",
    {},
    createElement("summary", {}, `What each system found and missed, in ${questions.length} questions`),
    createElement("div", { class: "questions" }, createElement("aside", {}, searchInput, sortSelect, list), detail),
  );
}
