// Builds elements. A string always becomes a text node, so nothing that was recorded can become markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: Event) => unknown)>} Attributes */

const SVG_NAMESPACE = "http://www.w3.org/2000/svg";

/**
 * The children that have something to show, as one list. The rest are dropped, so `condition && child` is a valid child.
 * @param {Child[]} children
 */
export function present(...children) {
  /** @type {(Node | string)[]} */
  const shown = [];
  for (const child of children.flat()) {
    if (child instanceof Node) shown.push(child);
    else if (child || child === 0) shown.push(String(child));
  }
  return shown;
}

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function listens for the event of that name.
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (value === false || value === null || value === undefined) continue;
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of present(...children)) element.append(child);
  return element;
}

/**
 * Makes an HTML element.
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes | string} attributes A string is the class.
 * @param {Child[]} children
 */
export function h(tag, attributes = {}, ...children) {
  const named = typeof attributes === "string" ? { class: attributes || null } : attributes;
  return fill(document.createElement(tag), named, children);
}

/**
 * Makes an SVG element.
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export function svg(tag, attributes = {}, ...children) {
  return fill(document.createElementNS(SVG_NAMESPACE, tag), attributes, children);
}

/**
 * Replaces what an element holds.
 * @param {Element} element
 * @param {Child[]} children
 */
export function put(element, ...children) {
  element.replaceChildren(...present(...children));
}

/**
 * Wraps the second, the fourth and so on of these parts in an element. Splitting a text at its matches gives such parts.
 * @param {"code" | "mark"} tag
 * @param {string[]} parts
 */
export function wrapEverySecond(tag, parts) {
  return parts.map((part, index) => (index % 2 === 1 ? h(tag, {}, part) : part));
}

/** @param {Element} root */
function textNodesBelow(root) {
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(/** @type {Text} */ (walker.currentNode));
  return texts;
}

/** @param {string} text */
const escapeForRegExp = (text) => text.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&");

/**
 * Marks every occurrence of these words below an element.
 * @param {Element} root
 * @param {string[]} words
 */
export function markWords(root, words) {
  const escaped = words.filter(Boolean).map(escapeForRegExp);
  if (escaped.length === 0) return;
  const pattern = new RegExp(`(${escaped.join("|")})`, "i");
  for (const text of textNodesBelow(root)) {
    const parts = text.data.split(pattern);
    const isMarked = text.parentElement?.tagName === "MARK";
    if (parts.length > 1 && !isMarked) text.replaceWith(...wrapEverySecond("mark", parts));
  }
}
