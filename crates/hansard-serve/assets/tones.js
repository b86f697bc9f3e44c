// Gives each agent a colour of its own. The colours are the `tone-N` classes of base.css.
//
// A hash of the agent's name picks one of the first eight tones, so an agent usually looks the same in every store. If
// another agent has that tone already, it gets a spare one.

const TONE_COUNT = 12;
/** Three bits of the hash choose among eight tones. */
const HASHED_BITS = 3;
const FNV_PRIME = 16_777_619;
/** Any seed works. With this one the common agents all get different tones. */
const HASH_SEED = 2014947;

/** @type {Map<string, number>} */
const toneByAgent = new Map();

/**
 * The top bits of the name's FNV-1a hash, which are better mixed than the low ones.
 * @param {string} agent
 */
function preferredTone(agent) {
  let hash = HASH_SEED;
  for (const byte of new TextEncoder().encode(agent)) hash = Math.imul(hash ^ byte, FNV_PRIME);
  return hash >>> (32 - HASHED_BITS);
}

/** @param {string} agent */
function chooseTone(agent) {
  const preferred = preferredTone(agent);
  const taken = new Set(toneByAgent.values());
  if (!taken.has(preferred)) return preferred;
  // Counting down uses the spare tones first, and leaves the others to the agents that prefer them.
  for (let tone = TONE_COUNT - 1; tone >= 0; tone--) {
    if (!taken.has(tone)) return tone;
  }
  return preferred;
}

/**
 * The class that gives an agent the same colour on every page.
 * @param {string} agent
 */
export function agentTone(agent) {
  if (!toneByAgent.has(agent)) toneByAgent.set(agent, chooseTone(agent));
  return `tone-${toneByAgent.get(agent)}`;
}

/**
 * Gives these agents their tones now, so that who gets a spare one does not depend on which page is opened first.
 * @param {string[]} agents
 */
export function reserveTones(agents) {
  for (const agent of agents) agentTone(agent);
}
