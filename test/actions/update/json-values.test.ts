import fc from 'fast-check';
import { describe, expect, it } from 'vitest';
import type { Resources } from '../../../src/actions/attempt.js';
import { checkSet, compileValues } from '../../../src/actions/rows/values.js';
import { parseText } from '../../../src/config/document/parse.js';
import { jobRules, jobSchemas } from '../../../src/config/job-file.js';
import type { Column } from '../../../src/domain/column.js';
import { doubtAbout, matches, parseCondition, withoutPaths } from '../../../src/domain/condition/index.js';
import { pathChanges } from '../../../src/domain/json-path/difference.js';
import { mergeValues } from '../../../src/domain/json-path/merge.js';
import { readMessage } from '../../../src/domain/messages/read-message.js';
import type { Definition } from '../../../src/domain/run/definition.js';
import type { Row, Scalar, Value } from '../../../src/domain/value.js';

const column = (name: string, kind: Column['kind'], type: string): Column => ({
  name,
  kind,
  type,
  nullable: true,
  generated: false,
});
const columns = [
  column('id', 'number', 'integer'),
  column('s', 'text', 'TEXT'),
  column('note', 'text', 'TEXT'),
  column('tags', 'other', 'text[]'),
  column('ranks', 'other', 'bigint[]'),
  column('s.shadow', 'text', 'TEXT'),
];
const table = { connection: 'crm', identity: 'crm', name: 'users', columns };
const definition: Definition = {
  job: { select: { from: 'crm.users', all: true } },
  params: {},
  author: 'ana',
  startedAt: '2026-03-31T14:30:00.000Z',
  source: { table, columns, key: ['id'] },
  lookups: [],
  groupBy: null,
  target: { table, key: ['id'], from: ['id'], isSource: true, rowKey: ['id'] },
  outlet: null,
};
const resources = { connections: { checkWritable() {} } } as unknown as Resources;

/** The new values, or why the item fails. */
function apply(given: Record<string, Scalar>, row: Row): Row | string {
  const set = checkSet(resources, definition, given, 'set');
  const rendering = compileValues(definition, { filter: [], set }, { id: 'r', title: '' }).render({ row });
  return 'goal' in rendering ? rendering.goal : rendering.problem;
}

