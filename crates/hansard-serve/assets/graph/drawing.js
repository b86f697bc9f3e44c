// A graph in SVG, which grows node by node. It fits itself to its frame until the reader pans or zooms.

/** @import { Edge, GraphNode } from "../types.js" */
/** @import { Particle } from "./layout.js" */

import { put, svg } from "../dom.js";
import { baseName, clip, spaced } from "../format.js";
import { stepLayout } from "./layout.js";
import { nodeTone } from "./nodes.js";

/** @typedef {{ element: SVGGElement, label: SVGTextElement, tooltip: SVGTitleElement }} NodeElements */
/** @typedef {Particle & NodeElements & { node: GraphNode }} Point A node as it is drawn. */
/** @typedef {{ ends: [Point, Point], line: SVGLineElement }} Link An edge as it is drawn. */

const RADIUS = { least: 4, most: 15, perDoubling: 1.3 };
const LABEL_LENGTH = 24;
/** How far below its circle a label's baseline is. */
const LABEL_DROP = 14;

/** The turn between seeds on a sunflower, which spreads any number of new nodes evenly. */
const GOLDEN_ANGLE = 2.39996;
/** How far from its neighbour a new node starts. */
const START_DISTANCE = 40;

const ZOOM = { least: 0.1, most: 3, perWheelUnit: 0.998 };
/** A fitted drawing is never so small that its labels cannot be read, and keeps a margin for them. */
const FIT = { leastScale: 0.72, mostScale: 1.15, marginX: 190, marginY: 100 };
const PRIMARY_BUTTON = 1;

const STEPS_PER_FRAME = 6;
/** This is enough to come to rest within one frame, for a reader who wants no animation. */
const STEPS_TO_REST = 300;
const COOLING_PER_STEP = 0.98;
const RESTING_HEAT = 0.01;

/**
 * @param {GraphNode} node
 * @returns {NodeElements}
 */
function drawNode(node) {
  const radius = Math.min(RADIUS.most, RADIUS.least + RADIUS.perDoubling * Math.log2(1 + node.weight));
  const shortName = node.kind === "file" ? baseName(node.name) : node.name;
  const label = svg("text", { y: radius + LABEL_DROP }, clip(shortName, LABEL_LENGTH));
  const tooltip = svg("title", {}, node.name);
  const attributes = {
    class: `node ${nodeTone(node)}`,
    tabindex: 0,
    role: "button",
    "aria-label": `${spaced(node.kind)} ${node.name}`,
  };
  const element = svg("g", attributes, tooltip, svg("circle", { r: radius }), label);
  return { element, label, tooltip };
}

/** @param {Link} link */
function placeLine({ ends: [from, to], line }) {
  line.setAttribute("x1", String(from.x));
  line.setAttribute("y1", String(from.y));
  line.setAttribute("x2", String(to.x));
  line.setAttribute("y2", String(to.y));
}

/** @param {number[]} coordinates */
function extent(coordinates) {
  const least = Math.min(...coordinates);
  const most = Math.max(...coordinates);
  return { length: most - least, middle: (least + most) / 2 };
}

export class Drawing {
  /**
   * By their nodes' ids.
   * @type {Map<number, Point>}
   */
  points = new Map();
  /** @type {Map<string, Link>} */
  links = new Map();
  lineLayer = svg("g");
  nodeLayer = svg("g");
  element = svg("svg", { class: "drawing", role: "group", "aria-label": "Graph" }, this.lineLayer, this.nodeLayer);
  /** The place that is in the middle of the frame, and how much the drawing is enlarged. */
  view = { x: 0, y: 0, scale: 1 };
  isFitted = true;
  /** How strongly the layout still moves the nodes. It is 0 at rest. */
  heat = 0;
  /** @type {Point | undefined} */
  chosen;

  /** @param {(node: GraphNode) => void} onChoose */
  constructor(onChoose) {
    this.onChoose = onChoose;
    this.element.addEventListener("pointermove", (event) => this.pan(event));
    this.element.addEventListener("wheel", (event) => this.zoom(event));
    new ResizeObserver(() => this.paint()).observe(this.element);
  }

  /** @param {PointerEvent} event */
  pan(event) {
    const isDraggingBackground = event.buttons & PRIMARY_BUTTON && event.target === this.element;
    if (!isDraggingBackground) return;
    this.view.x -= event.movementX / this.view.scale;
    this.view.y -= event.movementY / this.view.scale;
    this.isFitted = false;
    this.paint();
  }

