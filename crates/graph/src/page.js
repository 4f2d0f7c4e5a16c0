const main = document.querySelector("main");
const picture = main.querySelector("svg");
const nodes = [...picture.querySelectorAll(".node")];
const size = { width: picture.viewBox.baseVal.width, height: picture.viewBox.baseVal.height };
let scale = 1;
let current = null;

function zoom(next) {
  const x = (main.scrollLeft + main.clientWidth / 2) / main.scrollWidth;
  const y = (main.scrollTop + main.clientHeight / 2) / main.scrollHeight;
  scale = Math.min(Math.max(next, 0.01), 3);
  picture.setAttribute("width", size.width * scale);
  picture.setAttribute("height", size.height * scale);
  main.scrollTo(x * main.scrollWidth - main.clientWidth / 2, y * main.scrollHeight - main.clientHeight / 2);
}

const fitting = () => Math.min(main.clientWidth / size.width, main.clientHeight / size.height, 1);
const zooms = { "+": () => zoom(scale * 1.25), "-": () => zoom(scale / 1.25), 0: () => zoom(fitting()) };
const reveal = (node, where) => node.querySelector(".name").scrollIntoView({ block: where, inline: where });

// Shows a node in the panel, or the overview for none.
function show(node) {
  const index = node?.dataset.node;
  current?.removeAttribute("aria-current");
  node?.setAttribute("aria-current", "true");
  current = node;
  for (const arrow of picture.querySelectorAll(".arrow")) {
    arrow.classList.toggle("near", arrow.dataset.from === index || arrow.dataset.to === index);
  }
  document.querySelector("section:not([hidden])").hidden = true;
  const section = document.getElementById(node ? `node-${index}` : "overview");
  section.hidden = false;
  section.parentElement.scrollTop = 0;
  return section.querySelector("h2");
}

// The nearest node in a direction. Each counts as the middle of its top edge.
function neighbour(from, [dx, dy]) {
  const anchor = (node) => {
    const { left, top, width } = node.getBoundingClientRect();
    return [left + width / 2, top];
  };
  const [x, y] = anchor(from);
  let best = { node: from, distance: Infinity };
  for (const node of nodes) {
    const [otherX, otherY] = anchor(node);
    const along = (otherX - x) * dx + (otherY - y) * dy;
    const distance = along + 3 * Math.abs((otherX - x) * dy + (otherY - y) * dx);
    if (along > 2 && distance < best.distance) best = { node, distance };
  }
  return best.node;
}

document.addEventListener("click", ({ target }) => {
  const { node, go, key } = target.closest("[data-node], [data-go], [data-key]")?.dataset ?? {};
  if (key) zooms[key]();
  else if (go) {
    show(nodes[go]).focus();
    if (current) reveal(current, "center");
  } else if (main.contains(target)) show(nodes[node]);
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const node = event.target.closest(".node");
  const direction = { ArrowLeft: [-1, 0], ArrowRight: [1, 0], ArrowUp: [0, -1], ArrowDown: [0, 1] }[event.key];
  if (node && direction) {
    const next = neighbour(node, direction);
    next.focus({ preventScroll: true });
    reveal(next, "nearest");
  } else if (node && ["Enter", " "].includes(event.key)) show(node).focus();
  else if (event.key === "Escape") {
    current?.focus({ preventScroll: true });
    show(null);
  } else if (event.key in zooms) zooms[event.key]();
  else return;
  event.preventDefault();
});

// Start at a size that can be read, on what matters most.
zoom(Math.max(fitting(), 0.7));
const first = [".is-cause", ".is-error", ".node"].map((kind) => picture.querySelector(kind)).find(Boolean);
if (first) reveal(first, "center");
