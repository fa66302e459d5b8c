/** A wrapper that acts as `real` does, but for these members. `real` stays as it is. */
export function overriding<T extends object>(real: T, members: Partial<T>): T {
  return Object.assign(Object.create(real), members);
}
