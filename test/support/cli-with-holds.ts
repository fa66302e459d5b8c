// The CLI from its sources, heeding a test's holds: `cli-with-holds.ts LOCATION HOLDS ...ARGUMENTS`.
import { heedHolds } from './project-hold.js';

const [location = '', holds = ''] = process.argv.splice(2, 2);
heedHolds(location, holds);
await import('../../src/surfaces/cli/main.js');
