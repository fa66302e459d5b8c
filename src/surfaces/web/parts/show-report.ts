/** Brings the report into view, where the answer to a message or a correction appears. */
export function showReport(): void {
  document.getElementById('headline')?.scrollIntoView({ block: 'start' });
}
