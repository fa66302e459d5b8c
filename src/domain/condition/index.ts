export { pathsOf, withoutPaths } from './json-tests.js';
export { doubtAbout, matches } from './matches.js';
export { parseCondition } from './parse.js';
export { equalsText } from './text.js';
export { anyOf, type Condition, fieldsOf, restrictTo } from './tree.js';
