/** Accepts only UTC and full IANA names. Abbreviations are ambiguous: `Intl` resolves BST to Bangladesh. */
export function isTimeZone(name: string): boolean {
  try {
    new Intl.DateTimeFormat('en', { timeZone: name });
    return /\/|^utc$/i.test(name);
  } catch {
    return false;
  }
}
