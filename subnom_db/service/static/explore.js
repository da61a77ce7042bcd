// Walk a graph from the nodes that were searched for, and pick some, and their relationships, as the example.

import { inFormWords } from "./fields.js";
import { post } from "./http.js";
import { loadViewer } from "./pictures.js";
import { element, say } from "./status.js";
import { counted, words } from "./words.js";

const CHIPS_SHOWN = 40;
const EDGES_LISTED = 60;

const { Viewer, addToLegend, describe } = await loadViewer();
const part = (id) => document.getElementById(id);
const { graph, room, fingerprint } = part("explorer").dataset;
const known = new Map();
const picked = new Set(history.state?.picked);
const pickedEdges = new Set(history.state?.fingerprint === fingerprint ? history.state.pickedEdges : []);
const fixed = new Set(history.state?.fixed);
let drawn = [];
let current = null;
let walking = Promise.resolve();

const viewer = new Viewer(part("picture"), {
  pressed: (vertex) => pick([(current = vertex).id], !picked.has(vertex.id)),
  opened: (vertex) => walk(vertex.id),
  pressedEdge: (edge) => pickEdge(edge, !pickedEdges.has(edge.position)),
});

/** Adds `ids` to the picture, and further neighbours of `around`. Steps take turns, so none undoes another. */
function walk(around, ids = []) {
  const step = async () => {
    const wanted = [...new Set([...drawn.map((vertex) => vertex.id), ...ids])];
    const matters = (id) => picked.has(id) || ids.includes(id);
    const kept = [...wanted.filter((id) => !matters(id)), ...wanted.filter(matters)].slice(-room);
    const picture = await post("/api/neighbourhood", { graph, vertices: kept, around }, { repeat: true });
    layOut(picture);
    current = known.get(around) ?? current;
    part("left-out").textContent = picture.edges_left_out ? `The ${picture.edges_left_out} weakest ${words.edges} are not drawn.` : "";
    update();
    return true;
  };
  return (walking = walking.then(step).catch(complain));
}

const complain = (error) => say(inFormWords(null, error.message), { problem: true });

function layOut(picture) {
  const before = new Set(drawn.map((vertex) => vertex.id));
  const points = turned(picture.points, picture.vertices.map(({ id }) => before.has(id) && known.get(id)));
  drawn = picture.vertices.map((vertex, place) => Object.assign(known.get(vertex.id) ?? known.set(vertex.id, vertex).get(vertex.id), points[place]));
  const edges = picture.edges.map((edge) => ({ ...edge, source: drawn[edge.source], target: drawn[edge.target] }));
  part("picture").classList.remove("blank");
  viewer.draw({ ...picture, vertices: drawn, edges });
  addToLegend(part("legend"), picture.colours);
}

/** The points, turned or mirrored so that the nodes which had `earlier` places move least (Procrustes). */
function turned(points, earlier) {
  const kept = earlier.flatMap((old, place) => (old ? [[old, ...points[place]]] : []));
  const sum = (term) => kept.reduce((total, each) => total + term(...each), 0);
  const middle = { x: sum((old) => old.x) / kept.length, y: sum((old) => old.y) / kept.length };
  const fits = [-1, 1].map((flip) => {
    const along = sum((old, x, y) => (old.x - middle.x) * x + (old.y - middle.y) * y * flip);
    const across = sum((old, x, y) => (old.y - middle.y) * x - (old.x - middle.x) * y * flip);
    return { flip, angle: Math.atan2(across, along), strength: Math.hypot(along, across) };
  });
  const { flip, angle } = fits[Number(fits[1].strength > fits[0].strength)];
  const [cos, sin] = [Math.cos(angle), Math.sin(angle)];
  return points.map(([x, y]) => ({ x: x * cos - y * flip * sin, y: x * sin + y * flip * cos }));
}

function pick(ids, on = true) {
  for (const id of ids) picked[on ? "add" : "delete"](id);
  for (const id of fixed) if (!picked.has(id)) fixed.delete(id);
  for (const edge of viewer.edges) if (!isAmongPicked(edge)) pickedEdges.delete(edge.position);
  update();
}

function pickEdge(edge, on) {
  if (edge.position !== null) pickedEdges[on ? "add" : "delete"](edge.position);
  pick([edge.source.id, edge.target.id]);
}

const isAmongPicked = (edge) => picked.has(edge.source.id) && picked.has(edge.target.id);
const neighboursOf = (vertex) =>
  new Set(viewer.edges.flatMap(({ source, target }) => (source === target ? [] : source === vertex ? [target] : target === vertex ? [source] : [])));

