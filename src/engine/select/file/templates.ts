import { isBadInput } from '../../../domain/errors.js';
import type { Job } from '../../../domain/run/job.js';
import { compileTemplate, type Template, type TemplateShape } from '../../../templates/index.js';

/** Every template in a part of a job. */
export function templatesIn(part: unknown): string[] {
  if (typeof part === 'string') return /\{[{%]/.test(part) ? [part] : [];
  return typeof part === 'object' && part !== null ? Object.values(part).flatMap(templatesIn) : [];
}

/** The words and quoted texts of some code, any of which may name a column. */
export function wordsIn(code: string): string[] {
  const words = code.matchAll(/"([^"]*)"|'([^']*)'|([\p{L}_][\p{L}\p{M}\p{N}_-]*)/gu);
  return [...words].map(([, double, single, word]) => double ?? single ?? word ?? '');
}

/** What stands between the braces, without the names of filters. */
export function templateWords(templates: string[]): string[] {
  const tags = templates.flatMap((template) => template.match(/\{\{.*?\}\}|\{%.*?%\}/gs) ?? []);
  return tags.flatMap((tag) => wordsIn(tag.replace(/("[^"]*"|'[^']*')|\|\s*\w+/g, '$1')));
}

export function actionTemplates({ select: _, title: __, ...action }: Job): string[] {
  return templatesIn(action);
}

/** The columns that a template may read. */
export function columnsReadBy(template: string, shape: TemplateShape): string[] {
  const ofMembers = templateWords([template]).filter((word) => shape.memberColumns?.includes(word));
  const reads = compiled(template, shape)?.reads.row;
  return reads ? [...new Set([...reads, ...ofMembers])] : [];
}

/** One that cannot be compiled is left to the check that knows its place. */
export function compiled(template: string, shape: TemplateShape): Template | null {
  try {
    return compileTemplate(template, shape, { intoJson: true });
  } catch (error) {
    if (isBadInput(error)) return null;
    throw error;
  }
}

/** `{{ field }}` and nothing else. */
export function isCopy(template: string): boolean {
  return /^\{\{[^|{}]*\}\}$/.test(template);
}

/** The template without the places where it only prints a field. */
export function withoutPrints(template: string): string {
  if (/\{%-?\s*capture/.test(template)) return template;
  return template.replace(/\{\{.*?\}\}/gs, (tag) => (workOf(tag) === 'prints' ? '' : tag));
}

/** What its conditions take as true or false, as in `{% if paid %}` or `{% if paid == true %}`. */
export function testedIn(template: string): string[] {
  return [...template.matchAll(/\{%-?\s*(?:if|elsif|unless)\s(.*?)-?%\}/gs)]
    .flatMap(([, condition = '']) => condition.split(/\s(?:and|or)\s/))
    .map((test) => test.replace(/[=!]=\s*(true|false)\s*$/, ''))
    .filter((test) => !/[=<>]|\scontains\s/.test(test));
}

/** What a template makes of its fields: it only prints them, computes with numbers, or compares them or formats dates. */
export function workOf(template: string): 'prints' | 'numbers' | 'interprets' {
  if (/\|\s*(plus|minus|times|divided_by|modulo|at_least|at_most|abs|ceil|floor|round|fixed|sum)\b/.test(template)) {
    return 'numbers';
  }
  return /\|\s*date\b|\{%[^%]*([<>]|[=!]=\s*(-?\d|true|false))/.test(template) ? 'interprets' : 'prints';
}
