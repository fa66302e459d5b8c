import { at } from '../../domain/errors.js';
import { isRecord, type Json } from '../../domain/json.js';
import { toScalar } from '../../domain/value.js';
import { withBudget } from '../../templates/budget.js';
import { compileTemplate, type TemplateShape } from '../../templates/index.js';

const shape: TemplateShape = {
  columns: [],
  lookups: {},
  current: null,
  memberColumns: null,
  params: [],
  steps: true,
  beforeRun: true,
};

export type Outputs = Record<string, Json>;

/** Renders every template in an input over the outputs of steps. What they put in is never rendered again. */
export function fillIn(input: Json, steps: Outputs, place = 'input'): Json {
  const fill = (text: string): Json => {
    const whole = wholeValue(text, steps);
    if (whole !== undefined) return whole;
    const scope = { frozen: { row: {} }, params: {}, run: { id: '', title: '' }, steps };
    return toScalar(compileTemplate(text, shape).render(scope));
  };
  return withBudget(() => mapTexts(input, place, fill));
}

/** Throws for what is wrong with an input's templates whatever the outputs will be. */
export function checkTemplates(input: Json, place = 'input'): void {
  mapTexts(input, place, (text) => {
    compileTemplate(text, shape);
    return text;
  });
}

export function hasTemplates(input: unknown): boolean {
  return /\{[{%]/.test(
    JSON.stringify(input, (_, part: unknown) => (isRecord(part) ? Object.values(part) : part)) ?? '',
  );
}

function mapTexts(value: Json, place: string, map: (text: string) => Json): Json {
  if (typeof value === 'string') return at(place, () => map(value));
  if (Array.isArray(value)) return value.map((member, index) => mapTexts(member, `${place}.${index}`, map));
  if (!isRecord(value)) return value;
  return Object.fromEntries(
    Object.entries(value).map(([key, member]) => [key, mapTexts(member, `${place}.${key}`, map)]),
  );
}

/** A lone `{{ steps.find.rows }}` hands on a list or a record, which a template cannot print. */
function wholeValue(text: string, steps: Outputs): Json | undefined {
  const [, path] = /^\{\{\s*steps\.([\w.-]+)\s*\}\}$/.exec(text) ?? [];
  const follow = (value: Json | undefined, key: string): Json | undefined =>
    isRecord(value) && Object.hasOwn(value, key) ? value[key] : undefined;
  return path?.split('.').reduce<Json | undefined>(follow, steps);
}
