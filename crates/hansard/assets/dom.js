// Building elements. A string always becomes a text node, so nothing that was recorded can become markup.

/** @typedef {Node | string | number | false | null | undefined} Leaf */
/** @typedef {Leaf | Leaf[]} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: Event) => unknown)>} Attributes */

/**
 * @param {Child[]} children
 * @returns {(Node | string)[]}
 */
export const present = (...children) =>
  children.flat().flatMap((child) => (child instanceof Node ? child : child || child === 0 ? String(child) : []));

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes A function listens for the event of that name.
 * @param {Child[]} children
 */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value !== false && value !== null && value !== undefined)
      element.setAttribute(name, value === true ? "" : String(value));
  }
  for (const child of present(...children)) element.append(child);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes | string} attributes A string is the class.
 * @param {Child[]} children
 */
export const h = (tag, attributes = {}, ...children) =>
  fill(
    document.createElement(tag),
    typeof attributes === "string" ? { class: attributes || null } : attributes,
    children,
  );

/**
 * @template {keyof SVGElementTagNameMap} T
 * @param {T} tag
 * @param {Attributes} attributes
 * @param {Child[]} children
 */
export const svg = (tag, attributes = {}, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/**
 * Replaces what an element holds.
 * @param {Element} element
 * @param {Child[]} children
 */
export const put = (element, ...children) => element.replaceChildren(...present(...children));

/**
 * Marks every occurrence of these words below an element.
 * @param {Element} root
 * @param {string[]} words
 */
export function markWords(root, words) {
  const escaped = words.filter(Boolean).map((word) => word.replace(/[\\^$.*+?()[\]{}|]/g, "\\$&"));
  if (!escaped.length) return;
  const pattern = new RegExp(`(${escaped.join("|")})`, "i");
  const walker = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
  const texts = [];
  while (walker.nextNode()) texts.push(/** @type {Text} */ (walker.currentNode));
  for (const text of texts) {
    const parts = text.data.split(pattern);
    if (parts.length > 1 && text.parentElement?.tagName !== "MARK")
      text.replaceWith(...parts.map((part, at) => (at % 2 ? h("mark", {}, part) : part)));
  }
}
