import { badInput, type HoldpointError } from '../errors.js';
import { type Row, storedIn, type Value } from '../value.js';
import { needsNumber } from './numerals.js';
import { type Query, QueryError, type Syntax } from './queries.js';
import { faultAt, is, isName, nameOf, type Token, tokenize } from './tokens.js';

/** SQL put together from our own text and the user's tokens. */
export type Sql = string | Token | readonly Sql[];

export interface BoundQuery extends Query {
  /** Gives the database's complaint its place in the user's text. Any other error stays as it is. */
  explain(error: unknown): unknown;
}

export function joined(parts: readonly Sql[], separator = ','): Sql {
  return parts.flatMap((part, index) => (index === 0 ? [part] : [separator, part]));
}

/** Each value gets a name of its own, which no name in the user's text can mean. */
export function selectList(values: readonly Sql[]): Sql {
  return joined(values.map((value, index) => [value, `as holdpoint_value_${index}`]));
}

/** Splits tokens at those outside any further brackets that `isSeparator` accepts. */
export function split(tokens: readonly Token[], isSeparator: (token: Token) => boolean): Token[][] {
  const parts: Token[][] = [[]];
  for (const token of tokens) {
    if (token.depth === tokens[0]?.depth && isSeparator(token)) parts.push([]);
    else parts.at(-1)?.push(token);
  }
  return parts;
}

/** The SQL of a job, as its user wrote it. */
export class Script {
  readonly tokens: Token[];

  constructor(
    readonly source: string,
    readonly syntax: Syntax,
    private readonly params: Row,
    /** The parameters that are text only because they came from a command line or a form. */
    private readonly untyped: readonly string[] = [],
  ) {
    this.tokens = tokenize(source, syntax);
  }

  /** Without the empty ones. */
  statements(): Token[][] {
    return split(this.tokens, (token) => is(token, ';')).filter((tokens) => tokens.length > 0);
  }

  /** The script's only statement, which must be a query. */
  query(): Token[] {
    const [tokens, second] = this.statements();
    if (!tokens) throw badInput('There is no query in it.');
    if (second) throw this.fault(second[0], 'Several statements are refused. Give one query');
    if (!is(tokens[0], 'select', 'with', 'values', 'table', '(')) throw this.fault(tokens[0], 'Give a SELECT');
    this.checkOnlyReads(tokens);
    return tokens;
  }

  /** The database would refuse most of these too, but less clearly. MySQL lets a reader write INTO OUTFILE. */
  checkOnlyReads(tokens: readonly Token[]): void {
    for (const [index, token] of tokens.entries()) {
      const [before, after] = [tokens[index - 1], tokens[index + 1]];
      if (is(token, 'into') && !is(before, '.', 'as')) throw this.fault(token, 'INTO is refused: a query only reads');
      if (is(token, 'insert', 'update', 'delete') && is(before, '(', ')') && isName(after)) {
        throw this.fault(token, `${token.text.toUpperCase()} inside a WITH or a query is refused: these only read`);
      }
    }
  }

  nameOf(token: Token): string {
    return nameOf(token, this.syntax);
  }

  /** Without a token, the place is the end. */
  fault(token: Token | undefined, message: string): HoldpointError {
    return faultAt(this.source, token?.start ?? this.source.trimEnd().length, message);
  }

  /** Puts a placeholder for each `:name`. Between tokens that were neighbours, the user's spacing stays. */
  bind(parts: Sql): BoundQuery {
    const parameters: Value[] = [];
    const placed: { offset: number; token: Token }[] = [];
    let sql = '';
    let end: number | undefined;
    const add = (part: Sql): void => {
      if (typeof part === 'string') [sql, end] = [`${sql} ${part}`, undefined];
      else if (!('kind' in part)) part.forEach(add);
      else {
        sql += end === part.gapStart ? this.source.slice(end, part.start) : ' ';
        placed.push({ offset: sql.length, token: part });
        sql += part.kind === 'parameter' ? this.placeholder(part, parameters) : part.text;
        end = part.start + part.text.length;
      }
    };
    add(parts);
    const explain = (error: unknown): unknown => {
      if (!(error instanceof QueryError)) return error;
      const { offset, name, parameter } = error.place;
      const unclear = parameter && placed.filter(({ token }) => token.kind === 'parameter')[parameter - 1]?.token;
      if (unclear) return this.fault(unclear, `${error.message}. Give it a type, as in ${unclear.text}::text`);
      if (offset !== undefined && offset >= sql.length) return this.fault(undefined, error.message);
      const token = offset === undefined ? this.named(name) : placed.findLast((one) => one.offset <= offset)?.token;
      return token ? this.fault(token, error.message) : badInput(error.message.replace(/\.?$/, '.'));
    };
    return { sql, parameters, explain };
  }

  private placeholder(token: Token, parameters: Value[]): string {
    const name = token.text.slice(1);
    if (!Object.hasOwn(this.params, name)) {
      throw this.fault(
        token,
        `The parameter ${name} has no value. Write the value in its place, or give it as a parameter of the run`,
      );
    }
    const value = storedIn(this.params, name);
    const isUntyped = typeof value === 'string' && this.untyped.includes(name);
    const isNumber = isUntyped && needsNumber(value, this.tokens, this.tokens.indexOf(token), this.syntax);
    const position = parameters.push(isNumber ? { decimal: value } : value);
    return this.syntax === 'postgres' ? `$${position}` : '?';
  }

  /** The first place where a name such as `o.city` stands, else its last part alone. */
  private named(name: string | undefined): Token | undefined {
    const parts = name?.toLowerCase().split(/(\.)/) ?? [];
    const texts = this.tokens.map((token) => this.nameOf(token).toLowerCase());
    const find = (wanted: string[]): Token | undefined =>
      this.tokens.find((_, at) => texts[at - 1] !== '.' && wanted.every((part, index) => texts[at + index] === part));
    return name === undefined ? undefined : (find(parts) ?? find(parts.slice(-1)));
  }
}
