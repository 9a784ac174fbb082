// Elements are built from nodes and text, never from markup, so users' text stays text.

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  element.append(...children.flat(Infinity).filter((child) => child || child === 0));
  return element;
}

const html = (tag, attributes, ...children) =>
  build(document.createElement(tag), attributes, children);
const svg = (tag, attributes, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
const find = (selector) => document.querySelector(selector);

const percent = (share) => `${Math.round(100 * share)}%`;
const decimals = (count) => (value) => value.toFixed(count);

// For each column of the results: its title, and how a number in it is written.
const FIELDS = {
  query_id: ["Query"],
  confidence: ["Confidence", percent],
  true_rank: ["True rank"],
  edit_distance: ["Edits"],
  label: ["Class"],
  precursor_mz: ["m/z", decimals(4)],
  retention_time: ["RT (min)", (seconds) => (seconds / 60).toFixed(2)],
  formula: ["Formula"],
  candidate_name: ["Name"],
  candidate_id: ["Id"],
  smiles: ["SMILES"],
  tanimoto: ["Tanimoto", decimals(2)],
  status: ["Status"],
  score: ["Score", decimals(3)],
  adduct: ["Adduct"],
  ppm_error: ["Error (ppm)", decimals(1)],
  explained_intensity: ["Explained", percent],
  annotation_level: ["Level"],
  n_candidates: ["Candidates"],
  weight: ["Weight", decimals(3)],
  cost: ["FNGW cost", decimals(3)],
};

const isBlank = (value) => value === null || value === undefined || value === "";

function written(key, value) {
  if (isBlank(value)) return "";
  const format = FIELDS[key][1];
  return format && Number.isFinite(+value) ? format(+value) : String(value);
}

