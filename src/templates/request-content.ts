import type { Request } from '../domain/effect/actions.js';
import { at, badInput } from '../domain/errors.js';
import type { Json } from '../domain/json.js';
import { toText, type Value } from '../domain/value.js';
import { compileTemplate } from './index.js';
import { describe } from './operand.js';
import type { TemplateShape } from './template.js';
import { type TextField, textField } from './text-field.js';

const maxPathLength = 8000;
const jsonNumber = /^-?(0|[1-9]\d*)(\.\d+)?(e[+-]?\d+)?$/i;

export function requestFields(request: Request, shape: TemplateShape): Record<string, TextField> {
  const { method, json, keep } = request;
  return {
    method: () => method,
    path: pathField(request, shape),
    ...(json !== undefined && { json: jsonField('request.json', json, shape) }),
    ...(keep !== undefined && { keep: () => JSON.stringify(keep) }),
  };
}

function pathField(request: Request, shape: TemplateShape): TextField {
  const path = textField('request.path', request.path.trim(), shape, { escape: encode, finish: safePath });
  const pairs = Object.entries(request.query ?? {}).map(([name, source]) =>
    textField(`request.query.${name}`, source, shape, { finish: (text) => `${encode(name)}=${encode(text)}` }),
  );
  return (scope) => {
    const start = path(scope);
    const query = pairs.map((pair) => pair(scope)).join('&');
    const whole = query === '' ? start : `${start}${start.includes('?') ? '&' : '?'}${query}`;
    if (whole.length <= maxPathLength) return whole;
    throw badInput(`request.path: with its query, it is longer than ${maxPathLength} characters`);
  };
}

function encode(text: string): string {
  if (/\p{Surrogate}/u.test(text)) throw badInput(`${describe(text)} holds half of a character`);
  return encodeURIComponent(text);
}

function safePath(text: string): string {
  if (!/^\/(?!\/)/.test(text)) throw badInput(`${describe(text)} must start with one /`);
  if (/[#\\]/.test(text)) throw badInput(`${describe(text)} holds # or \\; write them as %23 and %5C`);
  // Some servers decode a slash, or drop what follows a semicolon, before they resolve the dots.
  const segments = (text.split('?', 1)[0] ?? '').split(/\/|%2f|%5c/i);
  if (segments.some((segment) => /^(\.|%2e){1,2}($|;|%3b)/i.test(segment))) {
    throw badInput(`${describe(text)} holds the segment "." or "..", which would lead to another path`);
  }
  return text.replace(/[^!-~]+|["<>`{}]/gu, encode);
}

function jsonField(place: string, source: Json, shape: TemplateShape): TextField {
  if (Array.isArray(source)) {
    const elements = source.map((element, index) => jsonField(`${place}[${index}]`, element, shape));
    return (scope) => `[${elements.map((element) => element(scope)).join(',')}]`;
  }
  if (source !== null && typeof source === 'object') {
    const members = Object.entries(source).map(
      ([key, value]) => [JSON.stringify(key), jsonField(`${place}.${key}`, value, shape)] as const,
    );
    return (scope) => `{${members.map(([key, member]) => `${key}:${member(scope)}`).join(',')}}`;
  }
  const template = at(place, () => compileTemplate(source, shape, { refuseEmpty: 'inText' }));
  return (scope) => at(place, () => jsonText(template.render(scope)));
}

function jsonText(value: Value): string {
  if (value === null || typeof value !== 'object') return JSON.stringify(value);
  if ('rawText' in value) throw badInput('the stored text is not valid UTF-8');
  if ('bytes' in value || 'json' in value) return JSON.stringify(toText(value));
  const digits = 'decimal' in value ? value.decimal : value.float;
  if (jsonNumber.test(digits)) return digits;
  throw badInput(`JSON has no number ${digits}`);
}
