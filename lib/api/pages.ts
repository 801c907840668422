/** The title of each page of the web console, by path. */
export const PAGES = {
  '/': 'Overview',
  '/sales': 'Sales',
  '/orders': 'Orders',
  '/sql': 'SQL',
  '/kafka': 'Kafka',
  '/dead-letters': 'Dead letters',
} as const;
