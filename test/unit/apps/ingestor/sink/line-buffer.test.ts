import * as fc from 'fast-check';
import { countPageLines, releasePage } from '../../../../../apps/ingestor/sink/line-buffer';
import { sumBy } from '../../../../../lib/support/collections';
import { assertProperty } from '../../../fixtures/properties';
import { toLinePages, decodeLinePages } from '../../../fixtures/records';

test('buffered lines stay unchanged while released pages are reused', () => {
  const lineSizesArbitrary = fc.array(fc.oneof(fc.nat(400), fc.nat(70_000), fc.constant(65_535)), { maxLength: 8 });
  assertProperty(
    fc.property(fc.array(fc.tuple(lineSizesArbitrary, fc.boolean()), { maxLength: 5 }), (batches) => {
      const pendingBatches = batches.flatMap(([sizes, isWritten], index) => {
        const lines = sizes.map((size) => Buffer.alloc(size, String(index)));
        const pages = toLinePages(lines);
        expect(sumBy(pages, countPageLines)).toBe(lines.length);
        if (isWritten) pages.forEach(releasePage);
        return isWritten ? [] : [{ pages, text: lines.map((line) => `${line}\n`).join('') }];
      });
      for (const { pages, text } of pendingBatches) expect(decodeLinePages(pages) === text).toBe(true);
    }),
  );
});
