import { expect, it } from 'vitest';
import { z } from 'zod';
import { parseText } from '../../src/config/document/parse.js';

const read = (text: string) => parseText('job.yaml', text, z.unknown()).data;

it.each([
  ['brackets', `a: ${'['.repeat(4e6)}`, 'limit of 300,000'],
  ['dashes', '- '.repeat(2e6), 'limit of 300,000'],
  ['values', `a: [${'1,'.repeat(2e6)}]`, 'limit of 300,000'],
  ['wrong escapes', `a: "${'\\q'.repeat(2e6)}"`, 'limit of 300,000'],
  ['aliases of a long text', `a: &a ${'x'.repeat(1e6)}\nb: [${'*a,'.repeat(9000)}]`, 'limit of 16 MB'],
  ['values under a long key', `? ${'k'.repeat(1e6)}\n: [${'1,'.repeat(9000)}]`, 'limit of 16 MB'],
])('refuses too many %s', (_, text, cause) => {
  expect(() => read(text)).toThrow(cause);
});

it('reads thousands of aliases, each as the nearest anchor above it', () => {
  const text = `a: &x 1\nb: *x\nc: &x 2\nd: [${'*x,'.repeat(9000)}]`;
  expect(read(text)).toEqual({ a: 1, b: 1, c: 2, d: Array(9000).fill(2) });
});

it("lets a map's own keys win over merged ones, and an earlier merge over a later one", () => {
  const text = '<<: [{ a: 1 }, { a: 2, b: 2 }]\n<<: { b: 3, c: 3, d: 3 }\nd: 4';
  expect(read(text)).toEqual({ a: 1, b: 2, c: 3, d: 4 });
});
