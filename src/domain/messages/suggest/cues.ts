// Words that hint at what is meant. They only order the suggestions, so a language that is missing here still gets them.

import { fold, type Span, type Word } from '../spelling.js';

const lists = {
  only: 'only just solely nur ausschließlich lediglich sadece yalnız yalnızca solo solamente únicamente seulement uniquement juste',
  instead: 'sorry instead meant actually rather stattdessen meinte lieber yerine pardon perdón plutôt',
  empty: 'empty blank missing null leer leere leeren fehlt boş boşsa vacío vacía vacíos vide vides manquant',
  without: 'without no ohne kein keine olmayan olmayanlar olmayanları yok sin sans',
  range: 'to through thru between bis zwischen arası arasını arasında arasındaki entre a al à',
  status: 'status state stage zustand durum estado état statut',
  '>': 'over above more greater higher larger after later über mehr größer nach fazla üzerinde üstünde büyük sonra sonraki sonrakiler más mayor mayores después plus supérieur après',
  '>=': 'least since onwards ab mindestens seit üzeri itibaren beri desde partir depuis',
  '<': 'under below less lower smaller before earlier older unter weniger kleiner vor altında az küçük önce önceki menos menor menores antes moins inférieur avant',
  '<=': 'most until till up bis höchstens maximal kadar hasta jusqu',
} as const;

export type Cue = keyof typeof lists;

const known = Object.entries(lists).map(([cue, list]) => ({ cue: cue as Cue, words: new Set(fold(list).split(' ')) }));

export function cuesOf(word: string): Cue[] {
  return known.filter(({ words }) => words.has(word)).map(({ cue }) => cue);
}

/** The cues in up to `reach` words on either side of a span, the nearest first. */
export function cuesAround(words: readonly Word[], { start, end }: Span, reach: number): Cue[] {
  const before = words.filter((word) => word.end <= start).reverse();
  const after = words.filter((word) => word.start >= end);
  const nearest = Array.from({ length: reach }, (_, index) => [before[index], after[index]]).flat();
  return nearest.flatMap((word) => (word ? cuesOf(word.text) : []));
}
