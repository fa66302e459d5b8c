import type Big from 'big.js';
import { badInput } from '../../domain/errors.js';
import { spend, stepsPerCharacter } from '../budget.js';
import { Decimal, decimalOf, fromDecimal } from '../decimal.js';
import type { Filter, Filters } from './filter.js';
import { fieldsOf } from './lists.js';

const maxPlaces = 100;

export const arithmeticFilters: Filters = {
  plus: binary((a, b) => a.plus(b)),
  minus: binary((a, b) => a.minus(b)),
  times: binary((a, b) => a.times(b)),
  divided_by: binary((a, b) => a.div(divisor(b))),
  modulo: binary((a, b) => a.mod(divisor(b)).plus(b).mod(b)),
  at_least: binary((a, b) => (a.lt(b) ? b : a)),
  at_most: binary((a, b) => (a.gt(b) ? b : a)),
  abs: unary((a) => a.abs()),
  ceil: unary((a) => a.round(0, a.lt(0) ? Decimal.roundDown : Decimal.roundUp)),
  floor: unary((a) => a.round(0, a.lt(0) ? Decimal.roundUp : Decimal.roundDown)),
  round: {
    arity: [0, 1],
    apply: (input, [places = 0]) => fromDecimal(decimalOf(input).round(placesOf(places, -maxPlaces))),
  },
  fixed: {
    arity: [1, 1],
    apply(input, [argument]): string {
      const places = placesOf(argument, 0);
      // Rounded first, or -0.001 would print as -0.00.
      return decimalOf(input).round(places).toFixed(places);
    },
  },
  sum: {
    arity: [0, 1],
    takesField: true,
    apply(input, [field]): unknown {
      const terms = input === null ? [null] : fieldsOf(input, field);
      const add = (total: Big, term: unknown): Big => {
        spend(total.c.length * stepsPerCharacter);
        return total.plus(decimalOf(term));
      };
      return fromDecimal(terms.reduce(add, new Decimal(0)));
    },
  },
};

function unary(compute: (a: Big) => Big): Filter {
  return { arity: [0, 0], apply: (input) => fromDecimal(compute(decimalOf(input))) };
}

function binary(compute: (a: Big, b: Big) => Big): Filter {
  const width = ({ c, e }: Big): number => c.length + Math.abs(e);
  return {
    arity: [1, 1],
    apply(input, [other]): unknown {
      const [a, b] = [decimalOf(input), decimalOf(other)];
      // Long multiplication and division go over one number for each digit of the result.
      spend((width(a) + width(b) + Decimal.DP) * width(b) * stepsPerCharacter);
      return fromDecimal(compute(a, b));
    },
  };
}

function divisor(decimal: Big): Big {
  if (decimal.eq(0)) throw badInput('division by zero');
  return decimal;
}

function placesOf(operand: unknown, least: number): number {
  const places = decimalOf(operand).toNumber();
  if (Number.isInteger(places) && places >= least && places <= maxPlaces) return places;
  throw badInput(`the places must be a whole number from ${least} to ${maxPlaces}`);
}
