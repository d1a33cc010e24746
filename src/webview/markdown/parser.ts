import MarkdownIt from "markdown-it";

/** A link definition may lie in another piece of the text than its use, so both are shown as they are written. */
export const parser = new MarkdownIt({ html: false, breaks: true }).disable("reference");
// Targets are judged when they are drawn, and the marks of code links must reach that point unescaped.
parser.validateLink = () => true;
parser.normalizeLink = (target) => target;
