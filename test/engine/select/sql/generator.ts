import type { Syntax } from '../../../../src/domain/sql/queries.js';
import type { Random } from '../../../simulation/random.js';

const keys = {
  sqlite: 'integer primary key',
  postgres: 'serial primary key',
  mysql: 'integer primary key auto_increment',
};
const texts = ["'plain'", "'it''s'", "'{{ n }}'", "' :x -- no; /* no */'", "''", "'now'", "'é😀'", "'12'", "'where'"];

/** Makes statements over `parts` and `bins`, as people write them. */
export class Generator {
  private readonly odd: string;
  private codes = 0;

  constructor(
    private readonly random: Random,
    private readonly syntax: Syntax,
  ) {
    this.odd = syntax === 'mysql' ? '`Odd, "from"`' : '"Odd, ""from"""';
  }

  schema(): string {
    return `create table parts (id ${keys[this.syntax]}, code varchar(12) not null unique, n integer default 7,
        price decimal(8, 2), ratio double precision, label varchar(60) default 'none', due date, bin integer, ${this.odd} text);
      create table bins (bin integer, shelf integer, name varchar(20), size integer, primary key (bin, shelf))`;
  }

  data(): string {
    const { random } = this;
    const maybe = (value: string | number) => (random.chance(0.15) ? 'null' : value);
    const parts = Array.from({ length: 8 }, (_, index) => [
      [index + 1, `'c${index + 1}'`, maybe(random.between(-3, 9)), maybe(random.between(0, 9999) / 100)],
      [maybe(random.next()), maybe(random.pick(texts)), maybe(`'2026-0${random.between(1, 9)}-15'`)],
      [maybe(random.between(1, 5)), maybe(random.pick(texts))],
    ]);
    const bins = [1, 2, 3, 4].flatMap((bin) =>
      [1, 2].map((shelf) => [bin, shelf, `'bin ${bin}'`, maybe(random.between(1, 9))]),
    );
    const nextId = this.only({
      postgres: "; select setval('parts_id_seq', 8)",
      mysql: '; alter table parts auto_increment = 9',
    });
    return `delete from parts; delete from bins; insert into parts values (${parts.join('), (')});
      insert into bins values (${bins.join('), (')})${nextId}`;
  }

  /** The statement alone, and as it stands in a ticket. */
  statement(verb: 'update' | 'delete' | 'insert'): [bare: string, dressed: string] {
    const { random } = this;
    const bare = this[verb]();
    const comment = random.pick(['', "-- it's; urgent\n", '/* update bins; */ ', this.only({ mysql: "# don't\n" })]);
    const body = `${comment}${bare}${random.pick(['', ' -- done\n'])}`;
    return [bare, random.chance(0.25) ? `BEGIN;\n${body};\nCOMMIT;` : body + random.pick(['', ';', ';\n'])];
  }

  private only(bySyntax: Partial<Record<Syntax, string>>): string {
    return bySyntax[this.syntax] ?? '';
  }

  private oneOf(...options: string[]): string {
    return this.random.pick(options.filter(Boolean));
  }

  /** `p` qualifies the columns of `parts`, and is null where there is no row to read. */
  private number(p: string | null, depth = 0): string {
    const plain = this.oneOf(
      '1',
      '-2',
      '2.5',
      '3.5',
      '0.125',
      '1.005',
      '25e-1',
      'null',
      ...(p ? [`${p}.n`, `${p}.price`, `${p}.ratio`, `${p}.id`] : []),
    );
    if (depth > 1 || this.random.chance(0.4)) return plain;
    const inner = () => this.number(p, depth + 1).replace(/^null$/, '4');
    return this.oneOf(
      `${inner()} ${this.oneOf('+', '-', '*')} ${inner()}`,
      `(${inner()}) / 3`,
      `coalesce(${inner()}, 0)`,
      `(select max(size) from bins s${p ? ` where s.bin = ${p}.bin` : ''})`,
      p ? `case when ${this.condition(p, 1)} then ${inner()} else ${inner()} end` : '',
    );
  }

