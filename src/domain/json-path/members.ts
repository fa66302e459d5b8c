// JSON is taken apart and put together as text, one level at a time, so that what is not edited keeps every character.

/** A member of an object or a list. Its text is `before + label + value + after`. */
export interface Member {
  /** Undefined in a list. */
  key?: string;
  before: string;
  /** The key as it is written, with its colon and spaces. */
  label: string;
  value: string;
  after: string;
}

const stringOrPunctuation = /"[^"\\]*(?:\\.[^"\\]*)*"|[{}[\],]/g;
const keyAndColon = /^("[^"\\]*(?:\\.[^"\\]*)*")\s*:\s*/;

export const isObject = (json: string | undefined): json is `{${string}` => json?.[0] === '{';
export const isList = (json: string | undefined): json is `[${string}` => json?.[0] === '[';

/** `json` is valid, with no space around it. A single value has no members. */
export function membersOf(json: string): Member[] {
  if (!isObject(json) && !isList(json)) return [];
  const members: Member[] = [];
  let [depth, start] = [0, 1];
  for (const { 0: token, index } of json.matchAll(stringOrPunctuation)) {
    if (token === '{' || token === '[') depth++;
    else if (token === '}' || token === ']') depth--;
    if (depth > 0 && (depth > 1 || token !== ',')) continue;
    const text = json.slice(start, index);
    if (text.trim() !== '') members.push(memberOf(text, isObject(json)));
    start = index + 1;
  }
  return members;
}

export function withoutSpaces(json: string): string {
  return json.replace(/("[^"\\]*(?:\\.[^"\\]*)*")|\s+/g, '$1');
}

function memberOf(text: string, hasKey: boolean): Member {
  const body = text.trim();
  const start = text.length - text.trimStart().length;
  const [label = '', key] = (hasKey && keyAndColon.exec(body)) || [];
  const [before, after] = [text.slice(0, start), text.slice(start + body.length)];
  return { key: key && JSON.parse(key), before, label, value: body.slice(label.length), after };
}

/** The object or list `json` with other members. Each takes the spacing of its place, and a new one that of the last. */
export function withMembers(
  json: string,
  members: readonly (Pick<Member, 'key' | 'value'> & Partial<Member>)[],
): string {
  const old = membersOf(json);
  const colon = /\s*:\s*$/.exec(old.at(-1)?.label.slice(-8) ?? '')?.[0] ?? ':';
  const gap = old.length > 1 ? old.at(-1)?.before : old[0]?.before || (colon.endsWith(' ') ? ' ' : '');
  const texts = members.map(({ key, label, value, before, after }, index) => {
    const lead = index === 0 ? old[0]?.before : before || (before === undefined ? gap : '');
    const trail = index === members.length - 1 ? old.at(-1)?.after : after === old.at(-1)?.after ? '' : after;
    return `${lead ?? ''}${label ?? (key === undefined ? '' : JSON.stringify(key) + colon)}${value}${trail ?? ''}`;
  });
  return `${json[0]}${texts.join(',')}${json.at(-1)}`;
}