describe('setting a path', () => {
  const kept = '"big": 12345678901234567890.10, "e": 1E+2, "7": "\\u00e9\\/"';

  it.each<[Record<string, Scalar>, Value, Value]>([
    [
      { 's.ui.theme': 'dark' },
      ` { ${kept},\n "ui" : {"theme":"light"} }\n`,
      ` { ${kept},\n "ui" : {"theme":"dark"} }\n`,
    ],
    [{ 's.a': 5, 's.b': '5', 's.c': true, 's.d': null }, '{}', '{"a":5,"b":"5","c":true,"d":null}'],
    [
      { 's.a': '{{ 9007199254740993 }}', 's.b': '{{ s.b | plus: 1 }}' },
      '{"b": 9007199254740993}',
      '{"b": 9007199254740994, "a": 9007199254740993}',
    ],
    [{ 's.a.b.c': '$&' }, null, '{"a":{"b":{"c":"$&"}}}'],
    [{ 's.a.b': 1 }, '{\n  "a": null\n}', '{\n  "a": {"b":1}\n}'],
    [{ 's.b': 2 }, '{\n  "a": 1\n}', '{\n  "a": 1,\n  "b": 2\n}'],
    [{ 's["a.b"]': 1, 's.font size': 2, 's."x""y"': 3 }, '{}', '{"a.b":1,"font size":2,"x\\"y":3}'],
    [{ 's.__proto__.admin': true, 's.constructor': '{{ s.constructor }}' }, '{}', '{"__proto__":{"admin":true}}'],
    [{ 's.a': '{"b": [1.0]}', 's.c': '{{ \'{"b":1}\' }}' }, '{}', '{"a":{"b": [1.0]},"c":"{\\"b\\":1}"}'],
    [
      { 's.new': '{{ s.old }}', 's.old': '{{ absent }}' },
      '{"old": {"n": 1.50}, "z": 0}',
      '{"z": 0, "new": {"n": 1.50}}',
    ],
    [{ 's.new': '{{ s.old }}', 's.old.x': '{{ absent }}' }, '{"z": 0}', '{"z": 0}'],
    [{ 's.l[0]': '{{ absent }}', 's.l[1]': '{{ absent }}', 's.l[-1].k': 1 }, '{"l": [1, 2, {}]}', '{"l": [{"k":1}]}'],
    [
      { 's.l': '{{ s.l | array_add: "x" | array_add: 1 }}' },
      '{"l": [ 1.0, "\\u00e9" ]}',
      '{"l": [ 1.0, "\\u00e9", "x" ]}',
    ],
    [{ 's.l': '{{ s.l | array_remove: 5 }}' }, '{"l": [5, "5", 1e400, 5.0]}', '{"l": ["5", 1e400]}'],
    [{ 's.l': '{{ s.l | push: "x" }}', 's.m': '{{ s.m | array_remove: 1 }}' }, '{}', '{"l":["x"]}'],
    [{ 's.l': '{{ s.l | reject: "on", false }}' }, '{"l":[{"on":false},{ "on": true }]}', '{"l":[{ "on": true }]}'],
    [{ s: '{{ s | push: "b" }}' }, '[ "a" ]', '[ "a", "b" ]'],
    [{ 's.a': 1, s: '{"b":2}' }, 'broken', '{"b":2,"a":1}'],
    [{ 's.a': 1 }, '{"a": 1.0}', '{"a": 1.0}'],
  ])('%j in %j', (set, s, expected) => {
    expect(apply(set, { s })).toEqual({ s: expected });
  });

  it('treats an array of PostgreSQL as a list', () => {
    const row = { tags: '{a,"b c",NULL,"NULL","q\\"\\\\"}', ranks: '{9007199254740993,2}' };
    const set = { tags: '{{ tags | array_remove: "a" | array_add: "x,y" }}', 'ranks[-1]': '{{ ranks[0] | plus: 1 }}' };
    expect(apply(set, row)).toEqual({
      tags: '{"b c",NULL,"NULL","q\\"\\\\","x,y"}',
      ranks: '{9007199254740993,9007199254740994}',
    });
    expect(apply({ tags: '{{ tags | array_add: "" }}' }, { tags: null })).toEqual({ tags: '{""}' });
    expect(apply(set, { ...row, tags: '[0:0]={a}' })).toContain('tags is not an array that a path can read');
  });

  it('gives way to a column of that very name, and keeps data as text', () => {
    expect(apply({ 's.shadow': 1, 's["shadow"]': '{{ note }}' }, { s: '{}', note: '["a"]' })).toEqual({
      's.shadow': '1',
      s: '{"shadow":"[\\"a\\"]"}',
    });
  });

  it.each<[Record<string, Scalar>, Value, string]>([
    [{ 's.a': 1 }, '{a: 1}', "s is not JSON: it holds '{a: 1}'"],
    [{ 's.a': 1 }, '', "s is not JSON: it holds ''"],
    [{ 's.a.b': 1 }, '{"a":"x"}', "s.a is 'x', not an object"],
    [{ 's.a[0]': 1 }, '{}', 's.a is absent, not a list'],
    [{ 's.a[1]': 1 }, '{"a":[0]}', 's.a is a list with no element 1'],
    [{ 's.a[0]': 1, 's.a[-1]': 2 }, '{"a":[0]}', 's.a[-1] is set twice'],
    [{ 's.a': 1 }, '{"a":1,"a":2}', 's has the key "a" twice'],
    [{ 's.a': '{{ s.a | array_add: 1 }}' }, '{"a":"x"}', 'array_add: needs a list, but got "x"'],
    [{ note: '{{ s.a }}' }, 'x', 's is not JSON'],
  ])('%j fails the item that holds %j', (set, s, problem) => {
    expect(apply(set, { s })).toContain(problem);
  });

  it.each<[Record<string, Scalar>, string]>([
    [{ 'id.a': 1 }, 'holds no JSON'],
    [{ 't.a': 1 }, 'has no field "t.a"'],
    [{ 's..a': 1 }, 'nor a path'],
    [{ 's.l[*]': 1 }, 'nor a path'],
    [{ 'tags.a': 1 }, 'takes an index'],
    [{ 's.a': 1, 'S["a"]': 2 }, 'is set twice'],
    [{ note: '{{ absent }}' }, 'needs a path'],
    [{ note: '{{ id.a }}' }, 'a single value has no "a"'],
  ])('%j is refused', (set, cause) => {
    expect(() => apply(set, {})).toThrow(cause);
  });

  it('changes the value as JavaScript would, and no character outside the path', () => {
    const key = fc.string({ unit: fc.constantFrom(...'a.", \\[]{}:é0') });
    const indent = fc.constantFrom(0, 1, '\t');
    fc.assert(
      fc.property(fc.dictionary(key, fc.jsonValue()), key, fc.jsonValue(), indent, (others, name, value, space) => {
        const s = JSON.stringify({ a: others, b: { ...others, [name]: 'old' }, c: others }, null, space);
        const path = `s.b["${name.replaceAll('"', '""')}"]`;
        const note = JSON.stringify(value);
        expect(apply({ [path]: '{{ note | from_json }}' }, { s, note })).toEqual({ s: s.replace('"old"', () => note) });
        const { s: removed } = apply({ [path]: '{{ absent }}' }, { s }) as Row;
        const expected = JSON.parse(s);
        delete expected.b[name];
        expect(JSON.parse(String(removed))).toEqual(expected);
      }),
      { seed: 15, numRuns: 200 },
    );
  });
});

