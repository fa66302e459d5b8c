import {
  CaptureTag,
  CaseTag,
  type Context,
  CycleTag,
  EchoTag,
  type Emitter,
  type Template as Node,
  Output,
  Value,
} from 'liquidjs';
import { badInput } from '../domain/errors.js';
import { limits } from '../domain/limits.js';
import { spend, spendOnText, stepsPerCharacter } from './budget.js';
import { equal } from './compare.js';
import { allNodes, argumentsOf, liquid } from './liquid.js';
import { Exact, Markup, textOf, unwrap } from './operand.js';
import type { TemplateOptions } from './template.js';

/** Collects the text of a template, and keeps apart what its author wrote and what is substituted. */
export class TextOutput implements Emitter {
  buffer = '';
  private plain = '';

  constructor(private readonly escapeText: TemplateOptions['escape']) {}

  write(written: string): void {
    this.add(written, written);
  }

  substitute(operand: unknown): void {
    const text = textOf(operand);
    this.add(text, operand instanceof Markup ? operand.escaped : (this.escapeText?.(text) ?? text));
  }

  captured(): string | Markup {
    return this.escapeText ? new Markup(this.plain, this.buffer) : this.buffer;
  }

  private add(plain: string, escaped: string): void {
    spendOnText(escaped.length);
    this.plain += plain;
    this.buffer += escaped;
    if (this.buffer.length > limits.itemBytes) throw resultTooLong();
  }
}

export function resultTooLong(): Error {
  return badInput('the result is longer than 1 MB');
}

/** The check that `refuseEmpty` asks for, which a closing `default` waives. */
export function emptyCheck(value: Value | undefined, options: TemplateOptions): (operand: unknown) => void {
  if (!options.refuseEmpty || value?.filters.at(-1)?.name === 'default') return () => {};
  return (operand) => {
    if (operand instanceof Exact || textOf(operand).trim() !== '') return;
    throw badInput(`is ${unwrap(operand) === null ? 'null' : 'blank'}; end it in \`| default: ""\` if that is meant`);
  };
}

/** Patches the parsed tags that print, capture or compare data. They must be rendered into a `TextOutput`. */
export function patchTags(nodes: Node[], options: TemplateOptions): void {
  for (const node of allNodes(nodes)) {
    if (node instanceof Output || node instanceof EchoTag) {
      const [value] = node.arguments() as Iterable<Value>;
      if (value) printThrough(node, (context) => value.value(context), emptyCheck(value, options));
    } else if (node instanceof CycleTag) printThrough(node, node.render.bind(node), emptyCheck(undefined, options));
    else if (node instanceof CaptureTag) patchCapture(node, options);
    else if (node instanceof CaseTag) patchCase(node.value);
    chargeBySize(node);
  }
}

/** A tag may hold long literals or thousands of operators, and `if` and `case` as many branches. */
function chargeBySize(node: Node): void {
  const tokens = argumentsOf(node).flatMap((argument) =>
    argument instanceof Value
      ? [...argument.initial.postfix, ...argument.filters.flatMap(({ args }) => args.flat())]
      : argument,
  );
  const steps =
    tokens.reduce<number>((sum, token) => sum + 8 + (typeof token === 'object' ? token.size() : 0), node.token.size()) *
    stepsPerCharacter;
  const render = node.render.bind(node);
  node.render = (context: Context, output: Emitter): unknown => {
    spend(steps);
    return render(context, output);
  };
}

/** Makes a tag print what `evaluate` gives as data, which is checked and escaped. */
function printThrough(node: Node, evaluate: Node['render'], check: (operand: unknown) => void): void {
  node.render = function* (context: Context, output: TextOutput): Generator<unknown, void, unknown> {
    const operand = yield evaluate(context, output);
    check(operand);
    output.substitute(operand);
  };
}

function patchCapture(node: CaptureTag, options: TemplateOptions): void {
  node.render = function* (context: Context): Generator<unknown, void, string> {
    const output = new TextOutput(options.escape);
    yield liquid.renderer.renderTemplates(node.templates, context, output);
    Object.assign(context.bottom(), { [node.variable]: output.captured() });
  };
}

/** `when` bypasses the operators, but it defers to a subject that has all of Liquid's comparison methods. */
function patchCase(subject: Value): void {
  const evaluate = subject.value.bind(subject);
  const never = (): boolean => false;
  subject.value = function* (context: Context, lenient?: boolean): Generator<unknown, object, unknown> {
    const operand = yield evaluate(context, lenient);
    return { equals: (other: unknown) => equal(operand, other), gt: never, geq: never, lt: never, leq: never };
  };
}
