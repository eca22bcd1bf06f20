// Colours a line. A group's name is the class of what it matches, and the first group that matches wins.

const NUMBER = /\b(?:0x[\da-f]+|\d+(?:\.\d+)?(?:e[-+]?\d+)?)[a-z]*\b/;
const NAME = /\b[a-zA-Z_]\w*/;

const grammar = (rules) =>
  new RegExp(Object.entries(rules).map(([kind, rule]) => `(?<${kind}>${rule.source})`).join("|"), "g");

const GRAMMARS = {
  maxwell: grammar({
    comment: /\/\/.*|\.reuse/,
    keyword: /^@\S+/,
    operation: /(?<=^|^@\S+ )\w+/,
    type: /\.[A-Z\d_]+/,
    variable: /\b[RP][\dZT]+\b|\b[ac](?:\[\w+\])+/,
    number: NUMBER,
  }),
  gcn: grammar({
    comment: /(?:;|\/\/).*/,
    label: /\bL[\da-f]{4,}\b/,
    operation: /^[\w.]+/,
    keyword: /\b(?:exec|vcc|scc|m0)\w*/,
    variable: /\b[sv](?:\d+\b|\[[\d:]+\])/,
    number: NUMBER,
    type: NAME,
  }),
  ir: grammar({
    label: /\bb\d+\b/,
    variable: /%\d+/,
    keyword: /\b(?:jump|branch|return|phi|reconverges|finite|[A-Z_]{2,})\b/,
    type: /\b(?:bool|[uf]\d\d(?:x\d)?)\b/,
    comment: /\[.*\]/,
    number: new RegExp(`${NUMBER.source}|\\b(?:true|false|undefined)\\b`),
    operation: NAME,
  }),
  glsl: grammar({
    comment: /^#.*|\bprecise\b/,
    keyword: /\b(?:if|else|for|while|do|break|continue|return|discard|layout|in|out|uniform|buffer|shared|const)\b/,
    type: /\b(?:void|bool|u?int(?:64_t)?|float|double|[biud]?vec\d|[iu]?(?:sampler|image)(?:\dD|Cube|Buffer)\w*)\b/,
    operation: /\b[a-zA-Z_]\w*(?=\()/,
    variable: NAME,
    number: NUMBER,
  }),
  spirv: grammar({
    comment: /".*"/,
    keyword: /\bOp(?:Label|Branch\w*|\w+Merge|Phi|Return|Kill|Unreachable|Function\w*)\b/,
    operation: /\bOp\w+/,
    number: /%[fiu]\d+_\w+|%(?:true|false)\b|\b\d[\w.+-]*/,
    type: /%[a-z]\w*/,
    variable: /%\w+/,
    plain: NAME,
  }),
  glasm: grammar({
    comment: /^!!.*/,
    keyword: /^(?:IF|ELSE|ENDIF|REP|ENDREP|BRK|CONT|RET|END|OPTION)\b/,
    operation: /^[A-Z\d_]+/,
    type: /\.[A-Z]\w*/,
    variable: /(?<!\.)\b[a-zA-Z_]\w*/,
    number: NUMBER,
  }),
};

function* coloured(line, language) {
  let end = 0;
  for (const match of line.matchAll(GRAMMARS[language])) {
    const kind = Object.keys(match.groups).find((name) => match.groups[name] !== undefined);
    yield line.slice(end, match.index);
    yield html("span", { class: kind }, [match[0]]);
    end = match.index + match[0].length;
  }
  yield line.slice(end);
}
