// Where a graph's nodes go: edges pull, nodes push, and the movement cools to a stop.

/** @typedef {{ x: number, y: number, dx: number, dy: number }} Body */

const EDGE_LENGTH = 105;
const PUSH = 1100;
/** Labels are wide, so nodes keep further apart sideways. */
const STRETCH = 2;
/** Nodes further apart than this leave each other alone, which keeps clusters close. */
const REACH = 110;

/**
 * Moves every body once.
 * @param {Body[]} bodies
 * @param {[Body, Body][]} springs
 * @param {number} heat From 1 down to 0.
 */
export function step(bodies, springs, heat) {
  for (const [at, one] of bodies.entries()) {
    for (const other of bodies.slice(at + 1)) {
      const [x, y] = [(other.x - one.x) / STRETCH || 0.1, other.y - one.y || 0.1];
      const force = PUSH * heat * Math.max(0, 1 / Math.max(x * x + y * y, 100) - 1 / REACH ** 2);
      nudge(one, other, -x * force * STRETCH, -y * force);
    }
  }
  for (const [one, other] of springs) {
    const [x, y] = [other.x - one.x, other.y - one.y];
    const length = Math.hypot(x / 1.2, y) || 1;
    const force = ((length - EDGE_LENGTH) / length) * 0.25 * heat;
    nudge(one, other, x * force, y * force);
  }
  for (const body of bodies) {
    body.dx = (body.dx - body.x * 0.03 * heat) * 0.5;
    body.dy = (body.dy - body.y * 0.005 * heat) * 0.5;
    body.x += body.dx;
    body.y += body.dy;
  }
}

/**
 * Draws two bodies together, or with a negative force apart.
 * @param {Body} one
 * @param {Body} other
 * @param {number} x
 * @param {number} y
 */
function nudge(one, other, x, y) {
  one.dx += x;
  one.dy += y;
  other.dx -= x;
  other.dy -= y;
}
