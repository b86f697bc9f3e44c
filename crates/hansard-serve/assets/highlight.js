// Colours code and diffs. One rough lexer serves every language, by knowing what most of them have in common.

import { h } from "./dom.js";

const PLAIN_LANGUAGE = /^(text|txt|plain|plaintext|markdown|md|console|log|output)?$/;
const HASH_COMMENT_LANGUAGE =
  /^(py|python|sh|bash|zsh|shell|fish|rb|ruby|toml|ya?ml|ini|make|makefile|dockerfile|nix|r|perl)$/;
const KEYWORDS = `abstract and as assert async await break case catch class const continue def default defer do done
  elif else enum esac except export extends false False fi final finally fn for from func function if impl implements
  import in interface is lambda let loop match mod mut new nil None not null of or package private protected pub public
  raise return self static struct super switch then this throw trait true True try type typeof undefined use var void
  where while with yield SELECT FROM WHERE JOIN INSERT UPDATE DELETE CREATE TABLE`.split(/\s+/);

/**
 * A diff line's class, by its first character.
 * @type {Record<string, string | undefined>}
 */
const DIFF_CLASSES = { "+": "added", "-": "removed", "@": "hunk", "*": "hunk" };

/**
 * A pattern with one named group for each kind of token. Where two kinds match at the same place, the first wins.
 * @param {RegExp} comment
 */
function makeLexer(comment) {
  const patterns = {
    comment,
    // An apostrophe within a word, or one that starts a Rust lifetime, opens no string.
    string: /"(?:[^"\\\n]|\\.){0,400}"|(?<![\w&<])'(?:[^'\\\n]|\\.){0,400}'/,
    keyword: new RegExp(`\\b(?:${KEYWORDS.join("|")})\\b`),
    number: /\b\d[\w.]*/,
    call: /\b\w+(?=\()/,
  };
  const groups = Object.entries(patterns).map(([kind, pattern]) => `(?<${kind}>${pattern.source})`);
  return new RegExp(groups.join("|"), "g");
}

const HASH_COMMENT_LEXER = makeLexer(/(?<!\S)#.*/);
const SLASH_COMMENT_LEXER = makeLexer(/(?<!:)\/\/.*|(?<!\S)\/\*[\s\S]{0,2000}?\*\//);

/** @param {RegExpExecArray} token */
function tokenKind({ groups = {} }) {
  return Object.keys(groups).find((kind) => groups[kind]);
}

/**
 * @param {string} code
 * @param {string} language A name or a file's extension.
 */
function highlight(code, language) {
  if (PLAIN_LANGUAGE.test(language)) return [code];
  const lexer = HASH_COMMENT_LANGUAGE.test(language) ? HASH_COMMENT_LEXER : SLASH_COMMENT_LEXER;
  const parts = [];
  let position = 0;
  for (const token of code.matchAll(lexer)) {
    parts.push(code.slice(position, token.index));
    parts.push(h("span", `code-${tokenKind(token)}`, token[0]));
    position = token.index + token[0].length;
  }
  parts.push(code.slice(position));
  return parts;
}

/**
 * @param {string} line
 * @param {string} fileLanguage
 */
function diffLine(line, fileLanguage) {
  const className = DIFF_CLASSES[line[0]] ?? "";
  const language = className === "hunk" ? "" : fileLanguage;
  // An empty line needs a space to keep its height.
  return h("span", className, highlight(line || " ", language));
}

/**
 * @param {string} code
 * @param {string} language
 * @param {string} [fileLanguage] For a diff, the language of the file that it changes.
 */
export function codeBlock(code, language, fileLanguage = "") {
  const text = code.replace(/\n$/, "");
  if (language !== "diff" && language !== "patch") return h("pre", {}, highlight(text, language));
  const lines = text.split("\n").map((line) => diffLine(line, fileLanguage));
  return h("pre", "diff", h("code", {}, lines));
}
