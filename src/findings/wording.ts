import type { Severity } from "../protocol/api.ts";

/** What a heading or label says of the text under it. `fault` names no severity; `listing` is one only in a review. */
export type Verdict = Severity | "fault" | "listing" | "harmless";
export type Field = "severity" | "place" | "line" | "title" | "code" | "remedy" | "status" | "other";

const CRITICAL = String.raw`critical|crit|blockers?|blocking|(?:very )?high|highest|severe|fatal|urgent|showstoppers?|must[ -](?:fix|address)|must be fixed|required(?: changes| fixes)?|(?:p|priority )[01]|sev ?[01]|严重|嚴重|致命|阻塞|阻断|高危?|必须修[复改]|重大|クリティカル|심각|치명적|cr[ií]tic[oa]s?|critiques?|kritische?|критич[а-я]{0,6}`;
const WARNING = String.raw`warnings?|warn|medium|med|moderate|major|important|caution|worth fixing|should[ -](?:fix|address)|should be fixed|(?:p|priority )2|sev ?2|警告|中[危等]?|重要|一般|경고|advertencias?|avisos?|avertissements?|warnung(?:en)?|предупрежден[а-я]{0,3}`;
const SUGGESTION = String.raw`suggestions?|suggested improvements|areas (?:for|of) improvement|recommendations|enhancements?|consider|minor(?: (?:notes?|observations?|things|points|remarks))?|low|lowest|nits?|nitpicks?|trivial|optional|info|informational|hints?|non[ -]?block(?:ing(?: notes)?|ers?)|non[ -]?critical|nice[ -]to[ -]haves?|could[ -]fix|improvements?|(?:p|priority )[345]|sev ?[34]|建[议議]|优化|改进|低危?|轻微|次要|提示|提案|軽微|제안|sugerencias?|sugest(?:ão|ões)|vorschl[aä]ge?|предложен[а-я]{0,3}`;
const LEVEL = `(?:(?<suggestion>${SUGGESTION})|(?<critical>${CRITICAL})|(?<warning>${WARNING}))`;
const FAULTS = String.raw`issues?|probl[eè]m(?:as?|es?|s)?|bugs?|defects?|concerns?|vulnerabilit(?:y|ies)|errors?|flaws?|weakness(?:es)?|requested changes|问题|問題点?|缺陷|문제`;
const FILLER = String.raw`${FAULTS}|findings?|(?:severity|priority)(?: observations)?|enhancements|risks?|impact|level|items?|comments?|fix(?:es)?|found|identified|for improvements?|before merg(?:e|ing)|优先级|风险|级别?|项|建[议議]|な|的`;
const TOPIC = String.raw`security|performance|refactoring|testing|documentation|readability|maintainability|correctness|style|design|logic|code|quality|potential|possible|remaining|new|other|open|key|additional|top`;
/** As in `Here are a few suggestions for the cart:`. */
const LEAD_IN = String.raw`(?:(?:here are |there are |(?:i )?(?:have|found) )?(?:some|a few|a couple of|several|one|two|three|[1-9]\d?) )?`;
const LEAD_OUT = String.raw`(?<=s|found) (?:in|for|with) [\w ]{1,40}:$`;
const SEPARATOR = String.raw`(?:$|[:：|\]】)）·•/—–(（[]|,(?=[^([]{0,30}[)\]])|[-.] |\.$)`;

