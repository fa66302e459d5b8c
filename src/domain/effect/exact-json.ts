import Big from 'big.js';

/** A JSON number as it was written. `JSON.parse` would round a 64-bit id. */
export class JsonNumber {
  constructor(readonly digits: string) {}
}

export type ExactJson = null | boolean | string | JsonNumber | ExactJson[] | Map<string, ExactJson>;

const stringOrNumber = /"[^"\\]*(?:\\.[^"\\]*)*"|-?\d[\d.eE+-]*/g;

/** Undefined if the text is not JSON. lossless-json gives objects, which would move a key such as "7" to the front. */
export function parseExactJson(text: string): ExactJson | undefined {
  try {
    JSON.parse(text);
    // Every string and number travels as a string, whose first letter says which it was.
    const tagged = text.replace(stringOrNumber, (token) => (token[0] === '"' ? `"s${token.slice(1)}` : `"n${token}"`));
    return untag(JSON.parse(tagged));
  } catch {
    return undefined;
  }
}

function untag(part: unknown): ExactJson {
  if (typeof part === 'string') return part[0] === 's' ? part.slice(1) : new JsonNumber(part.slice(1));
  if (part === null || typeof part === 'boolean') return part;
  if (Array.isArray(part)) return part.map(untag);
  return new Map(Object.entries(part as object).map(([key, value]) => [key.slice(1), untag(value)]));
}

export function exactJsonText(json: ExactJson): string {
  if (json instanceof JsonNumber) return json.digits;
  if (Array.isArray(json)) return `[${json.map(exactJsonText).join(',')}]`;
  if (!(json instanceof Map)) return JSON.stringify(json);
  return `{${[...json].map(([key, value]) => `${JSON.stringify(key)}:${exactJsonText(value)}`).join(',')}}`;
}

/** Sorted keys, and one spelling for each number. */
export function canonical(json: ExactJson): ExactJson {
  if (json instanceof JsonNumber) return new JsonNumber(new Big(json.digits).toString());
  if (Array.isArray(json)) return json.map(canonical);
  if (!(json instanceof Map)) return json;
  return new Map([...json].sort(([a], [b]) => (a < b ? -1 : 1)).map(([key, value]) => [key, canonical(value)]));
}

/** Follows a path such as `data.0.id`. Undefined if it leads nowhere. */
export function jsonAt(json: ExactJson | undefined, path: string): ExactJson | undefined {
  if (json instanceof Map && json.has(path)) return json.get(path);
  return path.split('.').reduce<ExactJson | undefined>((part, key) => {
    if (part instanceof Map) return part.get(key);
    return Array.isArray(part) && /^\d+$/.test(key) ? part[Number(key)] : undefined;
  }, json);
}

/** The text or the digits at a path, else null. */
export function textAt(json: ExactJson | undefined, path: string): string | null {
  const part = jsonAt(json, path);
  if (part instanceof JsonNumber) return part.digits;
  return typeof part === 'string' ? part : null;
}
