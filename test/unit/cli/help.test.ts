import { runOlh } from '../../support/olh';

/** Returns the name and help text of the command at `path` and of all its subcommands. */
async function collectHelpTexts(path: string[]): Promise<[string, string][]> {
  const { stdout } = await runOlh([...path, '--help']);
  const commandsSection = stdout.split('Commands:')[1]?.split('\n\n')[0] ?? '';
  const subcommandNames = [...commandsSection.matchAll(/^ {2}([a-z-]+)/gm)]
    .map(([, name]) => name)
    .filter((name) => name !== 'help');
  const helpTexts: [string, string][] = [[path.join(' '), stdout]];
  for (const name of subcommandNames) helpTexts.push(...(await collectHelpTexts([...path, name])));
  return helpTexts;
}

test('every command has help with an example', async () => {
  const commands = await collectHelpTexts([]);
  expect(commands.length).toBeGreaterThan(20);
  expect(commands.filter(([, help]) => !/Example:\n {2}olh /.test(help)).map(([name]) => name)).toEqual([]);
});
