/** What a sentence asks for, and the words that say to which rows. */
export interface Frame {
  intent: 'exclude' | 'only';
  object: string;
}

/** Bounds the work of the patterns below. A longer message says more than one thing. */
const longestSentence = 400;

/** A whole-text pattern, in which a space is any white space and an apostrophe may be curled or left out. */
export function grammar(pattern: string): RegExp {
  return new RegExp(`^(?:${pattern.replaceAll(' ', '\\s+').replaceAll("n't", "n['’]?t")})$`, 'isu');
}

const pause = '\\s*[,.!:;…–—-]';
const interjection = 'oops|whoops|oh|ah|hey|hi|hmm|ok|okay|sorry|wait|hold on|hang on|actually|please|pls|also';
// Without a pause after them, "no" and "stop" would be part of the sentence.
const opener = `${interjection}|my bad|my mistake|(?:no|stop|no wait)(?=${pause})`;
const leading = new RegExp(`^(?:(?:${opener})[\\s,.!:;…–—-]+)+`, 'iu');
const trailing = /[\s,.!…]+(?:please|pls|thanks|thank\s+you|sorry)?$/iu;

const X = '(?<object>.+)';
const run = '(?:that|this|it|you|we|i|(?:the|this|that) (?:run|job|update|change|filter))';
const must = `(?:${run} )?(?:should|must|needs? to|ought to|ha(?:ve|s) to|(?:was|were) (?:supposed|meant) to)`;
const wish = `(?:${must}|(?:(?:i|we) )?(?:meant|forgot|want|wanted) to|let['’]?s|just)`;
const shouldHave = `(?:${run} )?should(?: have|['’]ve)`;
const shouldNot = "(?:should not|shouldn't|must not|mustn't)";
const dont = `(?:do not|don't|never|(?:${run} )?${shouldNot}|(?:i|we) (?:did not|didn't|do not|don't) (?:mean|want) to)`;
const skip = '(?:exclude|skip|omit|ignore|leave out|filter out)';
const skipped = '(?:excluded|skipped|omitted|ignored|left out|filtered out)';
const touch = '(?:touch|change|update|modify|include|process|affect|apply to)';
const touched = '(?:touched|changed|updated|modified|included|processed|affected|applied to)';
const aside = '(?:out|alone|untouched|unchanged|as they are)';
const be = '(?:be|have been)';

/** The first that fits the whole sentence wins. */
const frames: [Frame['intent'], RegExp][] = [
  ['exclude', grammar(`(?:${wish} )?${skip} ${X}`)],
  ['exclude', grammar(`(?:${wish} )?leave ${X} ${aside}`)],
  ['exclude', grammar(`(?:${wish} )?(?:remove|drop) ${X} from (?:the|this) (?:run|job|selection)`)],
  ['exclude', grammar(`${shouldHave} ${skipped} ${X}`)],
  ['exclude', grammar(`${shouldHave} left ${X} ${aside}`)],
  // "Not all" leaves open how many.
  ['exclude', grammar(`(?:${dont} ${touch}|(?:${run} )?${shouldNot} have ${touched}) (?!all |every )${X}`)],
  ['exclude', grammar(`(?:not|without) (?=the |those )${X}`)],
  ['only', grammar(`(?:${wish} )?(?:only (?:keep|${touch})|(?:keep|${touch}) only) ${X}`)],
  ['only', grammar(`(?:${shouldHave} (?:only ${touched}|${touched} only)|${must} only have ${touched}) ${X}`)],
  ['only', grammar(`(?:i|we) (?:only (?:meant|want|wanted)|(?:meant|want|wanted) only) ${X}`)],
  ['only', grammar(`only ${X} (?:should|must) ${be} ${touched}`)],
  ['only', grammar(`(?:only|just(?= the )) ${X}`)],
  ['exclude', grammar(`${X} (?:should|must) ${be} (?:${skipped}|left ${aside})`)],
  ['exclude', grammar(`(?!all |every )${X} ${shouldNot} ${be} ${touched}`)],
  ['only', grammar(`${X} only`)],
];

/** Null unless the grammar accounts for every word outside the object. */
export function readFrame(message: string): Frame | null {
  if (message.length > longestSentence || /[?？¿]/.test(message)) return null;
  const sentence = withoutTrailing(message.replace(leading, ''));
  for (const [intent, pattern] of frames) {
    const object = pattern.exec(sentence)?.groups?.object;
    if (object) return { intent, object: object.trim() };
  }
  return null;
}

function withoutTrailing(text: string): string {
  const shorter = text.replace(trailing, '');
  return shorter === text ? text : withoutTrailing(shorter);
}
