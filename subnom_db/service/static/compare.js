// The example beside the candidate. Pointing at a vertex, in a picture or the table, brings out its partner too.

import { Viewer, describe, legend } from "./viewer.js";

const REMARKS = { missing: "missing from the candidate", extra: "not in the example", changed: "of another type" };

const holder = document.getElementById("comparison");
const caption = document.getElementById("pointed");
const hint = caption.textContent;
const classOfType = legend(document.getElementById("legend"));
let held = null;

const sides = JSON.parse(holder.dataset.sides).map((side, number) => {
  const vertices = side.picture.vertices.map((vertex, place) => {
    const [[x, y], marks] = [side.points[place], side.vertex_differences[place]];
    return { ...vertex, x, y: -y, marks, remark: REMARKS[marks], partner: side.partners[place], side: number };
  });
  const edges = side.picture.edges.map((edge, place) => ({
    ...edge,
    source: vertices[edge.source],
    target: vertices[edge.target],
    marks: side.edge_differences[place],
  }));
  const viewer = new Viewer(holder.querySelectorAll(".viewer")[number], classOfType, {
    pointed: (vertex) => light(vertex ?? held),
    // A finger cannot hover.
    pressed: (vertex) => light((held = held === vertex ? null : vertex)),
  });
  viewer.draw({ vertices, edges, directed: side.picture.directed, backdrop: side.backdrop.map(([x, y]) => [x, -y]) });
  return { viewer, byId: new Map(vertices.map((vertex) => [vertex.id, vertex])) };
});

function light(vertex) {
  const pair = sides.map(({ byId }, number) => byId.get(number === vertex?.side ? vertex.id : vertex?.partner) ?? null);
  sides.forEach(({ viewer }, number) => viewer.mark(pair[number]));
  const words = pair.filter(Boolean).map(describe).join(" ↔ ");
  caption.textContent = vertex ? [words, vertex.remark].filter(Boolean).join(": ") : hint;
}

for (const row of document.querySelectorAll("[data-example]")) {
  for (const event of ["mouseenter", "focusin"]) row.addEventListener(event, () => light(sides[0].byId.get(row.dataset.example)));
  for (const event of ["mouseleave", "focusout"]) row.addEventListener(event, () => light(held));
}