  private text(p: string | null): string {
    const [first, second] = [this.random.pick(texts), p ? `${p}.${this.oneOf('label', 'code', this.odd)}` : "'x'"];
    return this.oneOf(
      first,
      'null',
      `upper(${second})`,
      this.syntax === 'mysql' ? `concat(${second}, ${first})` : `${second} || ${first}`,
      // MySQL pads a computed decimal otherwise in a SELECT than in a text column, which the manual states as a limit.
      this.number(p, this.syntax === 'mysql' ? 2 : 1),
      this.only({ postgres: this.oneOf("$$a'b$$", "E'a\\'b\\n'"), mysql: this.oneOf(`"a\\"b"`, "'a\\'b\\n'") }),
    );
  }

  private value(column: string, p: string | null): string {
    if (this.syntax !== 'sqlite' && this.random.chance(0.1)) return 'DEFAULT';
    if (column === 'due') return this.oneOf("'2027-02-03'", 'null', p ? this.dayAfter(`${p}.due`) : '');
    if (column === 'label' || column === this.odd) return this.text(p);
    return this.random.chance(0.1) ? "'12'" : this.number(p);
  }

  private dayAfter(date: string): string {
    return this.only({
      sqlite: `date(${date}, '+1 day')`,
      postgres: `${date} + interval '36 hours'`,
      mysql: `${date} + interval 36 hour`,
    });
  }

  private condition(p: string, depth = 0): string {
    const { random } = this;
    if (depth === 0 && random.chance(0.4))
      return `${this.condition(p, 1)} ${this.oneOf('and', 'OR')} ${this.condition(p, 1)}`;
    return this.oneOf(
      `${p}.id % 2 = ${random.between(0, 1)}`,
      `${p}.n > ${random.between(-2, 5)}`,
      `${p}.label ${this.only({ postgres: 'i' })}like '%N%'`,
      `${p}.bin in (select bin from bins where size > 4)`,
      `not exists (select 1 from bins s where s.bin = ${p}.bin and s.size < 3)`,
      this.syntax === 'mysql' ? `not ${p}.n <=> 2` : `${p}.n is distinct from 2`,
      `${p}.due < '2026-06-01'`,
    );
  }

  private columns(): string[] {
    const all = ['n', 'price', 'ratio', 'label', 'due', this.odd];
    const some = all.filter(() => this.random.chance(0.35));
    return some.length > 0 ? some : [this.random.pick(all)];
  }

  private target(): [table: string, p: string] {
    return this.random.pick<[string, string]>([
      ['parts', 'parts'],
      ['parts as p', 'p'],
    ]);
  }

  private where(p: string): string {
    return this.random.chance(0.1) ? '' : `\nWHERE ${this.condition(p)}`;
  }

  private limit(p: string): string {
    return this.syntax !== 'postgres' && this.random.chance(0.2) ? ` order by ${p}.id desc limit 3` : '';
  }

  private assignments(p: string, more: string[] = []): string {
    const columns = this.columns();
    // MySQL would read the new value of a column that is set earlier.
    const values = columns.map((column, index) => {
      const value =
        this.random.chance(0.4) && more.length > 0 && ['n', 'price', 'label'].includes(column)
          ? this.random.pick(more)
          : this.value(column, p);
      const isStale = columns.slice(0, index).some((earlier) => value.includes(`${p}.${earlier}`));
      return this.syntax === 'mysql' && isStale ? this.value(column, null) : value;
    });
    const asRow = this.syntax !== 'mysql' && columns.length > 1 && this.random.chance(0.2);
    return asRow
      ? `(${columns}) = (${values})`
      : columns.map((column, index) => `${column} = ${values[index]}`).join(', ');
  }

  private update(): string {
    const [table, p] = this.target();
    if (this.random.chance(0.6)) return `UPDATE ${table} SET ${this.assignments(p)}${this.where(p)}${this.limit(p)}`;
    const [on, fromBins] = this.random.pick<[string, string]>([
      ['', 'b.bin * 2'],
      [' and b.shelf = 2', 'b.size'],
    ]);
    const [set, join] = [this.assignments(p, [fromBins]), `b.bin = ${p}.bin${on}`];
    if (this.syntax === 'mysql')
      return `update ${table} ${this.oneOf('join', 'left join')} bins b on ${join} set ${set}${this.where(p)}`;
    if (this.random.chance(0.2)) {
      return `update ${table} set (n, label) = (select size, name from bins b where b.bin = ${p}.bin and shelf = 1)${this.where(p)}`;
    }
    const [before, bins] = this.random.pick<[string, string]>([
      ['', 'bins b'],
      ['with big as (select * from bins where size > 2) ', 'big as b'],
    ]);
    return `${before}update ${table} set ${set} from ${bins} where ${join} and (${this.condition(p)})`;
  }

