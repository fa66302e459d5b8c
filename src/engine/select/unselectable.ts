import { HoldpointError } from '../../domain/errors.js';

/** The data itself rules the selection out, so trying again would not help. */
export class Unselectable extends HoldpointError {
  constructor(message: string) {
    super('bad_input', message);
  }
}
