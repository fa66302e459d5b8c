import { existsSync, readdirSync, readFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { describe, expect, it } from 'vitest';

const docs = readdirSync('docs')
  .filter((name) => name.endsWith('.md'))
  .map((name) => `docs/${name}`);

const proseOf = (page: string) => readFileSync(page, 'utf8').replace(/^```.*?^```$/gms, '');
const matches = (text: string, pattern: RegExp) => [...text.matchAll(pattern)].map(([, found = '']) => found);
const linksOf = (page: string) => matches(proseOf(page), /\]\((?!https?:)([^)]+)\)/g);

/** As GitHub makes them. */
function anchorsOf(page: string): string[] {
  const headings = matches(proseOf(page), /^#+ (.+)$/gm);
  return headings.map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\w -]/g, '')
      .replaceAll(' ', '-'),
  );
}

describe.each(['README.md', ...docs])('%s', (page) => {
  it('links only to files and headings that exist', () => {
    const broken = linksOf(page).filter((link) => {
      const [path, anchor] = link.split('#');
      const file = path ? join(dirname(page), path) : page;
      return !existsSync(file) || (anchor !== undefined && !anchorsOf(file).includes(anchor));
    });
    expect(broken).toEqual([]);
  });

  it('names only paths and scripts that exist', () => {
    const text = readFileSync(page, 'utf8');
    const paths = matches(text, /(?<![\w/])((?:src|test|scripts|bench|examples)\/[\w./-]*\w)/g);
    expect(paths.filter((path) => !existsSync(path))).toEqual([]);
    const { scripts } = JSON.parse(readFileSync('package.json', 'utf8'));
    expect(matches(text, /npm run ([\w:-]+)/g).filter((name) => !(name in scripts))).toEqual([]);
  });
});

it('the README links to every page', () => {
  const linked = linksOf('README.md');
  expect(docs.filter((page) => !linked.includes(page))).toEqual([]);
});
