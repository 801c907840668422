import { randomUUID } from 'node:crypto';
import { posix } from 'node:path';
import pLimit from 'p-limit';
import { MIB } from '../support/units';
import { CapacityGuard } from './capacity';
import type { HdfsContext, Lease } from './context';
import { DataNodeHealth } from './data-node/data-node-health';
import { ignoreFileNotFound } from './errors';
import { FileReader } from './file-reader';
import { type FileStatus, getInodePath, toFileStatus } from './file-status';
import { FileWriter } from './file-writer';
import { ALL_OPEN_FILES, type MethodResponse } from './name-node/methods';
import { NameNodeClient } from './name-node/name-nodes';
import { recoverLease, truncateFile } from './recovery';

const READ_CHUNK_BYTES = 8 * MIB;
const MAX_CONCURRENT_WRITES = 16;
const DIRECTORY_MODE = 0o755;

/** Returns the absolute, normalized form of `path`, which the NameNode requires. */
const normalizePath = (path: string): string => posix.resolve('/', path);

/**
 * A client for HDFS's native protocols. It limits its concurrent NameNode calls, reads and whole-file writes. The caller
 * limits the files that it keeps open.
 */
export class HdfsClient {
  private readonly nameNodes: NameNodeClient;
  private readonly context: HdfsContext;
  private readonly fileReader: FileReader;
  private readonly writeLimiter = pLimit(MAX_CONCURRENT_WRITES);
  private readonly capacityGuard = new CapacityGuard(() => this.findActiveNameNode());
  private serverDefaults: MethodResponse<'getServerDefaults'> | undefined;

  /** @param nameNodeUrls The HTTP URL of each NameNode. */
  constructor(
    nameNodeUrls: readonly string[],
    readonly user: string,
  ) {
    this.nameNodes = new NameNodeClient(nameNodeUrls, user);
    this.context = { nameNodes: this.nameNodes, dataNodeHealth: new DataNodeHealth(), recoveredFileIds: new Set() };
    this.fileReader = new FileReader(this.context);
  }

  /** Returns its HTTP URL. */
  findActiveNameNode(): Promise<string> {
    return this.nameNodes.findActiveUrl();
  }

  async getFileStatus(path: string): Promise<FileStatus | undefined> {
    const response = await ignoreFileNotFound(this.nameNodes.call('getFileInfo', { path: normalizePath(path) }));
    return response?.info ? toFileStatus(response.info) : undefined;
  }

  /** Returns the entries of a directory sorted by name, or an empty array if it doesn't exist. */
  async listDirectory(path: string): Promise<FileStatus[]> {
    const statuses: FileStatus[] = [];
    for (;;) {
      const startAfter = Buffer.from(statuses.at(-1)?.pathSuffix ?? '');
      const request = { path: normalizePath(path), startAfter, needLocation: false };
      const { listing } = await this.nameNodes.call('getListing', request);
      if (!listing) return [];
      statuses.push(...listing.entries.map(toFileStatus));
      if (listing.remainingCount === 0) return statuses;
    }
  }

  async *listFilesRecursively(directory: string): AsyncGenerator<FileStatus & { readonly path: string }> {
    for (const status of await this.listDirectory(directory)) {
      const path = `${directory}/${status.pathSuffix}`;
      if (status.type === 'FILE') yield { ...status, path };
      else yield* this.listFilesRecursively(path);
    }
  }

  async createDirectory(path: string): Promise<void> {
    const permission = { mode: DIRECTORY_MODE };
    await this.nameNodes.call('mkdirs', { path: normalizePath(path), permission, createParent: true });
  }

  async remove(path: string): Promise<void> {
    await this.nameNodes.call('delete', { path: normalizePath(path), recursive: false });
  }

  /** Renames atomically. Fails if `destination` exists, unless `overwrite`. */
  async rename(path: string, destination: string, overwrite = false): Promise<void> {
    await this.nameNodes.call('rename2', {
      path: normalizePath(path),
      destination: normalizePath(destination),
      overwrite,
    });
  }

