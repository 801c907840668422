export type Properties = Readonly<Record<string, string | number | boolean>>;

/** Java reads properties files as Latin-1, so non-ASCII characters are escaped. */
export function formatJavaProperties(properties: Properties): string {
  const escapeValue = (text: string): string =>
    text.replace(/[^ -[\]-~]/g, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
  return Object.entries(properties)
    .map(([name, value]) => `${name}=${escapeValue(String(value))}\n`)
    .join('');
}

export function formatHadoopXml(properties: Properties): string {
  const escapeValue = (text: string): string => text.replaceAll('&', '&amp;').replaceAll('<', '&lt;');
  const lines = Object.entries(properties).map(
    ([name, value]) => `  <property><name>${name}</name><value>${escapeValue(String(value))}</value></property>\n`,
  );
  return `<?xml version="1.0" encoding="UTF-8"?>\n<configuration>\n${lines.join('')}</configuration>\n`;
}
