import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { QueryParameters } from '../lib/http/client';
import { buildUrl } from './api';

// Each page's state is stored in its URL, so that sharing, reloading and the browser history all work.

export const getQueryParameters = (): Partial<Record<string, string>> =>
  Object.fromEntries(new URLSearchParams(location.search));

/** Returns the current URL with `changes` applied to its query parameters. */
export const buildCurrentPageUrl = (changes: QueryParameters): string =>
  buildUrl(location.pathname, { ...getQueryParameters(), ...changes });

export function navigateTo(url: string): void {
  const { pathname } = location;
  if (url === pathname + location.search) history.replaceState(null, '', url);
  else history.pushState(null, '', url);
  if (location.pathname !== pathname) scrollTo(0, 0);
  dispatchEvent(new PopStateEvent('popstate'));
}

/** Re-renders on every navigation, including one to the current URL, and returns the number of navigations. */
export function useNavigationCount(): number {
  const [navigationCount, setNavigationCount] = useState(0);
  useEffect(() => {
    const incrementCount = (): void => setNavigationCount((previousCount) => previousCount + 1);
    addEventListener('popstate', incrementCount);
    return () => removeEventListener('popstate', incrementCount);
  }, []);
  return navigationCount;
}

interface LinkProps {
  readonly to: string;
  readonly isCurrent?: boolean;
  readonly onNavigate?: () => void;
  readonly children: ComponentChildren;
}

export function Link({ to, isCurrent, onNavigate, children }: LinkProps): VNode {
  function handleClick(event: MouseEvent): void {
    if (event.ctrlKey || event.metaKey || event.shiftKey) return;
    event.preventDefault();
    navigateTo(to);
    onNavigate?.();
  }
  return (
    <a href={to} aria-current={isCurrent ? 'page' : undefined} onClick={handleClick}>
      {children}
    </a>
  );
}
