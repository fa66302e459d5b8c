import type { ErrorCode, YAMLError } from 'yaml';
import type { Problem } from './problem.js';

export const quoteTemplateHint = 'a template needs quotes, as in "{{ name }}"';
export const noBreakSpaceHint = 'a no-break space, as copied from a web page, stands here; type a plain one';

const quoteHint = 'text that holds ": ", " #", commas or brackets needs quotes';
const indentation = 'the indentation or a bracket is wrong here or just above';

const causes: Partial<Record<ErrorCode, string>> = {
  BAD_DQ_ESCAPE: 'a backslash in double quotes starts an escape; write it twice, or use single quotes in YAML',
  BAD_INDENT: indentation,
  BAD_SCALAR_START: 'text that starts with this character needs quotes',
  BLOCK_AS_IMPLICIT_KEY: `the line below is indented too far, or ${quoteHint}`,
  BLOCK_IN_FLOW: `a comma or a closing bracket is missing; ${quoteHint}`,
  MULTILINE_IMPLICIT_KEY: 'a key needs a colon and a space after it',
  MULTIPLE_DOCS: 'a second document starts here; keep one in a file',
  RESOURCE_EXHAUSTION: 'this is nested too deeply',
  TAB_AS_INDENT: 'YAML does not allow tabs for indentation; use spaces',
  TAG_RESOLVE_FAILED: 'this YAML tag is not supported; text that starts with "!" needs quotes',
};

/** Mistakes that the parser reports as something else, known by the look of the line. */
const lineCauses: [RegExp, string][] = [
  [/^\s*```/, 'remove the Markdown code fence'],
  [/(^ *|:)\u00A0/, noBreakSpaceHint],
  [/^\s*\/[/*]/, 'JSON has no comments, and one in YAML starts with #'],
  [/^[^"']*:\s*\{[^"']*\$\{/, `inside { }, "\${NAME}" needs quotes`],
  [/:\s+\{[{%]/, quoteTemplateHint],
];

/** The parser's own messages may quote the file, and with it a password. Only those that never do are passed on. */
export function syntaxCause(error: YAMLError, lineText: string): string {
  const byLine = lineCauses.find(([pattern]) => pattern.test(lineText))?.[1];
  if (byLine && error.code !== 'TAB_AS_INDENT') return byLine;
  if (error.code === 'MISSING_CHAR') return error.message.replace(/^./, (first) => first.toLowerCase());
  return causes[error.code] ?? 'this cannot be read; check its quotes and brackets';
}

/** Comments and code fences in JSON, which the parser would report some lines further on. */
export function foreignLines(lines: string[]): Problem[] {
  const cause = 'JSON has no comments or code fences; remove this line';
  return lines.flatMap((text, index) => (/^\s*(```|\/[/*])/.test(text) ? [{ path: [], line: index + 1, cause }] : []));
}
