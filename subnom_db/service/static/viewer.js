// Draws nodes that have places, and their relationships, with Cytoscape.js.
// Its canvas is out of a keyboard's reach, so an unseen button lies on each node.

import cytoscape from "./cytoscape.js";
import { element } from "./status.js";

const MARGIN = { x: 52, y: 42 };
const MAX_STRETCH = 1.9;
const MAX_SPACING = 170;
const LABEL_HEIGHT = 14;
const LETTER_WIDTH = 6.8;
const MAX_LABEL_LENGTH = 18;
const AREA_OF_AN_EDGE_LABEL = 6500;
const LINE_LENGTH = 14;
// Where a name can stand, by its direction from the node. The first is preferred.
const SIDES = { below: Math.PI / 2, above: -Math.PI / 2, right: 0, left: Math.PI };
const FEW = 12;
const DENSE_FROM = 50;

export const describe = (vertex) => (vertex.type ? `${vertex.caption} (${vertex.type})` : vertex.caption);
const shortened = (text, most = MAX_LABEL_LENGTH) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const joined = (between, ...parts) => parts.filter(Boolean).join(between);
/** A long name is parted once, at a space or sign if it has one. */
function lines(name) {
  if (name.length <= LINE_LENGTH + 2) return [name];
  const [, first, rest] = name.match(new RegExp(`^(.{4,${LINE_LENGTH + 2}})(?=[ @._/-])(.*)$`, "su")) ?? [];
  return first ? [first, shortened(rest.trim(), LINE_LENGTH)] : [shortened(name)];
}
// A pattern's unnamed nodes have only numbers.
const vertexLabel = (vertex) => joined("\n", ...lines(/^#\d+$/.test(vertex.id) && vertex.id === vertex.caption ? vertex.type : vertex.caption), vertex.amount);
const widthOf = (label) => Math.max(...label.split("\n").map((line) => line.length)) * LETTER_WIDTH;
const edgeLabel = (edge) => edge.label ?? joined("\n", joined(" ", edge.count > 1 && `${edge.count} ×`, shortened(edge.type), edge.amount), edge.time);

/** Lists each type that `list` lacks, with its colour. */
export function addToLegend(list, colours) {
  for (const [type, colour] of Object.entries(colours)) {
    if (!list || [...list.children].some((item) => item.textContent === type)) continue;
    list.appendChild(element("li", {}, type)).style.setProperty("--type", colour);
  }
}

export class Viewer {
  /** `pointed` hears of the node under the pointer or the focus, or null. The others hear of a node or relationship. */
  constructor(figure, { pointed = (vertex) => this.mark(vertex), pressed = () => {}, opened = () => {}, pressedEdge = () => {} } = {}) {
    Object.assign(this, { figure, pointed, pressed, opened, vertices: [], edges: [], backdrop: [], lit: null });
    this.roomy = figure.matches(".roomy");
    this.buttons = figure.querySelector(".nodes");
    // A picture among others must not catch the wheel or the finger that scrolls the page.
    const settings = { minZoom: 0.3, maxZoom: 40, autounselectify: true, boxSelectionEnabled: false, userZoomingEnabled: this.roomy };
    const cy = (this.cy = cytoscape({ container: figure.querySelector(".drawing"), ...settings }));
    const vertexOf = (event) => event.target.scratch("item");
    cy.on("mouseover", "node.vertex", (event) => pointed(vertexOf(event))).on("mouseout", "node.vertex", () => pointed(null));
    cy.on("onetap", "node.vertex", (event) => pressed(vertexOf(event))).on("dbltap", "node.vertex", (event) => opened(vertexOf(event)));
    cy.on("mouseover mouseout", "edge", (event) => event.target.toggleClass("pointed", event.type === "mouseover"));
    cy.on("tap", "edge", (event) => pressedEdge(event.target.scratch("item")));
    cy.on("dragfree", "node.vertex", (event) => Object.assign(vertexOf(event), this.unplaced(event.target.position())));
    cy.on("zoom", () => this.restyle()).on("render", () => this.moveButtons());
    this.buttons.addEventListener("keydown", (event) => this.step(event));
    for (const button of figure.querySelectorAll("[data-zoom]")) {
      button.addEventListener("click", () => (button.dataset.zoom ? this.magnify(Number(button.dataset.zoom)) : this.fit()));
    }
    const scheme = matchMedia("(prefers-color-scheme: dark)");
    scheme.onchange = () => this.restyle();
    const observer = new ResizeObserver(() => {
      if (figure.isConnected) return this.fit();
      [scheme.onchange] = [null, observer.disconnect(), cy.destroy()];
    });
    observer.observe(cy.container());
  }

  /** Relationships hold their nodes. Either can have `marks`, which become its classes, and a node a `remark`. */
  draw({ vertices, edges, directed, colours = {}, backdrop = [] }) {
    Object.assign(this, { vertices, edges, directed, backdrop });
    const places = new Map(vertices.map((vertex, place) => [vertex, `n${place}`]));
    const colour = ({ type, colourOf = type }) => (Object.hasOwn(colours, colourOf) ? colours[colourOf] : this.colour("role"));
    this.cy.elements().remove();
    this.dots = this.cy.add(backdrop.map((point) => ({ group: "nodes", classes: "backdrop", grabbable: false, scratch: { item: point } })));
    this.points = this.cy.add(vertices.map((vertex) => ({
      data: { id: places.get(vertex), label: vertexLabel(vertex), colour: colour(vertex) },
      scratch: { item: vertex },
    })));
    this.lines = this.cy.add(edges.map((edge) => ({
      data: { source: places.get(edge.source), target: places.get(edge.target), label: edgeLabel(edge), brief: edge.amount || edge.time || edgeLabel(edge) },
      scratch: { item: edge },
    })));
    const focused = this.buttons.contains(document.activeElement) && document.activeElement.dataset.id;
    this.buttons.replaceChildren(...vertices.map((vertex, place) => this.button(vertex, place)));
    [...this.buttons.children].find((button) => button.dataset.id === focused)?.focus({ preventScroll: true });
    this.fit();
  }

  button(vertex, place) {
    const button = element("button", { type: "button", tabIndex: place ? -1 : 0 });
    button.dataset.id = vertex.id;
    button.addEventListener("focus", () => this.pointed(vertex));
    button.addEventListener("blur", () => this.pointed(null));
    button.addEventListener("click", (event) => (event.shiftKey ? this.opened : this.pressed)(vertex));
    return button;
  }

  /** Applies the marks again, and brings out the node `lit` with its relationships. */
  mark(lit = this.lit) {
    if (!this.points) return;
    this.lit = lit;
    const touches = (edge) => edge.source === lit || edge.target === lit;
    const near = new Set([lit, ...this.edges.filter(touches).flatMap((edge) => [edge.source, edge.target])]);
    const named = this.named(near);
    const fewEdges = this.edges.length * AREA_OF_AN_EDGE_LABEL * (this.roomy ? 1.7 : 1) <= this.cy.width() * this.cy.height() * this.cy.zoom() ** 2;
    const fits = (line, text) => {
      const [from, to] = [line.source().renderedPosition(), line.target().renderedPosition()];
      return line.isLoop() ? this.cy.width() > 400 : Math.hypot(to.x - from.x, to.y - from.y) > 0.85 * widthOf(line.data(text)) + 18;
    };
    this.cy.batch(() => {
      this.lines.forEach((line) => {
        const edge = line.scratch("item");
        const labelled = touches(edge) || (!lit && ((fewEdges && fits(line, "label")) || edge.marks === "picked"));
        const brief = !labelled && !lit && fewEdges && fits(line, "brief");
        line.classes(joined(" ", edge.marks, labelled && "labelled", brief && "brief", lit && (touches(edge) ? "near" : "faded")));
      });
      this.vertices.forEach((vertex, place) => {
        const classes = joined(" ", "vertex", vertex.marks, vertex === lit && "lit");
        this.points[place].classes(joined(" ", classes, named.has(vertex) && `labelled ${named.get(vertex)}`, lit && !near.has(vertex) && "faded"));
        Object.assign(this.buttons.children[place], { className: classes, ariaLabel: joined(", ", describe(vertex), vertex.remark) });
      });
    });
  }

  /** For each node whose name fits, the side on which it stands. Those that matter most choose first. */
  named(near) {
    const weight = (vertex) => 4 * (vertex === this.lit) + 2 * near.has(vertex) + Boolean(vertex.marks);
    const crowded = this.vertices.length > 40;
    const [boxes, sides] = [crowded ? [] : this.points.map((point) => ({ ...point.renderedPosition(), half: 6, tall: 6 })), new Map()];
    for (const point of this.points.toArray().toSorted((a, b) => weight(b.scratch("item")) - weight(a.scratch("item")))) {
      const [{ x, y }, half] = [point.renderedPosition(), widthOf(point.data("label")) / 2];
      const tall = (point.data("label").split("\n").length * LABEL_HEIGHT) / 2;
      const boxAt = (side) => ({ x: x + Math.cos(SIDES[side]) * (half + 14), y: y + Math.sin(SIDES[side]) * (tall + 13), half, tall });
      const touch = (a, b) => Math.abs(a.x - b.x) < a.half + b.half && Math.abs(a.y - b.y) < (a.tall + b.tall) * (crowded ? 2.5 : 1);
      const inFrame = (box) => this.cy.zoom() !== 1 || (box.x > half && box.x + half < this.cy.width());
      const free = (crowded ? ["below"] : openSides(point)).filter((side) => !boxes.some((box) => touch(box, boxAt(side))));
      const side = free.find((each) => inFrame(boxAt(each))) ?? (this.vertices.length <= FEW || point.scratch("item") === this.lit ? "below" : undefined);
      if (!side) continue;
      boxes.push(boxAt(side));
      sides.set(point.scratch("item"), side);
    }
    return sides;
  }

  /** Fills the frame. Only anatomy, which has a backdrop, keeps its proportions. */
  fit() {
    if (!this.vertices.length) return;
    this.cy.resize().viewport({ zoom: 1, pan: { x: 0, y: 0 } });
    const size = { x: this.cy.width(), y: this.cy.height() };
    const [middle, scale] = [{}, {}];
    for (const axis of ["x", "y"]) {
      const values = this.vertices.map((vertex) => vertex[axis]);
      const [least, most] = [Math.min(...values), Math.max(...values)];
      const room = Math.min(size[axis] - 2 * MARGIN[axis], MAX_SPACING * this.vertices.length);
      [middle[axis], scale[axis]] = [(least + most) / 2, Math.max(room, 1) / (most - least || 1e-9)];
    }
    const tightest = Math.min(scale.x, scale.y) * (this.backdrop.length ? 1 : MAX_STRETCH);
    const along = (convert) => (point) => Object.fromEntries(["x", "y"].map((axis) => [axis, convert(point[axis], axis, Math.min(scale[axis], tightest))]));
    const centre = { x: size.x / 2, y: size.y / 2 };
    const placed = along((value, axis, factor) => centre[axis] + (value - middle[axis]) * factor);
    this.unplaced = along((value, axis, factor) => middle[axis] + (value - centre[axis]) / factor);
    this.cy.nodes().positions((point) => placed(point.scratch("item")));
    this.restyle();
    this.moveButtons();
  }

  magnify(factor) {
    this.cy.zoom({ level: this.cy.zoom() * factor, renderedPosition: { x: this.cy.width() / 2, y: this.cy.height() / 2 } });
  }

  colour(name) {
    return getComputedStyle(this.figure).getPropertyValue(`--${name}`).trim();
  }

  /** Zooming spreads the nodes out, and leaves them and the text their size. */
  restyle() {
    if (!this.points) return;
    const [zoom, dense] = [this.cy.zoom(), this.edges.length > DENSE_FROM];
    const px = (size) => size / zoom;
    const spacing = Math.sqrt((this.cy.width() * this.cy.height()) / (this.vertices.length || 1)) * zoom;
    const diameter = px(Math.max(8, Math.min(20, spacing / 4)));
    const [ink, page, no, yes, accent] = ["ink", "page", "no", "yes", "accent"].map((name) => this.colour(name));
    const line = (colour, width) => ({ "line-color": colour, "target-arrow-color": colour, width: px(dense ? width / 2 : width) });
    const ring = (colour, style) => ({ "outline-width": px(dense ? 1.5 : 2.5), "outline-offset": px(3), "outline-color": colour, "outline-style": style });
    const text = { "font-family": "system-ui, sans-serif", "text-wrap": "wrap", "text-outline-color": page, "text-outline-width": px(2), "overlay-opacity": 0 };
    const rules = {
      node: { ...text, width: diameter, height: diameter, color: ink, "font-size": px(12), "text-valign": "bottom", "text-margin-y": px(4) },
      "node[colour]": { "background-color": "data(colour)" },
      ".backdrop": { width: px(18), height: px(18), "background-color": this.colour("line"), "background-opacity": 0.5, events: "no", "z-compound-depth": "bottom" },
      edge: {
        ...text, ...line(this.colour("edge"), 1.6), color: this.colour("muted"), "font-size": px(10.5), "line-height": 1.25, "line-opacity": dense ? 0.5 : 1,
        "curve-style": "bezier", "control-point-step-size": px(dense ? 16 : 44), "text-rotation": "autorotate", "text-events": "yes",
        "target-arrow-shape": this.directed ? "triangle" : "none", "arrow-scale": Math.max(px(dense ? 0.6 : 1), 0.02),
      },
      "edge:loop": { "text-rotation": "none", "text-margin-y": px(-16), "loop-direction": "0deg", "loop-sweep": "70deg", "control-point-step-size": px(30) },
      ".above": { "text-valign": "top", "text-margin-y": px(-4) },
      ".right": { "text-valign": "center", "text-halign": "right", "text-margin-y": 0, "text-margin-x": px(5) },
      ".left": { "text-valign": "center", "text-halign": "left", "text-margin-y": 0, "text-margin-x": px(-5) },
      ".brief": { label: "data(brief)" },
      ".labelled, .pointed": { label: "data(label)" },
      "edge.near, edge.pointed": { ...line(ink, 2), "line-opacity": 1 },
      "edge.missing, edge.changed": { ...line(no, 2.4), "line-style": "dashed" },
      "edge.extra": { ...line(yes, 2.4), "line-style": "dotted" },
      "edge.picked": { ...line(accent, 4), "line-opacity": 1 },
      "node.missing, node.changed": ring(no, "dashed"),
      "node.extra": ring(yes, "dashed"),
      "node.picked, node.chosen": { ...ring(ink, "solid"), "font-weight": "bold" },
      "node.lit": ring(accent, "solid"),
      ".faded": { opacity: 0.25 },
    };
    this.cy.style(Object.entries(rules).map(([selector, style]) => ({ selector, style })));
    this.cy.userPanningEnabled(this.roomy || zoom > 1);
    this.mark();
  }

  moveButtons() {
    this.points?.forEach((point, place) => {
      const { x, y } = point.renderedPosition();
      this.buttons.children[place].style.translate = `${x}px ${y}px`;
    });
  }

  step(event) {
    const buttons = [...this.buttons.children];
    const place = buttons.indexOf(event.target);
    const move = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (move) buttons.at((place + move) % buttons.length).focus({ preventScroll: true });
    else if (event.key === "Enter" && event.shiftKey) this.opened(this.vertices[place]);
    else return;
    event.preventDefault();
  }
}

/** The sides of a node, first those that its relationships leave clear. A loop is drawn above. */
function openSides(point) {
  const { x, y } = point.position();
  const angles = point.connectedEdges().map((line) => {
    const other = (line.source().same(point) ? line.target() : line.source()).position();
    return line.isLoop() ? SIDES.above : Math.atan2(other.y - y, other.x - x);
  });
  const clearance = (side) => Math.min(1, ...angles.map((angle) => Math.acos(Math.cos(angle - SIDES[side]))));
  return Object.keys(SIDES).toSorted((a, b) => clearance(b) - clearance(a));
}
