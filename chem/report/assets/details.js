// The pane that shows one query's proposals and their evidence.

const QUERY_FACTS = ["status", "precursor_mz", "retention_time", "n_candidates", "true_rank", "edit_distance"];
const CARD_FACTS = [
  ...["label", "confidence", "score", "tanimoto", "formula", "adduct", "ppm_error"],
  ...["explained_intensity", "annotation_level", "candidate_id", "weight", "cost"],
];

async function unpack(text) {
  const bytes = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
  return new Response(new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"))).json();
}

const note = (text) => html("p", { class: "note" }, text);
const heading = (title, text) => [html("h3", {}, title), text && note(text)];

function card(title, { row, drawing, different }, kind = "") {
  const facts = CARD_FACTS.filter((key) => !isBlank(row[key]));
  return html(
    "div",
    { class: `card ${kind}` },
    html("strong", {}, title),
    drawing ? molecule(drawing, different) : row.smiles && note("Not a valid structure"),
    html("dl", {}, facts.map((key) => [
      html("dt", {}, FIELDS[key][0]),
      html("dd", {}, written(key, row[key])),
    ])),
    row.smiles && html("code", { title: row.smiles }, row.smiles),
  );
}

// Makes the cards a choice of one, and returns the element in which `view` shows the chosen one.
function choice(cards, view) {
  const place = html("div", {});
  const choose = (chosen) => {
    cards.forEach((element, k) => element.setAttribute("aria-pressed", k === chosen));
    place.replaceChildren(html("div", {}, view(chosen)));
  };
  cards.forEach((element, k) => {
    const keydown = (event) => event.key === "Enter" && choose(k);
    build(element, { role: "button", tabindex: 0, click: () => choose(k), keydown }, []);
  });
  choose(0);
  return place;
}

function neighbourhood({ proposals, neighbours }) {
  const cards = neighbours.map((neighbour, k) => card(`${k + 1}.`, neighbour, "neighbour"));
  const view = (k) => [
    heading(
      "Atom matching",
      `FNGW's plan from the answer (left) to training molecule ${k + 1}. Point at an atom to follow it.`,
    ),
    matching(proposals[0].drawing, neighbours[k].drawing, neighbours[k].plan),
  ];
  return [
    heading("Training molecules that weighed most", "Choose one to see how its atoms match."),
    html("div", { class: "cards small" }, cards),
    choice(cards, view),
  ];
}

function spectrum(entry, proposal) {
  const fragments = [...(proposal?.fragments ?? [])].sort((a, b) => b[1] - a[1]);
  const reference = entry.references[proposal?.reference];
  const fragmentCard = ([mz, height, formula, atoms], attributes) =>
    html(
      "div",
      { class: "card fragment", ...attributes },
      html("strong", {}, formula),
      html("small", {}, `m/z ${mz.toFixed(4)} · ${height}%`),
      molecule(proposal.drawing, atoms, FRAGMENT),
    );
  const pointed = html("div", {});
  const point = (chosen) => {
    plot.querySelectorAll(".explained").forEach((peak, k) => peak.classList.toggle("lit", k === chosen));
    pointed.replaceChildren(fragmentCard(fragments[chosen], {}));
  };
  const plot = mirrorPlot(entry.peaks, fragments, reference?.peaks ?? [], point);
  if (fragments.length) point(0);
  const legend = [
    proposal && `Blue peaks are explained by proposal ${proposal.row.rank}; point at one for its fragment.`,
    reference && "Below the axis is the closest library spectrum, without its precursor.",
    entry.peak_count > entry.peaks.length && `The ${entry.peaks.length} tallest of ${entry.peak_count} peaks are drawn.`,
  ];
  const library =
    reference &&
    html(
      "div",
      { class: "card reference" },
      html("strong", {}, reference.name),
      html("small", {}, `${reference.id} · cosine ${reference.cosine.toFixed(2)}`),
      molecule(reference.drawing),
    );
  return [
    heading("Spectrum", legend.filter(Boolean).join(" ")),
    html("div", { class: "spectrum" }, plot, html("div", {}, pointed, library)),
    proposal && heading("Fragments", `${fragments.length} of ${entry.peak_count} peaks are explained.`),
    html(
      "div",
      { class: "cards small" },
      fragments.map((fragment, k) => fragmentCard(fragment, { mouseenter: () => point(k) })),
    ),
  ];
}

function evidence(entry) {
  const { proposals, truth } = entry;
  const cards = proposals.map((proposal, k) =>
    card(`${k + 1}. ${proposal.row.candidate_name ?? ""}`, proposal, "proposal"));
  const marked = [truth, ...proposals].some((shown) => shown?.different?.length);
  const legend = truth
    ? "Orange atoms differ from the truth; in the truth, from the first proposal."
    : "Orange atoms differ from the first proposal; in the first, from the second.";
  return [
    heading(cards.length ? "Proposals" : "No proposals", marked && legend),
    html("div", { class: "cards" }, truth && card("Truth", truth, "truth"), cards),
    entry.neighbours && neighbourhood(entry),
    entry.peaks && (cards.length ? choice(cards, (k) => spectrum(entry, proposals[k])) : spectrum(entry)),
  ];
}

// `entry` is what `unpack` gave, if the query is among the first `detailed`.
function details(row, entry, detailed) {
  const about = { ...entry?.proposals[0]?.row, ...row };
  const facts = QUERY_FACTS.filter((key) => !isBlank(about[key]));
  return html(
    "div",
    {},
    html("h2", {}, row.query_id),
    note(facts.map((key) => `${FIELDS[key][0]}: ${written(key, about[key])}`).join(" · ")),
    entry ? evidence(entry) : note(`Only the first ${detailed} queries are drawn. ${row.smiles ?? ""}`),
  );
}

