import { type Command, InvalidArgumentError, Option } from 'commander';
import { decodeJwt, SignJWT } from 'jose';
import { createPublicKey, randomBytes } from 'node:crypto';
import { TOKEN_ALGORITHM, TOKEN_ENDPOINTS, TOKEN_ISSUER, type TokenSummary } from '../../lib/api/tokens';
import { ID_FIELDS } from '../../lib/order/schema';
import { ConsoleClient } from '../console-client';
import {
  type ConsoleOptions,
  createCommand,
  createConsoleCommand,
  createIdParser,
  getIdsFromOptions,
  type IdOptions,
} from '../options';
import { printJson, printTable } from '../output';
import { DEFAULT_KEY_FILE, loadOrCreateSigningKey } from '../signing-key';

const SECONDS_PER_UNIT: Readonly<Record<string, number>> = { s: 1, m: 60, h: 3600, d: 86_400, y: 365 * 86_400 };
const CREATE_EXAMPLE = 'olh token create --business 000000001 --region 091 --state 110022 --outlet 00000000001';

interface TokenOptions extends ConsoleOptions {
  readonly json?: boolean;
}

interface CreateTokenOptions extends TokenOptions, IdOptions {
  readonly label?: string;
  /** In seconds. */
  readonly expiresIn: number;
  readonly keyFile: string;
}

function parseDurationSeconds(text: string): number {
  const [, count, unit = ''] = /^([1-9]\d{0,2})([smhdy])$/.exec(text) ?? [];
  if (count === undefined)
    throw new InvalidArgumentError('Expected up to 3 digits followed by s, m, h, d or y, such as 90d.');
  return Number(count) * (SECONDS_PER_UNIT[unit] ?? 0);
}

const toTokenId = (idOrToken: string): string =>
  idOrToken.includes('.') ? String(decodeJwt(idOrToken).jti) : idOrToken;

export const createTokenCommand = (): Command =>
  createCommand('token', 'Manage the tokens that authenticate POS clients to the gateway.', CREATE_EXAMPLE)
    .addCommand(
      createConsoleCommand('create', 'Create a token and print it. It cannot be displayed again.', CREATE_EXAMPLE)
        .requiredOption('--business <id>', 'the business that the token is valid for', createIdParser('businessId'))
        .option('--region <id>', 'restrict the token to a region', createIdParser('regionId'))
        .option('--state <id>', 'restrict the token to a state', createIdParser('stateId'))
        .option('--outlet <id>', 'restrict the token to an outlet', createIdParser('outletId'))
        .option('--label <text>', 'a label to show in olh token list')
        .addOption(
          new Option('--expires-in <time>', "the token's lifetime, such as 12h or 90d")
            .argParser(parseDurationSeconds)
            .default(parseDurationSeconds('1y'), '1y'),
        )
        .addOption(
          new Option('--key-file <path>', 'the signing key, which is created on first use')
            .env('OLH_KEY_FILE')
            .default(DEFAULT_KEY_FILE),
        )
        .option('--json', "print JSON, including the token's id")
        .action(createToken),
    )
    .addCommand(
      createConsoleCommand('list', 'List the tokens.', 'olh token list')
        .option('--json', 'print JSON')
        .action(listTokens),
    )
    .addCommand(
      createConsoleCommand(
        'revoke',
        'Revoke tokens permanently. Revocation takes effect within seconds.',
        'olh token revoke 3f9c2a7e51b04d68',
      )
        .argument('<id...>', 'an id from olh token list, or the token itself')
        .action(revokeTokens),
    );

async function createToken(options: CreateTokenOptions): Promise<void> {
  const signingKey = loadOrCreateSigningKey(options.keyFile);
  const scope = getIdsFromOptions(options);
  const tokenId = randomBytes(8).toString('hex');
  const issuedAtSeconds = Math.floor(Date.now() / 1000);
  const expiresAtSeconds = issuedAtSeconds + options.expiresIn;
  const claims = {
    ...scope,
    iss: TOKEN_ISSUER,
    aud: TOKEN_ISSUER,
    jti: tokenId,
    iat: issuedAtSeconds,
    exp: expiresAtSeconds,
  };
  const token = await new SignJWT(claims).setProtectedHeader({ alg: TOKEN_ALGORITHM }).sign(signingKey);

  const grant = {
    id: tokenId,
    scope,
    label: options.label,
    createdAt: new Date(issuedAtSeconds * 1000),
    expiresAt: new Date(expiresAtSeconds * 1000),
    publicKey: createPublicKey(signingKey).export({ format: 'jwk' }),
  };
  const client = new ConsoleClient(options.url);
  const summary = await client.requestJson<TokenSummary>(TOKEN_ENDPOINTS.register, {}, JSON.stringify(grant));
  if (options.json) return printJson({ token, ...summary });
  console.error(`Token ${summary.id} is valid until ${summary.expiresAt}.`);
  console.log(token);
}

async function listTokens({ url, json }: TokenOptions): Promise<void> {
  const listing = await new ConsoleClient(url).requestJson<{ tokens: TokenSummary[] }>(TOKEN_ENDPOINTS.list);
  if (json) return printJson(listing);
  if (listing.tokens.length === 0) return console.log('There are no tokens.');
  printTable([
    ['ID', 'STATUS', 'BUSINESS', 'REGION', 'STATE', 'OUTLET', 'EXPIRES', 'LABEL'],
    ...listing.tokens.map(({ id, state, scope, expiresAt, label = '' }) => [
      id,
      state,
      ...ID_FIELDS.map((field) => scope[field] ?? 'any'),
      expiresAt.slice(0, 10),
      label,
    ]),
  ]);
}

async function revokeTokens(idsOrTokens: string[], { url }: TokenOptions): Promise<void> {
  const client = new ConsoleClient(url);
  for (const id of idsOrTokens.map(toTokenId)) {
    await client.requestJson(TOKEN_ENDPOINTS.revoke, { id });
    console.log(`Revoked ${id}.`);
  }
}