  /** Yields exactly the bytes from `start` to `end` (exclusive), or throws. */
  async *read(path: string, start: number, end: number): AsyncGenerator<Buffer> {
    for (let offset = start; offset < end; offset += READ_CHUNK_BYTES) {
      yield await this.fileReader.read(normalizePath(path), offset, Math.min(READ_CHUNK_BYTES, end - offset));
    }
  }

  /** Creates the file and its parent directories, and keeps the file open. Fails if the file exists. */
  async openNewFile(path: string): Promise<FileWriter> {
    await this.capacityGuard.assertCapacity();
    this.serverDefaults ??= await this.nameNodes.call('getServerDefaults', {});
    return FileWriter.create(this.context, normalizePath(path), this.serverDefaults);
  }

  /** Fails if the file doesn't exist, or another writer has it open. */
  openForAppend(path: string): Promise<FileWriter> {
    return FileWriter.append(this.context, normalizePath(path));
  }

  /** Creates the file and its parent directories. Fails if the file exists. A failure can leave part of the file. */
  create(path: string, bytes: Buffer | readonly Buffer[]): Promise<void> {
    return this.writeAndClose(() => this.openNewFile(path), bytes);
  }

  /** After a failure, the file may contain none, some or all of `bytes`, and may still be open. */
  append(path: string, bytes: Buffer): Promise<void> {
    return this.writeAndClose(() => this.openForAppend(path), bytes);
  }

  /**
   * Appends only if `condition` is true while the lease is held, and returns whether it was.
   * @param condition Receives the file's length.
   */
  appendIf(path: string, bytes: Buffer, condition: (length: number) => boolean | Promise<boolean>): Promise<boolean> {
    return this.writeLimiter(async () => {
      using writer = await this.openForAppend(path);
      const shouldAppend = await condition(writer.length);
      if (shouldAppend) await writer.write([bytes]);
      await writer.close();
      return shouldAppend;
    });
  }

  /**
   * Like `create`, for a random `path` that no other writer uses. Deletes the file after a failure, since each retry
   * would otherwise leave one.
   */
  async createUnique(path: string, bytes: Buffer | readonly Buffer[]): Promise<void> {
    try {
      await this.create(path, bytes);
    } catch (error) {
      await this.remove(path).catch(() => undefined);
      throw error;
    }
  }

  /**
   * Readers see either the complete file or none of it. A failure can leave a hidden `.tmp` file in the same directory.
   */
  async writeAtomically(path: string, bytes: Buffer | readonly Buffer[], overwrite = false): Promise<void> {
    const tempPath = `${posix.dirname(path)}/.${randomUUID()}.tmp`;
    await this.createUnique(tempPath, bytes);
    await this.rename(tempPath, path, overwrite);
  }

  /** Lists the leases of all open files. It needs the superuser. */
  async listLeases(): Promise<Lease[]> {
    const leases: Lease[] = [];
    for (;;) {
      const request = { afterFileId: leases.at(-1)?.fileId ?? 0, types: [ALL_OPEN_FILES], path: '/' };
      const { entries, hasMore } = await this.nameNodes.call('listOpenFiles', request);
      leases.push(...entries);
      if (!hasMore || entries.length === 0) return leases;
    }
  }

  async isFileClosed(fileId: number): Promise<boolean> {
    return (await this.nameNodes.call('isFileClosed', { path: getInodePath(fileId) })).result;
  }

  /** Fences the file's writer, if it has one, and returns the status of the closed file. */
  recoverLease(fileId: number): Promise<FileStatus> {
    return recoverLease(this.context, fileId);
  }

  /** Truncates a closed file, and fails if it no longer has the status `expected`. */
  truncate(expected: FileStatus, newLength: number): Promise<void> {
    return truncateFile(this.context, expected, newLength);
  }

  private writeAndClose(openFile: () => Promise<FileWriter>, bytes: Buffer | readonly Buffer[]): Promise<void> {
    return this.writeLimiter(async () => {
      using writer = await openFile();
      await writer.write([bytes].flat());
      await writer.close();
    });
  }
}
