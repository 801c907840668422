#!/usr/bin/env node
import './node-version';
import { getErrorMessage } from '../lib/support/errors';
import { version } from '../package.json';
import { createActivityCommand } from './commands/activity';
import { createCatCommand } from './commands/cat';
import { createDeadLettersCommand } from './commands/dead-letters';
import { createDeregisterCommand } from './commands/deregister';
import { createImagesCommand } from './commands/images';
import { createImportCommand } from './commands/import';
import { createInitCommand } from './commands/init';
import { createLakeCommand } from './commands/lake';
import { createLsCommand } from './commands/ls';
import { createPurgeCommand } from './commands/purge';
import { createQueryCommand } from './commands/query';
import { createReadAgainCommand } from './commands/read-again';
import { createReconcileCommand } from './commands/reconcile';
import { createReportCommand } from './commands/report';
import { createSimulateCommand } from './commands/simulate';
import { createStatusCommand } from './commands/status';
import { createTailCommand } from './commands/tail';
import { createTokenCommand } from './commands/token';
import { createUpCommand } from './commands/up';
import { createVerifyCommand } from './commands/verify';
import { createCommand } from './options';
import { sanitizeMultilineText } from './output';

const program = createCommand(
  'olh',
  'orderLakeHouse: orders from many outlets, through Kafka, exactly once into HDFS.',
  'olh up',
)
  .version(version)
  .addCommand(createUpCommand())
  .addCommand(createStatusCommand())
  .addCommand(createLsCommand())
  .addCommand(createCatCommand())
  .addCommand(createTailCommand())
  .addCommand(createQueryCommand())
  .addCommand(createReportCommand())
  .addCommand(createSimulateCommand())
  .addCommand(createImportCommand())
  .addCommand(createTokenCommand())
  .addCommand(createActivityCommand())
  .addCommand(createVerifyCommand())
  .addCommand(createDeadLettersCommand())
  .addCommand(createReadAgainCommand())
  .addCommand(createReconcileCommand())
  .addCommand(createLakeCommand())
  .addCommand(createInitCommand())
  .addCommand(createImagesCommand())
  .addCommand(createDeregisterCommand())
  .addCommand(createPurgeCommand());

// EPIPE is not a failure: a reader such as `head` closes the pipe before the output ends.
process.stdout.on('error', (error: NodeJS.ErrnoException) => {
  if (error.code !== 'EPIPE') throw error;
  process.exit();
});

program.parseAsync().catch((error: unknown) => {
  console.error(`olh: ${sanitizeMultilineText(getErrorMessage(error))}`);
  process.exitCode = 1;
});
