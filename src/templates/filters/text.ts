import { badInput } from '../../domain/errors.js';
import { spend, spendOnSearch } from '../budget.js';
import { decimalOf } from '../decimal.js';
import { describe, Markup, textOf } from '../operand.js';
import { callBuiltIn, type Filter, type Filters } from './filter.js';

const withoutArguments =
  'upcase downcase capitalize squish strip_newlines strip_html normalize_whitespace url_decode base64_encode base64_decode sha256';
const withOneArgument = 'append prepend hmac_sha256';
/** These take several times as long for each character. */
const slowFilters = new Set(['slugify', 'number_of_words', 'truncatewords']);

export const textFilters: Filters = {
  ...each(withoutArguments, (name) => text(name, 0, 0)),
  ...each(withOneArgument, (name) => text(name, 1, 1)),
  ...each('strip lstrip rstrip slugify number_of_words', (name) => text(name, 0, 1)),
  ...each('remove remove_first remove_last split', (name) => searching(name, 1)),
  ...each('replace replace_first replace_last', (name) => searching(name, 2)),
  ...each('truncate truncatewords', (name) => text(name, 0, 2, [countOf, textOf])),
  ...each('escape escape_once xml_escape', (name) => escaping(name, '&lt;')),
  ...each('url_encode cgi_escape uri_escape', (name) => escaping(name, '%2F')),
  slice: {
    arity: [1, 2],
    gives: 'elements',
    apply(input, args, call): unknown {
      if (input === null) return null;
      const [start, count = 1] = args.map(countOf);
      const { length } = Array.isArray(input) ? input : textOf(input);
      return callBuiltIn('slice', input, [start, Math.min(count, length)], call);
    },
  },
  newline_to_br: {
    arity: [0, 0],
    apply(input, _args, call): unknown {
      if (input === null) return null;
      const plain = textOf(callBuiltIn('newline_to_br', textOf(input), [], call));
      const escapeText = call.context.escape;
      if (!escapeText) return plain;
      const lines = textOf(input).split(/\r?\n/);
      return new Markup(plain, lines.map((line) => escapeText(line)).join('<br />\n'));
    },
  },
};

function each(names: string, filterOf: (name: string) => Filter): Filters {
  return Object.fromEntries(names.split(' ').map((name) => [name, filterOf(name)]));
}

/** One of Liquid's own filters, given exact text. Null stays null, so that tidying a column does not fill it. */
function text(name: string, least: number, most: number, readers: ((operand: unknown) => unknown)[] = []): Filter {
  return {
    arity: [least, most],
    apply(input, args, call): unknown {
      if (input === null) return null;
      const subject = textOf(input);
      if (slowFilters.has(name)) spend(subject.length / 4);
      const read = args.map((arg, index) => (readers[index] ?? textOf)(arg));
      return callBuiltIn(name, subject, read, call);
    },
  };
}

function searching(name: string, most: number): Filter {
  const filter = text(name, 1, most);
  return {
    ...filter,
    apply(input, args, call): unknown {
      if (input === null) return null;
      const [whole, part] = [textOf(input), textOf(args[0])];
      spendOnSearch(whole, part);
      // A space splits at any run of white space, and Liquid takes time by the square of a run's length.
      return filter.apply(name === 'split' && part === ' ' ? whole.replace(/[ \t-\r]+/g, ' ') : whole, args, call);
    },
  };
}

/** Does nothing if the output is escaped anyway, which shows in that it would escape `sample` a second time. */
function escaping(name: string, sample: string): Filter {
  const filter = text(name, 0, 0);
  return {
    ...filter,
    apply: (input, args, call) =>
      (call.context.escape?.(sample) ?? sample) === sample ? filter.apply(input, args, call) : input,
  };
}

function countOf(operand: unknown): number {
  const count = decimalOf(operand).toNumber();
  if (Number.isSafeInteger(count)) return count;
  throw badInput(`needs a whole number, but got ${describe(operand)}`);
}
