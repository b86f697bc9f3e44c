// Finds places for a graph's nodes: edges pull, nodes push, and the movement cools to a stop.

/** @typedef {{ x: number, y: number, dx: number, dy: number }} Particle A position and a velocity. */

const PUSH = 1100;
/** Labels are wide, so nodes keep further apart sideways. */
const PUSH_STRETCH = 2;
/** Nodes further apart than this leave each other alone, which keeps clusters close. */
const PUSH_REACH = 110;
/** Nodes that are nearer than this push no harder, or they would fling each other away. */
const PUSH_NEAREST = 10;
/** Nodes at the very same place are taken to be this far apart, which gives the push a direction. */
const TINY_GAP = 0.1;

const EDGE_LENGTH = 105;
const EDGE_STRETCH = 1.2;
const EDGE_STIFFNESS = 0.25;

/** How strongly every node is drawn to the middle. */
const CENTRE_PULL = { x: 0.03, y: 0.005 };
/** The share of its velocity that a node keeps from one step to the next. */
const INERTIA = 0.5;

/**
 * Speeds two particles towards each other, or with a negative force apart.
 * @param {Particle} one
 * @param {Particle} other
 * @param {number} x
 * @param {number} y
 */
function attract(one, other, x, y) {
  one.dx += x;
  one.dy += y;
  other.dx -= x;
  other.dy -= y;
}

/**
 * @param {Particle} one
 * @param {Particle} other
 * @param {number} heat
 */
function pushApart(one, other, heat) {
  const x = (other.x - one.x) / PUSH_STRETCH || TINY_GAP;
  const y = other.y - one.y || TINY_GAP;
  const squaredDistance = Math.max(x * x + y * y, PUSH_NEAREST ** 2);
  const force = PUSH * heat * Math.max(0, 1 / squaredDistance - 1 / PUSH_REACH ** 2);
  attract(one, other, -x * force * PUSH_STRETCH, -y * force);
}

/**
 * @param {Particle} one
 * @param {Particle} other
 * @param {number} heat
 */
function pullAlongEdge(one, other, heat) {
  const x = other.x - one.x;
  const y = other.y - one.y;
  const length = Math.hypot(x / EDGE_STRETCH, y) || 1;
  const force = ((length - EDGE_LENGTH) / length) * EDGE_STIFFNESS * heat;
  attract(one, other, x * force, y * force);
}

/**
 * @param {Particle} particle
 * @param {number} heat
 */
function move(particle, heat) {
  particle.dx = (particle.dx - particle.x * CENTRE_PULL.x * heat) * INERTIA;
  particle.dy = (particle.dy - particle.y * CENTRE_PULL.y * heat) * INERTIA;
  particle.x += particle.dx;
  particle.y += particle.dy;
}

/**
 * Moves every particle once.
 * @param {Particle[]} particles
 * @param {[Particle, Particle][]} edges
 * @param {number} heat Scales every force, from 1 down to 0.
 */
export function stepLayout(particles, edges, heat) {
  for (const [index, one] of particles.entries()) {
    for (const other of particles.slice(index + 1)) pushApart(one, other, heat);
  }
  for (const [one, other] of edges) pullAlongEdge(one, other, heat);
  for (const particle of particles) move(particle, heat);
}
