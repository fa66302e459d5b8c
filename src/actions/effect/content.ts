import { at, badInput } from '../../domain/errors.js';
import { limits } from '../../domain/limits.js';
import type { Definition } from '../../domain/run/definition.js';
import { type Row, type Scalar, toText } from '../../domain/value.js';
import { compileTemplate } from '../../templates/index.js';
import type { TemplateInput, TemplateShape } from '../../templates/template.js';
import type { Rules, RunName } from '../rules.js';
import { rendering, runInput, templateShape } from '../rules.js';

export interface ContentTemplate {
  /** All that an effect needs, as text. Throws `bad_input` with the place and the cause for this item. */
  render(scope: TemplateInput): Row;
}

export type TextField = (scope: TemplateInput) => string;

interface TextRules {
  escape?: (text: string) => string;
  /** Checks and tidies the whole result. */
  finish?: (text: string) => string;
}

/** Text that goes outside, in which an empty placeholder is an error. Every complaint starts with `place`. */
export function textField(place: string, source: Scalar, shape: TemplateShape, rules: TextRules = {}): TextField {
  const { escape: escapeText = asItIs, finish = asItIs } = rules;
  const template = at(place, () => compileTemplate(source, shape, { escape: escapeText, refuseEmpty: true }));
  return (scope) => at(place, () => finish(toText(template.render(scope))));
}

function asItIs(text: string): string {
  return text;
}

export function textContent(place: string, fields: Record<string, TextField>): ContentTemplate {
  return {
    render(scope) {
      const texts = Object.entries(fields).map(([field, render]) => [field, render(scope)] as const);
      const bytes = texts.reduce((sum, [, text]) => sum + Buffer.byteLength(text), 0);
      if (bytes > limits.itemBytes) throw badInput(`${place}: the content of this item is larger than 1 MB`);
      return Object.fromEntries(texts);
    },
  };
}

/** The goal of an effect is its whole content, and its `once`. It is sent as approved, so it rests on nothing. */
export function contentRules(definition: Definition, content: ContentTemplate, run?: RunName): Rules {
  const ofRun = runInput(definition, run);
  const shape = templateShape(definition);
  const { once: source } = definition.job;
  const once = source === undefined ? null : at('once', () => compileTemplate(source, shape, { refuseEmpty: true }));
  return {
    render: (frozen) =>
      rendering(() => {
        const input = { frozen, ...ofRun };
        const goal = content.render(input);
        if (!once) return goal;
        const identity = at('once', () => toText(once.render(input)));
        if (identity.trim() === '') throw badInput('once: it is empty for this item');
        return { ...goal, once: identity };
      }),
  };
}