  private delete(): string {
    const [table, p] = this.target();
    const join = `b.bin = ${p}.bin and b.size > 3`;
    return this.oneOf(
      // MariaDB takes no alias here.
      this.syntax === 'mysql'
        ? `DELETE FROM parts${this.where('parts')}${this.limit('parts')}`
        : `DELETE FROM ${table}${this.where(p)}${this.limit(p)}`,
      `delete from bins where size > ${this.random.between(1, 8)} or bin not in (select bin from parts where bin > 1)`,
      this.only({
        postgres: `delete from ${table} using bins b where ${join}`,
        mysql: this.oneOf(
          `delete ${p} from ${table} join bins b on ${join}${this.where(p)}`,
          `delete from ${p} using bins b, ${table} where ${join}`,
        ),
      }),
    );
  }

  private insert(): string {
    const { random, syntax } = this;
    const columns = this.columns();
    const rows = (first: (index: number) => string) =>
      Array.from(
        { length: random.between(1, 3) },
        (_, index) => `(${first(index)}, ${columns.map((column) => this.value(column, null))})`,
      ).join(',\n');
    const fresh = () => `'new ${++this.codes}'`;
    const someTaken = (index: number) => (random.chance(0.6) ? `'c${index + 1}'` : fresh());
    const kind = random.pick(['values', 'select', 'whole', 'skip', 'repeats', 'upsert', 'upsert']);
    if (kind === 'values') return `INSERT INTO parts (code, ${columns}) VALUES ${rows(fresh)}`;
    if (kind === 'whole')
      return `insert into bins select bin + 10, shelf, ${this.text(null)}, size * 1.5 from bins where size > 2`;
    if (kind === 'select') {
      const code = syntax === 'mysql' ? "concat('copy ', p.code)" : "'copy ' || p.code";
      const values = columns.map((column) => this.value(column, 'p').replace('DEFAULT', 'null'));
      return `insert into parts (code, ${columns}) select ${code}, ${values} from parts p${this.where('p')} order by p.id desc`;
    }
    // A skipped row uses up a generated key in some databases, so these give their own.
    const into = `into parts (id, code, ${columns}) values ${rows((index) => `${syntax === 'mysql' ? random.pick([index + 1, index + 20]) : index + 20}, ${someTaken(index)}`)}`;
    if (kind === 'repeats') {
      const repeating = `into bins (bin, shelf, size) select bin, 3, n from parts where bin > 0 order by id desc`;
      return syntax === 'mysql' ? `insert ignore ${repeating}` : `insert ${repeating} on conflict do nothing`;
    }
    if (kind === 'skip') {
      const ignoring = this.only({ sqlite: `insert or ignore ${into}`, mysql: `insert ignore ${into}` });
      return this.oneOf(
        ignoring,
        `insert ${into} ${syntax === 'mysql' ? 'on duplicate key update id = id' : `on conflict ${this.oneOf(' ', '(code)')} do nothing`}`,
      );
    }
    const bins = `insert into bins (bin, shelf, size) values (1, ${random.between(1, 3)}, ${this.number(null)}), (${random.between(2, 6)}, 1, 4)`;
    if (syntax === 'mysql')
      return `${bins} on duplicate key update name = ${this.text(null)}, size = ${this.oneOf('values(size)', 'size + VALUES(size)')}`;
    const copied = into.includes('DEFAULT') ? 'null' : `excluded.${columns[0]}`;
    const set = `set ${columns[0]} = ${copied}, bin = parts.bin + excluded.id`;
    return this.oneOf(
      `insert ${into} on conflict (code) do update ${set}${this.oneOf(' ', ' where parts.n > 2')}`,
      `${bins} on conflict (bin, shelf) do update set size = bins.size + excluded.size, bin = excluded.bin`,
    );
  }
}