  /** @param {WheelEvent} event */
  zoom(event) {
    event.preventDefault();
    const scale = this.view.scale * ZOOM.perWheelUnit ** event.deltaY;
    this.view.scale = Math.min(ZOOM.most, Math.max(ZOOM.least, scale));
    this.isFitted = false;
    this.paint();
  }

  /** @param {Point} [near] */
  startingPlace(near) {
    if (!near) return { x: 0, y: 0 };
    const angle = this.points.size * GOLDEN_ANGLE;
    return { x: near.x + START_DISTANCE * Math.cos(angle), y: near.y + START_DISTANCE * Math.sin(angle) };
  }

  /**
   * Returns a node's point, which is added if the node is new.
   * @param {GraphNode} node
   * @param {Point} [near]
   */
  addNode(node, near) {
    const known = this.points.get(node.id);
    if (known) return known;
    const point = { node, ...drawNode(node), ...this.startingPlace(near), dx: 0, dy: 0 };
    point.element.addEventListener("click", () => this.onChoose(node));
    point.element.addEventListener("keydown", (event) => {
      if (event.key === "Enter") this.onChoose(node);
    });
    this.points.set(node.id, point);
    this.nodeLayer.append(point.element);
    return point;
  }

  /**
   * Two nodes get one line, however many edges join them and in whichever direction.
   * @param {Edge} edge
   * @param {Point} near Where an end that is new starts.
   */
  addEdge({ from, relation, to }, near) {
    const key = [from.id, to.id].sort().join();
    if (this.links.has(key)) return;
    const line = svg("line", {}, svg("title", {}, spaced(relation)));
    this.links.set(key, { ends: [this.addNode(from, near), this.addNode(to, near)], line });
    this.lineLayer.append(line);
  }

  /**
   * @param {Point} point
   * @param {string} name
   */
  rename(point, name) {
    put(point.label, clip(name, LABEL_LENGTH));
    put(point.tooltip, name);
  }

  /** @param {Point} chosen */
  markChosen(chosen) {
    this.chosen = chosen;
    for (const point of this.points.values()) point.element.classList.toggle("chosen", point === chosen);
    for (const { ends, line } of this.links.values()) line.classList.toggle("chosen", ends.includes(chosen));
  }

  /** Lets the nodes find their places. */
  settle() {
    const isAnimating = this.heat > 0;
    this.heat = 1;
    if (!isAnimating) this.animate();
  }

  animate() {
    const steps = matchMedia("(prefers-reduced-motion: reduce)").matches ? STEPS_TO_REST : STEPS_PER_FRAME;
    const points = [...this.points.values()];
    const edges = [...this.links.values()].map((link) => link.ends);
    for (let step = 0; step < steps; step++) {
      stepLayout(points, edges, this.heat);
      this.heat *= COOLING_PER_STEP;
    }
    this.paint();
    if (this.heat > RESTING_HEAT && this.element.isConnected) requestAnimationFrame(() => this.animate());
    else this.heat = 0;
  }

  /** @param {DOMRect} frame */
  fittedView(frame) {
    const points = [...this.points.values()];
    const across = extent(points.map((point) => point.x));
    const down = extent(points.map((point) => point.y));
    const scale = Math.min(
      FIT.mostScale,
      frame.width / (across.length + FIT.marginX),
      frame.height / (down.length + FIT.marginY),
    );
    // A drawing that does not fit at a readable size is centred on the chosen node.
    if (scale < FIT.leastScale && this.chosen) return { x: this.chosen.x, y: this.chosen.y, scale: FIT.leastScale };
    return { x: across.middle, y: down.middle, scale: Math.max(scale, FIT.leastScale) };
  }

  paint() {
    const frame = this.element.getBoundingClientRect();
    if (frame.width === 0 || this.points.size === 0) return;
    for (const { element, x, y } of this.points.values()) element.setAttribute("transform", `translate(${x} ${y})`);
    for (const link of this.links.values()) placeLine(link);
    if (this.isFitted) this.view = this.fittedView(frame);
    const { x, y, scale } = this.view;
    const width = frame.width / scale;
    const height = frame.height / scale;
    this.element.setAttribute("viewBox", `${x - width / 2} ${y - height / 2} ${width} ${height}`);
  }
}
