import { badInput } from '../errors.js';
import { parametersIn } from '../sql/tokens.js';
import type { Row, Scalar } from '../value.js';
import { shorten } from '../words.js';
import type { Job } from './job.js';

const inCondition = /'[^']*'|"[^"]*"|:([\p{L}\p{N}_][\p{L}\p{M}\p{N}_-]*)/gu;
const inTemplate = /params(?:\.|\[\\?["'])([\p{L}_][\p{L}\p{N}_-]*)/gu;

/** Those that the job declares, and those that its filter, its SQL or its templates mention. */
export function parameterNames(job: Job): string[] {
  const mentions = [...(job.select.where ?? '').matchAll(inCondition), ...JSON.stringify(job).matchAll(inTemplate)];
  const inSql = parametersIn(job.select.sql ?? job.statement?.sql ?? '');
  return [...new Set([...Object.keys(job.params ?? {}), ...inSql, ...mentions.flatMap(([, name]) => name ?? [])])];
}

/** The job's defaults, and over them the given values, each with the type of its default. */
export function parametersFor(job: Job, given: Record<string, Scalar>): Record<string, Scalar> {
  const known = parameterNames(job);
  const typed = Object.entries(given).map(([name, value]) => {
    // A misspelt parameter must not leave the job's default in force.
    if (!known.includes(name))
      throw badInput(`The job has no parameter ${JSON.stringify(name)}, and uses none of that name.`);
    return [name, withTypeOf(job.params?.[name], name, value)];
  });
  return { ...job.params, ...Object.fromEntries(typed) };
}

function withTypeOf(fallback: Scalar | undefined, name: string, value: Scalar): Scalar {
  if (value === null || typeof value === typeof fallback) return value;
  if (typeof fallback === 'string') return String(value);
  const text = String(value).trim();
  const refusal = (type: string): Error =>
    badInput(
      `The parameter ${name} takes ${type}, like its default ${fallback}, not ${JSON.stringify(shorten(text, 40))}.`,
    );
  if (typeof fallback === 'boolean') {
    if (!/^(true|false|1|0)$/i.test(text)) throw refusal('true or false');
    return /^(true|1)$/i.test(text);
  }
  if (typeof fallback !== 'number') return value;
  if (!/^[+-]?(\d+(\.\d*)?|\.\d+)(e[+-]?\d+)?$/i.test(text)) throw refusal('a number');
  // As in a job file, a number that would lose its spelling stays text.
  const number = Number(text);
  return String(number) === text && Math.abs(number) <= Number.MAX_SAFE_INTEGER ? number : text;
}

/** For templates, where a number that is kept as text for its digits, such as 12.50, is a number again. */
export function parameterValues(job: Job, params: Record<string, Scalar>): Row {
  const values = Object.entries(params).map(([name, value]) => {
    const isDecimal = typeof job.params?.[name] === 'number' && typeof value === 'string';
    return [name, isDecimal && /^-?(0|[1-9]\d*)(\.\d+)?$/.test(value) ? { decimal: value } : value];
  });
  return Object.fromEntries(values);
}