const LEVEL_LABEL = new RegExp(
  String.raw`^[[(【（]?${LEAD_IN}(?:(?:${TOPIC}|${FAULTS}|severity|priority|risk)(?: #?\d{1,3})?[ :/,(（[-]{1,3})?${LEVEL}(?:[ -]?(?:(?:${TOPIC}) ){0,2}(?:${FILLER})){0,3}(?:[ -]?#?\d{1,3})? ?(?:${SEPARATOR}|${LEAD_OUT}|(?:&|and) ${unnamed(LEVEL)})`,
  "i",
);
/** `HIGH total is wrong` and `P1 total is wrong` need no separator. */
const SHOUTED = /^(?:CRITICAL|BLOCKER|HIGH|MAJOR|MEDIUM|WARNING|MINOR|LOW|NIT|SUGGESTION|P[0-5])(?= )/;
const LEVEL_TAG = new RegExp(
  String.raw`(?:[[(【（](?!(?<=[a-z] \()\w{1,12}\) [a-z]{1,20} )|[—–|] ?| - |\d[:,] |(?:severity|priority)[:=] ?)(?:severity:? |priority:? )?${LEVEL}(?: (?:severity|priority|risk))? ?(?:$|[\])】）:|—–;]|,(?=[^([]{0,30}[)\]])|- |\.(?: |$))`,
  "i",
);
const LEVEL_VALUE = new RegExp(String.raw`^[[("]?(?:${LEVEL}|(?<error>error))(?![a-z])`, "i");
const IN_PROSE = new RegExp(
  String.raw`\b(?:an?|one|another) ${LEVEL}(?:[ -](?:severity|priority|risk))? (?:(?:${TOPIC}) )?(?:${FAULTS})\b|\. (?:(?:this|it|that) is )?${LEVEL.replaceAll("<", "<end_")}\.$`,
  "i",
);
const DENIAL = /\b(?:no|not|never|fix(?:es|ed)|resolve[sd]|address(?:es|ed)|was|were|would|avoids?|prevents?)\b|n't/i;
const ERROR_LABEL = /^\[?errors?(?:\]|:| ?$)|[\d)]: error\b/i;
const FAULT_LABEL = new RegExp(
  String.raw`^\[?${LEAD_IN}(?:(?:${TOPIC}) ){0,2}(?:${FAULTS})(?: (?:found|identified|to fix|to address))?(?: #?\d{1,3})? ?${SEPARATOR}`,
  "i",
);
const LISTING_LABEL = new RegExp(
  String.raw`^(?:(?:${TOPIC}|review|detailed) ){0,2}(?:findings?|comments|发现)(?: #?\d{1,3})? ?${SEPARATOR}`,
  "i",
);
/** Sections that stand beside the findings. As part of a longer line, these words label nothing. */
const ASIDES = String.raw`overview|scope|notes|(?:open )?questions(?: (?:/|and|or|&) assumptions)?|assumptions|residual risks?(?: .{1,30})?|next steps|action (?:items|plan)|(?:recommended |suggested )?(?:fix order|order of fixes)|(?:what|things) i (?:liked?|checked|verified)(?: .{1,30})?|checked\b.{1,30}|things that look (?:right|good|fine)|non-findings|ruled out|verification|out of scope`;
const HARMLESS_LABEL = new RegExp(
  String.raw`^\[?(?!read/|pass/)(?:(?:files? |code )?(?:reviewed|retrieved|changed|read|modified|examined|checked)(?: files)?|(?:overall |executive |review )?summary|(?:${ASIDES})(?=:?$)|verdict|conclusion|overall(?: assessment)?|strengths?|positives?(?: \w{1,12})?|praise|kudos|pros|highlights|good(?: (?:practices|points|things|parts))?|what(?:'s| is| was| looks| works| went)? ?(?:good|(?:done |working )?well)|(?:things )?done well|well done|looks good|lgtm|correct|verified|ok|pass(?:ed)?|(?:already |previously |now )?(?:fixed|resolved|addressed|dismissed)(?: (?:${FAULTS}|findings))?|no longer \w{1,12}|withdrawn|retracted|false positives?|not an? (?:issue|bug|problem)|non-issues?|(?:\w{1,12} ){0,2}(?:${FAULTS}|findings|warnings) (?:fixed|resolved|addressed)|总结|總結|概述|优点|亮点|已修复|已?审查的?文件|まとめ|良い点) ?${SEPARATOR}`,
  "i",
);
const NOTHING = new RegExp(
  String.raw`^\(?(?:(?:none|nothing|n/a|0(?!,)|无|暂无|没有|なし|없음)(?: (?:found|identified|noted|so far|here))? ?(?:$|[.。,，;:()—–]|- )|(?:none|nothing) (?:found |identified |noted )?(?:in|to|critical|blocking|major)\b|(?:(?:i )?found |there (?:are|were) )?no (?:\w{1,14} ){0,2}(?:${FAULTS}|findings?|blockers?|warnings?|suggestions?|(?:changes?|action) (?:needed|required))(?: (?:were |was )?(?:found|identified|noted|detected))?(?: ?[.,;:(—–]| ?$| (?:in|with|here|at)\b| - )|未发现|没有发现)`,
  "i",
);
const PRAISE =
  /^(?:(?:good|nice|great|excellent|clean)(?: (?:use|job|work|catch|call|handling|separation|touch|choice|(?:test )?coverage)\b|[,!])|(?:the [\w ]{1,30} is )?(?:well|nicely)[ -](?:done|handled|structured|tested|implemented)|already handled(?: by the \w{1,20})?\.?$|(?:this |it )?(?:looks|is) (?:good|fine|correct|right|ok)\b|correctly |lgtm|(?:is |now |already |has been ){0,2}(?:fixed|resolved)(?:$|[.,;:]| now| in ))/i;