it.each(['12.50', '12e3', '-0.10', '9007199254740993'])(
  "a job file's %s is a number in a path, and keeps its spelling in a column with a dot in its name",
  (digits) => {
    const text = `select: { from: crm.users, all: true }\nupdate: { set: { s.n: ${digits}, s.shadow: ${digits} } }`;
    const { update } = parseText('job.yaml', text, jobSchemas().job, jobRules).data;
    expect(apply(update?.set ?? {}, { s: '{}' })).toEqual({ s: `{"n":${digits}}`, 's.shadow': digits });
  },
);

describe('a path in a template', () => {
  const s = '{"ui": {"theme": "dark", "size": 12.50}, "l": ["a", {"k": 1}], "a b": 2}';

  it.each([
    ['{{ s }}', s],
    ['{{ s.size }} {{ s | first }} {{ s | push: "x" | size }}', `${s.length} { 2`],
    ['{{ s.ui.theme | upcase }} {{ s.ui.size }} {{ item.s["a b"] }} {{ current.s.l[1].k }}', 'DARK 12.50 2 1'],
    ['{{ s.l.size }} {{ s.l.first }} {{ s.l[5].k | default: "none" }} {{ s.ui.theme.x }}.', '2 a none .'],
    ['{% if s.l contains "a" %}{% for one in s.l %}<{{ one }}>{% endfor %}{% endif %}', '<a><{"k": 1}>'],
    ['{% assign key = "theme" %}{{ s.ui[key] }}', 'dark'],
    ['{{ s.ui }}', '{"theme": "dark", "size": 12.50}'],
    ['{{ s.missing }}', null],
  ])('%s', (template, note) => {
    expect(apply({ note: template }, { s })).toEqual({ note });
  });
});

