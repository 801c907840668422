import { createInterface } from 'node:readline';

/** Prompts the user, and throws unless they confirm. End of input counts as "no", so a script must pass `--yes`. */
export async function requireConfirmation(question: string): Promise<void> {
  process.stderr.write(`${question} [y/N] `);
  const readline = createInterface({ input: process.stdin });
  const input = await readline[Symbol.asyncIterator]().next();
  readline.close();
  if (input.done) process.stderr.write('\n');
  if (input.done || !/^y(es)?$/i.test(input.value.trim())) {
    throw new Error('Nothing was changed. To skip the confirmation prompt, pass --yes.');
  }
}
