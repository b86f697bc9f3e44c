// A graph in SVG, which grows node by node. It fits itself to its frame until the reader pans or zooms.

/** @import { Body } from "./layout.js" */
/** @import { Edge, GraphNode } from "./types.js" */

import { put, svg } from "./dom.js";
import { clip, lastPart, words } from "./format.js";
import { step } from "./layout.js";

/** @typedef {Body & { node: GraphNode, element: SVGGElement, label: SVGTextElement }} Point */

/** @type {Record<string, number>} */
export const KIND_TONES = {
  session: 0,
  command: 7,
  file: 2,
  error: 4,
  commit: 3,
  pull_request: 5,
  branch: 6,
  note: 1,
  project: 1,
};
/** The turn between seeds on a sunflower, which spreads any number of new nodes evenly. */
const GOLDEN_ANGLE = 2.39996;
const LEAST_FITTED = 0.72;

export class Drawing {
  /** @type {Map<number, Point>} */
  points = new Map();
  /** @type {Map<string, { ends: [Point, Point], line: SVGLineElement }>} */
  links = new Map();
  lines = svg("g");
  dots = svg("g");
  element = svg("svg", { class: "drawing", role: "group", "aria-label": "Graph" }, this.lines, this.dots);
  view = { x: 0, y: 0, scale: 1, isFitted: true };
  heat = 0;
  /** @type {Point | undefined} */
  chosen;

  /** @param {(node: GraphNode) => void} choose */
  constructor(choose) {
    this.choose = choose;
    this.element.addEventListener("pointermove", (event) => {
      if (!(event.buttons & 1) || event.target !== this.element) return;
      const { x, y, scale } = this.view;
      this.view = { x: x - event.movementX / scale, y: y - event.movementY / scale, scale, isFitted: false };
      this.paint();
    });
    this.element.addEventListener("wheel", (event) => {
      event.preventDefault();
      const scale = Math.min(3, Math.max(0.1, this.view.scale * 0.998 ** event.deltaY));
      this.view = { ...this.view, scale, isFitted: false };
      this.paint();
    });
    new ResizeObserver(() => this.paint()).observe(this.element);
  }

  /**
   * @param {GraphNode} node
   * @param {Point} [near]
   */
  add(node, near) {
    const known = this.points.get(node.id);
    if (known) return known;
    const radius = Math.min(15, 4 + 1.3 * Math.log2(1 + node.weight));
    const label = svg("text", { y: radius + 14 }, clip(node.kind === "file" ? lastPart(node.name) : node.name, 24));
    const element = svg(
      "g",
      {
        class: `node tone-${KIND_TONES[node.kind]}`,
        tabindex: 0,
        role: "button",
        "aria-label": `${words(node.kind)} ${node.name}`,
      },
      svg("title", {}, node.name),
      svg("circle", { r: radius }),
      label,
    );
    element.addEventListener("click", () => this.choose(node));
    element.addEventListener("keydown", (event) => event.key === "Enter" && this.choose(node));
    const [angle, reach] = [this.points.size * GOLDEN_ANGLE, near ? 40 : 0];
    const [x, y] = [(near?.x ?? 0) + reach * Math.cos(angle), (near?.y ?? 0) + reach * Math.sin(angle)];
    const point = { node, element, label, x, y, dx: 0, dy: 0 };
    this.points.set(node.id, point);
    this.dots.append(element);
    return point;
  }

  /**
   * @param {Edge} edge
   * @param {Point} near
   */
  connect({ from, relation, to }, near) {
    const key = [from.id, to.id].sort().join();
    if (this.links.has(key)) return;
    const line = svg("line", {}, svg("title", {}, words(relation)));
    this.links.set(key, { ends: [this.add(from, near), this.add(to, near)], line });
    this.lines.append(line);
  }

  /**
   * @param {Point} point
   * @param {string} name
   */
  rename(point, name) {
    put(point.label, clip(name, 24));
    put(point.element.children[0], name);
  }

  /** @param {Point} chosen */
  select(chosen) {
    this.chosen = chosen;
    for (const point of this.points.values()) point.element.classList.toggle("chosen", point === chosen);
    for (const { ends, line } of this.links.values()) line.classList.toggle("chosen", ends.includes(chosen));
  }

  /** Lets the nodes find their places. */
  settle() {
    const isMoving = this.heat > 0;
    this.heat = 1;
    const frame = () => {
      const steps = matchMedia("(prefers-reduced-motion: reduce)").matches ? 300 : 6;
      const [bodies, springs] = [[...this.points.values()], [...this.links.values()].map((link) => link.ends)];
      for (let done = 0; done < steps; done++, this.heat *= 0.98) step(bodies, springs, this.heat);
      this.paint();
      if (this.heat > 0.01 && this.element.isConnected) requestAnimationFrame(frame);
      else this.heat = 0;
    };
    if (!isMoving) frame();
  }

  paint() {
    const { width, height } = this.element.getBoundingClientRect();
    const points = [...this.points.values()];
    if (!width || !points.length) return;
    for (const { element, x, y } of points) element.setAttribute("transform", `translate(${x} ${y})`);
    for (const { ends, line } of this.links.values()) {
      for (const [at, { x, y }] of ends.entries()) {
        line.setAttribute(`x${at + 1}`, String(x));
        line.setAttribute(`y${at + 1}`, String(y));
      }
    }
    if (this.view.isFitted) {
      const [xs, ys] = [points.map((point) => point.x), points.map((point) => point.y)];
      const [left, right, top, bottom] = [Math.min(...xs), Math.max(...xs), Math.min(...ys), Math.max(...ys)];
      const scale = Math.min(1.15, width / (right - left + 190), height / (bottom - top + 100));
      // What does not fit at a readable size is shown from the chosen node.
      const { x, y } = (scale < LEAST_FITTED && this.chosen) || { x: (left + right) / 2, y: (top + bottom) / 2 };
      this.view = { x, y, scale: Math.max(scale, LEAST_FITTED), isFitted: true };
    }
    const { x, y, scale } = this.view;
    this.element.setAttribute(
      "viewBox",
      `${x - width / scale / 2} ${y - height / scale / 2} ${width / scale} ${height / scale}`,
    );
  }
}
