export interface FileEntry {
  readonly path: string;
  readonly type: 'file' | 'directory';
  readonly bytes: number;
  readonly modifiedAt: string;
}

export interface FileListing {
  readonly entries: readonly FileEntry[];
}
