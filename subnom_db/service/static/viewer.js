// Draws vertices that have places, and their edges, with D3. Zooming spreads them out and leaves the text its size.

import { element } from "./status.js";

const MARGIN = 36;
const COLOURS = 8;
const LABEL_HEIGHT = 14;
const LETTER_WIDTH = 6.5;
const MAX_LABEL_LENGTH = 22;
const EDGE_LABELS_UP_TO = 24;

export const describe = (vertex) => (vertex.type ? `${vertex.caption} (${vertex.type})` : vertex.caption);
const shortened = (text) => (text.length > MAX_LABEL_LENGTH ? `${text.slice(0, MAX_LABEL_LENGTH - 1)}…` : text);

/** Gives each type a colour the first time that it is seen, and lists it in `list`. */
export function legend(list) {
  const classes = new Map();
  return (type) => {
    if (type && !classes.has(type)) {
      classes.set(type, `type-${classes.size % COLOURS}`);
      list.append(element("li", { className: classes.get(type) }, type));
    }
    return classes.get(type) ?? "";
  };
}

export class Viewer {
  /** `pointed` hears of the vertex under the pointer or the focus, or null. The others hear of a vertex. */
  constructor(figure, classOfType, { pointed = () => {}, pressed = () => {}, opened = () => {} }) {
    Object.assign(this, { classOfType, pointed, pressed, opened, vertices: [], edges: [], backdrop: [], lit: null });
    this.svg = d3.select(figure).select("svg.drawing");
    this.layers = Object.fromEntries(["backdrop", "edges", "vertices"].map((name) => [name, this.svg.append("g").attr("class", name)]));
    [this.x, this.y] = [d3.scale.linear(), d3.scale.linear()];
    this.zoom = d3.behavior.zoom().scaleExtent([0.3, 60]).on("zoom", () => this.place());
    this.svg.call(this.zoom).on("dblclick.zoom", null).on("keydown", () => this.step(d3.event));
    for (const button of figure.querySelectorAll("[data-zoom]")) {
      button.addEventListener("click", () => (button.dataset.zoom ? this.magnify(Number(button.dataset.zoom)) : this.fit()));
    }
    new ResizeObserver(() => this.fit()).observe(this.svg.node());
  }

  /** Edges hold their vertices. Either can have `marks`, which become its classes, and a vertex a `remark`. */
  draw({ vertices, edges, directed, backdrop = [] }) {
    Object.assign(this, { vertices, edges, backdrop, directed });
    this.svg.classed("dense", edges.length > 150);
    this.dots = this.layers.backdrop.selectAll("circle").data(backdrop);
    this.dots.enter().append("circle").attr("r", 9);
    this.layers.edges.selectAll("g").remove();
    this.lines = this.layers.edges.selectAll("g").data(edges).enter().append("g");
    this.lines.append("path");
    this.lines.filter((edge) => edge.type).append("text").text((edge) => shortened(edge.type));
    this.points = this.layers.vertices.selectAll("g").data(vertices, (vertex) => vertex.id);
    this.points.exit().remove();
    this.enter(this.points.enter().append("g"));
    this.points.attr("tabindex", (_, place) => (place ? -1 : 0));
    this.fit();
    this.mark();
  }

  enter(points) {
    const drag = d3.behavior.drag().on("dragstart", () => d3.event.sourceEvent.stopPropagation()).on("drag", (vertex) => {
      Object.assign(vertex, { x: this.x.invert(this.x(vertex.x) + d3.event.dx), y: this.y.invert(this.y(vertex.y) + d3.event.dy) });
      this.place();
    });
    points.attr("role", "button").call(drag)
      .on("mouseenter", this.pointed).on("focusin", this.pointed)
      .on("mouseleave", () => this.pointed(null)).on("focusout", () => this.pointed(null))
      .on("click", (vertex) => d3.event.defaultPrevented || this.pressed(vertex)).on("dblclick", this.opened);
    points.append("circle").attr({ class: "reach", r: 14 });
    points.append("circle").attr("class", "dot");
    points.append("text").attr("y", 22).text((vertex) => shortened(vertex.caption));
  }