describe('a path in a condition', () => {
  const values: Value[] = [
    '{"a": 5, "l": [1, "x"], "o": {"k": null}}',
    '{"a": "5", "l": []}',
    '{"a": true, "a b": 9007199254740993}',
    '{"a": null, "a b": 9007199254740992}',
    { json: '{"a":1,"o":7}' },
    null,
    'broken',
  ];
  const rows = values.map((s, id) => ({ id, s, tags: id === 0 ? '{x,"y z"}' : '{}' }));

  it.each<[string, number[], number[]?]>([
    ['s.a = 5.0', [0]],
    ["s.a = '5'", [1]],
    ['s.a = :five', [0, 1]],
    ['s.a', [2]],
    ['s.a = 1', [4]],
    ['s.a >= 1', [0, 4]],
    ['s.a not in (5, true)', [1, 4]],
    ['s.a is null', [3, 5]],
    ["s.a = id or s.l[0] = 1 and s.l.1 like 'x%'", [0]],
    ['s."a b" = 9007199254740993 or s["a b"] > 9007199254740992', [2]],
    ["s.l = '[]'", [1]],
    ["s.l contains 'x'", [0]],
    ["s.l not contains 'x'", [1]],
    ["s.o contains 'k' and s.o.k is null", [0]],
    ['s.__proto__ is not null or s.l.length = 2', []],
    ["tags contains 'y z' and tags[0] = 'x'", [0], []],
    ['s is not json', [6], []],
    ['s is json and s.a is null', [3], []],
    ['id < 2 and s.a is not null', [0, 1], []],
    ['id = 6 or s.a = 5', [0, 6], []],
  ])('%s', (text, selected, doubtful = [6]) => {
    const condition = parseCondition(text, columns, { five: '5' });
    const ids = (test: (row: Row) => unknown) => rows.filter(test).map(({ id }) => id);
    expect(ids((row) => matches(condition, row))).toEqual(selected);
    expect(ids((row) => !matches(condition, row) && doubtAbout(condition, row))).toEqual(doubtful);
    const ofDatabase = withoutPaths(condition);
    expect(ids((row) => !ofDatabase || matches(ofDatabase, row))).toEqual(
      expect.arrayContaining([...selected, ...doubtful]),
    );
  });

  it('is read in a message, with the type of its value', () => {
    const read = (text: string) => readMessage(text, { columns, params: {}, nouns: [] });
    const setBy = (text: string) => {
      const reading = read(`set ${text}`);
      return reading.kind === 'correction' ? apply(reading.correction.set ?? {}, { s: '{"a":0}' }) : reading;
    };
    expect(read("exclude s.ui.theme = 'dark'")).toMatchObject({ correction: { exclude: "s.ui.theme = 'dark'" } });
    expect(read('exclude id.a = 1')).toMatchObject({ why: expect.stringContaining('id holds no JSON') });
    expect(["'5'", '5', '9007199254740993', 'true', 'absent'].map((value) => setBy(`s.a = ${value}`))).toEqual(
      ['{"a":"5"}', '{"a":5}', '{"a":9007199254740993}', '{"a":true}', '{}'].map((s) => ({ s })),
    );
  });
});

it.each<[ours: Value, original: Value, now: Value, undone: Value | undefined]>([
  ['{"a":2}', '{"a":1}', '{ "a": 2, "n": 1.50 }', '{ "a": 1, "n": 1.50 }'],
  ['{"p":{"a":1}}', '{}', '{"p":{"a":1},"b":2}', '{"b":2}'],
  ['{"p":{"a":1}}', null, '{"p":{"a":1,"b":2}}', '{"p":{"b":2}}'],
  ['{"a":1}', null, '{ "a": 1 }', null],
  ['{"a":1,"b":0}', '{"a":0,"b":0}', '{"a":1}', '{"a":0}'],
  [{ json: '{"a":2}' }, { json: '{"a":1}' }, { json: '{"a":2,"b":3}' }, { json: '{"a":1,"b":3}' }],
  ['{"a":2}', '{"a":1}', '{"a":3}', undefined],
  ['{"a":2}', '{"a":1}', '{}', undefined],
  ['{"p":{"a":2}}', '{"p":{"a":1}}', '{}', undefined],
  ['{"l":[1,2]}', '{"l":[1]}', '{"l":[1,2,3]}', undefined],
  ['{}', '{"p":{"a":1}}', '{"p":{"b":2}}', undefined],
  ['{"a":2}', '{"a":1}', '{"a":2,"b":1,"b":2}', undefined],
  ['{"a":2}', '{"a":1}', 'broken', undefined],
])('taking %j back to %j in %j gives %j', (ours, original, now, undone) => {
  expect(mergeValues(ours, original, now)).toEqual(undone);
});

it('a change is worded by its paths', () => {
  const long = Array.from({ length: 40 }, (_, index) => index);
  const before = JSON.stringify({ ui: { theme: 'light', n: 5 }, long, gone: null });
  const after = JSON.stringify({ long: long.toSpliced(3, 1), ui: { theme: 'light', n: '5' } }, null, 2);
  expect(pathChanges('s', before, after).map(Object.values)).toEqual([
    ['s.ui.n', '5', "'5'"],
    ['s.long[3]', '3', 'absent'],
    ['s.gone', 'null', 'absent'],
  ]);
});
