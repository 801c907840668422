import { FILE_TYPE_DIRECTORY, type FileInfo } from './name-node/methods';

export interface FileStatus {
  /** The base name. It is set only in directory listings. */
  readonly pathSuffix: string;
  readonly type: 'FILE' | 'DIRECTORY';
  /** The inode id. It is unchanged by a rename, and is never reused. */
  readonly fileId: number;
  /** While the file is open, this is its length at the writer's last sync. */
  readonly length: number;
  /** Writing to an open file changes this only when the file is closed. */
  readonly modificationTime: number;
}

export const toFileStatus = ({ name, fileType, fileId, length, modificationTime }: FileInfo): FileStatus => ({
  pathSuffix: Buffer.from(name).toString(),
  type: fileType === FILE_TYPE_DIRECTORY ? 'DIRECTORY' : 'FILE',
  fileId,
  length,
  modificationTime,
});

/** Returns a path that identifies a file even after it has been moved. */
export const getInodePath = (fileId: number): string => `/.reserved/.inodes/${fileId}`;
