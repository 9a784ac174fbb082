// The table of all queries. Rows enter the page as they are scrolled to.

const STEP = 200;
const data = JSON.parse(find("#data").textContent);
const queries = data.rows.map((values, position) => ({
  position,
  row: Object.fromEntries(data.columns.map((key, k) => [key, values[k]])),
}));
const body = find("tbody");
const collator = new Intl.Collator(undefined, { numeric: true });
let [ordered, matches, current] = [queries, queries, undefined];

function tableRow(query) {
  const cells = data.columns.map((key) => {
    const text = written(key, query.row[key]);
    const style = key === "confidence" && text ? `--share: ${text}` : "";
    return html("td", { class: key, title: text, style }, text);
  });
  query.element = html("tr", { click: () => select(query) }, cells);
  if (query === current) query.element.setAttribute("aria-current", "true");
  return query.element;
}

function showMore() {
  body.append(...matches.slice(body.rows.length, body.rows.length + STEP).map(tableRow));
  find("#more").hidden = body.rows.length >= matches.length;
}

async function select(query) {
  current?.element.removeAttribute("aria-current");
  current = query;
  query.element.setAttribute("aria-current", "true");
  const packed = data.details[query.position];
  const entry = packed && (await unpack(packed));
  if (query === current) find("#detail").replaceChildren(details(query.row, entry, data.details.length));
}

function searchText(query) {
  const values = Object.entries(query.row).map(([key, value]) => written(key, value));
  return (query.text ??= values.join("\n").toLowerCase());
}

function filter() {
  const words = find("#search").value.toLowerCase().split(/\s+/).filter(Boolean);
  const least = +find("#confidence").value;
  matches = ordered.filter(
    (query) =>
      (!least || (query.row.confidence ?? 0) >= least / 100) &&
      words.every((word) => searchText(query).includes(word)),
  );
  find("#threshold").value = `${least}%`;
  find("#count").textContent = `${matches.length.toLocaleString("en")} shown`;
  body.replaceChildren();
  find("#rows").scrollTop = 0;
  showMore();
}

// Numbers come before text, and blanks come last in either direction.
function sortBy(key, header) {
  const sign = header.getAttribute("aria-sort") === "ascending" ? -1 : 1;
  find("[aria-sort]")?.removeAttribute("aria-sort");
  header.setAttribute("aria-sort", sign > 0 ? "ascending" : "descending");
  const asNumber = (value) => (key === "query_id" ? NaN : +value);
  ordered = [...queries].sort(({ row: { [key]: a } }, { row: { [key]: b } }) => {
    if (isBlank(a) || isBlank(b)) return isBlank(a) - isBlank(b);
    const [x, y] = [asNumber(a), asNumber(b)];
    return sign * (isNaN(x) - isNaN(y) || x - y || collator.compare(a, b));
  });
  filter();
}

function step(event) {
  const move = { ArrowDown: 1, ArrowUp: -1 }[event.key];
  const position = matches.indexOf(current) + move;
  if (!matches[position]) return;
  event.preventDefault();
  while (position >= body.rows.length) showMore();
  select(matches[position]);
  current.element.scrollIntoView({ block: "nearest" });
}

for (const key of data.columns) {
  const header = html("th", { click: () => sortBy(key, header) }, html("button", {}, FIELDS[key][0]));
  find("thead tr").append(header);
}
if (data.evaluation) build(find("#evaluation"), {}, evaluationCharts(data.evaluation));
build(find("#filters"), { input: filter }, []);
build(find("#rows"), { keydown: step }, []);
build(find("#more"), { click: showMore }, []);
new IntersectionObserver((seen) => seen.at(-1).isIntersecting && showMore(), {
  root: find("#rows"),
  rootMargin: "600px",
}).observe(find("#more"));
filter();
if (matches.length) select(matches[0]);