const NONE =
  /^\(?(?:none|nothing|i (?:found none|(?:did|could)(?: not|n't) find any)|n\/a|无|暂无|なし|없음)(?: (?:found|identified|noted))? ?(?:$|[.。)—–]|- )/i;
const OBJECTION =
  /\b(?:but|however|though|although|except|only|unless|consider|should|could|would)\b|但|^nothing in .{1,60} (?:checks|validates|verifies|prevents|stops|guards|handles|catches|closes|releases|ensures|limits|calls)\b/i;

const FIELDS: [Field, string][] = [
  ["severity", "severity(?: level)?|priority|level|risk level|严重程度|严重性|级别|等级|优先级|重要度|深刻度|심각도"],
  [
    "place",
    String.raw`files?(?:\(s\))?|file[ _]?(?:path|name)|path|locations?|where|file ?[:/&] ?lines?|文件|位置|ファイル|場所|파일`,
  ],
  [
    "line",
    String.raw`lines?(?:\(s\))?|line[ _]?(?:numbers?|range|no\.?|#)|start[ _]?line|line[ _]start|range|ln|行号?|行数`,
  ],
  ["title", "title|issue|problem|description|message|finding|what|comment|details?|问题|描述|問題|内容"],
  ["code", "(?:current |offending |problematic |vulnerable )?code|snippet|quote|evidence|current|before|代码"],
  [
    "remedy",
    "(?:suggested |proposed |recommended )?(?:fix|change)|how to fix|recommendation|remediation|solution|after|修复(?:建议|方案)?",
  ],
  ["status", "status|状态"],
  [
    "other",
    "impact|why(?: it matters)?|reason|category|type|confidence|explanation|risk|cwe|id|see also|related|影响|原因",
  ],
];
const FIELD_NAME = new RegExp(`^"?(?:${FIELDS.map(([, names]) => `(${names})`).join("|")})"? ?(?:[:：] ?|$)`, "i");

const DECORATION =
  /[*`]|\b__?|__?\b|<\/?[a-z]{1,8}>|[\u2190-\u21ff\u2300-\u2bff\ud800-\udfff]|\ufe0f|\u200d|:[a-z_]{3,20}_circle:|:warning:/g;
const NUMBERING =
  /^(?:\[[ x]\] |\[?F-[a-z0-9]{4}\]?:? |#?\d{1,3}(?:\.\d{1,3})?(?:[.):] |、| )|\[?[A-OQ-Z]{1,3}-?\d{1,3}[\].):]{1,2} |[IVX]{1,4}\. |[一二三四五六七八九十]、){1,3}/;

/** A label that does not fill its line is set off by punctuation, a picture or capitals. */
const SET_OFF = /[^a-zA-Z\d ,.'`-]|[-.] |\d, |^[^a-z]{0,12}[A-Z][A-Z\d]/;
const MAX_LABEL = 60;
const OPENING_PATH = /^`[^`\s]{1,200}\.\w{1,10}(?::[\d-]{1,15})?`(?: - (?=.{21}|.?$))?/;

function unnamed(pattern: string): string {
  return pattern.replaceAll(/\?<\w+>/g, "?:");
}

/** A line without its emphasis, pictures and numbering. */
export function bare(line: string): string {
  const isPlain = /^[ -)+-;=-^a-~]*$/.test(line) && !line.includes("  ") && !line.includes(":warning:");
  const plain = isPlain ? line : line.replace(DECORATION, "").replace(/\s{2,}|[^\S ]/g, " ");
  return plain.trim().replace(NUMBERING, "");
}

function levelOf(match: RegExpExecArray | null): Severity | undefined {
  const groups = match?.groups;
  if (!groups) return undefined;
  if (groups.suggestion ?? groups.end_suggestion) return "suggestion";
  return (groups.warning ?? groups.end_warning) ? "warning" : "critical";
}

function pictured(line: string): Verdict | undefined {
  const start = line.slice(0, 12);
  if (!/[^ -~]/.test(start)) return undefined;
  if (/[✅✔✓👍]/u.test(start)) return "harmless";
  if (/[🔴🟥🚨⛔🛑]/u.test(start)) return "critical";
  if (/[🟠🟡🟧🟨⚠]/u.test(start)) return "warning";
  if (/[🔵💡]/u.test(start)) return "suggestion";
  return start.includes("❌") ? "fault" : undefined;
}

/** Emphasis sets a label off as well as a separator does. */
function boldLabel(line: string): RegExpExecArray | null {
  const bold = /^[^\p{L}*]{0,6}\*\*([^*]{1,30})\*\* /u.exec(line)?.[1];
  return bold ? LEVEL_LABEL.exec(bare(bold)) : null;
}

/** The value of a severity field or column. */
export function severityValue(value: string): Verdict | undefined {
  const words = bare(value);
  if (HARMLESS_LABEL.test(words) || NOTHING.test(words)) return "harmless";
  return levelOf(LEVEL_VALUE.exec(words)) ?? pictured(value);
}

/** What the start of a line says of itself, and the rest of its bare text. */
export function labelOf(line: string): { verdict: Verdict; rest: string } | undefined {
  if (line.length > MAX_LABEL && !SET_OFF.test(line)) return undefined;
  // Only a tag further on can label a line that opens with a path.
  const path = OPENING_PATH.exec(line)?.[0];
  if (path && !/[[(:—–|]| - .{1,20}(?:[-.]|$)/.test(line.slice(path.length))) return undefined;
  const words = bare(line);
  const after = (match: RegExpExecArray): string => {
    const label = match[0].replace(/[(（[]$/, "");
    return words.slice(label.length).replace(/^[ :：—–-]+/, "");
  };
  const picture = pictured(line);
  // A function may be named like a label, as `read()` and `warn()` are.
  const call = /^\w{1,20}\(/.exec(words)?.[0];
  const opening = call && line.includes(`\`${call}`) ? "" : words;
  const harmless = HARMLESS_LABEL.exec(opening);
  if (harmless) return { verdict: "harmless", rest: after(harmless) };
  const label =
    LEVEL_LABEL.exec(opening) ?? LEVEL_VALUE.exec(SHOUTED.exec(words)?.[0] ?? "") ?? (opening ? boldLabel(line) : null);
  const level = levelOf(label);
  if (label && level) {
    const rest = after(label);
    return { verdict: picture === "harmless" || rest === "(0)" ? "harmless" : level, rest };
  }
  const fault = FAULT_LABEL.exec(opening);
  const listing = LISTING_LABEL.exec(words);
  const verdict =
    (picture === "harmless" && picture) ||
    levelOf(LEVEL_TAG.exec(/`[a-z]{1,12}`/.test(line) ? bare(line.replace(/`[a-z]{1,12}`/g, "code")) : words)) ||
    (ERROR_LABEL.test(words) && "critical") ||
    picture ||
    (fault && "fault") ||
    (listing && "listing");
  const named = fault ?? listing;
  return verdict ? { verdict, rest: named ? after(named) : words } : undefined;
}

/** As in `There is a critical bug in a.ts:4`, or a last sentence such as `This is minor.` */
export function severityInProse(line: string): Severity | undefined {
  const match = IN_PROSE.exec(line);
  const sentence = match && line.slice(line.lastIndexOf(". ", match.index) + 1, match.index + match[0].length);
  return sentence && !DENIAL.test(sentence) ? levelOf(match) : undefined;
}

/** Whether bare text says that its section is empty, whatever it goes on to explain. */
export function saysNone(words: string): boolean {
  return NONE.test(words);
}

/** Whether bare text says that there is nothing wrong. */
export function findsNoFault(words: string): boolean {
  return saysNone(words) || ((NOTHING.test(words) || PRAISE.test(words)) && !OBJECTION.test(words));
}

/** The field that a `Name: value` line, or a table's column, holds. */
export function fieldOf(line: string): { field: Field; value: string } | undefined {
  if (line.startsWith("`")) return undefined;
  const plain = line
    .replace(/^[^:：]{0,40}(?:[:：][*_]{0,2})?/, (name) => name.replace(/\*|__/g, ""))
    .replace(/^[^\p{L}"`[]{1,4}/u, "");
  const match = FIELD_NAME.exec(plain);
  const field = match && FIELDS[match.findIndex((name, index) => index > 0 && name !== undefined) - 1]?.[0];
  return match && field ? { field, value: plain.slice(match[0].length) } : undefined;
}
