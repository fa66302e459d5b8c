export { isAmong } from '../rules/second-person.js';