  /** Applies the marks again, and brings out the vertex `lit` with its edges. */
  mark(lit = this.lit) {
    if (!this.points) return;
    this.lit = lit;
    const touches = (edge) => edge.source === lit || edge.target === lit;
    this.near = new Set(this.edges.filter(touches).flatMap((edge) => [edge.source, edge.target]));
    this.svg.classed({ lighting: Boolean(lit), "few-edges": this.edges.length <= EDGE_LABELS_UP_TO });
    this.lines.attr("class", (edge) => `${edge.marks ?? ""} ${touches(edge) ? "near" : ""}`);
    this.points
      .attr("class", (vertex) => `${this.classOfType(vertex.type)} ${vertex.marks ?? ""} ${vertex === lit ? "lit" : this.near.has(vertex) ? "near" : ""}`)
      .attr("aria-label", (vertex) => [describe(vertex), vertex.remark].filter(Boolean).join(", "));
    this.label();
  }

  fit() {
    const { width, height } = this.svg.node().getBoundingClientRect();
    const [xs, ys] = ["x", "y"].map((axis) => d3.extent(this.vertices, (vertex) => vertex[axis]));
    const perUnit = Math.min((width - 2.5 * MARGIN) / (xs[1] - xs[0] || 1), (height - 2 * MARGIN) / (ys[1] - ys[0] || 1));
    for (const [scale, extent, size] of [[this.x, xs, width], [this.y, ys, height]]) {
      const [middle, half] = [d3.mean(extent), size / perUnit / 2];
      scale.domain([middle - half, middle + half]).range([0, size]);
    }
    this.size = [width, height];
    this.zoom.x(this.x).y(this.y);
    this.place();
  }

  magnify(factor) {
    const moved = this.zoom.translate().map((shift, axis) => this.size[axis] / 2 + (shift - this.size[axis] / 2) * factor);
    this.zoom.scale(this.zoom.scale() * factor).translate(moved);
    this.place();
  }

  at(vertex) {
    return [this.x(vertex.x), this.y(vertex.y)];
  }

  place() {
    if (!this.vertices.length) return;
    const spacing = Math.sqrt((this.size[0] * this.size[1]) / this.vertices.length) * this.zoom.scale();
    const radius = Math.max(4, Math.min(9, spacing / 7));
    this.dots.attr({ cx: ([x]) => this.x(x), cy: ([, y]) => this.y(y) });
    this.points.attr("transform", (vertex) => `translate(${this.at(vertex)})`).select(".dot").attr("r", radius);
    this.lines.select("path").attr("d", (edge) => line(this.at(edge.source), this.at(edge.target), radius, this.directed));
    this.lines.select("text").attr("transform", (edge) => `translate(${d3.interpolate(this.at(edge.source), this.at(edge.target))(0.5)})`);
    this.label();
  }

  /** Shows as many captions as fit without touching, those that matter most first. */
  label() {
    const weight = (vertex) => 4 * (vertex === this.lit) + 2 * Boolean(this.near?.has(vertex)) + Boolean(vertex.marks);
    const [boxes, shown] = [[], new Set()];
    for (const vertex of this.vertices.toSorted((a, b) => weight(b) - weight(a))) {
      const [[x, y], half] = [this.at(vertex), (shortened(vertex.caption).length * LETTER_WIDTH) / 2 + 6];
      if (boxes.some((box) => Math.abs(box.x - x) < box.half + half && Math.abs(box.y - y) < 2 * LABEL_HEIGHT)) continue;
      boxes.push({ x, y, half });
      shown.add(vertex);
    }
    this.points.select("text").attr("display", (vertex) => (shown.has(vertex) ? null : "none"));
  }

  step(event) {
    const vertex = d3.select(event.target).datum();
    const points = this.points[0];
    const move = { ArrowRight: 1, ArrowDown: 1, ArrowLeft: -1, ArrowUp: -1 }[event.key];
    if (move) points.at((points.indexOf(event.target) + move) % points.length).focus();
    else if (event.key === " " || event.key === "Enter") (event.shiftKey ? this.opened : this.pressed)(vertex);
    else return;
    event.preventDefault();
  }
}

function line([x1, y1], [x2, y2], radius, arrow) {
  const length = Math.hypot(x2 - x1, y2 - y1);
  if (!length) return `M${x1},${y1}a${radius},${radius} 0 1 1 0.1,0.1`;
  const [dx, dy] = [(x2 - x1) / length, (y2 - y1) / length];
  const [x, y] = [x2 - dx * (radius + 2), y2 - dy * (radius + 2)];
  const barb = (side) => `M${x - 7 * dx + side * dy},${y - 7 * dy - side * dx}L${x},${y}`;
  return `M${x1},${y1}L${x},${y}${arrow ? barb(3.5) + barb(-3.5) : ""}`;
}
