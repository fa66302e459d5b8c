import { wordsIn } from './spelling.js';

/** What a message is if it speaks of the run as a whole, and not of its items. */
export type Remark = 'go_on' | 'abort' | 'withdraw' | 'progress';

export const withdrawal = 'never mind';

const phrases: Record<Remark, string> = {
  go_on:
    'go on|go|go ahead|carry on|continue|resume|proceed|keep going|ok|okay|yes|yep|fine|all good|looks good|' +
    'weiter|mach weiter|weitermachen|fortfahren|ja|passt|devam|devam et|tamam|evet|' +
    'sigue|continúa|adelante|vale|sí|continuez|vas-y|oui|d’accord',
  abort:
    'abort|cancel|abort it|cancel it|abort the run|cancel the run|give up|abbrechen|abbruch|brich ab|' +
    'iptal et|vazgeç|abortar|aborta|cancelar|cancela|annuler|annule|abandonne',
  withdraw:
    `${withdrawal}|nevermind|nvm|forget it|forget that|scratch that|ignore that|cancel that|I take that back|` +
    'vergiss es|vergiss das|doch nicht|egal|boş ver|boşver|vazgeçtim|olvídalo|déjalo|laisse tomber|oublie ça',
  progress:
    'status|progress|how far|how far are you|how far are we|where are we|how long|how is it going|are you done|' +
    'wie weit bist du|wie weit sind wir|wie lange noch|ne durumda|ne kadar kaldı|cuánto falta|on en est où',
};

const courtesy =
  /^(?:(?:ok|okay|oh|no|yes|sorry|actually|please|bitte|lutfen) )+| (?:please|thanks|bitte|danke|lutfen)$/g;
const longestRemark = 60;

function spelled(text: string): string {
  return wordsIn(text)
    .map((word) => word.text)
    .join(' ');
}

const remarks = new Map(
  Object.entries(phrases).flatMap(([remark, list]) =>
    list.split('|').map((phrase) => [spelled(phrase), remark as Remark] as const),
  ),
);

/** Only a whole message counts. No remark acts: at most it takes back a message, or puts a choice first. */
export function remarkIn(text: string): Remark | null {
  if (text.length > longestRemark) return null;
  const remark = remarks.get(spelled(text).replace(courtesy, '')) ?? null;
  return remark && isQuestion(text) ? 'progress' : remark;
}

export function isQuestion(text: string): boolean {
  return /[?？]\s*$/.test(text.slice(-20));
}
