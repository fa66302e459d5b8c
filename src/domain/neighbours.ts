/** Splits a list, in its order, wherever the trait changes. */
export function neighbours<T>(list: readonly T[], traitOf: (member: T) => unknown): [T, ...T[]][] {
  const groups: [T, ...T[]][] = [];
  let before: string | undefined;
  for (const member of list) {
    const trait = list.length > 1 ? JSON.stringify(traitOf(member)) : '';
    if (trait === before) groups.at(-1)?.push(member);
    else groups.push([member]);
    before = trait;
  }
  return groups;
}
