import { z } from 'zod';
import { at, badInput } from '../../domain/errors.js';
import type { Json } from '../../domain/json.js';
import { jsonWith } from '../../domain/json.js';
import { toText, type Value } from '../../domain/value.js';
import { compileTemplate } from '../../templates/index.js';
import { describe } from '../../templates/operand.js';
import type { TemplateShape } from '../../templates/template.js';
import { type TextField, textField } from '../effect/content.js';
import { providerAction } from '../effect/index.js';

const name = z.string().min(1);
const exactNumber = z
  .number()
  .refine(
    (number) => Math.abs(number) <= Number.MAX_SAFE_INTEGER,
    'is too large to be read exactly; write its digits in a template, as "{{ 9007199254740993 }}"',
  );
const exactJsonSchema = jsonWith(exactNumber, 'Json');

const requestSchema = z
  .strictObject({
    via: name,
    method: z.enum(['POST', 'PUT', 'PATCH', 'DELETE', 'GET']),
    path: z.string().regex(/^\/(?!\/)/, "must start with one /; the host is the connection's"),
    query: z.record(name, z.union([z.string(), exactNumber, z.boolean()])).optional(),
    json: exactJsonSchema.optional(),
    /** Maps a name of our choice to a path in the answer, such as `data.id`. */
    keep: z.record(name, name).optional(),
  })
  .refine((request) => request.method !== 'GET' || request.json === undefined, 'a GET request takes no `json`');

type Request = z.infer<typeof requestSchema>;

declare module '../../domain/run/job.js' {
  interface ActionSpecs {
    request: Request;
  }
}

/** Makes one HTTP request for each item. Its `path` includes the query. */
export const request = providerAction({
  name: 'request',
  schema: requestSchema,
  needs: 'request',
  content: requestFields,
  shownFields: ({ json }) => (json === undefined ? ['method', 'path'] : ['method', 'path', 'json']),
});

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
  if ('json' in value) return value.json;
  if ('bytes' in value) return JSON.stringify(toText(value));
  const digits = 'decimal' in value ? value.decimal : value.float;
  if (jsonNumber.test(digits)) return digits;
  throw badInput(`JSON has no number ${digits}`);
}
