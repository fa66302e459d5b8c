// A PostgreSQL array travels as the text that PostgreSQL prints. Paths treat it as a JSON list.
import { badInput } from '../errors.js';
import { isList, isObject, membersOf } from './members.js';

const element = /"((?:[^"\\]|\\.)*)"|[^{},"]+/gs;
const numberType = /^(smallint|integer|bigint|real|double precision|numeric)\b/;

/** Undefined for an array that does not start at 1, or whose type has another delimiter than the comma. */
export function arrayToJson(text: string, type: string): string | undefined {
  if (text[0] !== '{' || type === 'box[]') return undefined;
  return text.replace(new RegExp(`[{}]|${element.source}`, 'gs'), (token, quoted?: string) => {
    if (token === '{' || token === '}') return token === '{' ? '[' : ']';
    if (quoted !== undefined) return JSON.stringify(quoted.replace(/\\(.)/gs, '$1'));
    if (token === 'NULL') return 'null';
    if (type === 'boolean[]') return String(token === 't');
    return numberType.test(type) && /\d$/.test(token) ? token : JSON.stringify(token);
  });
}

export function jsonToArray(json: string): string {
  if (!isList(json)) throw badInput('an array column takes a list');
  return `{${membersOf(json).map(({ value }) => elementText(value))}}`;
}

function elementText(json: string): string {
  if (isList(json)) return jsonToArray(json);
  if (json === 'null') return 'NULL';
  if (json[0] !== '"' && !isObject(json)) return json;
  const text: string = isObject(json) ? json : JSON.parse(json);
  return /^(null)?$|[\s{},"\\]/i.test(text) ? `"${text.replace(/["\\]/g, '\\$&')}"` : text;
}
