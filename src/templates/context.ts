import { Context, Drop, type Liquid } from 'liquidjs';
import { checkLength, spend } from './budget.js';
import { propertyOf, spendOn, unwrap } from './operand.js';
import type { TemplateOptions } from './template.js';

/** What `forloop` and `tablerowloop` offer. Liquid would also hand out their methods and prototypes. */
export const loopProperties: ReadonlySet<string> = new Set(
  'index index0 rindex rindex0 first last length name parentloop row col col0 col_first col_last'.split(' '),
);

/** The state of one rendering. */
export class ItemContext extends Context {
  readonly escape: TemplateOptions['escape'];

  constructor(variables: object, liquid: Liquid, options: TemplateOptions) {
    super(variables, liquid.options, { sync: true }, { liquid });
    this.escape = options.escape;
    this.renderLimit.check = (): void => spend(1);
    // Liquid's filters report a result's length before they make it. The budget counts it afterwards.
    this.memoryLimit.use = checkLength;
  }

  /** Each read of a variable counts against the budget by its size, which covers tags, operators and filters. */
  override _getFromScope(...path: Parameters<Context['_getFromScope']>): ReturnType<Context['_getFromScope']> {
    return spendOn(super._getFromScope(...path));
  }

  override readProperty(owner: object, key: string | number | Drop): unknown {
    const name = unwrap(key);
    const isScope = owner !== null && typeof owner === 'object' && Object.getPrototypeOf(owner) === null;
    if (isScope) return (owner as Record<string, unknown>)[String(name)];
    if (owner instanceof Drop && loopProperties.has(String(name))) return super.readProperty(owner, String(name));
    return propertyOf(unwrap(owner), name);
  }
}
