import { CST, isScalar, Lexer, LineCounter, parseDocument } from 'yaml';
import type { z } from 'zod';
import { badInput } from '../../domain/errors.js';
import { type Origin, type Problem, pathText, refuse } from './problem.js';
import { checkSchema } from './schema-check.js';
import { foreignLines, syntaxCause } from './syntax.js';
import { type ReadRules, readTree } from './tree-reader.js';

const maxTokens = 300_000;

/** Reads YAML or JSON by a schema, or throws one error that lists every problem with its line. */
export function parseText<T>(
  file: string,
  text: string,
  schema: z.ZodType<T>,
  rules: ReadRules = {},
): { data: T; origin: Origin } {
  checkSize(file, text);
  const lineCounter = new LineCounter();
  const lineAt = (offset: number): number => lineCounter.linePos(offset).line;
  const document = parseDocument(text, {
    lineCounter,
    // YAML 1.2 whatever the file declares: `no`, `on` and dates are text.
    schema: 'core',
    resolveKnownTags: false,
    merge: true,
    uniqueKeys: false,
    prettyErrors: false,
  });
  const json = /\.json$/i.test(file);
  const inFile: Origin = { file, lineOf: () => 1 };

  const textLines = text.split('\n');
  const notJson = json ? foreignLines(textLines) : [];
  if (notJson.length > 0) throw refuse(notJson, inFile);
  const syntaxProblems = new Map<number, Problem>();
  const errors = [...document.errors, ...document.warnings];
  // A tab upsets the lines around it, whose errors would only mislead.
  const tabErrors = errors.filter(({ code }) => code === 'TAB_AS_INDENT');
  for (const error of tabErrors.length > 0 ? tabErrors : errors) {
    const line = lineAt(error.pos[0]);
    // Further errors on one line are echoes of the first.
    if (!syntaxProblems.has(line))
      syntaxProblems.set(line, {
        path: [],
        line,
        cause: syntaxCause(error, textLines[line - 1]?.slice(0, 1000) ?? ''),
      });
  }
  if (syntaxProblems.size > 0) throw refuse([...syntaxProblems.values()], inFile);
  const { contents } = document;
  if (contents === null || (isScalar(contents) && contents.value === null)) throw badInput(`${file} is empty.`);

  const { input, problems, origin } = readTree(file, document, (node) => lineAt(node.range?.[0] ?? 0), {
    ...rules,
    json,
  });
  const checked = checkSchema(schema, input);
  if (checked.ok && problems.length === 0) return { data: checked.data, origin };
  const explained = new Set(problems.map(({ path }) => pathText(path)));
  const unexplained = checked.ok ? [] : checked.problems.filter(({ path }) => !explained.has(pathText(path)));
  throw refuse([...problems, ...unexplained], origin);
}

/** The parser takes hundreds of bytes for each token. The lexer keeps none. */
function checkSize(file: string, text: string): void {
  // An escape can be an error of its own, which takes as much.
  let tokens = text.split('\\', maxTokens + 1).length - 1;
  for (const token of new Lexer().lex(text)) {
    // Neither spaces nor the lexer's own mark before a plain value.
    if (token[0] !== ' ' && token !== CST.SCALAR && ++tokens > maxTokens) {
      throw badInput(`${file} is over the limit of 300,000 keys, values, punctuation marks and lines.`);
    }
  }
}
