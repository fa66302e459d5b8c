import { describe, expect, it } from 'vitest';
import { fillIn } from '../../src/engine/plan/fill-in.js';
import { costly } from './costly.js';
import { render, renderGroup } from './render.js';

describe('the limits of a template', () => {
  it.each(Object.entries(costly))('refuses %s', (_, source) => {
    expect(() => render(source, { a: 1 })).toThrow('over the limit of 2 million steps');
  });

  it.each([
    ['this range is too large', '{% for i in (9007199254740991..9007199254740995) %}{% endfor %}'],
    ['lists may be nested 64 deep', '{% for i in (1..70) %}{% assign a = nil | push: a %}{% endfor %}'],
    ['tags may be nested 64 deep', `${'{% if a %}'.repeat(70)}${'{% endif %}'.repeat(70)}`],
    ['nested too deeply', `{{ ${'a['.repeat(100_000)} }}`],
    ['10,000 tags', '{{ a }}'.repeat(10_001)],
    ['10,000 tags', `{% liquid\n${'echo a\n'.repeat(10_001)}%}`],
    ['limit of 4 MB', '{{ a | replace: "x", a | replace: "x", a }}'],
    ['longer than 1 MB', '{{ a | replace: "x", a }}'],
  ])('says %j', (cause, source) => {
    expect(() => render(source, { a: 'x'.repeat(1500) })).toThrow(cause);
  });

  it('does not write out a stored number of a billion digits', () => {
    expect(() => render('{{ a }}!', { a: { decimal: '1e999999999' } })).toThrow('1000 digits');
  });

  it('gives the templates of one input one budget, and the next input a new one', () => {
    const half = '{{ (1..1500000) | size }}';
    expect(() => fillIn([half, half, half, half, half, half], {})).toThrow('2 million steps');
    expect(fillIn([half], {})).toEqual([1_500_000]);
  });

  it('leaves room for a large group and a large text', () => {
    const rows = Array.from({ length: 10_000 }, (_, id) => ({ id, name: `n${(id * 7919) % 10_000}`, price: 1.25 }));
    const digest = `{% assign sorted = items | sort: "name" %}{% for row in sorted reversed %}
      {{ forloop.index }}/{{ items.size }} {{ row.name | upcase }} {{ row.price | times: 1.19 | fixed: 2 }}
      {% endfor %}{{ items | sum: "price" }}`;
    expect(renderGroup(digest, rows)).toMatch(/^\s+1\/10000 N9999 1\.49\s.*10000\/10000 N0 1\.49\s+12500$/s);
    const note = 'a b '.repeat(250_000);
    expect(render('{{ note | strip | upcase | replace: " ", "" | slice: 1, 99999999 | size }}', { note })).toBe(
      499_999,
    );
  });
});
