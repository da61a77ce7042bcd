// Walk a graph from the vertices that were searched for, and pick some as the example.

import { post } from "./http.js";
import { element, say } from "./status.js";
import { Viewer, describe, legend } from "./viewer.js";

const LAYOUT_STEPS = 200;
const CHIPS_SHOWN = 40;

const part = (id) => document.getElementById(id);
const { graph, room } = part("explorer").dataset;
const known = new Map();
const picked = new Set(history.state?.picked);
let drawn = [];
let current = null;
let walking = Promise.resolve();

const viewer = new Viewer(part("picture"), legend(part("legend")), {
  pointed: (vertex) => viewer.mark(vertex),
  pressed: (vertex) => pick([(current = vertex).id], !picked.has(vertex.id)),
  opened: (vertex) => walk(vertex.id),
});

/** Adds `ids` to the picture, and further neighbours of `around`. Steps take turns, so none undoes another. */
function walk(around, ids = []) {
  const step = async () => {
    const wanted = [...new Set([...drawn.map((vertex) => vertex.id), ...ids])];
    const kept = [...wanted.filter((id) => !picked.has(id)), ...wanted.filter((id) => picked.has(id))].slice(-room);
    const picture = await post("/api/neighbourhood", { graph, vertices: kept, around }, { repeat: true });
    layOut(picture, known.get(around));
    current = known.get(around) ?? current;
    part("left-out").textContent = picture.edges_left_out ? `The ${picture.edges_left_out} weakest edges are not drawn.` : "";
    update();
    return true;
  };
  return (walking = walking.then(step).catch((error) => say(error.message, { problem: true })));
}

function layOut({ vertices, edges, directed }, origin = { x: 0, y: 0 }) {
  drawn = vertices.map((vertex, place) => {
    const start = { x: origin.x + 40 * Math.cos(place), y: origin.y + 40 * Math.sin(place) };
    return known.get(vertex.id) ?? known.set(vertex.id, { ...vertex, ...start }).get(vertex.id);
  });
  for (const vertex of drawn) Object.assign(vertex, { px: vertex.x, py: vertex.y });
  const strength = Math.min(1, drawn.length / (edges.length || 1));
  const force = d3.layout.force().nodes(drawn).links(edges).charge(-400).linkDistance(60).linkStrength(strength).start();
  for (let step = 0; step < LAYOUT_STEPS; step++) force.tick();
  force.stop();
  viewer.draw({ vertices: drawn, edges, directed });
}

function pick(ids, on = true) {
  for (const id of ids) picked[on ? "add" : "delete"](id);
  update();
}

const neighboursOf = (vertex) =>
  new Set(viewer.edges.flatMap(({ source, target }) => (source === target ? [] : source === vertex ? [target] : target === vertex ? [source] : [])));

function update() {
  for (const vertex of drawn) vertex.marks = vertex.remark = picked.has(vertex.id) ? "picked" : "";
  viewer.mark();
  part("picture").classList.toggle("blank", !drawn.length);
  for (const button of document.querySelectorAll("[data-vertex]")) button.ariaPressed = picked.has(button.dataset.vertex);
  part("ask").dataset.fields = JSON.stringify({ vertex_ids: [...picked], from_graph: graph });
  part("asking").disabled = !picked.size;
  part("picked-count").textContent = picked.size === 1 ? "1 vertex picked" : `${picked.size || "No"} vertices picked`;
  part("picked").replaceChildren(...[...picked].slice(0, CHIPS_SHOWN).map(chip));
  part("current").hidden = !current;
  if (current) showFacts(current);
  history.replaceState({ picked: [...picked], drawn: drawn.map((vertex) => vertex.id) }, "");
}

function chip(id) {
  const name = known.has(id) ? describe(known.get(id)) : id;
  const button = element("button", { type: "button", ariaLabel: `Leave out ${name}` }, `${name} ×`);
  button.addEventListener("click", () => {
    pick([id], false);
    part("picked-count").focus();
  });
  return element("li", {}, button);
}

function showFacts(vertex) {
  const shown = neighboursOf(vertex).size;
  const facts = { id: vertex.id, neighbours: `${vertex.neighbours.toLocaleString()}, of which ${shown} drawn`, ...vertex.properties };
  part("current-name").textContent = describe(vertex);
  part("facts").replaceChildren(
    ...Object.entries(facts).map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, String(value)))),
  );
  part("further").ariaDisabled = shown >= vertex.neighbours;
}

part("results").addEventListener("click", ({ target }) => {
  const id = target.closest("[data-vertex]")?.dataset.vertex;
  if (id === undefined) return;
  pick([id], !picked.has(id));
  if (picked.has(id)) walk(id);
});
part("further").addEventListener("click", () => walk(current.id));
part("pick-around").addEventListener("click", () => pick([current, ...neighboursOf(current)].map((vertex) => vertex.id)));
part("start-over").addEventListener("click", () => {
  [drawn, current] = [[], null];
  viewer.draw({ vertices: [], edges: [] });
  pick([...picked], false);
});
part("paste").addEventListener("submit", async (event) => {
  event.preventDefault();
  const ids = event.target.elements.ids.value.split(/\s*\n\s*/).filter(Boolean);
  if (await walk(null, ids)) pick(ids);
});
document.querySelector("[role=search]").addEventListener("found", update);

const [earlier, start] = [history.state?.drawn, new URLSearchParams(location.search).get("vertex")];
if (earlier?.length) walk(null, earlier);
else if (start !== null) walk(start).then((found) => found && pick([start]));
update();
