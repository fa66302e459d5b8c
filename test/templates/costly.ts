const times = (count: number, body: string) => `{% for i in (1..${count}) %}${body}{% endfor %}`;
const forever = (body: string) =>
  `{% assign r = (1..1500) %}{% for j in r %}{% for k in r %}${body}{% endfor %}{% endfor %}`;
const doubled = (name: string, count: number) =>
  `{% assign ${name} = "x" | split: "," %}${times(count, `{% assign ${name} = ${name} | push: ${name} %}`)}`;
/** Gives `name` a text of `unit`, 2 ** `power` times over. */
const text = (name: string, unit: string, power: number) =>
  `{% assign ${name} = "${unit}" %}${times(power, `{% assign ${name} = ${name} | append: ${name} %}`)}`;
const numbers = '{% assign a = (1..100000) %}';

export const selfPushed = `${doubled('a', 40)}${doubled('b', 40)}{% if a == b %}same{% endif %}`;

/** Small templates, each of which would take minutes or gigabytes. */
export const costly: Record<string, string> = {
  'two lists that hold themselves': selfPushed,
  'such a list as a key': `${doubled('a', 40)}{{ item[a] }}`,
  'such a list as the group of a cycle': `${doubled('a', 17)}${forever('{% cycle a: "" %}')}`,
  'such a list as a limit': `${doubled('a', 17)}${forever('{% for x in r limit: a %}{% endfor %}')}`,
  'groups that hold themselves': `{% assign a = (1..1) %}${times(40, '{% assign a = nil | push: a | push: a | group_by: "size" %}')}{{ a | json }}`,
  'a range of 30 million': '{% assign a = (1..30000000) %}',
  'a reversed loop that breaks': `${numbers}${forever('{% for x in a reversed %}{% break %}{% endfor %}')}`,
  contains: `${numbers}${forever('{% if a contains 0 %}{% endif %}')}`,
  'a case': `${numbers}{% assign b = a | concat: nil %}${forever('{% case a %}{% when b %}{% endcase %}')}`,
  sort: `{% assign a = (1..100000) | join: ".5," | split: "," %}${forever('{% assign b = a | sort_natural %}')}`,
  uniq: `${numbers}${forever('{% assign b = a | uniq %}')}`,
  group_by: `{% assign a = (1..900000) | group_by: "size" %}{% assign b = (1..900000) | uniq %}`,
  sum: `${numbers}${forever('{% assign b = a | sum %}')}`,
  'the size of a text': `${text('t', 'ş', 20)}${forever('{% assign n = t.size %}')}`,
  'a blank text': `${text('t', ' ', 20)}${forever('{% if t == blank %}{% endif %}')}`,
  'a search': `${text('t', 'a', 21)}${text('u', 'a', 19)}{% assign u = u | append: "b" %}{{ t | remove_last: u | size }}`,
  'a split at spaces': `${text('t', ' ', 20)}{% assign t = "a" | append: t | append: "a" %}${forever('{% assign b = t | split: " " %}')}`,
  'a split into letters': `${text('t', 'ş', 21)}${forever('{% assign b = t | split: "" %}')}`,
  escaping: `${text('t', '<', 19)}${forever('{% assign b = t | escape %}')}`,
  slugify: `${text('t', 'é ', 19)}${forever('{% assign b = t | slugify: "latin" %}')}`,
  'a date': `${text('t', '%F', 16)}${forever('{% assign b = 0 | date: t %}')}`,
  'long division': `${text('t', '7', 9)}${forever('{% assign b = "1e999" | divided_by: t %}')}`,
  'a long number': `${text('t', '7', 20)}${forever('{% if t == 1 %}{% endif %}')}`,
  'a long literal': forever(`{% assign b = "${'x'.repeat(100_000)}" | sha256 %}`),
  'many operators': forever(`{% if false %}{% elsif ${'1 and '.repeat(2000)}1 %}{% endif %}`),
  'many filters': forever(`{% assign b = 1${'|raw'.repeat(2000)} %}`),
  'captured output': `${text('t', 'x', 19)}${forever('{% capture b %}{{ t }}{% endcapture %}')}`,
  'the size of a text of emoji': `${text('t', '😀', 19)}${forever('{% assign n = t.size %}')}`,
  'empty loops': forever(''),
};