function update() {
  for (const vertex of drawn) vertex.marks = vertex.remark = picked.has(vertex.id) ? "picked" : "";
  for (const edge of viewer.edges) edge.marks = pickedEdges.has(edge.position) ? "picked" : "";
  viewer.mark();
  part("picture").classList.toggle("blank", !drawn.length);
  for (const button of document.querySelectorAll("[data-vertex]")) button.ariaPressed = picked.has(button.dataset.vertex);
  const example = pickedEdges.size ? { edges: [...pickedEdges], fingerprint } : { vertex_ids: [...picked] };
  part("ask").dataset.fields = JSON.stringify({ ...example, from_graph: graph });
  part("fixed").replaceChildren(...[...fixed].map((value) => element("input", { type: "hidden", name: "fix", value })));
  for (const input of part("fixed").children) input.dataset.list = "";
  part("asking").disabled = !picked.size;
  part("picked-count").textContent = `${counted(picked.size, "vertex", "vertices")}${pickedEdges.size ? ` and ${counted(pickedEdges.size, "edge", "edges")}` : ""} picked`;
  part("picked").replaceChildren(...[...picked].slice(0, CHIPS_SHOWN).map(chip));
  listEdges();
  part("current").hidden = !current;
  if (current) showFacts(current);
  history.replaceState({ fingerprint, picked: [...picked], pickedEdges: [...pickedEdges], fixed: [...fixed], drawn: drawn.map((vertex) => vertex.id) }, "");
}

function chip(id) {
  const name = known.has(id) ? describe(known.get(id)) : id;
  const button = element("button", { type: "button", ariaLabel: `Leave out ${name}` }, `${name}${fixed.has(id) ? ", in every match" : ""} ×`);
  button.addEventListener("click", () => {
    pick([id], false);
    part("picked-count").focus();
  });
  return element("li", {}, button);
}

/** What a click on a relationship does, for the keyboard. */
function listEdges() {
  const edges = viewer.edges.filter((edge) => edge.position !== null && isAmongPicked(edge)).toSorted((a, b) => a.position - b.position);
  const focused = document.activeElement.id;
  part("between").hidden = !edges.length || edges.length > EDGES_LISTED;
  part("edges").replaceChildren(...edges.slice(0, EDGES_LISTED).map((edge) => {
    const box = element("input", { type: "checkbox", id: `edge-${edge.position}`, checked: pickedEdges.has(edge.position) });
    box.addEventListener("change", () => pickEdge(edge, box.checked));
    const facts = element("span", { className: "muted" }, [edge.type, edge.amount, edge.time].filter(Boolean).join(" · "));
    return element("label", { className: "check" }, box, element("span", {}, `${edge.source.caption} ${viewer.directed ? "→" : "—"} ${edge.target.caption} `, facts));
  }));
  if (focused.startsWith("edge-")) part(focused)?.focus();
}

function showFacts(vertex) {
  const shown = neighboursOf(vertex).size;
  const facts = [["neighbours", `${vertex.neighbours.toLocaleString()}, of which ${shown} drawn`], ...Object.entries(vertex.properties), ["id", vertex.id]];
  part("current-name").textContent = describe(vertex);
  part("facts").replaceChildren(...facts.map(([name, value]) => element("div", {}, element("dt", {}, name), element("dd", {}, String(value)))));
  part("fix").checked = fixed.has(vertex.id);
  part("further").ariaDisabled = shown >= vertex.neighbours;
}

part("results").addEventListener("click", ({ target }) => {
  const id = target.closest("[data-vertex]")?.dataset.vertex;
  if (id === undefined) return;
  pick([id], !picked.has(id));
  if (picked.has(id)) walk(id);
});
part("fix").addEventListener("change", ({ target }) => {
  fixed[target.checked ? "add" : "delete"](current.id);
  pick([current.id]);
});
part("further").addEventListener("click", () => walk(current.id));
part("pick-around").addEventListener("click", () => pick([current, ...neighboursOf(current)].map((vertex) => vertex.id)));
part("start-over").addEventListener("click", () => {
  [drawn, current] = [[], null];
  pickedEdges.clear();
  viewer.draw({ vertices: [], edges: [] });
  pick([...picked], false);
});
part("paste").addEventListener("submit", async (event) => {
  event.preventDefault();
  const ids = await post("/api/vertices/identify", { graph, text: event.target.elements.ids.value }, { repeat: true }).catch(complain);
  if (ids && (await walk(null, ids))) pick(ids);
});
document.querySelector("[role=search]").addEventListener("found", update);
part("explorer").inert = false;
if (document.activeElement === document.body) document.querySelector("[type=search]").focus({ preventScroll: true });

const [earlier, start] = [history.state?.drawn, new URLSearchParams(location.search).get("vertex")];
if (earlier?.length) walk(null, earlier);
else if (start !== null) walk(start).then((found) => found && pick([start]));
update();
