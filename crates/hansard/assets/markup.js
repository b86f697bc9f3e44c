// Markdown, code and diffs as elements.

/** @import { Markup } from "./types.js" */

import { h } from "./dom.js";

const TAGS = new Set("p h3 h4 blockquote ul li table tr td em strong del code hr".split(" "));
const PLAIN = /^(text|txt|plain|plaintext|markdown|md|console|log|output)?$/;
const HASH_COMMENTS = /^(py|python|sh|bash|zsh|shell|fish|rb|ruby|toml|ya?ml|ini|make|makefile|dockerfile|nix|r|perl)$/;
const KEYWORDS = `abstract and as assert async await break case catch class const continue def default defer do done elif
  else enum esac except export extends false False fi final finally fn for from func function if impl implements import in
  interface is lambda let loop match mod mut new nil None not null of or package private protected pub public raise return
  self static struct super switch then this throw trait true True try type typeof undefined use var void where while with
  yield SELECT FROM WHERE JOIN INSERT UPDATE DELETE CREATE TABLE`;
const TOKEN_CLASSES = ["comment", "string", "keyword", "number", "call"];

/** @param {RegExp} comment */
const lexer = (comment) =>
  new RegExp(
    [
      comment,
      /"(?:[^"\\\n]|\\.){0,400}"|(?<![\w&<])'(?:[^'\\\n]|\\.){0,400}'/,
      new RegExp(`\\b(?:${KEYWORDS.replace(/\s+/g, "|")})\\b`),
      /\b\d[\w.]*/,
      /\b\w+(?=\()/,
    ]
      .map((pattern) => `(${pattern.source})`)
      .join("|"),
    "g",
  );
const LEXERS = { hash: lexer(/(?<!\S)#.*/), slash: lexer(/(?<!:)\/\/.*|(?<!\S)\/\*[\s\S]{0,2000}?\*\//) };

/**
 * Colours what most languages have in common.
 * @param {string} code
 * @param {string} language A name or a file's extension.
 */
export function highlight(code, language) {
  if (PLAIN.test(language)) return [code];
  const parts = [];
  let done = 0;
  for (const match of code.matchAll(HASH_COMMENTS.test(language) ? LEXERS.hash : LEXERS.slash)) {
    parts.push(
      code.slice(done, match.index),
      h("span", `code-${TOKEN_CLASSES[match.slice(1).findIndex(Boolean)]}`, match[0]),
    );
    done = match.index + match[0].length;
  }
  return [...parts, code.slice(done)];
}

/** @type {Record<string, string | undefined>} */
const DIFF_CLASSES = { "+": "added", "-": "removed", "@": "hunk", "*": "hunk" };

/**
 * @param {string} code
 * @param {string} language
 * @param {string} [changed] For a diff, the language of what it changes.
 */
export function codeBlock(code, language, changed = "") {
  const text = code.replace(/\n$/, "");
  if (language !== "diff" && language !== "patch") return h("pre", {}, highlight(text, language));
  /** @param {string} line */
  const draw = (line) =>
    h("span", DIFF_CLASSES[line[0]] ?? "", highlight(line || " ", DIFF_CLASSES[line[0]] === "hunk" ? "" : changed));
  return h("pre", "diff", h("code", {}, text.split("\n").map(draw)));
}

/**
 * @param {Markup} node
 * @param {string} changed
 * @returns {Node | string}
 */
function build(node, changed) {
  if (typeof node === "string") return node;
  const { tag, value = "" } = node;
  if (tag === "pre") return codeBlock(node.children.join(""), value.toLowerCase().split(/[\s,]/)[0], changed);
  const children = node.children.map((child) => build(child, changed));
  if (tag === "a") return h("a", { href: value, title: value, target: "_blank", rel: "noreferrer noopener" }, children);
  if (tag === "ol") return h("ol", { start: value }, children);
  if (tag === "thead") return h("thead", {}, h("tr", {}, children));
  return TAGS.has(tag) ? h(tag, {}, children) : h("span", { title: value || null }, children);
}

/**
 * The server's tree as elements.
 * @param {Markup[]} tree
 * @param {string} [changed] The language of the file that a diff in it changes.
 */
export const prose = (tree, changed = "") =>
  h(
    "div",
    "prose",
    tree.map((node) => build(node, changed)),
  );
