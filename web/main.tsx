import { type FunctionComponent, render, type VNode } from 'preact';
import { useEffect } from 'preact/hooks';
import { PAGES } from '../lib/api/pages';
import { Link, useNavigationCount } from './location';
import { DeadLetters } from './pages/dead-letters';
import { Kafka } from './pages/kafka';
import { Orders } from './pages/orders';
import { Overview } from './pages/overview';
import { Sales } from './pages/sales';
import { Sql } from './pages/sql';

type PagePath = keyof typeof PAGES;

const PAGE_COMPONENTS: Record<PagePath, FunctionComponent> = {
  '/': Overview,
  '/sales': Sales,
  '/orders': Orders,
  '/sql': Sql,
  '/kafka': Kafka,
  '/dead-letters': DeadLetters,
};

function Console(): VNode {
  useNavigationCount();
  const normalizedPath = location.pathname.toLowerCase().replace(/(.)\/$/, '$1');
  const path = (Object.keys(PAGES).find((pagePath) => pagePath === normalizedPath) ?? '/') as PagePath;
  const Page = PAGE_COMPONENTS[path];
  useEffect(() => {
    document.title = `${PAGES[path]} · orderLakeHouse`;
  }, [path]);
  return (
    <>
      <header class="container">
        <nav aria-label="Pages">
          <ul>
            <li>
              <strong>orderLakeHouse</strong>
            </li>
          </ul>
          <ul>
            {Object.entries(PAGES).map(([to, title]) => (
              <li>
                <Link to={to} isCurrent={to === path}>
                  {title}
                </Link>
              </li>
            ))}
          </ul>
        </nav>
      </header>
      <main class="container">
        <h1>{PAGES[path]}</h1>
        <Page />
      </main>
    </>
  );
}

render(<Console />, document.body);
