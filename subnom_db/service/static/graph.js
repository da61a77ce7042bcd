// A graph's page: its types as a picture, beside a box for patterns. Pressing a type writes it into the box.

import { quoted } from "./completion.js";
import { loadViewer } from "./pictures.js";

const figure = document.getElementById("schema");
const box = document.querySelector("[name=pattern]");
const node = (vertex) => `(${vertex.id.split(":").filter(Boolean).map((label) => `:${quoted(label)}`).join("")})`;

function write(text) {
  box.focus();
  box.setRangeText(text, box.selectionStart, box.selectionEnd, "end");
}

if (figure) {
  const { Viewer } = await loadViewer();
  const { vertices, edges, ...rest } = JSON.parse(figure.dataset.schema);
  const viewer = new Viewer(figure, {
    pressed: (vertex) => write(node(vertex)),
    pressedEdge: ({ source, type, target }) => write(`${node(source)}-[${type && `:${quoted(type)}`}]-${rest.directed ? ">" : ""}${node(target)}`),
  });
  viewer.draw({ ...rest, vertices, edges: edges.map((edge) => ({ ...edge, source: vertices[edge.source], target: vertices[edge.target] })) });
}
