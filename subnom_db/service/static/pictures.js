// Draws each figure that has data-side. Within a data-comparison, pointing at a node brings out its partner too.

import { onEveryPart } from "./page.js";

const REMARKS = { missing: "missing from the match", extra: "not in the example", changed: "of another type", chosen: "the chosen one" };

/** The viewer is large, so only a page with a picture fetches it. */
export const loadViewer = () =>
  import("./viewer.js").catch((error) => {
    for (const drawing of document.querySelectorAll(".drawing")) drawing.textContent = "The picture cannot be drawn: the service could not download its graph viewer.";
    throw error;
  });

function show(figure, { Viewer, addToLegend }, listeners) {
  const side = JSON.parse(figure.dataset.side);
  const vertices = side.picture.vertices.map((vertex, place) => {
    const [[x, y], marks] = [side.points[place], vertex.id === figure.dataset.chosen ? "chosen" : side.vertex_differences[place]];
    return { ...vertex, x, y: -y, marks, remark: REMARKS[marks], partner: side.partners[place], figure };
  });
  const edges = side.picture.edges.map((edge, place) => ({
    ...edge,
    source: vertices[edge.source],
    target: vertices[edge.target],
    marks: side.edge_differences[place],
  }));
  const viewer = new Viewer(figure, listeners);
  viewer.draw({ ...side.picture, vertices, edges, backdrop: side.backdrop.map(([x, y]) => ({ x, y: -y })) });
  addToLegend(figure.closest(":has(.legend)")?.querySelector(".legend"), side.picture.colours);
  return viewer;
}

function compare(holder, library) {
  const caption = holder.querySelector(".pointed");
  const hint = caption?.textContent;
  let held = null;
  const viewers = [...holder.querySelectorAll("[data-side]")].map((figure) =>
    // A finger cannot hover.
    show(figure, library, { pointed: (vertex) => light(vertex ?? held), pressed: (vertex) => light((held = held === vertex ? null : vertex)) }),
  );
  const find = (viewer, id) => viewer.vertices.find((vertex) => vertex.id === id) ?? null;

  function light(vertex) {
    const pair = viewers.map((viewer) => find(viewer, viewer.figure === vertex?.figure ? vertex.id : vertex?.partner));
    viewers.forEach((viewer, number) => viewer.mark(pair[number]));
    const words = pair.filter(Boolean).map(library.describe).join(" ↔ ");
    if (caption) caption.textContent = vertex ? [words, vertex.remark].filter(Boolean).join(": ") : hint;
  }

  for (const row of document.querySelectorAll("[data-example]")) {
    for (const event of ["mouseenter", "focusin"]) row.addEventListener(event, () => light(find(viewers[0], row.dataset.example)));
    for (const event of ["mouseleave", "focusout"]) row.addEventListener(event, () => light(held));
  }
}

onEveryPart(async (part) => {
  if (!part.querySelector("[data-side]")) return;
  const library = await loadViewer();
  for (const holder of part.querySelectorAll("[data-comparison]")) compare(holder, library);
  for (const figure of part.querySelectorAll("[data-side]:not([data-comparison] *)")) show(figure, library);
});
