// Turns Markdown, which the server has parsed into a tree, into elements.

/** @import { Markup } from "./types.js" */

import { h } from "./dom.js";
import { codeBlock } from "./highlight.js";

/** The tags that are made as they are. One that is neither here nor handled by name becomes a `span`. */
const SIMPLE_TAGS = new Set("p h3 h4 blockquote ul li table tr td em strong del code hr".split(" "));

/**
 * The language in what follows a code fence, such as `rust,ignore`.
 * @param {string} info
 */
const fenceLanguage = (info) => info.toLowerCase().split(/[\s,]/)[0];

/**
 * @param {Markup} node
 * @param {string} fileLanguage
 * @returns {Node | string}
 */
function drawNode(node, fileLanguage) {
  if (typeof node === "string") return node;
  const { tag, value = "" } = node;
  if (tag === "pre") return codeBlock(node.children.join(""), fenceLanguage(value), fileLanguage);
  const children = node.children.map((child) => drawNode(child, fileLanguage));
  if (tag === "a") return h("a", { href: value, title: value, target: "_blank", rel: "noreferrer noopener" }, children);
  if (tag === "ol") return h("ol", { start: value }, children);
  if (tag === "thead") return h("thead", {}, h("tr", {}, children));
  if (SIMPLE_TAGS.has(tag)) return h(tag, {}, children);
  return h("span", { title: value || null }, children);
}

/**
 * @param {Markup[]} tree
 * @param {string} [fileLanguage] The language of the file that a diff in it changes.
 */
export function prose(tree, fileLanguage = "") {
  const nodes = tree.map((node) => drawNode(node, fileLanguage));
  return h("div", "prose", nodes);
}
