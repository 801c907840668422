// Node has had this since 26.14, but @types/node lacks it.
declare module 'node:zlib' {
  function crc32c(data: string | NodeJS.ArrayBufferView, value?: number): number;
}
