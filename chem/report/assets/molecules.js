// Molecules, from the lines and letters that drawing.py took from RDKit.

const DIFFERENT = "#ffd69c";
const FRAGMENT = "#bfd9ff";
const MARGIN = 8;

// `colours` maps atoms to the colour behind them. A bond between two of one colour has it too.
function moleculeParts(drawing, colours) {
  const halo = (i, j) =>
    svg("path", {
      class: "halo",
      d: `M${drawing.atoms[i]}L${drawing.atoms[j]}`,
      stroke: colours.get(i),
    });
  const bonds = drawing.bonds.filter(([i, j]) => colours.has(i) && colours.get(i) === colours.get(j));
  return [
    [...colours.keys()].map((atom) => halo(atom, atom)),
    bonds.map(([i, j]) => halo(i, j)),
    drawing.paths.map(([colour, filled, d]) =>
      svg("path", { d, stroke: colour, fill: filled ? colour : "none" })),
    drawing.letters.map(([x, y, size, fill, letter]) =>
      svg("text", { x, y, fill, "font-size": size }, letter)),
  ];
}

// A box around the drawing, no smaller than `least`, so that small molecules are not blown up.
function frame([width, height], least = [120, 90]) {
  const [w, h] = [Math.max(width + 2 * MARGIN, least[0]), Math.max(height + 2 * MARGIN, least[1])];
  return `${(width - w) / 2} ${(height - h) / 2} ${w} ${h}`;
}

// The drawing, and a button that shows it large.
function molecule(drawing, atoms = [], colour = DIFFERENT) {
  const colours = new Map(atoms.map((atom) => [atom, colour]));
  const attributes = { class: "molecule", role: "img", viewBox: frame(drawing.size) };
  const picture = svg("svg", attributes, moleculeParts(drawing, colours));
  const click = () => {
    find("dialog").replaceChildren(picture.cloneNode(true));
    find("dialog").showModal();
  };
  return [picture, html("button", { class: "enlarge", title: "Enlarge", click }, "⤢")];
}

find("dialog").addEventListener("click", () => find("dialog").close());

// Two molecules side by side. An atom on the right has the colour of the one that gives it most.
function matching(left, right, plan) {
  const hue = (atom) => (atom * 137.5) % 360;
  const pale = (atom) => `hsl(${hue(atom)} 80% 83%)`;
  const rising = [...plan].sort((a, b) => a[2] - b[2]);
  const shift = [left.size[0] + 70, (left.size[1] - right.size[1]) / 2];
  const moved = right.atoms.map(([x, y]) => [x + shift[0], y + shift[1]]);
  const links = plan.map(([i, j, share]) => {
    const [from, to] = [left.atoms[i], moved[j]];
    const bend = [(from[0] + to[0]) / 2, (from[1] + to[1]) / 2 + (from[1] - left.size[1] / 2) * 0.7];
    const stroke = `hsl(${hue(i)} 70% 40%)`;
    return svg("path", { class: "link", d: `M${from}Q${bend} ${to}`, stroke, "stroke-width": share });
  });
  const handles = (points, side) =>
    points.map(([cx, cy], atom) => {
      const light = (on) => () =>
        links.forEach((link, k) => link.classList.toggle("lit", on && plan[k][side] === atom));
      return svg("circle", { cx, cy, r: 9, mouseenter: light(true), mouseleave: light(false) });
    });
  const height = Math.max(left.size[1], right.size[1]);
  return svg(
    "svg",
    { class: "matching", role: "img", viewBox: frame([shift[0] + right.size[0], height], [380, 130]) },
    svg(
      "g",
      { transform: `translate(0 ${(height - left.size[1]) / 2})` },
      svg("g", { class: "molecule" }, moleculeParts(left, new Map(plan.map(([i]) => [i, pale(i)])))),
      svg(
        "g",
        { class: "molecule", transform: `translate(${shift})` },
        moleculeParts(right, new Map(rising.map(([i, j]) => [j, pale(i)]))),
      ),
      links,
      handles(left.atoms, 0),
      handles(moved, 1),
    ),
  );
}

